"""The distribution of y given x, for every row of the table in section 10."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from unistat.core.checks import as_probabilities
from unistat.core.ranks import level_at, level_edges, mid_ranks
from unistat.core.types import FloatArray, IntArray, NanPolicy
from unistat.lp.copulas import Copula, copula
from unistat.lp.encoding import as_column
from unistat.lp.regressions import regression
from unistat.lp.series import CopulaSeries, copula_series
from unistat.lp.variables import MAX_CONTRASTS, Variable, blend, score_index, variables

QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)


@dataclass(frozen=True, eq=False, repr=False)
class Conditional:
    """The result of `conditional`. Its methods take any values of x; a category that the sample
    lacks gets y's overall distribution."""

    x: Variable
    y: Variable

    @cached_property
    def copula(self) -> Copula:
        """The copula density. Its slice at u is y's conditional comparison density."""
        return copula(self.x, self.y)

    @cached_property
    def series(self) -> CopulaSeries:
        """The L2 series behind `moments` and `lpinfor`."""
        return copula_series(self.x, self.y)

    def mean(self, x: Any) -> pd.Series:
        """E[Y | X = x], by `regression`."""
        at = self._index(x)
        return pd.Series(regression(self.x, self.y).predict(at), at, name=self.y.label)

    def mid_rank(self, x: Any) -> pd.Series:
        """E[Fmid(Y) | X = x]: the chance that y there beats a y drawn from all rows."""
        at = self._index(x)
        return pd.Series(regression(self.x, self.y, of="mid-rank").predict(at), at, name="mid-rank")

    def probabilities(self, x: Any) -> pd.DataFrame:
        """Pr[Y = y | X = x], a column for each level y: its prior times the copula (7.1)."""
        if len(self.y.levels) > MAX_CONTRASTS:
            raise ValueError(
                f"{self.y.label} has {len(self.y.levels)} levels, and probabilities are listed "
                f"for at most {MAX_CONTRASTS}; use quantiles"
            )
        at = self._index(x)
        chances = self.class_chances(at, np.arange(len(self.y.levels)))
        return pd.DataFrame(chances, at, self.y.levels.rename(self.y.label))

    def class_chances(self, x: Any, classes: IntArray) -> FloatArray:
        """`probabilities` for some places among y's levels, as an array."""
        prior = self.y.counts[classes] / self.y.n
        columns = self.copula.cell(1, mid_ranks(self.y.counts)[classes])
        return self._at(self.copula.heights[:, columns] * prior, x, prior)

    def quantiles(self, x: Any, p: ArrayLike = QUANTILES) -> pd.DataFrame:
        """The conditional quantiles of y, a column for each p. They never cross."""
        at, levels = self._index(x), as_probabilities(p, "p").ravel()
        places = self.quantile_places(at, levels)
        columns = {column: self.y.levels[place] for column, place in enumerate(places.T)}
        return pd.DataFrame(columns).set_axis(at).set_axis(pd.Index(levels, name="p"), axis=1)

    def quantile_places(self, x: Any, p: FloatArray) -> IntArray:
        """`quantiles` as places among y's levels."""
        self.y.require_order()
        edges = self.copula.edges[1]
        rows = [
            np.interp(p, level_edges(row * np.diff(edges)), edges) for row in self.copula.heights
        ]
        return level_at(level_edges(self.y.counts), self._at(np.array(rows), x, p))

    def moments(self, x: Any) -> pd.DataFrame:
        """The conditional LP moments E[T_k(Y) | X = x], a column for each k (10.2)."""
        at = self._index(x)
        values = self.x.scores(at) @ self.series.coefficients
        return pd.DataFrame(values, at, score_index(values.shape[1], self.y.label))

    def lpinfor(self, x: Any) -> pd.Series:
        """The conditional LPINFOR (10.4): how much X = x tells about y."""
        return (self.moments(x) ** 2).sum(axis=1).rename("lpinfor")

    def plot(self, ax: Any = None) -> Any:
        """Draw class probabilities if y is categorical, and otherwise conditional quantiles."""
        from unistat.plots.lp import conditional

        return conditional(self, ax)

    def __repr__(self) -> str:
        return f"Conditional({self.y.label!r} given {self.x.label!r}, n={self.x.n})"

    def _index(self, x: Any) -> pd.Index:
        values = as_column([x] if np.ndim(x) == 0 else x, "x")
        return pd.Index(values, name=self.x.label, tupleize_cols=False)

    def _at(self, rows: FloatArray, x: Any, default: FloatArray) -> FloatArray:
        """Carry a row for each of x's cells to any values, linearly between the cells' centres."""
        u, edges = mid_ranks(self.x.counts), self.copula.edges[0]
        cells = np.interp(u, (edges[1:] + edges[:-1]) / 2, self.copula.cells[0])
        if self.x.unordered:
            cells = self.copula.cell(0, u).astype(np.float64)
        return blend(rows, blend(cells, self.x.places(x), np.nan), default)


def conditional(x: Any, y: Any, *, nan_policy: NanPolicy = "raise") -> Conditional:
    """How y's distribution changes with x, for columns of any kind.

    One model serves regression, two or several samples, classification and contingency tables:
    Parzen and Mukhopadhyay (2012), section 10. Its parts are fitted when first used.

    Examples
    --------
    >>> from unistat.datasets import penguins
    >>> birds = penguins()
    >>> model = conditional(birds.flipper_length_mm, birds.species, nan_policy="omit")
    >>> model.probabilities([180, 225]).idxmax(axis=1).tolist()
    ['Adelie', 'Gentoo']
    """
    return Conditional(*variables({"x": x, "y": y}, nan_policy))
