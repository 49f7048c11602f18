"""Densities on the unit interval from score coefficients: clipped series and MaxEnt."""

import numpy as np

from unistat.core.exponential import match_moments
from unistat.core.types import FloatArray


def nearest_density(values: FloatArray, mass: FloatArray) -> FloatArray:
    """The density nearest in L2 to a series with mean 1: lower it, and cut it off at zero."""
    order = np.argsort(-values)
    shifts = (np.cumsum((values * mass)[order]) - 1) / np.cumsum(mass[order])
    return np.maximum(values - shifts.max(), 0.0)


def maxent_density(scores: FloatArray, mass: FloatArray, means: FloatArray, n: int) -> FloatArray:
    """The flattest density on cells under which the scores (rows) have the given means.

    A penalty far below sampling error keeps it finite when no density has those means.
    """
    if not len(means):
        return np.ones(len(mass))
    penalty = np.eye(len(means)) * 1e-3 / n
    features = np.ascontiguousarray(scores)
    fit = match_moments(features, np.log(mass), means, penalty, np.zeros(len(means)), 1e-12)
    return fit.mass / mass
