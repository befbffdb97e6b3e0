"""Least squares sees the rows only through their Gram matrix, so tall data shrinks to d rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import linalg

from .._data.chunks.shards import Source
from .._data.scaling import Scaling
from .._data.splits import Folds
from .._data.storage import is_sparse, standardised_rows
from .._families import Loss
from .._families.squared import SquaredByPath
from .._jit.memory import whole_lines, zeros
from .._jit.rows import Matrix
from .._solver.flow import Flow
from .._solver.matrices.dense import DenseColumns
from .._solver.tuning import GRAM_PASSES
from .sums import fold_sums
from .tables import Expand, Table


def work_by_rows(scaling: Scaling, n_rows: int) -> int:
    """Of a product, in the time that it takes for each number of a shared dense matrix."""
    dense = n_rows * (len(scaling.columns) + 1)
    return 8 * int(scaling.counts.sum()) if is_sparse(scaling, n_rows) else dense


def pays(scaling: Scaling, n_rows: int) -> bool:
    d, by_rows = len(scaling.columns) + 1, work_by_rows(scaling, n_rows)
    return 4 * d * d < by_rows and n_rows * d * d < GRAM_PASSES * by_rows


def pivoted_factor(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cholesky's upper factor, with as many rows as the rank, and the order of its columns."""
    upper, order, rank, _ = linalg.lapack.dpstrf(gram, tol=1e-14 * gram.diagonal().max())
    return np.triu(upper[:rank]), order - 1


def _products(
    scaling: Scaling, X: Matrix, rows: np.ndarray, masses: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """The Gram matrix, beside its products with the targets; below those, their own squares."""
    roots = np.sqrt(masses)
    block, scaled = standardised_rows(X, rows, scaling, roots), targets[rows] * roots[:, None]
    d = block.shape[1]
    sums = np.zeros((d + 1, d + targets.shape[1]))
    sums[:d, :d], sums[:d, d:] = block.T @ block, block.T @ scaled
    sums[d, d:] = np.einsum("it,it->t", scaled, scaled)
    return sums


class GramTable(Table):
    """Each fold's sums of products, shared by all the targets."""

    def __init__(
        self, X: Source, scaling: Scaling, folds: Folds, losses: Sequence[Loss], n_threads: int
    ) -> None:
        super().__init__(scaling, folds, n_threads)
        self._d = len(scaling.variances)
        targets = np.column_stack([loss.targets[0] for loss in losses])
        training, self._tests = fold_sums(X, scaling, folds, partial(_products, scaling), targets)
        self._factors = np.zeros((len(training), self._d, whole_lines(self._d + 1)), np.float32)
        self._targets = zeros(len(losses), len(training), whole_lines(self._d + 1))
        for path, sums in enumerate(training):
            self._factor(path, sums)
        self.matrix, self.shares = DenseColumns(self._factors), np.ones(self._factors.shape[2])

    def _factor(self, path: int, sums: np.ndarray) -> None:
        """The residual gets a row of its own, so that no column's rounding can seem to fit it."""
        d, (upper, order) = self._d, pivoted_factor(sums[: self._d, : self._d])
        rank = len(upper)
        self._factors[path, order, :rank] = upper.T
        fitted = sums[order[:rank], d:]
        if rank:
            fitted = linalg.lapack.dtrtrs(upper[:, :rank], fitted, trans=1)[0]
        self._targets[:, path, :rank] = fitted.T
        self._targets[:, path, d] = np.sqrt((sums[d, d:] - np.sum(fitted**2, axis=0)).clip(0))

    def loss(self, target: int) -> Loss:
        return SquaredByPath.in_rows(self._targets[target])

    def held_out(self, target: int, expand: Expand, flow: Flow) -> np.ndarray:
        d, weights = self._d, expand(flow.work.weights[:-1])[:, None]
        pulled = (weights @ self._tests[:, :d, :d])[:, 0] - 2 * self._tests[:, :d, d + target]
        return (np.einsum("fj,fj->f", pulled, weights[:, 0]) + self._tests[:, d, d + target]).clip(
            0
        ) / 2
