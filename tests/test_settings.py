"""The package in the places where people run it: threads and worker processes."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest

import unistat as us

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*fork.*:DeprecationWarning")


def results(seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 300)).cumsum(axis=0)
    return [
        us.density.fit(x),
        us.density.nmem(x, rng=0),
        us.lp.copula(x, y),
        us.paving.histogram(np.c_[x, y], 20),
        us.paving.fit(np.c_[x, y], 0),
        us.lp.screen({"x": x, "y": y, "z": x * y}),
        us.sqr.two_sample(x, y),
    ]


def numbers(seed):
    *densities, screen, test = results(seed)
    return [*(d.logpdf(d.sample(1, 0)).item() for d in densities), *screen.pvalue, test.pvalue]


@pytest.mark.parametrize("method", ["threads", "fork", "spawn"])
def test_workers_give_the_same_numbers(method):
    expected = [numbers(seed) for seed in range(4)]
    if method == "threads":
        pool = ThreadPoolExecutor(4)
    else:
        pool = ProcessPoolExecutor(1, multiprocessing.get_context(method))
    with pool:
        np.testing.assert_allclose(list(pool.map(numbers, range(4), timeout=300)), expected)


def test_plotting_changes_no_global_style():
    plt.switch_backend("agg")
    before = dict(mpl.rcParams)
    for result in results(0):
        plt.close(result.plot().figure)
    assert dict(mpl.rcParams) == before
