"""Fitting the MaxEnt copula (section 4.4) on a grid of cells."""

from typing import Any, NamedTuple

import numpy as np

from unistat.core.exponential import match_moments
from unistat.core.ranks import mid_ranks
from unistat.core.types import FloatArray
from unistat.lp.cells import Basis, Cells, joint_mass
from unistat.lp.variables import Variable


class Fit(NamedTuple):
    """The mass of each cell of a grid, whose margins are the cells' own."""

    left: Cells
    right: Cells
    mass: FloatArray
    order: int


def balance(mass: FloatArray, rows: FloatArray, columns: FloatArray) -> FloatArray:
    """Rescale rows and columns until they have the given sums."""
    down, across = np.ones(len(rows)), np.ones(len(columns))
    for _ in range(500):
        down = rows / (mass @ across)
        across = columns / (down @ mass)
    return mass * np.outer(down, across)


def match_comoments(x: Variable, y: Variable, kept: Any) -> Fit:
    """The flattest copula that has the sample's comoments where `kept` is true."""
    cells = Cells.of(x), Cells.of(y)
    a, b = (Basis.of(c, mid_ranks(c.mass), 40) for c in cells)
    joint = joint_mass(x, cells[0], y, cells[1])
    j, k = np.nonzero(np.asarray(kept))
    r, s = np.arange(1, min(len(a.table), 17)), np.arange(1, min(len(b.table), 17))
    j, k = np.r_[j + 1, r, 0 * s], np.r_[k + 1, 0 * r, s]
    features = (a.table[j, :, None] * b.table[k, None, :]).reshape(len(j), -1)
    base = np.log(np.outer(cells[0].mass, cells[1].mass)).ravel()
    fit = match_moments(
        features, base, features @ joint.ravel(), 1e-7 * np.eye(len(j)), np.zeros(len(j)), 1e-10
    )
    mass = balance(fit.mass.reshape(joint.shape) + 1e-300, cells[0].mass, cells[1].mass)
    return Fit(*cells, mass, max(kept.shape))
