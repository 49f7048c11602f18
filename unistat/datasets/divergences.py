"""The error of a density estimate against a known density."""

from typing import Any, Literal

import numpy as np

from unistat.core.checks import as_choice, as_floats
from unistat.core.types import FloatArray
from unistat.datasets.known import Truth


def total_variation(truth: Truth, estimate: Any) -> float:
    """Total variation distance, from 0 (equal) to 1 (disjoint).

    Computed as E[max(0, 1 - g(X) / f(X))] for X from the truth f, on about 20,000 stratified
    points. The integrand lies in [0, 1], so poles and heavy tails do no harm. The estimate g is
    a function or has a `pdf`; where it is NaN or negative it counts as 0.

    This assumes that the estimate integrates to at most 1: missing mass is charged in full, but
    an estimate with too much mass is flattered.
    """
    values = _on_strata(truth, getattr(estimate, "pdf", estimate))
    covered = np.where(values > 0, np.minimum(values, truth.strata_pdf), 0.0)
    return float(np.average(1 - covered / truth.strata_pdf, weights=truth.strata[1]))


def kl_divergence(
    truth: Truth, estimate: Any, *, zeros: Literal["infinite", "condition"] = "infinite"
) -> float:
    """Kullback-Leibler divergence E[log(f(X) / g(X))] in nats, for X from the truth f.

    It is computed on the points that `total_variation` uses, which leave out about 1 / 40,000 of
    each tail. The estimate g is a function or has a `pdf`. Where it is 0, NaN or negative, `zeros`
    decides. "infinite" follows the definition. "condition" compares g with the truth conditioned
    on g > 0, so the mass that g leaves out costs nothing: report `total_variation` beside it.

    >>> from scipy import stats
    >>> from unistat.datasets.known import truth
    >>> wide, narrow = truth(stats.uniform(0, 2)), stats.uniform(0, 1)
    >>> kl_divergence(wide, narrow), abs(round(kl_divergence(wide, narrow, zeros="condition"), 9))
    (inf, 0.0)
    """
    as_choice(zeros, "zeros", ("infinite", "condition"))
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(_on_strata(truth, getattr(estimate, "pdf", estimate)))
    if hasattr(estimate, "logpdf") and (vanished := logs == -np.inf).any():
        logs[vanished] = estimate.logpdf(truth.strata[0][vanished])  # underflow is not zero
    positive = logs > -np.inf
    if not (positive.all() if zeros == "infinite" else positive.any()):
        return np.inf
    masses = truth.strata[1][positive]
    ratios = np.log(truth.strata_pdf[positive]) - logs[positive]
    return float(np.average(ratios, weights=masses) - np.log(masses.sum()))


def _on_strata(truth: Truth, pdf: Any) -> FloatArray:
    if not isinstance(truth, Truth):
        raise TypeError(f"truth must come from TRUTHS or from truth(law), not {truth!r:.60}")
    if not callable(pdf):
        raise TypeError(f"estimate must be a function or have a pdf method, not {pdf!r:.60}")
    points = truth.strata[0]
    values = as_floats(pdf(points.copy()), "the estimate's values")
    if values.size != points.size:
        raise ValueError(f"the estimate gave {values.size} value(s) for {points.size} points")
    return values.ravel()
