"""From a sample to its model's quantiles, when values may be tied, rounded or impossible."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from unistat.core.rounding import rounding_step
from unistat.core.types import FloatArray, IntArray
from unistat.sqr.models import Model

_TINY = 1e-300
_BELOW_ONE = 1 - 2.0**-53


@dataclass(frozen=True)
class Placed:
    """A sorted sample on the model's probability scale."""

    r: FloatArray
    """A quantile for each point. Equal values lie evenly across the probability of their cell."""
    low: FloatArray
    high: FloatArray
    """The probability below and through each distinct value's cell."""
    impossible: FloatArray
    """The points to which the model gives no probability."""
    coarse: bool
    """Whether so many values share cells that only the cells' counts carry information."""


def find_step(x: FloatArray, model: Model, step: float | None) -> float:
    """The rounding step that the user gave, or else the one that the sorted sample shows."""
    if step is None:
        return 0.0 if model.discrete else rounding_step(x)
    if not isinstance(step, Real):
        raise TypeError(f"step must be a number or None, not {step!r:.60}")
    if not 0 <= step < math.inf:
        raise ValueError(f"step must be finite and not negative, not {step}")
    return 0.0 if model.discrete else float(step)


def runs(x: FloatArray) -> tuple[FloatArray, IntArray]:
    """The distinct values of a sorted sample, and how often each occurs."""
    starts = np.flatnonzero(np.r_[True, x[1:] != x[:-1]])
    return x[starts], np.diff(starts, append=len(x))


def place(x: FloatArray, model: Model, step: float) -> Placed:
    """Give each point of a sorted sample its quantile.

    A value of a discrete model owns its atom, and a rounded one the interval that rounds to it.
    Other ties own the interval that is nearer to them than to any other value.
    """
    values, counts = runs(x)
    if model.discrete or step:
        low, high = model.cell(values, step)
        empty = high == low
        empty[empty] = _outside(values[empty], model)
        coarse = model.discrete or len(x) * (high - low).max() > 0.5
    else:
        low, high = _continuous_cells(values, counts, model)
        empty = _outside(values, model)
        coarse = len(values) > 1 and np.mean(counts > 1) > 0.1
    if len(values) == len(x):
        r = (low + high) / 2
    else:
        within = np.arange(0.5, len(x)) - np.repeat(np.cumsum(counts) - counts, counts)
        r = np.repeat(low, counts) + within * np.repeat((high - low) / counts, counts)
    r = np.maximum.accumulate(np.clip(r, _TINY, _BELOW_ONE, out=r), out=r)
    return Placed(r, low, high, np.repeat(values[empty], counts[empty]), bool(coarse))


def to_lattice(values: FloatArray, x: FloatArray, step: float) -> FloatArray:
    """Round values to the lattice of the sorted sample x."""
    origin = x[len(x) // 2]
    if abs(math.remainder(origin, step)) < 1e-9 * step:
        origin = 0.0  # keeps 0 exact, which is where many supports end
    return origin + step * np.rint((values - origin) / step)


def _continuous_cells(
    values: FloatArray, counts: IntArray, model: Model
) -> tuple[FloatArray, FloatArray]:
    r = model.cdf(values)
    low, high = r.copy(), r.copy()
    # A value on the very edge of the support, like a tie, says only that it was near there.
    edge = (r < 1e-9) | (r > 1 - 1e-9)
    edge[edge] = _on_edge(values[edge], r[edge], model)
    at = np.flatnonzero((counts > 1) | edge)
    if len(at):
        before = np.where(at > 0, r[at - 1], r[at] if len(r) > 1 else 0.0)
        after = np.where(at < len(r) - 1, r[(at + 1) % len(r)], r[at] if len(r) > 1 else 1.0)
        share = np.where(edge[at], 1.0, 0.5 if len(r) > 1 else 0.0)
        low[at] += share * (before - r[at])
        high[at] += share * (after - r[at])
    return low, high


def _nudges(values: FloatArray) -> FloatArray:
    """A distance that covers the rounding in a support's end, computed from fitted parameters."""
    return 1e-12 * (np.abs(values) + np.abs(values).max(initial=0)) + _TINY


def _outside(values: FloatArray, model: Model) -> np.ndarray:
    """Which values have density 0, and not merely because they are an end of the support."""
    outside = model.log_density(values) == -np.inf
    for sign in (-1, 1):
        if outside.any():
            nudged = values[outside] + sign * _nudges(values[outside])
            outside[outside] = model.log_density(nudged) == -np.inf
    return outside


def _on_edge(values: FloatArray, r: FloatArray, model: Model) -> np.ndarray:
    """Which values with extreme quantiles end the support, rather than lie far out in a tail."""
    if not len(values) or model.log_likelihood is None:
        return np.zeros(len(values), dtype=bool)
    outward = np.where(r < 0.5, -1, 1) * _nudges(values)
    beyond, inside = model.log_density(values + outward), model.log_density(values - outward)
    return (beyond == -np.inf) & (inside > -np.inf)
