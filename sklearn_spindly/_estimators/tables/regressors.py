"""The cross-validated regressors."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from ..._data.chunks.lazy import lazy_for_dask
from ..._data.chunks.readers import computed
from ..._families import Loss
from ..._families.huber import Huber
from ..._reduce.targets import Sample
from ..._search import huber
from ..._search.search import Result
from ..._validation.inputs import check_targets
from ..base import LinearRegressorMixin, parameters
from . import cv
from .targets import LOG_LINK, POWER, REGRESSION_LOSSES, check_offset, loss_of_values


class _Regressor(LinearRegressorMixin, cv.InterceptCV):
    def _targets(
        self, request: cv.Request, y: ArrayLike, offset: ArrayLike | None
    ) -> tuple[Sample, np.ndarray, np.ndarray | None]:
        """The sample, and its targets and offsets as [row, target]."""
        values = check_targets(y, request.X.shape[0])
        self._flat_y, matrix = values.ndim == 1, values.reshape(len(values), -1)
        known = check_offset(offset, len(matrix), matrix.shape[1])
        sample = self._sample(request, values, [matrix], known, False)
        return sample, matrix[sample.kept], None if known is None else known[sample.kept]

    def _means(self, scores: np.ndarray) -> np.ndarray:
        return scores

    @lazy_for_dask
    def predict(self, X: ArrayLike, offset: ArrayLike | None = None) -> np.ndarray:
        """Predict the means of the targets.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        offset : array-like of shape (n_samples,) or (n_samples, n_targets), default=None
            Required if `fit` had one.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets)
            The predictions.
        """
        means = self._means(self._scores(X, offset))
        return means.ravel() if self._flat_y else means

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """Compute R² of the predictions, whatever the loss.

        Parameters
        ----------
        X, y, sample_weight, offset : array-like
            As in `fit`.

        Returns
        -------
        float
            1 at best, and 0 for predicting the mean.
        """
        return r2_score(
            computed(y), computed(self.predict(X, offset)), sample_weight=computed(sample_weight)
        )


@cv.document
@parameters
class SpindlyRegressorCV(_Regressor):
    """A linear model for wide data that needs no tuning and no scaler.

    It does the job of `LassoCV`, `ElasticNetCV` and `RidgeCV`. In place of a penalty, it trains
    from zero weights and stops early. That gives a *path* of models, from simple to complex. A
    tiny *start* lets only a few weights grow, and a large one lets all grow alike, as in ridge.
    Cross-validation chooses the start, and the *time* at which to stop.

    For survival times use `SpindlyCoxCV`: here, a time and an event would be two targets. Several
    targets are fitted each on its own, and each attribute after `intercept_` that describes the
    fit is then a list with one entry for each target.

    Parameters
    ----------
    loss : {"squared_error", "huber", "poisson", "gamma", "tweedie"}, default="squared_error"
        "huber" resists outliers in y. The last three have a log link, for counts, positive amounts,
        and amounts that are often zero.
    power : float, default=1.5
        Of "tweedie", from 1 (Poisson) to 2 (gamma).
    {fit_intercept}
    {parameters}

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
        The weights, in the units of the data.
    intercept_ : float or ndarray of shape (n_targets,)
        The intercept.
    epsilon_ : float or None
        Huber's threshold in the units of y, about 1.35 times the usual held-out error.
    {attributes}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_spindly import SpindlyRegressorCV
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 2000))
    >>> y = 3 * X[:, 5] - 2 * X[:, 50] + X[:, 500] + 0.5 * rng.standard_normal(100)
    >>> SpindlyRegressorCV(selection="sparse").fit(X, y).selected_features_
    array([  5,  50, 500])
    """

    loss: str = "squared_error"
    power: float = 1.5

    _accepts: ClassVar[dict[str, tuple]] = {"loss": REGRESSION_LOSSES, "power": (POWER,)}

    def _losses(
        self, request: cv.Request, y: ArrayLike, offset: ArrayLike | None
    ) -> tuple[Sample, list[Loss]]:
        sample, values, known = self._targets(request, y, offset)
        offsets = [None] * values.shape[1] if known is None else known.T[..., None]
        self._fitted_loss, pairs = self.loss, zip(values.T[..., None], offsets, strict=True)
        return sample, [loss_of_values(self.loss, *pair, self.power) for pair in pairs]

    def _pose(
        self, request: cv.Request, y: ArrayLike, offset: ArrayLike | None
    ) -> tuple[Sample, Loss]:
        sample, (loss, *others) = self._losses(request, y, offset)
        if others:
            raise ValueError(
                "y has several targets, which SpindlyRegressorCV fits apart. For one list of "
                "features use MultiTaskSpindlyRegressorCV, or SpindlyCoxCV for survival times."
            )
        return sample, self._fit_huber(sample, loss)[1] if self.loss == "huber" else loss

    def _fit_checked(self, request: cv.Request, y: ArrayLike, offset: ArrayLike | None) -> None:
        sample, losses = self._losses(request, y, offset)
        if self.loss == "huber":
            found = [self._fit_huber(sample, loss) for loss in losses]
            fits = [self._attributes(each) | {"epsilon_": loss.threshold} for each, loss in found]
        else:
            fits = [
                self._attributes(each) | {"epsilon_": None} for each in self._search(sample, losses)
            ]
        coef, intercepts = (
            np.concatenate([fit.pop(name) for fit in fits]) for name in ("coef_", "intercept_")
        )
        self._set_weights(coef, intercepts)
        for name in fits[0]:
            setattr(self, name, self._in_shape_of_y([fit[name] for fit in fits]))

    def _fit_huber(self, sample: Sample, loss: Loss) -> tuple[Result, Huber]:
        searches = len(self._free) < self.n_features_in_
        return huber.fit_in_rounds(
            sample, loss.targets[0], self._search, self._has_intercept(), searches
        )

    def _means(self, scores: np.ndarray) -> np.ndarray:
        if self._fitted_loss not in LOG_LINK:
            return scores
        if scores.max() > 709:
            raise ValueError("X or offset holds values so large that the predictions overflow.")
        return np.exp(scores)

    def _error_name(self) -> str:
        names = {"squared_error": "mean squared error", "huber": "Huber loss"}
        return names.get(self._fitted_loss, "mean deviance")

    def _migrate(self, state: dict[str, Any]) -> None:
        super()._migrate(state)
        state.update(loss="squared_error", power=1.5, _fitted_loss="squared_error", epsilon_=None)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss in LOG_LINK
        return tags


@cv.document
@parameters
class MultiTaskSpindlyRegressorCV(_Regressor):
    """Several targets from one set of features, with no tuning and no scaler.

    A feature's weights for all targets enter together, so the targets help one another to find
    their features. Each target counts alike, whatever its units, and `cv_errors_` is the mean of
    their errors over their variances.

    Parameters
    ----------
    {fit_intercept}
    {parameters}

    Attributes
    ----------
    coef_ : ndarray of shape (n_targets, n_features), or (n_features,) if y was a vector
        The weights, in the units of the data.
    intercept_ : ndarray of shape (n_targets,), or float
        The intercepts.
    {attributes}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_spindly import MultiTaskSpindlyRegressorCV
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((50, 500))
    >>> Y = X[:, :3] @ rng.standard_normal((3, 10)) + rng.standard_normal((50, 10))
    >>> model = MultiTaskSpindlyRegressorCV(selection="sparse").fit(X, Y)
    >>> sorted(model.selected_features_.tolist())
    [0, 1, 2]
    """

    independent_targets: ClassVar[bool] = False

    def _pose(
        self, request: cv.Request, y: ArrayLike, offset: ArrayLike | None
    ) -> tuple[Sample, Loss]:
        sample, values, known = self._targets(request, y, offset)
        return sample, loss_of_values("squared_error", values, known, 0)

    def _fit_checked(self, request: cv.Request, y: ArrayLike, offset: ArrayLike | None) -> None:
        super()._fit_checked(request, y, offset)
        self._set_weights(self.coef_, self.intercept_)

    def _error_name(self) -> str:
        return "mean squared error"
