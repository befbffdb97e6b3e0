"""Minimum-norm least squares."""

import warnings
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from ..._least_squares import column_means, ridge, simplex_min_norm
from ..._validation.params import check_memory
from ..base import parameters
from ..scaling import FOR_EXACT_SOLVERS, warn_if_badly_scaled
from .batch import BatchRegressor


@parameters
class MinNormRegressor(BatchRegressor):
    """The shortest weight vector among those with the least squared error.

    This is where gradient descent from zero ends, and it attains most of the lower bounds.

    Parameters
    ----------
    fit_intercept : bool, default=True
        Whether to fit an intercept, which does not count towards the norm.
    simplex : bool, default=False
        Keep the weights non-negative and summing to 1. On ±1 rows labelled by a column, they
        are then uniform over the columns that match every label. If no such weights fit the
        rows, the closest are returned with a warning.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
        The weights.
    intercept_ : float or ndarray of shape (n_targets,)
        The intercept.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The column names, if X had them.

    Examples
    --------
    >>> from sklearn_spindly import MinNormRegressor
    >>> model = MinNormRegressor(simplex=True, fit_intercept=False)
    >>> model.fit([[1, -1, 1, -1]], [1]).coef_.round(6)
    array([0.5, 0. , 0.5, 0. ])
    """

    simplex: bool = False

    _accepts: ClassVar[dict[str, tuple]] = {"simplex": (bool,)}

    def _solve(self, X: Any, Y: np.ndarray, weights: np.ndarray) -> None:
        if self.simplex:
            self._set_weights(*self._on_simplex(X, Y, weights))
        else:
            warn_if_badly_scaled(self, X, np.arange(len(Y)), FOR_EXACT_SOLVERS)
            self._set_weights(*ridge(X, Y, weights, 0.0, self.fit_intercept))

    def _on_simplex(self, X: Any, Y: np.ndarray, weights: np.ndarray) -> tuple[Any, Any]:
        check_memory("The quadratic program", sum(X.shape), X.shape[1])
        X = X.toarray() if sparse.issparse(X) else X  # the program is larger still, and dense
        root = np.sqrt(weights / weights.max())[:, None]
        coef, intercepts = np.empty((Y.shape[1], X.shape[1])), np.zeros(Y.shape[1])
        for k, y in enumerate(Y.T):
            misses = X - y[:, None]
            centre = column_means(misses, weights) * self.fit_intercept
            misses = root * (misses - centre)
            coef[k] = simplex_min_norm(misses)
            intercepts[k] -= centre @ coef[k]
            if np.abs(misses @ coef[k]).max() > 1e-6 * np.abs(misses).max():
                message = "No weights on the simplex fit these rows; using the closest."
                warnings.warn(message, ConvergenceWarning, stacklevel=4)
        return coef, intercepts
