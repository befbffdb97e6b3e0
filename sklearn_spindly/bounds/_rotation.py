"""Lower bounds for rotation-invariant learners.

Orthogonal rows can be rotated onto the axes whatever their labels are, so such a learner
finds out nothing about the label of a row that it has not seen.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.stats import hypergeom

from .._validation.params import COUNT, NON_NEGATIVE, check_param
from .._validation.problems import check_target_matrix
from ._common import Values, checked_k, share_left


def sign_flipped_lower_bound(k: ArrayLike, n_features: int, *, guess_loss: float = 1.0) -> Values:
    """Return 1 - k/d, the least mean loss on Hadamard rows with random signs.

    Binds every rotation-invariant learner, randomised or not: least squares, ridge, the
    linear, polynomial and RBF kernels, and gradient descent on any network whose input
    layer is fully connected and starts at zero or from a Gaussian. Least squares attains it.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    guess_loss : float, default=1.0
        For a loss other than the square, its :func:`best_guess_loss` on labels ±1.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.

    Examples
    --------
    >>> from sklearn_spindly.bounds import sign_flipped_lower_bound
    >>> sign_flipped_lower_bound([0, 2, 8], 8)
    array([1.  , 0.75, 0.  ])
    """
    check_param("guess_loss", guess_loss, NON_NEGATIVE)
    return guess_loss * share_left(checked_k(k, n_features), n_features)


def complemented_lower_bound(k: ArrayLike, n_features: int, *, guess_loss: float = 0.25) -> Values:
    """Return (1 - k/(d - 1))/4, the least mean loss on the complemented 0/1 problem.

    Binds every rotation-invariant learner. Memorising the seen labels and predicting 1/2
    elsewhere attains it; least squares scores (k + 2)/(k + 1) times as much.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    guess_loss : float, default=0.25
        For a loss other than the square, its :func:`best_guess_loss` on labels 0 and 1.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    check_param("guess_loss", guess_loss, NON_NEGATIVE)
    return guess_loss * share_left(checked_k(k, n_features, 2), n_features - 1)


def permuted_lower_bound(k: ArrayLike, n_features: int) -> Values:
    """Return 1 - k/(d - 1), the least mean loss on Hadamard rows in a random order.

    Binds every rotation-invariant learner, for a target that is a non-constant column. It
    is attained by using the fact that the labels sum to zero; least squares scores 1 - k/d.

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
    return share_left(checked_k(k, n_features, 2), n_features - 1)


def gaussian_lower_bound(k: ArrayLike, n_features: int, *, n_samples: int | None = None) -> Values:
    """Return (1 - k/d)², the least mean loss on Gaussian rows with a target of length one.

    Binds every rotation-invariant learner, and least squares attains it. It does not carry
    over to random ±1 rows.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    n_samples : int, default=None
        The number n of rows that are scored, if not d. Each unseen row costs 1 - k/d, so
        the bound is (1 - k/n)(1 - k/d).

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    check_param("n_samples", n_samples, None, COUNT)
    k = checked_k(k, n_features)
    return share_left(k, n_samples or n_features) * share_left(k, n_features)


def sawtooth_lower_bound(k: ArrayLike, n_features: int, *, n_copies: int = 2) -> Values:
    """Return 1 - ceil(k/2q)/d, the least loss on duplicated Hadamard rows taken in order.

    Binds every rotation-invariant learner, and least squares attains it.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    n_copies : int, default=2
        The number q of copies of each row, and of its negation.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    check_param("n_copies", n_copies, COUNT)
    return share_left(np.ceil(checked_k(k, n_features) / (2 * n_copies)), n_features)


def shuffled_duplicates_lower_bound(k: ArrayLike, n_features: int, *, n_copies: int = 2) -> Values:
    """Return the least mean loss on duplicated Hadamard rows in a random order.

    It is the chance that k rows miss all 2q copies of a given one. Binds every
    rotation-invariant learner, and least squares attains it.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    n_copies : int, default=2
        The number q of copies of each row, and of its negation.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    check_param("n_copies", n_copies, COUNT)
    k = checked_k(k, n_features)
    n_rows = 2 * n_copies * n_features
    return hypergeom.pmf(0, n_rows, 2 * n_copies, np.minimum(k, n_rows))


def best_guess_loss(loss: Callable[[Any, Any], Any], labels: ArrayLike = (-1, 1)) -> float:
    """Return the least mean loss of one prediction for equally likely labels.

    This factor carries the sign-flipped and complemented bounds over to any loss. It is
    found numerically, on a grid that reaches one label range past the labels, then refined.

    Parameters
    ----------
    loss : callable
        ``loss(y_true, y_pred)``, entry by entry on two arrays of one shape.
    labels : array-like, default=(-1, 1)
        The values that a label can take.

    Returns
    -------
    float
        The loss of the best guess.

    Examples
    --------
    >>> from sklearn_spindly.bounds import best_guess_loss
    >>> best_guess_loss(lambda y, guess: (y - guess) ** 2, labels=(0, 1))
    0.25
    """
    check_param("loss", loss, Callable)
    values = check_target_matrix("labels", labels).reshape(-1, 1)

    def mean_loss(guesses: Any) -> Any:
        # A loss such as the logarithmic one is undefined on part of the grid.
        with np.errstate(all="ignore"):
            losses = np.mean(loss(*np.broadcast_arrays(values, guesses)), axis=0)
        return np.where(np.isnan(losses), np.inf, losses)

    reach = np.ptp(values)
    grid = np.linspace(values.min() - reach, values.max() + reach, 3 * 1024 + 1)
    on_grid = mean_loss(grid)
    best, step = grid[on_grid.argmin()], grid[1] - grid[0]
    refined = minimize_scalar(lambda guess: mean_loss(guess)[0], bounds=(best - step, best + step))
    return float(min(on_grid.min(), refined.fun))
