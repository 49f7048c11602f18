"""What the test of independence needs to know about each variable alone.

The statistic is the trace of AB, where A = Σ w_j T_j T_jᵀ / n is x's weighted Gram matrix and B
is y's. Its moments under permutation depend on each matrix through a few sums: its *summary*.
"""

import numpy as np

from unistat.core.compiling import njit
from unistat.core.scores import inner, score_table
from unistat.core.types import FloatArray

steady = njit(cache=True, nogil=True, error_model="numpy")
"""Compiles without reordering sums. A reordered loop that also stores is vectorised or not
according to where its arrays lie in memory, so its last digits could differ between calls."""

ORDER = 6
"""The scores that an ordered variable brings to the test."""
_DECAY = 1.4
_POOLS = 127

# A summary's fields. Those from SQUARES to CUBIC + 4 are sums over A with its trace removed.
ROWS, TERMS, RARE, RUNNER_UP, LEVERAGE, TRACE, TRACE2, TRACE3 = range(8)
SQUARES, DIAGONAL = 8, 9
CUBIC = 10
"""tr A³, Σ A_ii³, Σ A_ij³, Σ A_ii (A²)_ii and Σ A_ii A_ij A_jj."""
SHAPE = 15
"""The weights that shape the far tail."""
FIELDS = SHAPE + ORDER


@steady
def margin(counts: FloatArray, nominal: bool) -> tuple[FloatArray, FloatArray, FloatArray]:
    """A variable's score table, its weights and its summary.

    Score j has the weight min(1, 1.4 / j). Unordered levels have no table, and a weight each.
    Scores and levels that rest on fewer than √n rows weigh less, so that no chance meeting of
    two rare values can decide the test.
    """
    n, size = 0.0, len(counts)
    for i in range(size):
        n += counts[i]
    if nominal and size > 2:
        weights, summary = _unordered(counts, n)
        return np.empty((0, size)), weights, summary
    table = score_table(counts, ORDER)
    heavy = 0
    for i in range(size):
        heavy += counts[i] * _POOLS > n / 2
    if heavy:
        summary = _ordered(counts, n, table)
    else:
        # Pooling many light levels leaves the leading terms of the moments exact, and moves
        # their O(1/n) corrections by about a hundredth.
        pools, below = np.zeros(_POOLS), 0.0
        for i in range(size):
            pools[int((below + counts[i] / 2) * (_POOLS / n))] += counts[i]
            below += counts[i]
        summary = _ordered(pools, n, score_table(pools, ORDER))
    return table, summary[SHAPE : SHAPE + len(table)], summary


@steady
def _ordered(counts: FloatArray, n: float, table: FloatArray) -> FloatArray:
    terms, size = table.shape
    summary = np.zeros(FIELDS)
    weights = summary[SHAPE:]
    diagonal, squared, work = np.zeros(size), np.zeros(size), np.empty(size)
    top = 0.0
    for j in range(terms):
        for i in range(size):
            work[i] = table[j, i] ** 2
        support = n * n / inner(counts, work, work)
        weights[j] = min(1.0, _DECAY / (j + 1)) * min(1.0, support / np.sqrt(n))
        top = max(top, weights[j])
    cubes = 0.0
    for j in range(terms):
        weights[j] /= top
    for j in range(terms):
        weight, row = weights[j], table[j]
        summary[TRACE3] += weight**3
        for i in range(size):
            diagonal[i] += weight / n * row[i] ** 2
            squared[i] += weight * weight / n * row[i] ** 2
            work[i] = counts[i] * row[i]
        for k in range(j + 1):
            for m in range(max(j - k - 1, 0), k + 1):  # lower degrees are orthogonal to score j
                orders = 1 if j == m else 3 if j == k or k == m else 6
                product = inner(work, table[k], table[m]) / n
                cubes += orders * weight * weights[k] * weights[m] * product**2 / n
    _summarise(summary, counts, n, terms, diagonal, squared, cubes)
    for j in range(terms):
        summary[CUBIC + 4] += weights[j] * inner(counts, diagonal, table[j]) ** 2 / n
    return summary


@steady
def _unordered(counts: FloatArray, n: float) -> tuple[FloatArray, FloatArray]:
    """With weights w and shares p, n A = diag(w / p) + r 1ᵀ + 1 rᵀ, where r = Σ wp / 2 - w."""
    size = len(counts)
    weights, diagonal, squared = np.empty(size), np.empty(size), np.empty(size)
    first = second = 0.0
    for i in range(size):
        first, second = max(first, counts[i]), max(second, min(first, counts[i]))
    m1 = m2 = m3 = sum3 = 0.0
    for i in range(size):
        # The commonest level only balances the others, so the next one sets the scale.
        weights[i] = w = min(1.0, counts[i] / min(np.sqrt(n), second))
        p = counts[i] / n
        m1, m2, m3, sum3 = m1 + p * w, m2 + p * w * w, m3 + p * w**3, sum3 + w**3
    r1, r2, r3 = -m1 / 2, m2 - 0.75 * m1**2, 1.5 * m1 * m2 - m3 - 0.625 * m1**3
    cubes = (2 * r3 + 6 * r1 * r2) / n
    for i in range(size):
        p, r = counts[i] / n, m1 / 2 - weights[i]
        own = weights[i] / p + 2 * r
        diagonal[i] = own / n
        squared[i] = (r * r + 2 * r * r1 + r2 + p * (own * own - 4 * r * r)) / n
        cubes += p * p * (own**3 - 8 * r**3) / n
    summary = np.zeros(FIELDS)
    summary[SHAPE], summary[TRACE3] = 1.0, sum3 - 3 * m3 + 3 * m1 * m2 - m1**3
    _summarise(summary, counts, n, size - 1, diagonal, squared, cubes)
    for i in range(size):
        summary[CUBIC + 4] += weights[i] * counts[i] * diagonal[i] ** 2
    # The far tail follows the heaviest levels. Five lighter weights stand in for the rest, such
    # that cubes and squares have the true ratio, or the least that they can have.
    ratio, light, step = summary[TRACE3] / summary[TRACE2], 0.0, 0.45
    for _ in range(12 if ratio < 0.999 else 0):
        step /= 2
        if 1 + 5 * (light + step) ** 3 > ratio * (1 + 5 * (light + step) ** 2):
            light += step
    for j in range(1, ORDER):
        summary[SHAPE + j] = light
    return weights, summary


@steady
def _summarise(
    summary: FloatArray,
    counts: FloatArray,
    n: float,
    terms: int,
    diagonal: FloatArray,
    squared: FloatArray,
    cubes: float,
) -> None:
    """Fill in a summary from the diagonals of A and A², and Σ A_ij³; and centre A's diagonal.

    Taking from A the multiple c of the centring matrix that removes its trace only shifts the
    statistic, and spares its moments from cancellation. The caller adds aᵀAa to the last sum.
    """
    trace = trace2 = first = second = leverage = 0.0
    for i in range(len(counts)):
        trace += counts[i] * diagonal[i]
        trace2 += counts[i] * squared[i]
        leverage = max(leverage, n * diagonal[i])
        first, second = max(first, counts[i]), max(second, min(first, counts[i]))
    c, sum2, sum3, mixed = trace / (n - 1), 0.0, 0.0, 0.0
    for i in range(len(counts)):
        diagonal[i] = a = diagonal[i] - trace / n
        sum2 += counts[i] * a * a
        sum3 += counts[i] * a * a * a
        mixed += counts[i] * a * squared[i]
    summary[ROWS], summary[TERMS], summary[LEVERAGE] = n, terms, leverage
    summary[RARE], summary[RUNNER_UP] = n - first, second
    summary[TRACE], summary[TRACE2] = trace, trace2
    summary[SQUARES], summary[DIAGONAL] = trace2 - c * trace, sum2
    summary[CUBIC] = summary[TRACE3] - 3 * c * trace2 + 2 * c * c * trace
    summary[CUBIC + 1] = sum3
    summary[CUBIC + 2] = cubes + 3 * c * trace2 / n - 3 * c * sum2 - (n - 1 / n) * c**3
    summary[CUBIC + 3] = mixed - 2 * c * sum2
    summary[CUBIC + 4] = -c * sum2
