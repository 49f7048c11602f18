"""From a sorted sample to one curve: atoms, strays and islands apart, and the rest averaged."""

import math
from dataclasses import dataclass, field

import numpy as np

from unistat.density.averaging import average
from unistat.density.cells import count_cells
from unistat.density.curve import Curve, blend, box, bump
from unistat.density.pieces import split_islands, split_strays
from unistat.density.sample import Sample
from unistat.density.search import find_candidates
from unistat.density.ties import split_atoms

_FEWEST_VALUES = 4
_MOST_ISLANDS = 8


@dataclass
class Assembly:
    """The parts of one estimate, each with its weight in the sample's units."""

    support: tuple[float, float]
    parts: list[tuple[float, Curve]] = field(default_factory=list)
    atoms: list[tuple[float, float]] = field(default_factory=list)
    candidates: list[tuple[str, float]] = field(default_factory=list)

    def build(self, sample: Sample) -> Curve:
        """Fit a sample that is not constant. Its arrays are overwritten."""
        low, high = float(sample.values[0]), float(sample.values[-1])
        n, total = sample.effective_size, sample.total
        spike = sample.step or _fine_spacing(sample)
        self.atoms, rest = split_atoms(sample) if sample.tied else ([], sample)
        for value, weight in self.atoms:
            self.parts.append((weight, box(value, spike, self.support)))
        if len(rest):
            self._add(rest, spike, high - low, _MOST_ISLANDS)
        if len(self.parts) == 1:
            return self.parts[0][1]
        floor = bump(low / 2 + high / 2, (high - low) / 2, self.support)
        return blend([*self.parts, (0.05 * total / max(n, 5), floor)], n, self.support)

    def _add(self, sample: Sample, spike: float, span: float, islands: int) -> None:
        if not sample.has_distinct(_FEWEST_VALUES):
            values = np.unique(sample.values)
            for value, start, stop in zip(values.tolist(), *sample.run_of(values), strict=True):
                weight = sample[start:stop].total
                if stop - start > 2 or sample.step > span / 20:
                    self.parts.append((weight, box(value, spike, self.support)))
                else:
                    self.parts.append((weight, bump(value, span / 10, self.support)))
            return
        if islands > 1 and (sides := split_islands(sample)):
            for side in sides:
                self._add(side, spike, max(side.span, spike), islands // 2)
            return
        strays, rest = split_strays(sample)
        if strays:
            for stray in strays:
                distance = abs(stray.values[0] - rest.values[len(rest) // 2])
                self._add(stray, spike, distance, 1)
            self._add(rest, spike, max(rest.span, spike), islands)
            return
        cells = count_cells(sample, self.support)
        curve, leaders = average(cells, find_candidates(cells))
        self.parts.append((sample.total, curve))
        self.candidates += [(name, weight * sample.total) for name, weight in leaders]


def _fine_spacing(sample: Sample) -> float:
    """A spike's width where no rounding shows: a small gap between neighbouring values."""
    x = sample.values
    probes = np.unique(np.append(x[:: -(-len(x) // 1000)], x[-1]))
    return min(float(np.median(np.diff(probes))), sample.span / math.sqrt(len(x))) / 4
