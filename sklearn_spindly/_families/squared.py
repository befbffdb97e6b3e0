"""Half the squared error."""

from typing import Self

import numpy as np

from . import Pointwise, Units


class Squared(Pointwise):
    """Several targets share their features."""

    @property
    def is_least_squares(self) -> bool:
        return len(self.targets) == 1

    def at(self, score: float, target: float) -> tuple[float, float, float]:
        return 0.5 * (score - target) ** 2, score - target, 1.0

    def standardised(self, shares: np.ndarray, centred: bool) -> tuple[Self, Units]:
        units = Units.of(self.targets, shares, centred)
        return self.replace(targets=units.apply(self.targets)), units

    def shared_outputs(self) -> int:
        return len(self.targets)

    def outsized(self) -> np.ndarray:
        return self.targets

    def surprise(self, loss: float) -> float:
        return len(self.targets) * self.log_of(loss) / 2


class SquaredByPath(Squared):
    """Each path has rows of its own, all of weight 1. `held_out` holds their targets."""

    @classmethod
    def in_rows(cls, targets: np.ndarray) -> Self:
        return cls(targets[:1], targets[:0], np.ones((1, targets.shape[1])), targets, targets[:0])

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        for p in range(len(scores)):
            given, targets, out, total = scores[p], self.held_out[p], slopes[p], 0.0
            for i in range(len(targets)):
                out[i] = given[i] - targets[i]
                total += out[i] * out[i]
            totals[0, p], totals[2, p] = total / 2, 1.0

    def hessian_product(self, change: np.ndarray) -> None:
        pass
