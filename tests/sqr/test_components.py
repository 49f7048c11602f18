import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import unistat as us
from tests.naive import sqr as naive
from unistat.sqr import calibration, cells, components


@pytest.mark.parametrize("n", [3, 40, 700])
def test_components_equal_their_definitions(n):
    u = us.sqr.surd(n, rng=n)
    assert_allclose(components.of_samples(u[None])[0], naive.components(u), rtol=1e-7)


def test_feature_integrals_have_the_features_as_slopes():
    u = np.linspace(0.01, 0.99, 50)
    slopes = (
        components.feature_integrals(u + 1e-6) - components.feature_integrals(u - 1e-6)
    ) / 2e-6
    assert_allclose(slopes.T, naive.features(u), atol=1e-6)


def test_count_surprise_is_half_the_g_statistic():
    table = stats.chi2_contingency([[7, 13], [3, 27]], correction=False, lambda_=0)
    assert components.count_surprise(7.0, 0.2, 20.0, 30.0) == pytest.approx(table.statistic / 2)
    single = stats.power_divergence([7, 13], [4, 16], lambda_=0)
    assert components.count_surprise(7.0, 0.2, 20.0, 0.0) == pytest.approx(single.statistic / 2)


def test_a_batch_of_counts_scores_as_its_columns():
    layout = cells.Cells(np.linspace(0, 1, 21), 60, 40)
    below = layout._permuted(np.random.default_rng(0), 200)
    assert_allclose(layout.statistics(below)[7], layout.statistics(below[:, [7]])[0])


@pytest.mark.parametrize("total", [50, 50_000])
def test_splits_are_hypergeometric(total):
    layout = cells.Cells(np.array([0, 0.1, 0.4, 1]), 20, total - 20)
    below = layout._permuted(np.random.default_rng(0), 40_000)
    law = stats.hypergeom(total, 0.4 * total, 20)
    assert (below[-1] == 20).all()
    assert_allclose(np.bincount(below[2], minlength=21) / 40_000, law.pmf(range(21)), atol=0.008)


def test_the_bound_is_above_the_exact_probability():
    layout = cells.Cells(np.array([0, 0.5, 1]), 100, 100)
    for count in (60, 80, 100):
        exact = 2 * stats.hypergeom.sf(count - 1, 200, 100, 100)
        assert exact < layout._bound(np.array([0, count, 100])) < 1e4 * exact


def test_resampled_p_values_are_exact():
    pool = np.random.default_rng(0).exponential(size=(40, components.COUNT))
    p = [calibration.rank_first(np.roll(pool, shift, axis=0)).pvalue for shift in range(40)]
    assert_allclose(sorted(p), np.arange(1, 41) / 40)


def test_table_p_values_fall_and_never_reach_0():
    shifted = (
        stats.norm.cdf(stats.norm.ppf(us.sqr.mean_quantiles(100)) + s) for s in np.arange(1, 9) / 4
    )
    p = [calibration.by_table(components.of_samples(u[None])[0], 100).pvalue for u in shifted]
    assert all(a > b > 0 for a, b in itertools.pairwise(p))
