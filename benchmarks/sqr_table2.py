"""The time and memory of Table 2 at the paper's 10,000 trials, on two workers.

python benchmarks/sqr_table2.py
"""

import contextlib
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil

import unistat as us


def table_2() -> pd.Series:
    decoys = {name: us.sqr.decoy(name, "table 2") for name in us.sqr.DECOYS}
    table = us.sqr.compare_scores(decoys, [5_000, 20_000, 100_000], trials=10_000)
    return table.set_index(["decoy", "n", "score"]).auc


def main() -> None:
    start, peak, cpu = time.perf_counter(), 0, {}
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(1) as pool:
        os.environ.update(UNISTAT_WORKERS="2", UNISTAT_CACHE=cache)
        job = pool.submit(table_2)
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
