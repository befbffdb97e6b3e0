"""The map from θ to a weight: w = a sinh θ, or a exp θ for non-negative weights."""

from typing import NamedTuple

import numpy as np

from ..elementary import exp, log, sinh_and_cosh
from ..jit import compiled


@compiled
class Link(NamedTuple):
    a: float
    positive: bool

    def shape_at(self, theta: float) -> tuple[float, float]:
        """w / a and its derivative."""
        if self.positive:
            value = exp(theta)
            return value, value
        return sinh_and_cosh(theta)

    def theta_of(self, weights: np.ndarray) -> np.ndarray:
        """For Python only."""
        ratios = weights / self.a
        return np.log(np.maximum(ratios, 1e-200)) if self.positive else np.arcsinh(ratios)

    def potential(self, value: float, slope: float) -> float:
        """The integral of w / a, from the results of `shape_at`; cosh - 1 without cancellation."""
        return slope if self.positive else value * (value / (slope + 1))

    def height(self, theta: float) -> float:
        return theta if self.positive else abs(theta)

    def settle(self, target: float, stiffness: float) -> float:
        """Solve θ + stiffness · w(θ) / a = target, by Newton's method from an upper bound."""
        goal = self.height(target)
        if self.positive:
            scale = log(stiffness)
            theta = min(goal, log(max(goal + scale, 1.0)) - scale)
        else:
            scale = log(stiffness / 2)
            theta = min(goal / (1 + stiffness), log(max(goal + scale, 1.0) + stiffness) - scale)
        theta = self.refine(self.refine(theta, goal, stiffness), goal, stiffness)
        theta = self.refine(theta, goal, stiffness)
        return theta if self.positive else np.copysign(theta, target)

    def refine(self, theta: float, goal: float, stiffness: float) -> float:
        value, slope = self.shape_at(theta)
        return theta - (theta + stiffness * value - goal) / (1 + stiffness * slope)
