"""The table of rows that stay in their chunks."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from .._data.chunks.columns import ShardedColumns
from .._data.chunks.passes import Passes
from .._data.chunks.shards import Shards, Source
from .._data.scaling import Scaling
from .._data.splits import Folds
from .._data.storage import is_sparse, standardised_rows
from .._families import Loss
from .._solver.matrices import Columns, Stored
from .rotation import Rotation, rotate_wide
from .tables import RowTable, Run

T = TypeVar("T")


class ShardedTable(RowTable):
    def _store(self, X: Source) -> Stored:
        assert isinstance(X, Shards)
        self._passes = Passes(X, self.scaling)
        return ShardedColumns(self._passes)

    def side_by_side(self, run: Run, functions: Iterable[Callable[[], T]]) -> list[T]:
        return self._passes.together(functions)

    def _in_threads(self, stored: Stored) -> Columns:
        return stored

    @cached_property
    def _rotation(self) -> Rotation | None:
        (n, d), X, n_free = self._passes.shape, self._passes.X, self.scaling.n_free

        def take_rows(rows: np.ndarray) -> np.ndarray:
            return standardised_rows(X[rows], np.arange(len(rows)), self.scaling).astype(np.float32)

        if is_sparse(self.scaling, n):
            return None
        return rotate_wide(self.matrix, take_rows, (n, d), n_free, self.shares)


def row_table(
    X: Source, scaling: Scaling, folds: Folds, losses: Sequence[Loss], n_threads: int
) -> RowTable:
    return (ShardedTable if isinstance(X, Shards) else RowTable)(
        X, scaling, folds, losses, n_threads
    )
