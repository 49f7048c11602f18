"""`unistat warm`: compile the numerical code now, on all cores, so that no first call waits."""

from concurrent.futures import as_completed

import numpy as np
import pandas as pd

import unistat as us
from unistat._core.runtime.progress import progress_bar
from unistat._core.runtime.threads import count_workers
from unistat._core.trials.pools import local_pool


def table() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 400))
    columns = {"x": x, "y": x**2 + noise, "count": rng.poisson(0.3, 400), "walk": x.cumsum()}
    return pd.DataFrame(columns).assign(label=np.where(x > noise, "a", "b"))


def _densities(table: pd.DataFrame) -> None:
    for column in (table["y"], table["y"].round(1), table["count"], np.sinh(3 * table["x"])):
        fit = us.density.fit(column)
        fit.band(fit.icdf([0.5]))
        fit.pdf(fit.sample(5, 0))


def _dependence(table: pd.DataFrame) -> None:
    us.lp.screen(table.mask(table.isin([2])))
    for rows in (table, table[:30]):
        us.lp.independence(rows["x"], rows["y"]).to_frame()
    us.lp.copula(table["x"], table["y"]).pdf([[0.5, 0.5]])
    us.lp.regression(table["x"], table["y"])


def _pavings(table: pd.DataFrame) -> None:
    points = table[["x", "y"]].to_numpy()
    histogram = us.paving.histogram(points)
    (histogram + histogram).pdf(histogram.sample(5, 0))
    us.paving.fit(points, 0).pdf(points)


def _nmem(table: pd.DataFrame) -> None:
    us.density.nmem(table["y"], rng=0).pdf(0.0)


def _residuals(table: pd.DataFrame) -> None:
    us.sqr.scores(np.random.default_rng(0).random((3, 50)))
    for column in (table["x"], table["x"].round(1)):
        us.sqr.goodness_of_fit(column, "norm")
        us.sqr.two_sample(column, column + 1)


JOBS = (_densities, _dependence, _pavings, _nmem, _residuals)


def warm() -> str:
    """Call each method on a small table, the slowest first. The compiled code stays on disk."""
    with (
        local_pool(min(count_workers(), len(JOBS))) as pool,
        progress_bar(len(JOBS), "compiling, once after an install") as bar,
    ):
        for done in as_completed([pool.submit(job, table()) for job in JOBS]):
            done.result()
            bar.update(1)
    return "The numerical code is compiled."
