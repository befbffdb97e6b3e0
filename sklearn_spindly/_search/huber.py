"""Finding Huber's threshold from the errors on held-out rows."""

from collections.abc import Callable

import numpy as np

from .._estimators.tables.inputs import scores_by_row
from .._families import Loss
from .._families.huber import Huber
from .._reduce.targets import Sample
from .search import Result

EFFICIENT = 1.345 * 1.4826  # median absolute errors; as good as 95% of the rows would be, if normal
FAR = 3.0  # thresholds; a target further out pulls the same, and only blurs the held-out loss
SETTLED = 1.25  # a change of the threshold by less than this factor ends the rounds
PURSUIT = 10.0  # how much further a target is followed each time that the model keeps up with it
REJECTED = 1e-3  # the weight that is left to a row so far out; it may yet come back
EXACT = 1e-6  # of the first threshold: errors this small are rounding
MOST_ROUNDS = 12
Fit = Callable[[Sample, list[Loss]], list[Result]]


def threshold_of(errors: np.ndarray, weights: np.ndarray) -> float:
    sizes = np.abs(errors)
    median = np.quantile(sizes, 0.5, weights=weights, method="inverted_cdf")
    return float(EFFICIENT * (median or np.average(sizes, weights=weights) or 1.0))


def fit_in_rounds(
    sample: Sample, y: np.ndarray, fit: Fit, centred: bool, rejects: bool
) -> tuple[Result, Huber]:
    """The last round's result and loss.

    A bounded pull still moves a wide model far. So `rejects` takes the weight from rows that a
    model which has not seen them misses by far.
    """
    median = np.quantile(y, 0.5, weights=sample.weights, method="inverted_cdf")
    fitted, held_out = np.full(len(y), median * centred), sample.splits.held_out
    models = np.full((len(y), 2), -1)  # the fit on all rows, and one that has not seen the row
    models[held_out.indices, 1] = np.arange(held_out.shape[0]).repeat(np.diff(held_out.indptr))
    threshold = threshold_of(y - fitted, sample.weights)
    exact = EXACT * threshold
    far, reach = np.zeros(len(y), bool), np.full(len(y), FAR)
    for turn in range(MOST_ROUNDS):
        before, targets = fitted, y.clip(fitted - reach * threshold, fitted + reach * threshold)
        weights = np.where(far, REJECTED * sample.weights, sample.weights)
        loss = Huber.of(targets[None], threshold)
        [result] = fit(sample._replace(weights=weights), [loss])
        coefs = np.zeros((len(result.coefs), sample.X.shape[1]))
        coefs[:, result.columns] = result.coefs[:, 0]
        fitted, unseen = (scores_by_row(sample.X, coefs, models) + result.intercepts[models, 0]).T
        better = max(threshold_of(y - unseen, sample.weights), threshold / 100)
        # Far rows that are predicted from one another are a group of their own, and no errors.
        moved = (y != targets) & ((unseen - before) * np.sign(y - before) > reach * threshold / 2)
        far = rejects & ~moved & (np.abs(y - unseen) > FAR * better)
        reach = np.where(moved, PURSUIT * reach * threshold / better, FAR)
        settled = (turn and threshold / SETTLED < better) or np.abs(y - unseen).max() < exact
        if turn == MOST_ROUNDS - 1 or (settled and not moved.any()):
            break
        threshold = better
    return result, loss
