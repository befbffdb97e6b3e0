"""The protocol as a plain loop, and the enumerations that the theorems average over."""

from itertools import combinations, product

import numpy as np
from sklearn.base import clone

from sklearn_spindly import MinNormRegressor
from sklearn_spindly.datasets import hadamard_matrix

EXACT = {"rtol": 0, "atol": 1e-9}
ONE_PASS = {"fit_intercept": False, "max_iter": 1, "tol": None, "shuffle": False}
LEAST_SQUARES = MinNormRegressor(fit_intercept=False)
H4, H8, H16 = (hadamard_matrix(order) for order in (4, 8, 16))


def full_batch(steps, rate):
    return ONE_PASS | {"batch": "full", "max_iter": steps, "learning_rate": rate}


def errors(estimator, X, Y, rows):
    """Train on `rows` (a count or indices) and return the errors on all rows."""
    rows = list(range(rows) if np.isscalar(rows) else rows)
    if not rows:
        return -Y
    return estimator.fit(X[rows], Y[rows]).predict(X).reshape(Y.shape) - Y


def loss(estimator, X, Y, rows):
    return np.mean(errors(estimator, X, Y, rows) ** 2)


def one_pass_losses(estimator, X, y, sizes):
    """Return the loss of the last weights after each of the increasing sizes."""
    learner, losses = clone(estimator), []
    for start, stop in zip([0, *sizes], sizes, strict=False):
        learner.partial_fit(X[start:stop], y[start:stop])
        losses.append(np.mean((X @ learner.coef_ - y) ** 2))
    return losses


def sign_patterns(length):
    return np.array(list(product([-1.0, 1.0], repeat=length)))


def all_sign_flips(H):
    return [(signs[:, None] * H, signs) for signs in sign_patterns(len(H))]


def all_balanced_orders(H):
    """Return one order of H's rows for each label vector that its column 1 can take."""
    pairs = []
    for positive in combinations(range(len(H)), len(H) // 2):
        X = np.empty_like(H)
        X[list(positive)] = H[H[:, 1] > 0]
        X[np.setdiff1d(range(len(H)), positive)] = H[H[:, 1] < 0]
        pairs.append((X, X[:, 1]))
    return pairs


def assert_mean_at_least(samples, bound):
    """Allow four standard errors, since a bound on the mean says nothing of one draw."""
    assert np.mean(samples) >= bound - 4 * np.std(samples, ddof=1) / np.sqrt(len(samples)) - 1e-9


def rank(matrix):
    return np.linalg.matrix_rank(matrix, rtol=1e-9)
