"""When SplitMostCounts stops: at a count, at a leaf budget, or where leave-one-out says."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unistat.core.types import FloatArray, IntArray
from unistat.paving.trees import Tree

Builder = Callable[[int], Tree]
"""Gives the paving of a sample for a `max_count`."""

_MAX_BLOCKS = 400_000  # bounds n over a chosen count, and so the memory of a default tree


class Rule(NamedTuple):
    """The user's limits. With neither of the first two, `max_count` is chosen from the data."""

    max_count: int | None
    max_leaves: int | None
    max_depth: int | None
    tie_seed: int

    def apply(self, build: Builder, n: int, dim: int) -> tuple[Tree, int | None]:
        """The paving of n points, and the `max_count` that was given or chosen."""
        if self.max_leaves is not None:
            floor = self.max_count or 1
            k = max(floor, n // self.max_leaves)
            while len((tree := build(k)).leaves) < self.max_leaves and k > floor:
                k = max(floor, k // 4)
            return within_budget(tree, self.max_leaves, self.tie_seed), self.max_count
        if self.max_count is not None:
            return build(self.max_count), self.max_count
        # The best count grows like n^(2/(d+2)). Start below it, and go lower only if need be, but
        # not for ever: points on a curve or on a few tied values reward every further split.
        start = int(max(n ** (2 / (dim + 2)) / 8, n**0.25 / 2))
        least = 1 + n // _MAX_BLOCKS
        for floor in (max(start, least), max(start // 4, least)):
            tree = build(floor)
            counts, loss = leave_one_out(tree, floor)
            best = int(counts[loss <= loss.min() + 1e-12 * abs(loss.min())][-1])
            if best > floor or floor == least:
                break
        return tree.keep_splits(tree.count > best), best


def within_budget(tree: Tree, max_leaves: int, tie_seed: int) -> Tree:
    """Where the priority queue stood when it had made `max_leaves` leaves."""
    if len(tree.leaves) <= max_leaves:
        return tree
    inner = ~tree.is_leaf
    last = -np.partition(-tree.count[inner], max_leaves - 1)[max_leaves - 1]
    split, tied = inner & (tree.count > last), inner & (tree.count == last)
    parent, right = tree.links[:2]
    queue = np.flatnonzero(tied & (split[parent] | (tree.depth == 0))).tolist()
    for draw in np.random.default_rng(tie_seed).random(max_leaves - 1 - split.sum()):
        pick = int(draw * len(queue))
        queue[pick], queue[-1] = queue[-1], queue[pick]
        node = queue.pop()
        split[node] = True
        queue.extend(child for child in (node + 1, right[node]) if tied[child])
    return tree.keep_splits(split)


def leave_one_out(tree: Tree, floor: int) -> tuple[IntArray, FloatArray]:
    r"""Candidates for `max_count` from `floor` up, four to an octave, and the loss of each.

    .. math:: \int \hat f^{3/2} - \frac3n \sum_i \hat f_{-i}(x_i)^{1/2}

    This is the density power divergence of Basu, Harris, Hjort and Jones (1998), halfway between
    the likelihood, which undersmooths in L1, and least squares, which oversmooths. The losses
    share an arbitrary positive factor. `tree` is the paving for `floor`.
    """
    n = max(tree.count[0], floor, 2)
    steps = np.arange(math.ceil(4 * math.log2(n / floor)) + 1)
    candidates = np.unique(np.minimum(np.ceil(floor * 2 ** (steps / 4)), n).astype(np.int64))
    count, inner = tree.count, np.flatnonzero(~tree.is_leaf)
    weight = count * np.exp2((tree.depth - tree.depth.max()) / 2)
    loss = np.zeros(len(candidates))
    for left_out, factor in ((0, 1), (1, -3)):
        term = factor * weight * np.sqrt(np.maximum(count - left_out, 0) / (n - left_out))
        change = term[inner + 1] + term[tree.links.right[inner]] - term[inner]
        # A node is split for the candidates below its count, less the point that is left out.
        below = np.searchsorted(candidates, count[inner] - left_out)
        loss += term[0] + np.bincount(below, change, len(loss) + 1)[:0:-1].cumsum()[::-1]
    return candidates, loss
