"""SplitMostCounts on more points than memory holds, in a few passes.

Each round takes a thinned sample of the crowded leaves' points and splits it more finely than
needed. One pass then counts all the points in that tree, and the splits that the true counts do
not call for are undone. The sample only guides, so the result is exactly the in-memory tree. Once
the crowded leaves' points fit in memory, they are all taken and the work ends.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from unistat.core.compiling import njit
from unistat.core.types import FloatArray, IntArray
from unistat.paving.sources import Source
from unistat.paving.splitting import group, split_leaves, tally
from unistat.paving.trees import Tree

SAMPLE_VALUES = 10_000_000
_OVERSPLIT = 2.5


class _Census(NamedTuple):
    tree: Tree
    crowded: IntArray
    """The leaves that have yet to be split."""
    first: FloatArray
    """One point of each crowded leaf."""
    copies: IntArray
    """How often that point occurs. Copies stay out of the sample, which they could swamp."""


def grow_in_passes(root: Tree, source: Source, max_count: int) -> Tree:
    """The tree that `splitting.grow` gives. Memory grows with the leaves, not with the points."""
    root = replace(root, count=np.full(1, source.n, float))
    crowded = root.leaves[: source.n > max_count]
    census = _Census(root, crowded, np.full((1, len(root.box)), np.nan), np.zeros(1, np.int64))
    while len(census.crowded):
        guide, exact = _guide(census, source, max_count)
        if exact:
            return guide
        del census
        census = _census(guide, source, max_count)
        del guide
    return census.tree


def _guide(census: _Census, source: Source, max_count: int) -> tuple[Tree, bool]:
    """The tree split further by a sample, and whether that sample was all the points concerned."""
    tree, crowded, first, copies = census
    shown = np.minimum(copies, max_count + 1)  # more copies would force no further split
    wanted = int((tree.count[crowded] - copies + shown).sum())
    stride = -(-wanted // max(SAMPLE_VALUES // len(tree.box), 16))
    points, labels = _thinned(census, source, stride)
    shown = -(-shown // stride)
    points = np.concatenate([points, np.repeat(first, shown, axis=0)])
    labels = np.concatenate([labels, np.repeat(np.arange(len(crowded)), shown)])
    starts = group(points, labels, len(crowded))
    count = tree.count.copy()
    count[crowded] = np.diff(starts)
    limit = max_count if stride == 1 else max(1, int(max_count / stride / _OVERSPLIT))
    guide = split_leaves(replace(tree, count=count), crowded, starts[:-1], points, limit)
    return guide, stride == 1 and bool((shown == copies).all())


def _census(guide: Tree, source: Source, max_count: int) -> _Census:
    slot = np.cumsum(guide.is_leaf) - 1
    counts = np.zeros((len(guide.leaves), 2), np.int64)
    first = np.empty((len(guide.leaves), len(guide.box)))
    for chunk in source:
        tally(chunk, slot[guide.locate(chunk)], counts, first)
    count = guide.subtotals(counts[slot, 0])
    # A leaf of equal points is one kind of point, and any other has at least two.
    kinds = guide.subtotals(np.sign(counts[:, 0])[slot] + (counts[:, 1] < counts[:, 0])[slot])
    split = (count > max_count) & (kinds > 1)
    kept = split[guide.links.parent]
    kept[0] = True
    crowded = np.flatnonzero(split & guide.is_leaf & ~np.isnan(guide.links.middle))
    tree = replace(guide, depth=guide.depth[kept], count=count[kept])
    at = slot[crowded]
    return _Census(tree, (np.cumsum(kept) - 1)[crowded], first[at], counts[at, 1])


def _thinned(census: _Census, source: Source, stride: int) -> tuple[FloatArray, IntArray]:
    """Every `stride`-th point of the crowded leaves, copies aside, and the place of its leaf."""
    place = np.full(len(census.tree.depth), -1)
    place[census.crowded] = np.arange(len(census.crowded))
    points, labels, passed = [], [], 0
    for chunk in source:
        label = place[census.tree.locate(chunk)]
        rows = _others(chunk, label, census.first)
        rows, passed = rows[-passed % stride :: stride], passed + len(rows)
        points.append(chunk[rows])
        labels.append(label[rows])
    return np.concatenate(points), np.concatenate(labels)


@njit(cache=True, nogil=True)
def _others(points: FloatArray, labels: IntArray, first: FloatArray) -> IntArray:
    rows = np.empty(len(points), np.int64)
    size = 0
    for row, label in enumerate(labels):
        if label >= 0:
            for j in range(points.shape[1]):
                if points[row, j] != first[label, j]:
                    rows[size] = row
                    size += 1
                    break
    return rows[:size]
