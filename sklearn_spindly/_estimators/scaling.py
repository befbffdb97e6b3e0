"""A warning for learners that must treat all columns alike, and so cannot rescale them."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning

# How far apart the columns' ranges may be.
FOR_GRADIENTS = 30.0  # the small columns are then learned a thousand times more slowly
FOR_EXACT_SOLVERS = 1e10  # rounding then starts to hide the small columns


def warn_if_badly_scaled(
    estimator: BaseEstimator, X: Any, rows: np.ndarray, ratio: float = FOR_GRADIENTS
) -> None:
    if len(rows) < 10:
        return
    halves = np.sort(_half_ranges(X[rows[:: max(len(rows) // 64, 1)]]))
    halves = halves[halves > 0]
    if len(halves) and halves[-1] / ratio > halves[len(halves) // 10]:
        warnings.warn(
            f"The columns of X vary on scales from {2 * float(halves[0]):.2g} to "
            f"{2 * float(halves[-1]):.2g}. {type(estimator).__name__} treats all directions "
            "alike, so it may miss the small ones. Add a scaling step such as StandardScaler, "
            "or use SpindlyRegressor, which needs no scaling.",
            ConvergenceWarning,
            stacklevel=4,
        )


def _half_ranges(sample: Any) -> np.ndarray:
    """Halves, which cannot overflow. Of a sparse matrix, only for the columns that it uses."""
    if not sparse.issparse(sample):
        return sample.max(axis=0) / 2 - sample.min(axis=0) / 2
    _, columns, counts = np.unique(sample.indices, return_inverse=True, return_counts=True)
    high = np.where(counts < sample.shape[0], 0.0, -np.inf)
    low = -high
    np.maximum.at(high, columns, sample.data)
    np.minimum.at(low, columns, sample.data)
    return high / 2 - low / 2
