"""Dense and CSR matrices behind one row interface."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from .compiler import Kernel, compiled, inline
from .intrinsics import prefetch

BLOCK = 256
# C-ordered, or canonical; of float32 or float64.
Matrix: TypeAlias = np.ndarray | sparse.csr_array


@compiled
class DenseRow(NamedTuple):
    values: np.ndarray
    ahead: int = 0  # how far on in memory the next row starts; 0 if it needs no fetching

    def column(self, k: int) -> Any:
        return k

    def block(self, start: int, half: int) -> Any:
        """The places from `start`, BLOCK at most. It also fetches a share of the next row.

        Spreading that fetch over two passes, halves 0 and 1, hides it behind their arithmetic.
        """
        size = len(self.values)
        stop = min(start + BLOCK, size)
        if self.ahead:
            first, last = (half * size + start) >> 1, (half * size + stop) >> 1
            for k in range(first, last, 64 // self.values.itemsize):
                prefetch(self.values, self.ahead + k)
        return range(np.uintp(start), np.uintp(stop))


@compiled
class SparseRow(NamedTuple):
    values: np.ndarray
    columns: np.ndarray

    def column(self, k: int) -> Any:
        return np.uintp(self.columns[k])  # unsigned, which spares the test for a negative index

    def block(self, start: int, half: int) -> Any:
        return range(np.uintp(start), np.uintp(min(start + BLOCK, len(self.values))))


@compiled
class Dense(NamedTuple):
    data: np.ndarray

    def row(self, i: int) -> DenseRow:
        return DenseRow(self.data[i], 0)

    def planes(self, table: np.ndarray) -> tuple[np.ndarray]:
        """Per-column state, indexed [quantity, column]. Dense rows vectorise over planar state.

        The tuple is there because a kernel cannot return a bare view.
        """
        return (table,)

    def visit(self, table: np.ndarray, order: np.ndarray, t: int) -> DenseRow:
        """Row order[t], with what the coming rows need on its way from memory."""
        i, following = order[t], order[min(t + 1, len(order) - 1)]
        cached = self.data.size < 2**17
        return DenseRow(self.data[i], 0 if cached else (following - i) * self.data.shape[1])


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

    def visit(self, table: np.ndarray, order: np.ndarray, t: int) -> SparseRow:
        last = len(order) - 1
        near, middle, far = (
            order[min(t + 2, last)],
            order[min(t + 5, last)],
            order[min(t + 9, last)],
        )
        prefetch(self.indptr, far)
        for k in range(self.indptr[middle], self.indptr[middle + 1], 8):
            prefetch(self.data, k)
            prefetch(self.indices, k)
        columns, width = self.row(near).columns, table.shape[1]
        for k in range(len(columns)):
            prefetch(table, columns[k] * width)
            if 8 % width:  # a column's numbers can straddle two cache lines
                prefetch(table, columns[k] * width + width - 1)
        return self.row(order[t])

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


@compiled
class Spread(NamedTuple):
    """A fairly dense CSR matrix, read one dense row at a time."""

    matrix: CSR
    buffer: np.ndarray

    def row(self, i: int) -> DenseRow:
        for j in range(len(self.buffer)):
            self.buffer[j] = 0.0
        add_scaled(self.buffer, self.matrix.row(i), 1.0)
        return DenseRow(self.buffer, 0)

    def planes(self, table: np.ndarray) -> tuple[np.ndarray]:
        return (table,)

    def visit(self, table: np.ndarray, order: np.ndarray, t: int) -> DenseRow:
        return self.row(order[t])


Row = DenseRow | SparseRow
Rows = Dense | CSR | Spread
SOUND, UNSORTED, MALFORMED = range(3)


def as_rows(X: Any) -> tuple[Any, Any]:
    """Wrap a C-ordered array or CSR matrix; also return its kind, for choosing a kernel."""
    if isinstance(X, np.ndarray):
        return Dense(X), X.dtype
    return CSR(X.data, X.indices, X.indptr), (X.data.dtype, X.indices.dtype, X.indptr.dtype)


@inline
def as_row(vector: np.ndarray) -> DenseRow:
    return DenseRow(vector, 0)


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
def find_defect(X: CSR, n_columns: int) -> int:
    return X.defect(n_columns)


@Kernel
def take_rows(table: np.ndarray, chosen: np.ndarray, out: np.ndarray) -> None:
    """out = table[chosen]. Unlike NumPy, it fetches ahead from a table far out of cache."""
    size, width = len(chosen), table.shape[1]
    for start in range(0, size, 32):
        for i in range(start + 32, min(start + 64, size)):
            prefetch(table, chosen[i] * width)
            prefetch(table, chosen[i] * width + width - 1)
        for k in range(0, width, 2):
            other = min(k + 1, width - 1)
            for i in range(np.uintp(start), np.uintp(min(start + 32, size))):
                j = np.uintp(chosen[i])
                out[i, k], out[i, other] = table[j, k], table[j, other]
