"""Choosing the start and the stopping time of the flow by cross-validation."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.parallel import delayed
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from ..._core.flow import influence
from ..._core.flow.data import Design, Sample, prepare
from ..._core.flow.losses import Loss
from ..._core.flow.search import Options, Result, search
from ..._core.flow.trace import Trace
from ..._progress import ParallelWithBar
from ..._validation.frames import column_names
from ..._validation.inputs import check_features, check_length, check_weights, drop_weightless
from ..._validation.params import N_JOBS, SEED, VERBOSE, Range, check_memory, check_param
from ..base import LinearEstimator, draw_seed, parameters
from . import folds
from .inputs import INIT_SCALE, widen, without_empty_columns

PARAMETERS = """
selection : {"best", "sparse"}, default="best"
    "best" takes the start and time with the lowest cross-validated error, and averages the
    weights over the times and starts that are nearly as good. "sparse" keeps only as many
    features as each raise the held-out log-likelihood by 2, and sets the other weights to
    exactly zero.
init_scales : "auto" or list of float, default="auto"
    The starts to try; see `spindly_path`. "auto" tries 1e-18, 1e-2 and 1e6, and goes on to
    smaller ones while that clearly helps. Time needs no grid: each path runs until the
    cross-validated error has stopped falling.
positive : bool, default=False
    Keep the weights non-negative.
fit_intercept : bool, default=True
    Whether to fit an intercept.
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
    The chosen stopping time, at which the cross-validated error is lowest.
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
    For each start, the held-out mean squared error or log loss. Its minimum is optimistic,
    since the model was chosen on it. NaN if there were too few rows to hold any out.
path_times_ : ndarray of shape (n_times,)
    The times of the chosen start, until its weights have grown well past the chosen ones.
coef_path_ : ndarray of shape (n_features, n_times) or (n_classes, n_features, n_times)
    The weights along that path, fitted on all rows, before any are set to zero.
n_features_in_ : int
    The number of columns.
feature_names_in_ : ndarray of str
    The column names, if X had them.
"""


class Request(NamedTuple):
    X: Any
    as_given: Any  # X, for a splitter that reads its index
    params: dict  # for the splitter


@parameters
class FlowCV(LinearEstimator):
    selection: str = "best"
    init_scales: Any = "auto"
    positive: bool = False
    fit_intercept: bool = True
    standardize: bool = True
    cv: Any = None
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: bool | int = False

    _path: ClassVar[dict | list[dict]]  # stored without the columns that never have a weight
    _accepts: ClassVar[dict[str, tuple]] = {
        "selection": ("best", "sparse"),
        "init_scales": ("auto", list, tuple, np.ndarray),
        "positive": (bool,),
        "fit_intercept": (bool,),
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
            for scale in list(self.init_scales) or [None]:
                check_param("Each of init_scales", scale, INIT_SCALE)

    def _fit_checked(self, request: Request, y: Any, weights: Any) -> None:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Choose the start and the time by cross-validation, and fit them on all rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows, in any units.
        y : array-like of shape (n_samples,) or, for a regressor, (n_samples, n_targets)
            The targets. Several targets are fitted each on its own.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights, for training and for scoring. Rows of weight 0 are left out.
        **params : dict
            Metadata for the splitter, such as `groups`.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with self._all_or_nothing():
            self._check_params()
            if get_config()["enable_metadata_routing"]:
                params = process_routing(self, "fit", **params).get("splitter", {}).get("split", {})
            elif params and not hasattr(self.cv, "split"):
                raise ValueError(
                    f"fit got {sorted(params)}, but cv is not a splitter that could use it."
                )
            request = Request(check_features(self, X, True), X, params)
            n_rows = request.X.shape[0]
            for name, values in params.items():
                if values is not None:
                    check_length(values, n_rows, name)
            self._fit_checked(request, y, check_weights(sample_weight, n_rows))
        return self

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
        self, request: Request, y: np.ndarray, weights: np.ndarray | None, classify: bool
    ) -> tuple[Sample, np.ndarray]:
        """The rows that have weight, and their mask. `y` holds class numbers if `classify`."""
        X, weights, kept = drop_weightless(request.X, weights)
        codes, originals = y[kept] if classify else None, influence.originals(X, y[kept])
        if self.cv is None:
            seed = draw_seed(self.random_state)
            splits = folds.default_splits(originals, codes, seed, self.selection == "sparse")
        else:
            splits = folds.given_splits(self.cv, request.as_given, y, kept, codes, request.params)
        return Sample(X, weights, originals, splits), kept

    def _search(self, sample: Sample, losses: Sequence[Loss]) -> list[dict]:
        """The fitted attributes for each loss."""
        n_features, n_outputs = self.n_features_in_, len(losses[0].targets)
        check_memory("The fitted weights", len(losses) * (n_outputs + 3), n_features)
        X, used = without_empty_columns(sample.X)
        n_paths = sample.splits.held_out.shape[0] + 1
        check_memory("The folds and the path", 11 * n_paths + 40, n_outputs, len(used))
        starts = (
            None if isinstance(self.init_scales, str) else list(set(map(float, self.init_scales)))
        )
        options = Options(starts, n_features, bool(self.positive), self.selection == "sparse")
        n_threads = effective_n_jobs(self.n_jobs or 1)
        design = Design(self.fit_intercept, self.standardize, np.arange(0), n_threads)
        fits: dict[int, dict] = {}
        with tqdm(total=0, unit="path", disable=not self.verbose) as bar:

            def run(functions: Iterable[Callable[[], Trace]]) -> list[Trace]:
                tasks = [delayed(function)() for function in functions]
                bar.total = max(bar.total, bar.n + len(tasks) * (len(losses) - len(fits)))
                return ParallelWithBar(bar, n_jobs=self.n_jobs, prefer="threads")(tasks)

            for place, target in prepare(sample._replace(X=X), losses, design):
                fits[place] = self._attributes(search(target, options, run), used)
        return [fits[place] for place in range(len(losses))]

    def _attributes(self, result: Result, used: np.ndarray) -> dict:
        d, names, columns = self.n_features_in_, column_names(self), used[result.columns]
        sizes, times = result.importances, result.times[result.chosen]
        selected = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        return {
            "coef_": widen(result.coef, columns, d),
            "intercept_": result.intercepts,
            "init_scale_": result.init_scales[result.chosen],
            "time_": float(times[result.best]),
            "selected_features_": columns[selected] if names is None else names[columns[selected]],
            "selection_frequency_": result.votes[selected],
            "feature_importances_": widen(sizes / (sizes.sum() or 1.0), columns, d),
            "feature_scales_": widen(result.spreads, used, d),
            "init_scales_": np.array(result.init_scales),
            "times_": result.times,
            "cv_errors_": [e if e.size else np.full((len(e), 1), np.nan) for e in result.errors],
            "path_times_": times[: result.path.shape[-1]],
            "_path": {
                "columns": columns,
                "weights": result.path[0] if len(result.path) == 1 else result.path,
            },
        }

    @property
    def coef_path_(self) -> np.ndarray | list[np.ndarray]:
        """The weights along the chosen path."""
        check_is_fitted(self)
        paths = self._path if isinstance(self._path, list) else [self._path]
        wide = [widen(path["weights"], path["columns"], self.n_features_in_, -2) for path in paths]
        return wide if isinstance(self._path, list) else wide[0]

    def _migrate(self, state: dict[str, Any]) -> None:
        state["standardize"] = True
        if (old := state.pop("coef_path_", None)) is not None:
            columns = np.arange(state["n_features_in_"])
            paths = [
                {"columns": columns, "weights": path}
                for path in (old if isinstance(old, list) else [old])
            ]
            state["_path"] = paths if isinstance(old, list) else paths[0]
