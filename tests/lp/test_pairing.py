"""Rows and new values that do not match the sample they are given with."""

import numpy as np
import pandas as pd
import pytest

import unistat as us
from tests.lp.columns import mixed

FRAME = mixed()
X, Y = FRAME["float"], FRAME["square"]
CALLS = [
    us.lp.independence,
    us.lp.copula,
    us.lp.regression,
    us.lp.coherence,
    lambda x, y: us.lp.screen(x.to_frame(), target=y),
]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    "pair",
    [(X, Y.sort_values()), (X.drop(7), Y.drop(90)), (X, Y.iloc[np.roll(np.arange(150), 1)])],
    ids=["sorted", "dropped", "rolled"],
)
def test_indexes_that_disagree_are_refused(call, pair):
    with pytest.raises(ValueError, match="different indexes"):
        call(*pair)


@pytest.mark.parametrize(
    "pair",
    [
        (X[:-1], X[1:]),
        (X[12:], Y[:-12]),
        (X[:75], Y[75:]),
        (X, Y.set_axis(FRAME["date"])),
        (X.set_axis(X.index // 3)[:-1], X.set_axis(X.index // 3)[1:]),
    ],
)
def test_lags_and_unrelated_indexes_pair_by_position(pair):
    bare = (one.array for one in pair)
    assert us.lp.independence(*pair).pvalue == us.lp.independence(*bare).pvalue


def test_new_values_of_another_type_are_refused():
    codes = np.arange(150) % 3
    with pytest.raises(TypeError, match="labels such as '0'"):
        us.lp.regression(codes.astype(str), Y).predict([1, 2])
    with pytest.raises(TypeError, match="labels such as"):
        us.lp.regression(pd.Categorical(codes), Y).predict("1")
    assert us.lp.regression(pd.Categorical(codes), Y).predict(7) == pytest.approx(Y.mean())
    with pytest.raises(TypeError, match="time zone"):
        us.lp.regression(FRAME["date"], Y).predict(pd.Timestamp("1970-01-05"))


def test_totals_are_not_taken_for_counts():
    with pytest.raises(ValueError, match="totals"):
        us.lp.contingency(pd.crosstab(FRAME["word"], FRAME["yes"], margins=True))
    assert us.lp.contingency(pd.DataFrame([[1, 2], [1, 2], [2, 4]])).n == 12
