"""The nodes of the final curve, and a candidate's density on them."""

import math
from typing import NamedTuple

import numpy as np

from unistat.core.types import FloatArray, IntArray
from unistat.density.cells import Cells
from unistat.density.families.candidate import Candidate
from unistat.density.frames import Frame

_FURTHEST = 400.0  # times the sample's range
_SKIRT = 0.7  # points' worth of mass past a sharp edge


class Placed(NamedTuple):
    """A candidate on the grid."""

    candidate: Candidate
    scaled: FloatArray
    """The density at each node times its row's width."""
    criterion: float
    """From the cells' true masses, which a fit to their middles may have flattered."""


class Grid:
    """A row of evenly spaced nodes for each cell, and for ever wider stretches past both ends."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        pieces = 4 if cells.n < 10_000 and not cells.coarse else 8
        before, after = self._outer(0), self._outer(1)
        edges = np.concatenate([before[::-1], cells.edges, after])
        self.inner = slice(len(before), len(edges) - 1 - len(after))
        self.outer = slice(self.inner.start), slice(self.inner.stop, None)
        self.widths = np.diff(edges)[:, None]
        self.log_widths = np.log(self.widths)
        nodes = edges[:-1, None] + self.widths * (np.arange(pieces + 1) / pieces)
        self.nodes = np.minimum(nodes, edges[1:, None])
        self.nodes[:, -1] = edges[1:]
        self._simpson = np.array([1, *[4, 2] * (pieces // 2 - 1), 4, 1]) / (3 * pieces)
        self._located: dict[Frame, tuple[FloatArray, IntArray, FloatArray]] = {}

    def place(self, candidate: Candidate) -> Placed:
        """Evaluate a candidate and give it mass 1."""
        u, cell, offset = self._locate(candidate.frame)
        logs = candidate.log_density(u, cell).reshape(offset.shape) + offset
        scaled = np.exp(np.maximum(logs - logs.max(), -300))
        mass = scaled @ self._simpson
        scaled /= mass.sum()
        likelihood = float(self.cells.share @ np.log(mass[self.inner])) - math.log(mass.sum())
        for side in (0, 1):
            if candidate.frame.sharp[side]:
                self._add_skirt(scaled, side)
                scaled /= (scaled @ self._simpson).sum()
        return Placed(candidate, scaled, candidate.cost - 2 * self.cells.n * likelihood)

    def variance(self, candidate: Candidate) -> FloatArray:
        """The variance of a candidate's log density at each node."""
        u, _, offset = self._locate(candidate.frame)
        known = np.interp(u, candidate.frame.middles, np.fmin(candidate.variance(), 25))
        return np.where(offset > -np.inf, known.reshape(offset.shape), 0.5)

    def _locate(self, frame: Frame) -> tuple[FloatArray, IntArray, FloatArray]:
        """Each node's u and cell in a frame, and the log of its row's width in u."""
        if frame not in self._located:
            u, log_slope = frame.locate(self.nodes.ravel())
            offset = log_slope.reshape(self.nodes.shape) + self.log_widths
            for rows, sharp in zip(self.outer, frame.sharp, strict=True):
                if sharp:
                    offset[rows] = -np.inf
            # Terms start only at edges within the sample, so any cell of the padding will do.
            cell = np.arange(len(offset)) + (frame.first - self.inner.start)
            self._located[frame] = u, np.repeat(cell, offset.shape[1]), offset
        return self._located[frame]

    def _add_skirt(self, scaled: FloatArray, side: int) -> None:
        """The true edge lies about one spacing further out, so the density falls off over that."""
        cells, rows = self.cells, self.outer[side]
        height = scaled[self.inner][-side, -side]
        length = min(cells.widths[-side] / height * _SKIRT / cells.n, cells.span / 4)
        distance = np.abs(self.nodes[rows] - cells.edges[-side])
        decay = -8 * np.log1p(distance / (7 * length))
        if half := cells.halved[side]:  # that may have been wrong, so a little is left there
            count = cells.n * height * half / cells.widths[-side]
            decay = np.maximum(decay, math.log(0.3 / math.sqrt(count + 1)) - (distance / half) ** 6)
        scaled[rows] = height * np.exp(
            decay + self.log_widths[rows] - math.log(cells.widths[-side])
        )

    def _outer(self, side: int) -> FloatArray:
        """Edges at growing distances past one end, which close in again on a support's limit."""
        cells, sign = self.cells, 2 * side - 1
        end, limit = float(cells.edges[-side]), cells.support[side]
        room = abs(limit - end)
        if room == 0:
            return np.empty(0)
        spacing = min(float(cells.depth(side, np.array(1 / cells.n))), cells.widths[-side], room)
        near = math.log2(max(spacing, math.ulp(end))) - 2
        far = max(math.log2(min(room, _FURTHEST * cells.span)) - 1, near)
        octaves = np.linspace(near, far, min(math.ceil(1.3 * (far - near)) + 1, 80))
        edges = end + sign * np.exp2(octaves)
        if math.isfinite(room):
            onwards = end + sign * np.exp2(np.arange(far + 2, math.log2(room) - 1, 2))
            closing = limit - sign * room * 0.4 ** np.arange(1.5, 10)
            edges = np.concatenate([edges, onwards, closing, [limit]])
        return sign * np.unique(sign * edges[edges != end])
