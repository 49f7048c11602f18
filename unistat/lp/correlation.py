"""Correlations as LP comoments (sections 6.1 to 6.3)."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from unistat.core.ranks import mid_ranks
from unistat.core.types import NanPolicy
from unistat.lp.comoment import comoments
from unistat.lp.variables import Variable, variables


@dataclass(frozen=True, eq=False)
class Correlations:
    """The correlations of two ordered variables."""

    pearson: float
    spearman: float
    gini_y_given_x: float
    gini_x_given_y: float
    pearson_terms: pd.Series = field(repr=False)
    """What each of x's scores adds to Pearson's correlation (6.6); all of them sum to it."""

    def __repr__(self) -> str:
        shown = (f"{key}={value:.3f}" for key, value in vars(self).items() if np.ndim(value) == 0)
        return f"Correlations({', '.join(shown)})"


def correlations(
    x: Any, y: Any, order: int = 4, *, nan_policy: NanPolicy = "raise"
) -> Correlations:
    r"""Pearson's, Spearman's and both Gini correlations, and the first terms of Pearson's.

    .. math:: R_{Gini}(Y \mid X) = \mathrm{cov}(Y, F^{mid}(X)) / \mathrm{cov}(Y, F^{mid}(Y))

    Without ties this is equation 6.4 of Parzen and Mukhopadhyay (2012). With ties that ratio
    can exceed 1, and this one cannot.

    >>> correlations([1, 2, 3, 4], [1, 2, 3, 100])
    Correlations(pearson=0.785, spearman=1.000, gini_y_given_x=1.000, gini_x_given_y=1.000)
    """
    first, second = variables({"x": x, "y": y}, nan_policy)
    table = comoments(first, second, order, zero_order=True)
    scale = np.sqrt(first.variance) * np.sqrt(second.variance)
    terms = first.moments(order) * table[0].to_numpy()[1:] / scale
    return Correlations(
        float(table.at[0, 0] / scale),
        float(table.at[1, 1]),
        _gini(second, first),
        _gini(first, second),
        terms.rename("pearson"),
    )


def _gini(y: Variable, given: Variable) -> float:
    values = y.numbers[y.codes]
    theirs, own = (mid_ranks(one.counts)[one.codes] - 0.5 for one in (given, y))
    centred = values - values.mean()
    return float(centred @ theirs / (centred @ own))
