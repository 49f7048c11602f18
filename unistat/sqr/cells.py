"""Tests on counts in cells: for discrete models, coarse data and two samples."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unistat.core.compiling import njit
from unistat.core.types import FloatArray, IntArray
from unistat.sqr import components
from unistat.sqr.calibration import FIRST_ROUND, SMALLEST_P, Verdict, by_resampling, rank_first
from unistat.sqr.grids import Grid
from unistat.sqr.models import Model
from unistat.sqr.order import tail_dense
from unistat.sqr.transform import Placed

RESAMPLES = 1999
_MIDDLE_CELLS = 120
_GROWTH = 1.25
_BATCH = 600
_DEALT_UP_TO = 20_000
_RAREST = 1e-13


@dataclass(frozen=True)
class Cells:
    """Cells of known probability, and the number of points in the sample or samples."""

    cuts: FloatArray
    """The probability below each edge, from 0 to 1."""
    n: int
    other: int = 0

    @cached_property
    def _features(self) -> FloatArray:
        """Each feature's mean in each cell, scaled so that its sum has at most unit variance."""
        means = (
            np.diff(components.feature_integrals(self.cuts), axis=0) / np.diff(self.cuts)[:, None]
        )
        variance = self.n * (self.other / (self.n + self.other - 1) if self.other else 1)
        return means / math.sqrt(variance)

    def statistics(self, below: IntArray) -> FloatArray:
        """The components of each column of counts below the cuts."""
        z = np.diff(below, axis=0).T.astype(float) @ self._features
        return components.of_counts(np.ascontiguousarray(below), self.cuts, z, float(self.other))

    def test(self, below: IntArray, resamples: int) -> Verdict:
        """Judge observed counts against counts drawn under the null hypothesis."""
        total = self.n + self.other
        if self.other and total <= resamples and math.comb(total, self.n) <= resamples + 1:
            return rank_first(self.statistics(self._every_split(below)))
        # A seed that all samples shared would turn its Monte Carlo error into a bias in size.
        rng = np.random.default_rng(np.r_[below, self.other].astype(np.uint32))
        draw = self._permuted if self.other else self._multinomial
        bound = self._bound(below)
        settled = bound < 1 / (resamples + 1)
        verdict = by_resampling(
            self.statistics(below[:, None])[0],
            self._replicator(draw, rng),
            min(resamples, FIRST_ROUND) if settled else resamples,
        )
        return verdict._replace(pvalue=bound) if settled else verdict

    def _replicator(
        self, draw: Callable[[np.random.Generator, int], IntArray], rng: np.random.Generator
    ) -> Callable[[int], FloatArray]:
        def replicate(count: int) -> FloatArray:
            sizes = (min(_BATCH, count - start) for start in range(0, count, _BATCH))
            return np.vstack([self.statistics(draw(rng, size)) for size in sizes])

        return replicate

    def _every_split(self, below: IntArray) -> IntArray:
        """The counts of all splits of the pooled points, the observed one first."""
        total = self.n + self.other
        chosen = np.array(list(itertools.combinations(range(total), self.n)))
        splits = (chosen < np.rint(self.cuts * total)[:, None, None]).sum(axis=2)
        return np.roll(splits, -(splits == below[:, None]).all(axis=0).argmax(), axis=1)

    def _multinomial(self, rng: np.random.Generator, count: int) -> IntArray:
        return _accumulated(rng.multinomial(self.n, np.diff(self.cuts), count))

    def _permuted(self, rng: np.random.Generator, count: int) -> IntArray:
        total = self.n + self.other
        edges = np.rint(self.cuts * total).astype(np.int64)
        if total > min(_DEALT_UP_TO, 100 * len(edges)):
            return _accumulated(rng.multivariate_hypergeometric(np.diff(edges), self.n, count))
        bits = rng.bit_generator.random_raw((total * count + 1) // 2).view(np.uint32)
        return _deal(bits[: total * count].reshape(total, count), edges, self.n)

    def _bound(self, below: IntArray) -> float:
        """An upper bound on the p-value that reaches below what resampling resolves.

        It is Chernoff's bound for the most surprising window, times the number of windows and
        directions. Conditioning on two samples' joint count costs a factor of at most √(N/2).
        """
        largest = _largest_surprise(below, self.cuts, float(self.other))
        conditioning = math.sqrt((self.n + self.other) / 2) if self.other else 1.0
        return max(len(self.cuts) ** 2 * conditioning * math.exp(-largest), SMALLEST_P)


def _accumulated(counts: IntArray) -> IntArray:
    below = np.zeros((counts.shape[1] + 1, len(counts)), dtype=np.int64)
    np.cumsum(counts.T, axis=0, out=below[1:])
    return below


@njit(cache=True, nogil=True)
def _deal(bits: np.ndarray, edges: IntArray, n: int) -> IntArray:
    """Deal each pooled point to the first sample with the chance that it still needs."""
    total, count = bits.shape
    below = np.zeros((len(edges), count), np.int64)
    needed = np.full(count, n, np.int64)
    for c in range(1, len(edges)):
        for i in range(edges[c - 1], edges[c]):
            left, row = np.uint64(np.uint32(total - i)), bits[i]
            for b in range(count):
                needed[b] -= np.int64(np.uint64(row[b]) * left >> np.uint64(32)) < needed[b]
        for b in range(count):
            below[c, b] = n - needed[b]
    return below


@njit(cache=True, nogil=True)
def _largest_surprise(below: IntArray, cuts: FloatArray, other: float) -> float:
    largest, n = 0.0, float(below[-1])
    for stop in range(1, len(cuts) - 1):
        for start in range(stop):
            count, share = float(below[stop] - below[start]), cuts[stop] - cuts[start]
            largest = max(largest, components.count_surprise(count, share, n, other))
    return largest


def pooled_edges(pooled: FloatArray) -> IntArray:
    """Where to cut sorted values into cells, from 0 to their number, without splitting ties."""
    wanted = tail_dense(len(pooled) - 1, _MIDDLE_CELLS, _GROWTH)
    start = np.searchsorted(pooled, pooled[wanted], "left")
    stop = np.searchsorted(pooled, pooled[wanted], "right")
    return np.unique(
        np.r_[0, start[2 * wanted <= start + stop], stop[2 * wanted >= start + stop], len(pooled)]
    )


def model_cuts(x: FloatArray, placed: Placed, model: Model, grid: Grid) -> FloatArray:
    """Probabilities from 0 to 1 at which to cut a model without splitting a value's own cell."""
    slots = 4 * len(x) + _MIDDLE_CELLS
    rare = np.geomspace(_RAREST, 1 / slots, 14, endpoint=False)
    levels = np.r_[rare, tail_dense(slots - 1, _MIDDLE_CELLS, _GROWTH) / slots, 1 - rare[::-1]]
    if model.discrete or grid:
        # Far out, a quantile function can fail. Cuts well beyond the data would change little.
        levels = levels[levels > min(placed.high[0], 1 / slots) / 50]
        levels = levels[1 - levels > min(1 - placed.low[-1], 1 / slots) / 50]
        values = model.icdf(levels, x)
        levels, values = levels[np.isfinite(values)], np.sort(values[np.isfinite(values)])
        if grid:
            values = grid.nearest(values)
        low, high = model.cell(values, grid)
    else:
        at = np.searchsorted(placed.high, levels).clip(max=len(placed.high) - 1)
        held = (placed.low[at] <= levels) & (levels <= placed.high[at])
        low, high = (np.where(held, side[at], levels) for side in (placed.low, placed.high))
    cuts = np.unique(np.where(levels - low < high - levels, low, high))
    cuts = cuts[(cuts > _RAREST / 2) & (cuts < 1 - _RAREST / 2)]
    distinct = np.diff(cuts, prepend=0) > 1e-7 * np.minimum(cuts, 1 - cuts) + 1e-14
    return np.r_[0, cuts[distinct], 1]
