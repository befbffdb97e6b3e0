"""The randomness that all families share: row order, column order and label noise."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from .._validation.params import COUNT, NON_NEGATIVE, SEED, Range, check_memory, check_param

Seed = int | np.random.RandomState | None
Pair = tuple[NDArray[np.float64], NDArray[np.float64]]


def sample_rows(
    n_rows: int, size: int, *, replace: bool = False, random_state: Seed = None
) -> NDArray[np.int64]:
    """Draw the indices of training rows.

    For one seed, a smaller sample is the start of a larger one.

    Parameters
    ----------
    n_rows : int
        Number of rows to draw from.
    size : int
        Number of indices; at most `n_rows` unless `replace` is set.
    replace : bool, default=False
        Whether the indices are independent, so that a row can come again.
    random_state : int, RandomState or None, default=None
        Source of randomness.

    Returns
    -------
    ndarray of shape (size,)
        Row indices, in the order drawn.

    Examples
    --------
    >>> from sklearn_spindly.datasets import sample_rows
    >>> sample_rows(4, 6, replace=True, random_state=0)
    array([0, 3, 1, 0, 3, 3])
    """
    check_param("n_rows", n_rows, COUNT)
    check_param("replace", replace, bool)
    check_param("size", size, Range(0, np.inf if replace else n_rows, integer=True))
    check_memory("The row indices", size if replace else n_rows)
    rng = make_rng(random_state)
    return rng.randint(n_rows, size=size) if replace else rng.permutation(n_rows)[:size]


def make_rng(random_state: Seed) -> np.random.RandomState:
    """Return the generator for a checked `random_state`."""
    check_param("random_state", random_state, *SEED)
    return check_random_state(random_state)


def random_signs(rng: np.random.RandomState, *shape: int) -> NDArray[np.int8]:
    """Draw independent, uniform ±1 entries."""
    return np.where(rng.randint(2, size=shape, dtype=bool), np.int8(1), np.int8(-1))


def shuffle(
    matrix: NDArray[Any], rows: bool, columns: bool, rng: np.random.RandomState
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return a shuffled float copy, and the new position of each original column."""
    check_param("shuffle_rows", rows, bool)
    check_param("shuffle_columns", columns, bool)
    if rows:
        matrix = matrix[rng.permutation(len(matrix))]
    order = rng.permutation(matrix.shape[1]) if columns else np.arange(matrix.shape[1])
    return matrix.take(order, axis=1).astype(np.float64), np.argsort(order)


def add_noise(
    labels: NDArray[Any], noise: float, rng: np.random.RandomState
) -> NDArray[np.float64]:
    """Return the labels plus Gaussian noise, as floats in memory of their own."""
    check_param("noise", noise, NON_NEGATIVE)
    return rng.normal(labels, noise) if noise else labels.astype(np.float64)
