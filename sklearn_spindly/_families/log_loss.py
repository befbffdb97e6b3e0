"""The log loss: logistic for two classes, and softmax for more."""

import dataclasses
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .._jit.elementary import exp, log
from .._jit.memory import zeros
from .._solver.loss import Loss, Pointwise
from .._validation.labels import check_labels, class_factors, number_classes
from .._validation.params import check_memory
from .family import Family, Outcomes, Units

ROWS = 256  # at a time, so that all their classes stay in the cache


class Logistic(Pointwise):
    """The targets are 0 and 1."""

    def at(self, score: float, target: float) -> tuple[float, float, float]:
        odds = exp(-abs(score))
        likelier = 1 / (1 + odds)
        probability = likelier if score > 0 else odds * likelier
        loss = (score if score > 0 else 0.0) - target * score - log(likelier)
        return loss, probability - target, odds * likelier * likelier


class Softmax(Loss):
    """The targets are indicators, and `curvatures` holds the probabilities."""

    spare: np.ndarray

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        n_classes, n = self.targets.shape
        tops, sums, losses = self.spare[0], self.spare[1], self.spare[2]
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


class LogLossFamily(Family):
    names = ("log_loss",)
    kind = "classes"
    error_name, error_factor = "log loss", 1.0
    has_dispersion = False
    converged_at = 3e-5  # separable classes never reach 0

    def read(self, y: ArrayLike, weights: np.ndarray) -> tuple[Self, np.ndarray, np.ndarray]:
        classes, codes = number_classes(check_labels(y, len(weights)), weights)
        check_memory(
            "The scores of each class and row, while fitting", 30, len(classes), len(codes)
        )
        if self.class_weight is not None:
            weights = weights * class_factors(self.class_weight, classes, codes, weights)
        return dataclasses.replace(self, classes=classes), codes[:, None], weights

    def n_outputs(self, y: np.ndarray) -> int:
        assert self.classes is not None
        return len(self.classes) if len(self.classes) > 2 else 1

    def labels(self, y: np.ndarray) -> np.ndarray:
        return y[:, 0]

    def _indicators(self, y: np.ndarray) -> np.ndarray:
        """Two classes need only the second's."""
        n_outputs = self.n_outputs(y)
        return (y == (np.arange(n_outputs) if n_outputs > 1 else 1)).astype(float)

    def absorb(self, rows: Outcomes) -> Outcomes:
        return rows

    def units(self, rows: Outcomes, centred: bool) -> Units:
        shares = rows.shares
        chances = (shares @ self._indicators(rows.y)).clip(1e-12, 1 - 1e-12)
        origin = special.logit(chances) if len(chances) == 1 else np.log(chances)
        origin -= 0 if rows.offset is None else shares @ rows.offset
        origin -= origin.mean() * (len(origin) > 1)
        return Units(origin * centred, np.ones(len(origin)))

    def loss(self, rows: Outcomes, units: Units) -> Loss:
        targets = self._indicators(rows.y)
        offset = np.broadcast_to(units.origin, targets.shape)
        offset = offset if rows.offset is None else offset + rows.offset
        if targets.shape[1] == 1:
            return Logistic.of(targets, offset)
        return Softmax.of(targets, offset, np.empty((0, 0)))
