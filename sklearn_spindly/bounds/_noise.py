"""The lower bound under label noise, which stays above zero however many rows there are."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from .._validation.params import NON_NEGATIVE, check_param
from ._common import Values, checked_k

_N_NODES, _DEPTH = 48, 60  # of each quadrature, and of the continued fraction


def noisy_lower_bound(k: ArrayLike, n_features: int, noise: float = 1.0) -> Values:
    """Return the least loss on stacked Hadamard rows whose labels carry Gaussian noise.

    The rows are k/d copies of a Hadamard matrix, the label is one feature plus noise, and the loss
    is against the clean labels. The bound is the Bayes risk for a target of length one in an
    unknown direction, a little under σ²/(σ² + k/d). So it falls like d/k, where a learner that
    favours few features reaches about σ² ln(d)/k. Ridge with the penalty σ²d nearly attains it.

    It binds every learner that does equally well on all such targets. That includes the
    rotation-invariant learners that see only XᵀX and Xᵀy. On rows with random signs it also
    binds, for any k and any order of drawing, those that are linear in y: least squares, ridge,
    kernel ridge, and gradient descent on a neuron. It does not bind a rotation-invariant learner
    that rounds each row's mean label, as the clean labels are ±1.

    Parameters
    ----------
    k : int or array-like of int
        Number of training rows.
    n_features : int
        The dimension d.
    noise : float, default=1.0
        The standard deviation σ of the noise.

    Returns
    -------
    float or ndarray
        The bound, in the shape of `k`.

    Examples
    --------
    >>> from sklearn_spindly.bounds import noisy_lower_bound
    >>> noisy_lower_bound([64, 256], 64).round(4)
    array([0.4987, 0.1982])
    """
    check_param("noise", noise, NON_NEGATIVE)
    sizes = checked_k(k, n_features)
    distinct, places = np.unique(sizes, return_inverse=True)
    signals = np.sqrt(distinct) / np.clip(float(noise), 1e-100, 1e100)
    # The estimate has a part along the target, which is normal, and a χ² part across it.
    nodes, weights = special.roots_hermitenorm(_N_NODES)
    across = (
        stats.chi2.isf(special.ndtr(nodes).clip(max=1 - 1e-16), n_features - 1)
        if n_features > 1
        else 0 * nodes
    )
    losses = []
    for signal in signals:
        concentrations = signal * np.sqrt((signal + nodes[:, None]) ** 2 + across)
        left = 1 - _bessel_ratio(n_features / 2, concentrations) ** 2
        losses.append(weights @ left @ weights / weights.sum() ** 2)
    return np.array(losses).clip(0, 1)[places].reshape(sizes.shape)[()]


def _bessel_ratio(order: float, x: np.ndarray) -> np.ndarray:
    """I_order(x) / I_(order - 1)(x), by Perron's continued fraction, as each alone underflows."""
    tail = np.zeros_like(x)
    for j in range(_DEPTH, 0, -1):
        tail = (2 * order + 2 * j - 1) * x / (2 * order + j + 2 * x - tail)
    return x / (2 * order + x - tail)
