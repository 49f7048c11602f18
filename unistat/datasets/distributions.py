"""The 26 benchmark distributions of Farmer, Merino, Gray and Jacobs (2019, Table 4).

Where the table is garbled (gamma, generalized extreme value, the Birnbaum-Saunders and stable
mixture, the three uniforms) the values follow the authors' later MATLAB.

>>> from scipy import stats
>>> sample = draw("bimodal", 1000, trial=0)
>>> round(total_variation(TRUTHS["bimodal"], stats.gaussian_kde(sample)), 1)
0.2
"""

from __future__ import annotations

import zlib

import numpy as np
from scipy import stats

from unistat._core.checks import as_choice, as_count
from unistat._core.types import FloatArray
from unistat.datasets._divergences import kl_divergence, total_variation
from unistat.datasets._inverse_gaussian import InverseGaussian
from unistat.datasets._stable import Stable
from unistat.datasets._truth import Truth, truth

__all__ = ["TRUTHS", "Truth", "draw", "kl_divergence", "total_variation", "truth"]

TRUTHS: dict[str, Truth] = {
    "beta-left": truth(stats.beta(0.5, 1.5)),
    "beta-right": truth(stats.beta(2, 0.5)),
    "beta-both": truth(stats.beta(0.5, 0.5)),
    "bimodal": truth((0.65, stats.norm(2, 0.8)), (0.35, stats.norm(6, 0.3))),
    "birnbaum-saunders": truth(stats.fatiguelife(0.5, scale=1.5)),
    "birnbaum-saunders-stable": truth(
        (0.35, stats.fatiguelife(0.5, scale=1.5)), (0.65, Stable(0.5, 7))
    ),
    "burr": truth(stats.burr12(2, 2)),
    "exponential": truth(stats.expon()),
    "extreme-value": truth(stats.gumbel_l(1, 2)),
    "gamma": truth(stats.gamma(2, scale=2)),
    "generalized-extreme-value": truth(stats.genextreme(-1, 2, 2)),
    "generalized-pareto": truth(stats.genpareto(2)),
    "half-normal": truth(stats.halfnorm()),
    "inverse-gaussian": truth(InverseGaussian(5)),
    "normal": truth(stats.norm(1, 1)),
    "contaminated-normal": truth((0.5, stats.norm(5, 2)), (0.5, stats.norm(5, 0.25))),
    "stable-half": truth(Stable(0.5, 4)),
    "stable-fifth": truth(Stable(0.2, 4)),
    "two-stables": truth((0.25, Stable(0.5, 2)), (0.75, Stable(0.5, 5))),
    "three-stables": truth((0.25, Stable(0.5, 2)), (0.5, Stable(0.5, 5)), (0.25, Stable(0.5, 8))),
    "trimodal": truth(
        (1 / 3, stats.norm(4, 0.5)),
        (1 / 3, stats.norm(5, 0.25)),
        (1 / 3, stats.norm(6, 0.5)),
    ),
    "cauchy": truth(stats.cauchy(4, 0.5)),
    "uniform": truth(stats.uniform(4, 4)),  # scipy takes the start and the width
    "uniform-mix": truth(
        (0.1, stats.uniform(1, 1)),
        (0.6, stats.uniform(3.5, 2)),
        (0.3, stats.uniform(7, 2)),
    ),
    "uniform-periodic": truth(*((1 / 6, stats.uniform(1 + 1.5 * k, 1)) for k in range(6))),
    "weibull": truth(stats.weibull_min(2)),
}


def draw(name: str, n: int, trial: int = 0) -> FloatArray:
    """The benchmark's sample for this truth, size and trial; the same on every call.

    Parameters
    ----------
    name
        A key of `TRUTHS`.
    n
        The sample size.
    trial
        Which of the independent samples of that size to draw.

    Returns
    -------
    ndarray
        The n values.

    Examples
    --------
    >>> import unistat as us
    >>> us.datasets.distributions.draw("normal", 3).round(2)
    array([1.03, 0.01, 1.75])
    """
    as_choice(name, "name", TRUTHS)
    key = [zlib.crc32(name.encode()), as_count(n, "n"), as_count(trial, "trial", minimum=0)]
    return TRUTHS[name].sample(n, np.random.default_rng(key))
