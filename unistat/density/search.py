"""The search for candidates: cheap models on many frames, then rich ones on the best few."""

import math

import numpy as np

from unistat.core.types import FloatArray, IntArray
from unistat.density import costs
from unistat.density.axes import Asinh, Axis, Linear, Log, Logit
from unistat.density.cells import Cells
from unistat.density.families.candidate import Candidate
from unistat.density.families.mixture import fit_mixtures
from unistat.density.families.spline import fit_spline
from unistat.density.families.terms import Terms, grow, simple_models
from unistat.density.frames import lay

End = tuple[float, bool]


def crit(c):
    return c.criterion


def find_candidates(cells: Cells) -> list[Candidate]:
    n = cells.n
    low, q1, median, q3, high = cells.quantile(np.array([0, 0.25, 0.5, 0.75, 1])).tolist()
    low, high = float(cells.edges[0]), float(cells.edges[-1])
    spread = max(q3 - q1, 1e-100 * (high - low))
    linear = Linear(median, spread)
    tried: dict = {}

    def attempt(axis, sharp, cost=0.0):
        if (axis, sharp) not in tried:
            tried[axis, sharp] = simple_models(lay(cells, axis, sharp, cost))
        return tried[axis, sharp][0]

    def ends(a: End, b: End) -> Terms:
        logs = [Log(e, o, s) for e, o, s in ((low, a[0], 1), (high, b[0], -1)) if o < math.inf]
        axis = Logit(*logs) if len(logs) == 2 else logs[0] if logs else linear
        free = sum(
            o == abs(e - s)
            for e, o, s in ((low, a[0], cells.support[0]), (high, b[0], cells.support[1]))
            if o < math.inf
        )
        return attempt(axis, (a[1], b[1]), -costs.frame(free, 0, n))

    k = max(3, math.sqrt(n) / 2)
    kinds, ladders, plain = [], [], []
    for side in (0, 1):
        near, far, four, half = cells.depth(
            side, np.minimum(np.array([k, 4 * k, 4, n / 2]) / n, [0.2, 0.8, 0.4, 0.5])
        )
        power = math.log(far / near) / math.log(4)
        kinds.append([False, True] if power > 0.45 else [False])
        first = 0.4 * cells.widths[-side]
        top = 5 * max(half, spread)
        bottom = min(max(four, 2.5 * first), top / 3)
        rungs = min(round(math.log(top / bottom)) + 1, 7)
        ladder = [first, *np.geomspace(bottom, top, rungs).tolist()]
        room = abs((low, high)[side] - cells.support[side])
        if first < room < top:
            ladder = sorted([*ladder, room])
        ladders.append(ladder)
        plain.append((math.inf, power > 0.75))
    seeds = [ends((math.inf, a), (math.inf, b)) for a in kinds[0] for b in kinds[1]]

    def scan(side, other):
        def at(end):
            return ends(end, other) if side == 0 else ends(other, end)

        options = [(o, s) for o in ladders[side] for s in kinds[side]]
        best = min(options, key=lambda end: at(end).criterion)
        factor = 1.7
        for _ in range(1 + (n > 3000) + (n > 30000)):
            near = [best] + [
                (best[0] * f, best[1])
                for f in (factor, 1 / factor)
                if best[0] * f > ladders[side][0]
            ]
            best = min(near, key=lambda end: at(end).criterion)
            factor **= 0.5
        return best, at(best)

    a, left = scan(0, plain[1])
    b, right = scan(1, plain[0])
    seeds += [left, right]
    if left.criterion < right.criterion:
        b, both = scan(1, a)
        a, both = scan(0, b)
    else:
        a, both = scan(0, b)
        b, both = scan(1, a)
    seeds.append(both)
    opened = (False, False)
    seeds.append(
        min((attempt(Asinh(median, spread * f), opened) for f in (0.15, 0.4, 1.0)), key=crit)
    )
    mode, width = _mode(cells)
    scales = np.geomspace(
        width / 2, max(spread, width), min(5, 2 + round(math.log(max(spread / width, 1)) / 1.5))
    )
    seeds.append(
        min(
            (
                attempt(Asinh(mode, s), opened, costs.P["mode"] * math.log(n))
                for s in scales.tolist()
            ),
            key=crit,
        )
    )
    found: list[Candidate] = [m for models in tried.values() for m in models]
    holes = _holes(cells)
    for seed in seeds:
        found += grow(seed, holes, 3)
        found += [fit_spline(seed.frame, False), fit_spline(seed.frame, True)]
    for seed in seeds:
        best = min(found, key=crit)
        found += fit_mixtures(seed.frame, best.criterion, min(c.deviance for c in found) - 5)
    return found


def _mode(cells: Cells) -> tuple[float, float]:
    """The middle and width of the shortest stretch that holds about √n points."""
    part = min(1.5 / math.sqrt(cells.n), 0.5)
    starts = np.flatnonzero(cells.below <= 1 - part)
    widths = cells.quantile(cells.below[starts] + part) - cells.edges[starts]
    at = int(np.argmax(widths <= widths.min() * (1 + 1e-6)))
    width = max(float(widths[at]), float(cells.widths[starts[at]]))
    return float(cells.quantile(cells.below[starts[at]] + part / 2)), width


def _holes(cells: Cells) -> IntArray:
    """The runs of empty cells in which the density on both sides would have put most points."""
    filled = np.flatnonzero(cells.share)
    at = np.flatnonzero(np.diff(filled) > 1)
    start, stop = filled[at] + 1, filled[at + 1]
    part = 5 / cells.n
    before = cells.edges[start] - cells.quantile(cells.below[start] - part)
    after = cells.quantile(cells.below[stop] + part) - cells.edges[stop]
    missing = 5 * (cells.edges[stop] - cells.edges[start]) / np.maximum(before, after)
    order = np.argsort(-missing)[:12]
    order = order[missing[order] > 3]
    return np.column_stack([start[order], stop[order]])
