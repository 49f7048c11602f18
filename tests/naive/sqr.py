"""The 2019 paper's formulas, and the test's statistics, written out one term at a time."""

import itertools
import math

import numpy as np
from scipy import special, stats


def z(r, ranks, n):
    mu = ranks / (n + 1)
    return (r - mu) / np.sqrt(mu * (1 - mu) / (n + 2))


def anderson_darling(r, ranks, n):
    return np.mean((1 - 2 * ranks) * (np.log(r) + np.log(1 - r[::-1])))


def log_likelihood(r, ranks, n):
    return np.mean(stats.beta.logpdf(r, ranks, n + 1 - ranks))


def slr(r, first, second, block):
    return np.mean(np.log(np.diff(r[first : first + block]) / np.diff(r[second : second + block])))


def rmslr(r):
    count = math.isqrt(len(r))
    block = len(r) // count
    starts = [j * (len(r) - block) // (count - 1) for j in range(count)]
    return np.sqrt(
        np.mean([slr(r, i, j, block) ** 2 for i, j in itertools.combinations(starts, 2)])
    )


def raw_score(sample, name, indices=None):
    n = len(sample)
    ranks = (np.arange(n) if indices is None else indices) + 1
    r, mu = np.sort(sample)[ranks - 1], ranks / (n + 1)
    if name == "AD":
        return anderson_darling(r, ranks, n) - anderson_darling(mu, ranks, n)
    if name == "LL":
        return -2 * (log_likelihood(r, ranks, n) - log_likelihood(mu, ranks, n))
    if name == "VAR":
        return np.mean(z(r, ranks, n) ** 2)
    if name == "RMSLR":
        return rmslr(r)
    p = float(name[1:])
    return np.mean(np.abs(z(r, ranks, n)) ** p) ** (1 / p)


def exact_mean(name, n):
    k = np.arange(1, n + 1)
    gap = special.digamma(k) - special.digamma(n + 1) - np.log(k / (n + 1))
    return -2 * np.mean((2 * k - 1 if name == "AD" else 2 * k - 2) * gap)


def features(u):
    """Rows of centred features of unit variance (the waves nearly so)."""
    waves = np.arange(1, 65)[:, None]
    return np.vstack(
        [
            special.logit(u) / stats.logistic.std(),
            (-np.log(u * (1 - u)) - 2) / math.sqrt(4 - math.pi**2 / 3),
            *(math.sqrt(2 * j + 1) * special.eval_sh_legendre(j, u) for j in range(1, 11)),
            math.sqrt(2) * (np.cos(math.pi * waves * (u - 0.5)) - np.sinc(waves / 2)),
            math.sqrt(2) * np.sin(math.pi * waves * (u - 0.5)),
        ]
    )


def components(u):
    n = len(u)
    sums = features(u).sum(axis=1) / math.sqrt(n)
    edges = np.r_[0, u, 1]
    widths = [
        w for w in (1, 2, 3, 4, 6, 9, 13, 19, 28, 42, 63, 94, 141, 211, 316) if 2 * w <= n + 1
    ]

    def log_ratio(share, k):
        return stats.binom.logpmf(k, n + 1, k / (n + 1)) - stats.binom.logpmf(k, n + 1, share)

    def scan(pick, w):
        return np.exp(log_ratio(pick(edges[w:] - edges[:-w]), w)) * w / (n + 1)

    ends = [np.exp(log_ratio(u[w - 1], w)) + np.exp(log_ratio(1 - u[-w], w)) for w in widths]
    distance = 2 * np.mean(log_ratio(u, np.arange(1, n + 1)))
    power = (sums[12:76] ** 2 + sums[76:] ** 2) / 2
    return [
        distance,
        abs(sums[0]),
        sums[1],
        -sums[1],
        np.linalg.norm(sums[2:6]),
        np.linalg.norm(sums[2:12]),
        np.log(np.sum(np.exp(power[3:]) / np.arange(12, 73))),
        np.log(np.mean([scan(min, w) * w / (w + 4) * (w > 1) for w in widths])),
        np.log(np.mean([scan(max, w) for w in widths])),
        np.log(np.average(ends, weights=1 / (4 + np.arange(len(widths))))),
        -np.log(distance),
    ]
