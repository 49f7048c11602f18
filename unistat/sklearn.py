"""unistat in scikit-learn's pipelines."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import (
    BaseEstimator,
    DensityMixin,
    OneToOneFeatureMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from unistat import density, lp, paving
from unistat._core.checks import as_count
from unistat._core.columns.kinds import as_column, encode

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from unistat._core.types import FloatArray

__all__ = ["ConditionalRegressor", "DensityEstimator", "LPScores", "lp_score"]

RandomState: TypeAlias = int | np.random.RandomState | None
_MAX_CLASSES = 100
_ROWS_PER_CLASS = 5  # on average, at least


class ConditionalRegressor(RegressorMixin, BaseEstimator):
    """`us.lp.conditional` as a regressor. A DataFrame may hold text, dates and missing cells.

    Attributes
    ----------
    model_
        The fitted `Conditional`, with the whole distribution of y; None if y was constant.

    Examples
    --------
    >>> import unistat as us
    >>> birds = us.datasets.penguins().dropna()
    >>> X, y = birds[["species", "sex"]], birds["body_mass_g"]
    >>> round(us.sklearn.ConditionalRegressor().fit(X, y).score(X, y), 1)
    0.9
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the distribution of y given X.

        Parameters
        ----------
        X
            A row for each case and a column for each predictor.
        y
            A number for each row.

        Returns
        -------
        ConditionalRegressor
            This estimator.

        Examples
        --------
        >>> import unistat as us
        >>> us.sklearn.ConditionalRegressor().fit([[1], [2], [4]], [2, 4, 8]).model_
        Conditional('y' given 'x', n=3)
        """
        if y is None:
            raise ValueError(
                "ConditionalRegressor requires y to be passed, but the target y is None"
            )
        table = self._table(X, reset=True)
        numbers = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=np.float64)
        check_consistent_length(table, numbers)
        self.model_ = lp.conditional(table, numbers) if np.ptp(numbers) else None
        self._first = float(numbers[0])
        return self

    def predict(self, X: ArrayLike, quantiles: ArrayLike | None = None) -> FloatArray:
        """The mean of y for each row, or its quantiles.

        Parameters
        ----------
        X
            Rows with the columns of the fit.
        quantiles
            A probability, or several, if quantiles are wanted.

        Returns
        -------
        ndarray
            A value for each row; for several probabilities, a column for each.

        Examples
        --------
        >>> import unistat as us
        >>> geyser = us.datasets.geyser()
        >>> model = us.sklearn.ConditionalRegressor().fit(geyser[["eruptions"]], geyser["waiting"])
        >>> model.predict(geyser[["eruptions"]], quantiles=[0.05, 0.95]).shape
        (272, 2)
        """
        check_is_fitted(self)
        table = self._table(X, reset=False)
        shape = (len(table), *(() if quantiles is None else np.shape(quantiles)))
        if self.model_ is None:
            return np.full(shape, self._first)
        if quantiles is None:
            return self.model_.predict(table).mean()
        return (
            self.model_.quantiles(table, quantiles).to_numpy(np.float64, copy=True).reshape(shape)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _table(self, X: ArrayLike, *, reset: bool) -> Any:
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")


class DensityEstimator(DensityMixin, BaseEstimator):
    """`us.density.fit` for one column and `us.paving.fit` for several, used like `KernelDensity`.

    Parameters
    ----------
    random_state
        The seed of the fit to several columns. One column needs none.

    Attributes
    ----------
    density_
        The fitted density.

    Examples
    --------
    >>> import numpy as np, unistat as us
    >>> X = np.random.default_rng(0).normal(size=(500, 1))
    >>> np.exp(DensityEstimator().fit(X).score_samples([[0.0]])).round(1)
    array([0.4])
    """

    def __init__(self, *, random_state: RandomState = 0) -> None:
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Fit the density of X's rows.

        Parameters
        ----------
        X
            A row for each point and a column for each variable.
        y
            Ignored; pipelines pass it.

        Returns
        -------
        DensityEstimator
            This estimator.

        Examples
        --------
        >>> import numpy as np, unistat as us
        >>> X = np.random.default_rng(0).normal(size=(500, 1))
        >>> model = us.sklearn.DensityEstimator().fit(X)
        >>> model.density_.dim
        1
        """
        points = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        if points.shape[1] == 1:
            self.density_: Any = density.fit(points[:, 0])
        else:
            self.density_ = paving.fit(points, rng=_seed(self.random_state))
        return self

    def score_samples(self, X: ArrayLike) -> FloatArray:
        """The log density of each row.

        Parameters
        ----------
        X
            A row for each point and a column for each variable.

        Returns
        -------
        ndarray
            One natural logarithm for each row.

        Examples
        --------
        >>> import numpy as np, unistat as us
        >>> X = np.random.default_rng(0).normal(size=(500, 1))
        >>> model = us.sklearn.DensityEstimator().fit(X)
        >>> model.score_samples([[0.0]]).round()
        array([-1.])
        """
        check_is_fitted(self)
        return self.density_.logpdf(validate_data(self, X, dtype=np.float64, reset=False))

    def score(self, X: ArrayLike, y: None = None) -> float:
        """The total log-likelihood.

        Parameters
        ----------
        X
            A row for each point and a column for each variable.
        y
            Ignored; pipelines pass it.

        Returns
        -------
        float
            The sum of `score_samples`. Higher is better.

        Examples
        --------
        >>> import numpy as np, unistat as us
        >>> X = np.random.default_rng(0).normal(size=(500, 1))
        >>> model = us.sklearn.DensityEstimator().fit(X)
        >>> round(model.score(X) / len(X), 1)
        -1.4
        """
        return float(self.score_samples(X).sum())

    def sample(self, n_samples: int = 1, random_state: RandomState = None) -> FloatArray:
        """Draw rows.

        Parameters
        ----------
        n_samples
            How many rows to draw.
        random_state
            A seed, or a NumPy `RandomState`.

        Returns
        -------
        ndarray
            A row for each draw.

        Examples
        --------
        >>> import numpy as np, unistat as us
        >>> X = np.random.default_rng(0).normal(size=(500, 1))
        >>> model = us.sklearn.DensityEstimator().fit(X)
        >>> model.sample(3, random_state=0).shape
        (3, 1)
        """
        check_is_fitted(self)
        return self.density_.sample(n_samples, _seed(random_state)).reshape(-1, self.n_features_in_)


class LPScores(TransformerMixin, BaseEstimator):
    """Replace each column by its LP scores, so that a linear model can fit a smooth curve in it.

    A column with d values has at most d - 1 scores, and unordered categories get all d - 1.
    A missing value or a new category scores 0, the mean.

    Parameters
    ----------
    order
        The most scores for an ordered column. Score j is a polynomial of degree j in the rank.

    Attributes
    ----------
    variables_
        Each column's `us.lp.Variable`, or None for a constant column.

    Examples
    --------
    >>> LPScores(order=2).fit_transform([[1], [10], [100]]).round(2) + 0.0
    array([[-1.22,  0.71],
           [ 0.  , -1.41],
           [ 1.22,  0.71]])
    """

    def __init__(self, order: int = 4) -> None:
        self.order = order

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Learn each column's ranks.

        Parameters
        ----------
        X
            An array of numbers, or a DataFrame with columns of any kind.
        y
            Ignored; pipelines pass it.

        Returns
        -------
        LPScores
            This transformer.

        Examples
        --------
        >>> import unistat as us
        >>> model = us.sklearn.LPScores(order=2).fit([[1], [10], [100]])
        >>> model.variables_[0].n
        3
        """
        as_count(self.order, "order")
        self.variables_ = [
            lp.variable(column, nan_policy="omit") if column.nunique() > 1 else None
            for column in self._columns(X, reset=True)
        ]
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        """The scores of X's rows.

        Parameters
        ----------
        X
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray
            A row for each row, and the scores of each column side by side.

        Examples
        --------
        >>> import unistat as us
        >>> model = us.sklearn.LPScores(order=2).fit([[1], [10], [100]])
        >>> model.transform([[100]]).round(2)
        array([[1.22, 0.71]])
        """
        check_is_fitted(self)
        columns = self._columns(X, reset=False)
        blocks = [
            variable.scores(column, order=self.order, fill_missing=True)
            for variable, column in zip(self.variables_, columns, strict=True)
            if variable
        ]
        return np.hstack([np.empty((len(columns[0]), 0)), *blocks])

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Names such as age_T1.

        Parameters
        ----------
        input_features
            The columns' names. By default those that `fit` saw, or x0, x1 and so on.

        Returns
        -------
        ndarray
            A name for each column that `transform` returns.

        Examples
        --------
        >>> import unistat as us
        >>> model = us.sklearn.LPScores(order=2).fit([[1], [10], [100]])
        >>> model.get_feature_names_out(["age"]).tolist()
        ['age_T1', 'age_T2']
        """
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        scores = [
            f"{name}_T{j}"
            for name, variable in zip(names, self.variables_, strict=True)
            for j in range(1, len(variable.table(self.order)) + 1 if variable else 0)
        ]
        return np.array(scores, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _columns(self, X: ArrayLike, *, reset: bool) -> list[pd.Series]:
        typed = isinstance(X, pd.DataFrame) and X.size > 0  # each column keeps its own kind
        if isinstance(X, list | np.ndarray):
            cells = np.asarray(X)
            if cells.dtype.kind in "OU":
                cells = np.asarray(X, dtype=object)
                typed = cells.ndim == 2 and any(isinstance(cell, str) for cell in cells.flat)
            X = cells if typed or isinstance(X, list) else X
        table = validate_data(
            self, X, reset=reset, skip_check_array=typed, ensure_all_finite="allow-nan"
        )
        return [column for _, column in pd.DataFrame(table).items()]


def lp_score(X: ArrayLike, y: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """Each column's LPINFOR with y, and its p-value: a score function for `SelectKBest`.

    A constant column has the lowest score and p = 1. Integers that number up to 100 classes, from
    0 or 1 with no gap, are taken as classes in no order; pass a count or a grade as floats.

    Parameters
    ----------
    X
        An array of numbers, or a DataFrame with columns of any kind.
    y
        The target, of any kind.

    Returns
    -------
    scores, pvalues : ndarray
        LPINFOR, which is larger for stronger dependence, and the p-value, for each column.

    Examples
    --------
    >>> import numpy as np, unistat as us
    >>> from sklearn.feature_selection import SelectKBest
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> SelectKBest(lp_score, k=1).fit(X, X[:, 1] ** 2).get_support()
    array([False,  True, False])
    """
    frame = pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X)
    frame = frame.set_axis(range(frame.shape[1]), axis=1)
    found = lp.screen(frame, target=_as_target(y)).set_index("x").reindex(frame.columns)
    scores = found["lpinfor"].fillna(np.finfo(float).min)
    return scores.to_numpy(copy=True), found["pvalue"].fillna(1.0).to_numpy(copy=True)


def _as_target(y: ArrayLike) -> Any:
    """y in its own kind, except that integers that number classes become categories."""
    values = as_column(y, "y")
    column = encode(values, "y")
    levels, count = column.levels, len(column.levels)
    if column.kind != "numeric" or levels.dtype.kind not in "iu" or not count:
        return values
    is_numbering = levels[0] in (0, 1) and levels[-1] == levels[0] + count - 1 <= _MAX_CLASSES
    is_classes = is_numbering and len(values) >= _ROWS_PER_CLASS * count
    return pd.Categorical(values) if is_classes else values


def _seed(random_state: RandomState) -> int:
    return int(check_random_state(random_state).randint(2**31))
