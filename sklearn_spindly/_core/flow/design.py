"""The data as the solver wants it: scaled, stored by columns, and shared by all folds."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from ..jit import Kernel
from ..least_squares import blocks, column_means
from ..rows import CSR, as_rows
from .columns import DenseColumns, Problem, SparseColumns
from .statistics import measure_columns

# A column's scale is at least its largest deviation over this. The standard deviation alone would
# blow up a nearly constant column; a Gaussian column rarely goes further out.
FARTHEST = 3.3
SWAY = 0.2  # of the untrained loss: the most that one fold can add to the pooled loss
EXACT = 1e-12  # a squared error this small, in standard units, is rounding


@Kernel
def _transpose(X: np.ndarray, shifts: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    for start in range(0, X.shape[0], 16):
        for j in range(X.shape[1]):
            for i in range(start, min(start + 16, X.shape[0])):
                out[j, i] = (X[i, j] - shifts[j]) * factors[j]


@Kernel
def _transpose_sparse(X: CSR, shifts: np.ndarray, factors: np.ndarray, out: CSR) -> None:
    """`out.indptr[1:]` comes in as each column's start, and leaves as its end."""
    for i in range(len(X.indptr) - 1):
        row = X.row(i)
        for k in range(len(row.values)):
            j = row.columns[k]
            if row.values[k] != 0:
                place = out.indptr[j + 1]
                out.data[place], out.indices[place] = (row.values[k] - shifts[j]) * factors[j], i
                out.indptr[j + 1] += 1


class Fold(NamedTuple):
    """Problems whose losses are about the mean training loss, and the mean held-out loss."""

    train: Problem
    test: Problem
    mass: float  # of the held-out rows
    same_rows: bool  # the two differ only in their row weights


class Folds(NamedTuple):
    each: list[Fold]
    shares: np.ndarray
    coverage: np.ndarray  # each fold's share of the rows that are ever held out
    n_scored: float  # the held-out rows are worth this many independent ones of equal weight

    def pool(self, losses: Any, untrained: Any) -> Any:
        """The mean of losses [..., fold]. One far-out row can ruin a fold, but not the mean."""
        ceiling = untrained + SWAY * (self.shares @ untrained) / self.coverage
        return np.minimum(losses, ceiling) @ self.shares

    def surprise(self, pooled: Any) -> Any:
        """Minus the log-likelihood of all held-out rows, up to a constant."""
        classify = self.each[0].test.classify
        return self.n_scored * (pooled if classify else np.log(pooled + EXACT) / 2)


class Design:
    """Rows of positive weight with `targets` [output, row], in standard units.

    A weight of w in standard units is w * y_scale * factors in the user's.
    """

    def __init__(
        self,
        X: Any,
        targets: np.ndarray,
        weights: np.ndarray,
        classify: bool,
        fit_intercept: bool,
        standardize: bool = True,
        restraint: np.ndarray | float = 1.0,
    ) -> None:
        self.shares = weights / weights.max() * restraint
        self.shares /= self.shares.sum()
        self._restrained = np.broadcast_to(restraint, len(weights)) < 1
        self.classify, self.fit_intercept = classify, fit_intercept
        counts, variances = self._measure_columns(X, standardize)
        self.y_centre, self.y_scale = 0.0, 1.0
        if not classify:
            self.y_centre = column_means(targets.T, self.shares)[0] if fit_intercept else 0.0
            targets = targets - self.y_centre
            if standardize:
                self.y_scale = math.sqrt(self.shares @ targets[0] ** 2) or 1.0
        self.targets, self.variances = targets / self.y_scale, variances * self.factors**2
        self.spreads = np.sqrt(variances)
        (n, d), stored = X.shape, counts.sum()
        # Least squares sees the rows only through their Gram matrix, so tall data can shrink to
        # d rows a fold. That pays unless X is very sparse.
        self.compressed = not classify and stored > 2 * d * d and n * d * d < 1e4 * stored
        self._X = X
        self._whole: Any = None  # the Gram matrix of all rows
        if not self.compressed:
            self._by_columns, self._X = self._store(X, counts), None

    def _measure_columns(self, X: Any, standardize: bool) -> tuple[np.ndarray, np.ndarray]:
        counts, means, variances, low, high = measure_columns(X, self.shares)
        self._full = counts == X.shape[0]
        if self._restrained.any():
            low, high = measure_columns(X, self.shares * ~self._restrained)[3:]
        self.means = means * self.fit_intercept
        variances += (means - self.means) ** 2
        scales = np.maximum(high - self.means, self.means - low) / FARTHEST
        scales = np.maximum(scales, np.sqrt(variances))
        usable = scales > 1e-150
        self.factors = usable / np.where(usable & standardize, scales, 1.0)
        return counts, variances

    def _store(self, X: Any, counts: np.ndarray) -> Problem:
        """Columns without zeros are centred outright; the others in each product."""
        (n, d), shifts = X.shape, self.means * self._full
        if sparse.issparse(X):
            rows, kind = as_rows(X)
            size, starts = counts.sum(), np.concatenate([[0, 0], np.cumsum(counts)[:-1]])
            transposed = CSR(np.empty(size, np.float32), np.empty(size, np.uint32), starts)
            _transpose_sparse(kind, rows, shifts, self.factors, transposed)
            columns: Any = SparseColumns(transposed)
        else:
            columns = DenseColumns(np.zeros((d, _padded(n)), np.float32))
            _transpose(X.dtype, X, shifts, self.factors, columns.data)
        centres = (self.means - shifts) * self.factors
        ones, targets = _pad(np.full(n, float(self.fit_intercept))), _pad(self.targets)
        return Problem(columns, centres, self.variances, ones, targets, ones, self.classify)

    def whole(self) -> Problem:
        if self.compressed:
            return self._from_gram(self._whole_gram())
        return self._weighted(self.shares)

    def _weighted(self, mass: np.ndarray) -> Problem:
        return self._by_columns._replace(weights=_pad(mass))

    def folds(self, splits: list[tuple[np.ndarray, np.ndarray]], originals: np.ndarray) -> Folds:
        n = len(self.shares)
        counts = [[np.bincount(part, minlength=n) for part in split] for split in splits]
        scoring = _without_dominant_rows(self.shares, self._restrained)
        each = self._each_fold(counts, scoring)
        scored = np.bincount(originals, scoring * (sum(test for _, test in counts) > 0))
        masses, total = np.array([fold.mass for fold in each]), scored.sum()
        return Folds(each, masses / masses.sum(), masses / total, 1 / np.sum((scored / total) ** 2))

    def _each_fold(self, counts: list[list[np.ndarray]], scoring: np.ndarray) -> list[Fold]:
        masses = [(self.shares * train, scoring * test) for train, test in counts]
        # One divisor for all keeps the folds on one clock, even if a heavy row is in only some.
        usual = np.mean([train.sum() for train, _ in masses])
        if not self.compressed:
            return [
                Fold(self._weighted(a / usual), self._weighted(b / b.sum()), b.sum(), True)
                for a, b in masses
            ]
        tests = [self._gram(test) for _, test in masses]
        if scoring is self.shares and np.all(sum(test for _, test in counts) == 1):
            self._whole = sum(tests)
        problems = []
        for train, test in masses:
            gram = tests.pop(0)
            # Subtracting saves a pass over the rows, unless it would cancel most of the digits.
            is_rest = np.array_equal(train + test, self.shares) and train.sum() > 0.01
            rest = self._whole_gram() - gram if is_rest else self._gram(train)
            pair = self._from_gram(rest / usual), self._from_gram(gram / test.sum())
            problems.append(Fold(*pair, test.sum(), False))
        return problems

    def _whole_gram(self) -> np.ndarray:
        if self._whole is None:
            self._whole = self._gram(self.shares)
        return self._whole

    def _gram(self, mass: np.ndarray) -> np.ndarray:
        """Of the standardised columns, then the intercept's, then the target."""
        X, chosen, d = self._X, np.flatnonzero(mass), len(self.means)
        gram = np.zeros((d + 2, d + 2))
        for part in blocks(len(chosen), d):
            rows = chosen[part]
            block = np.empty((len(rows), d + 2))
            np.subtract(
                X[rows].toarray() if sparse.issparse(X) else X[rows], self.means, block[:, :d]
            )
            block[:, d], block[:, d + 1] = self.fit_intercept, self.targets[0, rows]
            block *= np.sqrt(mass[rows])[:, None]
            gram += block.T @ block
        factors = np.append(self.factors, [1.0, 1.0])
        return gram * factors * factors[:, None]

    def _from_gram(self, gram: np.ndarray) -> Problem:
        """The residual gets a row of its own, so that no column's rounding can seem to fit it."""
        inputs, factor = gram[:-1, :-1], np.zeros((len(gram), _padded(len(gram))))
        upper, order, rank, _ = linalg.lapack.dpstrf(inputs, tol=1e-14 * inputs.diagonal().max())
        factor[order - 1, :rank] = np.triu(upper[:rank]).T
        moments = gram[order[:rank] - 1, -1]
        fitted = linalg.solve_triangular(upper[:rank, :rank], moments, "T", check_finite=False)
        factor[-1, :rank], factor[-1, rank] = (
            fitted,
            math.sqrt(max(gram[-1, -1] - fitted @ fitted, 0)),
        )
        columns, d = DenseColumns(factor[:-2].astype(np.float32)), len(gram) - 2
        ones, targets, weights = factor[d].copy(), factor[d + 1 :].copy(), np.ones(factor.shape[1])
        return Problem(columns, np.zeros(d), self.variances, ones, targets, weights, False)

    def in_user_units(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients and intercepts, from weights whose last entry is the intercept's."""
        coef = self.coefficients(weights)
        return coef, weights[..., -1] * self.y_scale + self.y_centre - coef @ self.means

    def coefficients(self, weights: np.ndarray, in_place: bool = False) -> np.ndarray:
        columns = weights[..., :-1]
        return np.multiply(columns, self.factors * self.y_scale, out=columns if in_place else None)


def _without_dominant_rows(shares: np.ndarray, restrained: np.ndarray) -> np.ndarray:
    """Weights for scoring. A row that outweighed all others together would be the only test."""
    usual = 30 * np.exp(np.log(shares[~restrained] + 1e-300).mean())
    cap = max(usual, 0.5 * np.minimum(shares, usual).sum())
    return shares if shares.max() <= cap else np.minimum(shares, cap)


def _padded(n: int) -> int:
    return max(-(-n // 8), 1) * 8  # whole vectors spare the products a scalar tail


def _pad(array: np.ndarray) -> np.ndarray:
    padded = np.zeros((*array.shape[:-1], _padded(array.shape[-1])))
    padded[..., : array.shape[-1]] = array
    return padded
