"""The moment-matching solver behind every exponential model."""

from typing import NamedTuple

import numpy as np
from numba import njit

from unistat.core.types import FloatArray

_MAX_STEPS = 100
_MAX_HALVINGS = 40


class Solution(NamedTuple):
    """A fitted exponential model on cells."""

    theta: FloatArray
    log_norm: float
    """Cell c has mass exp(log_base[c] + theta @ features[:, c] - log_norm)."""
    mass: FloatArray
    hessian: FloatArray
    """The features' covariance under the fit, plus the penalty."""
    objective: float
    """The penalised mean log-likelihood, less the part that log_base contributes."""
    converged: bool


@njit(cache=True, nogil=True)
def _evaluate(
    features: FloatArray,
    log_base: FloatArray,
    target: FloatArray,
    penalty: FloatArray,
    theta: FloatArray,
) -> tuple[FloatArray, float, float]:
    exponent = theta @ features + log_base
    top = exponent.max()
    mass = np.exp(exponent - top)
    total = mass.sum()
    log_norm = top + np.log(total)
    return mass / total, log_norm, theta @ (target - 0.5 * (penalty @ theta)) - log_norm


@njit(cache=True, nogil=True)
def match_moments(
    features: FloatArray,
    log_base: FloatArray,
    target: FloatArray,
    penalty: FloatArray,
    start: FloatArray,
    tolerance: float,
) -> Solution:
    r"""Tilt a base measure on cells until the features' means equal `target`.

    .. math:: \max_\theta\ \theta^\top t - \log\sum_c b_c e^{\theta^\top f_c}
              - \tfrac12\theta^\top P\theta

    `features` is (k, cells) and `penalty` is (k, k), both C-contiguous. Damped Newton steps run
    from `start` until they promise less than `tolerance`. A step takes O(k² cells) time.
    """
    theta = start.copy()
    mass, log_norm, objective = _evaluate(features, log_base, target, penalty, theta)
    converged = False
    for step in range(_MAX_STEPS + 1):
        mean = features @ mass
        centred = (features - mean.reshape(-1, 1)) * np.sqrt(mass)
        hessian = centred @ centred.T + penalty
        for j in range(len(theta)):
            hessian[j, j] = hessian[j, j] * (1 + 1e-11) + 1e-30  # keeps collinear terms solvable
        gradient = target - mean - penalty @ theta
        direction = np.linalg.solve(hessian, gradient)
        promise = gradient @ direction
        converged = bool(abs(promise) < 2 * tolerance)
        if converged or step == _MAX_STEPS:
            break
        for _ in range(_MAX_HALVINGS):
            trial = _evaluate(features, log_base, target, penalty, theta + direction)
            if trial[2] >= objective + 1e-4 * (gradient @ direction) - 1e-15 * abs(log_norm):
                break
            direction *= 0.5
        else:
            break
        theta += direction
        mass, log_norm, objective = trial
    return Solution(theta, log_norm, mass, hessian, objective, converged)
