"""Choosing the start and the stopping time of the flow by cross-validation."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from ..._data import folds, influence
from ..._data.chunks.readers import computed, is_lazy
from ..._data.chunks.shards import Source
from ..._data.chunks.survey import open_features
from ..._data.features import Groups, Names, free_columns, group_labels
from ..._families import Loss
from ..._progress import run_in_threads
from ..._reduce.targets import Design, Sample, prepare
from ..._search.search import Options, Result, search
from ..._solver.tuning import STARTS
from ..._validation.frames import column_names
from ..._validation.inputs import check_length, check_weights, drop_weightless
from ..._validation.params import N_JOBS, SEED, VERBOSE, Range, Seed, check_memory, check_param
from ..base import LinearEstimator, draw_seed, fill_docstring, parameters
from ..classification import CLASS_WEIGHT, CLASSES
from .inputs import INIT_SCALE, widen, without_empty_columns
from .targets import check_offset

PARAMETERS = """
selection : {"best", "sparse"}, default="best"
    "best" gives the lowest cross-validated error, with weights that are seldom exactly zero.
    "sparse" keeps only the features that each raise the held-out log-likelihood by 2, and sets
    the other weights to zero.
init_scales : "auto" or list of float, default="auto"
    The starts to try. 1e-18 is like forward selection, 1e-2 like the elastic net and 1e6 like
    ridge. "auto" tries those three, and smaller ones while that clearly helps.
positive : bool, default=False
    Keep the weights non-negative.
always_include : list of str or int, default=None
    Names or numbers of columns that are fitted without any shrinking, and always listed.
feature_groups : array-like of shape (n_features,) or callable, default=None
    A label for each column, or a function from a column's name to its label. The columns of a
    group enter and leave together, and `selected_features_` then holds the groups' labels.
max_features : int, default=None
    The most features, or groups, that may have a weight, beside those always included.
standardize : bool, default=True
    Rescale each column, so that units do not matter. Pass False where the columns share a unit, as
    logged gene expression does, and those that vary more should count for more.
cv : int, splitter, iterable or None, default=None
    As in scikit-learn. None is 5 shuffled folds, stratified for classes, or fewer if there are
    too few rows. Copies of a row stay in one fold, and for a short list a small table is split
    up to four times.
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
    The size of each weight times the spread of its column, scaled to sum to 1.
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


_LIST_ATTRIBUTES = "list_lengths_", "list_errors_", "list_length_"


class Request(NamedTuple):
    X: Source
    as_given: ArrayLike  # X, for a splitter that reads its index
    weights: np.ndarray | None
    params: dict  # for the splitter


@parameters
class FlowCV(LinearEstimator):
    selection: str = "best"
    init_scales: str | Sequence[float] = "auto"
    positive: bool = False
    always_include: Names = None
    feature_groups: Groups = None
    max_features: int | None = None
    standardize: bool = True
    cv: Any = None
    random_state: Seed = 0
    n_jobs: int | None = None
    verbose: bool | int = False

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

    def _request(
        self, X: ArrayLike, sample_weight: ArrayLike | None, offset: ArrayLike | None, params: dict
    ) -> Request:
        """Check all that `fit` gets but the targets."""
        self._check_params()
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "fit", **params).get("splitter", {}).get("split", {})
        elif params and not hasattr(self.cv, "split"):
            raise ValueError(
                f"fit got {sorted(params)}, but cv is not a splitter that could use it."
            )
        matrix = open_features(self, X, True, self.verbose, effective_n_jobs(self.n_jobs or 1))
        self._has_offset, weights = (
            offset is not None,
            check_weights(computed(sample_weight), matrix.shape[0]),
        )
        params = {name: computed(values) for name, values in params.items()}
        for name, values in params.items():
            if values is not None:
                check_length(values, matrix.shape[0], name)
        d, names = self.n_features_in_, column_names(self)
        self._free = free_columns(self.always_include, names, d)
        self._groups = group_labels(self.feature_groups, names, d)
        return Request(matrix, np.empty((matrix.shape[0], 0)) if is_lazy(X) else X, weights, params)

    def _has_intercept(self) -> bool:
        """Where the loss ignores a shift, an intercept only centres the columns."""
        return True

    def _error_name(self) -> str:
        """What `cv_errors_` holds."""
        raise NotImplementedError

    def _scores(self, X: ArrayLike, offset: ArrayLike | None = None) -> np.ndarray:
        scores = super()._scores(X)
        if self._has_offset and offset is None:
            raise ValueError("This model was fitted with an offset, so it needs one here too.")
        known = check_offset(offset, len(scores), scores.shape[1])
        return scores if known is None else scores + known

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

    def _sample(
        self,
        request: Request,
        y: np.ndarray,
        identity: list[np.ndarray],
        offset: np.ndarray | None,
        stratify: bool,
    ) -> Sample:
        """The rows that have weight.

        The splitter sees `y`, which holds class numbers if `stratify`. Copies of a row agree in X,
        the offset and `identity`.
        """
        X, weights, kept = drop_weightless(request.X, request.weights)
        outcomes = np.column_stack(identity if offset is None else [*identity, offset])
        codes, originals = y[kept] if stratify else None, influence.originals(X, outcomes[kept])
        if self.cv is None:
            repeat = self.selection == "sparse" or self.max_features is not None
            splits = folds.default_splits(originals, codes, draw_seed(self.random_state), repeat)
        else:
            splits = folds.given_splits(self.cv, request.as_given, y, kept, codes, request.params)
        check_memory("The fitted weights", outcomes.shape[1] + 3, X.shape[1])
        X, self._used = without_empty_columns(X)
        return Sample(X, weights, originals, splits, self._used, kept)

    def _design(self, sample: Sample) -> Design:
        free, n_threads = np.isin(sample.columns, self._free), effective_n_jobs(self.n_jobs or 1)
        groups = self._groups and self._groups[1][sample.columns]
        return Design(
            self._has_intercept(), self.standardize, np.flatnonzero(free), groups, n_threads
        )

    def _problem(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        offset: ArrayLike | None,
        strata: ArrayLike | None,
    ) -> tuple[Sample, Loss]:
        """The one problem that `fit` would solve."""
        raise NotImplementedError

    def _search(self, sample: Sample, losses: Sequence[Loss]) -> list[Result]:
        n_features, n_outputs, used = self.n_features_in_, len(losses[0].targets), sample.columns
        check_memory("The fitted weights", len(losses) * (n_outputs + 3), n_features)
        n_paths = sample.splits.held_out.shape[0] + 1
        check_memory("The folds and the path", 11 * n_paths + 40, n_outputs, len(used))
        auto, sparse = isinstance(self.init_scales, str), self.selection == "sparse"
        starts = None if auto else list(set(map(float, self.init_scales)))
        options = Options(n_features, bool(self.positive), starts, sparse, self.max_features)
        results: dict[int, Result] = {}
        with tqdm(
            total=len(losses) * len(starts or STARTS), unit="path", disable=not self.verbose
        ) as bar:
            for place, target in prepare(sample, losses, self._design(sample)):
                results[place] = search(target, options, partial(run_in_threads, bar, self.n_jobs))
        return [results[place] for place in range(len(losses))]

    def _short_list(self, result: Result) -> tuple[np.ndarray, np.ndarray]:
        """The labels of what has a weight or is always included, and the folds' votes for each."""
        columns, names = self._used[result.columns], column_names(self)
        labels, codes = self._groups or (names, None)
        members, free = (each if codes is None else codes[each] for each in (columns, self._free))
        listed, places = np.unique(np.append(members, free), return_inverse=True)
        sizes = np.array(
            [
                np.bincount(places[: len(members)], each**2, len(listed))
                for each in result.importances
            ]
        )
        forced = np.isin(listed, free)
        selected = np.argsort(-sizes[-1], kind="stable")
        selected = selected[(forced | (sizes[-1] > 0))[selected]]
        rivals, length = sizes[:-1] * ~forced, np.count_nonzero(~forced[selected])
        least = np.sort(rivals)[:, [-length]] if length else np.inf
        votes = np.sum(forced | ((rivals >= least) & (rivals > 0)), axis=0) / max(len(rivals), 1)
        return listed[selected] if labels is None else labels[listed[selected]], votes[selected]

    def _attributes(self, result: Result) -> dict:
        d, columns = self.n_features_in_, self._used[result.columns]
        sizes, times, path = result.importances[-1], result.times[result.chosen], result.path
        selected, votes = self._short_list(result)
        return {
            "coef_": widen(result.coefs[-1], columns, d),
            "intercept_": result.intercepts[-1],
            "init_scale_": result.init_scales[result.chosen],
            "time_": float(times[result.best]),
            "selected_features_": selected,
            "selection_frequency_": votes,
            "feature_importances_": widen(sizes / (sizes.sum() or 1.0), columns, d),
            "feature_scales_": widen(result.spreads, self._used, d),
            "init_scales_": np.array(result.init_scales),
            "times_": result.times,
            "cv_errors_": [e if e.size else np.full((len(e), 1), np.nan) for e in result.errors],
            **dict(zip(_LIST_ATTRIBUTES, result.lengths or [None] * 3, strict=True)),
            "path_times_": times[: path.shape[-1]],
            "_path": {"columns": columns, "weights": path[0] if len(path) == 1 else path},
        }

    @property
    def coef_path_(self) -> np.ndarray | list[np.ndarray]:
        """The weights along the chosen path."""
        check_is_fitted(self)
        paths = self._path if isinstance(self._path, list) else [self._path]
        wide = [widen(path["weights"], path["columns"], self.n_features_in_, -2) for path in paths]
        return wide if isinstance(self._path, list) else wide[0]

    def _migrate(self, state: dict[str, Any]) -> None:
        added = dict.fromkeys(["always_include", "feature_groups", "max_features"])
        state.update(added, standardize=True, _has_offset=False)
        if "time_" in state:
            several = isinstance(state["time_"], list)
            state.update(
                dict.fromkeys(_LIST_ATTRIBUTES, [None] * len(state["time_"]) if several else None)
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

    def _has_intercept(self) -> bool:
        return bool(self.fit_intercept)

    def _problem(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        offset: ArrayLike | None,
        strata: ArrayLike | None,
    ) -> tuple[Sample, Loss]:
        if strata is not None:
            raise ValueError("strata are for SpindlyCoxCV only.")
        return self._pose(self._request(X, sample_weight, offset, {}), y, offset)

    def _pose(
        self, request: Request, y: ArrayLike, offset: ArrayLike | None
    ) -> tuple[Sample, Loss]:
        raise NotImplementedError

    def _fit_checked(self, request: Request, y: ArrayLike, offset: ArrayLike | None) -> None:
        sample, loss = self._pose(request, y, offset)
        self.__dict__.update(self._attributes(self._search(sample, [loss])[0]))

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
            Non-negative weights, for training and for scoring. Rows of weight 0 are left out.
        offset : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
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
            request = self._request(X, sample_weight, offset, params)
            self._fit_checked(request, computed(y), computed(offset))
        return self
