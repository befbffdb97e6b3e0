"""w = a sinh θ: the flow of w = u² - v²."""

import numpy as np

from ..._jit.elementary import log, sinh_and_cosh
from . import Elementwise


class Signed(Elementwise):
    linear: bool  # a is so large that sinh θ is θ, and the flow is the same after a rotation

    def theta_of(self, weights: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return weights / self.a if self.linear else np.arcsinh(weights / self.a)

    def shape_at(self, theta: float) -> tuple[float, float, float]:
        if self.linear:
            return theta, 1.0, 0.5 * theta * theta
        value, slope = sinh_and_cosh(theta)
        return value, slope, value * (value / (slope + 1))  # cosh - 1, without cancellation

    def height(self, theta: float) -> float:
        return 0.0 if self.linear else abs(theta)

    def root(self, target: float, stiffness: float) -> float:
        if self.linear:
            return target / (1 + stiffness)
        goal, scale = abs(target), log(stiffness / 2)
        above = min(goal / (1 + stiffness), log(max(goal + scale, 1.0) + stiffness) - scale)
        return np.copysign(self.refine(above, goal, stiffness), target)
