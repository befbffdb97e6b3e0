"""Running centres and scales that one wild value cannot ruin."""

import math
from typing import Any

import numpy as np

from .elementary import clip
from .jit import inline, pinned

# A first value this many times the second is forgotten. It is not a whole number, or counts would
# land on it exactly and rounding would decide.
FALSE_START = 16.1
FIRST_JUMP = 100.0  # the first deviation counts as at most this many times the centre
TINY = 1e-300
# By the bytes in a float: values that differ by no more than this share are one value, rounded.
ROUNDING = {8: 1e-13, 4: 1e-6}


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
def mean_rate(count: float, recency: float) -> float:
    """The count-th value's share in a running mean; a recency above 1 lets old values fade."""
    return recency / (count + recency - 1)


@inline
def is_false_start(x: float, centre: float, inverse: float, count: float, centred: bool) -> bool:
    dwarfed = abs(x) * FALSE_START * (1.0 if centred else inverse) < (
        abs(centre) if centred else 1.0
    )
    return (count == 2) & dwarfed


@inline
def blend(inverse: float, square: float, count: float, recency: float) -> float:
    """The inverse scale after a count-th value that is sqrt(square) scales from the centre."""
    span = count + recency - 1
    return clip(inverse * np.sqrt(span / (span + (square - 1) * recency)), 0.0, 1 / TINY)


@inline
def track(
    x: float,
    centre: float,
    inverse: float,
    count: float,
    recency: float,
    rate: float,
    limit: float,
    rounding: float,
) -> tuple[float, float]:
    """Update a centre and an inverse root mean square deviation with the count-th value.

    The centre moves at `rate`; at a rate of 0 it stays at zero. `inverse` is 0 until the values
    have varied. A squared deviation, in scales, counts as `limit` at most.
    """
    afresh = (count == 1) | is_false_start(x, centre, inverse, count, rate > 0)
    centre = (x if rate > 0 else 0.0) if afresh else centre
    inverse = 0.0 if afresh else inverse
    jump = FIRST_JUMP * abs(centre) if (inverse == 0) & (centre != 0) else 1e308
    deviation = clip(x - centre, -jump, jump)
    square = (deviation * inverse) ** 2
    blended = blend(inverse, clip(square, 0.0, limit), count, recency)
    first = 1 / abs(deviation) if abs(deviation) > max(TINY, rounding * abs(centre)) else 0.0
    centre += 0.0 if square > limit else deviation * rate
    return centre, blended if inverse > 0 else first


@inline
def observe_targets(model: Any, y: Any, window: float, surveying: bool, centred: bool) -> None:
    count, recency = min(model.tally.rows, window), recency_of(surveying)
    rate = mean_rate(count, recency) * centred
    for k in range(len(model.heads)):
        head = model.heads[k]
        head.centre, head.inverse_scale = track(
            y[k], head.centre, head.inverse_scale, count, recency, rate, reach(count), 0.0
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
def credible_slope(
    head: Any, target: float, unit: float, per_unit: float, rows: float, steps: float
) -> float:
    """The head's slope, limited to what the targets so far make credible; updates the noise.

    It is 0 for a target that is out of reach, so that such a row changes only the scales.
    """
    if ((target - head.centre) * head.inverse_scale) ** 2 > reach(rows):
        head.loss = 0.0
        return 0.0
    slope, square = head.slope, (head.slope * per_unit) ** 2
    if square > reach(rows):
        slope = math.copysign(unit * math.sqrt(reach(rows)), slope)
        head.loss = slope * slope
    square, rate = min(square, 100.0), pinned(1 / max(steps, 2.0))
    noise = min((head.noise * per_unit) ** 2, 100.0) if head.noise > 0 else square
    head.noise = unit * math.sqrt(noise + (square - noise) * rate)
    return slope
