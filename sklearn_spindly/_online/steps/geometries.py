"""How a weight's own size sets how freely it moves.

Each learner is mirror descent, w = f(θ), and its mobility is dw/dθ. All is in standard units, and
`floor` is the mobility of a zero weight.
"""

from typing import NamedTuple, Protocol

import numpy as np

from ..._jit.compiler import compiled
from ..._jit.elementary import power


class Geometry(Protocol):
    def mobility(self, size: float, floor: float) -> float: ...

    def change(self, weight: float, mobility: float, theta: float) -> float:
        """Of the weight, when its θ moves by `theta`."""

    def keeps_total(self) -> bool:
        """Whether the floors shrink as the weights grow, so that the mobilities keep their sum."""


@compiled
class Spindly(NamedTuple):
    """w = u² - v², with u and v multiplied by 1 ± θ/2.

    After each step both squares are shifted alike until the smaller is floor / 2. That is what lets
    a weight that has been pushed down for a long time come back.
    """

    even: float = 0.25

    def mobility(self, size: float, floor: float) -> float:
        return size + floor

    def change(self, weight: float, mobility: float, theta: float) -> float:
        return theta * (mobility + theta * self.even * weight)

    def keeps_total(self) -> bool:
        return False


@compiled
class Exponential(NamedTuple):
    """w = w₊ - w₋ with a fixed product, each multiplied by exp(±θ) or by 1 ± θ."""

    exact: bool
    normalised: bool

    def mobility(self, size: float, floor: float) -> float:
        return np.sqrt(size * size + floor * floor)

    def change(self, weight: float, mobility: float, theta: float) -> float:
        return theta * (mobility + self.exact * theta * (weight / 2 + theta * mobility * (1 / 6)))

    def keeps_total(self) -> bool:
        return self.normalised


@compiled
class Power(NamedTuple):
    """|w| = |θ|^(p-1), the p-norm link without its common factor."""

    p: float

    def mobility(self, size: float, floor: float) -> float:
        return power(size + floor, (self.p - 2) / (self.p - 1))

    def change(self, weight: float, mobility: float, theta: float) -> float:
        return theta * mobility

    def keeps_total(self) -> bool:
        return False
