"""What `spindly_path` and the cross-validated estimators both hand to the path solver."""

from functools import partial

import numpy as np
from scipy import sparse

from ..._data.chunks.shards import Shards, Source, map_rows
from ..._jit.rows import Matrix
from ..._search.search import SMALLEST_START
from ..._validation.params import Range, check_memory

INIT_SCALE = Range(SMALLEST_START, 1e12)


def without_empty_columns(X: Source) -> tuple[Source, np.ndarray]:
    """X without its columns of zeros if they are the majority, and the numbers of those kept."""
    n, d = X.shape
    if isinstance(X, Shards):
        return X, np.arange(d)
    used: np.ndarray
    if not isinstance(X, np.ndarray):
        used = np.zeros(d, bool)
        used[X.indices[: X.nnz]] = True
    else:
        used = np.ones(d, bool) if 2 * np.count_nonzero(X[0]) > d else np.asarray(X.any(axis=0))
    columns = np.flatnonzero(used)
    if not 0 < 2 * len(columns) <= d:
        return X, np.arange(d)
    if isinstance(X, np.ndarray):
        return X.take(columns, axis=1), columns
    indices = np.searchsorted(columns, X.indices[: X.nnz]).astype(X.indices.dtype)
    return sparse.csr_array((X.data[: X.nnz], indices, X.indptr), (n, len(columns))), columns


def widen(values: np.ndarray, columns: np.ndarray, n_features: int, axis: int = -1) -> np.ndarray:
    """Put zeros in the places of the columns that were left out."""
    shape = list(values.shape)
    shape[axis] = n_features
    check_memory("The weights of all columns", *shape)
    wide = np.zeros(shape)
    np.moveaxis(wide, axis, 0)[columns] = np.moveaxis(values, axis, 0)
    return wide


def scores_by_row(X: Source, coefs: np.ndarray, models: np.ndarray) -> np.ndarray:
    """X @ coefs[k], with `models` [row, choice] giving each row some k of its own."""
    return map_rows(X, partial(_scores_of_chunk, coefs), models)


def _scores_of_chunk(coefs: np.ndarray, X: Matrix, models: np.ndarray) -> np.ndarray:
    scores = np.empty(models.shape)
    for k in np.unique(models):
        rows, choices = np.nonzero(models == k)
        scores[rows, choices] = (
            (X @ coefs[k])[rows] if 8 * len(rows) > len(models) else X[rows] @ coefs[k]
        )
    return scores
