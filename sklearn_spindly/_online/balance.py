"""The intercepts at which a classifier expects as many of each class as there are."""

from collections.abc import Iterable

import numpy as np

from .batches import Batch
from .learner import Learner


def balancing_shift(learner: Learner, batches: Iterable[Batch]) -> np.ndarray:
    """By Newton's method, in steps of at most 1."""
    parts = [
        (learner.scores(X)[0][order].T, y[order, 0], w[order] if len(w) else np.ones(len(order)))
        for X, y, order, w, *_ in batches
    ]
    scores, labels, weights = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
    n_outputs, weights = len(scores), weights / weights.sum()
    scores = np.vstack([0 * scores, scores]) if n_outputs == 1 else scores
    odds, shift = np.exp(scores - scores.max(axis=0)), np.zeros(len(scores))
    observed = np.bincount(labels.astype(int), weights, len(scores))
    for _ in range(10):
        chances = odds * np.exp(shift)[:, None]
        chances /= chances.sum(axis=0)
        expected = chances @ weights
        if (np.abs(expected - observed) <= 1e-3 * observed).all():
            break
        hessian = np.diag(expected * (1 + 1e-6) + 1e-12) - (chances * weights) @ chances.T
        step = np.linalg.solve(hessian, observed - expected)
        shift += (step - step.mean()) / max(np.ptp(step), 1)
    return shift[1:] - shift[0] if n_outputs == 1 else shift
