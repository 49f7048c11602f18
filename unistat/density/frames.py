"""A frame: the cells laid on one axis, with each end either open or a sharp edge."""

import math
from dataclasses import dataclass

import numpy as np

from unistat.core.types import FloatArray
from unistat.density import costs
from unistat.density.axes import Axis, Linear
from unistat.density.cells import Cells

# The edges of the empty cells past an open end, as parts of their whole length.
_PADDING = np.cumsum(1.35 ** np.arange(9)) / np.sum(1.35 ** np.arange(9))
_NONE = np.empty(0)


@dataclass(frozen=True, eq=False)
class Frame:
    """What a family fits to. Its coordinate u is the axis's t, standardised over the sample."""

    cells: Cells
    axis: Axis
    sharp: tuple[bool, bool]
    centre: float
    scale: float
    edges: FloatArray
    middles: FloatArray
    log_widths: FloatArray
    share: FloatArray
    first: int
    """The index of the first cell that is not padding."""
    cost: float
    """What choosing this axis and these ends adds to a candidate's criterion."""

    def __str__(self) -> str:
        ends = ("open ends", "sharp low end", "sharp high end", "sharp ends")
        return f"{self.axis.name} axis, {ends[self.sharp[0] + 2 * self.sharp[1]]}"

    def locate(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each point's u, held within the frame, and the log of du/dx: −∞ outside the frame."""
        u = (self.axis.forward(x) - self.centre) / self.scale
        held = np.clip(u, self.edges[0], self.edges[-1])
        log_slope = self.axis.log_slope(self.centre + self.scale * held) - math.log(self.scale)
        return held, np.where(np.abs(u - held) < 1e-9, log_slope, -np.inf)


def lay(cells: Cells, axis: Axis, sharp: tuple[bool, bool], cost: float = 0.0) -> Frame:
    """Lay cells on an axis, with empty ones past each open end as far as the support allows."""
    mapped = axis.forward(np.concatenate([cells.edges, cells.support]))
    t, bounds = mapped[:-2], mapped[-2:].tolist()
    low, high = float(t[0]), float(t[-1])
    length = (high - low) * (0.5 + 4 / cells.n)
    if not isinstance(axis, Linear):
        length = min(length, 6.0)
    room = min(length, low - bounds[0]), min(length, bounds[1] - high)
    before = _NONE if sharp[0] or room[0] < 1e-9 * length else low - room[0] * _PADDING[::-1]
    after = _NONE if sharp[1] or room[1] < 1e-9 * length else high + room[1] * _PADDING
    t = np.concatenate([before, t, after])
    inner = slice(len(before), len(t) - len(after) - 1)
    share = np.zeros(len(t) - 1)
    share[inner] = cells.share
    widths = t[1:] - t[:-1]
    middles = t[:-1] + 0.5 * widths
    log_widths = np.log(widths)
    if widths.min() < 1e-9 * max(-low, high):  # too narrow to be measured as a difference
        direct = np.log(cells.widths) + axis.log_slope(middles[inner])
        np.copyto(log_widths[inner], direct, where=widths[inner] < 1e-6 * max(-low, high))
    if cells.coarse:
        log_widths[inner] += _bulge(middles[inner], log_widths[inner], cells)
    centre = float(share @ middles)
    middles -= centre
    scale = math.sqrt(share @ (middles * middles + widths * widths / 12))
    cost += costs.cost(axis.name, cells.n) + sum(sharp) * costs.cost("edge", cells.n)
    edges = (t - centre) / scale
    log_widths -= math.log(scale)
    return Frame(
        cells,
        axis,
        sharp,
        centre,
        scale,
        edges,
        middles / scale,
        log_widths,
        share,
        len(before),
        cost,
    )


def _bulge(middles: FloatArray, log_widths: FloatArray, cells: Cells) -> FloatArray:
    """The log of each cell's mean density over that at its middle: Sheppard's correction.

    Slope and curvature come from the counts, limited so that a jump or noise adds nothing.
    """
    if len(middles) < 5:
        return np.zeros(len(middles))
    log_density = np.log(cells.share + 0.5 / cells.n) - log_widths
    steps = np.maximum(np.diff(middles), 1e-150)
    slopes = np.diff(log_density) / steps
    bends = 2 * np.diff(slopes) / (steps[1:] + steps[:-1])
    bend = _mildest(_mildest(bends[:-2], bends[1:-1]), bends[2:])
    bend = np.concatenate([bend[:1], bend[:1], bend, bend[-1:], bend[-1:]])
    slope = _mildest((slopes[1:] + slopes[:-1]) / 2, 3 * _mildest(slopes[1:], slopes[:-1]))
    slope = np.concatenate([slope[:1], slope, slope[-1:]])
    bulge = np.exp(2 * log_widths) * (bend + slope * slope) / 24
    return np.log1p(np.clip(bulge, -0.3, 1)) * np.minimum(cells.share * cells.n / 100, 1)


def _mildest(a: FloatArray, b: FloatArray) -> FloatArray:
    """Whichever is nearer zero, or zero where they differ in sign."""
    return np.clip(a, np.minimum(b, 0), np.maximum(b, 0))
