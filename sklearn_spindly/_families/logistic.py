"""The log loss of two classes. The targets are 0 and 1."""

import numpy as np
from scipy import special

from .._jit.elementary import exp, log
from . import Pointwise


class Logistic(Pointwise):
    converged_at = 1e-4  # separable classes never reach 0

    def constant_scores(self, shares: np.ndarray) -> np.ndarray:
        return special.logit((self.targets @ shares).clip(1e-12, 1 - 1e-12))

    def at(self, score: float, target: float) -> tuple[float, float, float]:
        odds = exp(-abs(score))
        likelier = 1 / (1 + odds)
        probability = likelier if score > 0 else odds * likelier
        loss = (score if score > 0 else 0.0) - target * score - log(likelier)
        return loss, probability - target, odds * likelier * likelier
