"""The row that a rotation-invariant learner subtracts from all others, to remove offsets.

Unlike the mean, a row of the data is as sparse as the data, and rotates with it all the same.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..._jit.compiler import compiled
from ..._jit.rows import BLOCK, DenseRow, Row, Rows, SparseRow, as_row

NO_ANCHOR = SparseRow(np.empty(0), np.empty(0, np.intp))


@compiled
class DenseAnchor(NamedTuple):
    values: np.ndarray
    spare: np.ndarray

    def subtract_from(self, row: Row) -> DenseRow:
        for start in range(0, len(row.values), BLOCK):
            row.block(start, 0)
            for k in row.block(start, 1):
                self.spare[k] = row.values[k] - self.values[k]
        return as_row(self.spare)


@compiled
class SparseAnchor(NamedTuple):
    """A difference lists the anchor's columns first, then the row's others, from place 1 on."""

    values: np.ndarray  # after a leading 0
    places: np.ndarray  # of each column in `values`; 0 if the anchor lacks it
    spare: SparseRow

    def subtract_from(self, row: Row) -> SparseRow:
        values, columns, size = self.spare.values, self.spare.columns, len(self.values)
        for k in range(size):
            values[k] = -self.values[k]
        for k in range(len(row.values)):
            known = np.intp(self.places[row.column(k)])
            place = np.uintp(known + size * (known == 0))  # a branch here would be unpredictable
            values[place] = row.values[k] - self.values[np.uintp(known)]
            columns[place] = row.column(k)
            size += known == 0
        return SparseRow(values[1:size], columns[1:size])


Anchor = DenseAnchor | SparseAnchor


def prepare(anchor: SparseRow, n_columns: int, dense: bool) -> Anchor:
    """The anchor in the form that suits the rows. Unused parts of the arrays are never touched."""
    if dense:
        values = np.zeros(n_columns)
        values[anchor.columns] = anchor.values
        return DenseAnchor(values, np.empty(n_columns))
    size, places = len(anchor.values), np.zeros(n_columns, np.uint32)
    spare = SparseRow(np.empty(n_columns + 1), np.empty(n_columns + 1, np.intp))
    places[anchor.columns], spare.columns[1 : size + 1] = np.arange(1, size + 1), anchor.columns
    return SparseAnchor(np.append(0.0, anchor.values), places, spare)


def choose(anchor: SparseRow, rows: Rows, fresh: np.ndarray, n_seen: int) -> SparseRow:
    """The first row of all, unless the second shows it to be unusually large."""
    for position, i in enumerate(fresh[: max(2 - n_seen, 0)], n_seen):
        row = rows.row(i)
        at = np.flatnonzero(row.values)
        columns = at if isinstance(row, DenseRow) else row.columns[at].astype(np.intp)
        candidate = SparseRow(row.values[at].astype(np.float64), columns)
        if position == 0 or length(anchor) > math.e * length(candidate):
            anchor = candidate
    return anchor


def length(anchor: SparseRow) -> float:
    return linalg.norm(anchor.values, check_finite=False) if len(anchor.values) else 0.0
