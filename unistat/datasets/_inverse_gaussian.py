"""The benchmark's inverse Gaussian law, with quantiles that are quicker than SciPy's."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats
from scipy.interpolate import CubicSpline

from unistat._core.types import FloatArray

_LOGITS = np.linspace(-9, 9, 1001)


@cache
def _log_quantiles(mean: float) -> CubicSpline:
    return CubicSpline(_LOGITS, np.log(stats.invgauss.ppf(special.expit(_LOGITS), mean)))


@dataclass(frozen=True)
class InverseGaussian:
    """SciPy's `invgauss(mean)`. Its quantiles are the same up to round-off."""

    mean: float

    def pdf(self, x: ArrayLike) -> FloatArray:
        return np.asarray(stats.invgauss.pdf(x, self.mean))

    def cdf(self, x: ArrayLike) -> FloatArray:
        return np.asarray(stats.invgauss.cdf(x, self.mean))

    def ppf(self, q: FloatArray) -> FloatArray:
        """A spline through SciPy's quantiles, and one step of Newton's method from there."""
        logits = special.logit(q)
        x = np.exp(_log_quantiles(self.mean)(logits.clip(_LOGITS[0], _LOGITS[-1])))
        x = np.asarray(x - (self.cdf(x) - q) / self.pdf(x))
        far = np.abs(logits) > _LOGITS[-1]
        x[far] = stats.invgauss.ppf(np.asarray(q)[far], self.mean)
        return x
