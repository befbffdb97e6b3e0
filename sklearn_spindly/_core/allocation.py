"""The arrays of an untrained online learner."""

from typing import Any

import numpy as np

from .anchor import NO_ANCHOR
from .memory import zeros
from .model import HEAD, TALLY, Model, output
from .steppers.adaptive import Adaptive
from .steppers.column_scales import WEIGHTS


def table_height(stepper: Any, n_outputs: int, average: bool) -> int:
    """How many numbers the learner keeps for each column."""
    own = WEIGHTS + n_outputs if isinstance(stepper, Adaptive) else stepper.n_planes * n_outputs
    return own + 2 * n_outputs * average


def initial_state(stepper: Any, shape: tuple[int, int], average: bool, planar: bool) -> dict:
    """The plain arrays of an untrained learner with shape = (outputs, features)."""
    n_outputs, n_features = shape
    rule = getattr(stepper, "rule", None)
    height = table_height(stepper, n_outputs, average)
    state: dict[str, Any] = {
        "table": new_table(height, n_features, planar),
        "heads": np.zeros(n_outputs, HEAD),
        "tallies": np.zeros(1, TALLY),
        "layers": np.zeros((n_outputs, *getattr(rule, "layers_shape", (0, 0)))),
        "anchor_values": NO_ANCHOR.values,
        "anchor_columns": NO_ANCHOR.columns,
    }
    state["heads"]["gain"] = not getattr(stepper, "needs_units", False)
    if rule is not None:
        model = Model(state["table"], state["heads"], None, state["layers"], np.empty(0))
        for k in range(n_outputs):
            rule.start(output(model, k, stepper.n_planes))
    return state


def new_table(height: int, n_features: int, planar: bool) -> np.ndarray:
    return zeros(height, n_features) if planar else zeros(n_features, height).T
