"""A test of whether two samples come from one distribution."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from unistat._core.checks import as_count
from unistat._core.columns.observations import Observations, observe_pair, pool
from unistat._core.labels import label
from unistat._core.results import LEVEL, Finding
from unistat.sqr._default.binned_test import BinnedTest
from unistat.sqr._default.findings import regions, shift_and_spread
from unistat.sqr._default.serial import (
    RowReading,
    SerialResult,
    in_time_order,
    may_be_series,
    read_rows,
)
from unistat.sqr._machinery.bin_edges import pooled_edges
from unistat.sqr._machinery.probability_transform import spread
from unistat.sqr._paper.order_statistics import mean_quantiles
from unistat.sqr._paper.residuals import Residuals

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from unistat._core.columns.number_line import NumberLine
    from unistat._core.series import Rows
    from unistat._core.types import FloatArray, IntArray, NanPolicy, Seed


@dataclass(frozen=True, repr=False, eq=False)
class TwoSample(SerialResult):
    """The result of `two_sample`. `findings` says how x differs from what y leads one to expect.

    Attributes
    ----------
    statistic
        The log of a weighted mean of the components' reciprocal p-values.
    pvalue
        The probability that two samples of one distribution differ at least this much.
    method
        "table" for the shipped tables of permutations, "permutation" for new ones, or "series".
    description
        What was done, in words. It says when the p-value is a bound or an extrapolation.
    too_good_pvalue
        The probability that two independent samples agree at least this closely.
    resamples
        How many other splits of the pooled sample the p-value rests on; 0 if on the tables.
    components
        The p-value of each statistic that the test combines, taken alone.
    labels
        The names of the two samples.

    Examples
    --------
    >>> import unistat as us
    >>> result = us.sqr.two_sample([1, 2, 3], [4, 5, 6])
    >>> result.pvalue, result.method, result.resamples
    (0.1, 'permutation', 19)
    """

    too_good_pvalue: float
    resamples: int
    components: dict[str, float]
    labels: tuple[str, str]
    _x: FloatArray = field(kw_only=True)
    _y: FloatArray = field(kw_only=True)
    _line: NumberLine = field(kw_only=True)

    def _find(self) -> tuple[Finding, ...]:
        pooled = pool(self._x, self._y)
        edges, below = _tabulate(pooled, self._x)

        def locate(first: int, last: int) -> tuple[float, float]:
            return float(pooled[edges[first]]), float(pooled[edges[last] - 1])

        unit, memory = f" in {self._names[0]}", self._reading.memory
        local = regions(below, edges / len(pooled), locate, len(self._y), unit, memory, self._line)
        shares = _shares(pooled, self._x), _shares(pooled, self._y)
        return (*shift_and_spread(*shares, self._names, memory), *local)

    @property
    def _names(self) -> tuple[str, str]:
        first, second = self.labels
        return (f"the first {first}", f"the second {second}") if first == second else self.labels

    def plot(self, ax: Axes | None = None, **options: object) -> Axes:
        """Draw the gap between the two distribution functions, on the scale of an SQR plot.

        Parameters
        ----------
        ax
            Where to draw. By default, on a new figure.
        **options
            Passed to `unistat.plots.sqr.residuals`, such as `against="x"`.

        Returns
        -------
        Axes
            The axes drawn on.

        Examples
        --------
        >>> import numpy as np, unistat as us
        >>> ax = us.sqr.two_sample(np.arange(40), np.arange(40) + 25).plot()
        """
        from unistat.plots.sqr import verdict

        x, y = self._x, self._y
        pooled = np.sort(np.r_[x, y])
        total = len(pooled)
        # Ties are crossed along a straight line, as in `residuals`.
        edges = np.r_[0, 1 + np.flatnonzero(np.diff(pooled)), total]
        below = np.r_[0, np.searchsorted(x, pooled[edges[1:] - 1], "right")]
        gap = np.interp(np.arange(0.5, total), edges, (edges - below) / len(y) - below / len(x))
        scale = math.sqrt(len(x) * len(y) / total / (total + 2))
        curve = Residuals(
            pooled + float(self._line.origin),
            mean_quantiles(total) + scale * gap,
            " and ".join(self.labels),
        )
        return verdict(curve, self.findings, self.pvalue, ax, band=None, **options)

    def _title(self) -> str:
        first, second = self.labels
        return f"{first} (n = {len(self._x):,}) against {second} (n = {len(self._y):,})"

    def _notes(self) -> list[str]:
        close = f"they agree more than chance allows (p = {self.too_good_pvalue:.2g})"
        return super()._notes() + [close] * (
            self.rows == "independent" and self.too_good_pvalue <= LEVEL
        )


def two_sample(
    x: ArrayLike,
    y: ArrayLike,
    *,
    rows: Rows = "auto",
    resamples: int | None = None,
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
) -> TwoSample:
    """Test whether two independent samples come from the same distribution.

    The statistics of `goodness_of_fit` are taken on the pooled ranks, and calibrated by
    permutation, so the size is right for any ties and sizes. The order of the two samples does not
    change the p-value. Takes O(n log n) time.

    Parameters
    ----------
    x, y
        The samples, of any sizes: numbers, dates or durations.
    rows
        "series" allows for values that follow their own past, and "independent" does not. "auto"
        allows for it if a sample has a time index and the order shows it.
    resamples
        The most permutations to draw. By default, shipped tables of permutations serve samples of
        20 or more with few ties, and others take up to 1,999, or all if there are fewer.
    rng
        A seed or a generator for the simulation. Vary it to see the Monte Carlo error. By default
        the seed comes from the data, so a call always gives the same answer. A p-value from the
        tables does not depend on it.
    nan_policy
        "raise" refuses missing values, and "omit" drops them.

    Returns
    -------
    TwoSample
        The p-value, how it was found, and where the samples differ.

    Examples
    --------
    >>> import numpy as np, unistat as us
    >>> rng = np.random.default_rng(0)
    >>> result = us.sqr.two_sample(rng.normal(0, 1, 300), rng.normal(0, 1.5, 200))
    >>> result.pvalue < 0.01, result.findings[0].kind
    (True, 'spread')
    """
    *columns, pooled = observe_pair(x, y, nan_policy)
    ordered = may_be_series(rows, x, y)
    first, second = (column.ordered for column in columns)
    if resamples is not None:
        resamples = as_count(resamples, "resamples", minimum=19)
    edges, below = _tabulate(pooled, first)
    # Counting always the same one of the two makes the order of the arguments irrelevant.
    counted = min(below, edges - below, key=lambda counts: counts[::-1].tolist())
    n = int(counted[-1])
    outcome = BinnedTest(edges / len(pooled), n, len(pooled) - n).test(counted, resamples, rng)
    each = outcome.named()
    if counted is not below:
        each["wider"], each["narrower"] = each["narrower"], each["wider"]
        each["excess"], each["deficit"] = each["deficit"], each["excess"]
    splits = f"{outcome.resamples:,} other" if outcome.resamples else "the null tables of"
    reading = RowReading(outcome.pvalue, outcome.pvalue)
    if ordered:
        both = (_as_series(*pair, pooled) for pair in zip((x, y), columns, strict=True))
        reading = read_rows(outcome.pvalue, rows, *both)
    return TwoSample(
        outcome.statistic,
        reading.pvalue,
        reading.method("permutation" if outcome.resamples else "table"),
        f"Compared with {splits} splits of the pooled sample.{reading.caveat(outcome.caveat)}",
        outcome.too_good,
        outcome.resamples,
        each,
        (label(x, "x"), label(y, "y")),
        _reading=reading,
        _x=first,
        _y=second,
        _line=columns[0].line,
    )


def _as_series(
    given: ArrayLike, column: Observations, pooled: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """A sample's values in time order, and their sorted quantiles in the pooled sample."""
    low, high = (
        pooled.searchsorted(column.values, side) / len(pooled) for side in ("left", "right")
    )
    return in_time_order(given, column.values[column.rows]), spread(low, high, column.counts)


def _tabulate(pooled: FloatArray, x: FloatArray) -> tuple[IntArray, IntArray]:
    """The edges of the pooled sample's cells, and the number of x's points below each."""
    edges = pooled_edges(pooled, len(x))
    return edges, np.append(np.searchsorted(x, pooled[edges[:-1]]), len(x))


def _shares(pooled: FloatArray, x: FloatArray) -> FloatArray:
    """The mid-rank of each of x's points in the pooled sample, over its size."""
    return (np.searchsorted(pooled, x) + np.searchsorted(pooled, x, "right")) / (2 * len(pooled))
