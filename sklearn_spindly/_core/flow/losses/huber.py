"""Huber's loss: half the squared error up to a threshold, and linear beyond."""

from typing import Self

import numpy as np

from ...elementary import clip
from . import Pointwise, Units


class Huber(Pointwise):
    threshold: float

    def at(self, score: float, target: float) -> tuple[float, float, float]:
        error = score - target
        slope = clip(error, -self.threshold, self.threshold)
        return slope * (error - slope / 2), slope, 1.0 if slope == error else 0.0

    def standardised(self, shares: np.ndarray, centred: bool) -> tuple[Self, Units]:
        units = Units.of(self.targets, shares, centred)
        targets, threshold = units.apply(self.targets), self.threshold / units.scale.item()
        return self.replace(targets=targets, threshold=threshold), units

    def surprise(self, loss: float) -> float:
        return self.log_of(loss) / 2
