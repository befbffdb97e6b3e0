"""Copying X into a matrix for the solver."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy import sparse

from .._jit.compiler import Kernel
from .._jit.intrinsics import LANES
from .._jit.memory import whole_lines, zeros
from .._jit.rows import CSR, Matrix, Rows, Spread, as_rows
from .._solver.matrices import Stored
from .._solver.matrices.dense import DenseColumns
from .._solver.matrices.sparse import SparseColumns
from .scaling import Scaling


@Kernel
def _transpose(
    X: np.ndarray, columns: np.ndarray, means: np.ndarray, factors: np.ndarray, out: np.ndarray
) -> None:
    for first in range(0, len(columns), 256):  # tiles, so that few pages are in use at a time
        for start in range(0, len(X), 16):
            block = X[start : start + 16]
            for place in range(first, min(first + 256, len(columns))):
                j, mean = np.uintp(columns[place]), means[place]
                factor, into = factors[place], out[place][start:]
                for i in range(len(block)):
                    into[i] = (block[i, j] - mean) * factor


@Kernel
def _count_non_zeros(X: Rows, n_rows: int, counts: np.ndarray) -> None:
    for i in range(n_rows):
        row = X.row(i)
        for k in range(len(row.values)):
            counts[row.column(k)] += row.values[k] != 0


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


def store(X: Matrix, scaling: Scaling, is_sparse: bool, n_threads: int) -> Stored:
    n, first = X.shape[0], scaling.fit_intercept
    if is_sparse:
        return store_sparse(X, scaling, scaling.counts == n)
    data = np.empty((1, first + len(scaling.columns), whole_lines(n)), np.float32)
    data[0, :first, :n], data[0, :, n:] = 1, 0
    if sparse.issparse(X):
        for start in range(0, n, height := 16 * max(2**16 // X.shape[1], 1)):
            block = standardised_rows(X, np.arange(start, min(start + height, n)), scaling)
            data[0, :, start : start + len(block)] = block.T
    else:
        arrays = scaling.columns, scaling.means, scaling.factors, data[0, first:]
        parts = (np.array_split(array, n_threads) for array in arrays)
        with ThreadPoolExecutor(n_threads) as pool:
            list((pool.map if n_threads > 1 else map)(partial(_transpose, X), *parts))
    return DenseColumns(data)


@Kernel
def _standardise(
    X: Rows,
    rows: np.ndarray,
    roots: np.ndarray,
    columns: np.ndarray,
    means: np.ndarray,
    factors: np.ndarray,
    out: np.ndarray,
) -> None:
    first, in_order = out.shape[1] - len(means), len(columns) == 0
    for r in range(len(rows)):
        values, into, root = X.row(rows[r]).values, out[r][first:], roots[r] if len(roots) else 1.0
        if in_order:
            for i in range(len(means)):
                into[i] = (values[i] - means[i]) * factors[i] * root
        for i in range(len(columns)):
            into[i] = (values[np.uintp(columns[i])] - means[i]) * factors[i] * root
        for i in range(first):
            out[r, i] = root


def standardised_rows(
    X: Matrix,
    rows: np.ndarray,
    scaling: Scaling,
    roots: np.ndarray | None = None,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """[row, solver column], each times its root."""
    given = Spread(as_rows(X)[0], zeros(X.shape[1])) if sparse.issparse(X) else as_rows(X)[0]
    out = zeros(len(rows), scaling.fit_intercept + len(scaling.columns)) if out is None else out
    columns = scaling.columns[:0] if scaling.in_order else scaling.columns
    arrays = rows.astype(np.intp), np.empty(0) if roots is None else roots, columns
    _standardise(given, *arrays, scaling.means, scaling.factors, out)
    return out


def store_sparse(X: Matrix, scaling: Scaling, full: np.ndarray) -> SparseColumns:
    """Columns that are `full` of non-zeros are centred outright; the others in each product."""
    (n, d), first = X.shape, scaling.fit_intercept
    rows, shifts = as_rows(X)[0], scaling.means * full
    _count_non_zeros(rows, n, found := np.zeros(d, np.int64))
    counts = np.r_[[n] * first, found[scaling.columns]].astype(np.int64)
    size, places = counts.sum(), np.full(d, -1)
    starts = np.r_[0, np.cumsum(counts) - counts]
    columns = CSR(np.ones(size, np.float32), np.empty(size, np.uint32), starts)
    columns.indices[: n * first], starts[1 : first + 1] = np.arange(n * first), n
    places[scaling.columns], lead = np.arange(first, len(counts)), np.zeros(first)
    _transpose_sparse(rows, n, places, np.r_[lead, shifts], np.r_[lead, scaling.factors], columns)
    centres = np.r_[lead, (scaling.means - shifts) * scaling.factors]
    return SparseColumns(columns, centres, zeros(whole_lines(n) + 2, LANES))
