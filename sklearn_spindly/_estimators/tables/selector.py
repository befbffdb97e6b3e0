"""A feature selector with a false discovery rate."""

from dataclasses import field
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from ..._data.chunks.readers import is_lazy
from ..._data.dataset import Dataset, Given
from ..._progress import run_in_threads
from ..._selection.selection import Selection, select
from ..._validation.inputs import NoColumns, check_columns, sample_row
from ..._validation.params import N_JOBS, SEED, VERBOSE, Range, Seed
from ..base import Estimator, draw_seed, parameters
from .cv import FlowCV, record_columns
from .regressors import SpindlyRegressorCV

_REFUSED = "cv", "init_scales", "fit_intercept"


@parameters
class SpindlySelector(SelectorMixin, MetaEstimatorMixin, Estimator):
    """Select features so that, on average, at most a given share of them are false.

    A feature is false if it says nothing about y beyond what the other features say. The selector
    ranks the features, and sees how far shuffled copies of them would get in that ranking. It needs
    no threshold and no scaler. The rows must be independent.

    Parameters
    ----------
    estimator : cross-validated estimator or None, default=None
        `SpindlyRegressorCV` (for None), `SpindlyClassifierCV`, `SpindlyCoxCV` or
        `MultiTaskSpindlyRegressorCV`. Its options apply, but `cv`, `init_scales` and
        `fit_intercept` must keep their defaults.
    fdr : float, default=0.1
        The false discovery rate.
    random_state : int, RandomState or None, default=0
        Seeds the shuffled copies. The ranking does not depend on it.
    n_jobs : int or None, default=None
        How many threads share the copies. The result does not depend on it.
    verbose : bool or int, default=False
        Show a progress bar.

    Attributes
    ----------
    selected_features_ : ndarray
        The features or groups that were selected, the strongest first, as labels if X had them.
        Those that are always included are not tested, and not listed here.
    results_ : dict of arrays
        A table of the selected features and the runners-up, for ``pandas.DataFrame``. "feature" is
        the label, and "selected" says which kind it is. "effect" is the change in the score for one
        standard deviation of the feature, and is only a size unless "signed", as for a group.
        "evidence" is about the log-likelihood that it adds to the features above it. "fdr" is the
        lowest rate at which it is selected. "substitutes" lists correlated features that would do
        about as well in its place. Where "cluster" is true, the data cannot single the feature out
        from them: the row is one discovery, which says that one of them matters.
    p_value_ : float
        Of there being no association at all, beyond the columns that are always included.
    support_ : ndarray of shape (n_features,)
        Which columns `transform` keeps: the selected ones, and those always included.
    coef_ : ndarray of shape (n_features,) or (n_outputs, n_features)
        The weights of a model on those columns, in the units of the data.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The column names, if X had them.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_spindly import SpindlySelector
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 2000))
    >>> y = 3 * X[:, 5] - 2 * X[:, 50] + X[:, 500] + rng.standard_normal(100)
    >>> SpindlySelector().fit(X, y).selected_features_[:3]
    array([  5,  50, 500])
    """

    estimator: FlowCV | None = field(default=None, kw_only=False)
    fdr: float = field(default=0.1, kw_only=False)
    random_state: Seed = 0
    n_jobs: int | None = None
    verbose: bool | int = False

    _accepts: ClassVar[dict[str, tuple]] = {
        "fdr": (Range(0, 1, strict=True),),
        "random_state": SEED,
        "n_jobs": N_JOBS,
        "verbose": VERBOSE,
    }

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> Self:
        """Select the features.

        Parameters
        ----------
        X, y, sample_weight, offset, strata : array-like
            As in the estimator's `fit`.

        Returns
        -------
        self : object
            The fitted selector.
        """
        self._check_params()
        if not isinstance(self.estimator, FlowCV | None):
            raise ValueError(
                "estimator must be one of the cross-validated estimators, such as "
                f"SpindlyClassifierCV() or SpindlyCoxCV(); got {self.estimator!r}."
            )
        model = clone(SpindlyRegressorCV() if self.estimator is None else self.estimator)
        defaults, params = type(model)().get_params(), model.get_params()
        for name in _REFUSED:
            if np.any(params.get(name) != defaults.get(name)):
                raise ValueError(
                    f"SpindlySelector cannot obey its estimator's {name}. Leave it out."
                )
        data = model._dataset(X, Given(y, sample_weight, offset, strata))
        if len(model._targets(data)) > 1:
            raise ValueError(
                "y has several targets, which SpindlyRegressorCV fits apart. For one list of "
                "features use MultiTaskSpindlyRegressorCV, or SpindlyCoxCV for survival times."
            )
        with tqdm(total=0, unit="batch", disable=not self.verbose) as bar:
            run, seed = partial(run_in_threads, bar, self.n_jobs), draw_seed(self.random_state)
            found = select(data, model._settings(), self.fdr, model.max_features, seed, run)
        with self._all_or_nothing():
            record_columns(self, X, data)
            self._keep(data, found)
        return self

    def _keep(self, data: Dataset, found: Selection) -> None:
        columns, selected = data.columns, found.features[: found.length]
        self.selected_features_ = columns.named(selected)
        self.support_ = np.isin(columns.features, selected) | columns.free
        coef = data.for_all_columns(found.coef)
        self.support_[columns.aside] = True
        self.coef_ = coef[0] if len(coef) == 1 else coef
        substitutes = [columns.named(each).tolist() for each in found.substitutes]
        self.p_value_ = found.p_value
        self.results_ = {
            "feature": columns.named(found.features),
            "selected": np.arange(len(found.features)) < found.length,
            "effect": found.effects,
            "evidence": found.evidence,
            "fdr": found.rates,
            "substitutes": substitutes,
            "cluster": found.are_clusters,
            "signed": found.are_signed,
        }

    def transform(self, X: ArrayLike) -> ArrayLike:
        """Keep the selected columns.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows. A Dask collection stays one.

        Returns
        -------
        array-like of shape (n_samples, n_kept)
            If it has no column, this package's estimators take it and predict a constant.
        """
        kept = self.get_support(indices=True)
        if is_lazy(X):
            check_columns(self, sample_row(X), False)
            return X.iloc[:, kept] if hasattr(X, "iloc") else X[:, kept]
        if hasattr(X, "columns"):
            check_columns(self, X, False)
        result = super().transform(X)
        return result.view(NoColumns) if type(result) is np.ndarray and not len(kept) else result

    def _migrate(self, state: dict[str, Any], saved_format: int) -> None:
        if results := state.get("results_"):
            groups = getattr(state["estimator"], "feature_groups", None)
            signed = np.full(len(results["fdr"]), groups is None and state["coef_"].ndim == 1)
            state["results_"] = results | {"cluster": np.zeros_like(signed), "signed": signed}
            state["p_value_"] = np.nan

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
