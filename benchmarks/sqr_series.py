"""How often the tests reject series at the 5% level, read as series and as independent rows.

    python benchmarks/sqr_series.py [TRIALS]

Each series has a time index, and the tests have their defaults. `goodness_of_fit` gets the true
law of one value, where there is one. The default of 300 trials takes about a minute and a half.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from pipe_table import header, print_lines
from scipy import signal, special, stats

import unistat as us
from unistat._core.types import FloatArray

rng = np.random.default_rng(0)
NORMAL = stats.norm()


def autoregression(n: int, persistence: float) -> FloatArray:
    gain = np.sqrt(1 - persistence**2)
    return signal.lfilter([gain], [1, -persistence], rng.normal(size=n + 300))[300:]


def volatile_cdf(x: FloatArray) -> FloatArray:
    nodes, weights = special.roots_hermitenorm(24)
    return special.ndtr(x[:, None] * np.exp(0.7 * nodes)) @ weights / weights.sum()


def clustered(n: int) -> FloatArray:
    return (rng.normal(size=n // 10).repeat(10) + rng.normal(size=n)) / np.sqrt(2)


def seasonal(n: int) -> FloatArray:
    return np.sin(2 * np.pi * (np.arange(n) / 12 + rng.random())) + rng.normal(0, 0.5, n)


SERIES: dict[str, tuple[Callable[[int], FloatArray], object]] = {
    "independent": (lambda n: rng.normal(size=n), NORMAL),
    "AR(0.5)": (lambda n: autoregression(n, 0.5), NORMAL),
    "AR(0.9)": (lambda n: autoregression(n, 0.9), NORMAL),
    "AR(0.9), fitted normal": (lambda n: autoregression(n, 0.9), stats.norm),
    "AR(0.95) under noise": (
        lambda n: (autoregression(n, 0.95) + rng.normal(size=n)) / 2**0.5,
        NORMAL,
    ),
    "volatility": (
        lambda n: rng.normal(size=n) * np.exp(0.7 * autoregression(n, 0.95)),
        volatile_cdf,
    ),
    "clusters of 10": (clustered, NORMAL),
    "every row twice": (lambda n: rng.normal(size=n // 2).repeat(2), NORMAL),
    "random walk": (lambda n: rng.normal(size=n).cumsum(), None),
    "trend": (lambda n: np.linspace(0, 3, n) + autoregression(n, 0.5), None),
    "season": (seasonal, None),
}
# A departure to add to the first sample.
DEPARTURES = {"independent": 0.25, "AR(0.5)": 0.45, "AR(0.9)": 1.2}


def rejected(name: str, n: int, shift: float, trials: int) -> str:
    draw, model = SERIES[name]
    times, counts = pd.date_range("2020", periods=n), np.zeros((2, 2))
    for _ in range(trials):
        x, y = pd.Series(draw(n) + shift, times), pd.Series(draw(n), times)
        results = [us.sqr.two_sample(x, y), *([us.sqr.goodness_of_fit(x, model)] if model else [])]
        for row, result in zip(counts, results, strict=False):
            row += result.pvalue <= 0.05, result.independent_pvalue <= 0.05
    cells = [f"{ours:.3f} ({naive:.2f})" for ours, naive in counts / trials]
    return f"| {name} | {n} | {shift:.2g} | {cells[0]} | {cells[1] if model else ''} |"


def tables(trials: int) -> Iterator[str]:
    yield header("series", "n", "shift", "two_sample (as independent)", "goodness_of_fit")
    for n in (200, 1000):
        for name in SERIES:
            yield rejected(name, n, 0, trials)
        for name, shift in DEPARTURES.items():
            yield rejected(name, n, shift * np.sqrt(200 / n), trials)


if __name__ == "__main__":
    print_lines(tables, 300)
