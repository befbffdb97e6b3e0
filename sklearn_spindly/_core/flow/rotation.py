"""A linear flow is the same after any rotation of the columns, so it can run on easier ones.

Orthogonal columns make conjugate gradients converge at once, and n of them can stand for any d.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from .matrices.dense import DenseColumns
from .tuning import CHEAP, NARROW, WIDEST_ROTATION

BLOCK = 1024  # columns or rows converted to float64 at a time


class Rotation(NamedTuple):
    matrix: DenseColumns
    variances: np.ndarray
    expand: Callable[[np.ndarray], np.ndarray]  # weights [..., rotated column] to the original's
    orthogonal: bool


def rotate(data: np.ndarray, n_free: int, shares: np.ndarray) -> Rotation | None:
    """None if it would not pay. `shares` weigh the rows of the last of the matrices."""
    columns = data[-1, n_free:]
    (d, n), smaller = columns.shape, min(columns.shape)
    if not d or smaller > WIDEST_ROTATION:
        return None
    if len(data) == 1 and n < d:
        pays = smaller * columns.size <= CHEAP or _is_collinear(columns.T)
        return _by_rows(data[0], n_free, shares) if pays else None
    pays = d <= NARROW or (smaller * columns.size <= CHEAP and _is_collinear(columns))
    return _by_columns(data, n_free, shares) if pays else None


def _is_collinear(vectors: np.ndarray) -> bool:
    """Whether a sample's dot products are those of a set with under half as many dimensions."""
    sample = vectors[:: max(len(vectors) // 64, 1)].astype(float)
    dots = sample @ sample.T
    own = dots.diagonal()
    return own.mean() ** 2 < (np.sum(dots**2) - own @ own) / dots.size * len(vectors) / 2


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


def _by_rows(data: np.ndarray, n_free: int, shares: np.ndarray) -> Rotation:
    """The new columns are a pivoted Cholesky factor of the rows' dot products."""
    columns, n = data[n_free:], data.shape[1]
    if n * columns.size <= CHEAP:
        blocks = (columns[j : j + BLOCK].astype(float) for j in range(0, len(columns), BLOCK))
        dots, rounding = sum((block.T @ block for block in blocks), np.zeros((n, n))), 1e-13
    else:  # float32 is thrice as fast, and enough for many rows
        dots, rounding = columns.T @ columns, 1e-6
    upper, order, rank, _ = linalg.lapack.dpstrf(dots, tol=rounding * dots.diagonal().max())
    upper, rotated = np.triu(upper[:rank]), np.zeros((1, n_free + rank, n), np.float32)
    rotated[0, :n_free], rotated[0, n_free:] = data[:n_free], upper.take(np.argsort(order), axis=1)
    expand = partial(_combine_rows, columns, upper[:, :rank], order[:rank] - 1, n_free)
    return Rotation(DenseColumns(rotated), rotated[0] ** 2 @ shares, expand, False)


def _combine_rows(
    columns: np.ndarray, upper: np.ndarray, pivots: np.ndarray, n_free: int, weights: np.ndarray
) -> np.ndarray:
    flat = weights.reshape(-1, weights.shape[-1])
    duals, wide = (
        np.zeros((len(flat), columns.shape[1])),
        np.empty((len(flat), n_free + len(columns))),
    )
    duals[:, pivots] = linalg.solve_triangular(upper, flat[:, n_free:].T, check_finite=False).T
    wide[:, :n_free] = flat[:, :n_free]
    for j in range(0, len(columns), BLOCK):
        wide[:, n_free + j :][:, :BLOCK] = duals @ columns[j : j + BLOCK].T
    return wide.reshape(*weights.shape[:-1], -1)
