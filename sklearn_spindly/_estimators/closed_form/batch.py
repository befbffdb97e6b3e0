"""`fit` for the regressors that have a closed form."""

from typing import Any, ClassVar, Self

import numpy as np

from ..._validation.inputs import (
    check_features,
    check_magnitude,
    check_targets,
    check_weights,
    drop_weightless,
)
from ..base import LinearEstimator, LinearRegressorMixin, parameters


@parameters
class BatchRegressor(LinearRegressorMixin, LinearEstimator):
    fit_intercept: bool = True

    _accepts: ClassVar[dict[str, tuple]] = {"fit_intercept": (bool,)}

    def _solve(self, X: Any, Y: np.ndarray, weights: np.ndarray) -> None:
        """Fit rows whose weights are positive, to one column of Y for each target."""
        raise NotImplementedError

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
            y = check_targets(y, X.shape[0])
            X, weights, kept = drop_weightless(X, check_weights(sample_weight, len(y)))
            check_magnitude(y[kept], "y")
            self._flat_y = y.ndim == 1
            self._solve(X, y.reshape(len(y), -1)[kept], weights)
        return self
