"""Averaging: the candidates become one curve, with a standard error at every node."""

import math
from dataclasses import dataclass

import numpy as np

from unistat.core.types import FloatArray, IntArray
from unistat.density import costs
from unistat.density.cells import Cells
from unistat.density.curve import Curve, log_bump, through
from unistat.density.families.candidate import Candidate
from unistat.density.frames import Frame

_MOST = 16
_RESERVE = 0.15  # points' worth of mass in a broad floor, which keeps every log density finite


class Grid:
    """The nodes of the final curve: a row for each cell, and for each of some more past the ends."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.pieces = 4 if cells.n < 10_000 and not cells.coarse else 8
        before, after = self._outer(0), self._outer(1)
        edges = np.concatenate([before[::-1], cells.edges, after])
        self.inner = slice(len(before), len(edges) - 1 - len(after))
        self.widths = np.diff(edges)
        self.nodes = edges[:-1, None] + self.widths[:, None] * np.linspace(0, 1, self.pieces + 1)
        self.nodes[:, -1] = edges[1:]
        np.minimum(self.nodes, edges[1:, None], out=self.nodes)
        self.cell = np.repeat(np.arange(len(self.widths)) - len(before), self.pieces + 1)
        self.simpson = np.array([1, *[4, 2] * (self.pieces // 2 - 1), 4, 1]) / (3 * self.pieces)
        self.log_widths = np.log(self.widths)[:, None]

    def _outer(self, side: int) -> FloatArray:
        cells, sign = self.cells, 2 * side - 1
        end, bound = float(cells.edges[-side]), cells.support[side]
        room, span = abs(bound - end), float(cells.edges[-1] - cells.edges[0])
        if room == 0:
            return np.empty(0)
        nearest = (
            min(float(cells.depth(side, np.array(1 / cells.n))), cells.widths[-side], room) / 4
        )
        furthest = min(room / 2, 400 * span)
        octaves = math.log2(furthest) - math.log2(nearest)
        distances = np.exp2(
            np.linspace(
                math.log2(nearest), math.log2(furthest), min(math.ceil(1.3 * octaves) + 1, 80)
            )
        )
        edges = end + sign * distances
        if math.isfinite(room):
            more = np.exp2(np.arange(math.log2(furthest) + 2, math.log2(room / 2), 2))
            edges = np.concatenate(
                [edges, end + sign * more, bound - sign * room * 0.4 ** np.arange(2, 10), [bound]]
            )
        return sign * np.unique(sign * edges[edges != end])

    def masses(self, scaled: FloatArray) -> FloatArray:
        return scaled @ self.simpson


@dataclass
class Placed:
    candidate: Candidate
    scaled: FloatArray
    """The density at each node times its cell's width."""
    deviance: float
    cell: IntArray


def place(grid: Grid, candidates: list[Candidate]) -> list[Placed]:
    cells, located, placed = grid.cells, {}, []
    for candidate in candidates:
        frame = candidate.frame
        if frame not in located:
            u, log_slope = frame.locate(grid.nodes.ravel())
            offset = log_slope.reshape(grid.nodes.shape) + grid.log_widths
            if frame.sharp[0]:
                offset[: grid.inner.start] = -np.inf
            if frame.sharp[1]:
                offset[grid.inner.stop :] = -np.inf
            home = frame.edges.searchsorted(u[grid.pieces // 2 :: grid.pieces + 1]) - 1
            home[grid.inner] = np.arange(len(cells.share)) + frame.first
            home = np.repeat(np.clip(home, 0, len(frame.middles) - 1), grid.pieces + 1)
            located[frame] = u, offset, home
        u, offset, home = located[frame]
        logs = candidate.log_density(u, home).reshape(offset.shape) + offset
        scaled = np.exp(np.maximum(logs - logs.max(), -300))
        mass = grid.masses(scaled)
        total = mass.sum()
        deviance = -2 * cells.n * float(cells.share @ np.log(mass[grid.inner] / total))
        scaled /= total
        for side in (0, 1):
            if frame.sharp[side]:
                _add_skirt(grid, scaled, side)
        placed.append(Placed(candidate, scaled / grid.masses(scaled).sum(), deviance, home))
    return placed


def _add_skirt(grid: Grid, scaled: FloatArray, side: int) -> None:
    """Past a sharp edge, let the density fall off quickly, with one more point's worth of mass."""
    cells = grid.cells
    rows = slice(grid.inner.stop, None) if side else slice(grid.inner.start)
    last = grid.inner.stop - 1 if side else grid.inner.start
    length = cells.widths[-side] / scaled[last, -side] * costs.P.get("skirt", 0.8) / cells.n
    length = min(length, (cells.edges[-1] - cells.edges[0]) / 4)
    distance = np.abs(grid.nodes[rows] - cells.edges[-side]) / length
    height = scaled[last, -side] * grid.widths[rows, None] / cells.widths[-side]
    scaled[rows] = height * (1 + distance / 7) ** -8.0


def average(cells: Cells, candidates: list[Candidate]) -> tuple[Curve, list[tuple[str, float]]]:
    """Average with weights that fall off with the criterion; also describe the leading ones."""
    temperature = costs.temperature(cells.n)
    ranked = sorted(
        (c for c in candidates if math.isfinite(c.criterion)), key=lambda c: c.criterion
    )
    ranked = [c for c in ranked[:_MOST] if c.criterion < ranked[0].criterion + 5 * temperature]
    grid = Grid(cells)
    placed = place(grid, ranked)
    criteria = np.array([p.deviance + p.candidate.cost for p in placed])
    weights = np.exp((criteria.min() - criteria) / temperature)
    weights /= weights.sum()
    scaled = np.tensordot(weights, np.array([p.scaled for p in placed]), 1)
    logs = np.log(scaled + 1e-300) - grid.log_widths
    centre, span = (
        float(cells.edges[0] / 2 + cells.edges[-1] / 2),
        float(cells.edges[-1] - cells.edges[0]),
    )
    floor = math.log(_RESERVE / cells.n) + log_bump(grid.nodes, centre, span / 1.5)
    logs = np.logaddexp(logs, floor).ravel()
    curve = through(grid.nodes.ravel(), logs, logs - 2, cells.support, centre)
    return curve, [
        (f"{p.candidate.describe()}, {p.candidate.frame}", float(w))
        for p, w in zip(placed, weights, strict=True)
    ]
