"""NMEM's time beside that of the authors' C++ program, PDFEstimator 4.5.

The program's seconds come from density_peers.csv, scaled to this machine by SciPy's KDE. A time is
that of the fit and 1,000 evaluations, as the median over the samples that the program had.

The default is the method of 2019. Release 4.5 stops later, and its funnels have 101 trials a level
instead of 31, which lowers its error. The second line of each size gives our search those settings.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from timing import race

import unistat as us
from unistat._core.types import FloatArray
from unistat.datasets.distributions import TRUTHS, draw, total_variation

Estimator = Callable[[FloatArray], Any]

ESTIMATORS = {
    "default": partial(us.density.nmem, rng=0),
    # Release 4.5 stops at S_VAR < 0.5463, and its funnels are longer.
    "4.5's settings": partial(
        us.density.nmem, rng=0, rule="program", threshold=-0.6, level_trials=101
    ),
}


def fit_and_evaluate(estimator: Estimator, sample: FloatArray, points: FloatArray) -> FloatArray:
    return estimator(sample).pdf(points)


def seconds(estimators: Mapping[str, Estimator], truth: str, n: int, trials: int) -> pd.Series:
    """Each estimator's median time on the benchmark's samples."""
    points = TRUTHS[truth].strata.points[10::20]
    times = []
    for trial in range(trials):
        sample = draw(truth, n, trial)
        runners = {
            name: partial(fit_and_evaluate, estimator, sample, points)
            for name, estimator in estimators.items()
        }
        times.append(race(runners, rounds=8, budget=0.1))
    return pd.DataFrame(times).median()


def machine_scale(peers: pd.DataFrame) -> float:
    """This machine's seconds for each one of the file's."""
    rows = peers.query("method == 'scipy-kde' and n == 1000").itertuples()
    kde = {"kde": stats.gaussian_kde}
    return np.median([seconds(kde, row.truth, 1000, 3)["kde"] / row.seconds_median for row in rows])


def compare(row: Any, scale: float) -> Iterator[dict[str, Any]]:
    """Our times and errors beside one row of the file."""
    samples = [draw(row.truth, row.n, trial) for trial in range(row.trials)]
    ours = seconds(ESTIMATORS, row.truth, row.n, row.trials)
    for name, estimator in ESTIMATORS.items():
        error = np.median([total_variation(TRUTHS[row.truth], estimator(x)) for x in samples])
        yield {
            "stop": name,
            "n": row.n,
            "truth": row.truth,
            "ours": ours[name],
            "theirs": row.seconds_median * scale,
            "error": error / row.tv_median,
        }


def main() -> int:
    """Print the table. The exit status is 1 if the default ever takes over half their time."""
    peers = pd.read_csv(Path(__file__).with_name("density_peers.csv"))
    for estimator in ESTIMATORS.values():
        estimator(draw("gamma", 5000)).pdf(1)
    scale = machine_scale(peers)
    rows = peers.query("method == 'pdfestimator'").itertuples()
    found = pd.DataFrame([result for row in rows for result in compare(row, scale)])
    found["ratio"] = found["ours"] / found["theirs"]
    print(f"SciPy's KDE takes {scale:.2f} times the file's seconds here.\n")
    print("| stop | n | truths | our ms | their ms | time ratio | worst ratio | error ratio |")
    print("| --- " * 8 + "|")
    for (stop, n), part in found.groupby(["stop", "n"], sort=False):
        mean = part[["ours", "theirs", "ratio"]].agg(stats.gmean)
        worst = part.loc[part["ratio"].idxmax()]
        print(
            f"| {stop} | {n:,} | {len(part)} | {1000 * mean['ours']:.1f} "
            f"| {1000 * mean['theirs']:.0f} | {mean['ratio']:.3f} "
            f"| {worst['ratio']:.2f} ({worst['truth']}) | {part['error'].median():.2f} |"
        )
    print("\nA ratio is ours over theirs. Over the truths, times take the geometric mean, and")
    print("errors (total variation) the median.")
    return int(found.query("stop == 'default'")["ratio"].max() > 0.5)


if __name__ == "__main__":
    sys.exit(main())
