"""Planted features for the selector: each function gives X, y and the true columns."""

import numpy as np
import table_data
from outcome_data import survival_times


def outcome(kind, scores, snr, rng):
    scores = scores / scores.std() * np.sqrt(snr)
    if kind == "regression":
        return scores + rng.standard_normal(len(scores))
    if kind == "classes":
        return (scores + rng.logistic(size=len(scores)) > 0).astype(int)
    return survival_times(scores, rng)


def gaussian(kind, n, d, k, snr, correlation, seed):
    X, *_, weights = table_data.planted(n, d, np.ones(k), 1, seed, correlation, n_test=0)
    return (
        X,
        outcome(kind, X @ weights, snr, np.random.default_rng([seed, 1])),
        np.flatnonzero(weights),
    )


def in_real(X, k, snr, seed):
    rng = np.random.default_rng(seed)
    true = rng.choice(np.flatnonzero(X.std(axis=0)), k, replace=False)
    scores = (
        (X[:, true] - X[:, true].mean(axis=0)) / X[:, true].std(axis=0) @ rng.choice([-1, 1], k)
    )
    return X, outcome("regression", scores, snr, rng), true


# The outcome, rows, columns, planted features, signal-to-noise ratio, and neighbours' correlation.
SETTINGS = [
    ("regression", 160, 1200, 8, 3, 0),
    ("regression", 160, 1200, 8, 3, 0.5),
    ("regression", 200, 600, 20, 5, 0.5),
    ("regression", 100, 1000, 3, 0.5, 0.5),
    ("regression", 500, 200, 40, 1, 0.5),
    ("classes", 300, 1000, 8, 9, 0.5),
    ("classes", 500, 200, 20, 4, 0),
    ("survival", 250, 1000, 8, 2, 0.5),
]
