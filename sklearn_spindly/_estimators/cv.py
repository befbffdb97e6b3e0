"""Choosing the start and the stopping time of the flow by cross-validation."""

from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed
from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted

from .._core.flow import influence, search, short_list
from .._core.flow.design import Design, Folds
from .._frames import column_names
from .._inputs import check_features, check_length, check_weights, drop_weightless
from .._params import N_JOBS, SEED, VERBOSE, Range, check_memory, check_param
from . import folds
from .base import LinearEstimator, draw_seed, parameters
from .flow_inputs import INIT_SCALE, link_for, widen, without_empty_columns

# Like subset selection, the elastic net and ridge. Positive weights start at their scale, not at
# zero, so a large start would be a large bias.
SCALES = {False: (1e-18, 1e-2, 1e6), True: (1e-18, 1e-2, 1.0)}

PARAMETERS = """
selection : {"best", "sparse"}, default="best"
    "best" takes the start and time with the lowest cross-validated error, and averages the
    weights over the times that come within a few per cent of it. "sparse" keeps only as many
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
cv : int, splitter, iterable or None, default=None
    As in scikit-learn. None is 5 shuffled folds, stratified for classes, or fewer if there are
    too few rows. Copies of a row stay in one fold, and for a short list a small table is split
    up to four times.
random_state : int, RandomState or None, default=0
    Seeds the default folds.
n_jobs : int or None, default=None
    How many starts to run at once. The result does not depend on it.
verbose : bool or int, default=False
    Report each start as it finishes.
"""

ATTRIBUTES = """
init_scale_ : float
    The chosen start.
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


class Sample(NamedTuple):
    """The rows that have weight, and the columns that are not empty."""

    X: Any
    y: np.ndarray
    weights: np.ndarray
    columns: np.ndarray
    originals: np.ndarray
    splits: list[folds.Split]


@parameters
class FlowCV(LinearEstimator):
    selection: str = "best"
    init_scales: Any = "auto"
    positive: bool = False
    fit_intercept: bool = True
    cv: Any = None
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: bool | int = False

    _accepts: ClassVar[dict[str, tuple]] = {
        "selection": ("best", "sparse"),
        "init_scales": ("auto", list, tuple, np.ndarray),
        "positive": (bool,),
        "fit_intercept": (bool,),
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

    def _sample(self, request: Request, y: np.ndarray, weights: Any, classify: bool) -> Sample:
        X, weights, kept = drop_weightless(request.X, weights)
        codes, originals = y[kept] if classify else None, influence.originals(X, y[kept])
        if self.cv is None:
            splits = folds.default_splits(
                originals, codes, draw_seed(self.random_state), self.selection == "sparse"
            )
        else:
            splits = folds.given_splits(self.cv, request.as_given, y, kept, codes, request.params)
        X, self._columns = without_empty_columns(X)
        return Sample(X, y[kept], weights, self._columns, originals, splits)

    def _search(self, sample: Sample, targets: np.ndarray, classify: bool) -> dict:
        """The fitted attributes for one target."""
        X, _, weights, columns, originals, splits = sample
        n_features = self.n_features_in_
        check_memory("The folds and the path", 4 * len(splits) + 40, len(targets), len(columns))
        check_memory("The fitted weights", len(targets) + 3, n_features)
        restraint = influence.restraint(X, originals, influence.ROW_SHARE)
        if not classify:
            wild = influence.restraint(targets.reshape(-1, 1), originals, influence.TARGET_SHARE)
            restraint = np.minimum(restraint, wild)
        design = Design(X, targets, weights, classify, self.fit_intercept, restraint=restraint)
        cv_folds = design.folds(splits or [(originals, originals)], originals)
        scales, traces = self._trace_scales(cv_folds, n_features)
        links = [link_for(scale, n_features, self.positive) for scale in scales]
        if self.selection == "sparse":
            chosen, size = short_list.shortest(cv_folds, links, traces)
        else:
            chosen, size = _first_lowest([trace.cost for trace in traces]), len(columns)
        trace, link = traces[chosen], links[chosen]
        best = trace.best if splits else min(trace.best, 1)  # nothing could be held out
        steps = trace.steps[: search.length_in_use(trace)]
        blend = np.arange(len(steps)) == best
        if splits and self.selection == "best":
            blend = search.near_best(trace, cv_folds)
        del cv_folds
        whole = design.whole()
        path = search.follow(whole, link, steps)

        variances, final = design.variances, np.einsum("t,tkj->kj", blend, path)
        if self.selection == "sparse":
            final = short_list.cut(whole, link, path[best], size, trace.time)
        selected = short_list.ranking(final, variances)
        votes = np.zeros(len(columns))
        for fold_weights in trace.weights:
            votes[short_list.ranking(fold_weights, variances)[: len(selected)]] += 1
        importances = short_list.importances(final, variances)
        coef, intercept = design.in_user_units(final)
        coef_path = np.moveaxis(design.coefficients(path, in_place=True), 0, -1)
        error_unit = (1.0 if classify else 2 * design.y_scale**2) if splits else np.nan
        names = column_names(self)
        return {
            "coef_": widen(coef, columns, n_features),
            "intercept_": intercept,
            "init_scale_": scales[chosen],
            "time_": float(steps.cumsum()[best]),
            "selected_features_": columns[selected] if names is None else names[columns[selected]],
            "selection_frequency_": votes[selected] / len(trace.weights),
            "feature_importances_": widen(
                importances / (importances.sum() or 1.0), columns, n_features
            ),
            "feature_scales_": widen(design.spreads, columns, n_features),
            "init_scales_": np.array(scales),
            "times_": [trace.steps.cumsum() for trace in traces],
            "cv_errors_": [trace.losses * error_unit for trace in traces],
            "path_times_": steps.cumsum(),
            "_path": coef_path[0] if len(targets) == 1 else coef_path,
        }

    def _trace_scales(self, cv_folds: Folds, n_features: int) -> tuple[list[float], list]:
        auto = isinstance(self.init_scales, str)
        scales = sorted(set(map(float, SCALES[self.positive] if auto else self.init_scales)))
        links = [link_for(scale, n_features, self.positive) for scale in scales]
        traces = Parallel(self.n_jobs, prefer="threads", verbose=10 * self.verbose)(
            delayed(search.trace)(cv_folds, link, to_the_end=link is links[-1]) for link in links
        )
        # A large start needs no such extension: 1e6 is already the linear limit.
        while auto and scales[0] ** 2 in INIT_SCALE and _edge_is_clearly_best(traces, cv_folds):
            scales.insert(0, scales[0] ** 2)
            link = link_for(scales[0], n_features, self.positive)
            traces.insert(0, search.trace(cv_folds, link, to_the_end=False))
        return scales, traces

    @property
    def coef_path_(self) -> Any:
        """The weights along the chosen path."""
        check_is_fitted(self)
        if isinstance(self._path, list):
            return [widen(path, self._columns, self.n_features_in_, -2) for path in self._path]
        return widen(self._path, self._columns, self.n_features_in_, -2)

    def _migrate(self, state: dict[str, Any]) -> None:
        if "coef_path_" in state:
            state.update(_path=state.pop("coef_path_"), _columns=np.arange(state["n_features_in_"]))


def _edge_is_clearly_best(traces: list[search.Trace], folds: Folds) -> bool:
    lowest = [folds.pool(trace.losses[trace.best], trace.losses[0]) for trace in traces]
    return 1e-9 < lowest[0] < 0.95 * min(lowest[1:])


def _first_lowest(costs: list[float]) -> int:
    """Ties within rounding go to the smaller start, so that rounding cannot decide."""
    return int(np.argmax(np.array(costs) <= min(costs) + 1e-3))
