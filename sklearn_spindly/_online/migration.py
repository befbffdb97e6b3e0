"""The states that older releases stored."""

from collections.abc import Mapping
from functools import singledispatch

import numpy as np

from .model import HEAD, TALLY
from .steps import Step
from .steps.block import Block
from .steps.column_scaled import ColumnScaled
from .steps.isotropic import Isotropic
from .steps.rule_driven import RuleDriven

_RULE_SCALARS = {"unit": "offset", "shift": "offset", "curvature": "total", "unused": "total"}


def load(step: Step, state: Mapping, saved_format: int) -> None:
    """Put a stored state into an untrained step. It predicts the same, and learns on."""
    if saved_format == 1:
        state = _from_format_1(step, state)
    elif isinstance(step, ColumnScaled):
        state = _from_format_2(step, state)
    step.load(state)


def _from_format_2(step: ColumnScaled, old: Mapping) -> dict:
    fresh: dict = step.save()
    state = fresh | dict(old)
    block = state.pop("block", None)
    if block and step.is_narrow:  # EGU, EG and the p-norm algorithm had one too
        state["block"] = Block(*step.layout[:2], 0).save() | block
    return state


def _from_format_1(step: Step, old: Mapping) -> dict:
    """It held one table, and two records with fields of changing meaning."""
    state: dict = step.save()
    state["outputs"] = {name: old["heads"][name] for name in HEAD.saved}
    state["totals"] = {name: old["tallies"][name] for name in TALLY.saved}
    averaging = len(old["table"]) - len(step.table["averaging"])
    state["columns"] = {**state["columns"], "averaging": old["table"][averaging:]}
    return _own_state(step, state, {**old, "table": old["table"][:averaging]})


def _variances(inverse_scales: np.ndarray) -> np.ndarray:
    known = inverse_scales > 0
    return known / np.where(known, inverse_scales, 1.0).clip(1e-140, 1e140) ** 2


def _scales(counts: np.ndarray, means: np.ndarray, inverse_scales: np.ndarray) -> dict:
    moments = {"mean": means, "variance": _variances(inverse_scales)}
    return moments | {"count": counts, "unconfirmed": 0, "skipped": 0}


@singledispatch
def _own_state(step: Step, state: dict, old: Mapping) -> dict:
    raise NotImplementedError


@_own_state.register
def _rule_state(step: RuleDriven, state: dict, old: Mapping) -> dict:
    state["columns"][step.rule.planes_name] = old["table"]
    scalars = {name: old["heads"][_RULE_SCALARS.get(name, name)] for name in step.rule.scalars}
    return state | {"rule": scalars | {"layers": old["layers"]}}


@_own_state.register
def _(step: Isotropic, state: dict, old: Mapping) -> dict:
    heads, tally = old["heads"], old["tallies"]
    counts = np.append(np.repeat(tally["rows"], len(heads)), tally["norms"])
    inverses = np.append(heads["inverse_scale"], tally["inverse_norm"])
    return _rule_state(step, state, old) | {
        "anchor": {"values": old["anchor_values"], "columns": old["anchor_columns"]},
        "scales": _scales(counts, np.append(heads["centre"], 0), inverses),
        "gains": heads["gain"],
    }


@_own_state.register
def _(step: ColumnScaled, state: dict, old: Mapping) -> dict:
    heads, tally, (counts, centres, inverses) = old["heads"], old["tallies"], old["table"][:3]
    # The weights had a common gain, and a column that had been zero was measured about zero.
    gains = np.ones(len(heads)) if step.layout.average else heads["gain"]
    if not step.layout.average:
        state["outputs"]["intercept"] = heads["shown_intercept"]
    exposure = np.repeat(
        [counts * tally["steps"] / max(tally["rows"][0], 1)], len(step.table["exposure"]), 0
    )
    columns = {
        "count": counts,
        "mean": centres,
        "variance": _variances(inverses),
        "exposure": exposure,
    }
    state["columns"] |= columns | {"weight": old["table"][3:] * gains[:, None]}
    targets = _scales(tally["rows"], heads["centre"], heads["inverse_scale"])
    return state | {"targets": targets, "summary": {"row_size": tally["row_size"]}}
