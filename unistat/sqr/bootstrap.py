"""The test of fit for a model that was fitted to the sample: draw, refit and compare."""

from collections.abc import Iterator

import numpy as np

from unistat.core.density import digest
from unistat.core.types import FloatArray
from unistat.core.workers import progress_bar
from unistat.sqr import components, continuous
from unistat.sqr.calibration import Verdict, by_resampling
from unistat.sqr.cells import count_cells
from unistat.sqr.families import FamilyFit, quiet
from unistat.sqr.fits import DensityFit, Fit
from unistat.sqr.grids import Grid
from unistat.sqr.models import Model
from unistat.sqr.transform import Placed, place, runs

_RESAMPLES = 999
_BATCH_VALUES = 1 << 15
_BATCH_ROWS = 100


def bootstrap(
    x: FloatArray, placed: Placed, fit: Fit, grid: Grid, resamples: int | None
) -> Verdict:
    """Judge the sorted sample among samples from its fit, each against its own refit."""
    model = fit.model()
    observed = _statistics(x, placed, model, grid, placed.coarse)
    if placed.coarse and observed[components.AD] < 1e-5:
        # As many parameters as cells, as for a fitted coin: all that is left is rounding error.
        return Verdict(0.0, 1.0, np.ones(components.COUNT), 0)
    rng = np.random.default_rng(digest(x))
    exact = not (grid or placed.coarse or model.turn)

    def attempts(count: int) -> Iterator[FloatArray | Exception]:
        rows = min(count, _BATCH_ROWS, _BATCH_VALUES // len(x) + 1)
        samples = np.sort(fit.draw(rows * len(x), rng).reshape(rows, -1))
        if exact and isinstance(fit, FamilyFit):
            r, regular = _quantiles(samples, fit)
            yield from continuous.of_samples(r)
            samples = samples[~regular]
        for sample in samples:
            if grid or (placed.coarse and not model.discrete):
                sample = _recorded_like(x, grid, model.wrapped(sample))
            try:
                refitted = fit.refit(sample, rng).model()
                sample = refitted.wrapped(sample)
                again = place(sample, refitted, grid)
            except (ValueError, RuntimeError) as error:
                yield error
            else:
                yield _statistics(sample, again, refitted, grid, placed.coarse)

    def replicate(count: int) -> FloatArray:
        rows: list[FloatArray] = []
        failures = 0
        with progress_bar(count, "bootstrap") as bar:
            while len(rows) < count:
                for outcome in attempts(count - len(rows)):
                    if not isinstance(outcome, Exception):
                        rows.append(outcome)
                        bar.update()
                    # The real sample could be fitted, so it is compared with others that can.
                    elif (failures := failures + 1) > 50 + 4 * len(rows):
                        raise ValueError(
                            f"the bootstrap could not refit {fit.describe()} to its own samples "
                            f"({outcome}); pass fitted=False to take the model as given"
                        ) from outcome
        return np.array(rows)

    shares = components.FINE_SHARES if isinstance(fit, DensityFit) else components.SHARES
    return by_resampling(observed, replicate, resamples or _RESAMPLES, shares)


def _quantiles(samples: FloatArray, fit: FamilyFit) -> tuple[FloatArray, np.ndarray]:
    """What `place` gives for many refits at once, and the rows that need no more care than this."""
    parameters = fit.refit_rows(samples)
    with quiet():
        r = fit.family.cdf(samples, *parameters)
        start, end = fit.family.support(*parameters)
    # A fit often ends the support at an extreme value, which then only precedes its neighbour.
    r[:, :1] = np.where(samples[:, :1] == start, r[:, 1:2] / 2, r[:, :1])
    r[:, -1:] = np.where(samples[:, -1:] == end, (1 + r[:, -2:-1]) / 2, r[:, -1:])
    regular = (r[:, 1:] > r[:, :-1]).all(axis=1) & (r[:, 0] >= 1e-9) & (r[:, -1] <= 1 - 1e-9)
    return r if regular.all() else r[regular], regular


def _statistics(
    x: FloatArray, placed: Placed, model: Model, grid: Grid, coarse: bool
) -> FloatArray:
    if not coarse:
        return continuous.of_samples(placed.r[None])[0]
    layout, below = count_cells(x, placed, model, grid)
    return layout.statistics(below[:, None])[0]


def _recorded_like(x: FloatArray, grid: Grid, sample: FloatArray) -> FloatArray:
    """A simulated sample, rounded to x's lattice or else onto the values that x repeats."""
    if grid:
        return grid.nearest(sample)
    values, counts = runs(x)
    nearest = np.searchsorted((values[1:] + values[:-1]) / 2, sample)
    return np.sort(np.where(counts[nearest] > 1, values[nearest], sample))
