"""`exp` and `log` for kernels' inner loops.

The C library's versions are calls, which keep a loop from being vectorised. These are plain
arithmetic, good to about 1e-13, and several times faster over an array.
"""

import math

import numpy as np

from .compiling import kernel

_LOG_2 = math.log(2)
_MANTISSA_BITS = 52
_EXPONENT_BIAS = 1023
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(11, -1, -1))
_ATANH_SERIES = tuple(2 / k for k in range(17, 0, -2))


@kernel
def exp(x: float) -> float:
    """e to the `x`, with `x` clamped to +-700."""
    x = min(max(x, -700.0), 700.0)
    doublings = np.floor(x / _LOG_2 + 0.5)
    rest = x - doublings * _LOG_2
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * rest + coefficient
    power = np.int64((np.int32(doublings) + _EXPONENT_BIAS) << _MANTISSA_BITS)
    return series * power.view(np.float64)


@kernel
def log(x: float) -> float:
    """The logarithm of a positive, finite `x`. Other input gives a meaningless number."""
    bits = np.float64(x).view(np.int64)
    doublings = (bits - _ROOT_HALF_BITS) >> _MANTISSA_BITS
    near_one = np.int64(bits - (doublings << _MANTISSA_BITS)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * ratio * ratio + coefficient
    return series * ratio + np.int32(doublings) * _LOG_2
