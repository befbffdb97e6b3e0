"""What a fall in the mean loss is worth, as a log-likelihood.

Weights may be counts, precisions, exposures or survey weights, so their number says nothing. The
scale is set instead by the spread of the weighted residuals, such that a useless column gains half
a nat by chance.
"""

import math
from typing import NamedTuple

import numpy as np

from .._reduce.design import Target
from .._solver.loss import CURVATURE, LOSS

EXACT = 1e-12  # a loss this small, in standard units, is rounding


class Evidence(NamedTuple):
    weight: float = 0.0
    is_logarithmic: bool = False  # since the size of the noise falls with the loss

    @classmethod
    def of(cls, target: Target, scores: np.ndarray | None = None) -> "Evidence":
        """From the residuals at scores [output, row], or of the untrained model."""
        data, shares, family = target.design.data, target.design.folds.scored, target.family
        scores = np.zeros(target.loss.targets.shape) if scores is None else scores
        _, slopes, totals = target.loss.evaluated(scores, shares)
        if data.rows.counts is None:
            spread = sum(np.sum(np.bincount(data.units, each) ** 2) for each in slopes)
        else:
            spread = np.sum(slopes**2 / data.rows.counts)
        if family.has_dispersion:
            expected = totals[CURVATURE].sum() * totals[LOSS, 0]
        else:
            expected = np.sum(slopes**2 / (shares + 1e-300))
        return cls(float(expected / (spread + 1e-300)), family.has_dispersion)

    def nats(self, loss: float) -> float:
        """Minus the log-likelihood of all rows, up to a constant."""
        return self.weight * (math.log(loss + EXACT) if self.is_logarithmic else loss)

    def nats_per_loss(self, loss: float) -> float:
        return self.weight / (loss + EXACT) if self.is_logarithmic else self.weight
