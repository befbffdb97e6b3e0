"""Finding Huber's threshold from the errors on held-out rows."""

from collections.abc import Callable

import numpy as np

from ..._core.flow.data import Sample
from ..._core.flow.search import Result

EFFICIENT = 1.345 * 1.4826  # median absolute errors; as good as 95% of the rows would be, if normal
FAR = 3.0  # thresholds; a target further out pulls the same, and only blurs the held-out loss
SETTLED = 1.25  # a change of the threshold by less than this factor ends the rounds
MOST_ROUNDS = 6


def threshold_of(errors: np.ndarray, weights: np.ndarray) -> float:
    sizes = np.abs(errors)
    median = np.quantile(sizes, 0.5, weights=weights, method="inverted_cdf")
    return float(EFFICIENT * (median or np.average(sizes, weights=weights) or 1.0))


def fit_in_rounds(
    sample: Sample, y: np.ndarray, fit: Callable[[np.ndarray, float], Result], centred: bool
) -> tuple[Result, float]:
    """`fit` takes the targets and a threshold."""
    median = np.quantile(y, 0.5, weights=sample.weights, method="inverted_cdf")
    fitted, held_out = np.full(len(y), median * centred), sample.splits.held_out
    threshold = threshold_of(y - fitted, sample.weights)
    for turn in range(MOST_ROUNDS):
        targets = y.clip(fitted - FAR * threshold, fitted + FAR * threshold)
        result = fit(targets, threshold)
        coefs = np.zeros((len(result.coefs), sample.X.shape[1]))
        coefs[:, result.columns] = result.coefs[:, 0]
        fitted = sample.X @ coefs[-1] + result.intercepts[-1]
        unseen = fitted.copy()
        for fold in range(held_out.shape[0]):
            rows = held_out.indices[held_out.indptr[fold] : held_out.indptr[fold + 1]]
            unseen[rows] = sample.X[rows] @ coefs[fold] + result.intercepts[fold]
        better = max(threshold_of(y - unseen, sample.weights), threshold / 100)
        moved = (y != targets) & (np.sign(y - fitted) * (targets - fitted) < threshold)
        if turn == MOST_ROUNDS - 1 or (turn and threshold / SETTLED < better and not moved.any()):
            break
        threshold = better
    return result, threshold
