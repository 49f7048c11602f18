"""Parts of a sample that lie so far from the rest that they are best fitted apart."""

import numpy as np

from unistat.core.types import FloatArray
from unistat.density.sample import Sample

_MOST_STRAYS = 20
_ALONE = 40.0  # in a small sample, a gap this many times the width of its middle half
_APART = 6.0  # a gap this many times as wide as the data on both sides makes two islands


def split_strays(sample: Sample) -> list[Sample]:
    """A sample for each wild value, and last the rest; nothing if there are no wild values.

    A point is wild if its distance from the median is out of line with the tail before it, by
    Hill's scaled log spacings. So a heavy tail stays whole.
    """
    x, size = sample.values, len(sample)
    median = x[size // 2]
    depth = min(size // 3, 3 * _MOST_STRAYS)
    low = _count_strays(median - x[:depth], sample.step)
    high = _count_strays(x[: -depth - 1 : -1] - median, sample.step)
    if not low + high and size < 30:  # too little tail for that test
        low, high = _count_alone(x, sample.step), _count_alone(-x[::-1], sample.step)
    if not low + high:
        return []
    wild = np.unique(np.concatenate([x[:low], x[size - high :]]))
    strays = [sample[start:stop] for start, stop in zip(*sample.run_of(wild), strict=True)]
    return [*strays, sample[low : size - high]]


def _count_strays(distances: FloatArray, step: float) -> int:
    """Given the furthest distances from the median, in falling order."""
    logs = np.log(distances[distances > 0] + 2 * step)
    most = len(logs) // 3
    if most == 0:
        return 0
    jumps = logs[:-1] - logs[1:]
    scaled = jumps * np.arange(1, len(logs))
    running, start = np.cumsum(scaled), np.arange(most)
    later = np.minimum(len(scaled) - 1 - start, 12 + start)
    usual = (running[start + later] - running[start]) / later
    wild = (jumps[:most] > 0.6) & (scaled[:most] > (5 + 30 / later) * usual)
    return int(np.flatnonzero(wild)[-1]) + 1 if wild.any() else 0


def _count_alone(x: FloatArray, step: float) -> int:
    """How many of the lowest values lie far below a tight majority."""
    most = len(x) // 4
    width = x[-1 - most] - x[most] + step
    far = np.flatnonzero(np.diff(x[: most + 1]) > _ALONE * width)
    return int(far[-1]) + 1 if len(far) and width > 0 else 0


def split_islands(sample: Sample) -> tuple[Sample, Sample] | None:
    """The two sides of a gap that dwarfs them both, if there is one."""
    x = sample.values
    cut = int(x.searchsorted(x[0] / 2 + x[-1] / 2))
    if min(cut, len(x) - cut) < 5:
        return None
    spread = (x[cut - 1] - x[0]) + (x[-1] - x[cut]) + 2 * sample.step
    return (sample[:cut], sample[cut:]) if x[cut] - x[cut - 1] > _APART * spread else None
