"""Speed and memory of us.paving.histogram beside numpy.histogramdd and cKDTree, on one thread.

`histogramdd` has its default ten bins an axis, and `cKDTree` leaves of 100 points. Memory is the
peak that `tracemalloc` sees, with the histogram's own copy of the points. "sorted" sorts each
column, so its points lie along a curve.

Our times include finding the default box. Heavy tails and points on a curve outrun one 62-bit key,
and need further passes. `histogramdd` is faster than usual on those, since successive points meet
the same bin. A chosen count also takes a pass that looks for rounding.
"""

import tracemalloc
from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree
from timing import race

import unistat as us

MAX_COUNT = 100
SHAPES = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "Rosenbrock": lambda rng, n, d: us.datasets.targets.Rosenbrock(d).sample(n, rng),
    "Cauchy": lambda rng, n, d: rng.standard_cauchy((n, d)),
    "rounded": lambda rng, n, d: rng.normal(size=(n, d)).round(1),
    "sorted": lambda rng, n, d: np.sort(rng.exponential(size=(n, d)), axis=0),
}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(title: str, *names: str) -> None:
    print(f"\n{title}\n")
    row(*names)
    row(*["---"] * len(names))


def peak_bytes(run: Callable[[], object]) -> int:
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def build(shape: str, n: int, d: int) -> None:
    points = SHAPES[shape](np.random.default_rng(1), n, d)
    runners = {
        "given": lambda: us.paving.histogram(points, MAX_COUNT),
        "chosen": lambda: us.paving.histogram(points),
        "grid": lambda: np.histogramdd(points),
    }
    seconds = race(runners, rounds=3, budget=2, least=2)
    # Apart, because a virtual machine takes idle memory back meanwhile, at the next runner's cost.
    seconds |= race({"tree": lambda: cKDTree(points, leafsize=MAX_COUNT)}, rounds=3, budget=2)
    row(
        shape,
        f"{n:,}",
        d,
        f"{seconds['given'] * 1e3:.3g}",
        *(f"{seconds[peer] / seconds['given']:.1f}×" for peer in ("grid", "tree")),
        *(f"{seconds[peer] / seconds['chosen']:.1f}×" for peer in ("grid", "tree")),
        f"{peak_bytes(runners['given']) / points.nbytes:.2f}",
    )


def query(shape: str, n: int, d: int) -> None:
    points, queries = (SHAPES[shape](np.random.default_rng(m), m, d) for m in (n + 1, 10**6))
    model = us.paving.histogram(points, MAX_COUNT)
    seconds = race({"ours": lambda: model.pdf(queries), "grid": lambda: np.histogramdd(queries)})
    ratio = seconds["grid"] / seconds["ours"]
    row(shape, d, f"{model.n_leaves:,}", f"{seconds['ours'] * 1e3:.0f}", f"{ratio:.1f}×")


def add(n: int) -> None:
    rng = np.random.default_rng(3)
    a, b = (us.paving.histogram(rng.normal(size=(n, 2)), 3, [(-8, 8)] * 2) for _ in range(2))
    leaves, seconds = a.n_leaves + b.n_leaves, race({"add": lambda: a + b})["add"]
    row(f"{leaves:,}", f"{seconds * 1e3:.3g}", f"{seconds / leaves * 1e9:.0f}")


def main() -> None:
    header(
        f"Building: times faster than each peer, with max_count = {MAX_COUNT} and with it chosen",
        *("data", "n", "d", "ms", "histogramdd", "cKDTree"),
        *("histogramdd (chosen)", "cKDTree (chosen)", "peak memory / input"),
    )
    for d in (2, 5):
        for n in (10**3, 10**4, 10**5, 10**7):
            build("normal", n, d)
        for shape in SHAPES:
            build(shape, 10**6, d)
    header("A million queries", "data", "d", "leaves", "ms", "times faster than histogramdd")
    for d in (2, 5):
        query("normal", 10**7, d)
        for shape in SHAPES:
            query(shape, 10**6, d)
    header("Adding two histograms", "their leaves", "ms", "ns a leaf")
    for n in (10**4, 10**5, 10**6):
        add(n)


if __name__ == "__main__":
    main()
