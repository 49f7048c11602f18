"""Points that are read a chunk at a time, as often as needed."""

import math
import mmap
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from unistat.core.checks import as_points, column_names
from unistat.core.density import axis_labels, digest, in_order
from unistat.core.types import FloatArray, NanPolicy
from unistat.paving.boxes import bounds, for_kernels

_CHUNK_VALUES = 1 << 21

Reader = Callable[[], Iterable[Any]]


def reader(points: Any) -> Reader | None:
    """A function that yields the chunks of `points`, or None for points that are in memory."""
    if type(points).__module__.partition(".")[0] == "dask" and hasattr(points, "blocks"):
        return lambda: _dask_chunks(points)
    if isinstance(points, np.memmap) and points.ndim:
        return lambda: _mapped_chunks(points)
    if callable(points):
        return points
    if isinstance(points, Iterator):
        raise TypeError(
            "points is an iterator, which can be read only once; pass a function that returns "
            "a new one each time, or insert its chunks into a histogram one by one"
        )
    if isinstance(points, Sequence):
        return (lambda: points) if points and getattr(points[0], "ndim", 0) == 2 else None
    in_memory = hasattr(points, "__array__") or isinstance(points, dict | set)
    return (lambda: points) if isinstance(points, Iterable) and not in_memory else None


def _dask_chunks(points: Any) -> Iterator[np.ndarray]:
    rows = points.rechunk(dict.fromkeys(range(1, points.ndim), -1))
    # Each computation pays for the size of the whole graph, so small blocks go several at a time.
    values = np.max(rows.chunks[0]) * math.prod(rows.shape[1:])  # NaN if the sizes are unknown
    step = int(_CHUNK_VALUES // values) if 0 < values <= _CHUNK_VALUES else 1
    for start in range(0, rows.numblocks[0], step):
        yield rows.blocks[start : start + step].compute()


def _mapped_chunks(points: np.memmap) -> Iterator[np.ndarray]:
    mapping: Any = points
    while isinstance(mapping, np.ndarray):
        mapping = mapping.base
    # Pages that have been read count as our memory until we hand them back. A copy-on-write
    # map would lose its edits that way.
    release = points.mode in ("r", "r+", "w+") and hasattr(mapping, "madvise")
    for chunk in _pieces(points):
        yield chunk
        if release:
            mapping.madvise(mmap.MADV_DONTNEED)


def _pieces(chunk: np.ndarray) -> Iterator[np.ndarray]:
    rows = max(1, _CHUNK_VALUES // max(1, chunk[:1].size))
    return (chunk[start : start + rows] for start in range(0, len(chunk), rows))


class Source:
    """Checked chunks of points. Creating it reads them once, for their number and extent."""

    def __init__(self, read: Reader, nan_policy: NanPolicy) -> None:
        self._read, self._nan_policy = read, nan_policy
        self.labels: tuple[str, ...] = ()
        self.n = self.digest = 0
        corners = []
        for chunk in self._checked():
            self.n += len(chunk)
            self.digest = (self.digest + digest(chunk)) % 2**64
            corners.append(bounds(chunk).T)
        if not corners:
            raise ValueError("points has no rows in any chunk")
        self.extent = bounds(np.concatenate(corners).copy(order="C"))

    def __iter__(self) -> Iterator[FloatArray]:
        total = 0
        for chunk in self._checked():
            total += digest(chunk)
            yield chunk
        if total % 2**64 != self.digest:
            raise ValueError(
                "the chunks changed between two readings; they must give the same points each "
                "time, so seed any random numbers and reopen any file"
            )

    def followed_by(self, points: FloatArray) -> "Source":
        """These chunks and one more."""
        return Source(lambda: chain(self, [points]), self._nan_policy)

    def _checked(self) -> Iterator[FloatArray]:
        for index, raw in enumerate(self._read()):
            name = f"chunk {index} of points"
            # A bare row must not pass for a chunk of points on a line.
            if np.ndim(raw) < (1 if hasattr(raw, "ndim") else 2):
                raise ValueError(f"{name} must be an array of shape (n,) or (n, d): {raw!r:.60}")
            points = as_points(raw, name, nan_policy=self._nan_policy, min_size=0)
            names = column_names(raw)
            self.labels = self.labels or axis_labels(names, points.shape[1])
            for piece in _pieces(in_order(points, names, self.labels, name)):
                yield for_kernels(piece)
