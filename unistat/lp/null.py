"""The statistic's tail under independence, from the two variables' summaries."""

import math

import numpy as np

from unistat.core.types import FloatArray
from unistat.lp.margins import (
    CUBIC,
    DIAGONAL,
    LEVERAGE,
    ORDER,
    RARE,
    ROWS,
    RUNNER_UP,
    SHAPE,
    SQUARES,
    TERMS,
    TRACE,
    TRACE2,
    TRACE3,
    steady,
)

# The cube of the statistic sums over six row indices. Each line is a pattern of equalities among
# them: the distinct indices, how many patterns are like it, and the sum over that pattern as a
# combination of a summary's five cubic sums. Compare Kazi-Aoual et al. (1995).
_PATTERNS = np.array(
    [
        [1, 1, 0, 1, 0, 0, 0],
        [2, 4, 0, 1, -1, 0, 0],
        [2, 12, 0, 1, 0, -1, 0],
        [2, 6, 0, 1, 0, 0, -1],
        [2, 9, 0, 1, 0, 0, 0],
        [3, 24, 0, 2, -1, -1, 0],
        [3, 6, 0, 2, 0, -2, 0],
        [3, 24, 0, 2, 0, -1, -1],
        [3, 12, 0, 2, 0, -1, 0],
        [3, 12, 0, 2, 0, 0, -1],
        [3, 4, 0, 2, 0, 0, 0],
        [3, 8, 1, 2, 0, -3, 0],
        [4, 6, 0, 6, -2, -4, 0],
        [4, 8, 0, 6, -2, -3, 0],
        [4, 12, 0, 6, 0, -3, -2],
        [4, 12, 0, 6, 0, -2, -2],
        [4, 3, 0, 6, 0, 0, -2],
        [4, 24, 1, 6, -1, -5, -1],
        [5, 3, 0, 24, 0, -8, -8],
        [5, 12, 2, 24, -4, -16, -4],
        [6, 1, 8, 120, -16, -72, -24],
    ],
    dtype=np.float64,
)
_MOST_CELLS = 1 << 24
_CERTAIN = 1e-10
TIE = 1e-9
"""Statistics this close, relatively, are equal."""


@steady
def null_moments(x: FloatArray, y: FloatArray) -> tuple[float, float, float]:
    """The exact mean, variance and third central moment of n tr(AB) over permutations; n ≥ 6."""
    n = x[ROWS]
    variance = 2 * x[SQUARES] * y[SQUARES] / ((n + 1) * (n - 2))
    uneven_x = n * (n + 1) * x[DIAGONAL] - 2 * (n - 1) * x[SQUARES]
    uneven_y = n * (n + 1) * y[DIAGONAL] - 2 * (n - 1) * y[SQUARES]
    variance += uneven_x * uneven_y / ((n + 1) * n * (n - 1) * (n - 2) * (n - 3))
    third = 0.0
    for line in range(len(_PATTERNS)):
        left, right, ways = 0.0, 0.0, 1.0
        for k in range(5):
            left += _PATTERNS[line, 2 + k] * x[CUBIC + k]
            right += _PATTERNS[line, 2 + k] * y[CUBIC + k]
        for k in range(int(_PATTERNS[line, 0])):
            ways *= n - k
        third += _PATTERNS[line, 1] * left * right / ways
    return n * x[TRACE] * y[TRACE] / (n - 1), n**2 * variance, n**3 * third


@steady
def smooth_tail(z: float, skewness: float, x: FloatArray, y: FloatArray) -> float:
    """The tail beyond z standard deviations of Σ λ χ²(ν), by the saddlepoint.

    The λ are the statistic's weights, which set the far tail, and ν gives this skewness.
    """
    weights = np.empty(ORDER * ORDER)
    c1 = c2 = c3 = 0.0
    for j in range(ORDER):
        for k in range(ORDER):
            weights[j * ORDER + k] = w = x[SHAPE + j] * y[SHAPE + k]
            c1, c2, c3 = c1 + w, c2 + w * w, c3 + w * w * w
    freedom = 8 * c3 * c3 / (c2**3 * skewness**2)
    level = c1 + z * math.sqrt(2 * c2 / freedom)
    if level < 1e-7 * c1:
        return 1.0
    s, slope, curve = 1 - 1 / level, 0.0, 0.0  # twice the saddlepoint, approached from above
    for _ in range(100):
        slope = curve = 0.0
        for i in range(len(weights)):
            term = weights[i] / (1 - s * weights[i])
            slope, curve = slope + term, curve + term * term
        if slope - level < 1e-12 * level:
            break
        s -= slope * (slope - level) / (level * curve)
    product = 1.0
    for i in range(len(weights)):
        product *= 1 - s * weights[i]
    root = math.copysign(math.sqrt(max(freedom * (s * level + math.log(product)), 0.0)), s)
    shift = skewness / 6
    if abs(root) > 1e-2:
        shift = math.log(s * math.sqrt(freedom * curve / 2) / root) / root
    return 0.5 * math.erfc((root + shift) / math.sqrt(2))


@steady
def tail_bound(statistic: float, x: FloatArray, y: FloatArray) -> float:
    """A generous tail, for where permutations do not reach.

    It is Bousquet's (2002) bound for the norm of a sum of independent bounded rows.
    """
    n = x[ROWS]
    step = math.sqrt(x[LEVERAGE] * y[LEVERAGE] / n)
    usual = math.sqrt(n * x[TRACE] * y[TRACE] / (n - 1))
    spread = n / (n - 1) + 2 * step * usual
    t = max(math.sqrt(statistic) - usual, 0.0) * step / spread
    return math.exp(-spread / step**2 * ((1 + t) * math.log1p(t) - t))


@steady
def log_overlap(h: float, n: float, a: float, b: float) -> float:
    """The log chance that random sets of a and b rows, out of n, share h."""
    top = math.lgamma(a + 1) + math.lgamma(n - a + 1) + math.lgamma(b + 1) + math.lgamma(n - b + 1)
    cells = math.lgamma(h + 1) + math.lgamma(a - h + 1) + math.lgamma(b - h + 1)
    return top - cells - math.lgamma(n - a - b + h + 1) - math.lgamma(n + 1)


@steady
def _upper_overlap(gap: float, n: float, a: float, b: float) -> float:
    """The chance that the overlap exceeds its mean by at least `gap`."""
    h = np.ceil(a * b / n + gap)
    if h > min(a, b):
        return 0.0
    term = total = math.exp(log_overlap(h, n, a, b))
    while term > 1e-14 * total:
        term *= (a - h) * (b - h) / ((h + 1) * (n - a - b + h + 1))
        total, h = total + term, h + 1
    return total


@steady
def tail(statistic: float, x: FloatArray, y: FloatArray) -> float:
    """The p-value, or NaN where the table is so sparse that it takes permutations."""
    n, a, b = x[ROWS], x[RARE], y[RARE]
    spread = math.sqrt(a * (n - a) * b * (n - b) / n**3)
    if x[TERMS] == 1 and y[TERMS] == 1:
        gap = math.sqrt(statistic) * spread * (1 - TIE) - TIE
        return min(_upper_overlap(gap, n, a, b) + _upper_overlap(gap, n, a, n - b), 1.0)
    overlap = a * b / n
    bound = tail_bound(statistic, x, y)
    sparse = bound if bound < _CERTAIN else np.nan
    if overlap < 10:
        return sparse
    if spread < 5 and x[RUNNER_UP] > 0.75 * a and y[RUNNER_UP] > 0.75 * b:
        return sparse  # nearly a 2 × 2 table, whose statistic moves in steps
    mean, variance, third = null_moments(x, y)
    if variance < 1e-10:
        return 1.0
    z, skewness = (statistic - mean) / math.sqrt(variance), third / variance**1.5
    limiting = math.sqrt(8) * x[TRACE3] * y[TRACE3] / (x[TRACE2] * y[TRACE2]) ** 1.5
    excess = max(skewness - limiting, 0.0)
    if excess > 0.3 and (overlap < 40 or min(x[TERMS], y[TERMS]) > ORDER):
        if x[TERMS] * y[TERMS] < _MOST_CELLS:
            return sparse
        z -= skewness / 2  # half a step of what is a Poisson count of coincidences
    # Excess skewness comes from rare meetings, whose tail is longer than three moments tell.
    return smooth_tail(z, max(skewness + excess / 2, 1e-3), x, y)
