"""LP moments and tail order, of samples and of distributions (section 5)."""

from typing import Any

import numpy as np
import pandas as pd

from unistat.core.checks import as_count
from unistat.core.scores import legendre
from unistat.core.types import NanPolicy
from unistat.lp.variables import MAX_ORDER, score_index, variable

_TAIL_SHARE = 0.95


def moments(x: Any, order: int = 4, *, nan_policy: NanPolicy = "raise") -> pd.Series:
    r"""The LP moments of a sample, or of a continuous distribution of SciPy's or ours.

    .. math:: LP(j; X) = \int_0^1 Q(u) S_j(u)\,du

    Parzen and Mukhopadhyay (2012), equation 5.1: scale, skewness, kurtosis and so on.

    >>> from scipy import stats
    >>> moments(stats.norm(), 3).round(4).abs().tolist()
    [0.9772, 0.0, 0.183]
    """
    return _moments_and_sd(x, as_count(order, "order"), nan_policy)[0]


def tail_order(x: Any, *, nan_policy: NanPolicy = "raise") -> int:
    """The fewest LP moments that explain more than 95% of the variance (5.4).

    x is a sample or a distribution, as for `moments`.
    """
    if _quantile_function(x):
        _require_finite(x, "var")
    source = x if _quantile_function(x) else variable(x, nan_policy=nan_policy)
    for order in (8, 64, MAX_ORDER):
        values, sd = _moments_and_sd(source, order, nan_policy)
        enough = np.cumsum((values.to_numpy() / sd) ** 2) > _TAIL_SHARE
        if enough.any():
            return int(enough.argmax()) + 1
    raise ValueError(f"x has so long a tail that its tail order is above {MAX_ORDER}")


def _require_finite(law: Any, moment: str) -> None:
    if not np.isfinite(getattr(law, moment, float)()):
        raise ValueError(f"x has no finite {'variance' if moment == 'var' else moment}")


def _quantile_function(x: Any) -> Any:
    return getattr(x, "icdf", None) or getattr(x, "ppf", None)


def _moments_and_sd(x: Any, order: int, nan_policy: NanPolicy) -> tuple[pd.Series, float]:
    quantile = _quantile_function(x)
    if quantile is None:
        sample = variable(x, nan_policy=nan_policy)
        return sample.moments(order), sample.sd
    if hasattr(getattr(x, "dist", None), "pmf"):
        raise TypeError("x is a discrete distribution; pass a sample of it")
    _require_finite(x, "mean")
    # The trapezoid rule in the log-odds of u, where the quantile function's poles are gone.
    u = 1 / (1 + np.exp(-np.linspace(-34, 34, 20_001)))
    mass = u * (1 - u) / (u @ (1 - u))
    centred = quantile(u)
    centred -= mass @ centred
    values = (mass * centred) @ legendre(u, order)
    return pd.Series(values, index=score_index(order, "order")), float(np.sqrt(mass @ centred**2))
