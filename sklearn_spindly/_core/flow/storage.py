"""Copying X into a matrix for the solver."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy import sparse

from ..jit import LANES, Kernel
from ..memory import whole_lines, zeros
from ..rows import CSR, Matrix, Rows, as_rows
from .matrices.dense import DenseColumns
from .matrices.sparse import SparseColumns
from .scaling import Scaling
from .statistics import dense_rows
from .tuning import SPARSE_BELOW


@Kernel
def _transpose(
    X: np.ndarray, columns: np.ndarray, means: np.ndarray, factors: np.ndarray, out: np.ndarray
) -> None:
    for first in range(0, len(columns), 256):  # tiles, so that few pages are in use at a time
        for start in range(0, len(X), 16):
            block = X[start : start + 16]
            for place in range(first, min(first + 256, len(columns))):
                j, mean, factor, into = (
                    np.uintp(columns[place]),
                    means[place],
                    factors[place],
                    out[place][start:],
                )
                for i in range(len(block)):
                    into[i] = (block[i, j] - mean) * factor


@Kernel
def _transpose_sparse(
    X: Rows, n_rows: int, places: np.ndarray, shifts: np.ndarray, factors: np.ndarray, out: CSR
) -> None:
    """`out.indptr[1:]` comes in as each column's start, and leaves as its end."""
    for i in range(n_rows):
        row = X.row(i)
        for k in range(len(row.values)):
            if row.values[k] != 0 and places[row.column(k)] >= 0:
                j = places[row.column(k)]
                at = out.indptr[j + 1]
                out.data[at], out.indices[at] = (row.values[k] - shifts[j]) * factors[j], i
                out.indptr[j + 1] += 1


def is_sparse(scaling: Scaling, n_rows: int) -> bool:
    """It goes by the values alone, so that every container gives the same model."""
    return bool(scaling.counts.sum() < SPARSE_BELOW * n_rows * len(scaling.columns))


def store(X: Matrix, scaling: Scaling, n_threads: int) -> DenseColumns | SparseColumns:
    n, first = X.shape[0], scaling.fit_intercept
    if is_sparse(scaling, n):
        return _store_sparse(X, scaling)
    data = np.empty((1, first + len(scaling.columns), whole_lines(n)), np.float32)
    data[0, :first, :n], data[0, :, n:] = 1, 0
    if sparse.issparse(X):
        for start in range(0, n, height := 16 * max(2**16 // X.shape[1], 1)):
            block = standardised_rows(X, slice(start, start + height), scaling)
            data[0, first:, start : start + len(block)] = block.T
    else:
        arrays = scaling.columns, scaling.means, scaling.factors, data[0, first:]
        parts = (np.array_split(array, n_threads) for array in arrays)
        with ThreadPoolExecutor(n_threads) as pool:
            list((pool.map if n_threads > 1 else map)(partial(_transpose, X.dtype, X), *parts))
    return DenseColumns(data)


def standardised_rows(X: Matrix, rows: slice | np.ndarray, scaling: Scaling) -> np.ndarray:
    return (dense_rows(X, rows)[:, scaling.columns] - scaling.means) * scaling.factors


def _store_sparse(X: Matrix, scaling: Scaling) -> SparseColumns:
    """Columns without zeros are centred outright; the others in each product."""
    (n, d), first, (rows, kind) = X.shape, scaling.fit_intercept, as_rows(X)
    counts, shifts = (
        np.r_[[n] * first, scaling.counts].astype(np.int64),
        scaling.means * (scaling.counts == n),
    )
    size, places = counts.sum(), np.full(d, -1)
    starts = np.r_[0, np.cumsum(counts) - counts]
    columns = CSR(np.ones(size, np.float32), np.empty(size, np.uint32), starts)
    columns.indices[: n * first], starts[1 : first + 1] = np.arange(n * first), n
    places[scaling.columns], lead = np.arange(first, len(counts)), np.zeros(first)
    _transpose_sparse(
        kind, rows, n, places, np.r_[lead, shifts], np.r_[lead, scaling.factors], columns
    )
    centres = np.r_[lead, (scaling.means - shifts) * scaling.factors]
    return SparseColumns(columns, centres, zeros(whole_lines(n) + 2, LANES))
