"""Hadamard matrices by the constructions of Sylvester, Paley and Kronecker."""

import itertools
import math
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard

from .._validation.params import COUNT, check_memory, check_param

Signs = NDArray[np.int8]


def hadamard_matrix(order: int) -> NDArray[np.float64]:
    """Build a matrix of ±1 with orthogonal rows, whose first row and column are all ones.

    A power of two gives Sylvester's matrix. Other orders use Paley's two constructions
    and Kronecker products, which reach every multiple of 4 up to 88 and most beyond.

    Parameters
    ----------
    order : int
        Number of rows and of columns. An order that cannot be built is an error that
        names the nearest ones that can.

    Returns
    -------
    ndarray of shape (order, order)
        The matrix H, with ``H @ H.T == order * I``.

    Examples
    --------
    >>> from sklearn_spindly.datasets import hadamard_matrix
    >>> hadamard_matrix(4)
    array([[ 1.,  1.,  1.,  1.],
           [ 1., -1.,  1., -1.],
           [ 1.,  1., -1., -1.],
           [ 1., -1., -1.,  1.]])
    """
    return hadamard_signs("order", order).astype(np.float64)


def hadamard_signs(name: str, order: int) -> Signs:
    """Return the read-only matrix in one byte an entry; errors call the order `name`."""
    check_param(name, order, COUNT)
    check_memory("The Hadamard matrix", order, order)
    order = int(order)
    if not _can_build(order):
        below = next(filter(_can_build, range(order, 0, -1)))
        above = next(filter(_can_build, itertools.count(order)))
        raise ValueError(
            f"{name}={order} is not the order of a Sylvester, Paley or Kronecker Hadamard "
            f"matrix; the nearest orders are {below} and {above}."
        )
    return _normalised(order)


@lru_cache(maxsize=1)  # every draw of a curve asks for the same order
def _normalised(order: int) -> Signs:
    signs = _build(order)
    signs = signs * signs[:1]
    signs = signs * signs[:, :1]
    signs.flags.writeable = False
    return signs


@cache
def _can_build(order: int) -> bool:
    return bool(order.bit_count() == 1 or _paley_field(order) or _kronecker_factor(order))


def _build(order: int) -> Signs:
    if order.bit_count() == 1:
        return hadamard(order, dtype=np.int8)
    if field := _paley_field(order):
        return _paley(*field)
    factor = _kronecker_factor(order)
    return np.kron(_build(factor), _build(order // factor)).astype(np.int8)


def _divisors(number: int) -> list[int]:
    return [d for d in range(2, math.isqrt(number) + 1) if number % d == 0]


def _kronecker_factor(order: int) -> int:
    """Return a factor that splits `order` into two buildable ones, or 0."""
    return next((d for d in _divisors(order) if _can_build(d) and _can_build(order // d)), 0)


def _paley_field(order: int) -> tuple[int, int] | None:
    """Return the prime and degree of a finite field whose Paley matrix has this order."""
    if order % 4:
        return None
    for size in [order - 1, order // 2 - 1] if order % 8 else [order - 1]:
        prime = min(_divisors(size), default=size)
        degree = round(math.log(size, prime))
        if prime**degree == size:
            return prime, degree
    return None


def _paley(prime: int, degree: int) -> Signs:
    size = prime**degree
    character = _quadratic_character(prime, degree)
    core = np.ones((size + 1, size + 1), dtype=np.int8)
    core[0, 0] = 0
    for row, element in enumerate(np.ndindex(character.shape), start=1):
        core[row, 1:] = np.roll(character, element, axis=tuple(range(degree))).ravel()
    identity = np.eye(size + 1, dtype=np.int8)
    if size % 4 == 3:
        core[1:, 0] = -1
        return core + identity
    return np.block([[core + identity, core - identity], [core - identity, -core - identity]])


def _quadratic_character(prime: int, degree: int) -> Signs:
    """Mark squares +1 and other non-zero elements -1, with one axis per coefficient.

    Elements are polynomials in x, and each candidate rule says what x**degree equals. Under
    a rule that makes x generate the whole field, the squares are the even powers of x.
    """
    shape = (prime,) * degree
    for rule in np.ndindex(shape):
        character = np.zeros(shape, dtype=np.int8)
        power, sign = (1,) + (0,) * (degree - 1), 1
        while rule[0] and not character[power]:
            character[power], sign = sign, -sign
            shifted = zip((0, *power[:-1]), rule, strict=True)
            power = tuple((low + power[-1] * carry) % prime for low, carry in shifted)
        if np.count_nonzero(character) == character.size - 1:
            break
    return character
