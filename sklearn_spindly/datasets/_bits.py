"""Problems made from all patterns of a few bits."""

import numpy as np
from numpy.typing import NDArray

from .._validation.params import Range, check_memory, check_param
from ..embeddings import ParityExpansion
from ._sampling import Pair, Seed, add_noise, make_rng, shuffle


def make_bit_patterns(
    n_features: int,
    *,
    noise: float = 0.0,
    shuffle_rows: bool = True,
    shuffle_columns: bool = True,
    random_state: Seed = None,
) -> Pair:
    """Make log2(d) rows whose d columns are all the ±1 patterns; each column is a target.

    This is the fewest rows that can tell d features apart.

    Parameters
    ----------
    n_features : int
        The number d of columns, a power of two.
    noise : float, default=0.0
        Standard deviation of Gaussian noise added to the labels.
    shuffle_rows : bool, default=True
        Whether to shuffle the rows.
    shuffle_columns : bool, default=True
        Whether to shuffle the columns. With neither shuffle, column c spells c in binary.
    random_state : int, RandomState or None, default=None
        Source of the orders and the noise.

    Returns
    -------
    X : ndarray of shape (log2(n_features), n_features)
        The rows.
    Y : ndarray of shape (log2(n_features), n_features)
        The labels, equal to `X` but for the noise.

    Examples
    --------
    >>> from sklearn_spindly.datasets import make_bit_patterns
    >>> make_bit_patterns(4, shuffle_rows=False, shuffle_columns=False)[0]
    array([[-1.,  1., -1.,  1.],
           [-1., -1.,  1.,  1.]])
    """
    check_param("n_features", n_features, Range(2, integer=True))
    n_bits = int(n_features).bit_length() - 1
    if n_features != 2**n_bits:
        raise ValueError(
            f"n_features must be a power of two, such as {2**n_bits} or {2 ** (n_bits + 1)}; "
            f"got {n_features}."
        )
    check_memory("The matrix of bit patterns", n_bits, n_features)
    rng = make_rng(random_state)
    X, _ = shuffle(_bit_signs(n_bits), shuffle_rows, shuffle_columns, rng)
    return X, add_noise(X, noise, rng)


def make_parity(
    n_features: int,
    *,
    noise: float = 0.0,
    shuffle_rows: bool = True,
    shuffle_columns: bool = True,
    random_state: Seed = None,
) -> Pair:
    """Make every row of b signs, with the product over each subset of them as a target.

    With neither shuffle, the label matrix is Sylvester's Hadamard matrix of order 2**b.

    Parameters
    ----------
    n_features : int
        The number b of bits; at most 15 fit the memory limit.
    noise : float, default=0.0
        Standard deviation of Gaussian noise added to the labels.
    shuffle_rows : bool, default=True
        Whether to shuffle the rows.
    shuffle_columns : bool, default=True
        Whether to shuffle the bits.
    random_state : int, RandomState or None, default=None
        Source of the orders and the noise.

    Returns
    -------
    X : ndarray of shape (2**n_features, n_features)
        The rows.
    Y : ndarray of shape (2**n_features, 2**n_features)
        The labels. Target c multiplies the columns i of `X` for which bit i of c is set.

    Examples
    --------
    >>> from sklearn_spindly.datasets import make_parity
    >>> X, Y = make_parity(3, random_state=0)
    >>> bool((Y[:, 0b101] == X[:, 0] * X[:, 2]).all())
    True
    """
    check_param("n_features", n_features, Range(1, 62, integer=True))
    check_memory("The matrix of parities", 2 ** int(n_features), 2 ** int(n_features))
    rng = make_rng(random_state)
    X, _ = shuffle(-_bit_signs(int(n_features)).T, shuffle_rows, shuffle_columns, rng)
    parities = ParityExpansion().set_output(transform="default").fit_transform(X)
    return X, add_noise(parities, noise, rng)


def _bit_signs(n_bits: int) -> NDArray[np.int8]:
    """Return the matrix whose entry (t, c) is +1 if bit t of c is set, else -1."""
    return 2 * np.indices((2,) * n_bits, dtype=np.int8)[::-1].reshape(n_bits, -1) - 1
