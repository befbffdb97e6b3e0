"""From what users pass as y, offsets and strata to the solver's losses."""

import numpy as np
from numpy.typing import ArrayLike

from ..._families import Loss
from ..._families.cox import cox_loss
from ..._families.huber import Huber
from ..._families.softmax import log_loss
from ..._families.squared import Squared
from ..._families.tweedie import Tweedie
from ..._validation.inputs import check_magnitude, check_targets, require_target
from ..._validation.params import Range, check_memory
from ..classification import check_labels

LOG_LINK = "poisson", "gamma", "tweedie"
REGRESSION_LOSSES = "squared_error", "huber", *LOG_LINK
POWER = Range(1, 2)


def check_offset(offset: ArrayLike | None, n_rows: int, n_outputs: int) -> np.ndarray | None:
    """[row, output]. A vector serves every output."""
    if offset is None:
        return None
    values = check_targets(offset, n_rows, "offset").reshape(n_rows, -1)
    if values.shape[1] not in (1, n_outputs):
        raise ValueError(f"offset must have 1 or {n_outputs} columns; got {values.shape[1]}.")
    return np.broadcast_to(values, (n_rows, n_outputs))


def with_offset(loss: Loss, offset: np.ndarray | None) -> Loss:
    return loss if offset is None else loss.replace(offset=offset.T.copy())


def loss_of_classes(codes: np.ndarray, n_classes: int, offset: np.ndarray | None) -> Loss:
    check_memory("The scores of each class and row, while fitting", 30, n_classes, len(codes))
    return with_offset(log_loss(codes, n_classes), offset)


def loss_of_values(
    name: str, y: np.ndarray, offset: np.ndarray | None, power: float, threshold: float = 0.0
) -> Loss:
    """`y` and `offset` are [row, output]."""
    check_magnitude(y, "y")
    if name not in LOG_LINK:
        targets = (y if offset is None else y - offset).T.copy()
        return Huber.of(targets, threshold) if name == "huber" else Squared.of(targets)
    power = {"poisson": 1.0, "gamma": 2.0}.get(name, float(power))
    if y.min() < 0 or (power == 2 and y.min() == 0) or not y.any():
        rule = "positive" if power == 2 else "non-negative, and not all zero,"
        raise ValueError(f'y must be {rule} under loss="{name}"; its least value is {y.min():g}.')
    return with_offset(Tweedie.of(y.T.copy(), power, 1.0), offset)


def check_survival(y: ArrayLike, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Events and times, from a frame with those columns or scikit-survival's structured array."""
    require_target(y)
    fields = list(getattr(getattr(y, "dtype", None), "names", None) or ())
    columns = set(getattr(y, "column_names", getattr(y, "columns", fields)))
    if not (columns >= {"event", "time"} or len(fields) == 2):
        raise ValueError(
            'y must be a data frame with the columns "event" and "time", or a structured array '
            "with the event first and the time second. In a plain array they could be confused."
        )
    first, second = ["event", "time"] if columns >= {"event", "time"} else fields
    events = check_targets(y[first], n_rows, "y's event")  # type: ignore[index, call-overload]
    times = check_targets(y[second], n_rows, "y's time")  # type: ignore[index, call-overload]
    if not np.isin(events, [0, 1]).all():
        raise ValueError("y's event must be True or 1 for an event, and False or 0 if censored.")
    if (times < 0).any():
        raise ValueError(f"y's time must not be negative; got {times.min():g}.")
    return events > 0, times


def loss_of_survival(
    events: np.ndarray, times: np.ndarray, codes: np.ndarray, offset: np.ndarray | None
) -> Loss:
    """`codes` number the strata."""
    if not events.any():
        raise ValueError("y has no events among the rows with weight, so there is nothing to fit.")
    return with_offset(cox_loss(events, times, codes), offset)


def check_strata(strata: ArrayLike | None, n_rows: int) -> np.ndarray:
    return np.zeros(n_rows, int) if strata is None else check_labels(strata, n_rows, "strata")
