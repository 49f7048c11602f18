"""A cubic spline for the log density, with its roughness chosen by marginal likelihood."""

import math
from dataclasses import dataclass

import numpy as np

from unistat.core.algebra import cholesky, kernel
from unistat.core.exponential import match_moments
from unistat.core.types import FloatArray, IntArray
from unistat.density import costs
from unistat.density.families.candidate import TOLERANCE, Candidate
from unistat.density.frames import Frame

_STIFFEST, _LOOSEN, _STAGES = 0.1, 5.0, 18


@dataclass(frozen=True, eq=False)
class Spline(Candidate):
    """A penalised cubic spline."""

    knots: FloatArray
    theta: FloatArray
    precision: FloatArray

    def describe(self) -> str:
        return "spline"

    def log_density(self, u: FloatArray, cell: IntArray) -> FloatArray:
        return self.theta @ basis(self.knots, u)

    def sensitivity(self) -> tuple[FloatArray, FloatArray]:
        return basis(self.knots, self.frame.middles), self.precision


def fit_spline(frame: Frame, adaptive: bool, fine: bool = False) -> Spline:
    """Penalise the third derivative, which shrinks the fit towards a normal on the axis.

    An adaptive spline has more knots, and may bend faster, where the data are dense. A fine one
    has several times as many knots.
    """
    n = frame.cells.n
    knots, freedom = _knots(frame, adaptive, fine)
    roughness, log_volume = _roughness(knots, freedom)
    features = basis(knots, frame.middles)
    normal = -(knots[1:-3] * (knots[2:-2] + knots[3:-1]) + knots[2:-2] * knots[3:-1]) / 6
    # A fine spline starts loose: on the way there its likelihood would first fall, and stop it.
    stiffness = 30 * (3.5 / len(knots)) ** 6 if fine else _STIFFEST
    theta, precision, objective, log_ratio = _loosen(
        features,
        frame.log_widths,
        features @ frame.share,
        roughness,
        stiffness,
        normal,
        n,
        10 * TOLERANCE / n,
    )
    shrinkage = n * float(theta @ precision @ theta)
    deviance = -2 * n * (objective + float(frame.share @ frame.log_widths)) - shrinkage
    occam = max(shrinkage + log_ratio - 2 * log_volume, 0.0)
    return Spline(frame, deviance, costs.spline(occam, n), knots, theta, n * precision)


def _knots(frame: Frame, adaptive: bool, fine: bool) -> tuple[FloatArray, FloatArray]:
    """Knots, with each end four times, and the prior variance of the third derivative between."""
    cells = frame.cells
    edges = frame.edges[frame.first : frame.first + len(cells.edges)]
    count = min(round(9 * cells.n**0.16), 56)
    count = max(min(round(2.6 * count) if fine else count, len(cells.share)), 2)
    position = (edges - edges[0]) / (edges[-1] - edges[0])
    if adaptive:
        position = (position + cells.below) / 2
    knots = np.interp(np.arange(count + 1) / count, position, edges)
    widths = np.maximum(knots[1:] - knots[:-1], 1e-4 * (edges[-1] - edges[0]))
    knots[1:] = knots[0] + np.cumsum(widths)
    freedom = (widths / np.sort(widths)[count // 2]) ** -4 / widths
    # The outer pieces run on through the padding.
    low, high = [frame.edges[0]] * 4, [max(frame.edges[-1], knots[-1])] * 4
    return np.concatenate([low, knots[1:-1], high]), freedom


def _roughness(knots: FloatArray, freedom: FloatArray) -> tuple[FloatArray, float]:
    """The penalty matrix, and the log determinant of the map to the coordinates it acts on."""
    size = len(knots) - 4
    derivative, log_volume = np.eye(size), 0.0
    for order in (1, 2, 3):
        factors = (4 - order) / (knots[4 : size + 4 - order] - knots[order:size])
        if order == 3:
            factors /= np.sqrt(freedom)
        derivative = (derivative[1:] - derivative[:-1]) * factors[:, None]
        log_volume += float(np.log(factors).sum())
    return derivative.T @ derivative, log_volume


@kernel
def _loosen(
    features: FloatArray,
    log_widths: FloatArray,
    target: FloatArray,
    roughness: FloatArray,
    stiffness: float,
    start: FloatArray,
    n: float,
    tolerance: float,
) -> tuple[FloatArray, FloatArray, float, float]:
    """Relax the penalty in stages, and keep the stage with the highest marginal likelihood."""
    size, last = len(start), math.inf
    least, best = math.inf, (start, roughness, -math.inf, 0.0)
    for _ in range(_STAGES):
        penalty = np.empty((size, size))
        for i in range(size):
            for j in range(size):
                penalty[i, j] = stiffness * roughness[i, j]
        penalty[size // 2, size // 2] += 1.0  # fixes the constant, which the likelihood leaves free
        fit = match_moments(features, log_widths, target, penalty, start, tolerance)
        lower, log_ratio = cholesky(fit.hessian), (3 - size) * math.log(stiffness)
        for i in range(size):
            log_ratio += 2 * math.log(lower[i, i])
        criterion = log_ratio - 2 * n * fit.objective
        if criterion < least:
            least, best = criterion, (fit.theta, penalty, fit.objective, log_ratio)
        elif not criterion < least + 12 and stiffness * n < 0.1:
            break
        if not fit.converged:
            break
        # While each stage gains a great deal, the best one is still far off.
        stiffness /= _LOOSEN**2 if 150 < last - criterion < math.inf else _LOOSEN
        start, last = fit.theta, criterion
    return best


@kernel
def basis(knots: FloatArray, u: FloatArray) -> FloatArray:
    """Cubic B-splines (splines × points) at sorted points, by de Boor's recursion."""
    size = len(knots) - 4
    values = np.empty((size, len(u)))
    for j in range(size):
        for c in range(len(u)):
            values[j, c] = 0.0
    piece = 3
    for c in range(len(u)):
        while piece < size - 1 and u[c] >= knots[piece + 1]:
            piece += 1
        values[piece, c] = 1.0
        for degree in range(1, 4):
            for j in range(piece - degree + 1, piece + 1):
                rise = (u[c] - knots[j]) / (knots[j + degree] - knots[j])
                values[j - 1, c] += (1 - rise) * values[j, c]
                values[j, c] *= rise
    return values
