"""A sparse matrix, stored by columns and centred in each product."""

import numpy as np
from scipy import sparse

from ..._jit.compiler import subroutine
from ..._jit.intrinsics import LANES, add_lanes, gather_lanes
from ..._jit.memory import zeros
from ..._jit.rows import CSR
from . import Compiled, share


class SparseColumns(Compiled):
    """Eight vectors lie side by side, and so share each visit to a non-zero."""

    columns: CSR  # of the transpose
    centres: np.ndarray
    lanes: np.ndarray  # scratch [row, lane], and two more rows

    def cost(self) -> int:
        return 4 * len(self.columns.data)

    def take_columns(self, chosen: np.ndarray | slice) -> np.ndarray:
        stored = sparse.csr_array(tuple(self.columns), (len(self.centres), self.n_rows()))
        return stored[chosen].toarray() - self.centres[chosen, None]

    def n_rows(self) -> int:
        return len(self.lanes) - 2

    def n_columns(self) -> int:
        return len(self.centres)

    def with_own_scratch(self) -> "SparseColumns":
        return self.replace(lanes=zeros(*self.lanes.shape))

    def multiply_part(
        self, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray, part: int, n_parts: int
    ) -> None:
        if part == 0:  # the columns of any part would write to all the rows
            _multiply(self, chosen, packed, out)

    def correlate_part(
        self, chosen: np.ndarray, vectors: np.ndarray, packed: np.ndarray, part: int, n_parts: int
    ) -> None:
        _correlate(self, chosen, vectors, packed, share(len(chosen), part, n_parts))


@subroutine
def _multiply(
    matrix: SparseColumns, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray
) -> None:
    lanes, n = matrix.lanes, out.shape[1]
    factors, shifts = n, n + 1
    for first in range(0, len(out), LANES):
        width = min(LANES, len(out) - first)
        for r in range(len(lanes)):
            for lane in range(LANES):
                lanes[r, lane] = 0.0
        for i in range(len(chosen)):
            column = matrix.columns.row(chosen[i])
            for lane in range(width):
                lanes[factors, lane] = packed[first + lane, i]
            add_lanes(lanes, shifts, factors, matrix.centres[chosen[i]])
            for k in range(len(column.values)):
                add_lanes(lanes, column.column(k), factors, column.values[k])
        for lane in range(width):
            scores, shift = out[first + lane], lanes[shifts, lane]
            for r in range(n):
                scores[r] += lanes[r, lane] - shift


@subroutine
def _correlate(
    matrix: SparseColumns,
    chosen: np.ndarray,
    vectors: np.ndarray,
    packed: np.ndarray,
    span: tuple[int, int],
) -> None:
    lanes, n = matrix.lanes, vectors.shape[1]
    sums, totals = n, n + 1
    for first in range(0, len(vectors), LANES):
        width = min(LANES, len(vectors) - first)
        for lane in range(width):
            values, total = vectors[first + lane], 0.0
            for r in range(n):
                lanes[r, lane] = values[r]
                total += values[r]
            lanes[totals, lane] = total
        for i in range(span[0], span[1]):
            column = matrix.columns.row(chosen[i])
            for lane in range(LANES):
                lanes[sums, lane] = 0.0
            add_lanes(lanes, sums, totals, -matrix.centres[chosen[i]])
            gather_lanes(lanes, sums, column.columns, column.values)
            for lane in range(width):
                packed[first + lane, i] = lanes[sums, lane]
