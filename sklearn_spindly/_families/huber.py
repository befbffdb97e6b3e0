"""Huber's loss: half the squared error up to a threshold, and linear beyond."""

from typing import Self

import numpy as np

from .._jit.elementary import clip
from .._solver.tuning import FAR_CURVATURE
from . import Pointwise, Units


class Huber(Pointwise):
    threshold: float

    def at(self, score: float, target: float) -> tuple[float, float, float]:
        error = score - target
        slope = clip(error, -self.threshold, self.threshold)
        curvature = 1.0 if slope == error else FAR_CURVATURE * slope / error
        return slope * (error - slope / 2), slope, curvature

    def standardised(self, shares: np.ndarray, centred: bool) -> tuple[Self, Units]:
        units = Units.of(self.targets, shares, centred)
        targets, threshold = units.apply(self.targets), self.threshold / units.scale.item()
        return self.replace(targets=targets, threshold=threshold), units

    def surprise(self, loss: float) -> float:
        return self.log_of(loss) / 2
