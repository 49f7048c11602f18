"""Models that were fitted to the sample under test: telling that they were, and refitting them."""

import math
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Protocol

import numpy as np

from unistat.core.density import Density
from unistat.core.types import FloatArray
from unistat.sqr.grids import Grid
from unistat.sqr.grouped import fit_grouped
from unistat.sqr.models import Model, as_model, is_family, member, unbound
from unistat.sqr.transform import runs

# How rarely parameters that were fixed beforehand may pass for estimates.
_COINCIDENCE = 0.005
_NEW_STYLE: dict[str, tuple[str, Callable[[Any], tuple[Any, ...]]]] = {
    "Normal": ("norm", lambda model: (model.mu, model.sigma)),
    "StandardNormal": ("norm", lambda model: (0.0, 1.0)),
    "Logistic": ("logistic", lambda model: (0.0, 1.0)),
    "Uniform": ("uniform", lambda model: (model.a, model.b - model.a)),
    "Binomial": ("binom", lambda model: (model.n, model.p)),
}


class Fit(Protocol):
    """A fitted model that can be drawn from and fitted again."""

    def describe(self) -> str: ...
    def distribution(self) -> Any: ...
    def model(self) -> Model: ...
    def draw(self, n: int, rng: np.random.Generator) -> FloatArray: ...
    def refit(self, x: FloatArray, rng: np.random.Generator | None = None) -> "Fit": ...


@dataclass(frozen=True)
class DensityFit:
    """One of our densities."""

    density: Density

    def describe(self) -> str:
        return f"the {type(self.density).__name__}"

    def distribution(self) -> Any:
        return self.density

    def model(self) -> Model:
        return as_model(self.density)

    def draw(self, n: int, rng: np.random.Generator) -> FloatArray:
        return self.density.sample(n, rng)

    def refit(self, x: FloatArray, rng: np.random.Generator | None = None) -> "DensityFit":
        return DensityFit(self.density.refit(x, rng))


@dataclass(frozen=True)
class FamilyFit:
    """A member of a SciPy family, some of whose parameters are free."""

    family: Any
    parameters: tuple[float, ...]
    free: tuple[int, ...]
    grid: Grid | None = None
    """The rounding that the fit allows for."""

    def describe(self) -> str:
        *first, last = (_names(self.family)[j] for j in self.free)
        return f"{', '.join(first)}{' and ' * bool(first)}{last} of {self.family.name}"

    def distribution(self) -> Any:
        return self.family(*self.parameters)

    def model(self) -> Model:
        return member(self.family, self.parameters)

    def draw(self, n: int, rng: np.random.Generator) -> FloatArray:
        whole = (
            int(v) if _discrete(self.family) and v.is_integer() else v for v in self.parameters
        )
        return self.family.rvs(*whole, size=n, random_state=rng).astype(float)

    def refit(self, x: FloatArray, rng: np.random.Generator | None = None) -> "FamilyFit":
        """Maximum likelihood, by SciPy's own `fit` where the family has one."""
        if x[0] == x[-1]:
            raise ValueError("all its values are equal")
        with _quiet():
            found = self._fit_discrete(x) if _discrete(self.family) else self._fit_continuous(x)
            fit = replace(self, parameters=tuple(map(float, found)))
            if np.isnan(self.family.support(*fit.parameters)).any():
                raise ValueError(f"the fit gave the invalid parameters {fit.parameters}")
        return fit

    def rounded(self, x: FloatArray, grid: Grid) -> "FamilyFit":
        """This continuous fit to x, corrected for x's rounding if that has left many ties."""
        coarse = grid and len(runs(x)[0]) < 0.75 * len(x)
        return replace(self, grid=grid).refit(x) if coarse else self

    def log_likelihood(self, x: FloatArray) -> float:
        return float(self.model().log_density(x).sum())

    def moved(self, changes: dict[int, float]) -> "FamilyFit":
        parameters = tuple(changes.get(j, value) for j, value in enumerate(self.parameters))
        return replace(self, parameters=parameters)

    def _fit_continuous(self, x: FloatArray) -> Any:
        if self.grid:
            return fit_grouped(self.family, self.parameters, self.free, x, self.grid)
        named = enumerate(zip(_names(self.family), self.parameters, strict=True))
        return self.family.fit(x, **{f"f{name}": v for j, (name, v) in named if j not in self.free})

    def _fit_discrete(self, x: FloatArray) -> Any:
        from scipy.optimize import minimize

        values, counts = runs(x)

        def at(point: FloatArray) -> FamilyFit:
            return self.moved(dict(zip(self.free, point, strict=True)))

        def cost(point: FloatArray) -> float:
            return float(np.nan_to_num(-counts @ at(point).model().log_density(values), nan=1e300))

        start = [self.parameters[j] for j in self.free]
        options = {"xatol": 1e-4 * min(map(abs, start)) or 1e-6, "fatol": 1e-7, "maxfev": 400}
        return at(minimize(cost, start, method="Nelder-Mead", options=options).x).parameters


def find_fit(x: FloatArray, model: Any, fitted: bool | None, grid: Grid) -> Fit | None:
    """The model as a fit to the sorted sample, or None if it was fixed without seeing it."""
    model = unbound(model)
    if fitted is False:
        return None
    if isinstance(model, Density):
        return DensityFit(model) if fitted or model.fitted_to(x) else None
    model = _classic(model)
    try:
        if is_family(model):
            return _starting_point(x, model).refit(x)
        if is_family(getattr(model, "dist", None)) and (given := _unfrozen(model)):
            with _quiet():
                free = _estimated(x, given, grid) or (_adjustable(given) if fitted else ())
            if free:
                return replace(given, free=free).refit(x)
    except (ValueError, RuntimeError) as error:
        name = getattr(model, "dist", model).name
        raise ValueError(f"{name} could not be fitted to x: {error}") from error
    if fitted:
        raise TypeError(
            "fitted=True needs a model that can be fitted again: a SciPy distribution with a "
            "parameter to estimate, or one of our densities"
        )
    return None


@contextmanager
def _quiet() -> Iterator[None]:
    """An optimiser's complaints about points that it only tried are no concern of the user's."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def _discrete(family: Any) -> bool:
    return hasattr(family, "logpmf")


def _names(family: Any) -> list[str]:
    shapes = (family.shapes or "").replace(",", " ").split()
    return [*shapes, "loc"] if _discrete(family) else [*shapes, "loc", "scale"]


def _classic(model: Any) -> Any:
    """The family, frozen or not, behind one of SciPy's newer classes, which cannot be fitted."""
    kind = model if isinstance(model, type) else type(model)
    if not kind.__module__.startswith("scipy.stats"):
        return model
    if kind.__name__ == "ShiftedScaledDistribution" and model is not kind:
        # SciPy has no public name for the distribution that was shifted.
        base = _classic(getattr(model, "_dist", None))
        if is_family(getattr(base, "dist", None)) and not _discrete(base.dist):
            loc, scale = base.args
            if np.all(model.scale > 0):
                return base.dist(model.loc + model.scale * loc, model.scale * scale)
    if kind.__name__ not in _NEW_STYLE:
        return model
    name, parameters = _NEW_STYLE[kind.__name__]
    family = getattr(sys.modules["scipy.stats"], name)
    return family if model is kind else family(*parameters(model))


def _unfrozen(frozen: Any) -> FamilyFit | None:
    names = _names(frozen.dist)
    given = {"loc": 0, "scale": 1, **dict(zip(names, frozen.args, strict=False)), **frozen.kwds}
    if any(np.ndim(given[name]) for name in names):
        return None
    return FamilyFit(frozen.dist, tuple(float(given[name]) for name in names), ())


def _adjustable(fit: FamilyFit) -> tuple[int, ...]:
    """All parameters, but for a discrete family's location and its whole-number shapes."""
    if not _discrete(fit.family):
        return tuple(range(len(fit.parameters)))
    return tuple(
        j
        for j, value in enumerate(fit.parameters[:-1])
        if not np.isnan(
            fit.family.support(*fit.moved({j: value * (1 - 1e-7) or 1e-7}).parameters)[0]
        )
    )


def _starting_point(x: FloatArray, family: Any) -> FamilyFit:
    count = len(_names(family))
    if not _discrete(family):
        return FamilyFit(family, (math.nan,) * count, tuple(range(count)))
    # Whole-number shapes, such as a binomial's n, fail with these guesses, as they should.
    level = float(np.abs(x).mean()) + 0.1234
    guesses = product((0.5, 1.5, level, 1 / (1 + level)), repeat=count - 1)
    starts = [FamilyFit(family, (*guess, 0.0), tuple(range(count - 1))) for guess in guesses]
    values = runs(x)[0]
    fits = np.nan_to_num(
        [start.log_likelihood(values) for start in starts], nan=-np.inf, neginf=-np.inf
    )
    if fits.max() == -np.inf:
        raise ValueError(
            "it gives some value no probability, or has a whole-number parameter; freeze it with "
            "your estimates, as in binom(10, x.mean() / 10)"
        )
    return starts[fits.argmax()]


def _estimated(x: FloatArray, given: FamilyFit, grid: Grid) -> tuple[int, ...]:
    """The parameters that are the sample's own estimates.

    No estimate comes out as 0, 1 or 2.5, unless the sample was centred or scaled to make it so.
    Parameters with more digits are estimates if they match the sample's moments, ends or median,
    or are closer to the likelihood's maximum than chance allows.
    """
    if x[0] == x[-1]:
        return ()
    discrete = _discrete(given.family)
    digits = 1 if discrete else 2
    values = given.parameters
    exact = tuple(j for j in _adjustable(given) if float(f"{values[j]:.{digits}g}") != values[j])
    matched = () if discrete else _matches_summary(x, given)
    # A round mean is no great coincidence on a lattice through 0, or in a symmetric design.
    on_lattice = grid and not grid.origin
    symmetric = np.ptp(x + x[::-1]) < 1e-9 * np.ptp(x)
    if on_lattice or symmetric or np.isfinite(given.family.support(*values)).all():
        matched = tuple(j for j in matched if j in exact)
    if matched or (exact and _matches_mean_or_end(x, given)):
        return tuple(sorted({*matched, *exact}))
    return _maximise_likelihood(x, given, exact) if exact else ()


def _matches_summary(x: FloatArray, given: FamilyFit) -> tuple[int, ...]:
    *shapes, loc, scale = given.parameters
    n, mean, sd = len(x), x.mean(), x.std()
    slack = 2e-5 * scale / math.sqrt(n)
    centres = [mean, (x[n // 2] + x[(n - 1) // 2]) / 2]
    spreads = [sd, sd * math.sqrt(n / (n - 1))]
    if given.family.support(*given.parameters)[0] == loc:
        spreads.append(mean - loc)
    found = (np.abs(np.subtract(centres, loc)).min(), np.abs(np.subtract(spreads, scale)).min())
    return tuple(len(shapes) + j for j, gap in enumerate(found) if gap < slack)


def _matches_mean_or_end(x: FloatArray, given: FamilyFit) -> bool:
    slack = 2e-5 * x.std() / math.sqrt(len(x))
    if abs(given.family.mean(*given.parameters) - x.mean()) < slack:
        return True
    if _discrete(given.family):
        return False
    ends = np.array(given.family.support(*given.parameters))
    return bool((np.abs(ends - x[[0, -1]]) <= 1e-4 * np.abs(x[[1, -2]] - x[[0, -1]])).any())


def _maximise_likelihood(
    x: FloatArray, given: FamilyFit, exact: tuple[int, ...]
) -> tuple[int, ...]:
    """Those of the parameters `exact` that maximise the likelihood together."""
    from scipy.special import chdtr

    base = given.model().log_density(x)
    if not np.isfinite(base).all():
        return ()
    # The likelihood's slope, in standard errors, is near 0 at a maximum. It spares most fits.
    slopes = {}
    for j in exact:
        unit = given.parameters[-1 if _names(given.family)[j] == "loc" else j]
        change = given.moved({j: given.parameters[j] - 1e-6 * unit}).model().log_density(x) - base
        slopes[j] = abs(change.sum()) / np.linalg.norm(change)
    flat = tuple(j for j in exact if slopes[j] < 0.02)
    candidates = [flat] if flat else []
    # With a free end the likelihood has a ridge or a pole, where the optimiser stops on a slope.
    bounded = np.isfinite(given.family.support(*given.parameters)).any()
    irregular = bounded and len(exact) >= 3 and len(x) <= 20_000
    if flat != exact and (irregular or (len(exact) > 1 and max(slopes.values()) < 0.15)):
        candidates.insert(0, exact)
    for free in candidates:
        try:
            gain = replace(given, free=free).refit(x).log_likelihood(x) - base.sum()
        except (ValueError, RuntimeError):
            continue
        if chdtr(len(free), 2 * abs(gain)) < _COINCIDENCE:
            return free
    return ()
