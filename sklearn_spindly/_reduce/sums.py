"""Sums over the rows of each fold, all in one pass."""

import operator
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._data.source import Source
from .._data.splits import Folds
from .._jit.rows import Matrix
from .._least_squares import blocks

# From a chunk, some of its rows and their masses, and its part of the arrays that go by row.
Summand = Callable[..., np.ndarray]


class FoldSums(NamedTuple):
    training: np.ndarray  # [path, ...]
    held_out: np.ndarray  # [fold, ...]


def fold_sums(
    X: Source, width: int, folds: Folds, summand: Summand, *by_row: np.ndarray
) -> FoldSums:
    """Under `Folds.weights`, but as means over held-out rows. Usually a row is visited once."""
    (held_out, left_out), n, k = folds.splits, X.shape[0], folds.n_folds
    tests = [_masses(held_out, fold, folds.shares) for fold in range(k)]
    wanted, recipes = list(tests), []

    def want(rows: np.ndarray, masses: np.ndarray) -> int:
        wanted.append((rows, masses))
        return len(wanted) - 1

    covered = np.all(np.bincount(held_out.indices, held_out.data, n) == 1)
    whole = slice(k) if covered else [want(np.arange(n), folds.shares)]
    for fold, test in enumerate(tests):
        rows, masses = _masses(left_out, fold, folds.shares)
        # Subtracting saves a visit to the rows, unless it would cancel most of the digits.
        if folds.train_masses[fold] > 0.01 and masses.min(initial=0) >= 0:
            same = all(map(np.array_equal, (rows, masses), test))
            recipes.append((1, -1, fold if same else want(rows, masses)))
        else:
            recipes.append((0, 1, want(np.arange(n), folds.shares - np.bincount(rows, masses, n))))
    rows, masses = (np.concatenate(each) for each in zip(*wanted, strict=True))
    ends = np.cumsum([0, *(len(each) for each, _ in wanted)])
    matrix = sparse.csr_array((masses, rows, ends), (len(wanted), n)).T.tocsr()
    on_chunk = partial(_sum_chunk, summand, 4 * width)
    sums = X.reduce(on_chunk, operator.add, matrix, *by_row)
    total = sums[whole].sum(axis=0)
    training = [(base * total + sign * sums[i]) / folds.train_divisor for base, sign, i in recipes]
    return FoldSums(np.array([*training, total]), (sums[:k].T / folds.test_masses).T)


def _sum_chunk(
    summand: Summand, width: int, chunk: Matrix, wanted: sparse.csr_array, *by_row: np.ndarray
) -> np.ndarray:
    sets = wanted.T.tocsr()
    totals = []
    for own in map(slice, sets.indptr, sets.indptr[1:]):
        rows, masses = sets.indices[own].astype(np.intp), sets.data[own].clip(0)
        parts = blocks(max(len(rows), 1), width)
        totals.append(sum(summand(chunk, rows[part], masses[part], *by_row) for part in parts))
    return np.array(totals)


def _masses(
    counts: sparse.csr_array, fold: int, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    span = slice(counts.indptr[fold], counts.indptr[fold + 1])
    return counts.indices[span], counts.data[span] * shares[counts.indices[span]]
