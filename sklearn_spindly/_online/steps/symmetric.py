"""Symmetric matrices, by their lower triangles.

An inverse is kept as Rᵀ D R, with R unit lower triangular and D in the place of R's ones. Unlike
the plain inverse, it stays positive definite however collinear the columns are.
"""

import numpy as np

from ..._jit.compiler import subroutine
from ..._jit.intrinsics import pinned


@subroutine
def add_outers(matrix: np.ndarray, rows: np.ndarray, count: int) -> None:
    """Of up to eight rows at once, which share the loads and stores of the matrix."""
    for i in range(count, 8):
        for j in range(len(matrix)):
            rows[i, j] = 0.0
    a, b, c, d, e, f, g, h = rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7]
    for i in range(len(matrix) if count else 0):
        line, ai, bi, ci, di = matrix[i], a[i], b[i], c[i], d[i]
        ei, fi, gi, hi = e[i], f[i], g[i], h[i]
        for j in range(i + 1):
            first = ai * a[j] + bi * b[j] + ci * c[j] + di * d[j]
            line[j] += first + ei * e[j] + fi * f[j] + gi * g[j] + hi * h[j]


@subroutine
def subtract_product(matrix: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(matrix)):
        line, value, total = matrix[i], vector[i], 0.0
        for j in range(i):
            total += line[j] * vector[j]
            out[j] -= line[j] * value
        out[i] -= total + line[i] * value


@subroutine
def apply_inverse(factor: np.ndarray, vector: np.ndarray, out: np.ndarray, weight: float) -> float:
    """Write inverse @ vector, and return its product with the vector.

    With a weight, the matrix then gains weight · vector vectorᵀ, by Bierman's update.
    """
    form = 0.0
    for i in range(len(factor)):
        line, total = factor[i], vector[i]
        for j in range(i):
            total += line[j] * vector[j]
        scaled, before = line[i] * total, 1 + weight * form
        form += scaled * total
        if weight:
            correction = pinned(weight * total / before)
            line[i] *= before / (1 + weight * form)
            for j in range(i):
                line[j], out[j] = line[j] - correction * out[j], out[j] + scaled * line[j]
        else:
            for j in range(i):
                out[j] += scaled * line[j]
        out[i] = scaled
    return form


@subroutine
def invert(matrix: np.ndarray, ridge: np.ndarray, factor: np.ndarray, spare: np.ndarray) -> None:
    """Factor the inverse of matrix + diag(ridge): its LDLᵀ factors first, then their inverses."""
    for n in range(len(matrix)):
        line, given, rest = factor[n], matrix[n], matrix[n, n]
        for i in range(n):
            above, total = factor[i], given[i]
            for j in range(i):
                total -= above[j] * spare[j]
            spare[i], line[i] = total, total * above[i]
            rest -= total * line[i]
        line[n] = 1 / (max(rest, 0.0) + ridge[n])
    for n in range(len(matrix)):
        line = factor[n]
        for i in range(n):
            above, value = factor[i], -line[i]
            for j in range(i):
                line[j] += value * above[j]
            line[i] = value


@subroutine
def inverse_diagonal(factor: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(factor)):
        line = factor[i]
        for j in range(i):
            out[j] += line[i] * line[j] ** 2
        out[i] = line[i]
