"""Half the Tweedie deviance under a log link, from Poisson's at power 1 to the gamma's at 2."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import d2_tweedie_score

from .._jit.elementary import clip, exp, log
from .._solver.loss import Pointwise
from .._validation.inputs import check_targets
from .family import Family, Outcomes, Units

LARGEST_SCORE = 300.0  # the squares of the means must not overflow


class Tweedie(Pointwise):
    power: float

    def at(self, score: float, target: float) -> tuple[float, float, float]:
        below, above = 1 - self.power, 2 - self.power
        level = log(target + 1e-300)
        gap = score - level  # the logarithm of the mean over the target
        fitted = exp(clip(above * score, -600.0, LARGEST_SCORE))
        observed = target * exp(clip(below * score, -600.0, LARGEST_SCORE))
        saturated = exp(above * level) if target > 0 else 0.0
        first = (fitted - saturated) / above if above > 0 else gap
        second = (observed - saturated) / below if below < 0 else target * gap
        return max(first - second, 0.0), fitted - observed, above * fitted - below * observed


class TweedieFamily(Family):
    names = "poisson", "gamma", "tweedie"
    error_name = "mean deviance"
    positive_only = True
    first_progress = 1e-2  # claims are mostly noise

    @property
    def fitted_power(self) -> float:
        return {"poisson": 1.0, "gamma": 2.0}.get(self.name, self.power)

    def read(self, y: ArrayLike, weights: np.ndarray) -> tuple[Self, np.ndarray, np.ndarray]:
        values = super().read(y, weights)[1]
        least = (counted := values[weights > 0]).min()
        if least < 0 or (self.fitted_power == 2 and least == 0) or not counted.any(axis=0).all():
            rule = "positive" if self.fitted_power == 2 else "non-negative, and not all zero,"
            raise ValueError(
                f'y must be {rule} under loss="{self.name}"; its least value is {least:g}.'
            )
        return self, values, weights

    def absorb(self, rows: Outcomes) -> Outcomes:
        """An amount with an offset is a rate with a weight."""
        if rows.offset is None:
            return rows
        if (largest := np.abs(rows.offset).max()) > LARGEST_SCORE / 2:
            raise ValueError(
                f'An offset under loss="{self.name}" is the logarithm of an exposure, and cannot '
                f"be as large as {largest:g}."
            )
        weights = rows.weights * np.exp((2 - self.fitted_power) * rows.offset[:, 0])
        return Outcomes(
            rows.y * np.exp(-rows.offset), weights, None, None, rows.counts, rows.weights
        )

    def units(self, rows: Outcomes, centred: bool) -> Units:
        size = float(rows.shares @ rows.y[:, 0]) or 1.0 if centred else 1.0
        growth = 1 if rows.given_weights is None else rows.weights.sum() / rows.given_weights.sum()
        of_loss = growth * size ** (2 - self.fitted_power)
        return Units(np.array([math.log(size)]), np.ones(1), of_loss)

    def loss(self, rows: Outcomes, units: Units) -> Tweedie:
        return Tweedie.of(rows.y * np.exp(-units.origin), None, self.fitted_power)

    def means(self, scores: np.ndarray) -> np.ndarray:
        if scores.max() > 709:
            raise ValueError("X or offset holds values so large that the predictions overflow.")
        return np.exp(scores)

    def explained(self, y: ArrayLike, means: np.ndarray, weights: ArrayLike | None) -> float:
        """The share of the deviance, averaged over the targets."""
        targets = check_targets(y, len(means)).reshape(means.shape).T
        pairs = zip(targets, means.T.clip(1e-300), strict=True)
        options = {"sample_weight": weights, "power": self.fitted_power}
        return float(np.mean([d2_tweedie_score(*pair, **options) for pair in pairs]))
