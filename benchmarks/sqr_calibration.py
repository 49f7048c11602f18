"""The size of `calibration`, and its power beside Kolmogorov–Smirnov's on the same quantiles.

    python benchmarks/sqr_calibration.py [TRIALS]

The level is 5%. Each fault is run at n = 100 and, at about half the strength, at n = 500. Sizes
take five times as many trials. The default of 400 takes about a minute.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
import statsmodels.api as sm
from pipe_table import header, print_lines
from scipy import stats
from scipy.special import expit

import unistat as us
from unistat._core.types import FloatArray

Rng = np.random.Generator
Rows = tuple[FloatArray, object]
Case = Callable[[Rng, FloatArray, float], Rows]
"""Outcomes and their predictions, from a predictor x and the strength s of a fault."""


def normal(noise: Callable[[Rng, int, float], FloatArray]) -> Case:
    return lambda rng, x, s: (x + noise(rng, len(x), s), stats.norm(x))


def counts(draw: Callable[[Rng, FloatArray, float], FloatArray], level: float = 1.2) -> Case:
    def case(rng: Rng, x: FloatArray, s: float) -> Rows:
        means = np.exp(level + x / 2)
        return draw(rng, means, s), stats.poisson(means)

    return case


def fitted(case: Case, family: sm.families.Family) -> Case:
    def refitted(rng: Rng, x: FloatArray, s: float) -> Rows:
        y = case(rng, x, s)[0]
        return y, sm.GLM(y, sm.add_constant(x), family).fit().get_distribution()

    return refitted


def ensemble(members: int) -> Case:
    def case(rng: Rng, x: FloatArray, s: float) -> Rows:
        draws = x[:, None] + rng.normal(size=(len(x), members))
        return x + (1 + 0.25 * s) * rng.normal(size=len(x)), draws

    return case


def rain(rng: Rng, x: FloatArray, s: float) -> Rows:
    wet = np.maximum(x[:, None] + rng.normal(size=(len(x), 51)), 0) ** 2
    return (wet[:, 0] * (rng.random(len(x)) > 0.25 * s)).round(1), wet[:, 1:]


def binary(rng: Rng, x: FloatArray, s: float) -> Rows:
    return rng.random(len(x)) < expit(2 * x * (1 - s / 2)), stats.bernoulli(expit(2 * x))


def positive(rng: Rng, x: FloatArray, s: float) -> Rows:
    shape = 4 / (1 + 0.5 * s)
    return rng.gamma(shape, np.exp(x) / shape), stats.gamma(4, scale=np.exp(x) / 4)


def clumped(rng: Rng, means: FloatArray, s: float) -> FloatArray:
    return rng.poisson(means * rng.gamma(7 / s, s / 7, len(means)) if s else means)


def inflated(rng: Rng, means: FloatArray, s: float) -> FloatArray:
    return rng.poisson(means) * (rng.random(len(means)) > 0.08 * s)


def regular(rng: Rng, means: FloatArray, s: float) -> FloatArray:
    trials = np.ceil(means / (0.4 * s)).astype(int)
    return rng.binomial(trials, means / trials)


def student(rng: Rng, n: int, s: float) -> FloatArray:
    df = 2 + 2 / s if s else 1e9
    return rng.standard_t(df, n) * math.sqrt(1 - 2 / df)


def skewed(rng: Rng, n: int, s: float) -> FloatArray:
    return (rng.gamma(8 / s**2, size=n) - 8 / s**2) * s / math.sqrt(8)


FAULTS: dict[str, Case] = {
    "bias": normal(lambda rng, n, s: rng.normal(0.27 * s, 1, n)),
    "too narrow": normal(lambda rng, n, s: rng.normal(0, 1 + 0.22 * s, n)),
    "too wide": normal(lambda rng, n, s: rng.normal(0, 1 - 0.19 * s, n)),
    "heavy tails": normal(student),
    "skew": normal(skewed),
    "counts, bias": counts(lambda rng, means, s: rng.poisson(means * (1 + 0.15 * s))),
    "counts, over-dispersed": counts(clumped),
    "counts, under-dispersed": counts(regular),
    "counts, excess zeros": counts(inflated),
    "gamma, wrong shape": positive,
    "binary, over-confident": binary,
    "20 members, too narrow": ensemble(20),
    "50 members of rain, too wet": rain,
    "fitted Poisson GLM, over-dispersed": fitted(counts(clumped), sm.families.Poisson()),
    "fitted line, heavy tails": fitted(normal(student), sm.families.Gaussian()),
}
TRUE: dict[str, Case] = {
    "normal": FAULTS["bias"],
    "normal, rounded": lambda rng, x, s: ((x + rng.normal(size=len(x))).round(), stats.norm(x)),
    "counts": counts(clumped),
    "rare counts": counts(clumped, -1.5),
    "binary": binary,
    "5 members": ensemble(5),
    "50 members of rain": rain,
    "fitted Poisson GLM": FAULTS["fitted Poisson GLM, over-dispersed"],
    "fitted line": FAULTS["fitted line, heavy tails"],
}


def rejected(case: Case, n: int, strength: float, trials: int) -> FloatArray:
    """How often we reject, and how often Kolmogorov–Smirnov does."""
    rng, limit = np.random.default_rng([n, trials]), stats.kstwo.isf(0.05, n)
    hits = np.zeros(2)
    for _ in range(trials):
        result = us.sqr.calibration(*case(rng, rng.normal(size=n), strength))
        distance = np.abs(result.residuals.r - (np.arange(n) + 0.5) / n).max() + 0.5 / n
        hits += result.pvalue <= 0.05, distance > limit
    return hits / trials


def tables(trials: int) -> Iterator[str]:
    yield header("fault", "ours, n = 100", "KS", "ours, n = 500", "KS")
    powers = []
    for name, fault in FAULTS.items():
        powers.append(np.r_[rejected(fault, 100, 1, trials), rejected(fault, 500, 0.45, trials)])
        yield f"| {name} | " + " | ".join(f"{p:.2f}" for p in powers[-1]) + " |"
    yield "| mean | " + " | ".join(f"{p:.3f}" for p in np.mean(powers, axis=0)) + " |"
    yield header("true model", "size, n = 100")
    for name, truth in TRUE.items():
        yield f"| {name} | {rejected(truth, 100, 0, 5 * trials)[0]:.3f} |"


if __name__ == "__main__":
    print_lines(tables, 400)
