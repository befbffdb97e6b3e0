"""Squared, logistic and softmax losses over all rows at once. Arrays are [output, row]."""

import numpy as np

from ..elementary import exp, log
from ..jit import subroutine
from .columns import Problem


@subroutine
def evaluate(problem: Problem, scores: np.ndarray, slopes: np.ndarray, spare: np.ndarray) -> float:
    """The weighted loss (half the squared error, or the log loss); fills the unweighted slopes.

    For classes, slopes + targets are the probabilities.
    """
    targets, weights = problem.targets, problem.weights
    (n_outputs, n), loss = scores.shape, 0.0
    if not problem.classify:
        for i in range(n):
            slopes[0, i] = scores[0, i] - targets[0, i]
            loss += 0.5 * weights[i] * slopes[0, i] ** 2
        return loss
    tops, totals = spare[0], spare[1]
    for i in range(n):  # a single output is against a score of 0 for the other class
        tops[i] = max(scores[0, i], 0.0) if n_outputs == 1 else scores[0, i]
    for k in range(1, n_outputs):
        for i in range(n):
            tops[i] = max(tops[i], scores[k, i])
    for i in range(n):
        totals[i] = exp(-tops[i]) * (n_outputs == 1)
    for k in range(n_outputs):
        for i in range(n):
            slopes[k, i] = exp(scores[k, i] - tops[i])
            totals[i] += slopes[k, i]
    for k in range(n_outputs):
        for i in range(n):
            slopes[k, i] = slopes[k, i] / totals[i] - targets[k, i]
            loss -= weights[i] * targets[k, i] * scores[k, i]
    for i in range(n):
        loss += weights[i] * (tops[i] + log(totals[i]))
    return loss


@subroutine
def bend(
    problem: Problem, slopes: np.ndarray, change: np.ndarray, out: np.ndarray, spare: np.ndarray
) -> None:
    """How the weighted slopes answer a small change in the scores."""
    targets, weights, mean = problem.targets, problem.weights, spare[0]
    n_outputs, n = change.shape
    if not problem.classify:
        for i in range(n):
            out[0, i] = weights[i] * change[0, i]
        return
    for i in range(n):
        mean[i] = 0.0
    for k in range(n_outputs):
        for i in range(n):
            mean[i] += (slopes[k, i] + targets[k, i]) * change[k, i]
    for k in range(n_outputs):
        for i in range(n):
            out[k, i] = weights[i] * (slopes[k, i] + targets[k, i]) * (change[k, i] - mean[i])


@subroutine
def mean_bend(problem: Problem, slopes: np.ndarray) -> float:
    if not problem.classify:
        return 1.0
    total = 0.0
    for k in range(len(slopes)):
        for i in range(slopes.shape[1]):
            probability = slopes[k, i] + problem.targets[k, i]
            total += problem.weights[i] * probability * (1 - probability)
    return max(total / len(slopes), 1e-12)
