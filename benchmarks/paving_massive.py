"""us.paving.histogram on up to 10⁸ points in five dimensions, without holding them.

The points are written to a 4 GB temporary file. Each run is a new process, whose peak resident
memory includes Python, the libraries and any mapped pages. `--check` also builds the tree in
memory, which takes about 9 GB, and compares the two.
"""

import hashlib
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import unistat as us

DIM, CHUNK, LARGEST = 5, 1_000_000, 100_000_000
RUNS = [
    *(("memory map", n, 1000) for n in (LARGEST // 10, LARGEST // 4, LARGEST // 2, LARGEST)),
    ("Dask array", LARGEST, 1000),
    ("memory map", LARGEST, None),
]


def read(path: Path, index: int) -> np.ndarray:
    return np.fromfile(path, count=CHUNK * DIM, offset=8 * CHUNK * DIM * index).reshape(-1, DIM)


def source(kind: str, path: Path, n: int) -> object:
    if kind == "Dask array":
        import dask
        import dask.array

        dask.config.set(scheduler="synchronous")
        blocks = (dask.delayed(read)(path, index) for index in range(n // CHUNK))
        return dask.array.concatenate(
            [dask.array.from_delayed(b, (CHUNK, DIM), float) for b in blocks]
        )
    mapped = np.memmap(path, float, "r", shape=(n, DIM))
    return np.asarray(mapped) if kind == "in memory" else mapped


def run(kind: str, path: Path, n: int, max_count: int | None) -> str:
    points = source(kind, path, n)
    start = time.process_time()
    model = us.paving.histogram(points, max_count)
    seconds = time.process_time() - start
    kilobytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    digest = hashlib.sha256(model.tree.depth.tobytes() + model.tree.count.tobytes()).hexdigest()
    return (
        f"| {kind} | {n:,} | {model.max_count}{'' if max_count else ' (chosen)'} "
        f"| {model.n_leaves:,} | {seconds:.1f} | {seconds / n * 1e9:.0f} "
        f"| {kilobytes * 1024 / 1e6:.0f} | {digest[:8]} |"
    )


def main() -> None:
    us.paving.histogram([np.random.default_rng(0).normal(size=(3 * CHUNK, DIM))], 100)  # compiles
    print("| source | n | max_count | leaves | CPU s | ns a point | peak MB | the tree's digest |")
    print("|" + " --- |" * 8)
    with tempfile.TemporaryDirectory() as folder:
        path, rng = Path(folder) / "points", np.random.default_rng(0)
        with path.open("wb") as file:
            for _ in range(LARGEST // CHUNK):
                rng.standard_normal((CHUNK, DIM)).tofile(file)
        for kind, n, max_count in RUNS + [("in memory", LARGEST, 1000)] * ("--check" in sys.argv):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                print(pool.submit(run, kind, path, n, max_count).result(), flush=True)


if __name__ == "__main__":
    main()
