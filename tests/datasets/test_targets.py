import numpy as np
import pytest
from scipy import integrate, stats

import unistat as us
from unistat.datasets.targets import Gaussian, Levy, Rosenbrock, l1_error


def test_rosenbrock_normaliser_equals_the_integral_with_one_axis_done_exactly():
    def slice_mass(x):
        return np.exp(-((x - 1) ** 2)) * stats.norm.cdf(10, x**2, 200**-0.5) * np.pi**0.5 / 10

    expected, _ = integrate.quad(slice_mass, -4, 4, points=[-(10**0.5), 10**0.5], epsabs=1e-12)
    assert Rosenbrock(2).normaliser == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("target", [Gaussian(2), Rosenbrock(2), Levy(), Levy(12)], ids=repr)
def test_samples_follow_the_density(target):
    x = np.linspace(-10, 10, 801)[:-1] + 0.0125
    mass = target.pdf(np.stack(np.meshgrid(x, x, indexing="ij"), axis=-1)) * 0.025**2
    assert mass.sum() == pytest.approx(1, abs=1e-3)
    expected = mass.reshape(100, 8, 100, 8).sum(axis=(1, 3)) * 20_000
    counts = np.histogram2d(*target.sample(20_000, 0).T, 100, target.box)[0]
    full = expected > 10
    statistic = ((counts - expected)[full] ** 2 / expected[full]).sum()
    assert stats.chi2.sf(statistic, full.sum()) > 1e-3


def test_rosenbrock_in_five_dimensions_obeys_steins_identity():
    target = Rosenbrock(5)
    points = target.sample(40_000, 0)
    for step in 1e-6 * np.eye(5)[:3]:
        slope = (target.logpdf(points + step) - target.logpdf(points - step)) / 2e-6
        product = slope * (points @ step / 1e-6)
        assert abs(product.mean() + 1) < 4 * stats.sem(product)


def test_l1_error_between_two_normals():
    error = l1_error(stats.norm(1).logpdf, Gaussian(1), Gaussian(1).sample(100_000, 0))
    assert error == pytest.approx(4 * stats.norm.cdf(0.5) - 2, abs=0.01)


def test_the_real_data_are_whole():
    quakes, flights = us.datasets.earthquakes(), us.datasets.flights()
    assert (len(quakes), quakes["magnitude"].max()) == (7231, 7.8)
    assert (len(flights), flights["flight"].nunique()) == (12_923, 163)
    assert flights.groupby("flight")["time"].is_monotonic_increasing.all()
    assert not flights.duplicated(["callsign", "time"]).any()
