"""Unnormalised exponentiated gradient. The exact rules store the exponent: it never underflows."""

from typing import NamedTuple

import numpy as np

from ...elementary import exp, sinh
from . import Index, Output, check_positive, rule


@rule("exponent")
class PositiveEGU(NamedTuple):
    initial: float

    def weight(self, out: Output, j: Index) -> float:
        return self.initial * exp(out.planes[0, j])

    def update(self, out: Output, j: int, step: float) -> None:
        out.planes[0, j] += 2 * step

    def assign(self, out: Output, weights: np.ndarray) -> None:
        out.planes[0] = np.log(check_positive(weights) / self.initial)


@rule("exponent")
class SignedEGU(NamedTuple):
    initial: float

    def weight(self, out: Output, j: Index) -> float:
        return 2 * self.initial * sinh(out.planes[0, j])

    def update(self, out: Output, j: int, step: float) -> None:
        out.planes[0, j] += 2 * step

    def assign(self, out: Output, weights: np.ndarray) -> None:
        out.planes[0] = np.arcsinh(weights / (2 * self.initial))


@rule("parts", n_planes=2)
class ApproximatedEGU(NamedTuple):
    """exp(s) replaced by 1 + s."""

    initial: float
    initial_negative: float

    def start(self, out: Output) -> None:
        out.planes[0], out.planes[1] = self.initial, self.initial_negative

    def weight(self, out: Output, j: Index) -> float:
        return out.planes[0, j] - out.planes[1, j]

    def update(self, out: Output, j: int, step: float) -> None:
        plus, minus = out.planes[0, j], out.planes[1, j]
        out.planes[0, j], out.planes[1, j] = plus * (1 + 2 * step), minus * (1 - 2 * step)

    def assign(self, out: Output, weights: np.ndarray) -> None:
        weights = weights if self.initial_negative else check_positive(weights)
        out.planes[:] = np.maximum([weights, -weights], 0) + self.initial_negative
