"""P-values of sparse tables, by seeded permutations.

With each variable's scores measured from those of its commonest level, only the rows where both
are at another level add to the statistic. Their number, the *overlap*, is hypergeometric. So the
permutations are drawn overlap by overlap, and each costs only as many steps as it has such rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from unistat.core.algebra import kernel
from unistat.core.types import FloatArray, IntArray
from unistat.lp.margins import margin
from unistat.lp.null import TIE, tail_bound
from unistat.lp.splitting import far_tail

_SEED = 20120101
_FIRST_DRAWS, _MOST_DRAWS, _FEWEST_LIMIT = 128, 32_768, 4096
_MOST_STEPS = 4_000_000
_FAR_ENOUGH = 1e-8


class Side(NamedTuple):
    """A variable's weighted scores, less those of its commonest level, as sparse rows."""

    rows: IntArray
    """The level of each row that is not at the commonest."""
    places: IntArray
    values: FloatArray
    along: FloatArray
    """Each level's inner product with the commonest level's scores."""
    norm: float
    width: int


def _standard(counts: FloatArray, nominal: bool) -> tuple[bool, bytes]:
    """Whether levels are unordered, and their counts in an order free of labels and direction."""
    if nominal and len(counts) > 2:
        return True, np.sort(counts).tobytes()
    return False, max(counts.tobytes(), counts[::-1].tobytes())


def side(counts: FloatArray, nominal: bool) -> tuple[Side, FloatArray]:
    """A variable in the form that permutations need, and its summary."""
    table, weights, summary = margin(counts, nominal)
    mode, levels = counts.argmax(), np.arange(len(counts))
    if len(table):
        scores = table.T * np.sqrt(weights)
        base, values = scores[mode], scores - scores[mode]
        places = np.tile(np.arange(len(table)), (len(counts), 1))
    else:
        mass = counts / counts.sum()
        scale = np.sqrt(weights / mass)
        base = scale * ((levels == mode) - mass)
        places = np.column_stack([levels, np.full_like(levels, mode)])
        values = scale[places] * [1, -1]
    rows = np.repeat(levels, counts.astype(np.int64) * (levels != mode))
    along = (values * base[places]).sum(axis=1)
    return Side(rows, places, np.ascontiguousarray(values), along, base @ base, len(base)), summary


@kernel
def draw_statistics(
    x: Side, y: Side, n: int, overlaps: IntArray, rng: np.random.Generator
) -> FloatArray:
    """The statistic of a random permutation with each of these overlaps."""
    sums, out = np.zeros(x.width * y.width), np.empty(len(overlaps))
    x_rows, x_places, x_values, x_along, x_norm, _ = x
    y_rows, y_places, y_values, y_along, y_norm, width = y
    for draw in range(len(overlaps)):
        cross = squares = 0.0
        for i in range(overlaps[draw]):
            j = i + int(rng.random() * (len(x_rows) - i))
            k = i + int(rng.random() * (len(y_rows) - i))
            a, b = x_rows[j], y_rows[k]
            x_rows[j], y_rows[k] = x_rows[i], y_rows[i]
            x_rows[i], y_rows[i] = a, b
            cross += x_along[a] * y_along[b]
            for r in range(x_places.shape[1]):
                start, value = x_places[a, r] * width, x_values[a, r]
                for s in range(y_places.shape[1]):
                    sums[np.uint64(start + y_places[b, s])] += value * y_values[b, s]
        if len(sums) <= 8 * overlaps[draw] + 36:
            for cell in range(len(sums)):
                squares += sums[cell] ** 2
                sums[cell] = 0.0
        else:
            for i in range(overlaps[draw]):
                for r in range(x_places.shape[1]):
                    for s in range(y_places.shape[1]):
                        cell = x_places[x_rows[i], r] * width + y_places[y_rows[i], s]
                        squares += sums[cell] ** 2
                        sums[cell] = 0.0
        out[draw] = squares / n - 2 * cross + n * x_norm * y_norm
    return out


def overlap_chances(n: int, a: int, b: int) -> tuple[IntArray, FloatArray]:
    """Each number of rows that random sets of a and b rows can share, and its chance."""
    h = np.arange(max(0, a + b - n), min(a, b) + 1)
    logs = -gammaln(np.array([h, a - h, b - h, n - a - b + h]) + 1.0).sum(axis=0)
    chances = np.exp(logs - logs.max())
    return h, chances / chances.sum()


def permutation_tail(
    statistic: float, x: tuple[FloatArray, bool], y: tuple[FloatArray, bool]
) -> float:
    """The share of permutations whose statistic is as large, given each side's counts and whether
    it is nominal.

    Draws are added until the relative standard error is 5%, or 12% for p-values above 0.1. If
    thousands of draws all fall short, `far_tail` takes over.
    """
    keys = sorted(_standard(counts, nominal) for counts, nominal in (x, y))
    (left, x_summary), (right, y_summary) = (
        side(np.frombuffer(counts).copy(), unordered) for unordered, counts in keys
    )
    n = int(x[0].sum())
    overlaps, chances = overlap_chances(n, len(left.rows), len(right.rows))
    step = np.sqrt((left.values**2).sum(axis=1).max() * (right.values**2).sum(axis=1).max() / n)
    reach = (overlaps * step + np.sqrt(n * left.norm * right.norm)) ** 2
    floor = statistic - TIE * (1 + statistic)
    overlaps, chances = overlaps[reach >= floor], chances[reach >= floor]
    drawn = chances > 1e-9 * chances.max()
    pvalue, rest = 1.0, chances[~drawn].sum()
    overlaps, chances = overlaps[drawn], chances[drawn]
    shares = np.sqrt(chances) / np.sqrt(chances).sum()
    limit = np.clip(_MOST_STEPS / (1 + shares @ overlaps), _FEWEST_LIMIT, _MOST_DRAWS)
    draws, larger = np.zeros(len(overlaps)), np.zeros(len(overlaps))
    rng, batch, far = np.random.default_rng(_SEED), _FIRST_DRAWS, None
    while len(overlaps) and draws.sum() < limit:
        strata = np.repeat(np.arange(len(overlaps)), np.ceil(batch * shares).astype(np.int64))
        values = draw_statistics(left, right, n, overlaps[strata], rng)
        draws += np.bincount(strata)
        larger += np.bincount(strata, values >= floor)
        # The last term counts the observed table among the draws, whatever its overlap.
        seen, unseen = rest + chances @ (larger / draws), (chances / (draws + 1)).max()
        pvalue = seen + unseen
        if far is None and draws.sum() >= _FEWEST_LIMIT and unseen > max(10 * seen, _FAR_ENOUGH):
            far = max(far_tail(floor, left, right, n, rng), seen)
            if far < unseen * draws.sum() / limit:  # further draws would not reach it
                pvalue = far
                break
        rates = (larger + 0.5 * shares) / (draws + shares)
        error = np.sqrt(chances**2 @ (rates * (1 - rates) / draws))
        if error <= pvalue * (0.12 if pvalue > 0.1 else 0.05):
            break
        batch = int(draws.sum())
    return min(
        float(pvalue if len(overlaps) else rest), tail_bound(statistic, x_summary, y_summary)
    )
