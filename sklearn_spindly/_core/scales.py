"""Running centres and scales that one wild value cannot ruin."""

import math
from typing import Any

import numpy as np

from .elementary import clip
from .jit import inline

FALSE_START = 16.0  # a first value this many times the second is forgotten
FIRST_JUMP = 100.0  # the first deviation counts as at most this many times the centre
TINY = 1e-300


@inline
def recency_of(surveying: bool) -> float:
    """A stream lets old values fade, so that a misleading start heals."""
    return 1.0 if surveying else 3.0


@inline
def reach(count: float) -> float:
    """The largest squared deviation, in units of the scale, that `count` values make credible.

    No value in a sample is more than sqrt(count) standard deviations out.
    """
    return 4 * count + 100


@inline
def is_false_start(x: float, centre: float, inverse: float, count: float, centred: bool) -> bool:
    dwarfed = abs(x) * FALSE_START < abs(centre) if centred else abs(x) * FALSE_START * inverse < 1
    return (count == 2) & dwarfed


@inline
def blend(inverse: float, square: float, count: float, recency: float) -> float:
    """The inverse scale after a value whose deviation is sqrt(square) scales."""
    span = count + recency - 1
    return clip(inverse * np.sqrt(span / (span + (square - 1) * recency)), 0.0, 1 / TINY)


@inline
def track(
    x: float,
    centre: float,
    inverse: float,
    count: float,
    recency: float,
    centred: bool,
    limit: float,
) -> tuple[float, float]:
    """Update a centre and an inverse root mean square deviation with the count-th value.

    `inverse` is 0 while the values have not varied. A recency of 1 weighs all values equally;
    a larger one forgets old values polynomially. A squared deviation counts as `limit` at most.
    """
    if count == 1 or is_false_start(x, centre, inverse, count, centred):
        centre, inverse = (x if centred else 0.0), 0.0
    deviation = x - centre
    span = count + recency - 1
    if inverse > 0:
        square = (deviation * inverse) ** 2
        if square > limit:
            square, deviation = limit, 0.0
        inverse = blend(inverse, square, count, recency)
    elif abs(deviation) > TINY:
        if centre != 0 and abs(deviation) > FIRST_JUMP * abs(centre):
            deviation = math.copysign(FIRST_JUMP * centre, deviation)
        inverse = 1 / abs(deviation)
    return (centre + deviation * (recency / span) if centred else 0.0), inverse


@inline
def observe_targets(model: Any, y: Any, window: float, surveying: bool, centred: bool) -> None:
    count, recency = min(model.tally.rows, window), recency_of(surveying)
    for k in range(len(model.heads)):
        head = model.heads[k]
        head.centre, head.inverse_scale = track(
            y[k], head.centre, head.inverse_scale, count, recency, centred, reach(count)
        )
        if centred and (head.inverse_scale == 0 or model.tally.steps == 0):
            head.intercept = head.pivot = head.shown_intercept = head.centre


@inline
def is_first_row(tally: Any, streaming: bool) -> bool:
    """A stream's first row only sets the scales: nothing can yet show that it is wild."""
    return streaming and tally.rows == 1


@inline
def relative_weight(tally: Any, weight: float, window: float) -> float:
    """A row's weight over the geometric mean so far, which one huge weight barely moves."""
    if weight == 1 and tally.mean_log_weight == 0:
        return 1.0
    log_weight = math.log(weight)
    tally.mean_log_weight += (log_weight - tally.mean_log_weight) / min(tally.steps, window)
    return math.exp(min(log_weight - tally.mean_log_weight, 200.0))


@inline
def credible_slope(head: Any, target: float, unit: float, rows: float, steps: float) -> float:
    """The head's slope, limited to what the targets so far make credible; updates the noise.

    It is 0 for a target that is out of reach, so that such a row changes only the scales.
    """
    if unit == 0 or ((target - head.centre) * head.inverse_scale) ** 2 > reach(rows):
        head.loss = 0.0
        return 0.0
    slope, square = head.slope, (head.slope / unit) ** 2
    if square > reach(rows):
        slope = math.copysign(unit * math.sqrt(reach(rows)), slope)
        head.loss = slope * slope
    noise = (head.noise / unit) ** 2 if head.noise > 0 else square
    noise = min(noise, 100.0)
    head.noise = unit * math.sqrt(noise + (min(square, 100.0) - noise) / max(steps, 2.0))
    return slope
