"""A fitted model as the attributes that users see."""

import numpy as np

from ..._data.columns import widen
from ..._search.model import Model

LIST_ATTRIBUTES = "list_lengths_", "list_errors_", "list_length_"


def attributes_of(model: Model) -> dict[str, object]:
    data, choice, target = model.data, model.choice, model.choice.target
    d, scaling, trace = len(data.columns.free), target.design.scaling, choice.traces[choice.chosen]
    (of_start, of_time), coef = target.raw_units(), data.for_all_columns(model.coefs[-1])
    # How much each column moves the scores, in standard units: [path, column].
    sizes = np.linalg.norm(model.coefs * (scaling.spreads / target.units.scale[:, None]), axis=1)
    # A group's columns share its size, so that their importances sum to it.
    members = np.unique(data.columns.features[data.used], return_inverse=True)[1]
    importances = sizes[-1] ** 2 / (np.sqrt(np.bincount(members, sizes[-1] ** 2))[members] + 1e-300)
    (selected, votes), lengths = _listed(model, sizes), choice.lengths
    records = [_true(model, each.times, each.losses, each.are_true) for each in choice.traces]
    lists = [None] * 3 if lengths is None else [*_true(model, *lengths[:3]), lengths.chosen]
    path = np.moveaxis(scaling.in_user_units(trace.path, target.units)[0], 0, -1)
    path = path[0] if len(path) == 1 else path
    return {
        "coef_": coef,
        "intercept_": model.intercepts[-1],
        "init_scale_": trace.init_scale * of_start,
        "time_": float(trace.times[trace.best] * of_time),
        "selected_features_": selected,
        "selection_frequency_": votes,
        "feature_importances_": widen(importances / (importances.sum() or 1.0), data.used, d),
        "feature_scales_": widen(scaling.spreads, data.used, d),
        "init_scales_": np.array([each.init_scale for each in choice.traces]) * of_start,
        "times_": [times * of_time for times, _ in records],
        "cv_errors_": [e if e.size else np.full((len(e), 1), np.nan) for _, e in records],
        **dict(zip(LIST_ATTRIBUTES, lists, strict=True)),
        "path_times_": trace.times[: len(trace.path)] * of_time,
        "_path": {"columns": data.used[scaling.columns], "weights": path},
    }


def _true(
    model: Model, steps: np.ndarray, losses: np.ndarray, are_true: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The steps whose held-out errors are known, and those errors."""
    known, losses, target = are_true.copy(), losses.copy(), model.choice.target
    if model.choice.untrained is not None and not known[0]:
        known[0], losses[0] = True, model.choice.untrained
    factors, folds = target.family.error_factor * target.units.of_loss, target.design.folds
    data = target.design.data
    if data.family.absorb(data.rows).given_weights is not None:  # each fold has its own exposure
        factors *= folds.test_masses / (folds.splits.held_out @ data.rows.shares)
    return steps[known], losses[known] * factors


def _listed(model: Model, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels of what has a weight or is always included, and the folds' votes for each."""
    columns = model.data.columns
    members, free = columns.features[model.data.used], columns.features[columns.free]
    listed, places = np.unique(np.append(members, free), return_inverse=True)
    sizes = np.array([np.bincount(places[: len(members)], each**2, len(listed)) for each in sizes])
    forced, selected = np.isin(listed, free), np.argsort(-sizes[-1], kind="stable")
    selected = selected[(forced | (sizes[-1] > 0))[selected]]
    rivals, length = sizes[:-1] * ~forced, np.count_nonzero(~forced[selected])
    least = np.sort(rivals)[:, [-length]] if length else np.inf
    votes = np.sum(forced | ((rivals >= least) & (rivals > 0)), axis=0) / max(len(rivals), 1)
    return columns.named(listed[selected]), votes[selected]
