"""A test of fit for any sample and any model."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from unistat.core.checks import as_choice, as_count, as_sample, label
from unistat.core.density import digest
from unistat.core.workers import progress_bar
from unistat.sqr import cells, components
from unistat.sqr.calibration import Verdict, by_resampling, by_table
from unistat.sqr.estimation import FamilyFit, Fit, find_fit
from unistat.sqr.findings import LEVEL, Finding, overall, regions, report
from unistat.sqr.grids import Grid, Rounding, find_grid
from unistat.sqr.models import UNIFORM, Model, as_model
from unistat.sqr.quantiles import Residuals
from unistat.sqr.transform import Placed, inside, likelier_rounding, place, runs

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from unistat.core.types import FloatArray, NanPolicy

_BOOTSTRAP_RESAMPLES = 999


@dataclass(frozen=True, repr=False, eq=False)
class GoodnessOfFit:
    """The outcome of `goodness_of_fit`."""

    statistic: float
    pvalue: float
    """The probability of a fit at least this bad. It is 0 only if a point is impossible."""
    too_good_pvalue: float
    """The probability of a fit at least this close, which is small for an over-fitted model."""
    method: Literal["table", "simulation", "bootstrap", "support"]
    """Whether the p-value comes from the null tables, from simulated counts, from refitting
    simulated samples, or from a point outside the model's support."""
    description: str
    """What was done, in words."""
    components: dict[str, float]
    """The p-value of each statistic that the test combines, taken alone."""
    model: Any
    """The model that was judged: after fitting, if it was fitted."""
    residuals: Residuals
    _placed: Placed = field(kw_only=True)
    _view: Model = field(kw_only=True)
    _grid: Grid = field(kw_only=True)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Where and how the model is off. Empty unless the p-value is below 0.05."""
        if len(impossible := self._placed.impossible):
            low, high = impossible[[0, -1]].tolist()
            return (Finding("impossible", len(impossible), 0.0, low, high),)
        if self.pvalue >= LEVEL:
            return ()
        placed, x = self._placed, self.residuals.x
        cuts = np.unique(np.r_[0, inside(placed.low), inside(placed.high), 1])
        # A point on a cut counts towards the nearer end, so that a lone outlier has a cell.
        lower, upper = np.split(cuts, [np.searchsorted(cuts, 0.5)])
        below = np.r_[np.searchsorted(placed.r, lower, "right"), np.searchsorted(placed.r, upper)]

        def locate(first: int, last: int) -> tuple[float, float]:
            start, stop = cuts[first], cuts[last]
            if below[last] - below[first] > len(x) * (stop - start):
                return float(x[below[first]]), float(x[below[last] - 1])
            inward = 1e-9 * (stop - start) * np.array([1, -1])
            ends = self._view.icdf(cuts[[first, last]] + inward, x)
            low, high = (self._grid.nearest(ends) if self._grid else ends).tolist()
            return low if start > 0 else -np.inf, high if stop < 1 else np.inf

        # A fit has already had its say on location and spread.
        broad = [] if self.method == "bootstrap" else overall(placed.r)
        return (*broad, *regions(below, cuts, locate))

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the SQR plot with the regions of `findings` marked, and return the axes."""
        from unistat.plots.sqr import verdict

        return verdict(self.residuals, self.findings, self.pvalue, ax, **options)

    def __repr__(self) -> str:
        notes = [str(finding) for finding in self.findings]
        if self.too_good_pvalue < LEVEL:
            notes.append(f"the fit is closer than chance allows (p = {self.too_good_pvalue:.2g})")
        title = f"Goodness of fit of {self.residuals.label} (n = {self.residuals.n:,})"
        return report(title, self.statistic, self.pvalue, self.description, notes)


def goodness_of_fit(
    x: ArrayLike,
    model: Any = None,
    *,
    fitted: bool | None = None,
    step: float | None = None,
    rounding: Rounding | None = None,
    resamples: int | None = None,
    nan_policy: NanPolicy = "raise",
) -> GoodnessOfFit:
    """Test whether a sample of at least 3 independent values comes from a model.

    Ten statistics look for shifts, changes of spread or shape, ripples, bumps, gaps and odd tails,
    and their p-values are combined and calibrated as a whole. The same input always gives the
    same result. Takes O(n log n) time, and a bootstrap 199 to 999 fits besides.

    Parameters
    ----------
    x
        The sample.
    model
        One of our densities, a SciPy distribution (continuous or discrete), anything else with a
        `cdf`, or a cdf; by default the uniform on [0, 1]. A SciPy family, such as `stats.norm`,
        is fitted first.
    fitted
        Whether the model was fitted to x, which calls for a parametric bootstrap. By default that
        is so for a family, for one of our densities on its own sample, and for a frozen SciPy
        distribution whose parameters are the sample's own estimates.
    step
        The step to which x was rounded: 0 for none, and by default read from the sample,
        which also shows rounding to significant digits.
    rounding
        "nearest", "down" or "up". By default it is to the nearest value, except that whole numbers
        from 0 up, such as ages, are taken as rounded down if that fits better.
    resamples
        The most samples to simulate: by default 999 for a bootstrap and 1,999 for counts.

    Examples
    --------
    >>> from scipy import stats
    >>> x = np.random.default_rng(0).standard_t(4, 500)
    >>> result = goodness_of_fit(x, stats.norm())
    >>> result.method, bool(result.pvalue < 0.001)
    ('table', True)
    """
    sample = np.sort(as_sample(x, "x", nan_policy=nan_policy, min_size=3))
    as_choice(fitted, "fitted", (None, True, False))
    if resamples is not None:
        resamples = as_count(resamples, "resamples", minimum=19)
    grid = find_grid(sample, step, rounding)
    fit = find_fit(sample, model, fitted, grid)
    view = fit.model() if fit else UNIFORM if model is None else as_model(model)
    if view.discrete:
        grid = Grid()
    elif isinstance(family := fit, FamilyFit):
        if rounding is None:
            grid = likelier_rounding(sample, grid, lambda g: family.rounded(sample, g).model())
        fit = family.rounded(sample, grid)
        view = fit.model()
    elif rounding is None and fit is None:
        grid = likelier_rounding(sample, grid, lambda _: view)
    placed = place(sample, view, grid)

    method: Literal["table", "simulation", "bootstrap", "support"]
    if len(placed.impossible):
        verdict = Verdict(np.inf, 0.0, np.r_[np.full(components.CLOSE, np.nan), 1.0], 0)
        method, how = "support", "The model rules out part of the sample"
    elif fit:
        verdict = _bootstrap(sample, placed, fit, grid, resamples or _BOOTSTRAP_RESAMPLES)
        method = "bootstrap"
        how = f"Fitted {fit.describe()} to this sample: bootstrap of {verdict.resamples} refits"
        if isinstance(fit, FamilyFit) and len(placed.low) <= len(fit.free) + 1:
            how += f"; {len(placed.low)} distinct values leave next to nothing to test"
    elif placed.coarse:
        layout, below = _count(sample, placed, view, grid)
        verdict = layout.test(below, resamples or cells.RESAMPLES)
        method = "simulation"
        how = f"Model taken as given: {verdict.resamples:,} simulated sets of counts"
    else:
        verdict = by_table(_statistics(sample, placed, view, grid, False), len(sample))
        method, how = "table", "Model taken as given: null tables"
    return GoodnessOfFit(
        verdict.statistic,
        verdict.pvalue,
        verdict.too_good,
        method,
        how + (f"; values taken as rounded {grid}." if grid else "."),
        verdict.named(),
        fit.distribution() if fit else model,
        Residuals(sample, placed.r, label(x, "x")),
        _placed=placed,
        _view=view,
        _grid=grid,
    )


def _count(x: FloatArray, placed: Placed, model: Model, grid: Grid) -> tuple[cells.Cells, Any]:
    cuts = cells.model_cuts(x, placed, model, grid)
    return cells.Cells(cuts, len(x)), np.searchsorted(placed.r, cuts)


def _statistics(
    x: FloatArray, placed: Placed, model: Model, grid: Grid, coarse: bool
) -> FloatArray:
    if not coarse:
        return components.of_samples(placed.r[None])[0]
    layout, below = _count(x, placed, model, grid)
    return layout.statistics(below[:, None])[0]


def _bootstrap(x: FloatArray, placed: Placed, fit: Fit, grid: Grid, resamples: int) -> Verdict:
    rng = np.random.default_rng(digest(x))
    coarsen = placed.coarse and not fit.model().discrete

    def replicate(count: int) -> FloatArray:
        rows: list[FloatArray] = []
        failures = 0
        with progress_bar(count, "bootstrap") as bar:
            while len(rows) < count:
                sample = np.sort(fit.draw(len(x), rng))
                if grid or coarsen:
                    sample = _recorded_like(x, grid, sample)
                try:
                    model = fit.refit(sample, rng).model()
                    again = place(sample, model, grid)
                except (ValueError, RuntimeError) as error:
                    # The real sample could be fitted, so it is compared with others that can.
                    failures += 1
                    if failures > 50 + 4 * len(rows):
                        raise ValueError(
                            f"the bootstrap could not refit {fit.describe()} to its own samples "
                            f"({error}); pass fitted=False to take the model as given"
                        ) from error
                else:
                    rows.append(_statistics(sample, again, model, grid, placed.coarse))
                    bar.update()
        return np.array(rows)

    observed = _statistics(x, placed, fit.model(), grid, placed.coarse)
    if placed.coarse and observed[components.AD] < 1e-5:
        # As many parameters as cells, as for a fitted coin: all that is left is rounding error.
        return Verdict(0.0, 1.0, np.ones(components.COUNT), 0)
    return by_resampling(observed, replicate, resamples)


def _recorded_like(x: FloatArray, grid: Grid, sample: FloatArray) -> FloatArray:
    """A simulated sample, rounded to x's lattice or else onto the values that x repeats."""
    if grid:
        return grid.nearest(sample)
    values, counts = runs(x)
    nearest = np.searchsorted((values[1:] + values[:-1]) / 2, sample)
    return np.sort(np.where(counts[nearest] > 1, values[nearest], sample))
