"""Least squares sees the rows only through their Gram matrix, so tall data shrinks to d rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import linalg, sparse

from ..jit import Kernel
from ..least_squares import blocks
from ..memory import whole_lines, zeros
from ..rows import Matrix, Rows, Spread, as_rows
from .flow import Flow
from .losses import Loss
from .losses.squared import SquaredByPath
from .matrices.dense import DenseColumns
from .scaling import Scaling
from .splits import Folds
from .storage import is_sparse
from .tables import Expand, Table
from .tuning import GRAM_PASSES


def pays(scaling: Scaling, n_rows: int) -> bool:
    """In the time that a product takes for each number of a shared dense matrix."""
    d = len(scaling.columns) + 1
    by_rows = 8 * scaling.counts.sum() if is_sparse(scaling, n_rows) else n_rows * d
    return bool(4 * d * d < by_rows and n_rows * d * d < GRAM_PASSES * by_rows)


@Kernel
def _fill(
    X: Rows,
    rows: np.ndarray,
    roots: np.ndarray,
    columns: np.ndarray,
    means: np.ndarray,
    out: np.ndarray,
) -> None:
    """Centred rows times their roots. The intercept's column, if any, comes first."""
    first = out.shape[1] - len(columns)
    for r in range(len(rows)):
        values, into, root = X.row(rows[r]).values, out[r][first:], roots[r]
        for i in range(len(columns)):
            into[i] = (values[np.uintp(columns[i])] - means[i]) * root
        for i in range(first):
            out[r, i] = root


class GramTable(Table):
    """Each fold's sums of products, shared by all the targets."""

    def __init__(
        self, X: Matrix, scaling: Scaling, folds: Folds, losses: Sequence[Loss], n_threads: int
    ) -> None:
        super().__init__(scaling, folds, n_threads)
        self._d = len(scaling.variances)
        targets = np.column_stack([loss.targets[0] for loss in losses])
        sums, (held_out, left_out), n = partial(self._sums, X, targets), folds.splits, X.shape[0]
        tests = [sums(*_masses(held_out, k, folds.scoring)) for k in range(folds.n_folds)]
        plain = np.array_equal(folds.scoring, folds.shares)
        if plain and np.all(np.bincount(held_out.indices, held_out.data, n) == 1):
            whole = np.sum(tests, axis=0)
        else:
            whole = sums(np.arange(n), folds.shares)
        self._factors = np.zeros((folds.n_folds + 1, self._d, whole_lines(self._d + 1)), np.float32)
        self._targets = zeros(len(losses), folds.n_folds + 1, whole_lines(self._d + 1))
        for k, test in enumerate(tests):
            rows, masses = _masses(left_out, k, folds.shares)
            # Subtracting saves a pass over the rows, unless it would cancel most of the digits.
            if folds.train_masses[k] > 0.01 and masses.min(initial=0) >= 0:
                same = all(map(np.array_equal, (rows, masses), _masses(held_out, k, folds.scoring)))
                train = whole - (test if same else sums(rows, masses))
            else:
                train = sums(np.arange(n), folds.shares - np.bincount(rows, masses, n))
            self._factor(k, train / folds.train_divisor)
            test /= folds.test_masses[k]
        self._factor(-1, whole)
        self.matrix, self.shares = DenseColumns(self._factors), np.ones(self._factors.shape[2])
        self._tests = np.array(tests).reshape(len(tests), *whole.shape)

    def _sums(
        self, X: Matrix, targets: np.ndarray, rows: np.ndarray, masses: np.ndarray
    ) -> np.ndarray:
        """The Gram matrix, beside its products with the targets; below those, their own squares."""
        scaling, d, (given, kind) = self.scaling, self._d, as_rows(X)
        if sparse.issparse(X):
            given, kind = Spread(given, zeros(X.shape[1])), (Spread, kind)
        sums, roots = np.zeros((d + 1, d + targets.shape[1])), np.sqrt(masses.clip(0))
        for part in blocks(len(rows), 4 * d):
            block, scaled = zeros(len(rows[part]), d), targets[rows[part]] * roots[part, None]
            _fill(
                kind,
                given,
                rows[part].astype(np.intp),
                roots[part],
                scaling.columns,
                scaling.means,
                block,
            )
            sums[:d, :d] += block.T @ block
            sums[:d, d:] += block.T @ scaled
            sums[d, d:] += np.einsum("it,it->t", scaled, scaled)
        factors = np.r_[[1.0] * scaling.fit_intercept, scaling.factors]
        sums[:d] *= factors[:, None]
        sums[:, :d] *= factors
        return sums

    def _factor(self, path: int, sums: np.ndarray) -> None:
        """The residual gets a row of its own, so that no column's rounding can seem to fit it."""
        d = self._d
        upper, order, rank, _ = linalg.lapack.dpstrf(
            sums[:d, :d], tol=1e-14 * sums.diagonal()[:d].max()
        )
        self._factors[path, order - 1, :rank] = np.triu(upper[:rank]).T
        fitted = (
            linalg.lapack.dtrtrs(upper[:rank, :rank], sums[order[:rank] - 1, d:], trans=1)[0]
            if rank
            else sums[:0, d:]
        )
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


def _masses(
    counts: sparse.csr_array, fold: int, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    span = slice(counts.indptr[fold], counts.indptr[fold + 1])
    return counts.indices[span], counts.data[span] * shares[counts.indices[span]]
