"""Side-by-side timing, shared by the benchmarks."""

import math
import time
import timeit
from collections.abc import Callable, Mapping

from threadpoolctl import threadpool_limits


def race(
    runners: Mapping[str, Callable[[], object]],
    *,
    rounds: int = 5,
    budget: float = 10.0,
    least: int = 1,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, float]:
    """Each runner's best seconds on one BLAS thread; CPU seconds, unless `clock` is another.

    The runners take turns, so that a busy machine slows them alike. The first round warms them
    up. A runner drops out once it has used `budget` seconds and has run `least` times.
    """
    best = dict.fromkeys(runners, math.inf)
    spent = dict.fromkeys(runners, 0.0)
    with threadpool_limits(1):
        for done in range(rounds + 1):
            for name, run in runners.items():
                if spent[name] < budget or done < least:
                    seconds = timeit.Timer(run, timer=clock).timeit(1)  # no garbage collection
                    best[name] = min(best[name], seconds)
                    spent[name] += seconds
    return best
