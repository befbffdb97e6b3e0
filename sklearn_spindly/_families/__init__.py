"""Losses over all rows at once, one a file.

A loss is the excess over a model that fits every row exactly, so its floor is 0.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from .._jit.compiler import Struct
from .._jit.memory import padded, zeros
from .._least_squares import column_means

GHOST = 1e-200  # a row with this factor on its weight counts for nothing under any loss
EXACT = 1e-12  # a loss this small, in standard units, is rounding


class Units(NamedTuple):
    """A score s in standard units is origin + scale · s in the user's; each is [output]."""

    origin: np.ndarray
    scale: np.ndarray
    of_loss: float = 1.0  # the factor that gives the error which users see

    @classmethod
    def of(cls, targets: np.ndarray, shares: np.ndarray, centred: bool) -> "Units":
        """Those in which each target has variance 1. The error of several is a mean in these."""
        origin = column_means(targets.T, shares) * centred
        scale = np.sqrt((targets - origin[:, None]) ** 2 @ shares)
        scale[scale == 0] = 1
        return cls(origin, scale, 2 * scale.item() ** 2 if len(scale) == 1 else 2 / len(scale))

    def apply(self, targets: np.ndarray) -> np.ndarray:
        return (targets - self.origin[:, None]) / self.scale[:, None]


UNCHANGED = Units(np.zeros(1), np.ones(1))


class Loss(Struct):
    """Make one with `of`, and give it to paths with `weighted`."""

    targets: np.ndarray  # [output, row]
    offset: np.ndarray  # like the targets, or empty: the scores at zero weights
    weights: np.ndarray  # [path, row], for training
    held_out: np.ndarray  # [path, row], for scoring
    curvatures: np.ndarray  # [vector, row]: whatever `evaluate_rows` leaves for `hessian_product`

    converged_at = 1e-13  # the share of the untrained loss at which a path ends
    first_progress = 0.1  # the share that the first step aims to remove
    is_sum_over_rows = True
    exponential = False  # in the scores, so that no small weight restrains a far-out row
    ridge_advantage = 0.0  # the log-likelihood that a smaller start must gain over the largest

    @classmethod
    def of(cls, targets: np.ndarray, *parameters: object) -> Self:
        nothing = np.empty((0, 0))
        return tuple.__new__(cls, (targets, nothing, nothing, nothing, nothing, *parameters))

    def weighted(self, weights: np.ndarray, held_out: np.ndarray) -> Self:
        """For as many paths as there are rows of weights, which are padded to whole vectors."""
        targets, offset = padded(self.targets), padded(self.offset)
        curvatures = zeros(len(weights) * len(targets), weights.shape[1])
        return self.replace(
            targets=targets,
            offset=offset,
            weights=weights,
            held_out=held_out,
            curvatures=curvatures,
        )

    @property
    def is_least_squares(self) -> bool:
        """If so, a Gram matrix can stand for the rows."""
        return False

    def standardised(self, shares: np.ndarray, centred: bool) -> tuple[Self, Units]:
        return self, UNCHANGED

    def starting_scores(self, n_paths: int) -> np.ndarray | float:
        return np.tile(self.offset, (n_paths, 1)) if self.offset.size else 0.0

    def constant_scores(self, shares: np.ndarray) -> np.ndarray:
        """About the best constant for each output, in standard units."""
        return np.zeros(len(self.targets))

    def shared_outputs(self) -> int:
        """How many outputs use the same features: 1, or all of them."""
        return 1

    def outsized(self) -> np.ndarray | None:
        """The targets, if one of them can pull the fit as far as it likes."""
        return None

    def log_of(self, loss: float) -> float:
        """For a likelihood whose noise is estimated too."""
        return math.log(loss + EXACT)

    def surprise(self, loss: float) -> float:
        """Minus the log-likelihood of a row, up to a constant, from the mean loss."""
        return loss

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        """Write the weighted slopes, and three rows of totals.

        They are each path's training loss and held-out loss, and each vector's mean curvature.
        """
        raise NotImplementedError

    def score_held_out(self, scores: np.ndarray, totals: np.ndarray) -> None:
        """Write the held-out losses here if they cost too much for every evaluation."""

    def hessian_product(self, change: np.ndarray) -> None:
        """Replace a small change in the scores by the change that it makes in the slopes."""
        raise NotImplementedError


class Pointwise(Loss):
    """A sum over the rows of a function of one score and one target."""

    def at(self, score: float, target: float) -> tuple[float, float, float]:
        """The loss, the slope and the curvature."""
        raise NotImplementedError

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        n_outputs = len(self.targets)
        for v in range(len(scores)):
            p, targets = v // n_outputs, self.targets[v % n_outputs]
            weights, held_out, curvatures = self.weights[p], self.held_out[p], self.curvatures[v]
            given, out, training, scored, mean = scores[v], slopes[v], 0.0, 0.0, 0.0
            for i in range(len(targets)):
                loss, slope, curvature = self.at(given[i], targets[i])
                out[i], curvatures[i] = weights[i] * slope, weights[i] * curvature
                training, scored = training + weights[i] * loss, scored + held_out[i] * loss
                mean += curvatures[i]
            if v % n_outputs:
                training, scored = training + totals[0, p], scored + totals[1, p]
            totals[0, p], totals[1, p], totals[2, v] = training, scored, mean

    def hessian_product(self, change: np.ndarray) -> None:
        for p in range(len(change)):
            values, curvatures = change[p], self.curvatures[p]
            for i in range(len(values)):
                values[i] *= curvatures[i]
