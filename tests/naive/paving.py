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


def leave_one_out(points, box, max_count):
    """The mean log density of each point under the other points' counts, plus 1/2 a leaf."""
    leaves = [(b, len(inside)) for _, b, inside, leaf in nodes(points, box, max_count) if leaf]
    total = len(points) - 1 + len(leaves) / 2
    terms = [c * np.log((c - 0.5) / total / np.ptp(b, axis=1).prod()) for b, c in leaves if c]
    return sum(terms) / len(points)
