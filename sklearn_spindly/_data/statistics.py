"""Each column's mean, variance and range, in one pass over the rows."""

from typing import NamedTuple

import numpy as np

from .._jit.compiler import Kernel
from .._jit.memory import ROUNDING, zeros
from .._jit.rows import Matrix, Rows, as_rows
from .chunks.shards import Source, reduce_rows, surveyed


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


def dense_rows(X: Source, rows: np.ndarray) -> np.ndarray:
    taken = X[rows]
    return (taken if isinstance(taken, np.ndarray) else taken.toarray()).astype(float, copy=False)


class Moments(NamedTuple):
    """Of some rows, in a form that can be merged with that of others."""

    mass: float
    rounding: float
    counts: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    low: np.ndarray
    high: np.ndarray


@np.errstate(invalid="ignore", over="ignore")  # a chunk is checked afterwards, from its moments
def moments(X: Matrix, mass: np.ndarray) -> Moments | None:
    if not (total := mass.sum()):
        return None
    (rows, kind), origin = as_rows(X), dense_rows(X, mass.argmax(0, keepdims=True))[0]
    summary = zeros(6, X.shape[1])
    summary[4], summary[5] = np.inf, -np.inf
    _summarise(kind, rows, mass / total, origin, summary)
    counts, stored, sums, squares, low, high = summary
    full = counts == np.count_nonzero(mass)
    absent = np.where(full, 0.0, 1 - stored)
    np.minimum(low, 0, out=low, where=~full)
    np.maximum(high, 0, out=high, where=~full)
    gap = sums - absent * origin
    variances = np.maximum(squares + absent * origin**2 - gap**2, 0)
    return Moments(total, ROUNDING[X.dtype.itemsize], counts, origin + gap, variances, low, high)


@np.errstate(invalid="ignore", over="ignore")
def merge(a: Moments | None, b: Moments | None) -> Moments | None:
    if a is None or b is None:
        return a or b
    mass, gap = a.mass + b.mass, b.means - a.means
    first, second = a.mass / mass, b.mass / mass
    return Moments(
        mass,
        max(a.rounding, b.rounding),
        a.counts + b.counts,
        a.means + second * gap if first > second else b.means - first * gap,
        first * a.variances + second * b.variances + first * second * gap**2,
        np.minimum(a.low, b.low),
        np.maximum(a.high, b.high),
    )


def measure_columns(X: Source, mass: np.ndarray) -> ColumnStatistics:
    """Over the rows that have mass."""
    known = surveyed(X, moments)
    found = known if known and not np.ptp(mass) else reduce_rows(X, moments, merge, mass)
    assert found is not None
    _, rounding, counts, means, variances, low, high = found
    varies = high - low > rounding * np.abs(means)
    low, high = np.where(varies, low, means), np.where(varies, high, means)
    return ColumnStatistics(counts.astype(np.int64), means, variances * varies, low, high)
