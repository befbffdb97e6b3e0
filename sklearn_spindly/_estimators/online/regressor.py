"""What the online regressors share: losses, clipping and several targets."""

import math
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ..._online.losses import Huber
from ..._online.tuning import HUBER_THRESHOLD
from ..._validation.inputs import as_matrix, check_finite, check_targets
from ..._validation.params import POSITIVE, Range, check_param
from ..base import LinearRegressorMixin, draw_seed, fill_docstring, parameters
from . import model, training

_PARAMETERS = """\
loss : {"squared_error", "huber"}, default="squared_error"
    The loss. Huber's is linear in errors beyond `epsilon`, so outliers in y pull less.
epsilon : "auto" or float, default="auto"
    Huber's threshold, in the units of y. "auto" follows the size of the errors under
    learning_rate="auto", and is 0.1 at a fixed rate.
clip : (low, high) or None, default=None
    Clip predictions, in training and in `predict`. Either end may be None. With `average`,
    the prediction of the averaged weights is clipped.
"""

document = fill_docstring(parameters=model.PARAMETERS + _PARAMETERS, attributes=model.ATTRIBUTES)


@parameters
class OnlineRegressor(LinearRegressorMixin, training.OnlineEstimator):
    loss: str = "squared_error"
    epsilon: float | str = "auto"
    clip: tuple[float | None, float | None] | None = None

    _accepts: ClassVar[dict[str, tuple]] = {
        "loss": ("squared_error", "huber"),
        "epsilon": ("auto", POSITIVE),
        "clip": (None, tuple, list),
    }

    def _check_params(self) -> None:
        super()._check_params()
        if self.clip is not None:
            for end in self.clip:
                if end not in (math.inf, -math.inf):
                    check_param("Each end of clip", end, None, Range())
            if len(self.clip) != 2 or (loss := self._loss()).low >= loss.high:
                raise ValueError(f"clip must be (low, high) with low < high; got {self.clip!r}.")

    def _loss(self) -> Huber:
        low, high = self.clip or (None, None)
        ends = -math.inf if low is None else float(low), math.inf if high is None else float(high)
        if self.loss == "squared_error":
            return Huber(math.inf, False, *ends)
        if self.epsilon == "auto":
            return (
                Huber(HUBER_THRESHOLD, True, *ends) if self._is_auto else Huber(0.1, False, *ends)
            )
        return Huber(float(self.epsilon), False, *ends)

    def _encode(self, y: Any, n_rows: int, weights: Any, first: bool) -> tuple[np.ndarray, Any]:
        y = check_targets(y, n_rows)
        flat = y.ndim == 1
        if flat:
            y = y[:, None]
        if first:
            self._flat_y = flat
        elif y.shape[1] != len(self._learner.step.heads):
            raise ValueError(
                f"y has {y.shape[1]} targets, but this model has {len(self._learner.step.heads)}."
            )
        return y, weights

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from each row once, in order. How rows are split into calls makes no difference.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows; there may be none.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. Rows of weight 0 are left out.

        Returns
        -------
        self : object
            The updated estimator.
        """
        self._partial_fit(X, y, sample_weight)
        return self

    def _take_shape_of(self, coef: ArrayLike) -> None:
        self._flat_y = np.ndim(coef) == 1

    def predict_untrained(self, X: ArrayLike) -> np.ndarray:
        """Predict with the starting weights: the point k = 0 of a loss curve. Needs no fit.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions, which are the same for every target.
        """
        self._check_params()
        X = as_matrix(X)
        check_finite(X)
        seed = draw_seed(self.random_state)
        learner = self._new_learner((1, X.shape[1]), True, seed)
        return learner.scores(X)[0].ravel()
