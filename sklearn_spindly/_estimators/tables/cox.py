"""Cox regression for survival times."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._data.chunks.lazy import lazy_for_dask
from ..._data.columns import Name
from ..._data.dataset import Given
from ..._data.strata import number_strata, split_off
from ..._families.cox import check_survival
from ..._families.risk_sets import TIME
from ..._families.survival import Baseline, StepFunction, concordance, count_until
from ..._validation.inputs import check_weights
from ..._validation.params import check_memory
from ..base import parameters
from . import cv
from .attributes import attributes_of


@cv.document
@parameters
class SpindlyCoxCV(cv.FlowCV):
    """Cox's proportional hazards model for wide data, with no tuning and no scaler.

    It takes right-censored times and late entry, handles ties by Efron's rule, and works with
    scikit-survival's targets and metrics. It stops training early in place of a penalty.

    Parameters
    ----------
    strata_column : str or int, default=None
        The column of X that holds each row's stratum, as any kind of label. It is no feature, and
        its weight is 0. Unlike `strata`, it reaches any method without routing.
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

    strata_column: Name | None = None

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
            A frame with the columns "event" and "time", or scikit-survival's array. With a third
            field, "entry", a row is at risk only after that time.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative counts or survey weights. Rows of weight 0 are left out.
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
            data, rows, self.coef_ = model.data, model.data.rows, self.coef_[0]
            self.strata_, self._strata_place = data.strata, data.columns.strata
            scores = data.uncentred.scores(model.coefs[-1:], np.zeros((len(rows.y), 1), int))[:, 0]
            self.intercept_ = -float(rows.shares @ scores[:, 0])
            scores += 0 if rows.offset is None else rows.offset
            self.unique_times_ = np.unique(rows.y[:, TIME])
            self._baseline = tuple(
                Baseline.of(rows, scores[:, 0] + self.intercept_, self.unique_times_)
            )
        return self

    def _migrate(self, state: dict[str, Any], saved_format: int) -> None:
        super()._migrate(state, saved_format)
        state.update(strata_column=None, _strata_place=None)
        if (table := state.pop("_log_baselines", None)) is not None:
            state["_baseline"] = np.arange(table.size), table.ravel()

    def _apart(self, X: ArrayLike, strata: ArrayLike | None) -> tuple[ArrayLike, ArrayLike | None]:
        """X as numbers, and the strata."""
        check_is_fitted(self)
        if self._strata_place is None:
            return X, strata
        if strata is not None:
            raise ValueError("strata come from strata_column, so they cannot be passed as well.")
        width = len(X.columns) if hasattr(X, "columns") else np.shape(X)[-1]
        return split_off(X, self._strata_place) if width == self.n_features_in_ else (X, 0)

    def _stratified(self, X: ArrayLike, given: Given) -> tuple[np.ndarray, Given]:
        """The risks, and in memory all that belongs to their rows."""
        X, strata = self._apart(X, given.strata)
        if strata is None and self.strata_ is not None:
            raise ValueError(
                "This model was fitted with strata, so it needs them here too. For scorers and "
                "pipelines, put them in X and name them in strata_column."
            )
        risks, given = self._scored(X, given._replace(strata=strata))
        return risks[:, 0], given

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
        return self._risks(self._apart(X, None)[0], offset)

    @lazy_for_dask
    def _risks(self, X: ArrayLike, offset: ArrayLike | None = None) -> np.ndarray:
        return self._scores(X, offset).ravel()

    def predict_risk(
        self,
        X: ArrayLike,
        times: ArrayLike,
        offset: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> np.ndarray:
        """Predict each row's probability of having had the event by these times.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        times : float or array-like of shape (n_times,)
            A missing time gives NaN. One beyond the training rows' follow-up is an error. A
            stratum whose own follow-up ends sooner keeps its last risk.
        offset, strata : array-like of shape (n_samples,), default=None
            Each is required if `fit` had it.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_times)
            The probabilities.
        """
        check_is_fitted(self)
        counts, missing = count_until(self.unique_times_, times)
        hazards = self._hazards(X, offset, strata, np.ravel(counts)).reshape(-1, *missing.shape)
        return np.where(missing, np.nan, -np.expm1(-hazards))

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
        risks, given = self._stratified(X, Given(y, sample_weight, offset, strata))
        weights, n = check_weights(given.sample_weight, len(risks)), len(risks)
        codes = None if given.strata is None else number_strata(given.strata, n)[1]
        weights = np.ones(n) if weights is None else weights / weights.max()
        return concordance(check_survival(given.y, n), risks, weights, codes)

    def predict_cumulative_hazard_function(
        self,
        X: ArrayLike,
        return_array: bool = False,
        offset: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> np.ndarray:
        """Predict each row's cumulative hazard, with Efron's rule for ties, as in R's `survfit`.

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
            Step functions, which can be called with times and have `x`, `y` and `domain`; or their
            values.
        """
        return self._curves(np.exp(-self._hazards(X, offset, strata)), 1.0, return_array)

    def _hazards(
        self,
        X: ArrayLike,
        offset: ArrayLike | None,
        strata: ArrayLike | None,
        counts: np.ndarray | None = None,
    ) -> np.ndarray:
        """Once so many of `unique_times_` have come, or at each."""
        risks, given = self._stratified(X, Given(0, None, offset, strata))
        codes, n_times = np.zeros(len(risks), int), len(self.unique_times_)
        if given.strata is not None:
            known = [] if self.strata_ is None else self.strata_.tolist()
            labels, codes = number_strata(given.strata, len(risks))
            places = {label: k for k, label in enumerate(known)}
            if unknown := [label for label in labels.tolist() if label not in places]:
                raise ValueError(f"strata has labels that fit did not see: {unknown[:5]}.")
            codes = np.array(list(map(places.get, labels.tolist())))[codes]
        counts = np.arange(1, n_times + 1) if counts is None else counts
        check_memory("The curves", len(risks), len(counts))
        baselines = Baseline(*self._baseline).at(codes, counts, n_times)
        return np.exp(np.minimum(baselines + risks[:, None], 700))

    def _curves(self, values: np.ndarray, first: float, as_array: bool) -> np.ndarray:
        if as_array:
            return values
        return np.fromiter((StepFunction(self.unique_times_, row, first) for row in values), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
