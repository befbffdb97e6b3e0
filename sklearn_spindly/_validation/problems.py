"""Checks on the arrays that describe a problem: rows, labels and training sizes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from .frames import refuse_dates
from .inputs import check_targets


def check_sizes(name: str, sizes: ArrayLike) -> NDArray[np.int64]:
    """Return counts of training rows, of any shape, as signed integers."""
    counts = np.asarray(sizes)
    if counts.dtype.kind not in "iu" or (counts < 0).any():
        raise ValueError(f"{name} must hold numbers of rows, integers from 0 up; got {sizes!r}.")
    return counts.astype(np.int64)


def check_target_matrix(name: str, labels: ArrayLike) -> NDArray[np.float64]:
    """Return finite labels as a matrix with one target per column."""
    n_rows = (*np.shape(labels), 0)[0]
    values = check_targets(labels, n_rows, name)
    if not n_rows:
        raise ValueError(f"{name} must be a non-empty vector or matrix; got shape {values.shape}.")
    return values.reshape(n_rows, -1)


def check_pair(X: Any, Y: ArrayLike, name: str = "Y") -> tuple[Any, NDArray[np.float64]]:
    """Return rows and their label matrix. Data frames pass as they are, for pipelines' sake."""
    if not hasattr(X, "columns"):
        refuse_dates(X)
        X = check_array(X, accept_sparse="csr", input_name="X")
    labels = check_target_matrix(name, Y)
    if X.shape[0] != len(labels):
        raise ValueError(f"X has {X.shape[0]} rows but {name} has {len(labels)}.")
    return X, labels
