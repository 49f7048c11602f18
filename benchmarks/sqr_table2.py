"""The time and memory of Table 2 at the paper's 10,000 trials, on two workers.

python benchmarks/sqr_table2.py
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pandas as pd
import psutil

import unistat as us

# Read in a process of its own, so that the notebook machinery is no part of the memory measured.
READ_DEFAULTS = """
import json
from unistat.lab.notebooks import find
print(json.dumps({name: p.profiles["quick"] for name, p in find("decoys").parameters.items()}))
"""


def table_2(defaults: dict[str, Any]) -> pd.Series:
    decoys = {name: us.sqr.decoy(name, **defaults[name]) for name in us.sqr.DECOYS}
    table = us.sqr.compare_scores(decoys, [5_000, 20_000, 100_000], trials=10_000)
    return table.set_index(["decoy", "n", "score"]).auc


def main() -> None:
    defaults = json.loads(subprocess.check_output([sys.executable, "-c", READ_DEFAULTS]))
    start, peak, cpu = time.perf_counter(), 0, {}
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(1) as pool:
        os.environ.update(UNISTAT_WORKERS="2", UNISTAT_CACHE=cache)
        job = pool.submit(table_2, defaults)
        while not job.done():
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
                cpu |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
            time.sleep(0.2)
    miss = (job.result() - us.sqr.published_aucs()).abs().max()
    print("| wall seconds | CPU seconds | peak MB, all processes | largest AUC error |")
    print("| --- | --- | --- | --- |")
    seconds = time.perf_counter() - start
    print(f"| {seconds:.0f} | {sum(cpu.values()):.0f} | {peak / 1e6:.0f} | {miss:.3f} |")


if __name__ == "__main__":
    main()
