"""The whole gradient-flow path, as a function."""

from itertools import accumulate
from typing import Any

import numpy as np

from ..._core.flow.accurate import accurate_path
from ..._core.flow.clock import Clock
from ..._core.flow.data import Design, whole_target
from ..._core.flow.flow import Flow
from ..._core.flow.losses.squared import Squared
from ..._core.flow.search import mirror_for
from ..._validation.inputs import (
    as_matrix,
    check_magnitude,
    check_targets,
    check_weights,
    drop_weightless,
)
from ..._validation.params import Range, check_memory, check_param
from ..classification import check_labels, find_classes
from .inputs import INIT_SCALE, loss_of_classes, widen


def spindly_path(
    X: Any,
    y: Any,
    *,
    init_scale: float = 1e-2,
    times: Any = None,
    loss: str = "squared_error",
    sample_weight: Any = None,
    fit_intercept: bool = True,
    standardize: bool = True,
    positive: bool = False,
    step: float = 0.02,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compute the gradient flow of the spindly network from a given start.

    The weights are w = a·sinh θ with a = init_scale / n_features, and θ′ = −∇L(w) from θ = 0.
    L is the mean log loss or half the mean squared error. The intercept is at its best value
    throughout. Time acts as the regulariser: early models are simple.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        The targets, or the class labels.
    init_scale : float, default=1e-2
        The total starting weight, as in `SpindlyRegressor`. At 1e-18 features enter one at a
        time, unshrunk; 1e-2 resembles the elastic net; 1e6 resembles ridge regression.
    times : array-like or None, default=None
        Increasing times at which to report the weights. None runs from 0 until the training
        loss has stopped falling, on a roughly geometric grid.
    loss : {"squared_error", "log_loss"}, default="squared_error"
        "log_loss" is logistic for two classes and softmax for more.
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
    check_param("loss", loss, "squared_error", "log_loss")
    check_param("step", step, Range(1e-5, 1))
    flags = {"fit_intercept": fit_intercept, "standardize": standardize, "positive": positive}
    for name, value in flags.items():
        check_param(name, value, bool)
    X, classify = as_matrix(X), loss == "log_loss"
    y = (check_labels if classify else check_targets)(y, X.shape[0])
    if y.size != len(y):
        raise ValueError(f"y must have one column, as each target has its own path; got {y.shape}.")
    X, weights, kept = drop_weightless(X, check_weights(sample_weight, len(y)))
    if classify:
        classes = find_classes(y[kept])
        objective = loss_of_classes(np.searchsorted(classes, y[kept]), len(classes))
    else:
        check_magnitude(y[kept], "y")
        objective = Squared.of(y[kept].reshape(1, -1))
    if times is not None:
        times = _check_times(times)
    check_memory(
        "The path", 100 if times is None else len(times), len(objective.targets), X.shape[1]
    )

    target = whole_target(X, weights, objective, Design(fit_intercept, standardize, np.arange(0)))
    mirror = mirror_for(init_scale, X.shape[1], positive)
    posed = target.table.pose(0, mirror)
    flow = Flow(posed.problem, mirror)
    stops = accumulate(Clock(flow, init_scale, 0, True), initial=0.0) if times is None else times
    reached, path = zip(*accurate_path(flow, stops, step), strict=True)
    coefs, intercepts = target.scaling.in_user_units(posed.expand(np.array(path)), target.unit)
    coefs = np.moveaxis(widen(coefs, target.scaling.columns, X.shape[1]), 0, -1)
    intercepts = intercepts.T + target.origin
    if len(coefs) == 1:
        coefs, intercepts = coefs[0], intercepts[0]
    return np.array(reached), coefs, intercepts


def _check_times(times: Any) -> np.ndarray:
    times = np.atleast_1d(times)
    times = check_targets(times, len(times), "times")
    if times.ndim > 1 or not len(times) or times[0] < 0 or (np.diff(times) < 0).any():
        raise ValueError("times must be a non-empty list of increasing, non-negative numbers.")
    return times
