"""How far a linear model's weights are from the span of its training rows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import orth
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from .._learners import (
    Matrix,
    as_columns,
    check_estimator,
    draw_seeds,
    fit_each_target,
    learner_name,
)
from .._validation.params import check_memory
from .._validation.problems import check_pair
from ..datasets._sampling import Seed, make_rng


def span_distance(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, *, random_state: Seed = None
) -> Any:
    """Fit, and return the weights' distance from the span of the rows, over their length.

    It is 0 for least squares, ridge and gradient descent from zero, and at most 1. It says
    something only if there are fewer independent rows than features.

    Parameters
    ----------
    estimator : estimator
        A regressor or pipeline whose predictions are affine in `X`; anything else is an
        error. It is cloned. The weights are its ``coef_``, or else are read off its
        predictions, so that a pipeline's are in the units of `X`.
    X : array-like of shape (n_rows, n_features)
        Dense training rows.
    y : array-like of shape (n_rows,) or (n_rows, n_targets)
        The labels.
    random_state : int, RandomState or None, default=None
        Fills every ``random_state`` that is None within the estimator.

    Returns
    -------
    float or ndarray of shape (n_targets,)
        The relative distance for each target; 0 for weights that are all zero.

    Examples
    --------
    >>> from sklearn.linear_model import Lasso, Ridge
    >>> from sklearn_spindly.datasets import make_hadamard
    >>> from sklearn_spindly.diagnostics import span_distance
    >>> X, y = make_hadamard(64, variant="sign_flipped", random_state=0)
    >>> round(span_distance(Ridge(), X[:16], y[:16]), 2)
    0.0
    >>> round(span_distance(Lasso(0.01), X[:16], y[:16]), 2)
    0.87
    """
    check_estimator(estimator)
    rows, labels = check_pair(check_array(X, dtype=np.float64, input_name="X"), y, "y")
    rng = make_rng(random_state)
    fits = fit_each_target(estimator, rows, labels, draw_seeds(rng))
    weights = np.hstack([_weights(fitted, rows, rng) for fitted in fits])
    basis = orth(rows.T)
    outside = np.linalg.norm(weights - basis @ (basis.T @ weights), axis=0)
    lengths = np.linalg.norm(weights, axis=0)
    distances = outside / np.where(lengths > 0, lengths, 1)
    return float(distances[0]) if np.ndim(y) == 1 else distances


def _weights(fitted: BaseEstimator, rows: Matrix, rng: np.random.RandomState) -> Matrix:
    """Return the weights with one column per target."""
    if hasattr(fitted, "coef_"):
        return as_columns(fitted.coef_.T, fitted)
    n_features = rows.shape[1]
    check_memory("The rows that probe the weights", n_features, n_features)
    # Steps of the data's own size keep the differences clear of rounding.
    origin, steps = rows.mean(axis=0), np.abs(rows).max(axis=0)
    steps[steps == 0] = 1
    checks = np.vstack([rows - origin, rng.standard_normal((8, n_features)) * steps])
    probes = origin + np.vstack([np.zeros(n_features), np.diag(steps), checks])
    outputs = as_columns(fitted.predict(probes), fitted)
    along_axes, along_checks = np.split(outputs[1:] - outputs[0], [n_features])
    weights = along_axes / steps[:, None]
    allowed = 1e-6 * np.abs(along_checks).max() + 1e-12 * np.abs(outputs).max()
    if np.abs(checks @ weights - along_checks).max() > allowed:
        raise ValueError(
            f"estimator must be linear in X to have weights, and this {learner_name(fitted)} "
            "is not; prediction_rank takes any estimator."
        )
    return weights
