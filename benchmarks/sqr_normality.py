"""The test of normality beside Shapiro–Wilk and Anderson–Darling, at the 5% level.

    python benchmarks/sqr_normality.py [TRIALS]

The usual alternatives are skew, heavy and short tails, and contamination. The local ones are bumps,
gaps and ripples, each sized until Anderson–Darling has power 0.2. The shares of the level were
chosen with the "design" alternatives in view. "Least" is the ratio on our worst single alternative.
"""

from collections.abc import Iterator

import numpy as np
from pipe_table import header, print_lines
from scipy import stats
from sqr_alternatives import DESIGN, HELD_OUT, Draw, mixture, thinned
from sqr_power import LEVEL, Test, fitted_normal, power, sized
from timing import race

import unistat as us


def of(law: stats.rv_continuous) -> Draw:
    return lambda rng, n, _: law.rvs(n, random_state=rng)


def contaminated(share: float, mean: float, sd: float) -> Draw:
    return lambda rng, n, _: mixture(lambda rng, n: rng.normal(mean, sd, n))(rng, n, share)


USUAL = {
    "design": [
        *map(of, [stats.gamma(4), stats.lognorm(0.3), stats.skewnorm(3), stats.weibull_min(2)]),
        *map(of, [stats.t(5), stats.laplace(), stats.logistic(), stats.uniform()]),
        *[of(stats.beta(2, 2)), contaminated(0.05, 0, 3), contaminated(0.07, 3, 1)],
        *map(of, [stats.chi2(12), stats.halfnorm(), stats.beta(6, 2), stats.loggamma(2)]),
        *map(of, [stats.t(4), stats.hypsecant(), stats.gennorm(4), stats.truncnorm(-1.5, 1.5)]),
        *[contaminated(0.03, 0, 5), contaminated(0.2, 2.5, 1), contaminated(0.2, 0, 2.5)],
    ],
    "held out": [
        *map(of, [stats.chi2(5), stats.gumbel_r(), stats.beta(2, 5), stats.invgauss(0.12)]),
        *map(of, [stats.t(3), stats.t(7), stats.tukeylambda(0.6), stats.beta(1.3, 1.3)]),
        *[contaminated(0.1, 0, 3), contaminated(0.04, 4, 1), contaminated(0.1, -2, 2)],
    ],
}
LOCAL = {
    "design": [
        *(DESIGN[k] for k in ("narrow bump", "wide bump", "gap", "slow ripple", "fast ripple")),
        *(HELD_OUT[k] for k in ("spike", "claw", "heaping", "dent", "chirp")),
    ],
    "held out": [
        mixture(lambda rng, n: rng.normal(1.1, 0.08, n)),
        mixture(lambda rng, n: rng.choice([-0.5, 0.9], n) + rng.normal(0, 0.05, n)),
        thinned(lambda u, s: 1.0 * (np.abs(u - 0.75) < 0.2 * s)),
        thinned(lambda u, s: s * np.sin(6 * np.pi * u + 1) ** 2),
        thinned(lambda u, s: s * np.sin(9 * np.pi * u + 2) ** 2),
    ],
}


def ours(x: np.ndarray, _: object = None) -> bool:
    return us.sqr.goodness_of_fit(x, stats.norm).pvalue <= LEVEL


def shapiro(x: np.ndarray, _: object = None) -> bool:
    return stats.shapiro(x).pvalue <= LEVEL


def ratios(peer: Test, groups: list[list[tuple[Draw, float]]], n: int, trials: int) -> str:
    """Our mean power over the peer's in each group, and the least ratio on any one alternative."""
    powers = [
        np.array([[power(test, *case, n, trials, 3) for test in (ours, peer)] for case in group]).T
        for group in groups
    ]
    least = min((mine / theirs).min() for mine, theirs in powers)
    means = [f"{mine.sum() / theirs.sum():.3f}" for mine, theirs in powers]
    return " | ".join([*means, f"{least:.2f}"])


def tables(trials: int) -> Iterator[str]:
    yield header("alternatives", "peer", "n", "ratio of mean power, design", "held out", "least")
    for n in (25, 50, 150):
        usual = [[(draw, 0.0) for draw in draws] for draws in USUAL.values()]
        yield f"| usual | Shapiro–Wilk | {n} | {ratios(shapiro, usual, n, trials)} |"
    for n in (50, 150, 500):
        peer = fitted_normal(n)[0]
        local = [[(draw, sized(peer, draw, n, 0.2)) for draw in draws] for draws in LOCAL.values()]
        yield f"| local | Anderson–Darling | {n} | {ratios(peer, local, n, trials)} |"
    yield header("n", "rounded to", "CPU time over Shapiro–Wilk's")
    for n, decimals in ((50, 15), (500, 15), (5000, 15), (100, 2), (100, 1), (100, 0)):
        x = np.random.default_rng(0).normal(size=n).round(decimals)
        best = race({"ours": lambda x=x: ours(x), "peer": lambda x=x: shapiro(x)}, rounds=20)
        step = f"{10**-decimals} sd" * (decimals < 15)
        yield f"| {n} | {step} | {best['ours'] / best['peer']:.1f} |"


if __name__ == "__main__":
    print_lines(tables, 400)
