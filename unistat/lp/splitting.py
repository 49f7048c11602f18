"""The far tail of the permutation distribution, by multilevel splitting.

A population of permutations climbs toward the observed statistic. Each round drops its lower
half, copies the rest, and stirs the copies by swaps that keep them above the cut. The tail is the
product of the shares kept (Cérou and Guyader, 2007).
"""

from typing import TYPE_CHECKING

import numpy as np

from unistat.core.types import FloatArray, IntArray
from unistat.lp.margins import steady
from unistat.lp.null import TIE

if TYPE_CHECKING:
    from unistat.lp.permutation import Side

MOST_ROWS = 2000
"""Splitting needs one side with at most this many rows off its commonest level."""
_POPULATION = 200
_SMALLEST = 1e-11
_SAFETY = 5.0
"""The estimate is noisy, by a factor of about two, and must not err on the small side."""


@steady
def _add(
    x: "Side", y: "Side", n: int, row: int, partner: int, sign: float, sums: FloatArray
) -> float:
    """Pair a row of x with one of y, or part them, and return the change in the statistic."""
    if row < 0 or partner >= len(y.rows):
        return 0.0
    a, b, squares = x.rows[row], y.rows[partner], 0.0
    for r in range(x.places.shape[1]):
        for s in range(y.places.shape[1]):
            cell = np.uint64(x.places[a, r] * y.width + y.places[b, s])
            step = sign * x.values[a, r] * y.values[b, s]
            squares += step * (2 * sums[cell] + step)
            sums[cell] += step
    return squares / n - 2 * sign * x.along[a] * y.along[b]


@steady
def _stir(
    x: "Side", y: "Side", n: int, population: IntArray, cut: float, rng: np.random.Generator
) -> FloatArray:
    """Swap partners at random while the statistic stays above the cut, and return the statistics.

    A member lists the row of y that each of x's rows is paired with. Rows of y at its commonest
    level come last.
    """
    sums, owners = np.zeros(x.width * y.width), np.full(n, -1)
    rows, out = len(x.rows), np.empty(len(population))
    for member in range(len(population)):
        partners, statistic = population[member], n * x.norm * y.norm
        for i in range(rows):
            owners[partners[i]] = i
            statistic += _add(x, y, n, i, partners[i], 1.0, sums)
        for _ in range(rows + 20):
            i, new = int(rng.random() * rows), int(rng.random() * n)
            old, j, moved = partners[i], owners[new], statistic
            for sign in (1.0, -1.0):  # the second pass takes a refused swap back
                moved += _add(x, y, n, i, old, -sign, sums) + _add(x, y, n, j, new, -sign, sums)
                moved += _add(x, y, n, i, new, sign, sums) + _add(x, y, n, j, old, sign, sums)
                if sign > 0 and moved > cut:
                    statistic, partners[i], owners[new], owners[old] = moved, new, i, j
                    if j >= 0:
                        partners[j] = old
                    break
        out[member] = statistic
        for i in range(rows):
            owners[partners[i]] = -1
            _add(x, y, n, i, partners[i], -1.0, sums)
    return out


def far_tail(floor: float, x: "Side", y: "Side", n: int, rng: np.random.Generator) -> float:
    """A generous estimate of the chance that the statistic reaches `floor`."""
    x, y = sorted((x, y), key=lambda side: len(side.rows))
    if len(x.rows) > MOST_ROWS:
        return 1.0
    population = np.array([rng.choice(n, len(x.rows), replace=False) for _ in range(_POPULATION)])
    chance, cut = _SAFETY, -np.inf
    while chance > _SMALLEST:
        values = _stir(x, y, n, population, cut, rng)
        middle = np.sort(values)[_POPULATION // 2]
        if middle >= floor:
            return chance * float(np.mean(values >= floor))
        cut = middle + TIE * (1 + middle)
        kept = np.flatnonzero(values > cut)
        # A few survivors would measure their share poorly, and their copies would be too alike.
        chance *= max(len(kept) / _POPULATION, 0.1)
        if len(kept) < 0.05 * _POPULATION:
            break
        population = population[np.resize(kept, _POPULATION)]
    return chance
