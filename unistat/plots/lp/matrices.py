"""Comoments and other matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from unistat.plots.lp.scales import name_ticks
from unistat.plots.style import COLORS, DIVERGING, axes, plain

if TYPE_CHECKING:
    import pandas as pd

    from unistat.lp import Selection

_ANNOTATED_SIDE = 10


def matrix(
    table: pd.DataFrame, ax: Any = None, *, label: str = "LP comoment", marked: Any = None
) -> Any:
    """A heat map of signed values. `marked` is a mask of the cells to print in bold."""
    ax = axes(ax, size=(5.5, 4.2))
    values = table.to_numpy(dtype=float)
    limit = np.abs(values).max() or 1.0
    image = ax.imshow(values, cmap=DIVERGING, vmin=-limit, vmax=limit, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label=label)
    if max(values.shape) <= _ANNOTATED_SIDE:
        bold = np.zeros(values.shape, dtype=bool) if marked is None else np.asarray(marked)
        for (row, column), value in np.ndenumerate(values):
            ax.text(
                column,
                row,
                f"{value:z.2f}",
                ha="center",
                va="center",
                size=8,
                weight="bold" if bold[row, column] else "normal",
                color="white" if abs(value) > 0.6 * limit else "black",
            )
    for axis, names in ((ax.yaxis, table.index), (ax.xaxis, table.columns)):
        name_ticks(axis, np.arange(len(names), dtype=float), names)
        axis.set_label_text(plain(names.name or ""))
    return ax


def selection_path(selection: Selection, ax: Any = None) -> Any:
    """LPINFOR, AIC and BIC against the number of terms, with each criterion's peak."""
    ax = axes(ax)
    path = selection.path
    for name, color in zip(("lpinfor", "aic", "bic"), COLORS, strict=False):
        ax.plot(path.index, path[name], ".-", color=color, label=name.upper())
        if name != "lpinfor" and path[name].max() > 0:
            ax.plot(path[name].idxmax(), path[name].max(), "o", ms=10, mfc="none", color=color)
    ax.set(xlabel="number of terms, largest first", ylabel="sum of squared comoments")
    ax.locator_params(axis="x", integer=True)
    ax.legend()
    return ax
