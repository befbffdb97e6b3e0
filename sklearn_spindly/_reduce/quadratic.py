"""A quadratic loss sees the rows only through a few sums, so tall data shrinks to d rows.

The sums are a matrix [[H, b], [0, c]], which stands for (w'Hw - 2 b'w + c) / 2. Targets that share
H each have a column of b, and an entry of c.
"""

from functools import partial

import numpy as np
from scipy import linalg

from .._data.scaling import Scaling
from .._data.source import Source
from .._data.splits import Folds
from .._data.storage import standardised_rows
from .._jit.memory import padded, whole_lines, zeros
from .._jit.rows import Matrix
from .._solver.flow import Flow
from .._solver.loss import Quadratic
from .._solver.matrices.dense import DenseColumns
from .rotation import pivoted_factor
from .sums import FoldSums, fold_sums
from .tables import Basis, Posed, Table


def least_squares_sums(X: Source, scaling: Scaling, folds: Folds, targets: np.ndarray) -> FoldSums:
    return fold_sums(X, len(scaling.variances), folds, partial(_products, scaling), targets)


def _products(
    scaling: Scaling, X: Matrix, rows: np.ndarray, masses: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    roots = np.sqrt(masses)
    block, scaled = standardised_rows(X, rows, scaling, roots), targets[rows] * roots[:, None]
    d = block.shape[1]
    sums = np.zeros((d + 1, d + targets.shape[1]))
    sums[:d, :d], sums[:d, d:] = block.T @ block, block.T @ scaled
    sums[d, d:] = np.einsum("it,it->t", scaled, scaled)
    return sums


def factored(training: np.ndarray) -> tuple[DenseColumns, np.ndarray]:
    """For each path, a matrix and targets [path, target, row] whose squared error is that sum.

    The residual gets a row of its own, so that no column's rounding can seem to fit it.
    """
    n_paths, d = len(training), training.shape[1] - 1
    matrix = np.zeros((n_paths, d, whole_lines(d + 1)), np.float32)
    targets = zeros(n_paths, training.shape[2] - d, matrix.shape[2])
    for path, sums in enumerate(training):
        upper, order = pivoted_factor(sums[:d, :d], 1e-14)
        matrix[path, order, : (rank := len(upper))] = upper.T
        fitted = sums[order[:rank], d:]
        if rank:
            fitted = linalg.lapack.dtrtrs(upper[:, :rank], fitted, trans=1)[0]
        targets[path, :, :rank] = fitted.T
        targets[path, :, d] = np.sqrt((sums[d, d:] - np.sum(fitted**2, axis=0)).clip(0))
    return DenseColumns(matrix), targets


class QuadraticTable(Table):
    """`own` picks its targets among those of the sums."""

    curvature = 1.0  # the sums have been divided by it

    def __init__(
        self, basis: Basis, folds: Folds, targets: np.ndarray, tests: np.ndarray, own: slice
    ) -> None:
        self.basis, self.folds, d = basis, folds, len(basis.variances)
        self._targets, self._gram = padded(targets[:, own]), tests[:, :d, :d]
        self._products, self._squares = tests[:, :d, d:][..., own], tests[:, d, d:][:, own]
        self.span = self._targets.shape[1]

    def loss(self) -> Quadratic:
        return Quadratic.around(self._targets, self.curvature)

    def held_out(self, posed: Posed, flow: Flow) -> np.ndarray:
        weights = posed.unrotate(flow.weights[:-1])
        pulled = weights @ self._gram - 2 * self._products.mT
        total = np.einsum("fkj,fkj->f", pulled, weights) + self._squares.sum(axis=1)
        return total.clip(0) * (self.curvature / 2)
