"""Rows that would count for too much: copies of another row, and rows of outlandish size."""

from functools import partial

import numpy as np

from .._jit.compiler import Kernel, to_bits
from .._jit.memory import zeros
from .._jit.rows import Matrix, Rows, as_rows
from .._solver.tuning import BY_CHANCE, ORDINARY
from .chunks.shards import Source, map_rows, surveyed
from .statistics import ColumnStatistics, dense_rows, measure_columns

N_PAIRS = 256  # of rows, to estimate how often values agree


@Kernel
def _hash_rows(X: Rows, out: np.ndarray) -> None:
    for i in range(len(out)):
        row, total = X.row(i), np.uint64(0)
        for k in range(len(row.values)):
            bits = np.uint64(to_bits(np.float64(row.values[k]) + 0.0))
            bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            bits *= np.uint64(2 * row.column(k) + 1)
            total += (bits ^ (bits >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        out[i] = total


def hash_rows(X: Matrix) -> np.ndarray:
    (rows, kind), hashes = as_rows(X), np.empty(X.shape[0], np.uint64)
    _hash_rows(kind, rows, hashes)
    return hashes


def originals(X: Source, y: np.ndarray) -> np.ndarray:
    """For each row, the first of which it is a copy, or else itself.

    Equal rows of a few categories are separate observations, and so are any whose targets differ.
    """
    own = np.arange(n := X.shape[0])
    if np.diff(np.sort(y.reshape(n, -1)[:, 0])).all():
        return own
    if (hashes := surveyed(X, hash_rows)) is None:
        hashes = map_rows(X, hash_rows)
    if np.diff(np.sort(hashes)).all() or _expected_equals(X) > BY_CHANCE:
        return own
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    first = firsts[groups]
    disagree = np.bincount(groups, (y != y[first]).reshape(n, -1).any(axis=1)) > 0
    return np.where(disagree[groups], own, first)


def _expected_equals(X: Source) -> float:
    """How many rows would equal a given one if the columns were independent."""
    rows = X[np.random.default_rng(0).integers(X.shape[0], size=2 * N_PAIRS)]
    differ = np.asarray((rows[:N_PAIRS] != rows[N_PAIRS:]).sum(axis=0)).ravel()
    return X.shape[0] * float(np.exp(np.log1p(-differ / (N_PAIRS + 1)).sum()))


@Kernel
def _distances(
    X: Rows, means: np.ndarray, precisions: np.ndarray, of_zero: np.ndarray, out: np.ndarray
) -> None:
    """Each row's squared distance from the means, less that of an empty row."""
    for i in range(len(out)):
        row, total = X.row(i), 0.0
        for k in range(len(row.values)):
            j = row.column(k)
            total += precisions[j] * (row.values[k] - means[j]) ** 2 - of_zero[j]
        out[i] = total


def restraint(X: Source, mass: np.ndarray, columns: ColumnStatistics, share: float) -> np.ndarray:
    """Factors on the rows' weights that hold each one's squared size to this share of the rest's.

    A row's size is the median over its columns, so a spike in a few of them does not count.
    """
    factors, n = np.ones(len(mass)), mass.sum()
    limit = max(share * n, ORDINARY)
    varies = columns.variances > 1e-300
    precisions = varies / np.where(varies, columns.variances, 1.0) / max(varies.sum(), 1)
    farthest = np.maximum(columns.high - columns.means, columns.means - columns.low)
    if farthest**2 @ precisions <= min(limit, n) / 2:  # which saves a pass
        return factors
    of_zero = np.where(columns.counts < len(mass), precisions * columns.means**2, 0.0)
    sizes = map_rows(X, partial(_mean_squares, columns.means, precisions, of_zero))
    suspects = sizes > min(limit, n) / 2
    if not suspects.any() or mass[~suspects].sum() < ORDINARY:
        return factors
    rest = measure_columns(X, mass * ~suspects)
    taken = X[np.flatnonzero(suspects)]
    for place, i in enumerate(np.flatnonzero(suspects)):
        row = dense_rows(taken, np.array([place]))[0]
        counted = (rest.variances > 0) & (row != 0)
        if counted.any():
            sizes = np.abs(row - rest.means)[counted] / np.sqrt(rest.variances[counted])
            usual = np.quantile(sizes, 0.5, method="lower")
            factors[i] = 1 / np.clip(usual / np.sqrt(limit), 1, 1e150) ** 2
    return factors


def target_restraint(values: np.ndarray, mass: np.ndarray, share: float) -> np.ndarray:
    columns = values[..., None].copy()
    return np.min(
        [restraint(each, mass, measure_columns(each, mass), share) for each in columns], 0
    )


def _mean_squares(
    means: np.ndarray, precisions: np.ndarray, of_zero: np.ndarray, X: Matrix
) -> np.ndarray:
    """Of each row's standardised values."""
    (rows, kind), out = as_rows(X), zeros(X.shape[0])
    _distances(kind, rows, means, precisions, of_zero, out)
    return out + of_zero.sum()
