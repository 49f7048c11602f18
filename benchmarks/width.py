"""Each function that takes data, and its plot, beside its nearest peer or a floor.

`python benchmarks/width.py [WORD]` runs the rows whose name holds WORD. A ratio is our CPU time
over the peer's, so below 1 is a win. "Worst" is over all kinds of input at the middle size.
"""

import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import dcor
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyvinecopulib as pv
from scipy import stats
from sklearn.mixture import GaussianMixture
from timing import race

import unistat as us

SIZES = (300, 10_000, 100_000)
Call = Callable[..., Any]


def inputs(n: int) -> dict[str, tuple[Any, Any]]:
    rng = np.random.default_rng(n)
    x, noise = rng.logistic(size=(2, n))
    y = np.sin(x) + noise
    order = np.argsort(x)
    return {
        "plain": (x, y),
        "tied": (x.round(1), y.round()),
        "heavy-tailed": (np.sinh(2 * x), np.sinh(2 * y)),
        "sorted": (x[order], y[order]),
        "missing": (np.where(rng.random(n) < 0.05, np.nan, x), y),
        "lists": (x.tolist(), y.tolist()),
        "pandas": (pd.Series(x), pd.Series(y)),
    }


def omitting(function: Call, shape: Call = lambda x, y: (x, y), **options: Any) -> Call:
    return lambda x, y: function(*shape(x, y), nan_policy="omit", **options)


def first(x: Any, y: Any) -> tuple[Any]:
    return (x,)


def points(x: Any, y: Any) -> tuple[np.ndarray]:
    return (np.column_stack([x, y]),)


def kde(x: np.ndarray, y: np.ndarray) -> None:
    stats.gaussian_kde(x)(np.linspace(-3, 3, 1000))


def tll(x: np.ndarray, y: np.ndarray) -> None:
    controls = pv.FitControlsBicop(family_set=[pv.BicopFamily.tll])
    pv.Bicop.from_data(pv.to_pseudo_obs(np.column_stack([x, y])), controls=controls)


def drawn(ax: Any) -> None:
    ax.figure.canvas.draw()
    plt.close(ax.figure)


LAW = stats.logistic()
PEERS: dict[str, Call] = {
    "spearmanr": stats.spearmanr,
    "rankdata": lambda x, y: stats.rankdata(x),
    "lmoment": lambda x, y: stats.lmoment(x),
    "dcor": lambda x, y: dcor.distance_correlation(x, y, method="mergesort"),
    "TLL copula": tll,
    "SciPy KDE": kde,
    "kstest": lambda x, y: stats.kstest(x, LAW.cdf),
    "ks_2samp": stats.ks_2samp,
    "histogramdd": lambda x, y: np.histogramdd(*points(x, y), bins=50),
    "5 normal mixture": lambda x, y: GaussianMixture(5, random_state=0).fit(*points(x, y)),
}
OURS: dict[str, tuple[Call, str]] = {
    "lp.variable": (omitting(us.lp.variable, first), "rankdata"),
    "lp.moments": (omitting(us.lp.moments, first), "lmoment"),
    "lp.tail_order": (omitting(us.lp.tail_order, first), "lmoment"),
    "lp.comoments": (omitting(us.lp.comoments), "spearmanr"),
    "lp.lpinfor": (omitting(us.lp.lpinfor), "spearmanr"),
    "lp.correlations": (omitting(us.lp.correlations), "spearmanr"),
    "lp.coherence": (omitting(us.lp.coherence), "dcor"),
    "lp.regression": (omitting(us.lp.regression), "spearmanr"),
    "lp.independence": (omitting(us.lp.independence), "dcor"),
    "lp.screen": (lambda x, y: us.lp.screen({"x": x, "y": y}, workers=1), "dcor"),
    "lp.copula": (omitting(us.lp.copula), "TLL copula"),
    "lp.copula_series": (omitting(us.lp.copula_series), "TLL copula"),
    "lp.comparison_density": (omitting(us.lp.comparison_density, first), "SciPy KDE"),
    "lp.sample_comparison": (omitting(us.lp.sample_comparison), "SciPy KDE"),
    "sqr.residuals": (omitting(us.sqr.residuals, first, model=LAW), "kstest"),
    "sqr.goodness_of_fit": (omitting(us.sqr.goodness_of_fit, first, model=LAW), "kstest"),
    "sqr.two_sample": (omitting(us.sqr.two_sample), "ks_2samp"),
    "density.fit": (omitting(us.density.fit, first), "SciPy KDE"),
    "density.nmem": (omitting(us.density.nmem, first, rng=0), "SciPy KDE"),
    "paving.histogram": (omitting(us.paving.histogram, points, max_count=50), "histogramdd"),
    "paving.fit": (omitting(us.paving.fit, points, rng=0), "5 normal mixture"),
}


def versus(ours: Call, peer: Call, x: Any, y: Any) -> tuple[float, float]:
    """Our seconds, and their ratio to the peer's. The peer gets only the complete rows."""
    keep = ~np.isnan(x)
    clean = np.asarray(x)[keep], np.asarray(y)[keep]
    ours(x[:200], y[:200])
    times = race({"a": partial(ours, x, y), "b": partial(peer, *clean)}, rounds=3, budget=0.1)
    return times["a"], times["a"] / times["b"]


def row(name: str, ours: Call, peer: str) -> str:
    timed = [versus(ours, PEERS[peer], *inputs(n)["plain"]) for n in SIZES]
    kinds = {kind: versus(ours, PEERS[peer], *pair)[1] for kind, pair in inputs(SIZES[1]).items()}
    worst = max(kinds, key=kinds.__getitem__)
    x, y = inputs(SIZES[-1])["plain"]
    tracemalloc.start()
    result = ours(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    plot = ""
    if hasattr(result, "plot") and not isinstance(result, pd.Series | pd.DataFrame):
        times = race(
            {"a": lambda: drawn(result.plot()), "b": lambda: drawn(scatter(x, y))}, rounds=1
        )
        plot = f"{times['a'] / times['b']:.2g}"
    ratios = " | ".join(f"{ratio:.2g}" for _, ratio in timed)
    growth = timed[2][0] / timed[1][0]
    return (
        f"| `{name}` | {peer} | {ratios} | {kinds[worst]:.2g} ({worst}) | {1000 * timed[2][0]:.0f} "
        f"| {growth:.0f} | {peak / 1e6:.0f} | {plot} |"
    )


def scatter(x: np.ndarray, y: np.ndarray) -> Any:
    return plt.subplots(layout="constrained")[1].scatter(x, y, s=4).axes


def main() -> None:
    plt.switch_backend("agg")
    sizes = " | ".join(f"n = {n:,}" for n in SIZES)
    print(f"| function | peer | {sizes} | worst | ms | growth for 10× | peak MB | plot ÷ scatter |")
    print("| --- " * 10 + "|")
    for name, (ours, peer) in OURS.items():
        if "".join(sys.argv[1:]) in name:
            print(row(name, ours, peer), flush=True)


if __name__ == "__main__":
    main()
