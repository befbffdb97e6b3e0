"""A linear flow is the same after any rotation of the columns, so it can run on easier ones.

Orthogonal columns make conjugate gradients converge at once, and n of them can stand for any d.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from .._solver.matrices import Stored
from .._solver.matrices.dense import DenseColumns
from .._solver.tuning import AT_HAND, CHEAP, NARROW, WIDEST_ROTATION

BLOCK = 1024  # columns or rows converted to float64 at a time


class Rotation(NamedTuple):
    matrix: DenseColumns
    variances: np.ndarray
    expand: Callable[[np.ndarray], np.ndarray]  # weights [..., rotated column] to the original's
    orthogonal: bool


def rotate(matrix: DenseColumns, n_rows: int, n_free: int, shares: np.ndarray) -> Rotation | None:
    """None if it would not pay. `shares` weigh the rows of the last of the matrices."""
    data, columns = matrix.data, matrix.data[-1, n_free:]
    (d, n), smaller = columns.shape, min(columns.shape)
    if len(data) == 1 and n < d:
        shape = min(n_rows, n), data.shape[1]
        return rotate_wide(matrix, lambda rows: data[0, :, rows], shape, n_free, shares)
    if not d or smaller > WIDEST_ROTATION:
        return None
    pays = d <= NARROW or (
        smaller * columns.size <= CHEAP and _is_collinear(columns[_sample(d)], d)
    )
    return _by_columns(data, n_free, shares) if pays else None


def rotate_wide(
    matrix: Stored,
    take_rows: Callable[[np.ndarray], np.ndarray],
    shape: tuple[int, int],
    n_free: int,
    shares: np.ndarray,
) -> Rotation | None:
    """The new columns are a pivoted Cholesky factor of the rows' dot products."""
    n, d = len(shares), shape[1] - n_free
    cheap = n * n * d <= CHEAP
    if not n < d or n > WIDEST_ROTATION:
        return None
    if not (cheap or _is_collinear(take_rows(_sample(shape[0]))[:, n_free:], shape[0])):
        return None
    width = BLOCK if cheap else max(int(AT_HAND * d), BLOCK)
    spans = [slice(j, j + width) for j in range(n_free, shape[1], width)]
    # float32 is thrice as fast, and enough for many rows
    dtype, rounding = (float, 1e-13) if cheap else (np.float32, 1e-6)
    blocks = (matrix.take_columns(span).astype(dtype, copy=False) for span in spans)
    dots = sum((block.T @ block for block in blocks), np.zeros((n, n)))
    upper, order, rank, _ = linalg.lapack.dpstrf(dots, tol=rounding * dots.diagonal().max())
    upper, rotated = np.triu(upper[:rank]), np.zeros((1, n_free + rank, n), np.float32)
    rotated[0, :n_free] = matrix.take_columns(slice(n_free))
    rotated[0, n_free:] = upper.take(np.argsort(order), axis=1)
    expand = partial(_combine_rows, matrix, n, upper[:, :rank], order[:rank] - 1, n_free)
    return Rotation(DenseColumns(rotated), rotated[0] ** 2 @ shares, expand, False)


def _sample(length: int) -> np.ndarray:
    return np.arange(0, length, max(length // 64, 1))


def _is_collinear(sample: np.ndarray, n_vectors: int) -> bool:
    """Whether a sample's dot products are those of a set with under half as many dimensions."""
    sample = sample.astype(float)
    dots = sample @ sample.T
    own = dots.diagonal()
    return own.mean() ** 2 < (np.sum(dots**2) - own @ own) / dots.size * n_vectors / 2


def _by_columns(data: np.ndarray, n_free: int, shares: np.ndarray) -> Rotation:
    rotated, spans = data.copy(), [slice(i, i + BLOCK) for i in range(0, data.shape[2], BLOCK)]
    weighted = (data[-1, n_free:, rows] * np.sqrt(shares[rows]) for rows in spans)
    values, vectors = linalg.eigh(sum(block @ block.T for block in weighted), driver="evd")
    for rows in spans:
        rotated[:, n_free:, rows] = vectors.T @ data[:, n_free:, rows]
    variances = np.r_[data[-1, :n_free] ** 2 @ shares, values.clip(1e-14 * values[-1])]
    return Rotation(DenseColumns(rotated), variances, partial(_turn_back, vectors, n_free), True)


def _turn_back(vectors: np.ndarray, n_free: int, weights: np.ndarray) -> np.ndarray:
    return np.concatenate([weights[..., :n_free], weights[..., n_free:] @ vectors.T], axis=-1)


def _combine_rows(
    matrix: Stored, n: int, upper: np.ndarray, pivots: np.ndarray, n_free: int, weights: np.ndarray
) -> np.ndarray:
    flat = weights.reshape(-1, weights.shape[-1])
    duals = np.zeros((len(flat), n))
    duals[:, pivots] = linalg.solve_triangular(upper, flat[:, n_free:].T, check_finite=False).T
    wide = matrix.products(duals).T
    wide[:, :n_free] = flat[:, :n_free]
    return wide.reshape(*weights.shape[:-1], -1)
