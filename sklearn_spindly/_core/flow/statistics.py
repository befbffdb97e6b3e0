"""Each column's mean, variance and range, in one pass over the rows."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..jit import Kernel
from ..memory import ROUNDING, zeros
from ..rows import Rows, as_rows


class ColumnStatistics(NamedTuple):
    counts: np.ndarray  # of non-zeros
    means: np.ndarray
    variances: np.ndarray  # 0 where the values differ only by rounding
    low: np.ndarray
    high: np.ndarray


@Kernel
def _summarise(X: Rows, shares: np.ndarray, origin: np.ndarray, out: np.ndarray) -> None:
    """Over each column's non-zeros: count, weight, sum and sum of squares about `origin`, range."""
    counts, mass, sums, squares, low, high = out[0], out[1], out[2], out[3], out[4], out[5]
    for i in range(len(shares)):
        row = X.row(i)
        for k in range(len(row.values) if shares[i] > 0 else 0):
            j, x = row.column(k), np.float64(row.values[k])
            share, gap = shares[i] * (x != 0), x - origin[j]
            counts[j] += x != 0
            mass[j] += share
            sums[j] += share * gap
            squares[j] += share * gap * gap
            low[j], high[j] = min(low[j], x), max(high[j], x)


def dense_rows(X: Any, rows: Any) -> np.ndarray:
    return (X[rows].toarray() if sparse.issparse(X) else X[rows]).astype(float, copy=False)


def measure_columns(X: Any, mass: np.ndarray) -> ColumnStatistics:
    """Over the rows that have mass."""
    (rows, kind), origin = as_rows(X), dense_rows(X, [mass.argmax()])[0]
    summary = zeros(6, X.shape[1])
    summary[4], summary[5] = np.inf, -np.inf
    _summarise(kind, rows, mass / mass.sum(), origin, summary)
    counts, stored, sums, squares, low, high = summary
    full = counts == np.count_nonzero(mass)
    absent = np.where(full, 0.0, 1 - stored)
    np.minimum(low, 0, out=low, where=~full)
    np.maximum(high, 0, out=high, where=~full)
    gap = sums - absent * origin
    means, variances = origin + gap, np.maximum(squares + absent * origin**2 - gap**2, 0)
    constant = high - low <= ROUNDING[X.dtype.itemsize] * np.abs(means)
    low[constant], high[constant], variances[constant] = means[constant], means[constant], 0
    return ColumnStatistics(counts.astype(np.int64), means, variances, low, high)
