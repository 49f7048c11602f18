"""The time and memory of `lp.conditional` on a large simulated table, with its accuracy.

It needs Linux, and uses one thread. The table has 25 numbers and 5 categories, with interactions,
gaps and a skewed noise whose spread changes.

python benchmarks/conditional_large.py [--rows 1000000]
"""

import argparse
import resource
import time

import numpy as np
import pandas as pd
from pipe_table import markdown

import unistat as us


def draw(n: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({f"x{j}": rng.normal(size=n) for j in range(25)})
    for j in range(5):
        X[f"c{j}"] = pd.Categorical.from_codes(rng.integers(0, 8, n), list("abcdefgh"))
    level = np.sin(2 * X.x0) + X.x1 * X.x2 + X.x3 * (X.c0 == "a") + X.c1.cat.codes / 4
    y = level + np.exp(X.x4 / 3) * (rng.gamma(4, size=n) - 4) / 4
    return X.assign(x5=X.x5.mask(rng.random(n) < 0.1)), y.to_numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    us.lp.conditional(*draw(300, 0))  # loads the libraries and the compiled code
    X, y = draw(options.rows, 0)
    start = time.process_time()
    model = us.lp.conditional(X, y)
    row = {"table": f"{len(X):,} × 30", "CPU seconds to fit": round(time.process_time() - start)}
    row["peak GB, with the table"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    for n in (4000, 40_000):
        X, y = draw(n, 1)
        start = time.process_time()
        low, high = model.quantiles(X, [0.05, 0.95]).to_numpy().T
        row[f"µs a row to predict {n:,}"] = round((time.process_time() - start) / n * 1e6)
    row["90% cover"] = np.mean((low <= y) & (y <= high))
    print(markdown([row]))


if __name__ == "__main__":
    main()
