"""LP moments and tail order, of samples and of distributions (section 5)."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unistat.core.algebra import kernel
from unistat.core.ranks import mid_ranks
from unistat.core.scores import legendre, score_table
from unistat.core.types import FloatArray, NanPolicy
from unistat.lp.variables import as_order, score_index, variable

_TAIL_SHARE = 0.95
_CELLS_PER_ROOT = 12
_LAW_ORDER = 1000
"""The most scores that a distribution's grid resolves."""
_MOST_ATOMS = 1 << 21
_LOG_ODDS, _STEP = np.linspace(-30, 30, 20_001, retstep=True)


class _Quantiles(NamedTuple):
    """A distribution's quantile function less its mean, at nodes u that have some mass each."""

    u: FloatArray
    mass: FloatArray
    centred: FloatArray
    discrete: bool


def moments(x: Any, order: int = 4, *, nan_policy: NanPolicy = "raise") -> pd.Series:
    r"""The LP moments of a sample, or of a distribution of SciPy's or ours.

    .. math:: LP(j; X) = \int_0^1 Q(u) S_j(u)\,du

    Parzen and Mukhopadhyay (2012), equation 5.1: scale, skewness, kurtosis and so on. A discrete
    distribution has its own scores, as a sample does, and a continuous one has Legendre's.

    >>> from scipy import stats
    >>> moments(stats.norm(), 3).round(4).abs().tolist()
    [0.9772, 0.0, 0.183]
    """
    order = as_order(order)
    if not _quantile_function(x):
        return variable(x, nan_policy=nan_policy).moments(order)
    _moment(x, "mean")
    law = _tabulate(x)
    scores = score_table(law.mass, order) if law.discrete else legendre(law.u, order).T
    return pd.Series(scores @ (law.mass * law.centred), score_index(len(scores), "order"))


def tail_order(x: Any, *, nan_policy: NanPolicy = "raise") -> int:
    """The fewest LP moments that explain more than 95% of the variance (5.4).

    x is a sample or a distribution, as for `moments`. A sample's tail order reaches about 1.7 √n
    when one value holds all the variance. Takes one sort, whatever the order.
    """
    if _quantile_function(x):
        variance = _moment(x, "variance", "var")
        u, mass, centred, _ = _tabulate(x)
        values, most = centred / np.sqrt(variance or mass @ centred**2), _LAW_ORDER
    else:
        sample = variable(x, nan_policy=nan_policy)
        cuts = np.linspace(0, np.pi, int(_CELLS_PER_ROOT * np.sqrt(sample.n)))
        u, mass, most = sample.mid_ranks, sample.counts / sample.n, len(sample.counts)
        ends = np.searchsorted(u, (1 - np.cos(cuts)) / 2)
        u, mass, values = _condense(u, mass, sample.centred / sample.sd, ends)
    order = _count_terms(u - 0.5, np.sqrt(mass), np.sqrt(mass) * values, most)
    if order > most:
        raise ValueError(f"x has so long a tail that its tail order is above {most}")
    return int(order)


@kernel
def _condense(u: FloatArray, mass: FloatArray, values: FloatArray, ends: np.ndarray) -> FloatArray:
    """Rows of nodes, masses and values, with each cell's nodes replaced by its 2-point Gauss rule.

    The rule is exact for cubics, and no score that a tail order needs bends more within a cell.
    """
    out, size = np.empty((3, 2 * len(ends))), 0
    for cell in range(len(ends) - 1):
        start, stop = ends[cell], ends[cell + 1]
        if stop - start <= 2:
            for i in range(start, stop):
                out[0, size], out[1, size], out[2, size] = u[i], mass[i], values[i]
                size += 1
            continue
        total = centre = mean = second = third = slope = 0.0
        for i in range(start, stop):
            total, centre = total + mass[i], centre + mass[i] * u[i]
            mean += mass[i] * values[i]
        centre, mean = centre / total, mean / total
        for i in range(start, stop):
            gap = u[i] - centre
            second, third = second + mass[i] * gap * gap, third + mass[i] * gap * gap * gap
            slope += mass[i] * gap * (values[i] - mean)
        lean = third / (2 * second)
        half = np.sqrt(second / total + lean * lean)
        for step in (-half, half):
            out[0, size], out[1, size] = centre + lean + step, total * (1 - lean / step) / 2
            out[2, size] = mean + slope / second * (lean + step)
            size += 1
    return out[:, :size]


@kernel
def _count_terms(nodes: FloatArray, roots: FloatArray, values: FloatArray, most: int) -> int:
    """How many scores explain the share, or `most` + 1. Only the last two scores are kept.

    `roots` are those of the masses, by which the values and the scores are multiplied.
    """
    last, before = np.empty(len(nodes)), np.empty(len(nodes))
    centre, norm, explained = 0.0, 1.0, 0.0
    for i in range(len(nodes)):
        last[i], before[i] = roots[i], 0.0
        centre += nodes[i] * roots[i] * roots[i]
    for order in range(1, most + 1):
        squares = first = moment = 0.0
        for i in range(len(nodes)):
            now = last[i] * (1 / norm)
            new = (nodes[i] - centre) * now - norm * before[i]
            # Once the scores have resolved a node they vanish there, and rounding must not
            # revive them: that is how the three-term recurrence loses its orthogonality.
            alive = abs(now) + abs(before[i]) > min(1e-7, 1e-3 * roots[i])
            new, now = (new, now) if alive else (0.0, 0.0)
            last[i], before[i] = new, now
            squares, first = squares + new * new, first + nodes[i] * new * new
            moment += values[i] * new
        centre, norm = first / squares, np.sqrt(squares)
        explained += moment * moment / squares
        if explained > _TAIL_SHARE:
            return order
    return most + 1


def _quantile_function(x: Any) -> Any:
    """A distribution's, or None for a sample, whose labels may read like attributes."""
    found = getattr(x, "icdf", getattr(x, "ppf", None))
    return found if callable(found) else None


def _moment(law: Any, *names: str) -> float | None:
    """The mean or the variance, if the distribution states it under one of these names."""
    value: Any = next((getattr(law, name)() for name in names if hasattr(law, name)), None)
    if np.ndim(value):
        raise ValueError("x must be one distribution, but its parameters are arrays")
    if value is not None and not np.isfinite(value):
        raise ValueError(f"x has no finite {names[0]}")
    return value


def _tabulate(law: Any) -> _Quantiles:
    quantile = _quantile_function(law)
    median = quantile(0.5)
    discrete = hasattr(law, "pmf") and bool(law.pmf(median) > 0)
    if discrete:
        values, mass = _atoms(law, median)
        values, mass = values[mass > 1e-15], mass[mass > 1e-15]
        if len(values) < 2:
            raise ValueError(f"x is constant (always {median}), so it has no scores")
        u = mid_ranks(mass)
    else:
        # The trapezoid rule in the log-odds of u, where the quantile function's poles are gone.
        u = 1 / (1 + np.exp(-_LOG_ODDS))
        values, mass = quantile(u) - median, u * (1 - u) * _STEP
        for end, inside in ((0, 500), (-1, -501)):
            # Each end stands for the rest of its tail, which goes on as the power law it has there.
            power = np.log(values[end] / values[inside]) if values[inside] else 0.0
            power /= np.log(mass[inside] / mass[end])
            if not power < 0.999:
                raise ValueError("x has no finite mean")
            mass[end] *= 0.5 + 1 / (_STEP * (1 - power))
    mass /= mass.sum()
    return _Quantiles(u, mass, values - mass @ values, discrete)


def _atoms(law: Any, median: float) -> tuple[FloatArray, FloatArray]:
    """The values of a discrete distribution, up to a shift, and their probabilities."""
    listed = getattr(law, "dist", law)
    if hasattr(listed, "xk"):
        return listed.xk.astype(np.float64), listed.pk
    reach = 32
    while reach < _MOST_ATOMS:
        steps = np.arange(-reach, reach + 1.0)
        mass = law.pmf(median + steps)
        if mass.sum() > 1 - 1e-7 and reach * max(mass[0], mass[-1]) < 1e-12:
            return steps, mass
        reach *= 4
    raise ValueError("x spreads over too many values to list; pass a sample of it")
