"""Values that repeat far more than their neighbours: atoms, and heaps left by coarser rounding."""

import numpy as np

from unistat.core.types import BoolArray, FloatArray, IntArray
from unistat.density.sample import Sample

_PROBES = 8000
_NEIGHBOURS = 8


def split_atoms(sample: Sample) -> tuple[list[tuple[float, float]], Sample]:
    """Each atom's value and weight, and the rest of the sample, whose arrays are reused.

    An atom leaves behind as many points as its neighbours suggest, so the rest has no hole.
    Heaps, as when some people give their age to the nearest five years, are no atoms: their
    surplus is spread back over the values between them.
    """
    values, surplus, towering = _peaks(sample)
    moves, stays = _unheap(values, surplus, towering, len(sample))
    atoms = []
    x, weights = sample.values, sample.weights
    start, stop = sample.run_of(values)
    keep = np.ones(len(x), bool) if stays.any() else None
    for index in np.flatnonzero(stays):
        rows = slice(stop[index] - stays[index], stop[index])
        weight = float(stays[index])
        if weights is not None:
            run = weights[start[index] : stop[index]]
            run[:] = run.mean()
            weight *= float(run[0])
        atoms.append((float(values[index]), weight))
        keep[rows] = False  # type: ignore[index]
    for index, count, below, above in moves:
        # Evenly over a triangle that reaches to the next heaps, which leaves no stairs.
        level = (np.arange(count) + 0.5) * 2 / count - 1
        shift = (1 - np.sqrt(1 - np.abs(level))) * np.where(level < 0, -below, above)
        if sample.step:
            shift = np.rint(shift / sample.step) * sample.step
        ends = float(x[0]), float(x[-1])
        inside = (values[index] + shift >= ends[0]) & (values[index] + shift <= ends[1])
        x[start[index] : start[index] + count] += np.where(inside, shift, 0)
        start[index] += count
    if keep is not None:
        x, weights = _compact(x, keep), None if weights is None else _compact(weights, keep)
    if moves and weights is not None:
        order = np.argsort(x, kind="stable")
        x, weights = x[order], weights[order]
    elif moves:
        x.sort()
    return atoms, Sample(x, weights, sample.step)


def _compact(array: FloatArray, keep: BoolArray) -> FloatArray:
    """`array[keep]`, in place."""
    size = 0
    for start in range(0, len(array), 1 << 18):
        block = array[start : start + (1 << 18)][keep[start : start + (1 << 18)]]
        array[size : size + len(block)] = block
        size += len(block)
    return array[:size]


def _peaks(sample: Sample) -> tuple[FloatArray, IntArray, BoolArray]:
    """The values that repeat significantly more than those beside them, their surplus of points,
    and whether each also towers over the wider neighbourhood.
    """
    x = sample.values
    probes = x[:: -(-len(x) // _PROBES)]
    lag = 4 if len(x) <= _PROBES else 1
    values = np.unique(probes[lag:][probes[lag:] == probes[:-lag]])
    if not len(values):
        return values, np.empty(0, np.int64), np.empty(0, bool)
    start, stop = sample.run_of(values)
    counts, gaps = _around(sample, values, 1)
    count, beside = stop - start, counts.max(axis=0)
    # Two atoms may be next to each other, so one low neighbour is enough if it is very low.
    lower = np.where(counts.min(axis=0) > 0, counts.min(axis=0), beside)
    peak = (count - beside > np.sqrt(15 * beside)) | (count > 30 * lower)
    values, count, beside, gaps = values[peak], count[peak], beside[peak], gaps[:, peak]
    counts, _ = _around(sample, values, _NEIGHBOURS)
    usual = np.maximum(np.sort(counts, axis=0)[-3], 1)
    towering = (count > 1.6 * np.maximum(beside, usual) + 3 * np.sqrt(usual)) | (count > 30 * usual)
    nearest = counts[[0, _NEIGHBOURS]]
    nearest = np.where(nearest > 30 * usual, usual, nearest)
    if sample.step:
        fill = (nearest * np.minimum(sample.step / gaps, 1)).mean(axis=0)
    else:
        fill = nearest.mean(axis=0) * (nearest.min(axis=0) > 1)
    return values, np.maximum(count - np.floor(fill + 1e-3).astype(np.int64), 0), towering


def _around(sample: Sample, values: FloatArray, depth: int) -> tuple[IntArray, FloatArray]:
    """The counts of the `depth` distinct values below each value and then of those above it,
    with 0 past an end; and the gaps to the nearest two.
    """
    x, last = sample.values, len(sample) - 1
    start, stop = sample.run_of(values)
    gaps = np.abs([x[start - 1] - values, x[np.minimum(stop, last)] - values])
    below, above = [], []
    for _ in range(depth):
        lower = x.searchsorted(x[np.maximum(start - 1, 0)])
        upper = x.searchsorted(x[np.minimum(stop, last)], "right")
        below.append(start - lower)
        above.append(upper - stop)
        start, stop = lower, upper
    return np.array(below + above), np.where(gaps > 0, gaps, np.inf)


def _unheap(
    values: FloatArray, surplus: IntArray, towering: BoolArray, size: int
) -> tuple[list[tuple[int, int, float, float]], IntArray]:
    """How many points of which peak to spread how far down and up, and how many stay as atoms.

    Peaks that are many or evenly spaced are heaps. Those that stand out among the heaps are
    judged in the same way in their turn: multiples of ten among those of five, or a true atom.
    """
    moves: list[tuple[int, int, float, float]] = []
    left, index, atom = surplus.copy(), np.arange(len(values)), towering.copy()
    while _are_heaps(values[index]):
        gaps, height = np.diff(values[index]), left[index]
        below, above = np.append(gaps[0], gaps), np.append(gaps, gaps[-1])
        before, after = np.append(height[1], height[:-1]), np.append(height[1:], height[-2])
        beside = np.maximum(before, after)
        atom[index] &= (height > 5 * beside) & (height > 0.02 * size) | (height > 0.15 * size + 2 * beside)
        rises = height - beside > np.sqrt(15 * beside)
        goes_on = rises if _are_heaps(values[index[rises]]) else atom[index]
        spread = np.where(goes_on, (before + after) // 2, height)
        left[index] -= spread
        limit = 2.5 * np.minimum(below, above)
        moves += zip(index, spread, np.minimum(below, limit), np.minimum(above, limit), strict=True)
        index = index[goes_on]
    return [move for move in moves if move[1]], np.where(atom, left, 0)


def _are_heaps(values: FloatArray) -> bool:
    if len(values) < 4:
        return False
    gaps = np.diff(values)
    alike = np.count_nonzero(np.abs(gaps / np.sort(gaps)[len(gaps) // 2] - 1) < 0.05)
    return len(values) >= 12 or alike >= max(3, 0.6 * len(gaps))
