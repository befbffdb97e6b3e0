"""Choosing the start and the stopping time of the flow by cross-validation."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from ..._data.chunks.readers import is_lazy, unwrapped
from ..._data.columns import ColumnOptions, Groups, Name, Names, Signs, widen
from ..._data.dataset import Dataset, Given, build_dataset
from ..._data.folds import make_splits
from ..._families import FAMILIES, Family, Outcomes, family_named
from ..._progress import run_in_threads
from ..._reduce.design import Settings
from ..._search.model import Model, fit_models
from ..._search.search import SMALLEST_START, Options
from ..._search.tuning import STARTS
from ..._validation.inputs import check_columns, check_offset, sample_row
from ..._validation.params import N_JOBS, SEED, VERBOSE, Range, Seed, check_memory, check_param
from ..base import LinearEstimator, draw_seed, fill_docstring, parameters
from ..classification import CLASS_WEIGHT, CLASSES
from .attributes import LIST_ATTRIBUTES, attributes_of

F = TypeVar("F", bound=Callable[..., object])
INIT_SCALE = Range(SMALLEST_START, 1e12)

PARAMETERS = """
selection : {"best", "sparse"}, default="best"
    "best" gives the lowest cross-validated error, with weights that are seldom exactly zero.
    "sparse" keeps only the features that each raise the held-out log-likelihood by 2, and sets
    the other weights to zero.
init_scales : "auto" or list of float, default="auto"
    The starts to try. 1e-18 is like forward selection, 1e-2 like the elastic net and 1e6 like
    ridge. "auto" tries those three, and smaller ones while that clearly helps.
positive : bool, default=False
    Keep all the weights non-negative.
monotonic_cst : dict or array-like of shape (n_features,), default=None
    1 for a column whose weight must not be negative, -1 for one whose weight must not be
    positive, and 0 for either. A dict names only the columns that it binds.
offset_column : str or int, default=None
    The column of X that is a known part of each score, such as the logarithm of an exposure. It is
    no feature, and its weight is 1. Unlike an `offset`, it reaches any scorer without routing.
always_include : list of str or int, default=None
    Columns, by name or number, or groups, that are fitted without any shrinking, and always listed.
feature_groups : array-like of shape (n_features,), dict, Series or callable, default=None
    A label for each column, in order or by name, or a function from a name to its label. The
    columns of a group enter and leave together, and `selected_features_` holds their label.
max_features : int, default=None
    The most features, or groups, that may have a weight, beside those always included.
standardize : bool, default=True
    Rescale each column, so that units do not matter. Pass False where the columns share a unit, as
    logged gene expression does, and those that vary more should count for more. Starts and
    times are then those of the data as it is, as in `spindly_path`.
cv : int, splitter, iterable or None, default=None
    As in scikit-learn. None is 5 shuffled folds, stratified for classes, or fewer if there are
    too few rows; for a short list a small table is split up to four times. Unless you pass a
    splitter, copies of a row stay in one fold.
random_state : int, RandomState or None, default=0
    Seeds the default folds.
n_jobs : int or None, default=None
    How many threads share the starts, and the products of a large X. The result does not depend
    on it.
verbose : bool or int, default=False
    Show a progress bar.
"""

ATTRIBUTES = """
init_scale_ : float
    The best start.
time_ : float
    How long the model was trained. A later time is like a smaller penalty.
selected_features_ : ndarray
    The features with a non-zero weight, the most important first: the column labels if X had
    them, otherwise column numbers.
selection_frequency_ : ndarray of shape (n_selected,)
    For each of `selected_features_`, the share of the folds that selected it too.
feature_importances_ : ndarray of shape (n_features,)
    The size of each weight times the spread of its column, scaled to sum to 1. Those of a group sum
    to the root of its squares, by which `selected_features_` is ranked.
feature_scales_ : ndarray of shape (n_features,)
    That spread: the standard deviation, or the root mean square without an intercept.
init_scales_ : ndarray of shape (n_scales,)
    The starts that were tried, in increasing order.
times_ : list of ndarray of shape (n_times,)
    For each start, the times that were tried.
cv_errors_ : list of ndarray of shape (n_times, n_folds)
    For each start, the held-out mean squared error, deviance or log loss. Its minimum is
    optimistic, since the model was chosen on it. NaN if no rows could be held out.
list_lengths_ : ndarray of shape (n_lengths,) or None
    The lengths of list that were tried, under ``selection="sparse"`` or `max_features`.
list_errors_ : ndarray of shape (n_lengths, n_folds) or None
    Their held-out errors.
list_length_ : int or None
    The chosen length, without the columns that are always included.
path_times_ : ndarray of shape (n_times,)
    The times of the chosen start, until its weights have grown well past the chosen ones.
coef_path_ : ndarray of shape (n_features, n_times) or (n_classes, n_features, n_times)
    The weights along that path, fitted on all rows, before any are set to zero.
n_features_in_ : int
    The number of columns.
feature_names_in_ : ndarray of str
    The column names, if X had them.
"""


FIT_INTERCEPT = """
fit_intercept : bool, default=True
    Whether to fit an intercept.
"""
document = fill_docstring(
    parameters=PARAMETERS,
    fit_intercept=FIT_INTERCEPT,
    attributes=ATTRIBUTES,
    class_weight=CLASS_WEIGHT,
    classes=CLASSES,
)


def with_offset(original: Callable[..., object]) -> Callable[[F], F]:
    """Give a method the docstring of the one that it replaces, and describe `offset` there."""
    offset = "offset : float or array-like, default=None\n    Required if `fit` had one.\n"

    def describe(method: F) -> F:
        text = inspect.getdoc(original) or ""
        method.__doc__ = text.replace("\nReturns\n", f"{offset}\nReturns\n")
        return method

    return describe


def record_columns(estimator: BaseEstimator, X: ArrayLike, data: Dataset) -> None:
    if len(getattr(X, "columns", ())):
        check_columns(estimator, sample_row(X) if is_lazy(X) else X, True)
    else:
        check_columns(estimator, np.empty((0, len(data.columns.free))), True)


@parameters
class FlowCV(LinearEstimator):
    selection: str = "best"
    init_scales: str | Sequence[float] = "auto"
    positive: bool = False
    monotonic_cst: Signs = None
    offset_column: Name | None = None
    always_include: Names = None
    feature_groups: Groups = None
    max_features: int | None = None
    standardize: bool = True
    cv: Any = None
    random_state: Seed = 0
    n_jobs: int | None = None
    verbose: bool | int = False

    _default_loss: ClassVar[str]
    _path: ClassVar[dict | list[dict]]  # stored without the columns that never have a weight
    _accepts: ClassVar[dict[str, tuple]] = {
        "selection": ("best", "sparse"),
        "init_scales": ("auto", list, tuple, np.ndarray),
        "positive": (bool,),
        "max_features": (None, Range(0, integer=True)),
        "standardize": (bool,),
        "random_state": SEED,
        "n_jobs": N_JOBS,
        "verbose": VERBOSE,
    }

    def _check_params(self) -> None:
        super()._check_params()
        if isinstance(self.cv, str) or not (
            hasattr(self.cv, "split") or isinstance(self.cv, Iterable)
        ):
            check_param(
                "cv, unless it is a splitter or a list,", self.cv, None, Range(2, integer=True)
            )
        if not isinstance(self.init_scales, str):
            scales: list[float | None] = [*self.init_scales]
            for scale in scales or [None]:
                check_param("Each of init_scales", scale, INIT_SCALE)

    def _family(self) -> Family:
        return family_named(self._default_loss)

    def _settings(self) -> Settings:
        return Settings(True, bool(self.standardize), effective_n_jobs(self.n_jobs or 1))

    def _targets(self, data: Dataset) -> list[Outcomes]:
        return [data.rows]

    def _dataset(self, X: ArrayLike, given: Given) -> Dataset:
        self._check_params()
        options = ColumnOptions._make(getattr(self, name, None) for name in ColumnOptions._fields)
        family, n_threads = self._family(), self._settings().n_threads
        return build_dataset(X, given, family, options, self.verbose, n_threads)

    def _fit(self, X: ArrayLike, given: Given) -> list[Model]:
        params = dict(given.metadata)
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "fit", **params).get("splitter", {}).get("split", {})
        elif params and not hasattr(self.cv, "split"):
            raise ValueError(
                f"fit got {sorted(params)}, but cv is not a splitter that could use it."
            )
        data = self._dataset(X, given._replace(metadata=params))
        record_columns(self, X, data)
        self._has_offset, self._fitted_loss = given.offset is not None, data.family.name
        auto, sparse = isinstance(self.init_scales, str), self.selection == "sparse"
        starts = None if auto else list(set(map(float, self.init_scales)))
        options, targets = Options(starts, sparse, self.max_features), self._targets(data)
        seen = np.empty((len(data.kept), 0)) if is_lazy(unwrapped(X)) else X
        splits = make_splits(
            self.cv, data, seen, draw_seed(self.random_state), options.makes_a_list
        )
        n_outputs, n_paths = data.family.n_outputs(targets[0].y), splits.held_out.shape[0] + 1
        check_memory("The fitted weights", len(targets) * (n_outputs + 3), self.n_features_in_)
        check_memory("The folds and the path", 11 * n_paths + 40, n_outputs, len(data.used))
        total = len(targets) * len(starts or STARTS)
        with tqdm(total=total, unit="path", disable=not self.verbose) as bar:
            run = partial(run_in_threads, bar, self.n_jobs)
            return fit_models(data, targets, splits, self._settings(), options, run)

    def _error_name(self) -> str:
        """What `cv_errors_` holds."""
        return FAMILIES[self._fitted_loss].error_name

    def _with_offset(self, scores: np.ndarray, offset: ArrayLike | None) -> np.ndarray:
        if self._has_offset and offset is None:
            raise ValueError(
                "This model was fitted with an offset, so it needs one here too. For scorers and "
                "cross_val_predict, put the offset in X and name it in offset_column."
            )
        known = check_offset(offset, len(scores), scores.shape[1])
        return scores if known is None else scores + known

    def _scores(self, X: ArrayLike, offset: ArrayLike | None = None) -> np.ndarray:
        return self._with_offset(super()._scores(X), offset)

    def _scored(self, X: ArrayLike, given: Given) -> tuple[np.ndarray, Given]:
        scores, given = super()._scored(X, given)
        return self._with_offset(scores, given.offset), given

    def get_metadata_routing(self) -> MetadataRouter:
        """Describe how metadata such as `groups` reaches the splitter.

        Returns
        -------
        MetadataRouter
            The routing.
        """
        router = MetadataRouter(owner=self).add_self_request(self)
        if hasattr(self.cv, "split"):
            router.add(
                splitter=self.cv, method_mapping=MethodMapping().add(caller="fit", callee="split")
            )
        return router

    @property
    def coef_path_(self) -> np.ndarray | list[np.ndarray]:
        """The weights along the chosen path."""
        check_is_fitted(self)
        paths = self._path if isinstance(self._path, list) else [self._path]
        wide = [widen(path["weights"], path["columns"], self.n_features_in_, -2) for path in paths]
        return wide if isinstance(self._path, list) else wide[0]

    def _migrate(self, state: dict[str, Any], saved_format: int) -> None:
        state.update(monotonic_cst=None, offset_column=None)
        state.setdefault("_fitted_loss", self._default_loss)
        if saved_format > 1:
            return
        added = dict.fromkeys(["always_include", "feature_groups", "max_features"])
        state.update(added, standardize=True, _has_offset=False)
        if "time_" in state:
            several = isinstance(state["time_"], list)
            state.update(
                dict.fromkeys(LIST_ATTRIBUTES, [None] * len(state["time_"]) if several else None)
            )
        if (old := state.pop("coef_path_", None)) is not None:
            columns = np.arange(state["n_features_in_"])
            paths = [
                {"columns": columns, "weights": path}
                for path in (old if isinstance(old, list) else [old])
            ]
            state["_path"] = paths if isinstance(old, list) else paths[0]


@parameters
class InterceptCV(FlowCV):
    """For losses with an intercept, and targets that come as an array."""

    fit_intercept: bool = True

    _accepts: ClassVar[dict[str, tuple]] = {"fit_intercept": (bool,)}

    def _settings(self) -> Settings:
        return super()._settings()._replace(fit_intercept=bool(self.fit_intercept))

    def _keep(self, models: list[Model]) -> None:
        self.__dict__.update(attributes_of(models[0]))

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        **params: ArrayLike,
    ) -> Self:
        """Choose the start and the time by cross-validation, and fit them on all rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows, in any units. They may be a Dask array or data frame, or memory-mapped.
        y : array-like of shape (n_samples,) or, for a regressor, (n_samples, n_targets)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative counts, precisions, exposures or survey weights. Rows of weight 0 are left
            out.
        offset : float, or array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
            A known part of each score, such as the logarithm of an exposure. Predictions then need
            one too.
        **params : dict
            Metadata for the splitter, such as `groups`.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with self._all_or_nothing():
            self._keep(self._fit(X, Given(y, sample_weight, offset, None, params)))
        return self
