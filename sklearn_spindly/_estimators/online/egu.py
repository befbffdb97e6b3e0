"""Unnormalised exponentiated gradient."""

from typing import ClassVar

from ..._online.rules import Rule
from ..._online.rules.egu import ApproximatedEGU, PositiveEGU, SignedEGU
from ..._online.steps.geometries import Exponential
from ..base import fill_docstring, parameters
from . import multiplicative
from .multiplicative import Multiplicative
from .regressor import OnlineRegressor, document


@fill_docstring(start=multiplicative.PARAMETERS)
@document
@parameters
class EGURegressor(Multiplicative, OnlineRegressor):
    """Unnormalised exponentiated gradient (EGU): online regression that multiplies its weights.

    Each weight is a difference w₊ − w₋ of two positive parts. A step at rate η is
    w± ← w±·exp(∓2ηδx), where δ is the prediction less the target.

    It agrees with `SpindlyRegressor` to first order at the same rate. On ±1 data a safe fixed
    rate is 1/6, half the spindly network's.

    Parameters
    ----------
    {start}
    approximate : bool, default=False
        Multiply by 1 ∓ 2ηδx in place of the exponential.
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> from sklearn_spindly import EGURegressor
    >>> egu = EGURegressor(learning_rate=0.25, positive=True, fit_intercept=False)
    >>> egu.partial_fit([[1, -1, 1, -1], [1, 1, -1, -1]], [1, -1]).coef_.round(3)
    array([0.25 , 0.092, 0.68 , 0.25 ])
    """

    approximate: bool = False

    _accepts: ClassVar[dict[str, tuple]] = {"approximate": (bool,)}
    _structure: ClassVar[tuple[str, ...]] = (*Multiplicative._structure, "approximate")

    def _geometry(self) -> Exponential:
        return Exponential(exact=not self.approximate, normalised=False)

    def _rule(self, n_features: int, seed: int) -> Rule:
        start = self._start_per_part(n_features)
        if self.approximate:
            return ApproximatedEGU(start, 0.0 if self.positive else start)
        return (PositiveEGU if self.positive else SignedEGU)(start)
