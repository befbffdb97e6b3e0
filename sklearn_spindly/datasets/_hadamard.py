"""Problems whose rows come from a Hadamard matrix."""

import numpy as np

from .._validation.params import COUNT, check_memory, check_param
from ._hadamard_matrix import hadamard_signs
from ._sampling import Pair, Seed, add_noise, make_rng, random_signs, shuffle

VARIANTS = (
    "plain",
    "sign_flipped",
    "complemented",
    "permuted",
    "doubled",
    "doubled_constant",
    "doubled_binary",
)


def make_hadamard(
    n_features: int,
    variant: str = "plain",
    *,
    noise: float = 0.0,
    shuffle_rows: bool = True,
    shuffle_columns: bool = True,
    random_state: Seed = None,
) -> Pair:
    """Make a problem from the d × d Hadamard matrix H, with features as labels.

    ====================  =========================================  ======================
    Variant               Rows                                       Labels
    ====================  =========================================  ======================
    ``plain``             H                                          all d columns
    ``sign_flipped``      each row of H times a random sign          those signs
    ``complemented``      the same, less H's first row, as 0 and 1   those signs as 0 and 1
    ``permuted``          H in a random order, always                a non-constant column
    ``doubled``           H                                          ``[H, -H]``
    ``doubled_constant``  H                                          all 1, and all -1
    ``doubled_binary``    H                                          ``([H, -H] + 1) / 2``
    ====================  =========================================  ======================

    Parameters
    ----------
    n_features : int
        The order d of H; see :func:`hadamard_matrix`.
    variant : str, default="plain"
        A name from the table.
    noise : float, default=0.0
        Standard deviation of Gaussian noise added to the labels.
    shuffle_rows : bool, default=True
        Whether to shuffle the rows. In Sylvester's order the first d/2 rows leave every
        column tied with another, so no learner can be fast.
    shuffle_columns : bool, default=True
        Whether to shuffle the columns, so that a learner gains nothing by favouring the
        first. Unshuffled, a single target is column 0 (column 1 for ``permuted``).
    random_state : int, RandomState or None, default=None
        Source of the signs, the orders and the noise.

    Returns
    -------
    X : ndarray of shape (n_rows, n_features)
        The rows: d of them, or d - 1 for ``complemented``.
    y : ndarray of shape (n_rows,) or (n_rows, n_targets)
        The labels, with one column per target if there are several.

    Examples
    --------
    >>> from sklearn_spindly.datasets import make_hadamard
    >>> X, y = make_hadamard(128, variant="sign_flipped", random_state=0)
    >>> int((X.T == y).all(axis=1).sum())  # one feature equals the label
    1
    """
    check_param("variant", variant, *VARIANTS)
    signs = hadamard_signs("n_features", n_features)
    if variant in ("complemented", "permuted") and n_features == 1:
        raise ValueError(f"n_features must be at least 2 for variant={variant!r}.")
    if variant in ("doubled", "doubled_binary"):
        check_memory("The label matrix", n_features, 2 * int(n_features))
    rng = make_rng(random_state)

    if variant == "sign_flipped":
        signs = signs * random_signs(rng, len(signs), 1)
    elif variant == "complemented":
        signs = (signs[1:] * random_signs(rng, len(signs) - 1, 1)).clip(min=0)
    elif variant == "permuted":
        signs = rng.permutation(signs)
    X, position = shuffle(signs, shuffle_rows, shuffle_columns, rng)

    if variant == "plain":
        labels = X
    elif variant in ("doubled", "doubled_binary"):
        entries = X.astype(np.int8)  # or the temporaries outweigh the result
        labels = np.hstack([entries, -entries])
        if variant == "doubled_binary":
            labels.clip(min=0, out=labels)
    elif variant == "doubled_constant":
        labels = np.outer(X[:, position[0]], [1, -1])
    else:
        labels = X[:, position[1 if variant == "permuted" else 0]]
    return X, add_noise(labels, noise, rng)


def make_duplicated_hadamard(
    n_features: int,
    *,
    n_copies: int = 2,
    swap_blocks: bool = False,
    noise: float = 0.0,
    shuffle_rows: bool = True,
    shuffle_columns: bool = True,
    random_state: Seed = None,
) -> Pair:
    """Make the saw-tooth problem: copies of each Hadamard row h, then as many of -h.

    The label is the sign in front of h, which is also one of the features.

    Parameters
    ----------
    n_features : int
        The order d of the Hadamard matrix; see :func:`hadamard_matrix`.
    n_copies : int, default=2
        Number of copies of h, and of -h.
    swap_blocks : bool, default=False
        Whether a coin decides, for each h, if the copies of -h come first.
    noise : float, default=0.0
        Standard deviation of Gaussian noise added to the labels.
    shuffle_rows : bool, default=True
        Whether to shuffle the rows. The saw-tooth shows only when they stay in order.
    shuffle_columns : bool, default=True
        Whether to shuffle the columns. Unshuffled, the target is column 0.
    random_state : int, RandomState or None, default=None
        Source of the swaps, the orders and the noise.

    Returns
    -------
    X : ndarray of shape (2 * n_copies * n_features, n_features)
        The rows.
    y : ndarray of shape (2 * n_copies * n_features,)
        The labels.

    Examples
    --------
    >>> from sklearn_spindly.datasets import make_duplicated_hadamard
    >>> make_duplicated_hadamard(2, shuffle_rows=False)[1]
    array([ 1.,  1., -1., -1.,  1.,  1., -1., -1.])
    """
    check_param("n_copies", n_copies, COUNT)
    check_param("swap_blocks", swap_blocks, bool)
    signs = hadamard_signs("n_features", n_features)
    check_memory("The duplicated matrix", 2 * int(n_copies) * len(signs), len(signs))
    rng = make_rng(random_state)
    if swap_blocks:
        signs = signs * random_signs(rng, len(signs), 1)
    rows = np.stack([signs, -signs], axis=1).repeat(n_copies, axis=1).reshape(-1, len(signs))
    X, position = shuffle(rows, shuffle_rows, shuffle_columns, rng)
    return X, add_noise(X[:, position[0]], noise, rng)
