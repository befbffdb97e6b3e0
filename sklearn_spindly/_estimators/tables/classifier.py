"""The cross-validated classifier."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..._data.chunks.lazy import lazy_for_dask
from ..._data.dataset import Given
from ..._families import Family, family_named
from ..._search.model import Model
from ..base import parameters
from ..classification import LinearClassifierMixin
from . import cv


@cv.document
@parameters
class SpindlyClassifierCV(LinearClassifierMixin, cv.InterceptCV):
    """Logistic or softmax regression for wide data that needs no tuning and no scaler.

    It does the job of `LogisticRegressionCV`, for anything from an L1 to an L2 penalty. In place of
    a penalty, it trains from zero weights and stops early. That gives a *path* of models, from
    simple to complex. A tiny *start* lets only a few weights grow, and a large one lets all grow
    alike. Cross-validation of the log loss chooses the start, and the *time* at which to stop.

    Parameters
    ----------
    {fit_intercept}
    {parameters}
    {class_weight}

    Attributes
    ----------
    {classes}
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights, in the units of the data.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The intercepts.
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn_spindly import SpindlyClassifierCV
    >>> X, y = load_wine(return_X_y=True)
    >>> SpindlyClassifierCV().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.94
    True
    """

    class_weight: dict | str | None = None

    _default_loss: ClassVar[str] = "log_loss"
    _accepts: ClassVar[dict[str, tuple]] = {"class_weight": (None, "balanced", dict)}

    def _family(self) -> Family:
        return family_named(self._default_loss, class_weight=self.class_weight)

    def _keep(self, models: list[Model]) -> None:
        super()._keep(models)
        self.__dict__["classes_"] = models[0].data.family.classes

    @lazy_for_dask
    @cv.with_offset(LinearClassifierMixin.decision_function)
    def decision_function(self, X: ArrayLike, offset: ArrayLike | None = None) -> np.ndarray:
        return self._decision_function(self._scores(X, offset))

    @lazy_for_dask
    @cv.with_offset(LinearClassifierMixin.predict)
    def predict(self, X: ArrayLike, offset: ArrayLike | None = None) -> np.ndarray:
        return self._predict(self._scores(X, offset))

    @lazy_for_dask
    @cv.with_offset(LinearClassifierMixin.predict_log_proba)
    def predict_log_proba(self, X: ArrayLike, offset: ArrayLike | None = None) -> np.ndarray:
        return self._predict_log_proba(self._scores(X, offset))

    @lazy_for_dask
    @cv.with_offset(LinearClassifierMixin.predict_proba)
    def predict_proba(self, X: ArrayLike, offset: ArrayLike | None = None) -> np.ndarray:
        return self._predict_proba(self._scores(X, offset))

    @cv.with_offset(LinearClassifierMixin.score)
    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        return self._accuracy(*self._scored(X, Given(y, sample_weight, offset)))
