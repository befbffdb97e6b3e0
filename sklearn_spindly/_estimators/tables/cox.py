"""Cox regression for survival times."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from ..._data.chunks.lazy import lazy_for_dask
from ..._data.chunks.readers import computed
from ..._families import Loss
from ..._families.survival import StepFunction, concordance, log_baseline_hazard
from ..._reduce.targets import Sample
from ..._validation.inputs import check_weights
from ..._validation.params import check_memory
from ..base import parameters
from . import cv
from .inputs import scores_by_row
from .targets import check_offset, check_strata, check_survival, loss_of_survival

Outcomes = tuple[
    np.ndarray, np.ndarray, np.ndarray, np.ndarray | None
]  # as `loss_of_survival` takes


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
        y, offset, strata = computed(y), computed(offset), computed(strata)
        with self._all_or_nothing():
            request = self._request(X, sample_weight, offset, params)
            sample, outcomes, distinct = self._outcomes(request, y, offset, strata)
            events, times, codes, known = outcomes
            result = self._search(sample, [loss_of_survival(*outcomes)])[0]
            self.__dict__.update(self._attributes(result))
            self.coef_, self.strata_ = self.coef_[0], None if strata is None else distinct

            scores = scores_by_row(
                sample.X, self.coef_[None, sample.columns], np.zeros((len(events), 1), int)
            )[:, 0]
            self.intercept_ = -float(np.average(scores, weights=sample.weights))
            scores += self.intercept_ + (0 if known is None else known[:, 0])
            self.unique_times_, places = np.unique(times, return_inverse=True)
            weights, n_times = sample.weights, len(self.unique_times_)
            self._log_baselines = np.array(
                [
                    log_baseline_hazard(
                        events[own], places[own], scores[own], weights[own], n_times
                    )
                    for own in (codes == code for code in range(len(distinct)))
                ]
            )
        return self

    def _outcomes(
        self, request: cv.Request, y: ArrayLike, offset: ArrayLike | None, strata: ArrayLike | None
    ) -> tuple[Sample, Outcomes, np.ndarray]:
        """The rows that have weight, their outcomes, and the labels of their strata."""
        n_rows = request.X.shape[0]
        (events, times), known = check_survival(y, n_rows), check_offset(offset, n_rows, 1)
        labels = check_strata(strata, n_rows)
        identity = [events, times, np.unique(labels, return_inverse=True)[1]]
        sample = self._sample(request, events.astype(int), identity, known, True)
        kept = sample.kept
        distinct, codes = np.unique(labels[kept], return_inverse=True)
        return (
            sample,
            (events[kept], times[kept], codes, None if known is None else known[kept]),
            distinct,
        )

    def _problem(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        offset: ArrayLike | None,
        strata: ArrayLike | None,
    ) -> tuple[Sample, Loss]:
        request = self._request(X, sample_weight, offset, {})
        sample, outcomes, _ = self._outcomes(request, y, offset, strata)
        return sample, loss_of_survival(*outcomes)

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
        risks, y = computed(self.predict(X, offset)), computed(y)
        weights, n_rows = check_weights(sample_weight, len(risks)), len(risks)
        weights = np.ones(n_rows) if weights is None else weights
        return concordance(*check_survival(y, n_rows), risks, weights, check_strata(strata, n_rows))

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
        risks, codes = computed(self.predict(X, offset)), np.zeros(1, int)
        if (strata is None) != (self.strata_ is None):
            raise ValueError("strata must be passed here if, and only if, they were passed to fit.")
        if self.strata_ is not None:
            labels = check_strata(strata, len(risks))
            if unknown := set(labels.tolist()) - set(self.strata_.tolist()):
                raise ValueError(f"strata has labels that fit did not see: {sorted(unknown)}.")
            codes = np.searchsorted(self.strata_, labels)
        check_memory("The curves", len(risks), len(self.unique_times_))
        return np.exp(np.minimum(self._log_baselines[codes] + risks[:, None], 700))

    def _curves(self, values: np.ndarray, first: float, as_array: bool) -> np.ndarray:
        if as_array:
            return values
        return np.fromiter((StepFunction(self.unique_times_, row, first) for row in values), object)

    def _error_name(self) -> str:
        return "partial log loss"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
