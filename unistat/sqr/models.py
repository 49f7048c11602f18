"""One view of every kind of model: our densities, SciPy's distributions and bare functions."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from unistat.core.checks import as_floats
from unistat.core.density import Density
from unistat.core.types import FloatArray

Function: TypeAlias = Callable[[Any], Any]

_SLOP = 1e-8


@dataclass(frozen=True)
class Model:
    """A distribution on the line, by the functions that it has."""

    raw_cdf: Function
    raw_icdf: Function | None = None
    log_likelihood: Function | None = None
    """The log density, or the log probability of a discrete model."""
    discrete: bool = False

    def cdf(self, x: FloatArray) -> FloatArray:
        """The distribution function at sorted points, checked to be one."""
        with np.errstate(all="ignore"):
            r = as_floats(self.raw_cdf(x.copy()), "the model's cdf")
        if r.shape != x.shape:
            raise ValueError(
                f"the model's cdf must give one value for each point, but gave shape {r.shape} "
                f"for {len(x)} points"
            )
        valid = (r >= -_SLOP) & (r <= 1 + _SLOP)
        if not valid.all():
            at = valid.argmin()
            raise ValueError(
                f"the model's cdf is {r[at]} at x = {x[at]}, which is no probability; "
                "check the model's parameters"
            )
        rising = np.maximum.accumulate(r)
        if len(r) and (rising - r).max() > 1e-4:  # a cdf by quadrature wobbles below this
            raise ValueError(f"the model's cdf falls at x = {x[(rising - r).argmax()]}")
        return np.clip(rising, 0, 1, out=rising)

    def icdf(self, p: FloatArray, near: FloatArray) -> FloatArray:
        """The quantiles at rising p. A model that has none is searched, from the sample `near`."""
        if self.raw_icdf is not None:
            with np.errstate(all="ignore"):
                return np.asarray(self.raw_icdf(p), dtype=float)
        reach = (np.ptp(near) or 1.0) * 1.5 ** np.arange(-12, 20)
        grid = np.r_[near[0] - reach[::-1], near[:: max(1, len(near) // 512)], near[-1] + reach]
        # Outside the sample a bare formula may be no cdf at all, so it is not checked there.
        with np.errstate(all="ignore"):
            r = np.asarray(self.raw_cdf(grid), dtype=float)
        usable = (r >= 0) & (r <= 1)
        usable &= (grid >= near[0]) | (r <= self.cdf(near[:1]))
        usable &= (grid <= near[-1]) | (r >= self.cdf(near[-1:]))
        return np.interp(p, np.maximum.accumulate(r[usable]), grid[usable])

    def cell(self, values: FloatArray, step: float) -> tuple[FloatArray, FloatArray]:
        """The probability below and through each sorted value's atom, or its rounding interval."""
        if self.discrete:
            high = self.cdf(values)
            return np.maximum(high - np.exp(self.log_density(values)), 0), high
        low = self.cdf(values - step / 2)
        return low, np.maximum(low, self.cdf(values + step / 2))

    def log_density(self, x: FloatArray) -> FloatArray:
        """The log likelihood of each point, which is -inf where it cannot occur; else unknown."""
        if self.log_likelihood is None:
            return np.full(len(x), np.nan)
        with np.errstate(all="ignore"):
            return np.asarray(self.log_likelihood(x), dtype=float)


def _uniform_cdf(x: FloatArray) -> FloatArray:
    return np.clip(x, 0, 1)


def _uniform_logpdf(x: FloatArray) -> FloatArray:
    return np.where((x < 0) | (x > 1), -np.inf, 0.0)


UNIFORM = Model(_uniform_cdf, _uniform_cdf, _uniform_logpdf)


def unbound(model: Any) -> Any:
    """The model itself when given its `cdf` method, which alone would hide what else it knows."""
    owner = getattr(model, "__self__", None)
    if owner is None or getattr(model, "__name__", "") != "cdf":
        return model
    return owner() if is_family(owner) else owner


def is_family(model: Any) -> bool:
    """Whether this is one of SciPy's families with no parameters set, such as `stats.norm`."""
    stats = sys.modules.get("scipy.stats")
    if stats is None or not isinstance(model, stats.rv_continuous | stats.rv_discrete):
        return False
    # A histogram and a table of probabilities have the type of a family, but are complete.
    return not isinstance(model, stats.rv_histogram) and not hasattr(model, "xk")


def member(family: Any, parameters: tuple[float, ...]) -> Model:
    """One member of a SciPy family. Freezing it would take longer than most tests."""
    discrete = hasattr(family, "logpmf")
    methods = family.cdf, family.ppf, family.logpmf if discrete else family.logpdf
    cdf, ppf, log_likelihood = (partial(_call, method, parameters) for method in methods)
    return Model(cdf, ppf, log_likelihood, discrete)


def _call(method: Callable[..., Any], parameters: tuple[float, ...], x: Any) -> Any:
    return method(x, *parameters)


def as_model(model: Any) -> Model:
    """A fully specified model: anything with a `cdf`, or the cdf itself."""
    model = unbound(model)
    if isinstance(model, Density) and model.dim != 1:
        raise ValueError(f"model must be one-dimensional, but has {model.dim} dimensions")
    if is_family(model) or isinstance(model, type):
        name = getattr(model, "name", getattr(model, "__name__", "it"))
        raise TypeError(f"model is a whole family; give it parameters, as in {name}(...)")
    if hasattr(model, "cdf"):
        discrete = _is_discrete(model)
        icdf = getattr(model, "icdf", getattr(model, "ppf", None))
        return Model(
            model.cdf, icdf, getattr(model, "logpmf" if discrete else "logpdf", None), discrete
        )
    if not callable(model):
        raise TypeError(f"model must have a cdf method, or be a cdf, but is {model!r:.60}")
    return Model(model)


def _is_discrete(model: Any) -> bool:
    if hasattr(model, "pdf") and hasattr(model, "icdf") and hasattr(model, "pmf"):
        # SciPy's newer classes all have both a pdf and a pmf.
        return bool(np.all(model.pmf(model.icdf(0.5)) > 0))
    # A frozen continuous distribution has a logpmf, which fails.
    return hasattr(model, "pmf") and not hasattr(model, "pdf")
