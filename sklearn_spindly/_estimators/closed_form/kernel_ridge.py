"""Kernel ridge regression with an intercept, exact at zero penalty."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import kernel_metrics, pairwise_kernels

from ..._least_squares import column_means, pseudo_solve, ridge
from ..._validation.inputs import check_finite
from ..._validation.params import NON_NEGATIVE, Range, check_memory
from ..base import parameters
from ..scaling import FOR_EXACT_SOLVERS, FOR_GRADIENTS, warn_if_badly_scaled
from .batch import BatchRegressor


@parameters
class KernelRidgeBaseline(BatchRegressor):
    """Kernel least squares: the learner that the span bounds are about.

    It adds to scikit-learn's `KernelRidge` an unpenalised intercept, and the exact
    least-squares answer at alpha=0 even when the Gram matrix is singular.

    Parameters
    ----------
    alpha : float, default=0.0
        The ridge penalty, as in `KernelRidge`.
    kernel : str or callable, default="linear"
        A name that `sklearn.metrics.pairwise_kernels` knows, or a function of two rows.
    gamma : float or None, default=None
        For the RBF, Laplacian, polynomial, chi-squared and sigmoid kernels.
    degree : float, default=3
        For the polynomial kernel.
    coef0 : float, default=1
        For the polynomial and sigmoid kernels.
    kernel_params : dict or None, default=None
        Keyword arguments for a callable kernel.
    fit_intercept : bool, default=True
        Whether to fit an intercept. Turn it off to reproduce the papers' formulas.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
        The weights. Linear kernel only.
    dual_coef_ : ndarray of shape (n_samples,) or (n_samples, n_targets)
        The weight of each training row. Other kernels only.
    X_fit_ : ndarray or sparse matrix of shape (n_samples, n_features)
        The training rows. Other kernels only.
    intercept_ : float or ndarray of shape (n_targets,)
        The intercept.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The column names, if X had them.

    Examples
    --------
    >>> from sklearn_spindly import KernelRidgeBaseline
    >>> model = KernelRidgeBaseline(kernel="poly", degree=2).fit([[0], [1], [2]], [100, 101, 104])
    >>> model.predict([[3]]).round(6)
    array([109.])
    """

    alpha: float = 0.0
    kernel: str | Callable[..., float] = "linear"
    gamma: float | None = None
    degree: float = 3
    coef0: float = 1
    kernel_params: dict | None = None

    _accepts: ClassVar[dict[str, tuple]] = {
        "alpha": (NON_NEGATIVE,),
        "kernel": (*kernel_metrics(), Callable),
        "gamma": (None, NON_NEGATIVE),
        "degree": (NON_NEGATIVE,),
        "coef0": (Range(),),
        "kernel_params": (None, dict),
    }

    def _solve(self, X: Any, Y: np.ndarray, weights: np.ndarray) -> None:
        for name in ("coef_", "dual_coef_", "X_fit_", "_kernel"):  # of an earlier kernel
            self.__dict__.pop(name, None)
        exact = self.kernel == "linear" and self.alpha == 0
        warn_if_badly_scaled(
            self, X, np.arange(len(Y)), FOR_EXACT_SOLVERS if exact else FOR_GRADIENTS
        )
        if self.kernel == "linear":  # forming the Gram matrix would square the condition number
            self._set_weights(*ridge(X, Y, weights, self.alpha, self.fit_intercept))
            return
        check_memory("The Gram matrix", len(Y), len(Y))
        named = {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
        named = {name: value for name, value in named.items() if value is not None}
        options = (self.kernel_params or {}) if callable(self.kernel) else named
        self._kernel = {"metric": self.kernel, "filter_params": True, **options}
        self.X_fit_ = X.astype(np.float64)
        dual, intercepts = self._dual(pairwise_kernels(self.X_fit_, **self._kernel), Y, weights)
        self.dual_coef_ = dual[:, 0] if self._flat_y else dual
        self.intercept_ = self._in_shape_of_y(intercepts)

    def _dual(self, gram: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> tuple[Any, Any]:
        size, share = np.abs(gram).max(), weights / weights.sum()
        y_centre, centre = np.zeros(Y.shape[1]), np.zeros(len(Y))
        if self.fit_intercept:
            y_centre, centre = column_means(Y, weights), share @ gram
            gram -= centre
            gram -= (centre - centre @ share)[:, None]
            gram += np.trace(gram) / len(Y) ** 2  # fills the null direction that centring leaves
        if self.alpha * len(Y) > 1e-8 * size * weights.sum():
            solver = KernelRidge(self.alpha, kernel="precomputed")
            dual = solver.fit(gram, Y - y_centre, weights).dual_coef_
        else:
            root = np.sqrt(weights / weights.max())[:, None]
            gram *= root
            gram *= root.T
            gram[np.diag_indices(len(Y))] += self.alpha / weights.max()
            dual = root * pseudo_solve(gram, root * (Y - y_centre), size)
        if self.fit_intercept:
            dual -= share[:, None] * dual.sum(axis=0)
        return dual, y_centre - centre @ dual

    def _raw_scores(self, X: Any) -> tuple[np.ndarray, bool]:
        if "coef_" in self.__dict__:
            return super()._raw_scores(X)
        check_finite(X)
        gram = pairwise_kernels(X.astype(np.float64, copy=False), self.X_fit_, **self._kernel)
        scores = (gram @ self.dual_coef_ + self.intercept_).reshape(X.shape[0], -1)
        return scores, bool(np.isfinite(scores).all())
