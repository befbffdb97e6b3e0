"""A target as a problem for the solver: on its rows, or on something that stands for them."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._data.splits import Folds
from .._jit.memory import padded
from .._solver.flow import Flow, Problem
from .._solver.loss import Loss
from .._solver.matrices import Stored
from .._solver.mirrors import Mirror
from .._solver.mirrors.grouped import Grouped
from .._solver.mirrors.positive import Positive
from .._solver.mirrors.signed import Signed
from . import rotation
from .plan import Plan

LINEAR_FROM = 1e5  # the start at which sinh θ is θ


@dataclasses.dataclass(eq=False)
class Basis:
    """A matrix, which targets may share, and what the solver must know of its columns."""

    matrix: Stored
    shares: np.ndarray  # of its rows, on the last path
    variances: np.ndarray
    signs: np.ndarray
    groups: np.ndarray
    n_free: int
    n_features: int  # they share a start's total weight
    n_threads: int
    plan: Plan

    @cached_property
    def rotated(self) -> rotation.Rotation | None:
        kind, n_free = self.plan.rotation, self.n_free
        if kind == "none" or n_free == len(self.signs) or self.signs[n_free:].any():
            return None
        if kind == "leading":
            free = self.variances[:n_free]
            return rotation.by_leading(self.matrix, free, self.shares, self.plan.n_leading)
        rotate = rotation.by_rows if kind == "rows" else rotation.by_columns
        return rotate(self.matrix, n_free, self.shares)


class Posed(NamedTuple):
    problem: Problem
    mirror: Mirror
    unrotate: Callable[[np.ndarray], np.ndarray]  # the problem's weights, as those of the basis
    sizes: np.ndarray  # what a unit weight's square adds to the scores', if no other cancels it


class Table(ABC):
    """Outside it, weights are [..., output, column], over the columns of the `Scaling`."""

    basis: Basis
    folds: Folds
    span: int = 1  # so many outputs share their features
    is_exact = True

    @abstractmethod
    def loss(self) -> Loss: ...

    @abstractmethod
    def held_out(self, posed: Posed, flow: Flow) -> np.ndarray:
        """Each fold's mean loss."""

    def from_basis(self, weights: np.ndarray) -> np.ndarray:
        return weights

    def to_basis(self, weights: np.ndarray) -> np.ndarray:
        return weights

    def holds_at(self, weights: np.ndarray) -> np.ndarray:
        """For each of several models, whether the table's losses there are the true ones."""
        return np.ones(len(weights), bool)

    def refined(self, weights: np.ndarray, nats_per_loss: float) -> "Table | None":
        """A better table, if this one does not stand for the rows well enough at these weights."""
        return None

    def pose(self, init_scale: float, rotated: bool = True, squared: bool = False) -> Posed:
        """The problem may have other columns than the basis, unless `rotated` is False.

        `squared` keeps the weights positive as w = u² does, in place of stopping them at 0.
        """
        basis, loss, n_paths = self.basis, self.loss(), self.folds.n_folds + 1
        a = init_scale / max(basis.n_features, 1)
        mirror: Mirror = (signed := Signed(a, bool(init_scale >= LINEAR_FROM and a >= 1)))
        if not signed.linear and (self.span > 1 or not np.diff(basis.groups).all()):
            mirror = Grouped.of(signed, basis.groups, self.span, n_paths * len(loss.targets))
        if squared:
            mirror = Positive(a)
        turned = basis.rotated if rotated and signed.linear else None
        plain = rotation.Rotation(basis.matrix, mirror.pooled(basis.variances), np.asarray)
        matrix, variances, unrotate, orthogonal = turned or plain
        signs = np.zeros(len(variances) if basis.signs.any() else 0)
        signs[np.flatnonzero(basis.signs)] = basis.signs[basis.signs != 0]
        signs[basis.n_free :] *= not squared
        products = matrix.for_solver(basis.n_threads)
        problem = Problem(products, loss, variances, basis.n_free, n_paths, orthogonal, signs)
        sizes = np.full(len(variances), basis.variances.mean()) if turned else variances
        return Posed(problem, mirror, unrotate, sizes)


class RowTable(Table):
    """The folds are row weights."""

    def __init__(self, basis: Basis, folds: Folds, loss: Loss, span: int) -> None:
        self.basis, self.folds, self.span = basis, folds, span
        self._loss, self._weights = loss, list(map(padded, folds.weights()))

    def loss(self) -> Loss:
        return self._loss.weighted(*self._weights)

    def held_out(self, posed: Posed, flow: Flow) -> np.ndarray:
        return flow.held_out() * (self.folds.train_divisor / self.folds.test_masses)
