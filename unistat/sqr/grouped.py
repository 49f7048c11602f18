"""Maximum likelihood for rounded values, each of which stands for its whole interval.

A fit that takes them as exact is biased by a share of the step, which a large sample detects.
"""

from typing import Any

import numpy as np

from unistat.core.types import FloatArray
from unistat.sqr.grids import Grid
from unistat.sqr.transform import runs

_NUDGE = 1e-5
_STRIDES = 2.0 ** np.arange(2, -10, -1).reshape(3, 4, 1)
_MOST_STEPS = 40
_SETTLED = 1e-4  # in log likelihood


def fit_grouped(
    family: Any, start: tuple[float, ...], free: tuple[int, ...], x: FloatArray, grid: Grid
) -> FloatArray:
    """A continuous SciPy family's parameters for the sorted sample, climbing from `start`.

    Each step is Newton's, with the scores' outer product as the curvature (Berndt et al., 1974).
    """
    values, counts = runs(x)
    ends, weights = np.array(grid.cell(values))[:, None], np.sqrt(counts)

    def log_masses(points: FloatArray) -> FloatArray:
        parameters = points.T[:, :, None]
        below, above = family.cdf(ends, *parameters), family.sf(ends, *parameters)
        mass = np.where(below[0] < 0.5, below[1] - below[0], above[0] - above[1])
        return np.log(np.fmax(mass, 1e-300))

    point = np.array(start)
    current = log_masses(point[None])[0]
    for _ in range(_MOST_STEPS):
        units = np.r_[np.maximum(np.abs(point[:-2]), 0.01), point[-1], point[-1]]
        nudges = np.diag(_NUDGE * units)[list(free)]
        scores = (log_masses(point + nudges) - current).T
        direction = np.linalg.lstsq(scores * weights[:, None], weights, rcond=1e-6)[0] @ nudges
        for candidates in point + _STRIDES * direction:
            masses = log_masses(candidates)
            gains = (masses - current) @ counts
            best = gains.argmax()
            if gains[best] > 0:
                point, current = candidates[best], masses[best]
                break
        if gains[best] < _SETTLED:
            break
    return point
