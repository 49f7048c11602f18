"""Marginals, slices and conditional distribution functions of a paving's counts."""

import numpy as np

from unistat.core.compiling import njit
from unistat.core.types import BoolArray, FloatArray, IntArray
from unistat.paving.overlays import project
from unistat.paving.trees import Tree


def position(values: FloatArray, sides: FloatArray) -> FloatArray:
    """The share of each (low, high) side that lies below its value."""
    low, high = sides[..., 0], sides[..., 1]
    unit = np.where(np.maximum(-low, high) > 1, 0.5, 1.0)  # neither overflow nor underflow
    return (unit * np.clip(values, low, high) - unit * low) / (unit * high - unit * low)


def between(shares: FloatArray, sides: FloatArray) -> FloatArray:
    """The inverse of `position`."""
    low, high = sides[..., 0], sides[..., 1]
    return np.clip((1 - shares) * low + shares * high, low, high)


def marginal(tree: Tree, kept: IntArray) -> Tree:
    """The counts summed over every axis but the kept. Takes time linear in the leaves."""
    return project(tree, kept, tree.count, np.ones(len(tree.depth), bool))


def cut(tree: Tree, values: FloatArray) -> Tree:
    """The slice through `values`, over the axes where they are NaN, up to a constant factor."""
    fixed = ~np.isnan(values)
    met = np.ones(len(tree.depth), bool)
    _meet(values, tree.links.right, tree.links.axis, tree.links.middle, met)
    # A leaf's density across the slice doubles with each bisection of a fixed axis.
    doublings = np.append(0, np.cumsum(fixed[tree.axes[: tree.depth.max()]]))[tree.depth]
    held = met & tree.is_leaf & (tree.count > 0)
    count = np.ldexp(tree.count * held, doublings - doublings[held].max(initial=0))
    return project(tree, np.flatnonzero(~fixed), count, met)


def conditional_cdfs(tree: Tree, points: FloatArray) -> FloatArray:
    """Column j holds F(x_j | x_1, ..., x_{j-1}), or where that slice is empty the plain F(x_j)."""
    levels = np.empty(points.shape)
    for axis in range(points.shape[1]):
        line = marginal(tree, np.array([axis]))
        levels[:, axis] = line_cdf(line, points[:, axis])
        if axis:
            part = marginal(tree, np.arange(axis + 1))
            _along_last_axis(
                np.array(points[:, : axis + 1], order="C"),
                part.box,
                part.depth.max(),
                part.count,
                *part.links[1:],
                found := levels[:, axis].copy(),
            )
            levels[:, axis] = found
    return levels


def line_cdf(tree: Tree, x: FloatArray) -> FloatArray:
    """The distribution function of a paving in one dimension."""
    sides, count = tree.boxes(tree.leaves)[:, 0], tree.count[tree.leaves]
    below = np.append(0, np.cumsum(count))
    leaf = np.searchsorted(sides[1:, 0], x, side="right")
    return (below[leaf] + count[leaf] * position(x, sides[leaf])) / below[-1]


def line_icdf(tree: Tree, p: FloatArray) -> FloatArray:
    """The quantile function of a paving in one dimension."""
    leaves = tree.leaves[tree.count[tree.leaves] > 0]
    sides, count = tree.boxes(leaves)[:, 0], tree.count[leaves]
    below = np.append(0, np.cumsum(count))
    leaf = np.searchsorted(below[1:-1], p * below[-1])
    return between((p * below[-1] - below[leaf]) / count[leaf], sides[leaf])


@njit(cache=True, nogil=True)
def _meet(
    values: FloatArray, right: IntArray, axis: IntArray, middle: FloatArray, met: BoolArray
) -> None:
    for node in range(len(right)):
        if right[node]:
            met[node + 1] = met[node] and not values[axis[node]] >= middle[node]
            met[right[node]] = met[node] and not values[axis[node]] < middle[node]


@njit(cache=True, nogil=True)
def _along_last_axis(
    points: FloatArray,
    box: FloatArray,
    max_depth: int,
    count: FloatArray,
    right: IntArray,
    axis: IntArray,
    middle: FloatArray,
    levels: FloatArray,
) -> None:
    last = points.shape[1] - 1
    nodes, states = np.empty(max_depth + 1, np.int64), np.empty((max_depth + 1, 3))
    for row in range(len(points)):
        inside = True
        for j in range(last):
            inside &= box[j, 0] <= points[row, j] <= box[j, 1]
        below = total = 0.0
        top, nodes[0] = 0, 0
        # The weight starts tiny, since it doubles with each bisection of a given axis.
        states[0, 0], states[0, 1], states[0, 2] = 2.0**-900, box[last, 0], box[last, 1]
        while inside and top >= 0:
            node, weight, low, high = nodes[top], states[top, 0], states[top, 1], states[top, 2]
            while right[node] and count[node]:
                if axis[node] == last:
                    nodes[top], states[top, 0] = right[node], weight
                    states[top, 1], states[top, 2] = middle[node], high
                    top, high, node = top + 1, middle[node], node + 1
                else:
                    weight = min(2 * weight, 2.0**900)
                    node = right[node] if points[row, axis[node]] >= middle[node] else node + 1
            top -= 1
            value = min(max(points[row, last], low), high)
            total += weight * count[node]
            unit = 0.5 if max(-low, high) > 1 else 1.0
            share = (unit * value - unit * low) / (unit * high - unit * low)
            below += weight * count[node] * share
        if total > 0:
            levels[row] = below / total
