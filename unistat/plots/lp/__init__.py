"""Figures for LP statistics. Each draws on the given axes, or on new ones, and returns them."""

from unistat.plots.lp.margins import (
    accept_reject,
    comparison,
    informative_quantile,
    quantile_function,
    repaired_density,
    score_functions,
)
from unistat.plots.lp.matrices import matrix, selection_path
from unistat.plots.lp.pairs import regression, scatter
from unistat.plots.lp.squares import copula, copula_slices, copula_surface

__all__ = [
    "accept_reject",
    "comparison",
    "copula",
    "copula_slices",
    "copula_surface",
    "informative_quantile",
    "matrix",
    "quantile_function",
    "regression",
    "repaired_density",
    "scatter",
    "score_functions",
    "selection_path",
]
