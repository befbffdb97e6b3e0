"""The p-norm algorithm."""

import math
from collections.abc import Callable
from typing import ClassVar

from ..._online.rules.pnorm import PNorm
from ..._online.steps import Layout, Step
from ..._online.steps.geometries import Power
from ..._validation.params import Range
from ..base import parameters
from .multiplicative import ColumnScaledEstimator
from .regressor import OnlineRegressor, document


@document
@parameters
class PNormRegressor(ColumnScaledEstimator, OnlineRegressor):
    """The p-norm algorithm: θ ← θ − ηδx and w = sign(θ)·abs(θ)^(p−1) / ‖θ‖ₚ^(p−2).

    It is gradient descent at p = 2 and behaves like EG± at p = 2 ln d. Under
    learning_rate="auto" the same link sets each weight's step, on a scale for each column.

    Parameters
    ----------
    p : "auto" or float, default="auto"
        The norm, from 2 to 50. "auto" is max(2, 2 ln n_features).
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> from sklearn_spindly import PNormRegressor
    >>> model = PNormRegressor(p=4, learning_rate=0.25, fit_intercept=False)
    >>> model.partial_fit([[1, 2]], [1]).coef_.round(3)
    array([0.061, 0.485])
    """

    p: float | str = "auto"

    _accepts: ClassVar[dict[str, tuple]] = {"p": ("auto", Range(2, 50))}
    _structure: ClassVar[tuple[str, ...]] = (*ColumnScaledEstimator._structure, "p")

    def _p(self, n_features: int) -> float:
        return max(2.0, 2 * math.log(n_features)) if self.p == "auto" else float(self.p)

    def _automatic_step(self, layout: Layout, seed: int) -> Callable[[], Step]:
        return self._column_scaled(layout, Power(self._p(layout.n_features)))

    def _rule(self, n_features: int, seed: int) -> PNorm:
        return PNorm(self._p(n_features))
