"""What a new process pays: wall seconds for an import, a first fit and the commands."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

SAMPLE = "import numpy as np; x, y = np.random.default_rng(0).normal(size=(2, 1000)); "
PEER = SAMPLE + "from scipy.stats import gaussian_kde; gaussian_kde(x)(x)"
CALLS = {
    "density.fit": "us.density.fit(x).pdf(x)",
    "density.nmem": "us.density.nmem(x, rng=0)",
    "lp.independence": "us.lp.independence(x, y)",
    "lp.copula": "us.lp.copula(x, y)",
    "sqr.goodness_of_fit": "us.sqr.goodness_of_fit(1 / (1 + np.exp(x)))",
    "paving.histogram": "us.paving.histogram(np.c_[x, y], 20).pdf([0, 0])",
    "paving.fit": "us.paving.fit(np.c_[x, y], 0).pdf([0, 0])",
}


def seconds(*arguments: str, **environment: str) -> float:
    start = time.perf_counter()
    command = [sys.executable, *arguments]
    subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - start


def mixed_table(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    z = rng.normal(size=n)
    frame = pd.DataFrame({f"v{i}": (z * (i % 3) + rng.standard_t(2 + i, n)) for i in range(26)})
    frame = frame.round(3).mask(rng.random(frame.shape) < 0.03)
    return frame.assign(
        day=pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 1000, n), "D"),
        cost=np.where(rng.random(n) < 0.8, 0, np.exp(5 + z).round(2)),
        region=rng.choice(list("ABCDEFGHIJKL"), n),
        flag=z > 1,
    )


def main() -> None:
    peer = min(seconds("-c", PEER) for _ in range(4))
    bare = min(seconds("-c", "import unistat") for _ in range(4))
    print(f"Importing SciPy and running one KDE takes {peer:.2f} s.\n")
    print("| new process | first ever, compiling (s) | later (s) | later, over SciPy's |")
    print("| --- | --- | --- | --- |")
    print(f"| `import unistat` | | {bare:.2f} | {bare / peer:.2f} |")
    for name, call in CALLS.items():
        with tempfile.TemporaryDirectory() as cache:
            code = f"{SAMPLE}import unistat as us; {call}"
            cold, *warm = (seconds("-c", code, NUMBA_CACHE_DIR=cache) for _ in range(3))
        print(f"| `{name}` | {cold:.1f} | {min(warm):.2f} | {min(warm) / peer:.2f} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        mixed_table(100_000).to_csv(file := Path(folder, "table.csv"), index=False)
        taken = seconds("-m", "unistat", "explore", str(file), "--out", f"{folder}/out")
    print(f"\n`unistat explore` on a CSV file of 100,000 × 30 mixed cells takes {taken:.0f} s.")


if __name__ == "__main__":
    main()
