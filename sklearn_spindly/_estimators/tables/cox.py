"""Cox regression for survival times."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from ..._data.chunks.lazy import lazy_for_dask
from ..._data.dataset import Given
from ..._families.cox import EVENT, TIME, check_survival
from ..._families.survival import StepFunction, concordance, log_baseline_hazard
from ..._validation.inputs import check_weights
from ..._validation.labels import check_labels
from ..._validation.params import check_memory
from ..base import parameters
from . import cv
from .attributes import attributes_of


@cv.document
@parameters
class SpindlyCoxCV(cv.FlowCV):
    """Cox's proportional hazards model for wide data, with no tuning and no scaler.

    It takes right-censored times, handles ties by Efron's rule, and works with scikit-survival's
    targets and metrics. Like `SpindlyRegressorCV`, it stops training early in place of a penalty.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The log hazard ratios, in the units of the data.
    intercept_ : float
        It makes the mean training risk 0, and has no other meaning.
    unique_times_ : ndarray of shape (n_times,)
        The distinct training times.
    strata_ : ndarray of shape (n_strata,) or None
        The labels of the strata, if there were any.
    {attributes}

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from sklearn_spindly import SpindlyCoxCV
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((200, 500))
    >>> time = rng.exponential(np.exp(X[:, 9] - X[:, 3]))
    >>> y = pd.DataFrame({"event": time < 3, "time": time.clip(max=3)})
    >>> sorted(SpindlyCoxCV(max_features=2).fit(X, y).selected_features_.tolist())
    [3, 9]
    """

    _default_loss: ClassVar[str] = "cox"

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        **params: ArrayLike,
    ) -> Self:
        """Choose the start and the time by cross-validation, and fit them on all rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows, in any units.
        y : data frame or structured array of shape (n_samples,)
            A frame with the columns "event" and "time", or scikit-survival's array.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. Rows of weight 0 are left out.
        offset : array-like of shape (n_samples,), default=None
            A known part of each row's log hazard.
        strata : array-like of shape (n_samples,), default=None
            Labels. Each stratum has its own baseline hazard.
        **params : dict
            Metadata for the splitter, such as `groups`.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with self._all_or_nothing():
            [model] = self._fit(X, Given(y, sample_weight, offset, strata, params))
            self.__dict__.update(attributes_of(model))
            self.coef_, self.strata_, rows = self.coef_[0], model.data.strata, model.data.rows
            scores = model.scores()[0] - model.intercepts[-1]
            self.intercept_ = -float(np.average(scores, weights=rows.weights))
            scores += self.intercept_ + (0 if rows.offset is None else rows.offset[:, 0])
            self.unique_times_, places = np.unique(rows.y[:, TIME], return_inverse=True)
            codes = np.zeros(len(places), int) if rows.strata is None else rows.strata
            columns = (rows.y[:, EVENT], places, scores, rows.weights)
            n_times = len(self.unique_times_)
            self._log_baselines = np.array(
                [
                    log_baseline_hazard(*(each[codes == code] for each in columns), n_times)
                    for code in range(codes.max() + 1)
                ]
            )
        return self

    @lazy_for_dask
    def predict(self, X: ArrayLike, offset: ArrayLike | None = None) -> np.ndarray:
        """Predict the risks: log hazard ratios, higher for an earlier event.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        offset : array-like of shape (n_samples,), default=None
            Required if `fit` had one.

        Returns
        -------
        ndarray of shape (n_samples,)
            The risks.
        """
        return self._scores(X, offset).ravel()

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> float:
        """Compute Harrell's concordance: the share of comparable pairs in the right order.

        Parameters
        ----------
        X, y, sample_weight, offset, strata : array-like
            As in `fit`. With strata, only pairs within a stratum count.

        Returns
        -------
        float
            0.5 for guessing, and 1 at best.
        """
        risks, given = self._scored(X, Given(y, sample_weight, offset, strata))
        weights, n = check_weights(given.sample_weight, len(risks)), len(risks)
        events, times = check_survival(given.y, n).T
        labels = np.zeros(n) if strata is None else check_labels(given.strata, n, "strata")
        weights = np.ones(n) if weights is None else weights
        return concordance(events > 0, times, risks[:, 0], weights, labels)

    def predict_cumulative_hazard_function(
        self,
        X: ArrayLike,
        return_array: bool = False,
        offset: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> np.ndarray:
        """Predict each row's cumulative hazard, from Breslow's baseline.

        Parameters
        ----------
        X, return_array, offset, strata : array-like
            As in `predict_survival_function`.

        Returns
        -------
        ndarray
            As there.
        """
        return self._curves(self._hazards(X, offset, strata), 0.0, return_array)

    def predict_survival_function(
        self,
        X: ArrayLike,
        return_array: bool = False,
        offset: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> np.ndarray:
        """Predict each row's probability of having had no event, over time.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        return_array : bool, default=False
            Return the values at `unique_times_` in place of functions.
        offset, strata : array-like of shape (n_samples,), default=None
            Each is required if `fit` had it.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_times)
            Step functions, which can be called with times and have `x` and `y`; or their values.
        """
        return self._curves(np.exp(-self._hazards(X, offset, strata)), 1.0, return_array)

    def _hazards(
        self, X: ArrayLike, offset: ArrayLike | None, strata: ArrayLike | None
    ) -> np.ndarray:
        risks, given = self._scored(X, Given(0, None, offset, strata))
        codes = np.zeros(1, int)
        if (strata is None) != (self.strata_ is None):
            raise ValueError("strata must be passed here if, and only if, they were passed to fit.")
        if self.strata_ is not None:
            labels = check_labels(given.strata, len(risks), "strata")
            if unknown := set(labels.tolist()) - set(self.strata_.tolist()):
                raise ValueError(f"strata has labels that fit did not see: {sorted(unknown)}.")
            codes = np.searchsorted(self.strata_, labels)
        check_memory("The curves", len(risks), len(self.unique_times_))
        return np.exp(np.minimum(self._log_baselines[codes] + risks, 700))

    def _curves(self, values: np.ndarray, first: float, as_array: bool) -> np.ndarray:
        if as_array:
            return values
        return np.fromiter((StepFunction(self.unique_times_, row, first) for row in values), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
