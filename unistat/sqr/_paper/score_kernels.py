"""The formulas of Table 1, compiled, with each score's code and the layout of ranks and blocks.

The kernels take one sorted sample and trust it, so that other kernels may call them.
"""

import math
import re
from typing import NamedTuple

import numpy as np

from unistat._core.numerics.elementary import exp, log, log_quotient
from unistat._core.numerics.jit import jit
from unistat._core.types import FloatArray, IntArray
from unistat.sqr._paper.order_statistics import partition

AD, LL, VAR, S_HALF, S4, RMSLR, S_P, CS = range(8)
CODES = {"AD": AD, "LL": LL, "VAR": VAR, "S0.5": S_HALF, "S4": S4, "RMSLR": RMSLR, "CS": CS}


class Plan(NamedTuple):
    """What the kernels need to know about samples of one size and partition."""

    n: int
    """The size of the whole sample."""
    ranks: FloatArray
    """The rank in the whole sample, from 1, of each value that is scored."""
    starts: IntArray
    """Where each of RMSLR's blocks starts."""
    block: int
    """The number of values in a block."""
    power: float
    """The p of S_P."""
    mean: FloatArray
    """Each raw score's mean under the model, by code."""
    sd: FloatArray
    """Each raw score's standard deviation under the model, by code."""


def parse(name: str) -> tuple[str, int, float]:
    """A score's usual spelling, its code and its power.

    >>> parse("S4.0"), parse("S3")
    (('S4', 4, 4.0), ('S3', 6, 3.0))
    """
    if not isinstance(name, str):
        raise TypeError(f"a score's name must be text, such as 'S4', not {name!r:.60}")
    power = 0.0
    if re.fullmatch(r"S(\d+\.?\d*(e[+-]?\d+)?|\.\d+|inf)", name):
        power = float(name[1:])
        name = f"S{power:.12g}"
    if name not in CODES and not power > 0:
        raise ValueError(
            f"unknown score {name!r:.60}: use {', '.join(CODES)}, or S with any positive power, "
            "such as S3. SLR compares two blocks, and has its own function, slr"
        )
    return name, CODES.get(name, S_P), power


def raw_plan(n: int, size: int, power: float = 0.0) -> Plan:
    """The plan that leaves scores raw. RMSLR takes ⌊√size⌋ equal blocks, spread evenly."""
    count = math.isqrt(size)
    block = size // count
    starts = np.arange(count) * (size - block) // max(count - 1, 1)
    ranks = partition(n, size).astype(float) + 1
    return Plan(n, ranks, starts, block, power, np.zeros(CS), np.ones(CS))


@jit("reordered")
def log_scores(r: FloatArray, ranks: FloatArray, n: int) -> tuple[float, float]:
    """S′_AD and S′_LL. Each value carries both of its logarithms, so AD needs no mirror image."""
    ad = ll = 0.0
    for i in range(len(r)):
        k = ranks[i]
        below = log_quotient(r[i] * (n + 1), k)
        above = log_quotient((1 - r[i]) * (n + 1), n + 1 - k)
        ad += (2 * k - 1) * below + (2 * (n - k) + 1) * above
        ll += ((k - 1) * below if k > 1 else 0.0) + ((n - k) * above if k < n else 0.0)
    return -ad / len(r), -2 * ll / len(r)


@jit("reordered", inline=True)
def z_squared(r: float, k: float, n: int) -> float:
    """The square of the k-th of n sorted uniform values, once standardised."""
    gap = r * (n + 1) - k
    return (n + 2) * gap * gap / (k * (n + 1 - k))


@jit("reordered")
def moment_scores(r: FloatArray, ranks: FloatArray, n: int) -> tuple[float, float]:
    """S_VAR and S_4."""
    second = fourth = 0.0
    for i in range(len(r)):
        square = z_squared(r[i], ranks[i], n)
        second += square
        fourth += square * square
    return second / len(r), np.sqrt(np.sqrt(fourth / len(r)))


@jit("reordered")
def root_score(r: FloatArray, ranks: FloatArray, n: int) -> float:
    """S_0.5."""
    total = 0.0
    for i in range(len(r)):
        total += np.sqrt(np.sqrt(z_squared(r[i], ranks[i], n)))
    return (total / len(r)) ** 2


@jit("reordered")
def power_score(r: FloatArray, ranks: FloatArray, n: int, p: float, weights: FloatArray) -> float:
    """S_p, as a weighted mean unless `weights` is empty."""
    top = 0.0  # dividing by the largest term keeps a high power finite
    for i in range(len(r)):
        top = max(top, z_squared(r[i], ranks[i], n))
    if top == 0 or p == np.inf:
        return np.sqrt(top)
    total = 0.0
    for i in range(len(r)):
        term = exp(0.5 * p * log(z_squared(r[i], ranks[i], n) / top))
        total += term * (weights[i] if len(weights) else 1 / len(r))
    return np.sqrt(top) * total ** (1 / p)


@jit(inline=True)
def mean_log_spacing(block: FloatArray) -> float:
    """The mean logarithm of the gaps between sorted values."""
    gaps = len(block) - 1
    total, product = 0.0, block[gaps] - block[gaps - 1] if gaps % 2 else 1.0
    for i in range(0, gaps - 1, 2):
        one, other = block[i + 1] - block[i], block[i + 2] - block[i + 1]
        # One logarithm serves many gaps, until their product would underflow.
        if one * other < 1e-100 or product < 1e-200:
            total += log(product) + log(one) + log(other)
            product = 1.0
        else:
            product *= one * other
    total += log(product)
    return total / gaps


@jit()
def log_ratios(r: FloatArray, first: int, second: int, block: int) -> FloatArray:
    """S_LR of two blocks in each row."""
    out = np.empty(len(r))
    for i in range(len(r)):
        out[i] = mean_log_spacing(r[i, first : first + block])
        out[i] -= mean_log_spacing(r[i, second : second + block])
    return out


@jit()
def rms_log_ratio(r: FloatArray, starts: IntArray, block: int) -> float:
    """RMSLR. The mean square over all pairs of blocks is twice the variance of the blocks."""
    mean = squares = 0.0
    for j in range(len(starts)):
        value = mean_log_spacing(r[starts[j] : starts[j] + block])
        if value == -np.inf:
            return np.inf
        step = value - mean
        mean += step / (j + 1)
        squares += step * (value - mean)
    return np.sqrt(2 * squares / (len(starts) - 1))


@jit()
def composite(z_var: float, z_4: float, z_rmslr: float) -> float:
    """CS, by equation 2: the distance from Z_VAR's mode, plus any excess of the other two."""
    return abs(z_var + 0.666) + (max(2.5, abs(z_4), abs(z_rmslr)) - 2.5)


@jit()
def score_rows(r: FloatArray, plan: Plan, wanted: int) -> FloatArray:
    """A row of scores, by code, for each row of r.

    Only those whose codes are set bits of `wanted` have a meaning.
    """
    n, ranks, starts, block, power, mean, sd = plan
    out = np.zeros((len(r), CS + 1))
    if wanted & (1 << AD | 1 << LL):
        for i in range(len(r)):
            out[i, AD], out[i, LL] = log_scores(r[i], ranks, n)
    if wanted & (1 << VAR | 1 << S4 | 1 << CS):
        for i in range(len(r)):
            out[i, VAR], out[i, S4] = moment_scores(r[i], ranks, n)
    if wanted & 1 << S_HALF:
        for i in range(len(r)):
            out[i, S_HALF] = root_score(r[i], ranks, n)
    if wanted & (1 << RMSLR | 1 << CS):
        for i in range(len(r)):
            out[i, RMSLR] = rms_log_ratio(r[i], starts, block)
    if wanted & 1 << S_P:
        for i in range(len(r)):
            out[i, S_P] = power_score(r[i], ranks, n, power, ranks[:0])
    for i in range(len(r)):
        for code in range(CS):
            out[i, code] = (out[i, code] - mean[code]) / sd[code]
        out[i, CS] = composite(out[i, VAR], out[i, S4], out[i, RMSLR])
    return out


@jit()
def in_order(r: FloatArray) -> bool:
    """Whether every row rises within [0, 1], with no NaN."""
    for i in range(len(r)):
        row = r[i]
        faults = 0
        for k in range(len(row) - 1):
            faults += not row[k] <= row[k + 1]
        if faults or not (row[0] >= 0 and row[-1] <= 1):
            return False
    return True
