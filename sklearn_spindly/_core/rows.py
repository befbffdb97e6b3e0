"""Dense and CSR matrices behind one row interface."""

from typing import Any, NamedTuple

import numpy as np

from .jit import Kernel, compiled, inline, prefetch


@compiled
class DenseRow(NamedTuple):
    values: np.ndarray

    def column(self, k: int) -> Any:
        return k

    def minus(self, other: "DenseRow", spare: "DenseRow") -> "DenseRow":
        """This row less another, in the memory of `spare`."""
        for k in range(len(self.values)):
            spare.values[k] = self.values[k] - other.values[k]
        return spare


@compiled
class SparseRow(NamedTuple):
    values: np.ndarray
    columns: np.ndarray

    def column(self, k: int) -> Any:
        return np.uintp(self.columns[k])  # unsigned, which spares the test for a negative index

    def minus(self, other: "SparseRow", spare: "SparseRow") -> "SparseRow":
        a = b = size = 0
        past_end = np.iinfo(np.intp).max
        while a < len(self.values) or b < len(other.values):
            mine = self.columns[a] if a < len(self.values) else past_end
            theirs = other.columns[b] if b < len(other.values) else past_end
            value = 0.0
            if mine <= theirs:
                value += self.values[a]
                a += 1
            if theirs <= mine:
                value -= other.values[b]
                b += 1
            spare.values[size], spare.columns[size] = value, min(mine, theirs)
            size += 1
        return SparseRow(spare.values[:size], spare.columns[:size])


@compiled
class Dense(NamedTuple):
    data: np.ndarray

    def row(self, i: int) -> DenseRow:
        return DenseRow(self.data[i])

    def planes(self, table: np.ndarray) -> tuple[np.ndarray]:
        """Per-column state, indexed [quantity, column]. Dense rows vectorise over planar state.

        The tuple is there because a kernel cannot return a bare view.
        """
        return (table,)

    def look_ahead(self, table: np.ndarray, near: int, middle: int, far: int) -> None:
        """Start loading what three coming rows will need."""
        width = self.data.shape[1]
        for k in range(0, min(width, 64), 8):
            prefetch(self.data, near * width + k)

    def defect(self, n_columns: int) -> int:
        return SOUND


@compiled
class CSR(NamedTuple):
    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray

    def row(self, i: int) -> SparseRow:
        start, stop = self.indptr[i], self.indptr[i + 1]
        return SparseRow(self.data[start:stop], self.indices[start:stop])

    def planes(self, table: np.ndarray) -> tuple[np.ndarray]:
        return (table.T,)  # interleaved state costs one cache miss a non-zero

    def look_ahead(self, table: np.ndarray, near: int, middle: int, far: int) -> None:
        prefetch(self.indptr, far)
        for k in range(self.indptr[middle], self.indptr[middle + 1], 8):
            prefetch(self.data, k)
            prefetch(self.indices, k)
        columns, width = self.row(near).columns, table.shape[1]
        for k in range(len(columns)):
            prefetch(table, columns[k] * width)

    def defect(self, n_columns: int) -> int:
        """Whether the index arrays are safe to follow, and sorted without duplicates."""
        indptr, n_stored = self.indptr, min(len(self.data), len(self.indices))
        worst = SOUND if indptr[0] == 0 else MALFORMED
        for i in range(len(indptr) - 1):
            if worst == MALFORMED or not indptr[i] <= indptr[i + 1] <= n_stored:
                return MALFORMED
            columns = self.row(i).columns
            outside = unsorted = False
            for k in range(len(columns)):
                outside |= (columns[k] < 0) | (columns[k] >= n_columns)
            for k in range(len(columns) - 1):
                unsorted |= columns[k] >= columns[k + 1]
            worst = max(worst, MALFORMED if outside else UNSORTED if unsorted else SOUND)
        return worst


Row = DenseRow | SparseRow
Rows = Dense | CSR
SOUND, UNSORTED, MALFORMED = range(3)


def as_rows(X: Any) -> tuple[Rows, Any]:
    """Wrap a C-ordered array or CSR matrix; also return its kind, for choosing a kernel."""
    if isinstance(X, np.ndarray):
        return Dense(X), X.dtype
    return CSR(X.data, X.indices, X.indptr), (X.data.dtype, X.indices.dtype, X.indptr.dtype)


@inline
def dot(weights: np.ndarray, row: Row) -> float:
    total = 0.0
    for k in range(len(row.values)):
        total += weights[row.column(k)] * row.values[k]
    return total


@inline
def add_scaled(weights: np.ndarray, row: Row, factor: float) -> None:
    for k in range(len(row.values)):
        weights[row.column(k)] += factor * row.values[k]


@inline
def squared_norm(row: Row) -> float:
    total = 0.0
    for k in range(len(row.values)):
        total += np.float64(row.values[k]) ** 2
    return total


@inline
def largest_entry(row: Row) -> float:
    """The largest magnitude in the row; NaN if an entry is NaN or infinite."""
    largest = poison = 0.0
    for k in range(len(row.values)):
        largest = max(largest, abs(row.values[k]))
        poison += 0.0 * row.values[k]
    return largest + poison


@Kernel
def find_defect(X: Rows, n_columns: int) -> int:
    return X.defect(n_columns)
