import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from unistat.core.ranks import dense_ranks, level_at, level_edges, mid_ranks


@given(st.lists(st.sampled_from([-0.0, 0.0, 1.0]) | st.floats(-9, 9), min_size=1).map(np.array))
def test_ranks_equal_scipys(values):
    codes, levels, counts = dense_ranks(values)
    assert np.array_equal(levels[codes], values)
    assert np.array_equal(codes + 1, stats.rankdata(values, "dense"))
    assert np.allclose(mid_ranks(counts)[codes], (stats.rankdata(values) - 0.5) / len(values))


def test_the_quantile_function_is_left_continuous():
    edges = level_edges(np.array([1, 3]))
    assert level_at(edges, np.array([0, 0.25, 0.26, 1])).tolist() == [0, 0, 1, 1]
