"""Strata: their labels, the column of X that may hold them, and X centred within each."""

import operator
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import narwhals
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._jit.rows import Matrix
from .._validation.inputs import as_matrix, check_length
from .chunks.readers import is_lazy, unwrapped
from .source import InMemory, Source
from .statistics import dense

T = TypeVar("T")
CENTRED_FROM = 1 / 8  # the share of non-zeros in a column; centring would fill a sparser one


def number_strata(strata: ArrayLike, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels in order, and each row's place among them."""
    labels = np.asarray(strata)
    if labels.ndim != 1 and labels.shape[1:] != (1,):
        raise ValueError(f"strata must have one label a row; got shape {labels.shape}.")
    check_length(labels, n_rows, "strata")
    try:
        distinct, codes = np.unique(labels.ravel(), return_inverse=True)
        if all(label is not None and label == label for label in distinct):
            return distinct, codes
    except TypeError:
        pass
    raise ValueError("strata must be labels of one kind, with none missing.")


def split_off(X: ArrayLike, place: int) -> tuple[ArrayLike, ArrayLike]:
    """X with numbers in this column, whatever it held, and that column as it was."""
    table = unwrapped(X)
    if hasattr(type(table), "loc"):
        labels, table = table[name := table.columns[place]], table.copy()  # type: ignore
        table[name] = 0.0  # type: ignore
        return table, labels
    if hasattr(table, "columns"):
        frame = narwhals.from_native(table, eager_only=True)  # type: ignore[call-overload]
        column = frame[frame.columns[place]]
        return frame.with_columns(
            narwhals.lit(0.0).alias(column.name)
        ).to_native(), column.to_numpy()
    if is_lazy(table):
        return table, table[:, place]
    if sparse.issparse(table):
        return table, dense(as_matrix(table)[:, [place]])[:, 0]
    if (values := np.asarray(table)).dtype != object:
        return table, values[:, place]
    return np.where(np.arange(values.shape[1]) == place, 0.0, values), values[:, place]


def within_strata(X: Source, strata: np.ndarray, weights: np.ndarray) -> Source:
    """A shift within a stratum changes no likelihood, so it must change no scale either."""
    (n, d), firsts = X.shape, np.unique(strata, return_index=True)[1]
    columns = np.flatnonzero(X.statistics(np.ones(n)).counts >= CENTRED_FROM * n)
    placing = sparse.eye_array(d, format="csr")[columns]
    shares = weights / np.bincount(strata, weights)[strata]
    averaging = sparse.csr_array((shares, strata, np.arange(n + 1)), (n, len(firsts)))
    # From a row of each stratum first, so that a column that is constant there is exactly 0.
    centred = Shifted(X, strata, sparse.csr_array(dense(X.take(firsts)[:, columns])) @ placing)
    means = centred.reduce(partial(_means, columns), operator.add, averaging)
    centred = Shifted(centred, strata, sparse.csr_array(means) @ placing)
    return InMemory(centred.map(as_matrix)) if X.in_memory else centred


def share_within(X: Source, sets: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Of each column's variance, the share that lies within these sets of rows, which may overlap.

    Under late entry a column may drift with time, which no risk set sees.
    """
    shares = np.concatenate([weights[rows] / weights[rows].sum() for rows in sets])
    layout = shares, np.concatenate(sets), np.cumsum([0, *map(len, sets)])
    averaging = sparse.csc_array(layout, (X.shape[0], len(sets))).tocsr()
    between = X.reduce(partial(_means, slice(None)), operator.add, averaging).var(axis=0)
    total = X.statistics(averaging.sum(axis=1)).variances
    return np.where(total > 0, 1 - between / (total + 1e-300), 1).clip(1e-6)


def _means(columns: np.ndarray | slice, block: Matrix, averaging: sparse.csr_array) -> np.ndarray:
    return dense(averaging.T @ block[:, columns])


class Shifted(Source):
    def __init__(self, X: Source, strata: np.ndarray, shifts: sparse.csr_array) -> None:
        self._X, self._strata, self._shifts, self.shape = X, strata, shifts, X.shape

    def reduce(
        self, function: Callable[..., T], combine: Callable[[T, T], T], *by_row: Matrix
    ) -> T:
        on_block = partial(_on_shifted, function, self._shifts)
        return self._X.reduce(on_block, combine, self._strata, *by_row)


def _on_shifted(
    function: Callable[..., T],
    shifts: sparse.csr_array,
    block: Matrix,
    strata: np.ndarray,
    *by_row: Matrix,
) -> T:
    return function(as_matrix(block - shifts[strata]), *by_row)
