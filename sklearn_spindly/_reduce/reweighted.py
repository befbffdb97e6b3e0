"""On tall data any loss is nearly quadratic around its fit, so a few passes can stand for all.

Each pass sums the loss, its gradient and its Hessian at one model, fold by fold. The whole search
then runs on that quadratic, and the next pass is made at the model that it chose. If that does
not settle, as with separable classes, the search follows the rows after all.
"""

import copy
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from .._data.chunks.shards import Source
from .._data.scaling import Scaling
from .._data.splits import Folds
from .._data.storage import standardised_rows
from .._families import Loss
from .._families.quadratic import Quadratic
from .._jit.compiler import remote
from .._jit.memory import padded, whole_lines, zeros
from .._jit.rows import Matrix
from .._solver.flow import Flow
from .._solver.matrices.dense import DenseColumns
from .._solver.tuning import (
    EVENTS_PER_WEIGHT,
    FEWEST_REWEIGHTED,
    GRAM_PASSES,
    MOST_PASSES,
    NEAR_ENOUGH,
    ROWS_PER_WEIGHT,
)
from .gram import pivoted_factor, work_by_rows
from .sharded import row_table
from .sums import fold_sums
from .tables import Expand, Table


def pays(scaling: Scaling, folds: Folds, loss: Loss) -> bool:
    (n_outputs, n), by_rows = loss.targets.shape, work_by_rows(scaling, len(folds.shares))
    size = n_outputs * len(scaling.variances)
    tall = n >= ROWS_PER_WEIGHT * size and n * size >= FEWEST_REWEIGHTED
    rarest = min(np.sum(loss.targets != end, axis=1).min() for end in (0, loss.targets.max()))
    tall &= rarest * n_outputs >= EVENTS_PER_WEIGHT * size
    cheap = 3 * n * size**2 < GRAM_PASSES * by_rows * n_outputs
    return bool(loss.is_sum_over_rows and folds.n_folds and tall and cheap)


class Expansion(NamedTuple):
    """A loss around some weights, over the flattened [output, column]. Each has a leading axis."""

    losses: np.ndarray
    gradients: np.ndarray
    hessians: np.ndarray

    @classmethod
    def of(cls, sums: np.ndarray) -> "Expansion":
        return cls(sums[:, -1, -1], sums[:, -1, :-1], sums[:, :-1, :-1])

    def at(self, shifts: np.ndarray) -> np.ndarray:
        slopes = self.gradients + (self.hessians @ shifts[..., None])[..., 0] / 2
        return (self.losses + np.sum(slopes * shifts, axis=-1)).clip(0)


def _expand_rows(
    scaling: Scaling,
    loss: Loss,
    weights: np.ndarray,
    X: Matrix,
    rows: np.ndarray,
    masses: np.ndarray,
    targets: np.ndarray,
    offset: np.ndarray,
) -> np.ndarray:
    """The Hessian, with the gradient and the loss as one more row."""
    (n_outputs, d), n, block = weights.shape, len(rows), standardised_rows(X, rows, scaling)
    own = loss.replace(targets=targets[rows].T, offset=offset[rows].T)
    own = own.weighted(padded(masses[None]), padded(masses[None]))
    scores = padded(weights @ block.T) + own.starting_scores(1)
    slopes, totals = np.empty_like(scores), zeros(3, n_outputs)
    remote(own).evaluate_rows(scores, slopes, totals)
    sums = np.zeros((weights.size + 1, weights.size + 1))
    sums[-1] = *(slopes[:, :n] @ block).ravel(), totals[0, 0]
    for k in range(n_outputs):
        scores[...], here = np.eye(n_outputs)[k, :, None], slice(k * d, (k + 1) * d)
        remote(own).hessian_product(scores)
        for other in np.flatnonzero(scores[:k].any(axis=1)):
            there = slice(other * d, (other + 1) * d)
            sums[here, there] = sums[there, here] = (block.T * scores[other, :n]) @ block
        scaled = block * np.sqrt(scores[k, :n, None].clip(0))
        sums[here, here] = scaled.T @ scaled
    return sums


class ReweightedTable(Table):
    """For one target. The matrix is a factor of the Gram matrix under the rows' curvatures."""

    likelihood: Loss
    matrix: DenseColumns

    def __init__(
        self, X: Source, scaling: Scaling, folds: Folds, losses: Sequence[Loss], n_threads: int
    ) -> None:
        super().__init__(scaling, folds, n_threads)
        self._X, self.likelihood, self._passes = X, losses[0], 0
        start = np.zeros((len(losses[0].targets), len(scaling.variances)))
        start[:, : scaling.fit_intercept] = losses[0].constant_scores(folds.shares)[:, None]
        self._expand_around(start)

    def _expand_around(self, weights: np.ndarray) -> None:
        loss, (n_outputs, d), nothing = self.likelihood, weights.shape, np.empty((0, 0))
        offset = loss.offset.T if loss.offset.size else np.empty((len(self.folds.shares), 0))
        summand = partial(
            _expand_rows, self.scaling, loss.replace(targets=nothing, offset=nothing), weights
        )
        sums = fold_sums(self._X, self.scaling, self.folds, summand, loss.targets.T, offset)
        self._centre, self._passes = weights.ravel(), self._passes + 1
        self._training, self._held_out = map(Expansion.of, sums)
        gram = np.einsum(
            "kikj->ij", self._training.hessians[-1].reshape(n_outputs, d, n_outputs, d)
        )
        self._curvature = max(np.mean(gram.diagonal() / self.scaling.variances), 1e-300)
        upper, order = pivoted_factor(gram / self._curvature)
        data = np.zeros((1, d, whole_lines(len(upper))), np.float32)
        data[0, order, : len(upper)] = upper.T
        self.matrix, self.shares = DenseColumns(data), np.ones(data.shape[2])
        self._loss = self._in_scores(upper, order[: len(upper)], n_outputs)
        vars(self).pop("_rotation", None)

    def _in_scores(self, upper: np.ndarray, pivots: np.ndarray, n_outputs: int) -> Quadratic:
        """The training losses, as functions of the matrix times the weights."""
        (_, d, n), (rank, _), around = self.matrix.data.shape, upper.shape, self._training
        to_weights, n_vectors = np.zeros((d, n)), len(around.losses) * n_outputs
        to_weights[pivots, :rank] = linalg.solve_triangular(upper[:, :rank], np.eye(rank))
        pulls = around.hessians @ self._centre
        constants = around.losses - (around.gradients - pulls / 2) @ self._centre
        gradients = (around.gradients - pulls).reshape(n_vectors, d) @ to_weights
        halfway = (around.hessians.reshape(-1, d) @ to_weights).reshape(n_vectors, d, -1)
        hessians = (to_weights.T @ halfway).reshape(n_vectors, n, n_outputs, n)
        traces = np.einsum("pkiki->pk", hessians.reshape(-1, n_outputs, n, n_outputs, n))
        loss = Quadratic.of(np.zeros((n_outputs, n)), constants, gradients, hessians, zeros(0, 0))
        return loss.replace(
            weights=np.ones((1, n)), curvatures=traces.reshape(-1, 1) / max(rank, 1)
        )

    def loss(self, target: int) -> Loss:
        return self._loss.replace(spare=zeros(*self._loss.targets.shape))

    def held_out(self, target: int, expand: Expand, flow: Flow) -> np.ndarray:
        weights = expand(flow.weights[:-1])
        return self._held_out.at(weights.reshape(len(weights), -1) - self._centre)

    def refined(self, weights: np.ndarray) -> Table | None:
        shift, (losses, _, hessians) = weights.ravel() - self._centre, self._training
        # A step's error is about its square, and need only be small beside that of sampling.
        searches = self.scaling.n_free < weights.shape[1]
        allowed = NEAR_ENOUGH * np.sqrt(weights.size / self.folds.n_scored) if searches else 1e-8
        if shift @ hessians[-1] @ shift <= allowed * min(self._curvature, 2 * losses[-1] + 1e-8):
            return None
        table = copy.copy(self)
        while table._passes < MOST_PASSES:
            table._expand_around(weights)
            foreseen = self._training.at(weights.ravel() - self._centre)[-1]
            if table._training.losses[-1] <= max(losses[-1], foreseen) * (1 + allowed) + 1e-12:
                return table
            weights = (weights + self._centre.reshape(weights.shape)) / 2
        return row_table(self._X, self.scaling, self.folds, [self.likelihood], self.n_threads)
