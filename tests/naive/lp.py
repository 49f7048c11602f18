"""LP statistics written out slowly, from their definitions."""

import itertools
from fractions import Fraction

import numpy as np
from scipy import stats


def mid_distribution(sample, x):
    return np.array([np.mean(sample <= value) - np.mean(sample == value) / 2 for value in x])


def scores(sample, order):
    """Gram–Schmidt on powers of the mid-ranks, in exact arithmetic; a column for each score."""
    levels, codes, counts = np.unique(sample, return_inverse=True, return_counts=True)
    weights = np.array([Fraction(int(count), len(sample)) for count in counts])
    nodes = np.cumsum(weights) - weights / 2
    basis = []
    for degree in range(min(order + 1, len(levels))):
        new = nodes**degree
        for old in basis:
            new = new - old * (weights @ (new * old) / (weights @ (old * old)))
        basis.append(new)
    table = [new.astype(float) / float(weights @ (new * new)) ** 0.5 for new in basis[1:]]
    return np.array(table).T[codes]


def comoments(x, y, order):
    return scores(x, order).T @ scores(y, order) / len(x)


def gram(sample):
    """The test's weighted Gram matrix. Text is unordered."""
    n = len(sample)
    _, codes, counts = np.unique(sample, return_inverse=True, return_counts=True)
    if sample.dtype.kind == "U" and len(counts) > 2:
        features = (np.eye(len(counts))[codes] - counts / n) / np.sqrt(counts / n)
        weights = np.minimum(1, counts / min(np.sqrt(n), np.sort(counts)[-2]))
    else:
        features = scores(sample, 6)
        weights = np.minimum(1, 1.4 / np.arange(1, features.shape[1] + 1))
        weights *= np.minimum(1, np.sqrt(n) / (features**4).mean(axis=0))
        weights /= weights.max()
    return features * weights @ features.T / n


def statistic(x, y):
    return len(x) * np.sum(gram(x) * gram(y))


def permuted_statistics(x, y, draws=None):
    """The statistic under every permutation, or under some random ones."""
    n = len(x)
    if draws is None:
        orders = np.array(list(itertools.permutations(range(n))))
    else:
        orders = np.random.default_rng(0).random((draws, n)).argsort(axis=1)
    a, b = gram(x), gram(y)
    return np.array([n * np.vdot(a, b[order][:, order]) for order in orders])


def ranks(*columns):
    return np.column_stack([(stats.rankdata(c) - 0.5) / len(c) for c in columns])
