"""Predictions of a linear model, without copying X."""

from typing import Any, NamedTuple

import numpy as np

from .compiler import Kernel, Strided, inline
from .rows import CSR, Dense, as_rows, dot


class Linear(NamedTuple):
    """gains * (X @ weights.T) + intercepts, with one row of weights for each output."""

    weights: np.ndarray
    gains: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def of(cls, weights: np.ndarray, intercepts: np.ndarray | float) -> "Linear":
        return cls(weights, np.ones(len(weights)), np.zeros(len(weights)) + intercepts)

    def scores(self, X: Any) -> tuple[np.ndarray, bool]:
        """The scores, and whether they are all finite: NaN or inf in X always shows in them."""
        weights, gains, intercepts = self
        out = np.empty((X.shape[0], len(gains)))
        if type(X) is not np.ndarray:
            rows, kind = as_rows(X)
            return out, _sparse_scores.trusting(kind, rows, weights, gains, intercepts, out)
        if len(gains) > 4 and X.dtype == np.float64:
            with np.errstate(all="ignore"):
                out = X @ weights.T * gains + intercepts
            return out, bool(np.isfinite(out).all())
        weights = np.ascontiguousarray(weights)
        return out, _dense_scores.trusting(X.dtype, Dense(X), weights, gains, intercepts, out)


@inline
def _scores(X: Any, weights: Any, gains: Any, intercepts: Any, out: Any) -> bool:
    poison = 0.0
    for i in range(len(out)):
        row = X.row(i)
        for k in range(len(weights)):
            out[i, k] = gains[k] * dot(weights[k], row) + intercepts[k]
            poison += 0.0 * out[i, k]
    return poison == 0.0


@Kernel
def _dense_scores(
    X: Dense, weights: np.ndarray, gains: Strided, intercepts: Strided, out: np.ndarray
) -> bool:
    return _scores(X, weights, gains, intercepts, out)


@Kernel
def _sparse_scores(
    X: CSR, weights: Strided, gains: Strided, intercepts: Strided, out: np.ndarray
) -> bool:
    return _scores(X, weights, gains, intercepts, out)
