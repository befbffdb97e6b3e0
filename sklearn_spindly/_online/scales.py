"""Running means and variances that one wild value cannot ruin."""

import math
from collections.abc import Callable

import numpy as np

from .._jit.compiler import inline
from .._jit.elementary import clip
from .._jit.memory import LARGEST
from .model import Fields, Record
from .tuning import FALSE_START, LEAST_REACH, REACH_PER_VALUE

SCALE = Fields(
    saved=(
        "count",
        "mean",
        "variance",
        "unconfirmed",  # the square of a lone deviation, while there is no variance
        "skipped",  # values too large or too small to square
    )
)


@inline
def reach(count: float) -> float:
    """The largest squared deviation, in variances, that `count` values make credible."""
    return REACH_PER_VALUE * count + LEAST_REACH


@inline
def update_moments(mean: float, variance: float, gap: float, rate: float) -> tuple[float, float]:
    """After a value that is `gap` from the mean, and gets the share `rate`."""
    return mean + rate * gap, (1 - rate) * (variance + rate * gap * gap)


@inline
def is_false_start(square: float, first_square: float, count: float) -> bool:
    """Nothing could show that the first value was wild, until the second."""
    return (count == 1) & (square * FALSE_START**2 < first_square)


@inline
def is_credible(scale: Record, value: float) -> bool:
    return (value - scale.mean) ** 2 <= reach(scale.count) * scale.variance and scale.count > 0


@inline
def track(scale: Record, value: float, recency: float, centred: bool) -> None:
    """Take in a value. One that is out of reach counts only as the farthest credible one.

    The first deviation could be a glitch, so it only says how large the second may be.
    """
    gap = value - scale.mean
    if abs(value) > LARGEST or (scale.variance == 0 and 0 < abs(gap) < 1 / LARGEST):
        scale.skipped += 1
        return
    if scale.count == 0 or is_false_start(value * value, scale.unconfirmed, scale.count):
        scale.count, scale.unconfirmed = 1, value * value
        scale.mean, scale.variance = (value, 0.0) if centred else (0.0, value * value)
        return
    limit = reach(scale.count) * (scale.variance if scale.variance > 0 else scale.unconfirmed)
    if gap * gap > limit:
        if scale.variance == 0:
            scale.count, scale.unconfirmed = max(scale.count, 2), gap * gap
            return
        gap = math.copysign(math.sqrt(limit), gap)
    scale.count += 1
    rate = recency / (scale.count + recency - 1)
    if centred:
        scale.mean, scale.variance = update_moments(scale.mean, scale.variance, gap, rate)
    else:
        scale.variance += rate * (gap * gap - scale.variance)


@inline
def relative_weight(tally: Record, weight: float, window: float) -> float:
    """A row's weight over the geometric mean so far, which one huge weight barely moves."""
    if weight == 1 and tally.mean_log_weight == 0:
        return 1.0
    log_weight = math.log(weight)
    tally.mean_log_weight += (log_weight - tally.mean_log_weight) / min(tally.steps, window)
    return math.exp(min(log_weight - tally.mean_log_weight, 200.0))


@inline
def credible_slope(head: Record, weight: float, unit: float, rows: float, steps: float) -> float:
    """The head's slope, limited to what targets of this size make credible. Updates the noise."""
    limit = unit * math.sqrt(reach(rows))
    slope = clip(head.slope, -limit, limit)
    if slope != head.slope:
        head.loss = slope * slope
    square = min((weight * slope) ** 2, unit * unit * max(min(weight**2, steps), LEAST_REACH))
    before = head.noise**2 if head.noise > 0 else square
    head.noise = math.sqrt(before + (square - before) / max(steps, 2.0))
    return slope


def survey_afresh(scales: np.ndarray, survey: Callable[[], None]) -> None:
    """A fit has all its rows, so it believes a lone deviation: it sees it a second time."""
    scales[...] = 0
    survey()
    if np.any((scales["variance"] == 0) & (scales["unconfirmed"] != scales["mean"] ** 2)):
        survey()
