"""What is done to a sample before it is paved: units, ties, repeated rows and strays."""

from typing import NamedTuple

import numpy as np

from unistat.core.rounding import rounding_step
from unistat.core.types import BoolArray, FloatArray, IntArray

_FAR = 1e60
_FENCE = 1.5


class Prepared(NamedTuple):
    """A sample in standard units, without ties."""

    centre: FloatArray
    scale: FloatArray
    points: FloatArray
    atoms: list[FloatArray]
    """For each column, the (low, high) over which each of its commonest values was spread."""
    groups: IntArray
    """Rows of one group are copies of one observation, and must be held out together."""


def standardise(points: FloatArray, centre: FloatArray, scale: FloatArray) -> FloatArray:
    """Points in standard units, capped where their squares would come near overflow."""
    with np.errstate(over="ignore"):
        return np.clip((0.5 * points - 0.5 * centre) / (0.5 * scale), -_FAR, _FAR, order="C")


def restore(points: FloatArray, centre: FloatArray, scale: FloatArray) -> FloatArray:
    """Points in their own units again, capped at the largest finite number."""
    with np.errstate(over="ignore"):
        return np.nan_to_num(centre + scale * points)


def prepare(points: FloatArray, labels: tuple[str, ...], rng: np.random.Generator) -> Prepared:
    """Centre each column on its median, scale it by its median deviation, and spread its ties.

    A rounded column is spread over its rounding step. Any other tied value is spread over the
    distance to its nearest neighbour.
    """
    n, dim = points.shape
    ordered = np.sort(points.T)
    centre, scale = 0.5 * ordered[:, (n - 1) // 2] + 0.5 * ordered[:, n // 2], np.empty(dim)
    for axis, column in enumerate(ordered):
        if column[0] == column[-1]:
            raise ValueError(
                f"column {labels[axis]!r} is constant ({column[0]}), so it has no density; drop it"
            )
        halves = np.abs(0.5 * column[column != centre[axis]] - 0.5 * centre[axis])
        scale[axis] = 3 * min(np.median(halves), 1e307)
    standard = standardise(points, centre, scale)
    atoms, distinct, rounded = [], [], False
    for axis, column in enumerate(ordered):
        # Values that differ by less than the standard units can tell count as tied.
        line = standardise(column, centre[axis], scale[axis])
        starts = np.flatnonzero(np.append(True, line[1:] != line[:-1]))
        distinct.append(len(starts))
        if len(starts) == n:
            atoms.append(np.empty((0, 2)))
            continue
        places, counts = line[starts], np.diff(starts, append=n)
        gaps = np.diff(places, prepend=-np.inf, append=np.inf)
        width = np.clip(np.minimum(gaps[1:], gaps[:-1]), 1e-6, 1) * (counts > 1)
        if step := rounding_step(column):
            width[:], rounded = min(step / scale[axis], 1), True
        standard[:, axis] += (rng.random(n) - 0.5) * width[
            np.searchsorted(places, standard[:, axis])
        ]
        common = counts > max(0.02 * n, 5)
        atoms.append(places[common, None] + width[common, None] * [-0.5, 0.5])
    groups = np.arange(n)
    if 20 <= max(distinct) < 0.95 * n and not (rounded and dim == 1):
        rows = np.ascontiguousarray(points + 0.0).view(f"V{8 * dim}")
        _, inverse, copies = np.unique(rows.ravel(), return_inverse=True, return_counts=True)
        # Chance ties in one column leave the other columns different. Copies of a row do not.
        if len(copies) < 1.05 * max(distinct):
            groups = np.where(copies[inverse] > 0.02 * n + 10, groups + len(copies), inverse)
    return Prepared(centre, scale, standard, atoms, groups)


def strays(points: FloatArray) -> BoolArray:
    """The few rows that lie far beyond all the others on some axis."""
    n = len(points)
    rank = min(max(1, round(n ** (1 / 3) / 2)), (n - 1) // 4)
    low, high = np.partition(points, [rank, n - 1 - rank], axis=0)[[rank, n - 1 - rank]]
    reach = (_FENCE + 100 / n) * (high - low)
    far = ((points < low - reach) | (points > high + reach)).any(axis=1)
    return far if 2 * far.sum() < n else np.zeros(n, bool)
