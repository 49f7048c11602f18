"""NMEM written out one trial at a time, in double precision."""

import math
from itertools import pairwise

import numpy as np
from numpy.polynomial.chebyshev import chebval

import unistat as us


def nodes(t, n):
    k = min(1500, math.floor(200 + n / 200))
    stride, widest = max(1, len(t) // (k - 1)), 2 / (k - 1)
    edges = sorted({-1.0, 1.0, *(t[rank - 1] for rank in range(stride, len(t) + 1, stride))})
    found = [-1.0]
    for left, right in pairwise(edges):
        found += list(np.linspace(left, right, math.floor((right - left) / widest) + 2)[1:])
    return np.array(found)


def trial_cdf(multipliers, edges, t):
    ends = np.exp(chebval(edges, multipliers))
    middles = np.exp(chebval((edges[:-1] + edges[1:]) / 2, multipliers))
    below = np.append(0, np.cumsum(np.diff(edges) * (ends[:-1] + 4 * middles + ends[1:])))
    return np.interp(t, edges, below / below[-1])


def scores(r, as_if, name):
    """The objective and the stopping score of a partition r, for all scores but CS."""
    k = us.sqr.partition(as_if, len(r)) + 1
    mu = k / (as_if + 1)
    z = (r - mu) * np.sqrt((as_if + 2) / (mu * (1 - mu)))

    def standard(name):
        if name in ("VAR", "S4"):
            raw = np.mean(z**2) if name == "VAR" else np.mean(z**4) ** 0.25
        else:
            extra = 1 if name == "AD" else 0
            left, right = 2 * (k - 1) + extra, 2 * (as_if - k) + extra
            raw = -np.mean(left * np.log(r / mu) + right * np.log((1 - r) / (1 - mu)))
        mean, sd = us.sqr.correction(name, as_if, partition=len(r))
        return (raw - mean) / sd

    return abs(standard(name)), standard("VAR" if name == "S4" else name)


def search(t, name, rng, *, rescale_every=31):
    """The multipliers, with the step sizes set afresh every `rescale_every` trials."""
    n, edges = len(t), nodes(t, len(t))
    if abs(scores((t + 1) / 2, n, name)[1]) < 0.66:
        return np.zeros(1)
    sizes = [*(size for size in 2 ** np.arange(10, 30) + 1 if size < n), n]
    stages = [(sizes[0], m) for m in sizes] + [(p, n) for p in sizes[1:]]
    best, target, reference, stalls = np.zeros(2), 0.66, math.inf, 0
    for size, as_if in stages:
        points = t[us.sqr.partition(n, size)]
        c = 1 if as_if == sizes[0] else math.sqrt(size / (as_if * len(best)))
        while True:
            record, stop = scores(trial_cdf(best, edges, points), as_if, name)
            if abs(stop) < target:
                break
            for count, normals in enumerate(rng.standard_normal((434, len(best) - 1))):
                if count % rescale_every == 0:
                    spread = 0.1 * c / math.sqrt(2) ** (count // 31) * (1 + 0.1 * abs(best)) / 2
                trial = best + spread * np.append(0, normals)
                objective, trial_stop = scores(trial_cdf(trial, edges, points), as_if, name)
                if objective < record:
                    best, record, stop = trial, objective, trial_stop
                    if abs(stop) < target:
                        break
            if abs(stop) < target:
                break
            if abs(record - reference) < 0.1 * reference:
                stalls += 1
            else:
                reference, stalls = record, 0
            if stalls >= 7:
                target = max(target, abs(stop)) if stop < 1.96 else target
                break
            best = np.append(best, np.zeros(1 if len(best) < 5 else 2))
    return best
