"""What the learners with a scale for each column share under learning_rate="auto"."""

import math
from typing import Any, ClassVar

import numpy as np

from .._core.steppers.adaptive import Adaptive
from .._core.steppers.column_scales import COUNT
from .._core.stopping import Schedule
from .._params import POSITIVE
from .base import parameters
from .online import OnlineEstimator

PARAMETERS = """
positive : bool, default=False
    Keep the weights non-negative, as the papers do.
init_scale : "auto" or float, default="auto"
    The total starting weight, shared equally by the columns. Small values favour a few large
    weights and large values many small ones. "auto" is 1, the papers' start, except that
    under learning_rate="auto" `fit` lowers it when there are fewer rows than non-zeros in a
    row, since only a sparse answer can then be learned.
"""


class ColumnScaled(OnlineEstimator):
    def _geometry(self, n_features: int) -> Any:
        raise NotImplementedError

    def _adaptive(self, n_features: int) -> Adaptive | None:
        return Adaptive(
            geometry=self._geometry(n_features),
            fit_intercept=bool(self.fit_intercept),
            window=self._window,
            lowest=0.0 if getattr(self, "positive", False) else -math.inf,
            floor=self._total_start(),
            regression=self._loss().is_regression(),
        )

    def _total_start(self) -> float:
        scale = getattr(self, "init_scale", "auto")
        return 1.0 if scale == "auto" else float(scale)

    def _after_survey(self, X: Any, y: Any, order: Any, weights: Any, schedule: Schedule) -> None:
        learner = self._learner
        if not isinstance(learner.stepper, Adaptive):
            return
        if getattr(self, "init_scale", "auto") == "auto":
            tally = learner.tallies[0]
            shortage = min(tally["rows"] / max(tally["row_size"], 1.0), 1.0)
            learner.stepper = learner.stepper._replace(floor=float(shortage**2))
        guarded = self.early_stopping == "auto" and self.tol is not None
        if guarded and 60 <= len(order) < 20 * np.count_nonzero(learner.table[COUNT]):
            order, n_held = self._split(order, y, max(schedule.seed, 0), 0.25)
            trial = learner.copy()
            self._train(trial, X, y, order, weights, schedule._replace(n_held=n_held, trial=True))
            learner.heads["epoch_limit"] = trial.heads["epoch_limit"]


@parameters
class Multiplicative(ColumnScaled):
    positive: bool = False
    init_scale: float | str = "auto"

    _accepts: ClassVar[dict[str, tuple]] = {"positive": (bool,), "init_scale": ("auto", POSITIVE)}
    _structure: ClassVar[tuple[str, ...]] = (*ColumnScaled._structure, "positive", "init_scale")

    def _start_per_part(self, n_features: int) -> float:
        """The starting weight of each positive or negative part."""
        return self._total_start() / (n_features * (1 if self.positive else 2))
