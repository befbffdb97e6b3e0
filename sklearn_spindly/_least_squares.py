"""Ridge and minimum-norm least squares, in weights, in kernels and on a simplex."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.sparse.linalg import LinearOperator, lsmr

EPS = np.finfo(float).eps
BLOCK = 2**20  # entries of X converted to float64 at a time


def column_means(X: Any, weights: np.ndarray) -> np.ndarray:
    """Weighted means in float64; exact for a constant column, however large."""
    share = weights / weights.sum()
    if sparse.issparse(X):
        first = X[[0]].toarray()[0].astype(float) * full_columns(X)
        return first + share @ subtract_from_stored(X, first)
    first = X[0].astype(float)
    return first + sum(share[rows] @ (X[rows] - first) for rows in blocks(*X.shape))


def full_columns(X: Any) -> np.ndarray:
    """Which columns of a CSR matrix store a value in every row."""
    return np.bincount(X.indices[: X.nnz], minlength=X.shape[1]) == X.shape[0]


def subtract_from_stored(X: Any, offsets: np.ndarray) -> Any:
    indices = X.indices[: X.nnz]
    return sparse.csr_array((X.data[: X.nnz] - offsets[indices], indices, X.indptr), X.shape)


def blocks(length: int, width: int) -> Iterator[slice]:
    step = max(BLOCK // width, 256)
    return (slice(start, start + step) for start in range(0, length, step))


def cholesky_solve(gram: np.ndarray, targets: np.ndarray) -> np.ndarray | None:
    """None if the matrix is too near singular for the answer to be accurate."""
    factor, failed = linalg.lapack.dpotrf(gram.T, clean=False)
    if failed or linalg.lapack.dpocon(factor, np.abs(gram).sum(axis=0).max())[0] < 1e-7:
        return None
    return linalg.cho_solve((factor, False), targets, check_finite=False)


def pseudo_solve(gram: np.ndarray, targets: np.ndarray, size: float) -> np.ndarray:
    """gram⁺ targets, for a symmetric matrix whose entries have rounding errors of eps * size."""
    solution = cholesky_solve(gram, targets) if np.abs(gram).max() > 1e-7 * size else None
    if solution is not None:
        return solution
    values, vectors = linalg.eigh(gram, driver="evd", check_finite=False)
    kept = np.abs(values) > 8 * EPS * len(gram) * size
    return vectors[:, kept] @ (vectors[:, kept].T @ targets / values[kept, None])


def ridge(
    X: Any, Y: np.ndarray, weights: np.ndarray, alpha: float, fit_intercept: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (targets, features) and intercepts. At alpha = 0, those of least norm."""
    if sparse.issparse(X) and X.shape[0] * X.shape[1] <= BLOCK:
        X = X.toarray()  # a single block; the direct solver is faster and more accurate
    centre = column_means(X, weights) if fit_intercept else np.zeros(X.shape[1])
    y_centre = column_means(Y, weights) if fit_intercept else np.zeros(Y.shape[1])
    root = np.sqrt(weights)[:, None]
    solve = _sparse_ridge if sparse.issparse(X) else _dense_ridge
    coef = solve(X, centre, root, root * (Y - y_centre), alpha)
    return np.ascontiguousarray(coef.T), y_centre - centre @ coef


def _dense_ridge(
    X: np.ndarray, centre: np.ndarray, root: np.ndarray, Y: np.ndarray, alpha: float
) -> np.ndarray:
    def part(rows: slice = slice(None), columns: slice = slice(None)) -> np.ndarray:
        block = X[rows, columns] - centre[columns]
        block *= root[rows]
        return block

    n, d = X.shape
    gram, moments = np.diag(np.full(min(n, d), float(alpha))), np.zeros((d, Y.shape[1]))
    if n > d:
        for rows in blocks(n, d):
            block = part(rows)
            gram += block.T @ block
            moments += block.T @ Y[rows]
        if (coef := cholesky_solve(gram, moments)) is not None:
            return coef
    else:
        for columns in blocks(d, n):
            block = part(columns=columns)
            gram += block @ block.T
        if centre.any():  # centring leaves one null direction, to which Y is orthogonal
            gram += np.trace(gram) / (n * np.sum(root**2)) * (root @ root.T)
        if (dual := cholesky_solve(gram, Y)) is not None:
            return np.vstack([part(columns=columns).T @ dual for columns in blocks(d, n)])
    whole = part()
    if centre.any():  # the rounding of a large mean would pass for a direction of the data
        whole -= root * (root.T @ whole / np.sum(root**2))
    left, values, right = linalg.svd(whole, full_matrices=False, check_finite=False)
    kept = values > EPS * max(n, d) * values[0]
    shrunk = 1 / (values[kept] + alpha / values[kept])
    return right[kept].T @ (shrunk[:, None] * (left[:, kept].T @ Y))


def _sparse_ridge(
    X: Any, centre: np.ndarray, root: np.ndarray, Y: np.ndarray, alpha: float
) -> np.ndarray:
    # Large offsets belong to full columns, which can be centred outright without cancellation.
    stored = centre * full_columns(X)
    X, scale = subtract_from_stored(X, stored), root[:, 0]
    rest = (
        (scale**2 / np.sum(scale**2)) @ X * centre.any()
    )  # it also mends the first mean's rounding
    transposed = X.T
    operator = LinearOperator(
        X.shape,
        matvec=lambda w: scale * (X @ w - rest @ w),
        rmatvec=lambda r: transposed @ (scale * r) - rest * (scale @ r),
        dtype=float,
    )
    limits = {"atol": 1e-13, "btol": 1e-13, "conlim": 1e14, "maxiter": 50 * min(X.shape) + 100}
    results = [lsmr(operator, y, np.sqrt(alpha), **limits) for y in Y.T]
    if any(result[1] == 7 for result in results):  # the iteration limit
        raise ValueError(
            "X is too ill-conditioned for the sparse least-squares solver. Pass it dense, add a "
            "scaling step such as MaxAbsScaler, or use a penalty."
        )
    return np.column_stack([result[0] for result in results])


def simplex_min_norm(misses: np.ndarray) -> np.ndarray:
    """The shortest w ≥ 0 with Σw = 1 among those that minimise ‖misses @ w‖.

    The objective is homogeneous, so Σw = 1 can be a soft constraint followed by a rescaling.
    """
    d = misses.shape[1]
    stiffness = 1e6 / (np.abs(misses).max() or 1.0)
    system = np.vstack([stiffness * misses, np.eye(d), np.ones((1, d))])
    w = optimize.nnls(system, np.eye(1, len(system), len(system) - 1)[0], maxiter=30 * d)[0]
    return w / w.sum()
