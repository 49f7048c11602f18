import dataclasses
import pickle

import numpy as np
import pytest
from scipy import stats

from tools.stable_table import tabulate
from unistat.datasets import _stable
from unistat.datasets.distributions import TRUTHS, draw, kl_divergence, total_variation, truth

NORMAL = truth(stats.norm())


def test_table_4_has_26_rows():
    assert len(TRUTHS) == 26


@pytest.mark.parametrize(
    ("name", "mean"),
    [
        ("bimodal", 3.5080976846015477),
        ("stable-half", -8.919030005666947),
        ("burr", 0.847720236965),
    ],
)
def test_the_samples_are_those_that_the_peers_were_measured_on(name, mean):
    assert draw(name, 100, 0).mean() == pytest.approx(mean, rel=1e-9)


@pytest.mark.parametrize("name", TRUTHS)
def test_sample_pdf_and_cdf_agree(name):
    law = dataclasses.replace(TRUTHS[name], resolution=500)
    assert stats.kstest(draw(name, 2000), law.cdf).pvalue > 1e-3
    x, step = law.strata.points[20:-20:7], 1e-7
    np.testing.assert_allclose(
        (law.cdf(x + step) - law.cdf(x - step)) / 2 / step, law.pdf(x), 0.02, 1e-8
    )
    assert total_variation(law, law) == 0
    assert kl_divergence(law, law) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("alpha", _stable.ALPHAS)
def test_the_stable_table_is_current_and_agrees_with_scipy(alpha, monkeypatch):
    with np.load(_stable.TABLE) as tables:
        np.testing.assert_allclose(tables[str(alpha)], tabulate(alpha), atol=1e-9)
    monkeypatch.setattr(stats.levy_stable, "parameterization", "S0")
    x, ours = np.array([-30, 3, 4.5, 100]), _stable.Stable(alpha, 4)
    np.testing.assert_allclose(ours.pdf(x), stats.levy_stable.pdf(x, alpha, 0.05, 4), 1e-4)
    np.testing.assert_allclose(ours.cdf(x), stats.levy_stable.cdf(x, alpha, 0.05, 4), 1e-4)


def test_the_errors_between_normals_have_their_closed_forms():
    assert total_variation(NORMAL, stats.norm(1)) == pytest.approx(
        2 * stats.norm.cdf(0.5) - 1, 1e-5
    )
    for mean, sd in [(1, 1), (0.01, 1), (0, 2), (50, 1)]:  # the last pdf underflows
        exact = np.log(sd) + (1 + mean**2) / (2 * sd**2) - 0.5
        assert kl_divergence(NORMAL, stats.norm(mean, sd)) == pytest.approx(exact, abs=1e-6)


def test_where_an_estimate_is_zero():
    half = stats.halfnorm()
    assert kl_divergence(NORMAL, half) == np.inf
    assert kl_divergence(NORMAL, half, zeros="condition") == pytest.approx(0, abs=1e-9)
    assert kl_divergence(truth(half), stats.norm().pdf) == pytest.approx(np.log(2))
    assert total_variation(NORMAL, half) == pytest.approx(0.5)
    assert kl_divergence(NORMAL, np.zeros_like, zeros="condition") == np.inf
    assert total_variation(NORMAL, lambda x: x * np.nan) == 1


def test_a_users_mixture_takes_relative_weights_and_both_kinds_of_scipy_law():
    mine = truth((3, stats.Normal(mu=0, sigma=1)), (1, stats.uniform(10, 1)), (1e-9, stats.norm()))
    assert mine.cdf(8) == pytest.approx(0.75)
    assert np.mean(mine.sample(4000, rng=0) > 8) == pytest.approx(0.25, abs=0.03)
    assert total_variation(mine, stats.norm()) == pytest.approx(0.25)


@pytest.mark.parametrize(
    "law", ["norm", stats.norm, stats.Normal, stats.Normal(), stats.norm().cdf]
)
def test_a_truth_takes_a_distribution_in_any_form(law):
    assert repr(truth(law)) == "Truth(1 norm(0, 1))"
    np.testing.assert_allclose(truth(law).sample(5, 0), NORMAL.sample(5, 0))


def test_use_does_not_change_a_truths_pickle():
    mine = truth(_stable.Stable(0.5, 0))
    before = pickle.dumps(mine)
    total_variation(mine, mine)
    assert pickle.dumps(mine) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (truth, "needs a law"),
        (lambda: truth(stats.poisson(3)), "pdf, cdf"),
        (lambda: truth((-1, stats.norm())), "positive"),
        (lambda: truth(stats.norm(0, -1)), "finite median"),
        (lambda: truth(stats.gamma), "whole family"),
        (lambda: draw("gauss", 10), "one of"),
        (lambda: draw("normal", 1e3), "integer"),
        (lambda: total_variation(stats.norm(), stats.norm()), "TRUTHS"),
        (lambda: total_variation(NORMAL, [0.1]), "function"),
        (lambda: kl_divergence(NORMAL, lambda x: 1.0), "1 value"),
        (lambda: kl_divergence(NORMAL, NORMAL, zeros="skip"), "one of"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_the_inverse_gaussians_quantiles_are_scipys():
    ((_, law),) = TRUTHS["inverse-gaussian"].parts
    levels = np.r_[0, 1e-12, 1e-4, np.random.default_rng(0).random(2000), 1 - 1e-4, 1 - 1e-12, 1]
    np.testing.assert_allclose(law.ppf(levels), stats.invgauss.ppf(levels, 5), rtol=1e-12)
    assert law.ppf(0.5) == pytest.approx(stats.invgauss.median(5), rel=1e-14)
