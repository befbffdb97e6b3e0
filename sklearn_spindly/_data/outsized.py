"""Rows so much larger than the others that they alone would decide a search."""

from functools import partial

import numpy as np

from .._jit.compiler import Kernel
from .._jit.memory import zeros
from .._jit.rows import Matrix, Rows, as_rows
from .source import InMemory, Source
from .statistics import ColumnStatistics, dense

ROW_SHARE = 0.05  # a row's squared size over that of all other rows, from which it is outsized
ORDINARY = 25.0  # a squared size up to this many times the usual never is
NARROWER, N_SAMPLED = 10.0, 256  # the bulk of a column than all of it, in a sample of so many rows
LARGEST = 1e6  # standard deviations


def outsized_rows(X: Source, mass: np.ndarray) -> np.ndarray:
    """A mask."""
    sizes = _sizes(X, mass, ROW_SHARE)
    if sizes.max() > LARGEST:
        row = dense(X.take(sizes.argmax(0, keepdims=True)))[0, :3].tolist()
        raise ValueError(
            f"A row of X that begins {row} is {sizes.max():.0e} times as far out as the others, "
            "which rounding would lose beside it. If it is a code for missing values, drop it."
        )
    return sizes > 0


def has_far_cells(X: Source) -> bool:
    """Whether some column owes its spread to a few rows, though its other values vary too."""
    n = X.shape[0]
    _, means, variances, low, high = statistics = X.statistics(np.ones(n))
    is_flag = statistics.are_flags
    farthest = np.maximum(high - means, means - low)
    suspects = np.flatnonzero(~is_flag & (farthest**2 > max(ROW_SHARE * n, ORDINARY) * variances))
    if not len(suspects):
        return False
    values = dense(X.take(np.arange(0, n, max(n // N_SAMPLED, 1)))[:, suspects])
    gaps = np.abs(values - np.median(values, axis=0))
    near = (gaps > 0) & (gaps < np.sqrt(variances[suspects]) / NARROWER)
    return bool((2 * near.sum(axis=0) > np.count_nonzero(gaps, axis=0)).any())


def far_in_some_column(X: Source, mass: np.ndarray, suspects: np.ndarray) -> np.ndarray:
    """Those of the rows in a mask that outweigh all the others in a column."""
    found = suspects.copy()
    if suspects.any():
        rest, rows = X.statistics(mass * ~suspects), dense(X.take(np.flatnonzero(suspects)))
        far = np.abs(rows - rest.means) > np.sqrt(mass.sum() * rest.variances)
        found[suspects] = (far & (rest.variances > 0)).any(axis=1)
    return found


def far_ends(X: Source, statistics: ColumnStatistics, among: np.ndarray) -> np.ndarray:
    """A mask of the rows at a far end of one of these columns, flags aside."""
    _, means, variances, low, high = statistics
    among, ends = among & ~statistics.are_flags, np.array([low, high])
    sides, columns = np.nonzero(among & ((ends - means) ** 2 > ORDINARY * variances))
    if not len(columns):
        return np.zeros(X.shape[0], bool)
    return X.map(partial(_holds_any, columns, ends[sides, columns]))


def _holds_any(columns: np.ndarray, values: np.ndarray, X: Matrix) -> np.ndarray:
    return np.isclose(dense(X[:, columns]), values, 1e-6, 0).any(axis=1)


def outsized_targets(y: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """Those that outweigh all the others together, in any column of y."""
    return np.any([_sizes(InMemory(each[:, None].copy()), mass, 1.0) for each in y.T], axis=0)


def _sizes(X: Source, mass: np.ndarray, share: float) -> np.ndarray:
    """In standard deviations, or 0 for an ordinary row. A spike in a few columns does not count."""
    found, n, columns = np.zeros(len(mass)), mass.sum(), X.statistics(mass)
    limit, varies = max(share * n, ORDINARY), columns.variances > 1e-300
    precisions = varies / np.where(varies, columns.variances, 1.0) / max(varies.sum(), 1)
    farthest = np.maximum(columns.high - columns.means, columns.means - columns.low)
    if farthest**2 @ precisions <= min(limit, n) / 2:  # which saves a pass
        return found
    of_zero = np.where(columns.counts < len(mass), precisions * columns.means**2, 0.0)
    suspects = X.map(partial(_mean_squares, columns.means, precisions, of_zero)) > min(limit, n) / 2
    if not suspects.any() or mass[~suspects].sum() < ORDINARY:
        return found
    rest, taken = X.statistics(mass * ~suspects), X.take(np.flatnonzero(suspects))
    for place, i in enumerate(np.flatnonzero(suspects)):
        row = dense(taken[[place]])[0]
        if (counted := (rest.variances > 0) & (row != 0)).any():
            sizes = np.abs(row - rest.means)[counted] / np.sqrt(rest.variances[counted])
            found[i] = np.quantile(sizes, 0.5, method="lower")
    return found * (found > np.sqrt(limit))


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


def _mean_squares(
    means: np.ndarray, precisions: np.ndarray, of_zero: np.ndarray, X: Matrix
) -> np.ndarray:
    """Of each row's standardised values."""
    _distances(as_rows(X)[0], means, precisions, of_zero, out := zeros(X.shape[0]))
    return out + of_zero.sum()
