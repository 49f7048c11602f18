"""A table's rows, dealt into the folds on which every learner is cross-fitted."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import Self

import numpy as np

from unistat._core.runtime.threads import one_thread
from unistat._core.types import BoolArray, FloatArray, IntArray
from unistat.lp._default.learning.additive import Additive, Basis

FOLDS = 5
_PLENTY = 60_000
"""Beyond this many rows, one held-out part is enough to judge the learners by."""
DENSE_ROWS = 30_000
"""Splines, kernels and forests learn from at most this many rows. Boosting takes them all."""


@dataclass(frozen=True)
class Sample:
    """Rows in random order, with each one's fold. Fold -1 is never held out."""

    x: FloatArray
    sizes: tuple[int, ...]
    folds: IntArray
    advance: Callable[[], object] = lambda: None
    """Called after each step of a fit, for a progress bar."""
    derived: int = 0
    """How many of the last columns were computed from the others."""

    def take(self, rows: BoolArray) -> Self:
        return self if rows.all() else replace(self, x=self.x[rows], folds=self.folds[rows])

    def beside(self, *columns: FloatArray) -> Self:
        """With more columns of numbers, which are functions of those that it has."""
        x, sizes = np.column_stack([self.x, *columns]), self.sizes + (0,) * len(columns)
        return replace(self, x=x, sizes=sizes, derived=self.derived + len(columns))

    @property
    def can_interact(self) -> bool:
        """Whether there is more than one predictor."""
        return len(self.sizes) - self.derived > 1

    def threads(self) -> AbstractContextManager[None]:
        """A context for fitting. In a small table, threads would only wait for one another."""
        import_module("sklearn.ensemble")  # so that its threads are among those held
        return one_thread() if self.x.size < 500_000 else nullcontext()

    @cached_property
    def held(self) -> BoolArray:
        return self.folds >= 0

    @cached_property
    def splits(self) -> list[tuple[IntArray, IntArray]]:
        """The rows to fit and the rows to predict, for each fold; or once, if rows abound."""
        tests = [self.folds == k for k in np.unique(self.folds)] if self.held.all() else [self.held]
        return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]

    @cached_property
    def basis(self) -> Basis:
        return Basis.of(self.x[:DENSE_ROWS], self.sizes, 40 if len(self.sizes) == 1 else 14)

    @cached_property
    def features(self) -> FloatArray:
        """Those of the first rows."""
        return self.basis.features(self.x[:DENSE_ROWS])

    def additive(self, coefficients: FloatArray) -> FloatArray:
        """An additive model's values at every row."""
        if len(self.x) <= DENSE_ROWS:
            return self.features @ coefficients
        return Additive(self.basis, coefficients).predict(self.x)


def shuffled(x: FloatArray, sizes: tuple[int, ...]) -> tuple[Sample, IntArray]:
    """The rows in a fixed random order, dealt into folds; and that order."""
    n = len(x)
    order, folds = np.random.default_rng(20120).permutation(n), np.arange(n) % FOLDS
    if n > _PLENTY:
        folds[: n - np.clip(n // FOLDS, _PLENTY // 3, _PLENTY)] = -1
    return Sample(x[order], sizes, folds), order
