"""X, wherever it is. It answers for its own rows, column statistics and products."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
from scipy import sparse

from .._jit.linear import Linear
from .._jit.rows import Matrix
from .._solver.matrices import Stored
from .scaling import Scaling
from .statistics import ColumnStatistics, Moments, hash_rows, merge, moments
from .storage import store
from .streamed import StreamedColumns

T = TypeVar("T")


class Source(ABC):
    """A subclass gives its `shape` and `reduce`, and replaces whatever else it can do faster."""

    shape: tuple[int, int]
    in_memory = False

    @abstractmethod
    def reduce(
        self, function: Callable[..., T], combine: Callable[[T, T], T], *by_row: Matrix
    ) -> T:
        """One *pass*: `function(block, *its part of by_row)`, combined over the blocks in order.

        A block is a finite matrix as the kernels take it, with at least one row.
        """

    def for_solver(self, scaling: Scaling, is_sparse: bool, n_threads: int) -> Stored:
        """The matrix for the solver."""
        return StreamedColumns(self.reduce, self.shape[0], scaling, is_sparse)

    def only(self, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> "Source":
        """The rows in a mask, and the columns with these numbers."""
        return Subset(self, rows, columns)

    def loaded(self, columns: np.ndarray) -> "InMemory":
        """These columns, in memory."""
        if not len(columns):
            return InMemory(np.empty((self.shape[0], 0)))
        return InMemory(self.map(partial(_part, columns=columns)))

    def used_columns(self) -> np.ndarray:
        """A mask that leaves out columns of zeros only."""
        return np.ones(self.shape[1], bool)

    def map(self, function: Callable[..., np.ndarray], *by_row: Matrix) -> np.ndarray:
        """For a function that gives something for each row of a block."""
        return stack(self.reduce(partial(_listed, function), list.__add__, *by_row))

    def take(self, rows: np.ndarray) -> Matrix:
        """These rows, in memory."""
        (distinct, places) = np.unique(rows, return_inverse=True)
        mask = np.zeros(self.shape[0], bool)
        mask[distinct] = True
        return self.map(_part, mask)[places]

    def scores(self, coefs: np.ndarray, models: np.ndarray) -> np.ndarray:
        """[row, choice, output], from coefs [model, output, column] and `models` [row, choice]."""
        return self.map(partial(_scores, coefs), models)

    def statistics(self, mass: np.ndarray) -> ColumnStatistics:
        """Over the rows that have mass."""
        return ColumnStatistics.of(
            self.reduce(moments, merge, mass) if np.ptp(mass) else self.plain
        )

    @cached_property
    def plain(self) -> Moments | None:
        return self.reduce(moments, merge, np.ones(self.shape[0]))

    @cached_property
    def hashes(self) -> np.ndarray:
        return self.map(hash_rows)


class InMemory(Source):
    in_memory = True

    def __init__(self, matrix: Matrix) -> None:
        self.matrix, self.shape = matrix, matrix.shape

    def reduce(
        self, function: Callable[..., T], combine: Callable[[T, T], T], *by_row: Matrix
    ) -> T:
        return function(self.matrix, *by_row)

    def for_solver(self, scaling: Scaling, is_sparse: bool, n_threads: int) -> Stored:
        return store(self.matrix, scaling, is_sparse, n_threads)

    def only(self, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> Source:
        return InMemory(_part(self.matrix, rows, columns))

    def used_columns(self) -> np.ndarray:
        X, used = self.matrix, np.zeros(self.shape[1], bool)
        if isinstance(X, np.ndarray):
            return ~used if 2 * np.count_nonzero(X[0]) > len(used) else np.asarray(X.any(axis=0))
        used[X.indices[: X.nnz]] = True
        return used

    def take(self, rows: np.ndarray) -> Matrix:
        return self.matrix[rows]


class Subset(Source):
    def __init__(self, whole: Source, rows: np.ndarray | None, columns: np.ndarray | None) -> None:
        self._whole, self._columns = whole, columns
        self._rows = np.ones(whole.shape[0], bool) if rows is None else rows
        self.shape = int(self._rows.sum()), whole.shape[1] if columns is None else len(columns)

    def reduce(
        self, function: Callable[..., T], combine: Callable[[T, T], T], *by_row: Matrix
    ) -> T:
        if not self._rows.all():
            by_row = tuple(values[(self._rows.cumsum() - 1).clip(0)] for values in by_row)
        on_block = partial(_on_subset, function, self._columns)
        return self._whole.reduce(on_block, partial(_unless_empty, combine), self._rows, *by_row)[0]


def _on_subset(
    function: Callable[..., T],
    columns: np.ndarray | None,
    block: Matrix,
    rows: np.ndarray,
    *by_row: Matrix,
) -> list[T]:
    if not rows.any():
        return []
    return [function(_part(block, rows, columns), *(_part(values, rows) for values in by_row))]


def _unless_empty(combine: Callable[[T, T], T], first: list[T], second: list[T]) -> list[T]:
    return [functools.reduce(combine, first + second)] if first or second else []


def _part(X: Matrix, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> Matrix:
    X = X if rows is None or rows.all() else X[rows]
    if columns is None:
        return X
    return X.take(columns, axis=1) if isinstance(X, np.ndarray) else X[:, columns]


def _scores(coefs: np.ndarray, X: Matrix, models: np.ndarray) -> np.ndarray:
    scores = np.empty((*models.shape, coefs.shape[1]))
    for k in np.flatnonzero(np.bincount(models.ravel())):
        rows, choices = np.nonzero(models == k)
        few, model = 8 * len(rows) < len(models), Linear.of(coefs[k], 0.0)
        scores[rows, choices] = model.scores(X[rows])[0] if few else model.scores(X)[0][rows]
    return scores


def _listed(function: Callable[..., Matrix], *arguments: Matrix) -> list[Matrix]:
    return [function(*arguments)]


def stack(parts: list[Matrix]) -> Matrix:
    if any(map(sparse.issparse, parts)):
        return sparse.vstack(list(map(sparse.csr_array, parts)), "csr")
    return np.concatenate(parts) if len(parts) > 1 else parts[0]
