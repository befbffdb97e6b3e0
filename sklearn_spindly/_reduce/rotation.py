"""A linear flow is the same after any rotation of the columns, so it can run on easier ones.

Conjugate gradients are slow on collinear columns, such as spectra, and fast on orthogonal ones.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from .._jit.memory import padded, zeros
from .._solver.matrices import Columns, Stored, callable_form
from .._solver.matrices.dense import DenseColumns
from .plan import CHEAP

BLOCK = 1024  # columns or rows that are converted at a time


class Rotation(NamedTuple):
    matrix: Stored
    variances: np.ndarray
    expand: Callable[[np.ndarray], np.ndarray]  # weights [..., rotated column] to the original's
    orthogonal: bool = False


def pivoted_factor(gram: np.ndarray, rounding: float) -> tuple[np.ndarray, np.ndarray]:
    """Cholesky's upper factor, with as many rows as the rank, and the order of its columns."""
    upper, order, rank, _ = linalg.lapack.dpstrf(gram, tol=rounding * gram.diagonal().max())
    return np.triu(upper[:rank]), order - 1


def effective_rank(rows: np.ndarray) -> float:
    """The squared sum of X's variances along its axes over their sum of squares, from some rows."""
    dots = rows @ rows.T
    own = dots.diagonal()
    return float(own.mean() ** 2 * dots.size / (np.sum(dots**2) - own @ own + 1e-300))


def by_columns(matrix: Stored, n_free: int, shares: np.ndarray) -> Rotation:
    """To the principal axes. `shares` weigh the rows of the last path."""
    assert isinstance(matrix, DenseColumns)
    data = matrix.data
    rotated, spans = data.copy(), [slice(i, i + BLOCK) for i in range(0, data.shape[2], BLOCK)]
    weighted = (data[-1, n_free:, rows] * np.sqrt(shares[rows]) for rows in spans)
    values, vectors = linalg.eigh(sum(block @ block.T for block in weighted), driver="evd")
    for rows in spans:
        rotated[:, n_free:, rows] = vectors.T @ data[:, n_free:, rows]
    variances = np.r_[data[-1, :n_free] ** 2 @ shares, values.clip(1e-14 * values[-1])]
    return Rotation(DenseColumns(rotated), variances, partial(_turn_back, vectors, n_free), True)


def _turn_back(vectors: np.ndarray, n_free: int, weights: np.ndarray) -> np.ndarray:
    return np.concatenate([weights[..., :n_free], weights[..., n_free:] @ vectors.T], axis=-1)


def by_rows(matrix: Stored, n_free: int, shares: np.ndarray) -> Rotation:
    """n columns stand for any number: a pivoted Cholesky factor of the rows' dot products."""
    n, d = len(shares), matrix.n_columns()
    cheap, width = n * n * d <= CHEAP, max(d // 8, BLOCK)
    # float32 is thrice as fast, and enough unless the rows are nearly dependent.
    for dtype in [np.float64] if cheap else [np.float32, np.float64]:
        spans = (slice(j, j + width) for j in range(n_free, d, width))
        blocks = (matrix.take_columns(span).astype(dtype, copy=False) for span in spans)
        upper, order = pivoted_factor(sum((b.T @ b for b in blocks), np.zeros((n, n))), 1e-13)
        if np.sum(upper.diagonal() > 1e-2 * upper[0, 0]) > 0.9 * n:
            break
    if dtype is np.float32:
        upper = upper[upper.diagonal() > 1e-3 * upper[0, 0]]
    rotated = np.zeros((1, n_free + (rank := len(upper)), n), np.float32)
    rotated[0, :n_free] = matrix.take_columns(slice(n_free))
    rotated[0, n_free:] = upper.take(np.argsort(order), axis=1)
    expand = partial(_combine_rows, matrix, upper[:, :rank], order[:rank], n_free)
    return Rotation(DenseColumns(rotated), rotated[0] ** 2 @ shares, expand)


def _combine_rows(
    matrix: Stored, upper: np.ndarray, pivots: np.ndarray, n_free: int, weights: np.ndarray
) -> np.ndarray:
    flat = weights.reshape(-1, weights.shape[-1])
    duals = np.zeros((len(flat), matrix.n_rows()))
    duals[:, pivots] = linalg.solve_triangular(upper, flat[:, n_free:].T, check_finite=False).T
    wide = matrix.products(duals).T
    wide[:, :n_free] = flat[:, :n_free]
    return wide.reshape(*weights.shape[:-1], -1)


def by_leading(matrix: Stored, free: np.ndarray, shares: np.ndarray, n_axes: int) -> Rotation:
    """At any size: the leading axes become columns of their own. `free` are variances."""
    rest, d = slice(len(free), None), matrix.n_columns()
    probes = np.random.default_rng(0).standard_normal((n_axes, len(shares))) * np.sqrt(shares)
    basis = np.linalg.qr(matrix.products(probes)[rest])[0].T
    scores = matrix.combine(rest, basis)
    values, vectors = linalg.eigh((scores * shares) @ scores.T)
    values, axes = values.clip(1e-14 * values[-1]), np.zeros((len(basis), d))
    axes[:, rest] = vectors.T @ basis
    split = Split(matrix, axes)
    return Rotation(split, np.r_[free, np.full(d - len(free), values[0]), values], split.expand)


class Split(Stored):
    """[X - X V'V, X V'], for orthonormal axes V. Its rows have the same dot products as X's."""

    def __init__(self, matrix: Stored, axes: np.ndarray, n_threads: int = 1) -> None:
        self._matrix, self._axes = matrix, axes
        self._products = callable_form(matrix.for_solver(n_threads))
        self._every = np.arange(axes.shape[1], dtype=np.uint32)

    def for_solver(self, n_threads: int = 1) -> Columns:
        return Split(self._matrix, self._axes, n_threads)

    def expand(self, weights: np.ndarray) -> np.ndarray:
        rest, along = np.split(weights, [len(self._every)], axis=-1)
        return rest + (along - rest @ self._axes.T) @ self._axes

    def multiply(self, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
        weights = np.zeros((len(out), sum(self._axes.shape)))
        weights[:, chosen] = packed[:, : len(chosen)]
        self._products.multiply(self._every, padded(self.expand(weights)), out)

    def correlate(self, chosen: np.ndarray, vectors: np.ndarray, packed: np.ndarray) -> None:
        self._products.correlate(
            self._every, vectors, whole := zeros(len(vectors), len(self._every))
        )
        along = whole @ self._axes.T
        packed[:, : len(chosen)] = np.hstack([whole - along @ self._axes, along])[:, chosen]
