"""The time and memory of the decoys' notebook, with Table 2 at the paper's 10,000 trials.

python benchmarks/sqr_table2.py
"""

import contextlib
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(sys.executable).with_name("unistat")
        command = [
            program,
            "reproduce",
            "decoys",
            "--profile",
            "paper",
            "--out",
            f"{folder}/report",
        ]
        settings = {"UNISTAT_WORKERS": "2", "UNISTAT_CACHE": f"{folder}/cache"}
        start, peak = time.perf_counter(), 0
        with psutil.Popen(command, env=os.environ | settings, stdout=sys.stderr) as run:
            while run.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    family = [run, *run.children(recursive=True)]
                    peak = max(peak, sum(process.memory_info().rss for process in family))
                time.sleep(0.2)
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, command)
    cpu = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    print("| wall seconds, two workers | CPU seconds | peak MB, all processes |")
    print("| --- | --- | --- |")
    print(f"| {time.perf_counter() - start:.0f} | {cpu:.0f} | {peak / 1e6:.0f} |")


if __name__ == "__main__":
    main()
