import numba
import numpy as np
import pytest

from unistat._core.numerics.elementary import exp, log, log_quotient


def vectorised(function, x):
    return numba.njit(lambda x: np.array([function(value) for value in x]))(x)


def test_exp_is_numpys():
    x = np.linspace(-699, 699, 20_001)
    np.testing.assert_allclose(vectorised(exp, x), np.exp(x), rtol=2e-15)
    assert exp(-np.inf) == exp(-800.0) == 0


def test_log_is_numpys():
    x = np.r_[np.geomspace(5e-324, 1e300, 20_001), 1 + np.linspace(-1e-9, 1e-9, 11)]
    np.testing.assert_allclose(vectorised(log, x), np.log(x), rtol=2e-15)
    assert log(0.0) == -np.inf


@pytest.mark.parametrize("b", [1.0, 1.4999, 1.5, 1.9999, 7.0, 1e15])
def test_log_quotient_is_the_difference_of_logs(b):
    a = np.r_[np.geomspace(5e-324, 1e18, 2001), b * np.linspace(0.4, 2.5, 1001)]
    found = [log_quotient(value, b) for value in a]
    np.testing.assert_allclose(found, np.log(a) - np.log(b), rtol=2e-15, atol=1e-14)
    assert log_quotient(b + b * 2**-40, b) == pytest.approx(2**-40, rel=1e-3, abs=0)
    assert log_quotient(0.0, b) == -np.inf
