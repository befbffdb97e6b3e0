"""The data as problems for the solver: its rows, or something smaller that stands for them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..memory import padded
from ..rows import Matrix
from .flow import Flow, Problem
from .losses import Loss
from .matrices import Divisible
from .matrices.dense import DenseColumns
from .matrices.threaded import Threaded
from .mirrors import Mirror
from .rotation import Rotation, rotate
from .scaling import Scaling
from .splits import Folds
from .storage import store
from .tuning import SMALL

Expand = Callable[[np.ndarray], np.ndarray]


class Posed(NamedTuple):
    problem: Problem
    held_out: Callable[[Flow], np.ndarray]  # each fold's loss
    expand: Expand  # the problem's weights, as those of the table's columns
    sizes: np.ndarray  # what a unit weight's square adds to the scores', if no other cancels it


class Table(ABC):
    """One matrix, shared by some targets."""

    matrix: Divisible
    shares: np.ndarray  # of the matrix's rows, on the last path

    def __init__(self, scaling: Scaling, folds: Folds, n_threads: int) -> None:
        self.scaling, self.folds, self.n_threads = scaling, folds, n_threads

    @abstractmethod
    def loss(self, target: int) -> Loss: ...

    @abstractmethod
    def held_out(self, target: int, expand: Expand, flow: Flow) -> np.ndarray: ...

    def by_rows(self, X: Matrix) -> Divisible:
        """The matrix of the rows themselves."""
        return store(X, self.scaling, self.n_threads)

    @cached_property
    def _rotation(self) -> Rotation | None:
        dense = isinstance(self.matrix, DenseColumns) and self.matrix
        return rotate(dense.data, self.scaling.n_free, self.shares) if dense else None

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
        matrix = (
            Threaded(stored, self.n_threads)
            if self.n_threads > 1 and stored.cost() > SMALL
            else stored
        )
        n_free, n_paths = self.scaling.n_free, self.folds.n_folds + 1
        problem = Problem(matrix, self.loss(target), variances, n_free, n_paths, orthogonal)
        sizes = np.full(len(variances), self.scaling.variances.mean()) if rotation else variances
        return Posed(problem, partial(self.held_out, target, expand), expand, sizes)


class RowTable(Table):
    """The folds are row weights."""

    def __init__(
        self, X: Matrix, scaling: Scaling, folds: Folds, losses: Sequence[Loss], n_threads: int
    ) -> None:
        super().__init__(scaling, folds, n_threads)
        self.matrix, self.shares = store(X, scaling, n_threads), padded(folds.shares)
        self._losses, self._weights = losses, list(map(padded, folds.weights()))

    def by_rows(self, X: Matrix) -> Divisible:
        return self.matrix

    def loss(self, target: int) -> Loss:
        return self._losses[target].weighted(*self._weights)

    def held_out(self, target: int, expand: Expand, flow: Flow) -> np.ndarray:
        return flow.held_out()
