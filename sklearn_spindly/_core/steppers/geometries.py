"""How a weight's own size sets the size of its automatic step.

Each learner is mirror descent, w = f(θ), and its mobility is dw/dθ. `floor` is the mobility of a
zero weight and `unit` the weight that would explain the whole target.
"""

from typing import NamedTuple

from ..elementary import power
from ..jit import compiled


@compiled
class Multiplicative(NamedTuple):
    """w = w₊ - w₋, rebalanced after each step so that the smaller part is floor / 2.

    The parts are multiplied by 1 ± θ + even θ² ± odd θ³. Rebalancing is what lets a weight that
    has been pushed down for a long time come back.
    """

    even: float
    odd: float

    def mobility(self, size: float, floor: float, unit: float) -> float:
        return size + floor

    def change(self, weight: float, mobility: float, theta: float) -> float:
        return theta * (mobility + theta * (self.even * weight + self.odd * theta * mobility))


SPINDLY = Multiplicative(1 / 4, 0.0)  # (1 ± θ/2)²
EXPONENTIAL = Multiplicative(1 / 2, 1 / 6)
FIRST_ORDER = Multiplicative(0.0, 0.0)


@compiled
class Power(NamedTuple):
    """|w| = |θ|^(p-1), the p-norm link without its common factor."""

    p: float

    def mobility(self, size: float, floor: float, unit: float) -> float:
        return unit * power((size + floor) / (unit + 1e-300), (self.p - 2) / (self.p - 1))

    def change(self, weight: float, mobility: float, theta: float) -> float:
        return theta * mobility
