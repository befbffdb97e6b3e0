"""w = a exp θ: the flow of w = u²."""

from ..._jit.elementary import exp, log
from . import Elementwise


class Positive(Elementwise):
    starts_at_zero = False

    def shape_at(self, theta: float) -> tuple[float, float, float]:
        value = exp(theta)
        return value, value, value

    def height(self, theta: float) -> float:
        return theta

    def root(self, target: float, stiffness: float) -> float:
        scale = log(stiffness)
        return self.refine(min(target, log(max(target + scale, 1.0)) - scale), target, stiffness)
