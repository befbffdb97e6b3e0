"""Products with a subset of a matrix's columns.

The matrix is stored by columns in float32, which halves the memory traffic. Sums are float64.
"""

from typing import Any, NamedTuple

import numpy as np

from ..jit import compiled, subroutine
from ..rows import add_scaled, dot


@compiled
class DenseColumns(NamedTuple):
    """Four columns at a time share the loads and stores of the long vector."""

    data: np.ndarray  # [column, row]

    def four(self, chosen: np.ndarray, i: int) -> tuple[Any, Any, Any, Any]:
        last, data = len(chosen) - 1, self.data
        a, b, c = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        return data[chosen[i]], data[chosen[a]], data[chosen[b]], data[chosen[c]]

    def combine(self, chosen: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
        """Add the chosen columns, times their factors, to `out`."""
        m = len(chosen)
        for i in range(0, m, 4):
            a, b, c, d = self.four(chosen, i)
            fa, fb = factors[i], factors[i + 1] if i + 1 < m else 0.0
            fc, fd = factors[i + 2] if i + 2 < m else 0.0, factors[i + 3] if i + 3 < m else 0.0
            for row in range(len(out)):
                out[row] += fa * a[row] + fb * b[row] + fc * c[row] + fd * d[row]

    def correlate(self, chosen: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
        """The chosen columns' dot products with `vector`."""
        last = len(chosen) - 1
        for i in range(0, last + 1, 4):
            a, b, c, d = self.four(chosen, i)
            sa = sb = sc = sd = 0.0
            for row in range(len(vector)):
                value = vector[row]
                sa, sb = sa + value * a[row], sb + value * b[row]
                sc, sd = sc + value * c[row], sd + value * d[row]
            out[min(i + 3, last)], out[min(i + 2, last)] = sd, sc
            out[min(i + 1, last)], out[i] = sb, sa


@compiled
class SparseColumns(NamedTuple):
    transposed: Any  # a CSR whose rows are the columns

    def combine(self, chosen: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
        for i in range(len(chosen)):
            add_scaled(out, self.transposed.row(chosen[i]), factors[i])

    def correlate(self, chosen: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
        for i in range(len(chosen)):
            out[i] = dot(vector, self.transposed.row(chosen[i]))


class Problem(NamedTuple):
    """Scores are (columns - ones · centres) @ w + ones · intercept."""

    columns: Any
    centres: np.ndarray
    variances: np.ndarray
    ones: np.ndarray  # the intercept's column; zeros if there is no intercept
    targets: np.ndarray  # [output, row]; indicators for classes
    weights: np.ndarray  # of the rows; 0 for those that are held out
    classify: bool


@subroutine
def add_scores(problem: Problem, chosen: np.ndarray, change: np.ndarray, out: np.ndarray) -> None:
    """Add the effect of changing the chosen weights; the entry after them is the intercept's."""
    problem.columns.combine(chosen, change, out)
    shift = change[len(chosen)]
    for i in range(len(chosen)):
        shift -= change[i] * problem.centres[chosen[i]]
    for row in range(len(out)):
        out[row] += shift * problem.ones[row]


@subroutine
def pull_back(problem: Problem, chosen: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """The transpose of `add_scores`."""
    problem.columns.correlate(chosen, vector, out)
    total = 0.0
    for row in range(len(vector)):
        total += vector[row] * problem.ones[row]
    for i in range(len(chosen)):
        out[i] -= total * problem.centres[chosen[i]]
    out[len(chosen)] = total
