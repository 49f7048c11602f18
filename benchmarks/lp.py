"""The speed of unistat.lp beside its peers on one thread, and the copula's held-out likelihood.

Run `python benchmarks/lp.py`, or add `--large` for the memory of a 100,000 × 1,000 screen.
"""

import sys
import time
import timeit
import tracemalloc
import warnings
from functools import partial

import dcor
import numpy as np
import pandas as pd
import phik
import pyvinecopulib as pv
from scipy import stats
from timing import race

import unistat as us

RNG = np.random.default_rng(20260)
PEER_COLUMNS = 50


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def compare(task: str, peer: str, seconds: dict[str, float]) -> None:
    ours, theirs = seconds["ours"], seconds["peer"]
    row(task, peer, f"{theirs:.3g}", f"{ours:.3g}", f"{theirs / ours:.3g}")


def against_spearman(task: str, frame: pd.DataFrame) -> None:
    runners = {
        "ours": lambda: us.lp.screen(frame, workers=1),
        "peer": lambda: frame.corr("spearman"),
    }
    compare(task, "Spearman in pandas", race(runners, rounds=3, budget=4))


def with_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.mask(RNG.random(frame.shape) < 0.05)


def speed() -> None:
    header("task", "peer", "peer's seconds", "our seconds", "times faster")
    wide = pd.DataFrame(RNG.normal(size=(10_000, 200)) + RNG.normal(size=(10_000, 1)) / 5)
    narrow = wide.iloc[:, :PEER_COLUMNS]
    against_spearman("10,000 × 200", wide)
    against_spearman("10,000 × 200, rounded to 3 decimals", wide.round(3))
    against_spearman("10,000 × 200, five levels", wide.round().clip(-2, 2))
    against_spearman("10,000 × 200, 5% missing", with_gaps(wide))
    against_spearman("10,000 × 50, 5% missing, rounded to 4 decimals", with_gaps(narrow.round(4)))
    against_spearman("10,000 × 50, 98% zeros", narrow.where(narrow > 2.1, 0))
    short = pd.DataFrame(RNG.normal(size=(100, 500)))
    against_spearman("100 × 500", short)
    runners = {
        "ours": lambda: us.lp.screen(short, workers=1),
        "peer": lambda: stats.spearmanr(short),
    }
    compare("100 × 500", "Spearman in SciPy, with p-values", race(runners))
    ames = us.datasets.ames()
    numbers = list(ames.select_dtypes("number"))
    runners = {
        "ours": lambda: us.lp.screen(ames, workers=1),
        "peer": lambda: phik.phik_matrix(ames, interval_cols=numbers, njobs=1),
    }
    compare("Ames, 2,930 × 26 mixed", "PhiK, without p-values", race(runners, rounds=2, budget=4))
    x, y = RNG.normal(size=(2, 1_000_000))
    runners = {
        "ours": lambda: us.lp.independence(x, y),
        "peer": lambda: dcor.distance_correlation(x, y, method="mergesort"),
    }
    compare("one pair, n = 1,000,000", "dcor, without a p-value", race(runners, rounds=3))


def copula_sample(name: str, n: int) -> np.ndarray:
    z, angle = RNG.normal(size=(2, n)), RNG.uniform(-1, 1, n)
    columns = {
        "Gaussian 0.7": (z[0], 0.7 * z[0] + 0.51**0.5 * z[1]),
        "Clayton 2": -RNG.exponential(size=(2, n)) / RNG.gamma(0.5, size=n),
        "circle": (np.cos(np.pi * angle) + 0.1 * z[0], np.sin(np.pi * angle) + 0.1 * z[1]),
        "parabola": (angle, angle**2 + 0.1 * z[0]),
    }[name]
    return stats.rankdata(np.column_stack(columns), axis=0) / (n + 1)


def copula_row(name: str, n: int, repeats: int) -> None:
    controls = pv.FitControlsBicop(family_set=[pv.BicopFamily.tll])
    fitters = {
        "ours": lambda u: us.lp.copula(u[:, 0], u[:, 1]),
        "peer": lambda u: pv.Bicop.from_data(u, controls=controls),
    }
    new, samples = copula_sample(name, 50_000), [copula_sample(name, n) for _ in range(repeats)]
    scores = {
        key: np.mean([np.log(fit(u).pdf(new)).mean() for u in samples])
        for key, fit in fitters.items()
    }
    seconds = race({key: lambda fit=fit: fit(samples[0]) for key, fit in fitters.items()})
    ratio = seconds["peer"] / seconds["ours"]
    row(name, f"{n:,}", f"{scores['peer']:.3f}", f"{scores['ours']:.3f}", f"{ratio:.1f}")


def cores() -> None:
    header("screen", "wall seconds on one core", "on all", "speed-up")
    full = pd.DataFrame(np.random.default_rng(1).normal(size=(10_000, 200)))
    for task, frame in {"10,000 × 200": full, "the same, 5% missing": with_gaps(full)}.items():
        one, every = (
            min(timeit.repeat(partial(us.lp.screen, frame, workers=workers), number=1, repeat=3))
            for workers in (1, None)
        )
        row(task, f"{one:.2f}", f"{every:.2f}", f"{one / every:.1f}")


def copulas() -> None:
    header("copula", "n", "TLL's held-out log-likelihood", "ours", "times faster")
    for n, repeats in ((10_000, 3), (500, 10)):
        for name in ("Gaussian 0.7", "Clayton 2", "circle", "parabola"):
            copula_row(name, n, repeats)


def memory(rows: int, columns: int) -> None:
    frame = pd.DataFrame(RNG.normal(size=(rows, columns)).round(4), copy=False)
    tracemalloc.start()
    start = time.perf_counter()
    pairs = us.lp.screen(frame)
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = frame.memory_usage().sum() + pairs.memory_usage().sum()
    row(f"{rows:,} × {columns:,}", f"{size / 1e6:.0f}", f"{peak / 1e6:.0f}", f"{seconds:.1f}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="phik")
    if "--large" not in sys.argv:
        speed()
        copulas()
        cores()
    header("screen", "input and output, MB", "peak allocated, MB", "seconds, traced")
    memory(*((100_000, 1000) if "--large" in sys.argv else (10_000, 200)))
