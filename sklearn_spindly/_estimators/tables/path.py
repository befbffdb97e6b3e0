"""The whole gradient-flow path, as a function."""

from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from ..._data.features import Groups, Names, free_columns, group_labels
from ..._families import Loss
from ..._reduce.targets import Design, whole_target
from ..._search.search import Options, mirror_for
from ..._solver.accurate import accurate_path
from ..._solver.clock import Clock
from ..._solver.flow import Flow
from ..._validation.frames import labels_of
from ..._validation.inputs import as_matrix, check_targets, check_weights, drop_weightless
from ..._validation.params import POSITIVE, Range, check_memory, check_param
from ..classification import check_labels, find_classes
from . import targets
from .inputs import INIT_SCALE, widen
from .regressors import SpindlyRegressorCV


def spindly_path(
    X: ArrayLike,
    y: ArrayLike,
    *,
    init_scale: float = 1e-2,
    times: ArrayLike | None = None,
    loss: str = "squared_error",
    sample_weight: ArrayLike | None = None,
    fit_intercept: bool = True,
    standardize: bool = True,
    positive: bool = False,
    step: float = 0.02,
    power: float = 1.5,
    epsilon: float | None = None,
    offset: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    always_include: Names = None,
    feature_groups: Groups = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compute the weights as training goes on, as `lasso_path` does over its penalties.

    This is gradient descent on the spindly network with infinitely small steps, whose sum is the
    *time*. Early models are simple. The weights are w = a·sinh θ with a = init_scale / n_features,
    and θ′ = −∇L(w) from θ = 0. L is the mean log loss, or half the mean squared error or deviance.
    The intercept is at its best value throughout.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        The targets, the class labels, or survival times as `SpindlyCoxCV` takes them.
    init_scale : float, default=1e-2
        The total starting weight, as in `SpindlyRegressor`. At 1e-18 features enter one at a
        time, unshrunk; 1e-2 resembles the elastic net; 1e6 resembles ridge regression.
    times : array-like or None, default=None
        Increasing times at which to report the weights. None runs from 0 until the training
        loss has stopped falling, on a roughly geometric grid.
    loss : str, default="squared_error"
        Any of `SpindlyRegressorCV`'s; "log_loss", which is logistic for two classes and softmax for
        more; or "cox".
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights. Rows of weight 0 are left out.
    fit_intercept : bool, default=True
        Whether to fit an intercept.
    standardize : bool, default=True
        Run the flow on rescaled columns and targets, so that units do not matter. The results
        are in the units of the data either way.
    positive : bool, default=False
        Use w = a·exp θ, which keeps the weights positive.
    step : float, default=0.02
        The length of the shortest solver steps, as a share of the time elapsed. They grow where
        the path is smooth. The error falls with about the square of `step`.
    power : float, default=1.5
        Of the "tweedie" loss.
    epsilon : float, default=None
        The threshold of the "huber" loss, in the units of y. None takes the one that
        `SpindlyRegressorCV` finds.
    offset, strata : array-like, default=None
        As in `SpindlyCoxCV.fit`. Only "cox" takes strata.
    always_include, feature_groups : list or callable, default=None
        As in `SpindlyRegressorCV`.

    Returns
    -------
    times : ndarray of shape (n_times,)
        The times. One epoch of `SpindlyRegressor` at a small rate η lasts 2·η·n_samples.
    coefs : ndarray of shape (n_features, n_times) or (n_classes, n_features, n_times)
        The weights at each time; the second shape is for three classes or more.
    intercepts : ndarray of shape (n_times,) or (n_classes, n_times)
        The intercepts.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_spindly import spindly_path
    >>> X = np.random.default_rng(0).standard_normal((50, 200))
    >>> times, coefs, intercepts = spindly_path(X, 3 * X[:, 0] - X[:, 1], init_scale=1e-12)
    >>> coefs[:3, -1].round(2) + 0
    array([ 3., -1.,  0.])
    """
    check_param("init_scale", init_scale, INIT_SCALE)
    check_param("loss", loss, *targets.REGRESSION_LOSSES, "log_loss", "cox")
    check_param("power", power, targets.POWER)
    check_param("epsilon", epsilon, None, POSITIVE)
    check_param("step", step, Range(1e-5, 1))
    flags = {"fit_intercept": fit_intercept, "standardize": standardize, "positive": positive}
    for name, value in flags.items():
        check_param(name, value, bool)
    if strata is not None and loss != "cox":
        raise ValueError(f'strata needs loss="cox"; got {loss!r}.')
    matrix, names = as_matrix(X), labels_of(X)
    d, stops = matrix.shape[1], None if times is None else _check_times(times)
    free, groups = free_columns(always_include, names, d), group_labels(feature_groups, names, d)
    matrix, weights, kept = drop_weightless(matrix, check_weights(sample_weight, matrix.shape[0]))
    if loss == "huber" and epsilon is None:
        search = SpindlyRegressorCV(
            loss=loss, fit_intercept=fit_intercept, always_include=always_include
        )
        epsilon = np.max(search.fit(X, y, sample_weight, offset).epsilon_)
    objective = _objective(loss, y, kept, offset, strata, power, float(epsilon or 0))
    check_memory("The path", 100 if stops is None else len(stops), len(objective.targets), d)

    design = Design(fit_intercept or loss == "cox", standardize, free, groups and groups[1])
    target = whole_target(matrix, weights, objective, design)
    mirror = mirror_for(target, Options(d, positive), init_scale)
    posed = target.table.pose(0, mirror)
    flow = Flow(posed.problem, mirror)
    clock = accumulate(Clock(flow, init_scale, 0, True), initial=0.0)
    reached, path = zip(*accurate_path(flow, clock if stops is None else stops, step), strict=True)
    coefs, intercepts = target.scaling.in_user_units(posed.expand(np.array(path)), target.units)
    coefs = np.moveaxis(widen(coefs, target.scaling.columns, d), 0, -1)
    intercepts = intercepts.T
    if len(coefs) == 1:
        coefs, intercepts = coefs[0], intercepts[0]
    return np.array(reached), coefs, intercepts


def _objective(
    loss: str,
    y: ArrayLike,
    kept: np.ndarray,
    offset: ArrayLike | None,
    strata: ArrayLike | None,
    power: float,
    epsilon: float,
) -> Loss:
    def known(n_outputs: int) -> np.ndarray | None:
        checked = targets.check_offset(offset, len(kept), n_outputs)
        return None if checked is None else checked[kept]

    if loss == "log_loss":
        labels = check_labels(y, len(kept))[kept]
        classes = find_classes(labels)
        n_outputs = len(classes) if len(classes) > 2 else 1
        return targets.loss_of_classes(
            np.searchsorted(classes, labels), len(classes), known(n_outputs)
        )
    if loss == "cox":
        events, times = (each[kept] for each in targets.check_survival(y, len(kept)))
        codes = np.unique(targets.check_strata(strata, len(kept))[kept], return_inverse=True)[1]
        return targets.loss_of_survival(events, times, codes, known(1))
    values = check_targets(y, len(kept))
    if values.size != len(values):
        raise ValueError(
            f"y must have one column, as each target has its own path; got {values.shape}."
        )
    return targets.loss_of_values(loss, values[kept].reshape(-1, 1), known(1), power, epsilon)


def _check_times(times: ArrayLike) -> np.ndarray:
    stops = check_targets(np.atleast_1d(times), len(np.atleast_1d(times)), "times")
    if stops.ndim > 1 or not len(stops) or stops[0] < 0 or (np.diff(stops) < 0).any():
        raise ValueError("times must be a non-empty list of increasing, non-negative numbers.")
    return stops
