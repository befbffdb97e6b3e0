"""Unnormalised exponentiated gradient. The exact rules store the exponent: it never underflows."""

import numpy as np

from ..._jit.elementary import exp, sinh
from . import Index, Output, Rule, Weight, check_positive


class PositiveEGU(Rule):
    initial: float

    planes_name = "exponent"

    def weight(self, out: Output, j: Index) -> Weight:
        return self.initial * exp(out.planes[0, j])

    def update(self, out: Output, j: int, step: float) -> None:
        out.planes[0, j] += 2 * step

    def assign(self, out: Output, weights: np.ndarray) -> None:
        out.planes[0] = np.log(check_positive(weights) / self.initial)


class SignedEGU(Rule):
    initial: float

    planes_name = "exponent"

    def weight(self, out: Output, j: Index) -> Weight:
        return 2 * self.initial * sinh(out.planes[0, j])

    def update(self, out: Output, j: int, step: float) -> None:
        out.planes[0, j] += 2 * step

    def assign(self, out: Output, weights: np.ndarray) -> None:
        out.planes[0] = np.arcsinh(weights / (2 * self.initial))


class ApproximatedEGU(Rule):
    """exp(s) replaced by 1 + s."""

    initial: float
    initial_negative: float

    planes_name = "parts"
    n_planes = 2

    def start(self, out: Output) -> None:
        out.planes[0], out.planes[1] = self.initial, self.initial_negative

    def weight(self, out: Output, j: Index) -> Weight:
        return out.planes[0, j] - out.planes[1, j]

    def update(self, out: Output, j: int, step: float) -> None:
        plus, minus = out.planes[0, j], out.planes[1, j]
        out.planes[0, j], out.planes[1, j] = plus * (1 + 2 * step), minus * (1 - 2 * step)

    def assign(self, out: Output, weights: np.ndarray) -> None:
        weights = weights if self.initial_negative else check_positive(weights)
        out.planes[:] = np.maximum([weights, -weights], 0) + self.initial_negative
