"""Several learners, cross-fitted on the same folds and averaged by how well they did."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import optimize

from unistat._core.types import FloatArray
from unistat.lp._default.learning.additive import (
    CURVE,
    LINE,
    TREND,
    Additive,
    learn_penalties,
    solve,
)
from unistat.lp._default.learning.kernel import Kernel, KernelFit
from unistat.lp._default.learning.sample import DENSE_ROWS, Sample
from unistat.lp._default.learning.trees import Binning, Bins, Trees, boost, grow_forest

Learner = Additive | KernelFit | Trees

STEPS = 4
"""How often fitting a stack advances the progress bar."""
_FEWEST_ROWS = 30
"""With fewer rows there are no trees and no kernel."""
_CENTRES = 500
_NOISES = (1.0, 0.1, 0.01, 0.001)
"""The kernel's ridge penalties, which are tried in turn for as long as they help."""
_DEEP_FOREST = 12, 2
_SHALLOW_FOREST = 6, 15
"""The trees for each fold, and the fewest rows in a leaf."""
_BOOSTED_TARGETS = 10


@dataclass(frozen=True)
class Stack:
    """A weighted sum of learners, with a weight for each target."""

    constant: FloatArray
    learners: tuple[Learner, ...]
    weights: tuple[FloatArray, ...]

    def predict(self, x: FloatArray) -> FloatArray:
        total = np.tile(self.constant, (len(x), 1))
        for learner, weight in zip(self.learners, self.weights, strict=True):
            total += weight * learner.predict(x)
        return total


class Member(NamedTuple):
    """A candidate for the stack: a sum of learners, and its predictions for the held-out rows."""

    parts: list[tuple[Learner, float | FloatArray]]
    held_out: FloatArray


def fit_stack(
    sample: Sample,
    y: FloatArray,
    weights: FloatArray | None = None,
    *,
    thorough: bool = False,
    penalty: FloatArray | None = None,
    forest: tuple[int, int] | None = None,
    together: bool = False,
) -> tuple[Stack, FloatArray]:
    """Learn the mean of each column of y. Returns the stack and its out-of-fold predictions.

    The members are a constant, straight lines, an additive model and a forest. With `thorough`,
    the forest is deeper, and kernels and boosted trees join. `penalty` starts the additive model,
    and `forest` is the trees for each fold and the fewest rows in a leaf. With `together`, all the
    columns give a member the same weight.

    With one predictor, the additive model is already any smooth curve. Only the deep forest then
    joins it, to follow jumps, and boosting if there are more rows than those two take.
    """
    weights = np.ones(len(y)) if weights is None else weights / weights.mean()
    mean = weights @ y / len(y)
    task = _Task(sample, y - mean, weights, penalty)
    members, enough = [Member([], 0 * y), task.lines, task.additive], len(y) >= _FEWEST_ROWS
    sample.advance()
    if enough and (thorough or sample.can_interact):
        members.append(task.forest(*(forest or (_DEEP_FOREST if thorough else _SHALLOW_FOREST))))
    sample.advance()
    if enough and thorough and sample.can_interact:
        members += task.kernels()
    sample.advance()
    boosts = sample.can_interact or len(y) > DENSE_ROWS
    if enough and thorough and boosts and y.shape[1] <= _BOOSTED_TARGETS:
        members.append(task.boosted())
    sample.advance()
    held = sample.held
    guesses = np.stack([member.held_out[held] for member in members], axis=2)
    errors = (guesses - task.y[held, :, None]) * np.sqrt(weights[held, None, None])
    if together:
        shares = np.tile(_best_average(errors.reshape(-1, len(members))), (y.shape[1], 1))
    else:
        shares = np.array([_best_average(errors[:, k]) for k in range(y.shape[1])])
    learners, totals = {}, dict[int, FloatArray]()
    for member, share in zip(members, shares.T, strict=True):
        for learner, weight in member.parts if share.any() else ():
            learners[id(learner)] = learner
            totals[id(learner)] = totals.get(id(learner), 0) + weight * share
    stack = Stack(mean, tuple(learners.values()), tuple(totals.values()))
    return stack, mean + np.sum(guesses * shares, axis=2)


def _best_average(errors: FloatArray) -> FloatArray:
    """The weights, at least 0 and with sum 1, that give the columns' least squared average."""
    size, norms = errors.shape[1], np.linalg.norm(errors, axis=0)
    scaled = errors / (norms.min() + 1e-9 * norms.max() + 1e-100)
    system = np.vstack([scaled, np.ones(size)]), np.append(0 * errors[:, 0], 1)
    shares = optimize.nnls(*system, maxiter=100 * size)[0]
    return shares / shares.sum()


class _Task:
    """Centred targets on a sample, and the ways to learn them. Others build on the additive fit."""

    def __init__(
        self, sample: Sample, y: FloatArray, weights: FloatArray, start: FloatArray | None
    ) -> None:
        self.sample, self.y, self.weights = sample, y, weights
        basis, features = sample.basis, sample.features
        y, weights, rounds = y[:DENSE_ROWS], weights[:DENSE_ROWS], 6 if start is None else 2
        penalty, _ = learn_penalties(basis, features, y, weights, start, rounds)
        straight = np.flatnonzero(~np.isin(basis.kinds, (TREND, CURVE)))
        light = np.diag(np.where(basis.kinds == LINE, penalty.clip(max=1.0), penalty)[straight])
        lines, self.fits = [], []
        for gram, kept in self._grams(features):
            right = features.T @ (kept * y)
            self.fits.append(solve(gram + np.diag(penalty), right))
            lines.append(np.zeros_like(right))
            lines[-1][straight] = solve(gram[np.ix_(straight, straight)] + light, right[straight])
        self.lines, self.additive = (
            self._linear([Additive(basis, fit) for fit in fits], features)
            for fits in (lines, self.fits)
        )

    def kernels(self) -> list[Member]:
        """Kernel ridge regression by Nyström's method: of y, and of the additive model's errors."""
        x, y = self.sample.x[:DENSE_ROWS], self.y[:DENSE_ROWS]
        kernel = Kernel.of(self.sample.basis, x[:_CENTRES], y[:_CENTRES])
        features, size = kernel.features(x), len(kernel.centres)
        prior = features[:size] + 1e-6 * np.eye(size)
        systems = [
            (gram, features.T @ (kept * np.hstack([y, y - self.sample.features @ fit])))
            for (gram, kept), fit in zip(self._grams(features), self.fits, strict=True)
        ]
        best, losses = [self.additive] * 2, [np.inf] * 2
        for noise in _NOISES:
            fits = [np.hsplit(solve(gram + noise * prior, right), 2) for gram, right in systems]
            before = sum(losses)
            for i, base in enumerate([Member([], 0 * self.y), self.additive]):
                own = self._linear([KernelFit(kernel, fit[i]) for fit in fits], features)
                member = Member(base.parts + own.parts, base.held_out + own.held_out)
                loss = np.sum((self.weights * self.sample.held) @ (member.held_out - self.y) ** 2)
                if loss < losses[i]:
                    best[i], losses[i] = member, loss
            if sum(losses) == before:
                break
        return best

    def boosted(self) -> Member:
        """Boosted trees on the additive model's errors. The first split says how many."""
        parts, guesses = list(self.additive.parts), self.additive.held_out.copy()
        rounds: list[int | None] = [None] * self.y.shape[1]
        for (train, test), fit, (binning, bins) in zip(
            self.sample.splits, self.fits, self._binned, strict=True
        ):
            for k, left in enumerate((self.y - self.sample.additive(fit)).T):
                if rounds[k] != 0:
                    fitted, held = ((bins[r], left[r], self.weights[r]) for r in (train, test))
                    trees, rounds[k] = boost(binning, fitted, held, rounds[k])
                if rounds[k] != 0:
                    guesses[test, k] += trees.at(held[0])[:, 0]
                    parts.append((trees, np.eye(len(rounds))[k] / len(self.fits)))
        return Member(parts, guesses)

    def forest(self, count: int, leaf: int) -> Member:
        member = Member([], np.zeros_like(self.y))
        for (train, test), (binning, bins) in zip(self.sample.splits, self._binned, strict=True):
            rows = train[:DENSE_ROWS]
            trees = grow_forest(binning, bins[rows], self.y[rows], self.weights[rows], count, leaf)
            member.held_out[test] = trees.at(bins[test])
            member.parts.append((trees, 1 / len(self.fits)))
        return member

    @cached_property
    def _binned(self) -> list[tuple[Binning, Bins]]:
        """For each split, the bins that its rows suggest, and every row in those bins."""
        x, sizes = self.sample.x, self.sample.sizes
        lead = self.y @ np.linalg.eigh(self.y.T @ self.y)[1][:, -1]
        return Binning.for_each(x, sizes, lead, [train for train, _ in self.sample.splits])

    def _grams(self, features: FloatArray) -> Iterator[tuple[FloatArray, FloatArray]]:
        """For each split, its rows' Gram matrix, and the weights that leave out the other rows."""
        weights = self.weights[: len(features)]
        rooted = features * np.sqrt(weights)[:, None]
        whole = rooted.T @ rooted
        for _, test in self.sample.splits:
            out = test[test < len(features)]
            part, kept = rooted[out], weights.copy()
            kept[out] = 0
            yield whole - part.T @ part, kept[:, None]

    def _linear(self, fits: Sequence[Additive | KernelFit], features: FloatArray) -> Member:
        """The splits' fits, which are linear in the same features, as one."""
        guesses = np.zeros_like(self.y)
        for fit, (_, test) in zip(fits, self.sample.splits, strict=True):
            known, other = test[test < len(features)], test[test >= len(features)]
            guesses[known] = features[known] @ fit.coefficients
            if len(other):
                guesses[other] = fit.predict(self.sample.x[other])
        mean = np.mean([fit.coefficients for fit in fits], axis=0)
        return Member([(replace(fits[0], coefficients=mean), 1.0)], guesses)
