"""Upper bounds for multiplicative updates.

Each limits the online total S, the sum of squared errors made before each step, on any
sequence of any length. The functions return S/k, so k = 1 gives S itself. For k
independent rows, S/k bounds the expected loss of the averaged predictions. That is not
proved for shuffled rows or for the last weights.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._validation.params import NON_NEGATIVE, POSITIVE, Range, check_param
from ._common import Values, checked_k


def spindly_upper_bound(
    k: ArrayLike,
    n_features: int,
    *,
    learning_rate: float = 1 / 3,
    max_input: float = 1.0,
    max_label: float = 1.0,
    divergence: float | None = None,
) -> Values:
    """Return 2.25 ln(d)/k, the most that the spindly network loses per row on an exact target.

    Binds the non-negative spindly network, EGU and approximated EGU, with predictions
    clipped at `max_label`, on inputs in [0, `max_input`]; ±1 inputs are not covered. With
    r = `learning_rate` * `max_input` * `max_label`, the constant is 1/(2r(1 - r)): 2.25
    at r = 1/3 and 2 at r = 1/2.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    learning_rate : float, default=1/3
        The rate, with r at most 1/2.
    max_input, max_label : float, default=1.0
        Upper limits of the non-negative inputs and labels.
    divergence : float, default=None
        ``scipy.special.kl_div(target, start).sum()`` for non-negative target weights. None
        takes ln(d), its value for one feature as the target and a start of 1/d.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.

    Examples
    --------
    >>> from sklearn_spindly.bounds import spindly_upper_bound
    >>> spindly_upper_bound([1, 64], 1024, learning_rate=0.5).round(2)
    array([13.86,  0.22])
    """
    k = checked_k(k, n_features)
    scale = _scale(max_input, max_label)
    check_param("learning_rate", learning_rate, POSITIVE)
    check_param("learning_rate", learning_rate, Range(0, 0.5 / scale))
    rate = learning_rate * scale
    return _per_row(scale * _divergence(divergence, n_features) / (2 * rate * (1 - rate)), k)


def noisy_spindly_upper_bound(
    k: ArrayLike,
    n_features: int,
    *,
    target_loss: float,
    max_input: float = 1.0,
    max_label: float = 1.0,
    divergence: float | None = None,
) -> Values:
    """Return 3(L + ln d)/k, the most that the spindly network loses per row on any labels.

    Binds the learners of :func:`spindly_upper_bound` at the rate
    1/(3 * `max_input` * `max_label`).

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    target_loss : float
        The total squared loss L, on the k rows, of any non-negative target weights.
    max_input, max_label : float, default=1.0
        Upper limits of the non-negative inputs and labels. Their product multiplies ln(d).
    divergence : float, default=None
        Replaces ln(d), as in :func:`spindly_upper_bound`.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    k = checked_k(k, n_features)
    check_param("target_loss", target_loss, NON_NEGATIVE)
    start_cost = _scale(max_input, max_label) * _divergence(divergence, n_features)
    return _per_row(3 * (target_loss + start_cost), k)


def eg_upper_bound(
    k: ArrayLike, n_features: int, *, input_range: float = 2.0, divergence: float | None = None
) -> Values:
    """Return R² ln(d)/(2k), the most that EG loses per row on an exact target in the simplex.

    Binds non-negative EG at the rate 2/R². On ±1 rows it is 2 ln(d)/k.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    input_range : float, default=2.0
        The largest entry minus the smallest, R.
    divergence : float, default=None
        Replaces ln(d), as in :func:`spindly_upper_bound`.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    k = checked_k(k, n_features)
    check_param("input_range", input_range, POSITIVE)
    return _per_row(input_range**2 * _divergence(divergence, n_features) / 2, k)


def signed_eg_upper_bound(
    k: ArrayLike, n_features: int, *, radius: float = 1.0, max_input: float = 1.0
) -> Values:
    """Return 2U²X² ln(2d)/k, the most that EG± loses per row on an exact target.

    Binds signed EG at the rate 1/(2UX²).

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    radius : float, default=1.0
        The learner's radius U, at least the L1 norm of the target weights.
    max_input : float, default=1.0
        The largest absolute entry X.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    k = checked_k(k, n_features)
    check_param("radius", radius, POSITIVE)
    check_param("max_input", max_input, POSITIVE)
    return _per_row(2 * (radius * max_input) ** 2 * math.log(2 * n_features), k)


def pnorm_upper_bound(
    k: ArrayLike,
    n_features: int,
    *,
    p: float | None = None,
    row_norm: float | None = None,
    target_norm: float = 1.0,
) -> Values:
    """Return (p - 1)X²U²/k, the most that the p-norm learner loses per row on an exact target.

    Binds the p-norm learner at the rate 1/((p - 1)X²). The defaults give e(2 ln d - 1)/k.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    p : float, default=None
        The norm, at least 2; None takes 2 ln(d), or 2 if that is larger.
    row_norm : float, default=None
        The largest p-norm X of a row; None takes that of a row of ±1.
    target_norm : float, default=1.0
        The dual norm U of the target weights, of order p/(p - 1).

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.
    """
    k = checked_k(k, n_features)
    check_param("p", p, None, Range(2))
    check_param("row_norm", row_norm, None, POSITIVE)
    check_param("target_norm", target_norm, NON_NEGATIVE)
    p = p or max(2, 2 * math.log(n_features))
    return _per_row((p - 1) * ((row_norm or n_features ** (1 / p)) * target_norm) ** 2, k)


def _scale(max_input: float, max_label: float) -> float:
    check_param("max_input", max_input, POSITIVE)
    check_param("max_label", max_label, POSITIVE)
    return max_input * max_label


def _divergence(divergence: float | None, n_features: int) -> float:
    check_param("divergence", divergence, None, NON_NEGATIVE)
    return math.log(n_features) if divergence is None else divergence


def _per_row(total: float, k: Any) -> Values:
    """Spread the total over k rows; before the first row nothing is promised."""
    return np.where(k > 0, total / np.maximum(k, 1), np.inf)[()]
