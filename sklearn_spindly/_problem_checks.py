"""Checks on the arrays that describe a problem: rows, labels and training sizes."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from ._frames import refuse_dates


def check_sizes(name: str, sizes: ArrayLike) -> NDArray[np.int64]:
    """Return counts of training rows, of any shape, as signed integers."""
    counts = np.asarray(sizes)
    if counts.dtype.kind not in "iu" or (counts < 0).any():
        raise ValueError(f"{name} must hold numbers of rows, integers from 0 up; got {sizes!r}.")
    return counts.astype(np.int64)


def check_labels(name: str, labels: ArrayLike) -> NDArray[np.float64]:
    """Return finite labels as a matrix with one target per column."""
    values = np.asarray(labels)
    if values.ndim not in (1, 2) or values.size == 0:
        raise ValueError(f"{name} must be a non-empty vector or matrix; got shape {values.shape}.")
    # A cast alone would read the string "1" as a number.
    if values.dtype.kind not in "biuf" and not all(isinstance(v, Real) for v in values.flat):
        raise ValueError(f"{name} must hold real numbers only, with no strings or missing values.")
    return check_array(values.reshape(len(values), -1), dtype=np.float64, input_name=name)


def check_pair(X: Any, Y: ArrayLike, name: str = "Y") -> tuple[Any, NDArray[np.float64]]:
    """Return rows and their label matrix. Data frames pass as they are, for pipelines' sake."""
    if not hasattr(X, "columns"):
        refuse_dates(X)
        X = check_array(X, accept_sparse="csr", input_name="X")
    labels = check_labels(name, Y)
    if X.shape[0] != len(labels):
        raise ValueError(f"X has {X.shape[0]} rows but {name} has {len(labels)}.")
    return X, labels
