"""How often the two tests reject a true model at the 5% and 1% levels.

    python benchmarks/sqr_size.py [SCALE] [WORD]

SCALE multiplies the trial counts, and WORD keeps the cases that mention it. Takes about ten
minutes on one core.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import unistat as us

Case = Callable[[np.random.Generator], Any]
NORMAL = stats.norm()


def given(model: Any, n: int, record: Callable[[Any], Any] = np.asarray) -> Case:
    return lambda rng: us.sqr.goodness_of_fit(record(model.rvs(n, random_state=rng)), model)


def fitted(truth: Any, n: int, fit: Callable[[Any], Any], decimals: int = 15) -> Case:
    def case(rng: np.random.Generator) -> Any:
        x = truth.rvs(n, random_state=rng).round(decimals)
        return us.sqr.goodness_of_fit(x, fit(x), resamples=39 if fit is us.density.fit else 99)

    return case


def pair(model: Any, n: int, m: int) -> Case:
    return lambda rng: us.sqr.two_sample(*np.split(model.rvs(n + m, random_state=rng), [n]))


def histogram(x: np.ndarray) -> Any:
    return stats.rv_histogram(np.histogram(x, 12), density=False)


def two_digits(x: np.ndarray) -> np.ndarray:
    return np.array([float(f"{value:.2g}") for value in x])


CASES: dict[str, tuple[Case, int]] = {
    **{f"normal, n = {n}": (given(NORMAL, n), 10_000) for n in (5, 7, 13, 50, 300, 1500)},
    "normal, n = 20,000": (given(NORMAL, 20_000), 5000),
    "normal, n = 300,000": (given(NORMAL, 300_000), 2000),
    **{
        f"rounded to {10.0**-d:g}, n = {n}": (given(NORMAL, n, lambda x, d=d: x.round(d)), 3000)
        for d, n in ((1, 5), (1, 20), (0, 100), (2, 100), (1, 1000), (3, 1000))
    },
    "lognormal to 2 digits, n = 500": (given(stats.lognorm(1), 500, two_digits), 3000),
    "exponential rounded to 1, n = 300": (given(stats.expon(), 300, np.round), 3000),
    **{
        f"ages by {rule.__name__}, n = {n}": (given(stats.gamma(9, scale=4), n, rule), 3000)
        for rule in (np.floor, np.rint)
        for n in (100, 1000, 10_000)
    },
    "float32, n = 20,000": (given(NORMAL, 20_000, np.float32), 2000),
    **{f"discrete Poisson(3), n = {n}": (given(stats.poisson(3), n), 3000) for n in (5, 30, 1000)},
    "discrete geometric(0.01), n = 200": (given(stats.geom(0.01), 200), 3000),
    "discrete Zipf(2.5), n = 300": (given(stats.zipf(2.5), 300), 3000),
    "discrete die, n = 60": (given(stats.randint(1, 7), 60), 3000),
    "fitted normal family, n = 5": (fitted(NORMAL, 5, lambda x: stats.norm), 2000),
    "fitted normal, frozen, n = 100": (
        fitted(NORMAL, 100, lambda x: stats.norm(*stats.norm.fit(x))),
        2000,
    ),
    "fitted normal, to 0.1, n = 100": (fitted(NORMAL, 100, lambda x: stats.norm, 1), 1000),
    "fitted normal, to 1, n = 1,000": (
        fitted(stats.norm(0.3, 0.8), 1000, lambda x: stats.norm, 0),
        1000,
    ),
    "fitted Laplace, to 1, n = 300": (
        fitted(stats.laplace(0.4, 2), 300, lambda x: stats.laplace, 0),
        1000,
    ),
    "fitted exponential, to 1, n = 300": (
        fitted(stats.expon(2.3, 3), 300, lambda x: stats.expon, 0),
        1000,
    ),
    "fitted exponential family, n = 50": (fitted(stats.expon(), 50, lambda x: stats.expon), 2000),
    "fitted default density, n = 100": (fitted(stats.gamma(3), 100, us.density.fit), 400),
    "fitted Poisson, n = 100": (
        fitted(stats.poisson(3), 100, lambda x: stats.poisson(x.mean())),
        500,
    ),
    **{
        f"two normal samples, {n} and {m}": (pair(NORMAL, n, m), 3000)
        for n, m in ((5, 5), (10, 15), (100, 100), (8, 2000), (1000, 300))
    },
    "two Poisson(2) samples, 40 and 300": (pair(stats.poisson(2), 40, 300), 3000),
    "two Bernoulli samples, 200 and 300": (pair(stats.bernoulli(0.3), 200, 300), 3000),
    **{
        f"two normal samples, {n} and {m}": (pair(NORMAL, n, m), 10_000)
        for n, m in ((20, 20), (23, 38), (65, 65), (25, 2500), (400, 470), (4000, 30_000))
    },
    "two samples of 150 whole numbers, 300 and 400": (pair(stats.randint(0, 150), 300, 400), 5000),
    "two Poisson(2,000) samples, 1,000 each": (pair(stats.poisson(2000), 1000, 1000), 5000),
    **{
        f"rounded to 0.025, n = {n}": (given(NORMAL, n, lambda x: np.rint(40 * x) / 40), 5000)
        for n in (60, 3000)
    },
    "fitted histogram, n = 200": (fitted(stats.uniform(), 200, histogram), 1000),
    "fitted default density, normal, n = 500": (fitted(NORMAL, 500, us.density.fit), 400),
    "fitted default density, lognormal, n = 300": (
        fitted(stats.lognorm(0.8), 300, us.density.fit),
        400,
    ),
    "fitted normal, to 0.1, n = 12": (fitted(NORMAL, 12, lambda x: stats.norm, 1), 1000),
    "fitted normal, to 0.001, n = 200": (fitted(NORMAL, 200, lambda x: stats.norm, 3), 1000),
    "fitted uniform, to 0.01, n = 200": (
        fitted(stats.uniform(0.123, 1.4), 200, lambda x: stats.uniform, 2),
        1000,
    ),
    "fitted exponential, to 0.1, n = 100": (
        fitted(stats.expon(2.33, 3), 100, lambda x: stats.expon, 1),
        1000,
    ),
    "fitted negative binomial, n = 200": (
        fitted(stats.nbinom(3, 0.4), 200, lambda x: stats.nbinom),
        500,
    ),
    "angles, n = 100": (given(stats.vonmises(1, loc=2), 100), 3000),
}


def main(scale: float, word: str) -> None:
    print("| case | trials | at 5% | its standard error | at 1% | too good, at 5% |")
    print("| --- " * 6 + "|")
    for index, (name, (case, trials)) in enumerate(CASES.items()):
        if word in name:
            rng, count = np.random.default_rng([5, index]), max(1, round(scale * trials))
            results = (case(rng) for _ in range(count))
            p, close = np.array([(r.pvalue, r.too_good_pvalue) for r in results]).T
            shares = (
                np.mean(p <= 0.05),
                np.sqrt(0.0475 / count),
                np.mean(p <= 0.01),
                np.mean(close <= 0.05),
            )
            print(
                f"| {name} | {count:,} | " + " | ".join(f"{s:.1%}" for s in shares) + " |",
                flush=True,
            )


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 1.0, sys.argv[2] if len(sys.argv) > 2 else "")
