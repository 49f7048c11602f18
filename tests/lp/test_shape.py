import tracemalloc

import numpy as np
import pytest
from scipy import special, stats

import unistat as us

SAMPLES = {
    "heavy": lambda rng, n: np.sinh(2 * rng.logistic(size=n)),
    "lognormal": lambda rng, n: rng.lognormal(0, 1.5, n),
    "rounded": lambda rng, n: rng.pareto(1.2, n).round(2),
    "zeros": lambda rng, n: rng.pareto(1, n) * (rng.random(n) < 0.3),
    "atom inside": lambda rng, n: rng.standard_cauchy(n) * (rng.random(n) < 0.6),
    "two clusters": lambda rng, n: rng.normal(size=n) + 99 * (rng.random(n) < 0.03),
}


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("n", [12, 200, 4000])
def test_tail_order_follows_its_definition(kind, n):
    x = SAMPLES[kind](np.random.default_rng(n), n)
    shares = np.cumsum(us.lp.moments(x, 130).to_numpy() ** 2) / x.var()
    assert us.lp.tail_order(x) == np.flatnonzero(shares > 0.95)[0] + 1


def test_one_outlier_has_the_tail_order_of_the_discrete_legendre_polynomials():
    n, j = 200_000, np.arange(1, 2000)
    shares = np.cumsum((2 * j + 1) * np.cumprod((n - j) / (n + j))) / (n - 1)
    x = np.r_[np.arange(n - 1.0), 1e30]
    us.lp.tail_order(x[-9:])
    tracemalloc.start()
    order = us.lp.tail_order(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert order == np.flatnonzero(shares > 0.95)[0] + 1 > 500
    assert peak < 12 * x.nbytes


@pytest.mark.parametrize(
    "law",
    [
        stats.Binomial(n=5, p=0.25),
        stats.binom(5, 0.25, loc=7),
        stats.rv_discrete(values=(np.arange(6) + 0.5, stats.binom.pmf(range(6), 5, 0.25))),
    ],
)
def test_a_discrete_distribution_has_the_moments_of_its_population(law):
    population = np.repeat(range(6), [243, 405, 270, 90, 15, 1])
    assert np.allclose(us.lp.moments(law, 8), us.lp.moments(population, 8))
    assert us.lp.tail_order(law) == us.lp.tail_order(population)


def test_a_wide_poisson_is_nearly_normal():
    assert us.lp.moments(stats.poisson(1e6))[1] == pytest.approx(1000 * np.sqrt(3 / np.pi))
    assert us.lp.tail_order(stats.poisson(1e6)) == 1


@pytest.mark.parametrize("shape", [1.05, 1.5, 4])
def test_pareto_moments_count_the_whole_tail(shape):
    second = shape / ((shape - 1) * (2 * shape - 1))  # the L-moment
    assert us.lp.moments(stats.pareto(shape))[1] == pytest.approx(np.sqrt(3) * second, rel=2e-3)


def test_a_long_tail_order_of_a_distribution():
    k, j = 1 / 2.8, np.arange(1, 400)
    logs = special.gammaln([j + k, j + 2 - k]) - special.gammaln([[k], [1 - k]])
    shares = np.cumsum((2 * j + 1) * np.exp(2 * (logs[0] - logs[1]))) / stats.pareto(2.8).var()
    assert us.lp.tail_order(stats.pareto(2.8)) == np.flatnonzero(shares > 0.95)[0] + 1


@pytest.mark.parametrize(
    ("law", "message"),
    [
        (stats.t(2), "no finite variance"),
        (stats.make_distribution(stats.t)(df=2), "no finite variance"),
        (stats.t(2.05), "so long a tail"),
        (stats.norm([0, 1]), "one distribution"),
        (stats.binom(3, 1), "constant"),
        (stats.randint(0, 10**9), "too many values"),
    ],
)
def test_distributions_without_a_tail_order_are_refused(law, message):
    with pytest.raises(ValueError, match=message):
        us.lp.tail_order(law)
