"""Half the squared error. Several targets in one loss share their features."""

from .._solver.loss import Pointwise
from .family import Family, Outcomes, Units


class Squared(Pointwise):
    def at(self, score: float, target: float) -> tuple[float, float, float]:
        return 0.5 * (score - target) ** 2, score - target, 1.0


class SquaredFamily(Family):
    names = ("squared_error",)
    error_name = "mean squared error"
    is_quadratic = True

    def loss(self, rows: Outcomes, units: Units) -> Squared:
        return Squared.of((rows.y - units.origin) / units.scale, None)
