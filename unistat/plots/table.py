"""Panels for exploring a table."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from unistat.core.types import FloatArray
from unistat.plots.lp.scales import short
from unistat.plots.style import COLORS, plain

BARS = 15


def panel(height: float = 3.2) -> Any:
    """Axes that take half a page's width."""
    return Figure(figsize=(4.1, height), layout="constrained").add_subplot()


def bars(counts: pd.Series) -> Any:
    """Counts as horizontal bars, in the order given. Past 15, the rest make one bar."""
    names, values = [short(name) for name in counts.index], list(counts)
    if len(names) > BARS:
        names = [*names[: BARS - 1], f"{len(names) - BARS + 1} others"]
        values = [*values[: BARS - 1], sum(values[BARS - 1 :])]
    ax = panel(0.9 + 0.19 * max(len(names), 3))
    ax.barh(range(len(names)), values, color=COLORS[0])
    ax.set_yticks(range(len(names)), names)
    ax.invert_yaxis()
    ax.set(xlabel="rows", title=short(counts.index.name))
    return ax


def timeline(dates: pd.Series) -> Any:
    """How many rows fall in each stretch of time."""
    ax = panel(2.2)
    ax.hist(dates.to_numpy(), bins=min(40, dates.nunique()), color=COLORS[0])
    ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set(xlabel=plain(dates.name), ylabel="rows")
    return ax


def suit_tails(set_scale: Any, values: FloatArray) -> None:
    """Give an axis a logarithmic scale if a long tail would squeeze the bulk into a corner."""
    low, high = np.quantile(np.unique(values), [0.1, 0.9])
    if np.ptp(values) > 8 * (high - low):
        if values.min() > 0:
            set_scale("log")
        else:
            typical = np.median(np.abs(values[values != 0]))
            set_scale("symlog", linthresh=10 ** np.round(np.log10(typical)))
