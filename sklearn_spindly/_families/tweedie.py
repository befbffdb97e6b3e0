"""Half the Tweedie deviance under a log link, from Poisson's at power 1 to the gamma's at 2."""

import math
from typing import Self

import numpy as np
from scipy import special

from .._jit.compiler import remote
from .._jit.elementary import clip, exp, log
from .._jit.memory import padded, zeros
from . import Pointwise, Units

LARGEST_SCORE = 300.0  # the squares of the means must not overflow


class Tweedie(Pointwise):
    power: float
    inflation: float  # Pearson's statistic over the deviance, which understates rare counts

    exponential = True
    first_progress = 1e-2  # claims are mostly noise

    def at(self, score: float, target: float) -> tuple[float, float, float]:
        below, above, score = (
            1 - self.power,
            2 - self.power,
            clip(score, -LARGEST_SCORE, LARGEST_SCORE),
        )
        gap = score - log(target + 1e-300)  # the logarithm of the mean over the target
        fitted, observed = exp(above * score), target * exp(below * score)
        saturated = exp(above * (score - gap)) if target > 0 else 0.0
        first = (fitted - saturated) / above if above > 0 else gap
        second = (observed - saturated) / below if below < 0 else target * gap
        return max(first - second, 0.0), fitted - observed, above * fitted - below * observed

    def standardised(self, shares: np.ndarray, centred: bool) -> tuple[Self, Units]:
        """With an intercept, the targets and the offsets each get a mean of 1."""
        size, shift = 1.0, 0.0
        if centred:
            size = float(shares @ self.targets[0])
            shift = float(special.logsumexp(self.offset[0], b=shares)) if self.offset.size else 0.0
        targets, offset = self.targets / size, self.offset - shift
        means = (
            np.exp(offset[0].clip(-LARGEST_SCORE / 2, LARGEST_SCORE / 2))
            if offset.size
            else np.ones(len(shares))
        )
        pearson = shares @ ((targets[0] - means) ** 2 / means**self.power)
        totals, lone = (
            zeros(3, 1),
            self.replace(targets=targets).weighted(*[padded(shares[None])] * 2),
        )
        remote(lone).evaluate_rows(padded(np.log(means)[None]), np.empty_like(lone.weights), totals)
        deviance = 2 * totals[0, 0]
        scaled = self.replace(
            targets=targets, offset=offset, inflation=max(pearson / (deviance + 1e-30), 1.0)
        )
        return scaled, Units(
            np.array([math.log(size) - shift]), np.ones(1), 2 * size ** (2 - self.power)
        )

    def surprise(self, loss: float) -> float:
        return self.log_of(loss) / (2 * self.inflation)
