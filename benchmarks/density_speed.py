"""The default density estimator's time and memory beside its peers.

A time is the CPU time on one thread for a fit and 1,000 evaluations, as the median over shapes.
The last table is the wall time of `fit_columns`, with its workers already started. From 300 columns
of under 200,000 rows it uses processes. Other tables run on threads, which share the interpreter's
lock.
"""

import time
import tracemalloc
from functools import partial

import numpy as np
from density_rivals import RIVALS
from density_shapes import HELD_OUT
from timing import race

import unistat as us
from unistat._core.runtime.threads import count_workers
from unistat._core.types import FloatArray
from unistat.datasets.distributions import TRUTHS, draw

ESTIMATORS = {"unistat": lambda x: us.density.fit(x).pdf, **RIVALS}
LARGE = ["normal", "bimodal", "gamma", "beta-both", "uniform-mix", "cauchy", "three-stables"]


def seconds(x: FloatArray, names: list[str]) -> dict[str, float]:
    at = np.quantile(x, np.linspace(0, 1, 1000))
    return race({name: lambda name=name: ESTIMATORS[name](x)(at) for name in names}, rounds=3)


def beside_peers() -> None:
    rng = np.random.default_rng(0)
    shapes = [*TRUTHS.values(), *HELD_OUT.values()]
    cases = {
        "100, 50 shapes": ([shape.sample(100, rng) for shape in shapes], "SciPy KDE"),
        "1,000, 50 shapes": ([shape.sample(1000, rng) for shape in shapes], "SciPy KDE"),
        "1,000, rounded": ([shape.sample(1000, rng).round(2) for shape in shapes], "SciPy KDE"),
        "10⁶, 7 shapes": ([draw(name, 10**6) for name in LARGE], "kde1d"),
        "10⁶, rounded": ([draw(name, 10**6).round(2) for name in LARGE], "kde1d"),
    }
    print("| n | ours, ms | peer | its ms | ours / peer | worst | kde1d, ms | KDEpy, ms |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    for case, (samples, peer) in cases.items():
        names = list(dict.fromkeys(["unistat", peer, "kde1d"]))
        rows = [seconds(x, names) for x in samples]
        ms = {name: 1e3 * np.median([row[name] for row in rows]) for name in names}
        ratios = [row["unistat"] / row[peer] for row in rows]
        kdepy = 1e3 * seconds(samples[0], ["KDEpy"])["KDEpy"]
        print(
            f"| {case} | {ms['unistat']:.1f} | {peer} | {ms[peer]:.1f} | {np.median(ratios):.2f} "
            f"| {max(ratios):.2f} | {ms['kde1d']:.1f} | {kdepy:.1f} |"
        )


def memory() -> None:
    x = np.random.default_rng(0).gamma(2, size=10**7)
    cases = {
        "continuous": (x, None),
        "float32": (x.astype(np.float32), None),
        "rounded, 80% zeros": (np.where(x > 3, x.round(2), 0), None),
        "weighted": (x, x + 1),
    }
    print("\n| 10⁷ points | CPU seconds | peak memory / the input's |\n| --- | --- | --- |")
    for case, (values, weights) in cases.items():
        run = partial(us.density.fit, values, weights=weights)
        spent = race({case: run}, rounds=1)[case]
        tracemalloc.start()
        run()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"| {case} | {spent:.2f} | {peak / values.nbytes / (1 + (weights is not None)):.2f} |"
        )


def columns() -> None:
    cores = count_workers()
    print(f"\n| table | seconds on 1 worker | on {cores} | speed-up |\n| --- | --- | --- | --- |")
    for rows, count in ((1000, 400), (100_000, 60), (10**6, 16)):
        table = np.random.default_rng(0).gamma(2, size=(count, rows)).T
        best = {}
        for workers in (1, cores) * 2:
            start = time.perf_counter()
            us.density.fit_columns(table, workers=workers)
            best[workers] = min(best.get(workers, np.inf), time.perf_counter() - start)
        one, all_cores = best[1], best[cores]
        print(f"| {rows:,} × {count} | {one:.2f} | {all_cores:.2f} | {one / all_cores:.2f} |")


if __name__ == "__main__":
    beside_peers()
    memory()
    columns()
