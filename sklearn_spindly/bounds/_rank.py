"""Lower bounds from rank.

The predictions for all targets form a matrix. If a learner keeps its rank low, it stays
far from a label matrix with a flat spectrum, whatever embedding the rows are given.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import svdvals
from scipy.optimize.elementwise import find_root

from .._validation.params import POSITIVE, Range, check_param
from .._validation.problems import check_sizes, check_target_matrix
from ._common import Values, checked_k, share_left


def svd_tail_lower_bound(k: ArrayLike, Y: ArrayLike, *, extra_rank: int = 0) -> Values:
    """Return the least mean loss, over the targets in Y, of predictions of rank k.

    It is the sum of Y's squared singular values after the first k, divided by the number
    of entries of Y. Binds every learner whose weights are a combination of the k embedded
    training rows: kernel methods, and gradient descent on a neuron from zero.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    Y : array-like of shape (n_rows, n_targets)
        Any label matrix, with one target per column.
    extra_rank : int, default=0
        Rank that the learner has beyond k: 1 for an intercept, and 1 for a start that all
        targets share.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.

    Examples
    --------
    >>> from sklearn_spindly.bounds import svd_tail_lower_bound
    >>> svd_tail_lower_bound([0, 1, 2], [[4, 0], [0, 2]])
    array([5., 1., 0.])
    """
    k = check_sizes("k", k)
    check_param("extra_rank", extra_rank, Range(0, integer=True))
    labels = check_target_matrix("Y", Y)
    squares = svdvals(labels) ** 2 / labels.size
    tails = np.append(np.cumsum(squares[::-1])[::-1], 0.0)
    return tails[np.minimum(k + extra_rank, len(squares))]


def span_lower_bound(k: ArrayLike, n_features: int) -> Values:
    """Return 1 - k/d, the least loss averaged over the d Hadamard targets.

    Binds every kernel method without an intercept, and gradient descent on a neuron from
    zero, under any embedding; with no embedding it holds for each target. On the doubled
    problem it binds a neuron from any fixed start too. Least squares attains it.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.

    Examples
    --------
    >>> from sklearn_spindly.bounds import span_lower_bound
    >>> print(span_lower_bound(3, 8))
    0.625
    """
    return share_left(checked_k(k, n_features), n_features)


def shifted_span_lower_bound(k: ArrayLike, n_features: int) -> Values:
    """Return 1 - (k + 1)/d, the least loss over the Hadamard targets with one more rank.

    Binds kernel methods with an intercept, and gradient descent on a neuron from a start
    that all targets share, under any embedding.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    return share_left(checked_k(k, n_features) + 1, n_features)


def doubled_binary_lower_bound(k: ArrayLike, n_features: int) -> Values:
    """Return (1 - k/d)/4, the least loss averaged over the 2d doubled 0/1 targets.

    Binds gradient descent on a neuron from any start that all targets share, under any
    embedding. A start that predicts 1/2 everywhere attains it.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    return span_lower_bound(k, n_features) / 4


def two_layer_lower_bound(
    k: ArrayLike, n_features: int, *, init: str = "any", hidden_size: int | None = None
) -> Values:
    """Return 1 - (2k + 1)/d, the least loss of two linear layers over the Hadamard targets.

    Binds gradient descent on two fully connected linear layers from one start for all
    targets, under any embedding. Special starts and narrow layers allow less rank than
    2k + 1, and so raise the bound.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    init : {"any", "zero_input", "zero_output", "orthogonal"}, default="any"
        The start. A zero input layer gives rank k, a zero output layer 2k, and an input
        layer with orthonormal rows k + 1.
    hidden_size : int, default=None
        The number h of hidden units, which caps the rank at k + h. Orthonormal rows need
        h ≥ d.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    k = checked_k(k, n_features)
    added_rank = {"any": k + 1, "zero_input": 0 * k, "zero_output": k, "orthogonal": 0 * k + 1}
    check_param("init", init, *added_rank)
    narrowest = n_features if init == "orthogonal" else 1
    check_param("hidden_size", hidden_size, None, Range(narrowest, integer=True))
    return share_left(k + np.minimum(added_rank[init], hidden_size or np.inf), n_features)


def with_replacement_lower_bound(k: ArrayLike, n_features: int) -> Values:
    """Return (1 - 1/d)**k, the least mean loss on Hadamard rows drawn with replacement.

    Binds the learners of :func:`span_lower_bound` on the plain problem, and
    rotation-invariant ones on the sign-flipped and duplicated problems. Least squares
    attains it.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    k = checked_k(k, n_features)
    return (1 - 1 / n_features) ** k


def unseen_rows_lower_bound(k: ArrayLike, n_features: int) -> Values:
    """Return (d - 2k)/(d - k), the least loss over the Hadamard targets on unseen rows alone.

    Binds the learners of :func:`span_lower_bound`, under any embedding.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    k = checked_k(k, n_features)
    return np.maximum(0, n_features - 2 * k) / np.maximum(1, n_features - k)


def span_distance_lower_bound(k: ArrayLike, n_features: int) -> Values:
    """Return sqrt(1 - k/d), the distance from k Hadamard rows' span to each unit vector.

    Binds the weights of every learner that combines its training rows, with no embedding.
    Least squares attains it.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    return np.sqrt(span_lower_bound(k, n_features))


def power_loss_lower_bound(k: ArrayLike, n_features: int, *, p: float) -> Values:
    """Return (1 - k/d)**(p/2), the least mean of abs(error)**p over the Hadamard targets.

    Binds the learners of :func:`span_lower_bound`, under any embedding. The stronger
    1 - k/d holds only for p = 2 or with no embedding.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    p : float
        The power, at least 2.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    check_param("p", p, Range(2))
    return span_lower_bound(k, n_features) ** (p / 2)


def sylvester_order_lower_bound(k: ArrayLike, n_features: int) -> Values:
    """Return 1 - 2**ceil(log2 k)/d, the least loss over the targets of unshuffled rows.

    Binds every learner that treats targets separately, the spindly network included: the
    first k rows of Sylvester's matrix show only 2**ceil(log2 k) different label vectors.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    k = checked_k(k, n_features)
    if int(n_features).bit_count() != 1:
        raise ValueError(f"n_features must be a power of two; got {n_features}.")
    return share_left(2 ** np.ceil(np.log2(np.maximum(k, 1))), n_features)


def top_singular_value_lower_bound(
    k: ArrayLike, n_features: int, *, singular_value: float
) -> Values:
    """Return 1 - k s²/d², a floor under the SVD tail of a d × d matrix of ±1 labels.

    Binds the learners of :func:`svd_tail_lower_bound`, which is never weaker. For random
    signs s is close to 2 sqrt(d), so this says nothing past k = d/4.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    singular_value : float
        The largest singular value s, or anything above it.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    check_param("singular_value", singular_value, POSITIVE)
    return share_left(checked_k(k, n_features), (n_features / singular_value) ** 2)


def quarter_circle_tail(k: ArrayLike, n_features: int) -> Values:
    """Return the limit, for large d, of the SVD tail bound of a d × d random ±1 matrix.

    It approximates :func:`svd_tail_lower_bound`, for the same learners, with no SVD. For
    any one matrix it is an estimate and may lie on either side.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.

    Returns
    -------
    float or ndarray
        The limit, in the shape of `k`.

    Examples
    --------
    >>> from sklearn_spindly.bounds import quarter_circle_tail
    >>> quarter_circle_tail([256, 512], 1024).round(3)
    array([0.377, 0.106])
    """
    left = span_lower_bound(k, n_features)
    # Singular value k is 2 sqrt(d) sin(angle / 2), where the angle solves this equation.
    angle = find_root(lambda a, left: a + np.sin(a) - np.pi * left, (0, np.pi), args=(left,)).x
    return (angle - np.sin(2 * angle) / 2) / np.pi
