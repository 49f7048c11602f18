"""What a row of the width benchmark is, and the inputs that it gets."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg

KINDS = ("plain", "tied", "heavy-tailed", "sorted", "missing", "lists", "pandas")
Job = Callable[[], object]


@dataclass(frozen=True)
class Data:
    """Two dependent columns of n rows. Where they are plain, x is standard logistic."""

    n: int
    kind: str
    xy: np.ndarray

    @classmethod
    def draw(cls, n: int, kind: str) -> "Data":
        rng = np.random.default_rng(n)
        x, noise = rng.logistic(size=(2, n))
        y = np.sin(x) + noise
        if kind == "tied":
            x, y = x.round(1), y.round()
        elif kind == "heavy-tailed":
            x, y = np.sinh(2 * x), np.sinh(2 * y)
        elif kind == "sorted":
            x, y = np.sort(x), y[np.argsort(x)]
        elif kind == "missing":
            x = np.where(rng.random(n) < 0.05, np.nan, x)
        return cls(n, kind, np.column_stack([x, y]))

    def given(self, values: np.ndarray) -> Any:
        """A copy of an array in this kind's container. Take it before the clock starts."""
        if self.kind == "lists":
            return values.tolist()
        if self.kind == "pandas":
            return pd.Series(values) if values.ndim == 1 else pd.DataFrame(values)
        return values.copy()

    @property
    def columns(self) -> tuple[Any, Any]:
        return self.given(self.xy[:, 0]), self.given(self.xy[:, 1])

    @property
    def points(self) -> Any:
        return self.given(self.xy)

    @property
    def complete(self) -> "Data":
        """The rows with no missing value, for peers that take none."""
        return Data(self.n, self.kind, self.xy[~np.isnan(self.xy[:, 0])])


@dataclass(frozen=True)
class Row:
    """One job, done by us and by a peer or a floor.

    `name` is a public name without "us.", such as "lp.Copula.sample", and may go on after a comma.
    `prepare` does what is not timed, and returns our job and the peer's. The last two `sizes` are
    ten times apart; a job with no size has one. `covers` holds patterns for other public names
    whose work the job does. `reason` says why we take over twice the peer's time. `wall` times by
    the clock on the wall, for jobs that run in other processes.
    """

    name: str
    peer: str
    prepare: Callable[[Data], tuple[Job, Job]]
    sizes: tuple[int, ...] = (300, 10_000, 100_000)
    kinds: tuple[str, ...] = KINDS
    covers: tuple[str, ...] = ()
    reason: str = ""
    wall: bool = False


def on_columns(
    ours: Callable[[Any, Any], object], peer: Callable[[Any, Any], object]
) -> Callable[[Data], tuple[Job, Job]]:
    """A `prepare` for two functions of x and y. The peer gets only the complete rows."""

    def prepare(data: Data) -> tuple[Job, Job]:
        given, complete = data.columns, data.complete.columns
        return lambda: ours(*given), lambda: peer(*complete)

    return prepare


def drawn(plot: Callable[[], Any]) -> Job:
    """The job of making a plot, which returns its axes or its figure, and rendering it."""

    def job() -> None:
        figure = plot().figure
        FigureCanvasAgg(figure).draw()
        plt.close(figure)

    return job


def axes() -> Any:
    """New axes for a peer's plot, laid out as ours are."""
    return plt.subplots(layout="constrained")[1]


def scatter(data: Data) -> Job:
    """The floor for a plot of the data: Matplotlib's scatter plot of them."""
    return drawn(lambda: axes().scatter(*data.xy.T, s=4))
