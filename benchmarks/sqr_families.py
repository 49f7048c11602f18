"""The test of a family that is fitted numerically: its speed beside SciPy's, and its size.

    python benchmarks/sqr_families.py [TRIALS]

Speeds are in CPU time on one core, for 99 refits each. The default of 200 trials for each size, of
19 refits each, takes about two minutes in all.
"""

import os
import warnings
from collections.abc import Iterator

import numpy as np
from pipe_table import header, print_lines
from scipy import stats
from timing import race

import unistat as us

CASES = [
    (stats.t, (4,), {}),
    (stats.beta, (2, 3), {}),
    (stats.beta, (2, 3), {"loc": 0, "scale": 1}),
    (stats.gamma, (4,), {}),
    (stats.gamma, (0.6,), {}),
    (stats.gamma, (4,), {"loc": 0}),
    (stats.weibull_min, (1.7,), {}),
    (stats.weibull_min, (1.7,), {"loc": 0}),
    (stats.genextreme, (-0.15,), {}),
    (stats.genpareto, (0.2,), {"loc": 0}),
    (stats.gumbel_r, (), {}),
]


def ours(x: np.ndarray, family: stats.rv_continuous, known: dict, refits: int) -> float:
    fixed = {f"f{name}": value for name, value in known.items()}
    return us.sqr.goodness_of_fit(x, family, resamples=refits, **fixed).pvalue


def lead(x: np.ndarray, family: stats.rv_continuous, known: dict) -> str:
    best = race(
        {
            "ours": lambda: ours(x, family, known, 99),
            "peer": lambda: stats.goodness_of_fit(family, x, known_params=known, n_mc_samples=99),
        },
        rounds=2,
        budget=1,
    )
    return f"{1e3 * best['ours']:.0f} | {best['peer'] / best['ours']:.1f}"


def tables(trials: int) -> Iterator[str]:
    warnings.simplefilter("ignore")  # from SciPy's optimisers
    os.environ["UNISTAT_WORKERS"] = "1"
    rng = np.random.default_rng(0)
    ours(rng.normal(size=50), stats.logistic, {}, 19)
    speeds = "ms, n = 100", "times as fast", "ms, n = 2,000", "times as fast"
    yield header("family", "fixed", *speeds, "size, n = 100", "mean p")
    for family, shapes, known in CASES:
        truth = family(*shapes)
        leads = [lead(truth.rvs(n, random_state=rng), family, known) for n in (100, 2000)]
        p = np.array([ours(x, family, known, 19) for x in truth.rvs((trials, 100), rng)])
        size = f"{np.mean(p <= 0.05):.3f} | {p.mean():.2f}"
        call = f"{family.name}({', '.join(map(str, shapes))})"
        yield f"| {call} | {', '.join(known)} | {' | '.join(leads)} | {size} |"


if __name__ == "__main__":
    print_lines(tables, 200)
