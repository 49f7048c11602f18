"""One reading of a numeric column, which every method shares."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from unistat._core.checks import as_floats, as_sample, complete_rows
from unistat._core.columns.atoms import Atoms, find_atoms
from unistat._core.columns.grid import (
    Rounding,
    RoundingGrid,
    Step,
    as_step,
    check_rounding,
    find_grid,
    parted,
)
from unistat._core.columns.number_line import NumberLine
from unistat._core.columns.outliers import count_outliers
from unistat._core.columns.round_off import tie_round_off
from unistat._core.columns.sorted_sample import BLOCK, SortedSample, runs
from unistat._core.labels import require_paired
from unistat._core.types import BoolArray, FloatArray, IntArray, NanPolicy

_PROBES = 10_000  # a value with a smaller share of the rows than one in these may be overlooked
_STEADY = 1.35  # the ratio of neighbouring gaps on a lattice that was transformed


@dataclass(frozen=True, eq=False)
class Observations:
    """A column as it was recorded. `observe` makes one; all but the sort is found on demand.

    >>> column = observe([2.5, 0.5, 1.0, 2.5])
    >>> column.values, column.counts, column.rows
    (array([0.5, 1. , 2.5]), array([1, 1, 2]), array([2, 0, 1, 2]))
    >>> print(column.grid, column.cells(column.values)[0])
    to steps of 0.5 [0.25 0.75 2.25]
    """

    numbers: np.ndarray
    """The rows in their own order, before round-off is tied. It may be the caller's array."""
    ordered: FloatArray
    """The rows in rising order, with round-off tied."""
    weights: FloatArray | None = None
    """Those of `ordered`: positive and at most 1, or None if all are equal."""
    line: NumberLine = NumberLine()  # noqa: RUF009
    """The way from these floats back to dates, durations or large integers."""
    step: float | None = None
    rounding: Rounding | None = None
    """The step and the direction of rounding that the user gave, if any."""

    def __len__(self) -> int:
        return len(self.ordered)

    @cached_property
    def grid(self) -> RoundingGrid:
        """The rounding: as given, or else as the values show."""
        return find_grid(self.ordered, self.step, self.rounding)

    @cached_property
    def sample(self) -> SortedSample:
        """The sorted rows with their step, to slice and to search."""
        return SortedSample(self.ordered, self.weights, self.grid.step)

    @property
    def values(self) -> FloatArray:
        """The distinct values, in order."""
        return self._runs[0]

    @property
    def counts(self) -> IntArray:
        """The number of rows with each of the `values`."""
        return self._runs[1]

    @property
    def floats(self) -> FloatArray:
        """The `ordered` rows as the nearest floats, which is how a given model takes them."""
        return self.ordered + float(self.line.origin) if self.line.origin else self.ordered

    @cached_property
    def rows(self) -> IntArray:
        """Each row's place among the `values`."""
        places = np.empty(len(self), np.int64)
        places[np.argsort(self.numbers)] = np.repeat(np.arange(len(self.values)), self.counts)
        return places

    @cached_property
    def whole_step(self) -> float:
        """The spacing of the whole numbers that the column holds, or 0 if it holds fractions.

        A few fractions, such as an imputed mean, do not count.
        """
        x, step = self.ordered, round(self.grid.step, 6)
        probes = x[:: len(x) // 200 + 1]
        if self.step == 0 or max(-x[0], x[-1]) > 2**52 or np.mean(probes % 1 == 0) <= 0.5:
            return 0.0
        if step % 1 or not step:
            return float(self._lies_on(1.0, 0.0))
        return step if step > 1 and self._lies_on(step, float(np.rint(x[0]))) else 1.0

    @cached_property
    def warped(self) -> bool:
        """Whether the values were rounded and then transformed, as the logs of counts are.

        Such values are tied, and each gap is about as wide as the last, though no step fits them.
        """
        if self.step is not None or not self.sample.tied:
            return False
        probes = self.ordered[:: len(self) // 200 + 1]
        start, stop = self.sample.run_of(probes)
        gaps = self.sample.around(np.unique(probes[stop - start > 1]), 1)[1][:, 0]
        narrow, wide = np.sort(gaps[:, gaps.min(axis=0) > 0], axis=0)
        drifting = (wide < _STEADY * narrow) & (wide > 1.0001 * narrow)
        drifting &= narrow > 3 * self.grid.step
        return len(wide) >= 8 and bool(drifting.mean() > 0.6)

    def cells(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The ends of the interval that each of some distinct, rising `values` stands for.

        Intervals have no width where nothing is rounded, and never overlap.
        """
        if self.warped:
            below, above = self.sample.reach(values)
            return parted(values, values - below, values + above)
        return parted(values, *self.grid.cell(values))

    @cached_property
    def common(self) -> tuple[FloatArray, IntArray, IntArray]:
        """The distinct values, less a large sample's rare ones, and the ranks of their runs."""
        values = runs(np.append(self.ordered[:: len(self) // _PROBES + 1], self.ordered[-1]))[0]
        return values, *self.sample.run_of(values)

    @cached_property
    def atoms(self) -> Atoms:
        """The values that repeat more often than rounding explains."""
        if not self.sample.tied:
            return Atoms(np.empty(0), np.empty(0, np.int64), np.empty(0))
        with np.errstate(all="ignore"):
            return find_atoms(*self.common, *self.cells(self.common[0]))

    @cached_property
    def outliers(self) -> tuple[int, int]:
        """How many of the lowest and of the highest rows are out of line with the rest."""
        return count_outliers(self.sample)

    def unrounded(self) -> FloatArray:
        """The sorted rows, with equal ones spread evenly over the interval that they stand for."""
        low, high = (np.repeat(end, self.counts) for end in self.cells(self.values))
        ranks = np.arange(0.5, len(self)) - np.repeat(
            self.counts.cumsum() - self.counts, self.counts
        )
        return low + (high - low) * (ranks / np.repeat(self.counts, self.counts))

    def in_units_of(self, unit: float) -> Observations:
        """The same column divided by a power of two."""
        step = self.step and self.step / unit
        return replace(self, numbers=self.numbers / unit, ordered=self.ordered / unit, step=step)

    @cached_property
    def _runs(self) -> tuple[FloatArray, IntArray]:
        return runs(self.ordered)

    def _lies_on(self, step: float, origin: float) -> bool:
        for start in range(0, len(self), BLOCK):
            places = (self.ordered[start : start + BLOCK] - origin) / step
            if (places != np.rint(places)).any():
                return False
        return True


def observe(
    x: Any,
    name: str = "x",
    *,
    weights: Any = None,
    step: Step | None = None,
    rounding: Rounding | None = None,
    nan_policy: NanPolicy = "raise",
    min_size: int = 1,
    line: NumberLine | None = None,
) -> Observations:
    """Check and read a column of numbers, dates or durations, which errors call `name`.

    Rows of weight 0 are left out. By default the `line` is the column's own. Takes one sort.
    """
    check_rounding(rounding)
    step = as_step(step)
    line = line or NumberLine.of(x)
    numbers, masses = line.numbers(x, name), None
    if weights is not None:
        require_paired({name: x, "weights": weights})
        numbers, masses = _weighted_rows(numbers, name, weights, nan_policy, min_size)
    numbers = as_sample(numbers, name, nan_policy=nan_policy, min_size=min_size)
    dtype = getattr(x, "dtype", None)
    narrow = isinstance(dtype, np.dtype) and dtype.kind in "biuf" and dtype != np.float64
    if masses is not None:
        order = np.argsort(numbers)
        ordered, masses = numbers[order], masses[order]
    elif narrow and line.kind == "f" and np.shape(x) == numbers.shape:
        # The conversion has made a copy already, and a second one would cost memory.
        ordered, numbers = numbers, np.asarray(x)
        ordered.sort()
    else:
        ordered = np.sort(numbers)
    if line.kind == "f":
        tie_round_off(ordered)
    return Observations(numbers, ordered, masses, line, step, rounding)


def pool(first: FloatArray, second: FloatArray) -> FloatArray:
    """Two sorted samples as one, in O(n) time: a stable sort finds the two runs and merges them."""
    pooled = np.concatenate([first, second])
    pooled.sort(kind="stable")
    return pooled


def observe_pair(
    x: Any, y: Any, nan_policy: NanPolicy
) -> tuple[Observations, Observations, FloatArray]:
    """Two samples of one variable, on one line and with round-off tied across them; and both."""
    lines = NumberLine.of(x), NumberLine.of(y)
    if lines[0].kind != lines[1].kind and {lines[0].kind, lines[1].kind} & set("mM"):
        raise TypeError("x and y must both hold numbers, both dates or both durations")
    line = max(lines, key=lambda line: abs(line.origin))
    first = observe(x, "x", nan_policy=nan_policy, line=line)
    second = observe(y, "y", nan_policy=nan_policy, line=line)
    pooled = pool(first.ordered, second.ordered)
    if line.kind == "f" and tie_round_off(pooled):
        raw = pool(first.ordered, second.ordered)
        for column in (first, second):
            column.ordered[:] = pooled[raw.searchsorted(column.ordered)]
    return first, second, pooled


def _weighted_rows(
    numbers: FloatArray, name: str, weights: Any, nan_policy: NanPolicy, min_size: int
) -> tuple[FloatArray, FloatArray | None]:
    """The rows with a positive weight, and their relative weights unless those are all equal."""
    numbers, masses = np.atleast_1d(numbers, as_floats(weights, "weights"))
    rows = complete_rows({name: _missing(numbers), "weights": _missing(masses)}, nan_policy)
    if rows is not None:
        numbers, masses = numbers[rows], masses[rows]
    numbers, masses = as_sample(numbers, name, min_size=min_size), as_sample(masses, "weights")
    if masses.min() < 0:
        raise ValueError(f"weights must not be negative, but the least is {masses.min():g}")
    counted = masses > float(masses.max()) * 1e-100
    if np.count_nonzero(counted) < min_size:
        raise ValueError(
            f"{name} needs at least {min_size} points with a positive weight, "
            f"but has {np.count_nonzero(counted)}"
        )
    if not counted.all():
        numbers, masses = numbers[counted], masses[counted]
    return numbers, None if masses.min() == masses.max() else masses / masses.max()


def _missing(array: FloatArray) -> BoolArray:
    return np.asarray(np.isnan(array).any(axis=tuple(range(1, array.ndim))))
