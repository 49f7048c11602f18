"""Maximum-entropy models with a few terms: smooth moments, holes, steps, kinks and bends."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from unistat.core.types import FloatArray, IntArray
from unistat.density import costs
from unistat.density.families.candidate import TOLERANCE, Candidate
from unistat.density.families.stepwise import POWERS, Dictionary, evaluate_terms, stepwise
from unistat.density.frames import Frame

_NO_HOLES = np.empty((0, 2), np.int64)


@dataclass(frozen=True, eq=False)
class Terms(Candidate):
    """A log density that is a sum of terms from a dictionary."""

    dictionary: Dictionary
    holes: IntArray
    codes: IntArray
    theta: FloatArray

    @property
    def abrupt(self) -> bool:
        rows, first_hole = len(self.dictionary.rows), len(self.dictionary.rows) - len(self.holes)
        return any(
            code >= first_hole and (code < rows or (code - rows) % 3 < 2)
            for code in self.codes.tolist()
        )

    def describe(self) -> str:
        return f"{len(self.codes)} term(s)"

    def repeats(self, other: "Terms") -> bool:
        """Whether another model on the same frame has the same terms."""
        return sorted(self.codes.tolist()) == sorted(other.codes.tolist())

    def log_density(self, u: FloatArray, cell: IntArray) -> FloatArray:
        rows = _rows(self.frame, u, cell, self.holes)
        return self.theta @ evaluate_terms(self.codes, rows, u, cell, self.dictionary)

    def sensitivity(self) -> tuple[FloatArray, FloatArray]:
        u, words = self.frame.middles, self.dictionary
        gradient = evaluate_terms(self.codes, words.rows, u, np.arange(len(u)), words)
        return gradient, np.zeros((len(self.codes), len(self.codes)))


def simple_models(frame: Frame) -> list[Terms]:
    """The best models of at most three smooth terms: a quick measure of how well a frame suits."""
    dictionary = _dictionary(frame, _NO_HOLES)
    bounded = [
        sharp or np.isfinite(end)
        for sharp, end in zip(frame.sharp, frame.cells.support, strict=True)
    ]
    return _search(frame, dictionary, _NO_HOLES, _starts(len(dictionary.rows), sum(bounded)), 0)


def grow(seed: Terms, holes: IntArray, patience: int) -> list[Terms]:
    """Add and drop terms from a simple model, until `patience` steps in a row bring no gain.

    `holes` has the first cell of each notable empty stretch, and the first cell past it.
    """
    start = np.array([[*seed.codes, -1]])
    return _search(seed.frame, _dictionary(seed.frame, holes), holes, start, patience)


@cache
def _starts(rows: int, bounded_ends: int) -> IntArray:
    """Codes 0 to 3 are the powers of u, and the axis's own moments follow."""
    starts = [[0, 1], *([0, own] for own in range(POWERS, rows))]
    starts.append([0, 1, POWERS] if rows > POWERS else [0, 1, 2])
    starts += [[0], []][:bounded_ends]
    return np.array([start + [-1] * (4 - len(start)) for start in starts])


def _rows(frame: Frame, u: FloatArray, cell: IntArray | None, holes: IntArray) -> FloatArray:
    square = u * u
    rows = [u, square, square * u, square * square]
    rows += frame.axis.moments(frame.centre + frame.scale * u)
    if len(holes):
        index = (np.arange(len(u)) if cell is None else cell) - frame.first
        rows += list((index >= holes[:, :1]) & (index < holes[:, 1:]))
    return np.array(rows)


def _dictionary(frame: Frame, holes: IntArray) -> Dictionary:
    n = frame.cells.n
    rows = _rows(frame, frame.middles, None, holes)
    own = len(rows) - POWERS - len(holes)
    prices = _prices(n, own, len(holes), frame.cells.lumpy)
    pivot = frame.first + int(frame.cells.below.searchsorted(0.5))
    return Dictionary(rows, len(holes), frame.edges, pivot, prices)


@lru_cache(maxsize=64)
def _prices(n: float, own: int, holes: int, lumpy: bool) -> FloatArray:
    kinds = ["term"] * 2 + ["power"] * 2 + ["term"] * own + ["hole"] * holes
    prices = np.array([costs.cost(kind, n) for kind in [*kinds, "step", "kink", "bend"]])
    if lumpy:  # lumps look like steps and kinks more often than noise does
        prices[-3:-1] *= 2
    return prices


def _search(
    frame: Frame, dictionary: Dictionary, holes: IntArray, starts: IntArray, patience: int
) -> list[Terms]:
    n = frame.cells.n
    codes, thetas, scores = stepwise(
        dictionary, frame.middles, frame.log_widths, frame.share, n, starts, patience, TOLERANCE / n
    )
    models: list[Terms] = []
    ranked = sorted((d + c, d, c, i) for i, (d, c) in enumerate(scores.tolist()) if d == d)
    previous = -np.inf
    for criterion, deviance, cost, index in ranked:
        if criterion > ranked[0][0] + 3 * costs.temperature(n) or len(models) == 4:
            break
        if criterion > previous + 2 * TOLERANCE:  # a path may pass one model twice
            size = codes[index].tolist().index(-1)
            terms = codes[index, :size], thetas[index, :size]
            models.append(Terms(frame, deviance, cost, dictionary, holes, *terms))
        previous = criterion
    return models
