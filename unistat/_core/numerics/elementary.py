"""exp and log in plain arithmetic, so that a compiled loop around them can vectorise.

A call to the C library's would stop that. Their sums must keep their order, hence "fused".
"""

import math

import numpy as np

from unistat._core.numerics.jit import jit

_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest whole number in a float's lowest bits
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_LOG_2 = math.log(2)


@jit("fused", inline=True)
def bounded_exp(x: float) -> float:
    """eˣ to 15 digits, for −708 ≤ x ≤ 709 only."""
    shifted = x * 1.4426950408889634 + _ROUNDER
    twos = shifted - _ROUNDER
    r = x - twos * 0.6931471803691238 - twos * 1.9082149292705877e-10
    series = 1 / 40320 + r * (
        1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600)))
    )
    series = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * series)))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * series)))
    return series * np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)


@jit("fused", inline=True)
def exp(x: float) -> float:
    """eˣ for any x ≤ 709, and 0 where it would underflow."""
    value = bounded_exp(x if x > -708.0 else -708.0)
    return value if x > -708.0 else 0.0


@jit("fused", inline=True)
def log(x: float) -> float:
    """The logarithm of a finite x >= 0."""
    subnormal = x < 1e-300
    bits = np.float64(x * 2.0**60 if subnormal else x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    t = s * s
    series = 1 / 11 + t * (1 / 13 + t * (1 / 15 + t * (1 / 17 + t * (1 / 19))))
    series = 1 + t * (1 / 3 + t * (1 / 5 + t * (1 / 7 + t * (1 / 9 + t * series))))
    value = (np.int32(exponent) - (60.0 if subnormal else 0.0)) * _LOG_2 + 2 * s * series
    return value if x > 0 else -np.inf


@jit("fused", inline=True)
def log_quotient(a: float, b: float) -> float:
    """log(a / b) with one division where `log` would need two, for 0 ≤ a ≤ 2⁶⁰ and 1 ≤ b ≤ 2⁶⁰."""
    a *= 2.0**60  # so that it is not subnormal
    b_bits = np.float64(b).view(np.int64)
    shift = (np.float64(a).view(np.int64) - b_bits + 2**51) & -(2**52)
    b = np.int64(b_bits + shift).view(np.float64)  # now within a factor of 1.5 of a
    s = (a - b) / (a + b)
    t = s * s
    u = t * t  # the series is summed as a tree, whose branches run at the same time
    low = (1 + t * (1 / 3)) + u * (1 / 5 + t * (1 / 7))
    middle = (1 / 9 + t * (1 / 11)) + u * (1 / 13 + t * (1 / 15))
    high = 1 / 17 + t * (1 / 19) + u * (1 / 21)
    series = low + u * u * (middle + u * u * high)
    return (np.int32(shift >> 52) - 60.0) * _LOG_2 + 2 * s * series if a > 0 else -np.inf
