"""The names of a density's axes."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from unistat.core.types import FloatArray, IntArray


def axis_labels(names: tuple[str, ...] | None, dim: int) -> tuple[str, ...]:
    """The columns' own names, or x1, x2 and so on."""
    return names or (("x",) if dim == 1 else tuple(f"x{axis + 1}" for axis in range(dim)))


def find_axes(axes: Any, labels: tuple[str, ...]) -> IntArray:
    """The positions of one or more distinct axes, each given by its label or its position."""
    found = []
    for axis in axes if isinstance(axes, Iterable) and not isinstance(axes, str) else [axes]:
        if isinstance(axis, Integral) and -len(labels) <= int(axis) < len(labels):
            found.append(int(axis) % len(labels))
        elif labels.count(str(axis)) == 1:
            found.append(labels.index(str(axis)))
        else:
            raise ValueError(f"{axis!r} is not one of the axes {labels!r:.200}, nor its position")
    if not found or len(set(found)) < len(found):
        raise ValueError(f"name at least one axis, and none twice, not {axes!r}")
    return np.array(found)


def in_order(
    points: FloatArray, names: tuple[str, ...] | None, labels: tuple[str, ...]
) -> FloatArray:
    """Points with one column for each label. Columns that are named as the labels go by name."""
    if points.shape[1] != len(labels):
        raise ValueError(f"points must have {len(labels)} column(s), but have {points.shape[1]}")
    if names and names != labels and sorted(names) == sorted(set(labels)):
        return points[:, [names.index(label) for label in labels]]
    if names and names != labels and labels != axis_labels(None, len(labels)):
        unnamed = names == tuple(map(str, range(len(names))))
        if not unnamed and len(names) > 1:
            raise ValueError(
                f"points has the columns {names!r:.200}, but the axes are {labels!r:.200}; "
                "rename them, or pass an array to go by position"
            )
    return points
