"""A sorted, weighted sample, and the stretch of the line that each value stands for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unistat.core.types import FloatArray, IntArray


@dataclass(frozen=True)
class Sample:
    """Sorted values. Nothing here takes more than one pass over them."""

    values: FloatArray
    weights: FloatArray | None
    step: float
    """The step to which the values were rounded, or 0."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> Sample:
        weights = None if self.weights is None else self.weights[rows]
        return Sample(self.values[rows], weights, self.step)

    @cached_property
    def total(self) -> float:
        """The sum of the weights."""
        return float(len(self) if self.weights is None else self.weights.sum())

    @cached_property
    def effective_size(self) -> float:
        """Kish's effective sample size, (Σw)² / Σw²."""
        if self.weights is None:
            return self.total
        relative = self.weights / self.total
        return 1 / float(relative @ relative)

    @cached_property
    def tied(self) -> bool:
        """Whether any value repeats."""
        return bool((self.values[1:] == self.values[:-1]).any())

    @property
    def span(self) -> float:
        """The distance from the least value to the greatest."""
        return float(self.values[-1] - self.values[0])

    def has_distinct(self, count: int) -> bool:
        """Whether there are at least this many distinct values."""
        rank = 0
        for _ in range(count - 1):
            rank = int(self.values.searchsorted(self.values[rank], "right"))
            if rank == len(self):
                return False
        return True

    def weight_between(self, ranks: IntArray) -> FloatArray:
        """The weight from each rank to the next; they must run from 0 to the sample's size."""
        counts = np.diff(ranks)
        if self.weights is None:
            return counts.astype(np.float64)
        sums = np.zeros(len(counts))
        sums[counts > 0] = np.add.reduceat(self.weights, ranks[:-1][counts > 0])
        return sums

    def run_of(self, values: FloatArray) -> tuple[IntArray, IntArray]:
        """The first rank that holds each value, and the first rank past it."""
        return self.values.searchsorted(values), self.values.searchsorted(values, "right")

    def reach(self, ranks: IntArray) -> tuple[FloatArray, FloatArray]:
        """How far below and above these values their unrounded originals may lie.

        That is half a rounding step. A repeated value shows a coarser rounding where its
        neighbours are further off, as after a logarithm, and then reaches halfway to them.
        """
        x, last = self.values, len(self) - 1
        at = x[ranks]
        start, stop = self.run_of(at)
        below = np.where(start > 0, at - x[start - 1], np.inf)
        above = np.where(stop <= last, x[np.minimum(stop, last)] - at, np.inf)
        nearer = np.minimum(below, above)
        limit = np.where(stop - start > 1, np.maximum(2.5 * nearer, self.step), self.step)
        below, above = np.where(start > 0, below, above), np.where(stop <= last, above, below)
        return np.minimum(below, limit) / 2, np.minimum(above, limit) / 2
