"""The statistics that the tests combine, for a continuous sample and for counts in cells.

Each is large when the fit is bad, and is on a scale where its tail under the model falls at least
exponentially, so that extending the tail along a straight line errs on the safe side.
"""

import math

import numpy as np

from unistat.core.compiling import njit
from unistat.core.types import FloatArray, IntArray
from unistat.sqr.bands import surprise
from unistat.sqr.kernels import VECTORISED, log

# Each statistic's share of the test's level. Anderson–Darling and location hold enough that the
# test stays close to them on a pure shift, where little else helps.
WEIGHTS = {
    "Anderson-Darling": 7.0,
    "location": 1.25,
    "wider": 1.25,
    "narrower": 1.25,
    "smooth 4": 2.25,
    "smooth 10": 1.25,
    "ripple": 0.75,
    "excess": 1.5,
    "deficit": 1.5,
    "tails": 2.0,
    "closeness": 0.0,
}
AD, LOCATION, WIDER, NARROWER, SMOOTH_4, SMOOTH_10, RIPPLE, EXCESS, DEFICIT, TAILS, CLOSE = range(
    11
)
COUNT = len(WEIGHTS)

# The linear features of a quantile u: logit u, -log u(1 - u), Legendre polynomials, and waves.
_DEGREES = 10
_WAVES = 64
_COSINES = 2 + _DEGREES
_SINES = _COSINES + _WAVES
_FEATURES = _SINES + _WAVES
_LOGIT_SD = math.pi / math.sqrt(3)
_SPREAD_SD = math.sqrt(4 - math.pi**2 / 3)
_BLOCK = 512
_HUGE = 600.0


@njit(cache=True, nogil=True)
def wider(width: int) -> int:
    """The next window width of a scan: 1, 2, 3, 4, 6, 9, 13, ..."""
    return max(width + 1, width * 3 // 2)


@njit(cache=True, nogil=True, error_model="numpy")
def _finish(z: FloatArray, out: FloatArray) -> None:
    """Fill in the statistics that follow from the features' standardised sums, and from AD."""
    out[CLOSE] = -log(max(out[AD], 1e-12))
    out[LOCATION], out[WIDER], out[NARROWER] = abs(z[0]), z[1], -z[1]
    total = 0.0
    for degree in range(1, _DEGREES + 1):
        total += z[1 + degree] ** 2
        if degree == 4:
            out[SMOOTH_4] = math.sqrt(total)
    out[SMOOTH_10] = math.sqrt(total)
    total = 0.0
    for j in range(3, _WAVES):
        power = (z[_COSINES + j] ** 2 + z[_SINES + j] ** 2) / 2
        total += math.exp(min(power, _HUGE)) / (j + 9)
    out[RIPPLE] = math.log(total)


@njit(**VECTORISED)
def _add_features(u: FloatArray, sums: FloatArray, work: FloatArray) -> None:
    """Add each feature's sum over a block of quantiles, by recurrences that stay in the cache."""
    n = len(u)
    older, newer, cosine, sine = work[0], work[1], work[2], work[3]
    below = above = 0.0
    for i in range(n):
        below += log(u[i])
        above += log(1 - u[i])
        older[i], newer[i] = 1.0, 2 * u[i] - 1
    sums[0] += (below - above) / _LOGIT_SD
    sums[1] -= (below + above + 2 * n) / _SPREAD_SD
    for j in range(1, _DEGREES + 1):
        total, rise, fall = 0.0, (2 * j + 1) / (j + 1), j / (j + 1)
        for i in range(n):
            total += newer[i]
            older[i], newer[i] = newer[i], rise * (2 * u[i] - 1) * newer[i] - fall * older[i]
        sums[1 + j] += total * math.sqrt(2 * j + 1)
    for i in range(n):
        sine[i] = math.sin(math.pi * (u[i] - 0.5))
        cosine[i] = math.sqrt(1 - sine[i] ** 2)
        older[i], newer[i] = 1.0, 0.0
    for j in range(_WAVES):
        real = imaginary = 0.0
        for i in range(n):
            a, b = older[i], newer[i]
            older[i], newer[i] = a * cosine[i] - b * sine[i], a * sine[i] + b * cosine[i]
            real += older[i]
            imaginary += newer[i]
        mean = 0.0 if j % 2 else (1 - j % 4) * 2 / (math.pi * (j + 1))
        sums[_COSINES + j] += math.sqrt(2) * (real - n * mean)
        sums[_SINES + j] += math.sqrt(2) * imaginary


@njit(**VECTORISED)
def _span_range(lower: IntArray, upper: IntArray) -> tuple[int, int]:
    """The least and greatest difference. Integers let the loop vectorise, as floats do not."""
    least, most = 1 << 62, 0
    for i in range(len(upper)):
        span = upper[i] - lower[i]
        least, most = min(least, span), max(most, span)
    return least, most


@njit(**VECTORISED)
def _distance(u: FloatArray) -> float:
    total = 0.0
    for i in range(len(u)):
        total += surprise(u[i], i + 1.0, len(u) + 1.0)
    return max(2 * total / len(u), 0.0)


@njit(cache=True, nogil=True, error_model="numpy")
def _scan(u: FloatArray, out: FloatArray) -> None:
    """The likelihood ratios of the tightest, loosest and outermost runs of points, by width."""
    n, unit = len(u), 2.0**62
    ticks = np.empty(n + 2, np.int64)
    ticks[0], ticks[n + 1] = 0, 1 << 62
    for i in range(n):
        ticks[i + 1] = np.int64(u[i] * unit)
    excess = deficit = tails = scales = tail_weights = 0.0
    width, total = 1, n + 1.0
    while 2 * width <= total:
        least, most = _span_range(ticks, ticks[width:])
        k = float(width)
        if width > 1:
            excess += _ratio(least / unit, k, total) * k / total * k / (k + 4)
        deficit += _ratio(most / unit, k, total) * k / total
        ends = _ratio(u[width - 1], k, total) + _ratio(1 - u[n - width], k, total)
        tails += ends / (4 + scales)
        tail_weights += 1 / (4 + scales)
        scales += 1
        width = wider(width)
    # Means, not sums, so that the laws settle as n grows and one table serves all large n.
    out[EXCESS], out[DEFICIT] = log(excess / scales), log(deficit / scales)
    out[TAILS] = log(tails / tail_weights)


@njit(cache=True, nogil=True, error_model="numpy")
def _ratio(share: float, k: float, total: float) -> float:
    return math.exp(min(surprise(share, k, total), _HUGE))


@njit(cache=True, nogil=True)
def of_samples(u: FloatArray) -> FloatArray:
    """The statistics of each row of at least 3 sorted quantiles, all strictly inside (0, 1).

    Takes O(n log n) time for a row.
    """
    rows, n = u.shape
    out, work = np.empty((rows, COUNT)), np.empty((4, _BLOCK))
    for i in range(rows):
        z = np.zeros(_FEATURES)
        for start in range(0, n, _BLOCK):
            _add_features(u[i, start : start + _BLOCK], z, work)
        for j in range(_FEATURES):
            z[j] /= math.sqrt(n)
        out[i, AD] = _distance(u[i])
        _scan(u[i], out[i])
        _finish(z, out[i])
    return out


def feature_integrals(u: FloatArray) -> FloatArray:
    """Each centred, scaled feature's integral from 0 to u: shape (len(u), features)."""
    low, high = (v * np.log(np.maximum(v, 1e-300)) for v in (u, 1 - u))
    degree, wave = np.arange(1, _DEGREES + 1), np.arange(1, _WAVES + 1)
    legendre = np.polynomial.legendre.legvander(2 * u - 1, _DEGREES + 1)
    turns = np.cumprod(np.exp(1j * np.pi * (u - 0.5))[:, None].repeat(_WAVES, axis=1), axis=1)
    half = np.exp(0.5j * np.pi * wave)
    waves = (turns - half.conj() - u[:, None] * 2j * half.imag) * (-1j * np.sqrt(2) / np.pi / wave)
    return np.column_stack(
        [
            (low + high) / _LOGIT_SD,
            (high - low) / _SPREAD_SD,
            (legendre[:, 2:] - legendre[:, :-2]) / (2 * np.sqrt(2 * degree + 1)),
            waves.real,
            waves.imag,
        ]
    )


@njit(cache=True, nogil=True, error_model="numpy")
def count_surprise(count: float, share: float, n: float, other: float) -> float:
    """The log-likelihood ratio for `count` of n points in a window of probability `share`.

    With a second sample of size `other`, `share` is the window's part of both, and the ratio is
    that of the two-by-two table.
    """
    total = _divergence(count, n * share) + _divergence(n - count, n * (1 - share))
    if other:
        rest = np.rint(share * (n + other)) - count
        total += _divergence(rest, other * share) + _divergence(other - rest, other * (1 - share))
    return total


@njit(forceinline=True, **VECTORISED)
def _divergence(count: float, expected: float) -> float:
    return count * log(count / expected) if count > 0 else 0.0


@njit(cache=True, nogil=True, error_model="numpy")
def _add_window(
    start: IntArray,
    stop: IntArray,
    share: float,
    sizes: tuple[float, float],
    weight: float,
    excess: FloatArray,
    deficit: FloatArray,
    work: FloatArray,
) -> None:
    """Add one window's likelihood ratio in every replicate. Few counts occur, so tabulate them."""
    n, other = sizes
    least, most = _span_range(start, stop)
    tabulated = most - least < len(start)
    for j in range(most - least + 1 if tabulated else len(start)):
        count = least + j if tabulated else stop[j] - start[j]
        ratio = weight * math.exp(min(count_surprise(float(count), share, n, other), _HUGE))
        work[0, j], work[1, j] = (ratio, 0.0) if count > n * share else (0.0, ratio)
    for b in range(len(start)):
        at = np.uint64(stop[b] - start[b] - least if tabulated else b)
        excess[b] += work[0, at]
        deficit[b] += work[1, at]


@njit(cache=True, nogil=True, error_model="numpy")
def of_counts(below: IntArray, cuts: FloatArray, z: FloatArray, other: float) -> FloatArray:
    """The statistics of counts in cells, for each replicate.

    `below[c, b]` is replicate b's count below the probability `cuts[c]`, which run from 0 to 1,
    and `z[b]` its features' standardised sums. `other` is a second sample's size, or 0.
    """
    cells, rows = below.shape[0] - 1, below.shape[1]
    n = float(below[cells, 0])
    sizes = (n, other)
    sums, work = np.zeros((4, rows)), np.empty((2, rows))
    distance, excess, deficit, tails = sums[0], sums[1], sums[2], sums[3]
    for c in range(1, cells):
        p, mass = cuts[c], (cuts[c + 1] - cuts[c - 1]) / 2
        scale = mass / (n * p * (1 - p))
        for b in range(rows):
            distance[b] += scale * (below[c, b] - n * p) ** 2
        end = min(p, 1 - p)
        weight = min(mass / end, 1.0) / (2 + math.log1p(n * end))
        _add_window(below[0], below[c], p, sizes, weight, tails, tails, work)
    width = 1
    while width < cells:
        stride = max(1, width // 3)
        for c in range(0, cells - width + 1, stride):
            share = cuts[c + width] - cuts[c]
            if width == 1 or share <= 0.6:
                weight = share * stride / width
                _add_window(below[c], below[c + width], share, sizes, weight, excess, deficit, work)
        width = wider(width)
    out = np.empty((rows, COUNT))
    for b in range(rows):
        out[b, AD] = distance[b]
        out[b, EXCESS], out[b, DEFICIT] = log(excess[b] + 1e-3), log(deficit[b] + 1e-3)
        out[b, TAILS] = log(tails[b] + 1e-3)
        _finish(z[b], out[b])
    return out
