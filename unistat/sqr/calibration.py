"""From the component statistics to one p-value, by the shipped tables or by resampling.

The test's statistic is the log of a weighted mean of the components' reciprocal p-values. It is
calibrated as a whole, so looking in many directions costs no size.
"""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unistat.core.types import FloatArray
from unistat.sqr.components import CLOSE, COUNT, WEIGHTS

NULL_FILE = Path(__file__).with_name("tables") / "fit.csv"
TAIL_PROBABILITIES = np.r_[
    0.999, 0.99, 0.95, np.arange(9, 3, -1) / 10, 0.3 * 0.1 ** (np.arange(19) / 6)
]
SMALLEST_P = 1e-300

_SHARES = np.array(list(WEIGHTS.values())) / sum(WEIGHTS.values())
FIRST_ROUND = 199
_UNREMARKABLE = 0.2, 0.05


class Verdict(NamedTuple):
    """The outcome of a calibration."""

    statistic: float
    pvalue: float
    components: FloatArray
    """Each component's own p-value."""
    resamples: int

    @property
    def too_good(self) -> float:
        """The probability of a fit at least this close."""
        return float(self.components[CLOSE])

    def named(self) -> dict[str, float]:
        """The p-values of the components that enter the statistic."""
        return dict(zip(list(WEIGHTS)[:CLOSE], self.components[:CLOSE].tolist(), strict=True))


def combine(evidence: FloatArray) -> FloatArray:
    """The statistic, from each component's -log p along the last axis."""
    return np.log(np.exp(np.minimum(evidence, 690)) @ _SHARES)


def evidence_from(values: FloatArray, quantiles: FloatArray) -> FloatArray:
    """-log p of one statistic's values, given its quantiles at `TAIL_PROBABILITIES`."""
    levels = -np.log(TAIL_PROBABILITIES)
    # A bounded statistic's tail steepens without limit, so its slope is no guide past the bound.
    slope = min((levels[-1] - levels[-10]) / (quantiles[-1] - quantiles[-10]), 50.0)
    return np.interp(values, quantiles, levels, left=0) + slope * np.maximum(
        values - quantiles[-1], 0
    )


def by_table(statistics: FloatArray, n: int) -> Verdict:
    """Judge a continuous sample of size n against a model that was fixed beforehand."""
    sizes, tables = _null_tables()
    position = float(np.interp(math.log(n), np.log(sizes), np.arange(len(sizes))))
    row = min(int(position), len(sizes) - 2)
    quantiles = tables[row] + (position - row) * (tables[row + 1] - tables[row])
    evidence = np.array([evidence_from(statistics[j], quantiles[j]) for j in range(COUNT)])
    statistic = float(combine(evidence))
    # A mean of reciprocal p-values has a reciprocal tail.
    past = max(statistic - quantiles[COUNT, -1], 0)
    overall = evidence_from(np.float64(statistic - past), quantiles[COUNT]) + past  # type: ignore[arg-type]
    each = np.maximum(np.exp(-evidence), SMALLEST_P)
    return Verdict(statistic, max(math.exp(-overall), SMALLEST_P), each, 0)


@cache
def _null_tables() -> tuple[FloatArray, FloatArray]:
    columns = [0, *range(2, 2 + len(TAIL_PROBABILITIES))]
    table = np.loadtxt(NULL_FILE, delimiter=",", skiprows=1, usecols=columns)
    blocks = table.reshape(-1, COUNT + 1, table.shape[1])
    return blocks[:, 0, 0], blocks[:, :, 1:]


def by_resampling(
    statistics: FloatArray, replicate: Callable[[int], FloatArray], resamples: int
) -> Verdict:
    """Judge statistics against `replicate(count)`, which simulates rows of them under the model.

    A sample that is plainly unremarkable after the first round needs no second.
    """
    pool = np.vstack([statistics, replicate(min(resamples, FIRST_ROUND))])
    verdict = rank_first(pool)
    plain = verdict.pvalue > _UNREMARKABLE[0] and verdict.too_good > _UNREMARKABLE[1]
    if plain or resamples <= FIRST_ROUND:
        return verdict
    return rank_first(np.vstack([pool, replicate(resamples - FIRST_ROUND)]))


def rank_first(pool: FloatArray) -> Verdict:
    """Rank the first row among all. Every row is treated alike, which makes the p-value exact."""
    rows = len(pool)
    # Equal counts give equal statistics, but for rounding, and must count as ties.
    columns = np.ascontiguousarray(pool.round(9).T, dtype=np.float32)
    order = np.argsort(columns)
    ordered = np.take_along_axis(columns, order, axis=1)
    rises = np.diff(ordered, prepend=-np.inf) > 0
    smaller = np.maximum.accumulate(rises * np.arange(rows), axis=1)
    ranked = np.log(rows / (rows - smaller))
    if rows > 20:
        # The top row gets credit for its lead, at the rate at which the tail falls behind it.
        lead, spread = ordered[:, -1] - ordered[:, -2], ordered[:, -2] - ordered[:, -20]
        ranked[:, -1] += math.log(10) * lead / np.where(spread > 0, spread, np.inf)
    evidence = np.empty_like(ranked)
    np.put_along_axis(evidence, order, ranked, axis=1)
    overall = combine(evidence.T)
    pvalue = float(np.mean(overall >= overall[0] - 1e-9))
    return Verdict(float(overall[0]), pvalue, (columns >= columns[:, :1]).mean(axis=1), rows - 1)
