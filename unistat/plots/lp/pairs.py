"""Two variables on their own scales: scatter plots, regressions and conditional distributions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from unistat.core.ranks import mid_ranks
from unistat.lp.variables import Variable, variables
from unistat.plots.lp.scales import drawable, is_grouped, level_numbers, name_axis
from unistat.plots.style import COLORS, axes, plain

if TYPE_CHECKING:
    from unistat.lp import Regression

_POINTS = 5000


def scatter(x: Any, y: Any, ax: Any = None, *, ranks: str = "", color: str = COLORS[0]) -> Any:
    """The complete rows of two columns of any kind, or 5,000 of them; categories are jittered.

    `ranks` is "x", "y" or "xy": the axes that show the mid-distribution in place of the values.
    """
    ax = axes(ax)
    pair = variables({"x": x, "y": y}, "omit")
    rng = np.random.default_rng(0)
    rows = rng.choice(pair[0].n, min(pair[0].n, _POINTS), replace=False)
    places = []
    for name, one in zip("xy", pair, strict=True):
        numbers = (mid_ranks(one.counts) if name in ranks else level_numbers(one))[one.codes[rows]]
        if is_grouped(one) and name not in ranks:
            numbers = numbers + rng.uniform(-0.25, 0.25, len(rows))
        places.append(numbers if name in ranks else drawable(one, numbers))
    crowded = len(rows) > 1000
    ax.scatter(*places, s=5 if crowded else 12, alpha=0.35 if crowded else 0.6, color=color, lw=0)
    for name, one, axis in zip("xy", pair, (ax.xaxis, ax.yaxis), strict=True):
        if name in ranks:
            axis.set_label_text(f"mid-distribution of {plain(one.label)}")
        else:
            name_axis(axis, one)
    return ax


def _curve(ax: Any, x: Variable, levels: Any, values: Any, **style: Any) -> None:
    """A line over ordered values, or a dash at each group."""
    places = drawable(x, level_numbers(x)[levels])
    if is_grouped(x):
        style |= {"marker": "_", "ms": min(28, 250 / len(x.levels) + 3), "mew": 2, "ls": ""}
    ax.plot(places, values, **style)


def _drawn_levels(x: Variable) -> Any:
    """All of x's levels, or a thousand of them."""
    return np.unique(np.linspace(0, len(x.levels) - 1, 1000).round().astype(np.int64))


def regression(fit: Regression, ax: Any = None) -> Any:
    """The conditional mean over the data."""
    ranked = fit.of == "mid-rank"
    ax = scatter(fit.x, fit.y, ax, ranks="y" * ranked, color=COLORS[7])
    levels = _drawn_levels(fit.x)
    values = fit.fitted[levels] if ranked else drawable(fit.y, fit.fitted[levels])
    _curve(ax, fit.x, levels, values, color=COLORS[0], lw=2, label="LP regression")
    ax.legend()
    return ax
