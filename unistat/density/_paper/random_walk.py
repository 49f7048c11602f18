"""The compiled greedy walk: integrate each trial density, score it, and keep it if it is better.

A trial is one random step of all the multipliers, away from the best so far.
"""

import math
from typing import NamedTuple

import numpy as np

from unistat._core.numerics.elementary import log
from unistat._core.numerics.jit import jit
from unistat._core.types import FloatArray
from unistat.density._paper.stages import BlockSpacings, GridPositions, PartitionStage
from unistat.density._paper.tiled_series import (
    LANES,
    NODES,
    RUN,
    Singles,
    TiledBasis,
    aligned,
    evaluate,
)
from unistat.sqr._paper import score_kernels
from unistat.sqr._paper.score_kernels import AD, CS, LL, RMSLR, S4, VAR

EDGE = 2.0**-53
"""How near to 0 or 1 a cdf may come, so that AD and LL stay finite."""

_GROWTH_WITH_SIZE = 0.1  # how much a multiplier's step grows with its own size
_LOG_RANGE = np.float32(60)  # keeps sums of densities within single precision
_LOG2_E = np.float32(1 / math.log(2))
_POWERS_OF_TWO = tuple(np.float32(math.log(2) ** j / math.factorial(j)) for j in range(7))


class BestTrial(NamedTuple):
    """The best trial so far, which `walk` updates in place."""

    multipliers: FloatArray
    log_density: Singles
    """On the tiled points, up to a constant."""
    scores: FloatArray
    """The objective, and the signed score that decides when to stop."""


class StopRule(NamedTuple):
    """The walk stops once its stopping score lies between `low` and `high`."""

    low: float
    high: float
    two_sided: bool
    """Whether the objective is the score's absolute value."""
    hybrid: bool
    """Whether VAR stops a search that lowers S4 or CS."""


@jit()
def draw_normals(rng: np.random.Generator, out: Singles) -> None:
    """Fill a vector with standard normals, at a third of the cost of NumPy's own loop."""
    for i in range(len(out)):
        out[i] = rng.standard_normal()


@jit()
def propose(normals: Singles, multipliers: FloatArray, sigma: float, steps: Singles) -> None:
    """Turn standard normals into steps of every multiplier but the first."""
    for row in range(len(normals)):
        for j in range(1, len(multipliers)):
            spread = sigma * (1 + _GROWTH_WITH_SIZE * abs(multipliers[j])) / 2
            steps[row, j] = normals[row, j - 1] * spread


@jit()
def descend(
    best: BestTrial,
    normals: Singles,
    sigmas: FloatArray,
    basis: TiledBasis,
    changes: Singles,
    widths: Singles,
    stage: PartitionStage,
    rule: StopRule,
) -> int:
    """Walk with each step size in turn. The index of the one that meets the rule, or else -1."""
    steps = np.zeros((changes.shape[1], len(basis.to_local)), np.float32)
    for level in range(len(sigmas)):
        propose(normals[level], best.multipliers, sigmas[level], steps)
        evaluate(steps, basis.to_local, basis.local, basis.starts, changes)
        if walk(best, steps[: normals.shape[1]], changes, widths, stage, rule):
            return level
    return -1


@jit()
def walk(
    best: BestTrial,
    steps: Singles,
    changes: Singles,
    widths: Singles,
    stage: PartitionStage,
    rule: StopRule,
) -> bool:
    """Try the steps in turn. True as soon as the best one's stopping score meets the rule.

    `changes` holds what each step adds to the log density.
    """
    values, masses, below = _workspace(widths)
    r = np.empty(max(len(stage.ranks), len(stage.spacings.positions.cells)))
    for row in range(len(steps)):
        _integrate(best.log_density, changes, row, widths, values, masses)
        total = _accumulate(masses, below)
        objective, stop = _score(stage, masses, below, total, r, best.scores[0])
        stop = stop if rule.hybrid else objective
        objective = abs(objective) if rule.two_sided else objective
        if objective < best.scores[0]:
            best.scores[0], best.scores[1] = objective, stop
            accept(best, steps, changes, row, total)
            if rule.low < stop < rule.high:
                return True
    return False


@jit()
def trial_cdf(
    logs: Singles, changes: Singles, row: int, widths: Singles, positions: GridPositions
) -> tuple[FloatArray, float]:
    """One trial's cdf at the positions, and its mass before it was normalised."""
    values, masses, below = _workspace(widths)
    r = np.empty(len(positions.cells))
    _integrate(logs, changes, row, widths, values, masses)
    total = _accumulate(masses, below)
    _interpolate(positions, masses, below, total, r)
    return r, total


@jit()
def _workspace(widths: Singles) -> tuple[Singles, Singles, FloatArray]:
    """Room for a trial's density at each point, each cell's mass, and the mass below each cell."""
    values = aligned(len(widths), 2 * NODES + LANES)
    values[:, -1] = 0
    return values, aligned(1, widths.size)[0], np.empty(widths.size)


@jit(allocates=False)
def accept(best: BestTrial, steps: Singles, changes: Singles, row: int, total: float) -> None:
    """Take one step, and rescale the density so that its mass stays near 1."""
    for j in range(len(best.multipliers)):
        best.multipliers[j] += steps[row, j]
    shift = np.float32(math.frexp(total)[1] / _LOG2_E)
    for tile in range(len(changes)):
        logs, change = best.log_density[tile], changes[tile, row]
        for k in range(len(logs)):
            logs[k] += change[k] - shift


@jit("finite", inline=True)
def _in_base_two(logs: Singles, change: Singles, out: Singles) -> None:
    """A tile's log density under one trial, to base 2 and within the range that floats can sum."""
    for k in range(2 * NODES):
        out[k] = min(max(logs[k] + change[k], -_LOG_RANGE), _LOG_RANGE) * _LOG2_E


@jit("fused", inline=True)
def _raise_two(powers: Singles) -> None:
    """2**power in place, in plain arithmetic, which vectorises and is the same on every machine."""
    c0, c1, c2, c3, c4, c5, c6 = _POWERS_OF_TWO
    for k in range(2 * NODES):
        whole = np.rint(powers[k])
        f = powers[k] - whole
        value = np.float32(c0 + f * (c1 + f * (c2 + f * (c3 + f * (c4 + f * (c5 + f * c6))))))
        powers[k] = np.int32(value.view(np.int32) + (np.int32(whole) << 23)).view(np.float32)


@jit(allocates=False)
def _integrate(
    logs: Singles, changes: Singles, row: int, widths: Singles, values: Singles, masses: Singles
) -> None:
    """Each cell's mass under one trial, up to a constant, by Simpson's rule."""
    for tile in range(len(widths)):
        density = values[tile]
        _in_base_two(logs[tile], changes[tile, row], density)
        _raise_two(density)  # two short loops overlap their steps better than a long one
        for lane in range(LANES - 1):  # a run ends at the node where the next one starts
            density[2 * NODES + lane] = density[NODES + lane + 1]
    for tile in range(len(widths)):
        density, width, mass = values[tile], widths[tile], masses[tile * NODES :]
        for k in range(NODES):
            ends = density[NODES + k] + density[NODES + LANES + k]
            mass[k] = width[k] * (ends + np.float32(4) * density[k])


@jit(allocates=False)
def _accumulate(masses: Singles, below: FloatArray) -> float:
    """Fill `below` with the mass below each cell, and return the total."""
    total = 0.0
    for start in range(0, len(masses), NODES):
        mass, sums = masses[start : start + NODES], below[start : start + NODES]
        for lane in range(LANES):
            run = 0.0
            for i in range(RUN):
                run += mass[i * LANES + lane]
            sums[lane] = run
        for lane in range(LANES):
            sums[lane], total = total, total + sums[lane]
        for k in range(NODES - LANES):
            sums[k + LANES] = sums[k] + mass[k]
    return total


@jit(allocates=False)
def _interpolate(
    positions: GridPositions, masses: Singles, below: FloatArray, total: float, r: FloatArray
) -> None:
    """The trial's cdf at the positions. The second loop is apart so that it vectorises."""
    for i in range(len(positions.cells)):
        cell = positions.cells[i]
        r[i] = below[cell] + positions.fractions[i] * masses[cell]
    scale = 1 / total
    for i in range(len(positions.cells)):
        r[i] = min(max(r[i] * scale, EDGE), 1 - EDGE)


@jit("reordered", allocates=False)
def _score(
    stage: PartitionStage,
    masses: Singles,
    below: FloatArray,
    total: float,
    r: FloatArray,
    bar: float,
) -> tuple[float, float]:
    """A trial's signed objective and stopping score. CS is cut short once it exceeds `bar`."""
    _interpolate(stage.positions, masses, below, total, r)
    code, mean, sd = stage.code, stage.mean, stage.sd
    first = second = 0.0
    for band in range(len(stage.shares)):
        start, stop = stage.bands[band], stage.bands[band + 1]
        if code in (AD, LL):
            one, other = score_kernels.log_scores(r[start:stop], stage.ranks[start:stop], stage.n)
        else:
            one, other = score_kernels.moment_scores(
                r[start:stop], stage.ranks[start:stop], stage.n
            )
            other = (other * other) * (other * other)
        first += stage.shares[band] * one
        second += stage.shares[band] * other
    if code in (AD, LL, VAR):
        z = ((second if code == LL else first) - mean[code]) / sd[code]
        return z, z
    z_var = (first - mean[VAR]) / sd[VAR]
    z_4 = (np.sqrt(np.sqrt(second)) - mean[S4]) / sd[S4]
    if code != CS:
        return z_4, z_var
    composite = score_kernels.composite(z_var, z_4, 0.0)
    if composite < bar and len(stage.spacings.base) > 1:
        _interpolate(stage.spacings.positions, masses, below, total, r)
        z_ratio = (_rms_log_ratio(stage.spacings, r) - mean[RMSLR]) / sd[RMSLR]
        composite = score_kernels.composite(z_var, z_4, z_ratio)
    return composite, z_var


@jit("reordered", allocates=False)
def _rms_log_ratio(spacings: BlockSpacings, r: FloatArray) -> float:
    """Overwrites r."""
    for i in range(len(spacings.weights)):
        r[i] = spacings.weights[i] * log(max(r[i + 1] - r[i], EDGE))
    count, total, squares = len(spacings.base), 0.0, 0.0
    for j in range(count):
        value = spacings.base[j]
        terms = r[spacings.blocks[j, 0] : spacings.blocks[j, 1]]
        for i in range(len(terms)):
            value += terms[i]
        total, squares = total + value, squares + value * value
    return np.sqrt(2 * max(squares - total * total / count, 0.0) / (count - 1))
