"""The speed of unistat.lp beside its peers, in CPU time on one thread.

The screen computes 36 comoments and a p-value for each pair, where Spearman's correlation is one
comoment. Its losses are the price of those p-values: permutations for sparse pairs, and the test
of series for columns that seem to follow their past, as a few of 500 do by chance.

`--large` measures only the memory, on a 100,000 × 1,000 screen.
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


def cores() -> None:
    header("screen", "wall seconds on one core", "on all", "speed-up")
    full = pd.DataFrame(np.random.default_rng(1).normal(size=(10_000, 200)))
    for task, frame in {"10,000 × 200": full, "the same, 5% missing": with_gaps(full)}.items():
        one, every = (
            min(timeit.repeat(partial(us.lp.screen, frame, workers=workers), number=1, repeat=3))
            for workers in (1, None)
        )
        row(task, f"{one:.2f}", f"{every:.2f}", f"{one / every:.1f}")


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
        cores()
    header("screen", "input and output, MB", "peak allocated, MB", "seconds, traced")
    memory(*((100_000, 1000) if "--large" in sys.argv else (10_000, 200)))
