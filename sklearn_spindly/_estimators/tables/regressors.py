"""The cross-validated regressors."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from ..._data.chunks.lazy import lazy_for_dask
from ..._data.dataset import Dataset, Given
from ..._families import FAMILIES, Family, Outcomes, family_named, names_for
from ..._search.model import Model
from ..._validation.params import POSITIVE, Range, check_param
from ..base import LinearRegressorMixin, parameters
from . import cv
from .attributes import attributes_of

POWER = Range(1, 2)


class _Regressor(LinearRegressorMixin, cv.InterceptCV):
    _default_loss: ClassVar[str] = "squared_error"

    def _keep(self, models: list[Model]) -> None:
        family, y = models[0].data.family, models[0].data.given.y
        self._flat_y, self._fitted_power = np.asarray(y).ndim == 1, family.power

    def _fitted_family(self) -> Family:
        return family_named(self._fitted_loss, self._fitted_power)

    def _migrate(self, state: dict[str, Any], saved_format: int) -> None:
        super()._migrate(state, saved_format)
        state["_fitted_power"] = state["power"] if state["_fitted_loss"] == "tweedie" else 1.5

    @lazy_for_dask
    @cv.with_offset(LinearRegressorMixin.predict)
    def predict(self, X: ArrayLike, offset: ArrayLike | None = None) -> np.ndarray:
        scores = self._scores(X, offset)
        means = self._fitted_family().means(scores)
        return means.ravel() if self._flat_y else means

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """Compute R² or, under a log link, the share of the deviance that is explained.

        Parameters
        ----------
        X, y, sample_weight, offset : array-like
            As in `fit`.

        Returns
        -------
        float
            1 at best, and 0 for predicting the mean.
        """
        scores, given = self._scored(X, Given(y, sample_weight, offset))
        family = self._fitted_family()
        return family.explained(given.y, family.means(scores), given.sample_weight)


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
    epsilon : "auto" or float, default="auto"
        Of "huber": the error, in the units of y, from which the loss grows only linearly. "auto" is
        about 1.35 times the usual held-out error.
    {fit_intercept}
    {parameters}

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
        The weights, in the units of the data.
    intercept_ : float or ndarray of shape (n_targets,)
        The intercept.
    epsilon_ : float or None
        Huber's threshold, in the units of y.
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
    epsilon: str | float = "auto"

    _accepts: ClassVar[dict[str, tuple]] = {"power": (POWER,), "epsilon": ("auto", POSITIVE)}

    def _family(self) -> Family:
        check_param("loss", self.loss, *names_for("numbers"))
        return family_named(self.loss, self.power, self.epsilon)

    def _targets(self, data: Dataset) -> list[Outcomes]:
        return data.targets()

    def _keep(self, models: list[Model]) -> None:
        super()._keep(models)
        fits = [attributes_of(m) | {"epsilon_": m.choice.target.family.epsilon} for m in models]
        self._set_weights(
            *(np.concatenate([fit.pop(name) for fit in fits]) for name in ("coef_", "intercept_"))
        )
        for name in fits[0]:
            setattr(self, name, self._in_shape_of_y([fit[name] for fit in fits]))

    def _migrate(self, state: dict[str, Any], saved_format: int) -> None:
        if saved_format == 1:
            state.update(loss="squared_error", power=1.5, epsilon_=None)
        state["epsilon"] = "auto"
        super()._migrate(state, saved_format)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = FAMILIES.get(str(self.loss), Family).positive_only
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

    def _keep(self, models: list[Model]) -> None:
        super()._keep(models)
        self.__dict__.update(attributes_of(models[0]))
        self._set_weights(self.coef_, self.intercept_)
