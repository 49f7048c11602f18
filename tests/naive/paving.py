"""Regular pavings by plain recursion."""

from fractions import Fraction

import numpy as np


def nodes(points, box, max_count, max_depth=None):
    """(name, box, points, is a leaf) for every node in preorder."""
    found = []
    exact = [Fraction(high) - Fraction(low) for low, high in box]
    widths = [Fraction(float(w)) if w < 1e308 else w for w in exact]
    stack = [("", np.array(box, float), widths, np.asarray(points, float).reshape(-1, len(box)))]
    while stack:
        name, box, widths, inside = stack.pop()
        axis = widths.index(max(widths))
        low, high = box[axis]
        middle = float((Fraction(low) + Fraction(high)) / 2)
        leaf = (
            len(inside) <= max_count
            or (inside == inside[0]).all()
            or len(name) == max_depth
            or not low < middle < high
        )
        found.append((name, box, inside, leaf))
        if not leaf:
            left, right, halved = box.copy(), box.copy(), list(widths)
            left[axis, 1] = right[axis, 0] = middle
            halved[axis] /= 2
            goes_right = inside[:, axis] >= middle
            stack.append((name + "R", right, halved, inside[goes_right]))
            stack.append((name + "L", left, halved, inside[~goes_right]))
    return found


def leaves(points, box, max_count):
    """(box, density) for every leaf."""
    return [
        (leaf_box, len(inside) / len(points) / np.ptp(leaf_box, axis=1).prod())
        for _, leaf_box, inside, leaf in nodes(points, box, max_count)
        if leaf
    ]


def leave_one_out(points, box, max_count):
    """The power divergence, with the tree built again without each point."""
    loss = sum(f**1.5 * np.ptp(b, axis=1).prod() for b, f in leaves(points, box, max_count))
    for i, x in enumerate(points):
        for b, f in leaves(np.delete(points, i, axis=0), box, max_count):
            loss -= 3 / len(points) * f**0.5 * ((b[:, 0] <= x) & (x < b[:, 1])).all()
    return loss
