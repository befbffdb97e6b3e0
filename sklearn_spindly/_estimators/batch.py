"""What the regressors that see all rows at once share: input checks and the shape of y."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import RegressorMixin

from .._inputs import check_features, check_finite, check_magnitude, check_targets, check_weights
from .base import LinearEstimator, parameters


@parameters
class BatchRegressor(RegressorMixin, LinearEstimator):
    fit_intercept: bool = True

    _accepts: ClassVar[dict[str, tuple]] = {"fit_intercept": (bool,)}

    def _solve(self, X: Any, Y: np.ndarray, weights: np.ndarray) -> None:
        """Fit rows whose weights are positive, to one column of Y for each target."""
        raise NotImplementedError

    def _set_weights(self, coef: np.ndarray, intercepts: np.ndarray) -> None:
        self.coef_ = coef[0] if self._flat_y else coef
        self.intercept_ = intercepts[0] if self._flat_y else intercepts

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The targets. Several targets are fitted each on its own.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. Rows of weight 0 are left out.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with self._all_or_nothing():
            self._check_params()
            X = check_features(self, X, True)
            check_finite(X)
            y = check_targets(y, X.shape[0])
            weights = check_weights(sample_weight, X.shape[0])
            if weights is None:
                weights = np.ones(len(y))
            elif not weights.all():
                X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
            check_magnitude(X.data if sparse.issparse(X) else X, "X")
            check_magnitude(y, "y")
            self._flat_y = y.ndim == 1
            self._solve(X, y.reshape(len(y), -1), weights)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the targets.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets)
            The predictions.
        """
        scores = self._scores(X)
        return scores.ravel() if self._flat_y else scores
