"""On tall data any loss is nearly quadratic around its fit, so a few passes can stand for all.

Each pass sums the loss, its gradient and its Hessian at one model, fold by fold. The whole search
runs on that quadratic, and the next pass is made at the model that it chose. If that does not
settle, as with separable classes, the search follows the rows after all.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .._data.scaling import Scaling
from .._data.source import Source
from .._data.splits import Folds
from .._data.storage import standardised_rows
from .._jit.compiler import remote
from .._jit.memory import zeros
from .._jit.rows import Matrix
from .._solver.loss import LOSS, Loss
from .._solver.matrices import Stored
from .quadratic import QuadraticTable, factored
from .sums import fold_sums
from .tables import Basis, Table

MOST_PASSES = 12
SETTLED = 1.0  # the nats by which one more pass could move the model
TRUSTED = 0.3  # a change in the scores, up to which the loss is within 1% of its expansion


class Origin(NamedTuple):
    """What an expansion is made from."""

    X: Source
    scaling: Scaling
    folds: Folds
    loss: Loss
    basis: Callable[[Stored], Basis]  # that of a matrix with the scaling's columns
    exact: Callable[[], Table]


class ExpansionTable(QuadraticTable):
    """Its problem has one output, whose columns are the weights of all the outputs."""

    is_exact = False

    def __init__(self, origin: Origin, centre: np.ndarray, n_passes: int = 1) -> None:
        (X, scaling, folds, loss, *_), n_outputs = origin, len(centre)
        self._origin, self._centre, self._n_passes = origin, centre, n_passes
        groups = (n_outputs * scaling.groups + np.arange(n_outputs)[:, None]).ravel()
        self._order = np.argsort(groups, kind="stable")

        offset = loss.offset.T if loss.offset.size else np.empty((X.shape[0], 0))
        bare = loss.replace(targets=np.empty((0, 0)), offset=np.empty((0, 0)))
        summand = partial(_expand_rows, scaling, bare, centre, np.append(self._order, -1))
        training, tests = fold_sums(X, centre.size, folds, summand, loss.targets.T, offset)
        self._sums, plain = training[-1], np.tile(scaling.variances, n_outputs)[self._order]
        diagonal = self._sums.diagonal()[:-1]
        self.curvature = max(float(np.mean(diagonal / plain)), 1e-300)
        matrix, targets = factored(training / self.curvature)
        basis = origin.basis(matrix)
        basis.variances = np.maximum(diagonal / self.curvature, 1e-12 * plain)
        basis.signs = np.tile(basis.signs, n_outputs)[self._order]
        basis.groups = groups[self._order]
        basis.n_free *= n_outputs
        super().__init__(basis, folds, targets, tests / self.curvature, slice(1))

    def from_basis(self, weights: np.ndarray) -> np.ndarray:
        return weights[..., np.argsort(self._order)].reshape(
            *weights.shape[:-2], *self._centre.shape
        )

    def to_basis(self, weights: np.ndarray) -> np.ndarray:
        return weights.reshape(*weights.shape[:-2], 1, -1)[..., self._order]

    def _rise(self, weights: np.ndarray) -> np.ndarray:
        """The part of the loss that is quadratic in the distance from the centre."""
        shifts = self.to_basis(weights - self._centre)
        return np.sum(shifts @ self._sums[:-1, :-1] * shifts, axis=(-2, -1)) / 2

    def _loss_at(self, weights: np.ndarray) -> float:
        extended = np.append(self.to_basis(weights), -1)
        return float(extended @ self._sums @ extended) / 2

    def holds_at(self, weights: np.ndarray) -> np.ndarray:
        return 2 * self._rise(weights) <= TRUSTED**2 * self.curvature * len(self._centre)

    def refined(self, weights: np.ndarray, nats_per_loss: float) -> Table | None:
        # Newton's next step is about the last one times half its size in the scores. A rare column
        # moves few rows, and those by far more than the average.
        rise, shifts = float(self._rise(weights)), np.abs(weights - self._centre)
        square = max(2 * rise / self.curvature, np.max(shifts * self._origin.scaling.reaches) ** 2)
        if nats_per_loss * rise * min(square / 4, 1) <= SETTLED:
            return None
        for n_passes in range(self._n_passes + 1, MOST_PASSES + 1):
            table = ExpansionTable(self._origin, weights, n_passes)
            allowed = max(self._loss_at(self._centre), self._loss_at(weights) + rise / 2)
            if table._loss_at(weights) <= allowed:
                return table
            weights = (weights + self._centre) / 2
            rise /= 4
        return self._origin.exact()


def _expand_rows(
    scaling: Scaling,
    loss: Loss,
    centre: np.ndarray,
    order: np.ndarray,
    X: Matrix,
    rows: np.ndarray,
    masses: np.ndarray,
    targets: np.ndarray,
    offset: np.ndarray,
) -> np.ndarray:
    (n_outputs, d), n, block = centre.shape, len(rows), standardised_rows(X, rows, scaling)
    own = loss.replace(targets=targets[rows].T, offset=offset[rows].T)
    own, slopes, totals = own.evaluated(centre @ block.T, masses)
    sums, change = np.zeros((centre.size + 1,) * 2), zeros(*own.targets.shape)
    for k in range(n_outputs):
        change[...], here = np.eye(n_outputs)[k, :, None], slice(k * d, (k + 1) * d)
        remote(own).hessian_product(change)
        for other in range(k):
            there = slice(other * d, (other + 1) * d)
            sums[here, there] = sums[there, here] = (block.T * change[other, :n]) @ block
        scaled = block * np.sqrt(change[k, :n, None].clip(0))
        sums[here, here] = scaled.T @ scaled
    gradient, pulled = (slopes @ block).ravel(), sums[:-1, :-1] @ centre.ravel()
    sums[-1, :-1] = sums[:-1, -1] = pulled - gradient
    sums[-1, -1] = 2 * totals[LOSS, 0] + (pulled - 2 * gradient) @ centre.ravel()
    return sums[np.ix_(order, order)]
