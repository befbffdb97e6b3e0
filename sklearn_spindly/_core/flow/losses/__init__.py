"""Losses over all rows at once, one a file.

A loss is the excess over a model that fits every row exactly, so its floor is 0.
"""

from typing import Self

import numpy as np

from ...jit import Struct
from ...memory import padded, zeros

EXACT = 1e-12  # a loss this small, in standard units, is rounding


class Loss(Struct):
    """Make one with `of`, and give it to paths with `weighted`."""

    targets: np.ndarray  # [output, row]
    weights: np.ndarray  # [path, row], for training
    held_out: np.ndarray  # [path, row], for scoring
    curvatures: np.ndarray  # [vector, row]: whatever `evaluate_rows` leaves for `hessian_product`

    is_least_squares = False  # so a Gram matrix can stand for the rows
    converged_at = 1e-13  # the share of the untrained loss at which a path ends

    @classmethod
    def of(cls, targets: np.ndarray, *parameters: object) -> Self:
        nothing = np.empty((0, 0))
        return tuple.__new__(cls, (targets, nothing, nothing, nothing, *parameters))

    def weighted(self, weights: np.ndarray, held_out: np.ndarray) -> Self:
        """For as many paths as there are rows of weights, which are padded to whole vectors."""
        targets = padded(self.targets)
        curvatures = zeros(len(weights) * len(targets), weights.shape[1])
        return self.replace(
            targets=targets, weights=weights, held_out=held_out, curvatures=curvatures
        )

    def standardised(self, shares: np.ndarray, centred: bool) -> tuple[Self, float, float]:
        """The loss in standard units; and the origin and the unit of its scores."""
        return self, 0.0, 1.0

    def offsets(self) -> np.ndarray | float:
        """The scores at zero weights."""
        return 0.0

    def outsized(self) -> np.ndarray | None:
        """For each row, a value whose square measures how far the row can pull, if that is far."""
        return None

    def in_reported_units(self, losses: np.ndarray, unit: float) -> np.ndarray:
        return losses

    def surprise(self, loss: float) -> float:
        """Minus the log-likelihood of a row, up to a constant, from the mean loss."""
        return loss

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        """Write the weighted slopes, and three rows of totals.

        They are each path's training loss and held-out loss, and each vector's mean curvature.
        """
        raise NotImplementedError

    def hessian_product(self, change: np.ndarray) -> None:
        """Replace a small change in the scores by the change that it makes in the slopes."""
        raise NotImplementedError


class Pointwise(Loss):
    """A sum over the rows of a function of one score and one target."""

    def at(self, score: float, target: float) -> tuple[float, float, float]:
        """The loss, the slope and the curvature."""
        raise NotImplementedError

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        targets = self.targets[0]
        for p in range(len(scores)):
            weights, held_out, curvatures = self.weights[p], self.held_out[p], self.curvatures[p]
            given, out, training, scored, mean = scores[p], slopes[p], 0.0, 0.0, 0.0
            for i in range(len(targets)):
                loss, slope, curvature = self.at(given[i], targets[i])
                out[i], curvatures[i] = weights[i] * slope, weights[i] * curvature
                training, scored = training + weights[i] * loss, scored + held_out[i] * loss
                mean += curvatures[i]
            totals[0, p], totals[1, p], totals[2, p] = training, scored, mean

    def hessian_product(self, change: np.ndarray) -> None:
        for p in range(len(change)):
            values, curvatures = change[p], self.curvatures[p]
            for i in range(len(values)):
                values[i] *= curvatures[i]
