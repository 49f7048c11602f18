"""The default density estimator's error and its band's coverage, on known shapes.

The error is total variation. Each ratio is the best peer's error on a shape divided by ours.
"""

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from density_rivals import RIVALS, Pdf
from density_shapes import DEVELOPMENT, HELD_OUT, draw
from pipe_table import print_captioned
from scipy import stats

import unistat as us
from unistat._core.types import FloatArray
from unistat.datasets.distributions import TRUTHS, Truth, total_variation

PEER_TRIALS = {100: 3, 1000: 3, 100_000: 1}
TRIALS = {100: 10, 1000: 6, 100_000: 2}


def try_rival(rival: Callable[[FloatArray], Pdf], x: FloatArray, at: FloatArray) -> FloatArray:
    """A peer's density, which is 0 where it fails."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.nan_to_num(rival(x)(at)).clip(0)
    except (ValueError, RuntimeError):
        return np.zeros(len(at))


def measure(name: str, shape: Truth, n: int, trial: int, rivals: bool) -> dict[str, object]:
    x = draw(shape, name, n, trial)
    density = us.density.fit(x)
    # The error measure would reward excess mass, so the mass is checked by another quadrature.
    cuts = density.icdf(np.linspace(0, 1, 20_001)[1:-1])
    mass = np.diff(cuts) @ density.pdf(cuts[:-1] + np.diff(cuts) / 2)
    at = shape.strata[0][12::25]
    true = shape.pdf(at)
    lower, upper = density.band(at)
    row = {"shape": name, "n": n, "trial": trial, "ours": total_variation(shape, density)}
    row |= {"mass": mass, "covered": np.mean((lower <= true) & (true <= upper))}
    row["width"] = np.median((upper - lower) / true)
    for rival in RIVALS if rivals else ():
        if n <= 1000 or rival != "SciPy KDE":
            row[rival] = np.mean(np.maximum(0, 1 - try_rival(RIVALS[rival], x, at) / true))
    return row


def study(shapes: dict[str, Truth], rivals: bool) -> pd.DataFrame:
    return pd.DataFrame(
        measure(name, shape, n, trial, rivals)
        for name, shape in shapes.items()
        for n, trials in TRIALS.items()
        for trial in range(trials)
    )


def paper_ratios(results: pd.DataFrame) -> pd.Series:
    """On the very samples that the five peers of density_peers.csv were given."""
    peers = pd.read_csv(Path(__file__).with_name("density_peers.csv"))
    best = peers.groupby(["truth", "n"]).tv_median.min().rename_axis(["shape", "n"])
    ours = results[results.trial < results.n.map(PEER_TRIALS)].groupby(["shape", "n"]).ours.median()
    return (best / ours).dropna()


def shape_ratios(results: pd.DataFrame) -> pd.Series:
    means = results.groupby(["shape", "n"]).mean()
    return means[list(RIVALS)].min(axis=1) / means.ours


def known_shapes() -> None:
    sets = {"paper": TRUTHS, "development": DEVELOPMENT, "held out": HELD_OUT}
    masses, table = [], {}
    for title, shapes in sets.items():
        results = study(shapes, rivals=title != "paper")
        ratios = paper_ratios(results) if title == "paper" else shape_ratios(results)
        masses += list(results.mass)
        for n, rows in results.groupby("n"):
            means, ratio = rows.groupby("shape").mean(), ratios.xs(n, level="n")
            table[title, f"{n:,}"] = {
                "our error": f"{stats.gmean(means.ours):.4f}",
                "ratio": f"{stats.gmean(ratio):.2f}",
                "wins": f"{(ratio > 1).sum()} of {len(ratio)}",
                "worst ratio": f"{ratio.min():.2f} ({ratio.idxmin()})",
                "coverage": f"{means.covered.mean():.1%}",
                "least": f"{means.covered.min():.0%} ({means.covered.idxmin()})",
                "band width": f"{means.width.median():.0%}",
            }
    print_captioned(
        f"Samples of each shape, by n: {TRIALS}. The error is total variation. The ratio is the "
        "best peer's error on a shape over ours, as a geometric mean. On the paper's shapes the "
        "peers are the five of benchmarks/density_peers.csv. On the others they are SciPy's KDE "
        "(up to 1,000 points), KDEpy and kde1d, a weaker field. Coverage is that of the 95% band, "
        "and its width is relative to the true density.",
        {
            f"By the midpoint rule, every mass lies from {min(masses):.4f} to {max(masses):.4f}": (
                pd.DataFrame(table).T.rename_axis(["shapes", "n"])
            )
        },
    )


if __name__ == "__main__":
    known_shapes()
