"""Mixtures of normal densities: their log density, and steps of EM.

Points come as columns, with shape (d, n), and in the order of a paving's leaves. A block of them
then fills a small box, and the components that cannot reach that box are skipped.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from unistat.core.types import FloatArray, IntArray

_BLOCK = 64
_RIDGE = 1e-12
_FAST = {"cache": True, "nogil": True, "error_model": "numpy"}
_FAST["fastmath"] = {"reassoc", "contract", "nsz", "nnan", "arcp"}  # type: ignore[assignment]
EXACT = 32.0
"""A component is skipped where it is below the largest by this much in the logarithm."""
ROUGH = 8.0


class Normals(NamedTuple):
    """The components of a mixture."""

    weight: FloatArray
    mean: FloatArray
    covariance: FloatArray


def log_density(
    normals: Normals, columns: FloatArray, floor: FloatArray, cutoff: float = EXACT
) -> FloatArray:
    """log(exp(floor) + the mixture's density) at each point."""
    result = np.empty(len(floor))
    _sweep(columns, floor, *normals, cutoff, result, np.empty((0, 0, 0)))
    return result


@njit(**_FAST)
def factors(covariance: FloatArray) -> FloatArray:
    """The inverse of each covariance's lower Cholesky factor, which whitens a deviation."""
    dim = covariance.shape[1]
    result, lower = np.zeros(covariance.shape), np.zeros((dim, dim))
    for k in range(len(covariance)):
        for i in range(dim):
            for j in range(i + 1):
                rest = covariance[k, i, j]
                for m in range(j):
                    rest -= lower[i, m] * lower[j, m]
                if j < i:
                    lower[i, j] = rest / lower[j, j]
                else:
                    lower[i, i] = np.sqrt(max(rest, _RIDGE * (1 + covariance[k, i, i])))
            result[k, i, i] = 1 / lower[i, i]
            for m in range(i):
                for j in range(m + 1):
                    result[k, i, j] -= lower[i, m] / lower[i, i] * result[k, m, j]
    return result


@njit(**_FAST)
def _exp(x: float) -> float:
    """exp(x) on [-40, 0] to thirteen digits, in a form that vectorises."""
    t = max(x, -40.0) / 128
    y = 1 / 362880 + t * (1 / 3628800 + t / 39916800)
    y = 1 / 120 + t * (1 / 720 + t * (1 / 5040 + t * (1 / 40320 + t * y)))
    y = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * y))))
    for _ in range(7):
        y *= y
    return y


@njit(**_FAST)
def _reach(
    centre: FloatArray,
    radius: FloatArray,
    mean: FloatArray,
    covariance: FloatArray,
    white: FloatArray,
    distance: FloatArray,
) -> None:
    """A lower bound on each component's squared Mahalanobis distance from a box."""
    for k in range(len(mean)):
        plain = turned = 0.0
        for i in range(len(centre)):
            gap = max(abs(centre[i] - mean[k, i]) - radius[i], 0.0)
            plain = max(plain, gap * gap / (covariance[k, i, i] + 1e-9))
            middle = slack = 0.0
            for j in range(i + 1):
                middle += white[k, i, j] * (centre[j] - mean[k, j])
                slack += abs(white[k, i, j]) * radius[j]
            turned += max(abs(middle) - slack, 0.0) ** 2
        distance[k] = max(plain, turned)


@njit(**_FAST)
def _sweep(
    columns: FloatArray,
    floor: FloatArray,
    weight: FloatArray,
    mean: FloatArray,
    covariance: FloatArray,
    cutoff: float,
    result: FloatArray,
    sums: FloatArray,
) -> None:
    """Write the log density into `result`. Unless `sums` is empty, add to it each component's
    weighted products of (x - mean, 1), in the lower triangle."""
    dim, n = columns.shape
    white, peak = factors(covariance), np.empty(len(weight))
    for k in range(len(weight)):
        peak[k] = np.log(weight[k] + 1e-300) - 0.5 * dim * np.log(2 * np.pi)
        for i in range(dim):
            peak[k] += np.log(white[k, i, i])
    x, gap = np.empty((dim, _BLOCK)), np.empty((dim, _BLOCK))
    top, total, work = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    centre, radius, distance = np.empty(dim), np.empty(dim), np.empty(len(weight))
    near, share = np.empty(len(weight), np.int64), np.empty((len(weight), _BLOCK))
    for start in range(0, n, _BLOCK):
        size = min(_BLOCK, n - start)
        for i in range(dim):
            source = columns[i, start : start + size]
            low = high = source[0]
            for p in range(size):
                x[i, p] = source[p]
                low, high = min(low, source[p]), max(high, source[p])
            centre[i], radius[i] = (
                (low + high) / 2,
                (high - low) / 2 + 1e-15 * (abs(low) + abs(high)),
            )
        least = 1e300
        for p in range(size):
            top[p] = floor[start + p]
            least = min(least, top[p])
        _reach(centre, radius, mean, covariance, white, distance)

        # The components that overlap the box go first, and raise the bar for the others.
        used = 0
        for turn in range(2):
            for k in range(len(weight)):
                if (distance[k] > 1) != turn or peak[k] - distance[k] / 2 < least - cutoff:
                    continue
                row, height = share[used], peak[k]
                for p in range(size):
                    row[p] = height
                for i in range(dim):
                    offset, factor = mean[k, i], white[k, i, i]
                    for p in range(size):
                        gap[i, p] = x[i, p] - offset
                        work[p] = factor * (x[i, p] - offset)
                    for j in range(i):
                        factor = white[k, i, j]
                        for p in range(size):
                            work[p] += factor * gap[j, p]
                    for p in range(size):
                        row[p] -= 0.5 * work[p] * work[p]
                for p in range(size):
                    top[p] = row[p] if row[p] > top[p] else top[p]
                near[used] = k
                used += 1
            least = 1e300
            for p in range(size):
                least = min(least, top[p])

        for p in range(size):
            total[p] = _exp(floor[start + p] - top[p])
        for slot in range(used):
            row, matters = share[slot], 0
            for p in range(size):
                matters += row[p] - top[p] > -cutoff
            if not matters:
                near[slot] = -1
                continue
            for p in range(size):
                row[p] = _exp(row[p] - top[p]) if row[p] - top[p] > -cutoff else 0.0
                total[p] += row[p]
        if not len(sums):
            for p in range(size):
                result[start + p] = top[p] + np.log(total[p])
            continue
        for p in range(size):
            total[p] = 1 / total[p]
        for slot in range(used):
            if near[slot] >= 0:
                _gather(x, size, share[slot], total, mean[near[slot]], gap, work, sums[near[slot]])


@njit(inline="always", **_FAST)
def _gather(
    x: FloatArray,
    size: int,
    row: FloatArray,
    inverse_total: FloatArray,
    mean: FloatArray,
    gap: FloatArray,
    work: FloatArray,
    sums: FloatArray,
) -> None:
    dim, count = len(mean), 0.0
    for p in range(size):
        row[p] *= inverse_total[p]
        count += row[p]
    sums[dim, dim] += count
    for i in range(dim):
        first, offset = 0.0, mean[i]
        for p in range(size):
            gap[i, p] = x[i, p] - offset
            work[p] = row[p] * (x[i, p] - offset)
            first += work[p]
        sums[dim, i] += first
        for j in range(i + 1):
            second = 0.0
            for p in range(size):
                second += work[p] * gap[j, p]
            sums[i, j] += second


@njit(**_FAST)
def soften(
    columns: FloatArray,
    floor: FloatArray,
    weight: FloatArray,
    mean: FloatArray,
    covariance: FloatArray,
    prior: FloatArray,
    strength: float,
    steps: int,
) -> None:
    """Take steps of EM in place. Each covariance is drawn to its `prior` as by `strength` points.

    Where exp(floor) outweighs the mixture, a point is left to it and pulls no component.
    """
    dim, n = columns.shape
    for _ in range(steps):
        sums = np.zeros((len(weight), dim + 1, dim + 1))
        _sweep(columns, floor, weight, mean, covariance, ROUGH + 0 * strength, floor[:0], sums)
        for k in range(len(weight)):
            count = sums[k, dim, dim] + 1e-9
            weight[k] = count / n
            for i in range(dim):
                mean[k, i] += sums[k, dim, i] / count
                for j in range(i + 1):
                    scatter = sums[k, i, j] - sums[k, dim, i] * sums[k, dim, j] / count
                    value = (scatter + strength * prior[k, i, j]) / (max(count - 1, 0) + strength)
                    covariance[k, i, j] = covariance[k, j, i] = value


@njit(**_FAST)
def inherit(
    parent: IntArray, count: FloatArray, scatter: FloatArray, root: FloatArray, strength: float
) -> FloatArray:
    """Each node's covariance, drawn towards its parent's, which is scaled to the node's size."""
    dim = len(root)
    result = np.empty(scatter.shape)
    for node in range(len(parent)):
        above = parent[node]
        pull = strength * (count[node] / count[above]) ** min(2 / dim, 1.0) if count[node] else 0.0
        for i in range(dim):
            for j in range(dim):
                if count[node] == count[above]:
                    result[node, i, j] = result[above, i, j] if node else root[i, j]
                else:
                    total = scatter[node, i, j] + pull * result[above, i, j]
                    result[node, i, j] = total / (max(count[node] - 1, 0) + strength)
    return result
