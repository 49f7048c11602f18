"""The density exp g on [-1, 1] for a Chebyshev series g: its mass, cdf and quantiles."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre, polynomial

from unistat.core.compiling import njit
from unistat.core.types import FloatArray

_ORDER = 8
_TOLERANCE = 1e-11
_MAX_SPLITS = 24
_BLOCK = 256

_GAUSS = (legendre.leggauss(_ORDER)[0] + 1) / 2
_TO_LEGENDRE = np.linalg.inv(legendre.legvander(2 * _GAUSS - 1, _ORDER - 1)).T
_TO_INTEGRAL = np.linalg.inv(polynomial.polyvander(_GAUSS, _ORDER - 1)).T / np.arange(1, _ORDER + 1)


class Integral(NamedTuple):
    """The cdf of a density proportional to exp g, as a polynomial on each of many panels."""

    edges: FloatArray
    below: FloatArray
    """The cdf at each edge."""
    rises: FloatArray
    """At the fraction u of a panel, the cdf has risen by the sum of rises[panel, i] u^(i + 1)."""
    log_mass: float
    """The log of the integral of exp g."""

    def cdf(self, t: FloatArray) -> FloatArray:
        """The cdf at t, fastest when t is sorted."""
        return _cdf(self.edges, self.below, self.rises, np.clip(t, -1.0, 1.0))

    def icdf(self, p: FloatArray) -> FloatArray:
        """The quantiles at the levels p."""
        panels = np.clip(np.searchsorted(self.below, p) - 1, 0, len(self.rises) - 1)
        rises, wanted = self.rises[panels].T, p - self.below[panels]
        fractions = _invert(np.ascontiguousarray(rises), wanted)
        found = self.edges[panels] + fractions * np.diff(self.edges)[panels]
        return np.where(p == 0, -1.0, np.where(p == 1, 1.0, found))


def integrate(multipliers: FloatArray) -> Integral:
    """Integrate exp g by Gauss's rule, halving each panel until a polynomial fits exp g on it."""
    edges = -np.cos(np.linspace(0, np.pi, 2 * len(multipliers) + 33))
    for splits in range(_MAX_SPLITS + 1):
        widths = np.diff(edges)[:, None]
        logs = chebyshev(multipliers, (edges[:-1, None] + widths * _GAUSS).ravel())
        values = np.exp(logs - logs.max()).reshape(-1, _ORDER) * widths
        terms = values @ _TO_LEGENDRE
        masses = terms[:, 0]
        rough = np.abs(terms[:, -2:]).sum(axis=1) > _TOLERANCE * masses.sum()
        if splits == _MAX_SPLITS or not rough.any():
            break
        edges = np.union1d(edges, (edges[:-1] + widths[:, 0] / 2)[rough])
    below = np.concatenate([[0.0], np.cumsum(masses)])
    total = below[-1]
    return Integral(edges, below / total, values @ _TO_INTEGRAL / total, logs.max() + np.log(total))


@njit(cache=True, nogil=True)
def chebyshev(multipliers: FloatArray, t: FloatArray) -> FloatArray:
    """The sum of multipliers[j] T_j(t), by Clenshaw's rule on blocks that stay in the cache."""
    out, spare = np.zeros(len(t)), np.empty(_BLOCK)
    for start in range(0, len(t), _BLOCK):
        block, current = t[start : start + _BLOCK], out[start : start + _BLOCK]
        for k in range(len(block)):
            spare[k] = 0.0
        for j in range(len(multipliers) - 1, -1, -1):
            factor, term = 2.0 if j else 1.0, multipliers[j]
            for k in range(len(block)):
                current[k], spare[k] = term + factor * block[k] * current[k] - spare[k], current[k]
    return out


@njit(cache=True, nogil=True)
def _cdf(edges: FloatArray, below: FloatArray, rises: FloatArray, t: FloatArray) -> FloatArray:
    out = np.empty(len(t))
    panel = 0
    for k in range(len(t)):
        if not edges[panel] <= t[k] < edges[panel + 1]:
            panel, end = 0, len(rises)
            while end - panel > 1:
                middle = (panel + end) // 2
                panel, end = (middle, end) if edges[middle] <= t[k] else (panel, middle)
        u = (t[k] - edges[panel]) / (edges[panel + 1] - edges[panel])
        rise = 0.0
        for i in range(_ORDER - 1, -1, -1):
            rise = (rise + rises[panel, i]) * u
        out[k] = min(below[panel] + max(rise, 0.0), below[panel + 1]) if t[k] < 1 else 1.0
    return out


@njit(cache=True, nogil=True)
def _invert(rises: FloatArray, wanted: FloatArray) -> FloatArray:
    """The fraction of its panel at which each column of `rises` reaches `wanted`, by bisection."""
    out = np.zeros(len(wanted))
    for start in range(0, len(wanted), _BLOCK):
        found, step = out[start : start + _BLOCK], 1.0
        for _ in range(48):
            step /= 2
            for k in range(len(found)):
                u, rise, column = found[k] + step, 0.0, np.uint64(start + k)
                for i in range(_ORDER - 1, -1, -1):
                    rise = (rise + rises[i, column]) * u
                found[k] = u if rise <= wanted[column] else found[k]
    return out
