"""Streams with correlated columns, beside recursive least squares (RLS)."""

import numba
import numpy as np
import stream_data
from report import geometric_mean, heading, row, seconds

from sklearn_spindly import SpindlyRegressor

PENALTIES = np.logspace(-6, 3, 10)


@numba.njit(fastmath=True)
def recursive_least_squares(X, y, penalty):
    """The mean predict-then-learn loss."""
    n, d = X.shape
    inverse, weights, total = np.eye(d) / penalty, np.zeros(d), 0.0
    for i in range(n):
        gain, error = inverse @ X[i], y[i] - weights @ X[i]
        share = 1 / (1 + gain @ X[i])
        for j in range(d):
            weights[j] += share * error * gain[j]
            factor = share * gain[j]
            for k in range(d):
                inverse[j, k] -= factor * gain[k]
        total += error * error
    return total / n


def in_hindsight(X, y):
    """Standardised columns, a column of ones, and a centred target."""
    X = X[:, X.std(axis=0) > 0]
    X = np.column_stack([(X - X.mean(axis=0)) / X.std(axis=0), np.ones(len(y))])
    return np.ascontiguousarray(X), y - y.mean()


def our_loss(X, y):
    """The first row is scored against the mean of y, which RLS is given."""
    model = SpindlyRegressor().partial_fit(X, y)
    return model.progressive_loss_ - (y[0] ** 2 - (y[0] - y.mean()) ** 2) / len(y)


def correlated(options):
    title = "Correlated streams: predict-then-learn loss and speed, over those of RLS"
    heading(title, "Stream", "Rows × columns", "Loss", "Speed")
    results = []
    for name, (X, y) in stream_data.correlated_streams(options.data, 0).items():
        scaled = in_hindsight(X, y)
        best = min(recursive_least_squares(*scaled, penalty) for penalty in PENALTIES)
        ours, theirs = seconds(
            lambda X=X, y=y: our_loss(X, y), lambda s=scaled: recursive_least_squares(*s, 1.0)
        )
        results.append((our_loss(X, y) / best, theirs / ours))
        row(name, f"{X.shape[0]:,} × {X.shape[1]}", *results[-1])
    row("**Geometric mean**", "", *map(geometric_mean, np.transpose(results)))
