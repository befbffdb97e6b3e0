"""The log loss of three or more classes. The targets are indicators."""

import numpy as np

from .._jit.elementary import exp, log
from .._jit.memory import zeros
from . import Loss
from .logistic import Logistic

ROWS = 256  # at a time, so that all their classes stay in the cache


class Softmax(Loss):
    """`curvatures` holds the probabilities."""

    spare: np.ndarray

    converged_at = Logistic.converged_at

    def constant_scores(self, shares: np.ndarray) -> np.ndarray:
        logs = np.log((self.targets @ shares).clip(1e-12))
        return logs - logs.mean()

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        (n_classes, n), tops, sums, losses = (
            self.targets.shape,
            self.spare[0],
            self.spare[1],
            self.spare[2],
        )
        for p in range(len(self.weights)):
            training = scored = 0.0
            for k in range(n_classes):
                totals[2, p * n_classes + k] = 0.0
            for start in range(0, n, ROWS):
                rows, first = slice(start, start + ROWS), p * n_classes
                weights, held_out = self.weights[p][rows], self.held_out[p][rows]
                for i in range(len(weights)):
                    tops[i], sums[i], losses[i] = -np.inf, 0.0, 0.0
                for k in range(n_classes):
                    given, targets = scores[first + k][rows], self.targets[k][rows]
                    for i in range(len(weights)):
                        tops[i] = given[i] if given[i] > tops[i] else tops[i]
                        losses[i] -= targets[i] * given[i]
                for k in range(n_classes):
                    given, odds = scores[first + k][rows], self.curvatures[first + k][rows]
                    for i in range(len(weights)):
                        odds[i] = exp(given[i] - tops[i])
                        sums[i] += odds[i]
                for i in range(len(weights)):
                    loss, sums[i] = losses[i] + tops[i] + log(sums[i]), 1 / sums[i]
                    training, scored = training + weights[i] * loss, scored + held_out[i] * loss
                for k in range(n_classes):
                    chances, targets = self.curvatures[first + k][rows], self.targets[k][rows]
                    out, mean = slopes[first + k][rows], 0.0
                    for i in range(len(weights)):
                        chances[i] *= sums[i]
                        out[i] = weights[i] * (chances[i] - targets[i])
                        mean += weights[i] * chances[i] * (1 - chances[i])
                    totals[2, first + k] += mean
            totals[0, p], totals[1, p] = training, scored

    def hessian_product(self, change: np.ndarray) -> None:
        (n_classes, n), means = self.targets.shape, self.spare[0]
        for p in range(len(self.weights)):
            for start in range(0, n, ROWS):
                rows = slice(start, start + ROWS)
                weights = self.weights[p][rows]
                for i in range(len(weights)):
                    means[i] = 0.0
                for v in range(p * n_classes, (p + 1) * n_classes):
                    chances, values = self.curvatures[v][rows], change[v][rows]
                    for i in range(len(weights)):
                        means[i] += chances[i] * values[i]
                for v in range(p * n_classes, (p + 1) * n_classes):
                    chances, values = self.curvatures[v][rows], change[v][rows]
                    for i in range(len(weights)):
                        values[i] = weights[i] * chances[i] * (values[i] - means[i])

    def weighted(self, weights: np.ndarray, held_out: np.ndarray) -> "Softmax":
        return super().weighted(weights, held_out).replace(spare=zeros(3, ROWS))


def log_loss(codes: np.ndarray, n_classes: int) -> Loss:
    """Two classes need only the second's score."""
    if n_classes <= 2:
        return Logistic.of((codes[None] == 1).astype(float))
    return Softmax.of((codes == np.arange(n_classes)[:, None]).astype(float), np.empty((0, 0)))
