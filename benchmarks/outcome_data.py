"""Survival times, claims, groups and shared features: name -> a function from a seed to a split.

A survival target has the columns time and event, and a claims target a rate and its weight.
"""

from functools import partial
from pathlib import Path

import numpy as np
from table_data import planted, split

SURVIVAL = ["nki70", "beer", "dlbcl", "sorlie", "chop", "rchop", "vdv"]
POWERS = {"poisson": 1, "gamma": 2, "tweedie": 1.5}


def _arrays(folder, names):
    return {name: dict(np.load(Path(folder, f"{name}.npz"))) for name in names} if folder else {}


def _problem(X, y):
    return partial(split, X.astype(float), y.astype(float), False)


def real_survival(folder):
    return {
        name: _problem(each["X"], np.c_[each["time"], each["event"]])
        for name, each in _arrays(folder, SURVIVAL).items()
    }


def _planted_scores(n, d, k, seed):
    """All the rows, a third of them or more for testing, and scores of variance 1."""
    X, _, X_test, _, weights = planted(n, d, np.linspace(1, 2, k), 1, seed, correlation=0.5)
    X = np.vstack([X, X_test])
    return X, X @ weights / np.std(X @ weights), np.random.default_rng([seed, 1])


def survival_times(scores, rng):
    """About a third are censored."""
    death, dropout = rng.exponential(np.exp(-scores)), rng.exponential(3, len(scores))
    return np.c_[np.minimum(death, dropout), death < dropout]


def planted_survival(n, d, k, seed):
    X, scores, rng = _planted_scores(n, d, k, seed)
    y = survival_times(1.5 * scores, rng)
    return X[:n], y[:n], X[n:], y[n:]


def planted_amounts(loss, n, d, k, seed):
    X, scores, rng = _planted_scores(n, d, k, seed)
    means = np.exp(0.8 * scores)
    draws = {
        "poisson": rng.poisson(means),
        "gamma": rng.gamma(2, means / 2),
        "tweedie": rng.gamma(rng.poisson(2 * np.sqrt(means)), np.sqrt(means) / 2),
    }
    y = np.c_[draws[loss], np.ones(len(X))]
    return X[:n], y[:n], X[n:], y[n:]


def claims(folder, loss):
    """Claims a year, the cost of a claim, or the cost a year."""
    problems = {}
    for name, each in _arrays(folder, ["car", "ohlsson", "singapore"]).items():
        if loss == "poisson" or "cost" in each:
            amount = each["y" if loss == "poisson" else "cost"]
            weight = each["y" if loss == "gamma" else "exposure"]
            rows = amount > 0 if loss == "gamma" else weight > 0
            y = np.c_[amount[rows] / weight[rows], weight[rows]]
            problems[name] = _problem(each["X"][rows], y)
    return problems


def planted_groups(n, n_groups, size, k, seed):
    """The test targets are free of noise, as in `planted_shared`."""
    rng = np.random.default_rng(seed)
    X, weights = rng.standard_normal((n + 1000, n_groups * size)), np.zeros((n_groups, size))
    weights[rng.permutation(n_groups)[:k]] = rng.standard_normal((k, size))
    y = X @ weights.ravel() / np.linalg.norm(weights)
    return X[:n], y[:n] + 0.4 * rng.standard_normal(n), X[n:], y[n:]


def grouped(folder):
    """Name -> the problem, and each column's group."""
    return {
        name: (_problem(each["X"], each["y"]), each["groups"])
        for name, each in _arrays(folder, ["bardet", "birthwt"]).items()
    } | {
        f"{k} of {n_groups} groups of {size}, {n} rows": (
            partial(planted_groups, n, n_groups, size, k),
            np.arange(n_groups).repeat(size),
        )
        for n, n_groups, size, k in [(100, 100, 10, 3), (200, 1000, 4, 10)]
    }


def planted_shared(n, d, n_targets, k, seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n + 1000, d))
    Y = X[:, rng.permutation(d)[:k]] @ rng.standard_normal((k, n_targets))
    Y /= Y.std(axis=0)
    return X[:n], Y[:n] + 0.7 * rng.standard_normal((n, n_targets)), X[n:], Y[n:]


def shared(folder):
    """Each target has variance 1."""
    return {
        name: _problem(each["X"], each["y"] / each["y"].std(axis=0))
        for name, each in _arrays(folder, ["yeast", "wheat4", "nutrimouse", "soil3"]).items()
    } | {
        f"{k} of {d:,} for {n_targets} targets, {n} rows": partial(
            planted_shared, n, d, n_targets, k
        )
        for n, d, n_targets, k in [(80, 500, 8, 10), (200, 2000, 20, 30)]
    }
