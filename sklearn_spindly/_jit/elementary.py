"""exp, log and their relatives as polynomials, accurate to about 1e-15.

A call into the C library keeps a loop scalar; these vectorise. Python callers get NumPy's.
"""

import math
from typing import Any

import numpy as np

from .compiler import compiled_form_of, inline
from .intrinsics import from_bits, to_bits

_LN2 = math.log(2)
_LARGEST = 709.0
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_COSH = tuple(1 / math.factorial(k) for k in range(12, -1, -2))
_SINH = tuple(1 / math.factorial(k) for k in range(11, 0, -2))
_ATANH = tuple(2 / k for k in range(19, 0, -2))


def exp(x: Any) -> Any:
    return np.exp(np.minimum(x, _LARGEST))


def sinh(x: Any) -> Any:
    return np.sinh(np.clip(x, -_LARGEST, _LARGEST))


def power(base: Any, exponent: float) -> Any:
    """base ** exponent, for base >= 0."""
    return base**exponent


@inline
def clip(x: float, low: float, high: float) -> float:
    """Unlike min and max, this passes NaN on and compiles to two vector instructions."""
    x = low if x < low else x
    return high if x > high else x


@inline
def _horner(c: Any, x: float) -> float:
    return ((((c[0] * x + c[1]) * x + c[2]) * x + c[3]) * x + c[4]) * x + c[5]


@inline
def _split(x: float) -> tuple[int, float, float]:
    """Write x as k ln 2 + r and return k, cosh r and sinh r."""
    k = np.floor(x * (1 / _LN2) + 0.5)
    r = x - k * _LN2
    square = r * r
    even = _horner(_COSH, square) * square + _COSH[6]
    return to_bits(k + 1.5 * 2.0**52), even, r * _horner(_SINH, square)


@inline
def _two_to(k: int) -> float:
    return from_bits((k + 1023) << 52)  # only the low twelve bits of k survive the shift


@compiled_form_of(exp)
def _exp(x: float) -> float:
    k, even, odd = _split(clip(x, -600.0, _LARGEST))  # the floor avoids slow subnormals
    return (even + odd) * _two_to(k)


@inline
def sinh_and_cosh(x: float) -> tuple[float, float]:
    k, even, odd = _split(clip(x, -700.0, 700.0))
    up, down = _two_to(k - 1), _two_to(-k - 1)
    return even * (up - down) + odd * (up + down), even * (up + down) + odd * (up - down)


@compiled_form_of(sinh)
def _sinh(x: float) -> float:
    return sinh_and_cosh(x)[0]


@inline
def log(x: float) -> float:
    """For x > 0. Kernels only."""
    k = (to_bits(x) - _SQRT_HALF_BITS) >> 52
    mantissa = from_bits(to_bits(x) - (k << 52))
    t = (mantissa - 1) / (mantissa + 1)
    s, c = t * t, _ATANH
    series = (((_horner(c, s) * s + c[6]) * s + c[7]) * s + c[8]) * s + c[9]
    return np.int32(k) * _LN2 + t * series


@compiled_form_of(power)
def _power(base: float, exponent: float) -> float:
    result = exp(exponent * log(base))
    return result if base > 0 else 0.0
