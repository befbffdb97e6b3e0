"""What one pass over a block of rows tells: each column's moments, and each row's hash."""

from typing import NamedTuple

import numpy as np

from .._jit.compiler import Kernel
from .._jit.intrinsics import to_bits
from .._jit.memory import ROUNDING, zeros
from .._jit.rows import Matrix, Rows, as_rows


class ColumnStatistics(NamedTuple):
    counts: np.ndarray  # of non-zeros
    means: np.ndarray
    variances: np.ndarray  # 0 where the values differ only by rounding
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, found: "Moments | None") -> "ColumnStatistics":
        assert found is not None
        _, rounding, counts, means, variances, low, high = found
        varies = high - low > rounding * np.abs(means)
        low, high = np.where(varies, low, means), np.where(varies, high, means)
        return cls(counts.astype(np.int64), means, variances * varies, low, high)

    @property
    def are_flags(self) -> np.ndarray:
        """Two values give the most variance that a range and a mean allow."""
        return self.variances >= 0.99 * (self.high - self.means) * (self.means - self.low)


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


def dense(taken: Matrix) -> np.ndarray:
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
    origin = dense(X[mass.argmax(0, keepdims=True)])[0]
    summary = zeros(6, X.shape[1])
    summary[4], summary[5] = np.inf, -np.inf
    _summarise(as_rows(X)[0], mass / total, origin, summary)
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
    """The same for a dense block and a sparse one."""
    _hash_rows(as_rows(X)[0], hashes := np.empty(X.shape[0], np.uint64))
    return hashes
