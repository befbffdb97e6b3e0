"""Half the squared error."""

import math
from typing import Self

import numpy as np

from ...least_squares import column_means
from . import EXACT, Pointwise


class Squared(Pointwise):
    is_least_squares = True

    def at(self, score: float, target: float) -> tuple[float, float, float]:
        return 0.5 * (score - target) ** 2, score - target, 1.0

    def standardised(self, shares: np.ndarray, centred: bool) -> tuple[Self, float, float]:
        origin = column_means(self.targets.T, shares)[0] if centred else 0.0
        deviations = self.targets - origin
        unit = math.sqrt(shares @ deviations[0] ** 2) or 1.0
        return self.replace(targets=deviations / unit), origin, unit

    def outsized(self) -> np.ndarray:
        return self.targets[0]

    def in_reported_units(self, losses: np.ndarray, unit: float) -> np.ndarray:
        return 2 * unit**2 * losses

    def surprise(self, loss: float) -> float:
        return math.log(loss + EXACT) / 2  # the noise is estimated too


class SquaredByPath(Squared):
    """Each path has rows of its own, all of weight 1. `held_out` holds their targets."""

    @classmethod
    def in_rows(cls, targets: np.ndarray) -> Self:
        return cls(targets[:1], np.ones((1, targets.shape[1])), targets, targets[:0])

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        for p in range(len(scores)):
            given, targets, out, total = scores[p], self.held_out[p], slopes[p], 0.0
            for i in range(len(targets)):
                out[i] = given[i] - targets[i]
                total += out[i] * out[i]
            totals[0, p], totals[2, p] = total / 2, 1.0

    def hessian_product(self, change: np.ndarray) -> None:
        pass
