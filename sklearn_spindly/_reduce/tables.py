"""The data as problems for the solver: its rows, or something smaller that stands for them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple, Protocol, TypeVar, cast

import numpy as np

from .._data.chunks.shards import Source
from .._data.scaling import Scaling
from .._data.splits import Folds
from .._data.storage import store
from .._families import Loss
from .._jit.memory import padded
from .._jit.rows import Matrix
from .._solver.flow import Flow, Problem
from .._solver.matrices import Columns, Divisible, Stored
from .._solver.matrices.dense import DenseColumns
from .._solver.matrices.threaded import Threaded
from .._solver.mirrors import Mirror
from .._solver.tuning import SMALL
from .rotation import Rotation, rotate

T = TypeVar("T")
Expand = Callable[[np.ndarray], np.ndarray]


class Run(Protocol):
    def __call__(self, functions: Iterable[Callable[[], T]]) -> list[T]:
        """Call them, perhaps in parallel."""


class Posed(NamedTuple):
    problem: Problem
    held_out: Callable[[Flow], np.ndarray]  # each fold's loss
    expand: Expand  # the problem's weights, as those of the table's columns
    sizes: np.ndarray  # what a unit weight's square adds to the scores', if no other cancels it


class Table(ABC):
    """One matrix, shared by some targets."""

    matrix: Stored
    shares: np.ndarray  # of the matrix's rows, on the last path
    likelihood: Loss | None = None  # the loss that the problem's stands for, if it is another

    def __init__(self, scaling: Scaling, folds: Folds, n_threads: int) -> None:
        self.scaling, self.folds, self.n_threads = scaling, folds, n_threads

    @abstractmethod
    def loss(self, target: int) -> Loss: ...

    @abstractmethod
    def held_out(self, target: int, expand: Expand, flow: Flow) -> np.ndarray: ...

    def refined(self, weights: np.ndarray) -> "Table | None":
        """A better table, if this one does not stand for the rows well enough at these weights."""
        return None

    def side_by_side(self, run: Run, functions: Iterable[Callable[[], T]]) -> list[T]:
        """Call some functions that use the table."""
        return run(functions)

    @cached_property
    def _rotation(self) -> Rotation | None:
        if not isinstance(self.matrix, DenseColumns):
            return None
        return rotate(self.matrix, len(self.folds.shares), self.scaling.n_free, self.shares)

    def _in_threads(self, stored: Stored) -> Columns:
        whole = cast(Divisible, stored)
        return (
            Threaded(whole, self.n_threads)
            if self.n_threads > 1 and whole.cost() > SMALL
            else whole
        )

    def pose(self, target: int, mirror: Mirror, rotated: bool = True) -> Posed:
        """The problem may have other columns than the table, unless `rotated` is False."""
        plain = (
            self.matrix.for_one_thread(),
            mirror.pooled(self.scaling.variances),
            np.asarray,
            False,
        )
        rotation = self._rotation if rotated and mirror.is_linear else None
        stored, variances, expand, orthogonal = rotation or plain
        matrix, loss, n_paths = self._in_threads(stored), self.loss(target), self.folds.n_folds + 1
        shape = variances, self.scaling.n_free, n_paths, orthogonal
        problem = Problem(matrix, loss, *shape, self.likelihood or loss)
        sizes = np.full(len(variances), self.scaling.variances.mean()) if rotation else variances
        return Posed(problem, partial(self.held_out, target, expand), expand, sizes)


class RowTable(Table):
    """The folds are row weights."""

    def __init__(
        self, X: Source, scaling: Scaling, folds: Folds, losses: Sequence[Loss], n_threads: int
    ) -> None:
        super().__init__(scaling, folds, n_threads)
        self.matrix, self.shares = self._store(X), padded(folds.shares)
        self._losses, self._weights = losses, list(map(padded, folds.weights()))

    def _store(self, X: Source) -> Stored:
        return store(cast(Matrix, X), self.scaling, self.n_threads)

    def loss(self, target: int) -> Loss:
        return self._losses[target].weighted(*self._weights)

    def held_out(self, target: int, expand: Expand, flow: Flow) -> np.ndarray:
        return flow.held_out()
