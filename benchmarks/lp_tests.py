"""The level of `us.lp.independence`, and its power beside other tests at n = 200.

Run `python benchmarks/lp_tests.py`. The peers' critical values come from permuted samples, and
ours from its own p-values. No pattern here was used to choose the test's weights.
"""

from collections.abc import Callable

import numpy as np
from lp import header, row
from scipy import stats

import unistat as us

RNG = np.random.default_rng(20261)
N, POWER_TRIALS, LEVEL_TRIALS = 200, 300, 20_000

COLUMNS: dict[str, Callable[[int], np.ndarray]] = {
    "continuous": lambda n: RNG.normal(size=n),
    "five levels": lambda n: RNG.integers(5, size=n),
    "Poisson 0.5": lambda n: RNG.poisson(0.5, n),
    "90% zeros": lambda n: RNG.random(n) * (RNG.random(n) < 0.1),
    "binary 50%": lambda n: RNG.random(n) < 0.5,
    "binary 0.5%": lambda n: RNG.random(n) < 0.005,
    "Zipf labels": lambda n: np.minimum(RNG.zipf(1.7, n), 99).astype(str),
    "labels seen 3 times": lambda n: RNG.integers(n // 3, size=n).astype(str),
}
NULLS = [
    ("continuous", "continuous", 15),
    ("continuous", "continuous", 200),
    ("five levels", "five levels", 15),
    ("five levels", "five levels", 200),
    ("Poisson 0.5", "Poisson 0.5", 100),
    ("90% zeros", "continuous", 200),
    ("90% zeros", "90% zeros", 200),
    ("binary 50%", "binary 50%", 200),
    ("binary 0.5%", "binary 0.5%", 2000),
    ("Zipf labels", "Zipf labels", 200),
    ("labels seen 3 times", "continuous", 90),
]


def varying(kind: str, n: int) -> np.ndarray:
    while len(np.unique(column := COLUMNS[kind](n))) < 2:
        pass
    return column


def levels() -> None:
    header("x", "y", "n", "rejected at 5%", "at 0.1%")
    for x, y, n in NULLS:
        pairs = ((varying(x, n), varying(y, n)) for _ in range(LEVEL_TRIALS))
        pvalues = np.array([us.lp.independence(*pair).pvalue for pair in pairs])
        row(x, y, n, f"{np.mean(pvalues <= 0.05):.1%}", f"{np.mean(pvalues <= 0.001):.2%}")


def patterns() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    (u, w), (z, e, f) = RNG.random((2, N)), RNG.normal(size=(3, N))
    sign, scale = np.sign(w - 0.5), np.exp(0.45 * f)
    return {
        "line": (u, u + 1.5 * e),
        "fourth root": (u, u**0.25 + 0.8 * e),
        "threshold": (u, (u > 0.8) + 1.7 * e),
        "lower tail": (z, np.minimum(z + 0.5, 0) + 1.5 * e),
        "line with outliers": (u, u + 0.7 * e / f),
        "V": (z, np.abs(z) + 2.2 * e),
        "skewed parabola": (u, (u - 0.35) ** 2 + 0.45 * e),
        "cosine, 1.5 periods": (u, np.cos(3 * np.pi * u) + 2.3 * e),
        "sine, 8 periods": (u, np.sin(16 * np.pi * u) + e),
        "sawtooth": (u, 3 * u % 1 + 0.6 * e),
        "funnel": (u, e * (0.9 + u)),
        "shared volatility": (z * scale, e * scale),
        "two branches": (u, sign * np.sqrt(u) + 0.55 * e),
        "ellipse": (np.cos(2 * np.pi * u) + 0.3 * z, 2 * np.sin(2 * np.pi * u) + e),
        "three clusters": (np.floor(3 * w) + 0.5 * z, (np.floor(3 * w) == 1) + 1.1 * e),
        "15% identical": (z, np.where(w < 0.15, z, e)),
    }


def centred(matrix: np.ndarray) -> np.ndarray:
    means = matrix.mean(axis=0)
    return matrix - means - means[:, None] + means.mean()


def peers(x: np.ndarray, y: np.ndarray) -> list[float]:
    """Distance correlation, HSIC with the median bandwidth, Spearman, Chatterjee's xi and PhiK."""
    gaps = [np.abs(v[:, None] - v) for v in (x, y)]
    a, b = map(centred, gaps)
    k, m = (centred(np.exp(-0.5 * (gap / np.median(gap[::3, 1::3])) ** 2)) for gap in gaps)
    u, v = x.argsort().argsort(), y.argsort().argsort()
    counts = np.histogram2d(x, y, 10)[0]
    return [
        np.vdot(a, b) / np.sqrt(np.vdot(a, a) * np.vdot(b, b)),
        np.vdot(k, m) / np.sqrt(np.vdot(k, k) * np.vdot(m, m)),
        abs(np.corrcoef(u, v)[0, 1]),
        -np.abs(np.diff(v[x.argsort()])).sum(),
        # PhiK rises with this table's chi-square, which is far quicker to compute.
        stats.chi2_contingency(counts[counts.any(axis=1)][:, counts.any(axis=0)]).statistic,
    ]


def power() -> None:
    header("pattern", "ours", "distance correlation", "HSIC", "Spearman", "xi", "PhiK's chi-square")
    samples, table = [patterns() for _ in range(POWER_TRIALS)], []
    for name in samples[0]:
        pairs = [sample[name] for sample in samples]
        null = [peers(x, RNG.permutation(y)) for x, y in pairs * 3]
        found = np.array([peers(*pair) for pair in pairs]) > np.quantile(null, 0.95, axis=0)
        ours = np.mean([us.lp.independence(*pair).pvalue <= 0.05 for pair in pairs])
        table.append([ours, *found.mean(axis=0)])
        row(name, *(f"{value:.2f}" for value in table[-1]))
    means = np.mean(table, axis=0)
    row("**mean**", *(f"{value:.2f}" for value in means))
    row("**ours over theirs**", *(f"{value:.2f}" for value in means[0] / means))


if __name__ == "__main__":
    power()
    levels()
