"""Exponentiated gradient with a normalised total."""

import warnings
from collections.abc import Callable
from typing import Any, ClassVar, cast

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..._data.chunks.shards import Shards
from ..._online.rules.eg import ExponentiatedGradient
from ..._online.steps import Layout, Step
from ..._online.steps.column_scaled import ColumnScaled
from ..._online.steps.geometries import Exponential
from ..._validation.params import POSITIVE
from ..base import parameters
from .multiplicative import ColumnScaledEstimator
from .regressor import OnlineRegressor, document


@document
@parameters
class EGRegressor(ColumnScaledEstimator, OnlineRegressor):
    """Exponentiated gradient: EGU's step, then all parts rescaled to a total of `radius`.

    This is EG±, whose weights stay in an L1 ball, or EG on a simplex with `positive=True`.

    Parameters
    ----------
    positive : bool, default=False
        Keep the weights non-negative and summing to `radius`.
    radius : "auto" or float, default="auto"
        The total weight, in the units of the data. Under learning_rate="auto", "auto" starts
        with the weight that would explain the target, and doubles it whenever three quarters
        are in use. At a fixed rate it is the papers' 1, with a warning if that holds the fit back.
    {parameters}

    Attributes
    ----------
    radius_ : float or ndarray of shape (n_targets,)
        The total of the positive and negative parts. The sizes of the weights sum to no more.
    {attributes}

    Examples
    --------
    >>> from sklearn_spindly import EGRegressor
    >>> eg = EGRegressor(learning_rate=0.25, positive=True, radius=1, fit_intercept=False)
    >>> eg.partial_fit([[1, -1, 1, -1], [1, 1, -1, -1]], [1, -1]).coef_.round(3)
    array([0.197, 0.072, 0.534, 0.197])
    """

    positive: bool = False
    radius: float | str = "auto"

    _accepts: ClassVar[dict[str, tuple]] = {"positive": (bool,), "radius": ("auto", POSITIVE)}
    _structure: ClassVar[tuple[str, ...]] = (
        *ColumnScaledEstimator._structure,
        "positive",
        "radius",
    )

    def _automatic_step(self, layout: Layout, seed: int) -> Callable[[], Step]:
        if self.radius != "auto":
            return super()._automatic_step(layout, seed)
        return self._column_scaled(layout, Exponential(exact=True, normalised=True), self.positive)

    @property
    def radius_(self) -> float | np.ndarray:
        """The total weight."""
        step, params = self._fitted_learner().step, self._memory["params"]
        if params["radius"] == params["learning_rate"] == "auto":
            return self._in_shape_of_y(cast(ColumnScaled, step).radii())
        return self._in_shape_of_y(np.full(len(step.heads), _fixed_radius(params["radius"])))

    def _rule(self, n_features: int, seed: int) -> ExponentiatedGradient:
        return ExponentiatedGradient(_fixed_radius(self.radius), not self.positive)

    def _run_epochs(self, X: Any, y: np.ndarray, order: np.ndarray, *args: Any) -> None:
        super()._run_epochs(X, y, order, *args)
        if self.radius != "auto" or self._is_auto:
            return
        # The radius binds if stretching the fitted weights would remove much of the error.
        linear = self._learner.linear()
        scores = X.map(self._finite_scores) if isinstance(X, Shards) else linear.scores(X)[0]
        fitted, targets = scores[order] - linear.intercepts, y[order]
        if self.fit_intercept:
            fitted, targets = fitted - fitted.mean(axis=0), targets - targets.mean(axis=0)
        on_boundary = np.abs(linear.weights).sum(axis=1) > 0.99
        wants_more = (fitted * targets).sum(axis=0) > 1.1 * (fitted**2).sum(axis=0)
        converged = self.n_iter_ > 1 or not self.positive  # a simplex is all boundary
        if converged and np.any(on_boundary & wants_more):
            warnings.warn(
                "At a fixed rate the default radius is 1, which is too small for these targets. "
                'Raise radius, or use learning_rate="auto".',
                ConvergenceWarning,
                stacklevel=3,
            )


def _fixed_radius(radius: float | str) -> float:
    return 1.0 if radius == "auto" else float(radius)
