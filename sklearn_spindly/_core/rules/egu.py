"""Unnormalised exponentiated gradient. The exact rules store the exponent: it never underflows."""

from typing import Any, NamedTuple

from ..elementary import exp, sinh
from ..model import Output
from . import rule


@rule()
class PositiveEGU(NamedTuple):
    initial: float

    def weight(self, out: Output, j: Any) -> Any:
        return self.initial * exp(out.planes[0, j])

    def update(self, out: Output, j: int, step: float) -> None:
        out.planes[0, j] += 2 * step


@rule()
class SignedEGU(NamedTuple):
    initial: float

    def weight(self, out: Output, j: Any) -> Any:
        return 2 * self.initial * sinh(out.planes[0, j])

    def update(self, out: Output, j: int, step: float) -> None:
        out.planes[0, j] += 2 * step


@rule(n_planes=2)
class ApproximatedEGU(NamedTuple):
    """exp(s) replaced by 1 + s."""

    initial: float
    initial_negative: float

    def start(self, out: Output) -> None:
        out.planes[0], out.planes[1] = self.initial, self.initial_negative

    def weight(self, out: Output, j: Any) -> Any:
        return out.planes[0, j] - out.planes[1, j]

    def update(self, out: Output, j: int, step: float) -> None:
        plus, minus = out.planes[0, j], out.planes[1, j]
        out.planes[0, j], out.planes[1, j] = plus * (1 + 2 * step), minus * (1 - 2 * step)
