"""A row's share of the table, side by side for vector instructions."""

from typing import NamedTuple

import numpy as np

from ..._jit.compiler import compiled
from ..._jit.rows import DenseRow, Row
from .columns import COUNT, WEIGHTS, is_common


@compiled
class InPlace(NamedTuple):
    """Dense rows work on the table itself."""

    unused: bool = True

    def gather(self, planes: np.ndarray, row: Row) -> tuple[np.ndarray, Row]:
        return planes, row

    def scatter(self, planes: np.ndarray, row: Row, n_rows: float) -> None:
        pass

    def fetch(self, loadings: np.ndarray, count: int) -> None:
        pass

    def fetched(self, loadings: np.ndarray) -> tuple[np.ndarray]:
        return (loadings,)

    def store(self, loadings: np.ndarray, count: int) -> None:
        pass


@compiled
class Gathered(NamedTuple):
    """A sparse row's columns, and the common columns that it lacks, copied out of the table."""

    values: np.ndarray
    planes: np.ndarray
    columns: np.ndarray  # of the present row; the last entry is their number
    common: np.ndarray  # sorted; the last entry is their number
    loadings: np.ndarray  # of the factors
    surveyed: bool  # the scales no longer change

    def gather(self, planes: np.ndarray, row: Row) -> tuple[np.ndarray, Row]:
        values, columns, out, size = self.values, self.columns, self.planes, len(row.values)
        if self.common[-1]:
            size = self.merge(row)
        else:
            for k in range(size):
                values[k], columns[k] = row.values[k], row.column(k)
        columns[-1], padded = size, (size + 7) & -8  # zeros spare each loop its scalar tail
        for plane in range(len(planes)):
            for k in range(8):
                out[plane, max(padded - 8, 0) + k] = 0.0
        for k in range(size, padded):
            values[k] = 0.0
        for k in range(size):
            j = np.uintp(columns[k])
            out[0, k], out[1, k] = planes[0, j], planes[1, j]
            out[2, k], out[3, k] = planes[2, j], planes[3, j]
        for plane in range(4, len(planes)):
            for k in range(size):
                out[plane, k] = planes[plane, np.uintp(columns[k])]
        return out, DenseRow(values[:padded], 0)

    def fetch(self, loadings: np.ndarray, count: int) -> None:
        size = self.columns[-1]
        for i in range(count):
            for k in range((size + 7) & -8):
                self.loadings[i, k] = loadings[i, self.columns[k]] if k < size else 0.0

    def fetched(self, loadings: np.ndarray) -> tuple[np.ndarray]:
        return (self.loadings,)

    def store(self, loadings: np.ndarray, count: int) -> None:
        for i in range(count):
            for k in range(self.columns[-1]):
                loadings[i, self.columns[k]] = self.loadings[i, k]

    def merge(self, row: Row) -> int:
        i = k = size = 0
        while i < self.common[-1] or k < len(row.values):
            listed = self.common[i] if i < self.common[-1] else 2**62
            own = np.intp(row.column(k)) if k < len(row.values) else 2**62
            self.columns[size] = min(listed, own)
            self.values[size] = row.values[k] if own <= listed else 0.0
            i, k, size = i + int(listed <= own), k + int(own <= listed), size + 1
        return size

    def scatter(self, planes: np.ndarray, row: Row, n_rows: float) -> None:
        """Every common column is here, since a column becomes common only in a row that has it."""
        columns, out, size, n_common = self.columns, self.planes, self.columns[-1], 0
        if not self.surveyed:
            for k in range(size):
                j = np.uintp(columns[k])
                planes[0, j], planes[1, j], planes[2, j] = out[0, k], out[1, k], out[2, k]
                if is_common(out[COUNT, k], n_rows):
                    self.common[n_common] = columns[k]
                    n_common += 1
            self.common[-1] = n_common
        for plane in range(WEIGHTS, len(planes)):
            for k in range(size):
                planes[plane, np.uintp(columns[k])] = out[plane, k]
