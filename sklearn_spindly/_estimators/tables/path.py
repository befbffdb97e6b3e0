"""The whole gradient-flow path, as a function."""

from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from ..._data.columns import ColumnOptions, Groups, Name, Names, Signs
from ..._data.dataset import Given, build_dataset
from ..._families import FAMILIES, family_named
from ..._reduce.design import Design, Settings
from ..._search.clock import Clock
from ..._search.evidence import Evidence
from ..._search.model import default_model
from ..._solver.accurate import accurate_path
from ..._solver.flow import Flow
from ..._validation.inputs import check_targets
from ..._validation.params import POSITIVE, Range, check_memory, check_param
from .cv import INIT_SCALE
from .regressors import POWER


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
    monotonic_cst: Signs = None,
    offset_column: Name | None = None,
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
        Run the flow on rescaled columns and targets, so that units do not matter. Otherwise
        `init_scale` and `times` are those of the data as it is. The results are in its units
        either way.
    positive : bool, default=False
        Keep the weights non-negative, by using w = a·exp θ: the flow of w = u². With groups, and
        for a column that is always included, a weight instead stops at 0, as under `monotonic_cst`.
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
    always_include, feature_groups, monotonic_cst, offset_column : object, default=None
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
    check_param("loss", loss, *sorted(FAMILIES))
    check_param("power", power, POWER)
    check_param("epsilon", epsilon, None, POSITIVE)
    check_param("step", step, Range(1e-5, 1))
    flags = {"fit_intercept": fit_intercept, "standardize": standardize, "positive": positive}
    for name, value in flags.items():
        check_param(name, value, bool)
    stops = None if times is None else _check_times(times)
    columns = ColumnOptions(always_include, feature_groups, positive, monotonic_cst, offset_column)
    given = Given(y, sample_weight, offset, strata)
    data = build_dataset(X, given, family_named(loss, power, epsilon), columns)
    family, d, settings = data.family, len(data.columns.free), Settings(fit_intercept, standardize)
    if family.kind == "numbers" and (shape := data.rows.y.shape)[1] > 1:
        raise ValueError(f"y must have one column, as each target has its own path; got {shape}.")
    check_memory("The path", 100 if stops is None else len(stops), family.n_outputs(data.rows.y), d)
    if family.has_threshold and epsilon is None:
        family = default_model(data, settings).choice.target.family

    rows = family.absorb(data.rows)
    design = Design(data, rows.shares, settings)
    [target] = design.targets(family, [rows])
    (of_start, of_time), grouped = target.raw_units(), (design.scaling.group_widths > 1).any()
    posed = target.table.pose(init_scale / of_start, squared=positive and not grouped)
    flow = Flow(posed.problem, posed.mirror)
    lead = flow.first_step(family.first_progress)
    clock = accumulate(Clock(flow, family, init_scale / of_start, Evidence(), True), initial=0.0)
    steps = accurate_path(flow, clock if stops is None else stops / of_time, step, lead)
    reached, path = map(np.array, zip(*steps, strict=True))
    coefs, intercepts = design.in_user_units(posed.unrotate(path), target.units)
    coefs, intercepts = np.moveaxis(data.for_all_columns(coefs), 0, -1), intercepts.T
    if len(coefs) == 1:
        coefs, intercepts = coefs[0], intercepts[0]
    return reached * of_time if stops is None else stops, coefs, intercepts


def _check_times(times: ArrayLike) -> np.ndarray:
    stops = check_targets(np.atleast_1d(times), len(np.atleast_1d(times)), "times")
    if stops.ndim > 1 or not len(stops) or stops[0] < 0 or (np.diff(stops) < 0).any():
        raise ValueError("times must be a non-empty list of increasing, non-negative numbers.")
    return stops
