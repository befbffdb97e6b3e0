"""The scales of the columns and the targets, kept at the cost of a row's non-zeros.

The planes hold the count, mean and variance of each column's non-zero values. A column that is
non-zero in most rows is *common*: it is centred, and takes part in every step.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._jit.compiler import compiled, inline, subroutine
from ..._jit.elementary import clip
from ..._jit.intrinsics import pinned
from ..._jit.memory import LARGEST
from ..._jit.rows import BLOCK, Row, dot
from ..model import Fields, Model
from ..scales import is_credible, is_false_start, reach, track, update_moments
from ..tuning import ABSURD, FAR, FULL_TOTAL, LOGIT_UNIT, RECENCY
from . import Stepper
from .geometries import Geometry

COUNT, MEAN, VARIANCE, WEIGHTS = range(4)  # planes; one of weights for each output
TINY = 1e-290  # a variance whose inverse could overflow

SUMMARY = Fields(saved=("row_size",))  # mean count of non-zeros
# In standard units. Under EG the weights use part of a total, and the floors share the rest.
TOTAL = Fields(saved=("radius", "used"))


@inline
def is_common(count: float, rows: float) -> bool:
    return 2 * count > rows


@inline
def centre_and_variance(
    count: float, mean: float, variance: float, rows: float, per_row: float, centring: bool
) -> tuple[float, float]:
    """Over all rows for a common column. Otherwise about 0, over the rows that have it."""
    centred, zeros = centring & is_common(count, rows), (rows - count) * per_row
    spread = (1 - zeros) * (variance + zeros * mean * mean) if centred else variance + mean * mean
    spread += mean * mean * (centred & (rows == 2))  # two values may be close by chance
    return mean - zeros * mean if centred else 0.0, spread


@compiled
class Scales(NamedTuple):
    """What both steps with a scale for each column know about the data."""

    geometry: Geometry
    targets: np.ndarray
    summary: np.ndarray
    totals: np.ndarray
    fit_intercept: bool
    regression: bool
    start: float  # the total mobility of zero weights
    rounding: float  # of the rows in hand
    worth: float  # of a row, in observations

    def unit(self, k: int) -> float:
        """The size of output k's scores; 0 while a target has not varied."""
        variance = self.targets[k].variance
        return math.sqrt(variance if self.regression else LOGIT_UNIT**2 + variance)

    def admits(self, k: int, y: np.ndarray) -> bool:
        return not self.regression or is_credible(self.targets[k], y[k])

    def floor(self, k: int) -> float:
        """The mobility of a zero weight."""
        total, free = self.totals[k], self.start
        if self.geometry.keeps_total():
            total.radius = max(total.radius, self.start)
            while math.inf > total.used > FULL_TOTAL * total.radius:
                total.radius *= 2
            free = total.radius - total.used
        return free / max(self.summary[0].row_size, 1.0)

    def track_targets(self, model: Model, y: np.ndarray, recency: float) -> None:
        """While a target has not varied, the intercept simply follows it."""
        for k in range(len(model.heads) if self.regression else 0):
            head, target = model.heads[k], self.targets[k]
            value = y[k]
            if recency > 1 and 0 < head.curvature < 1 / FAR:  # far beyond Huber's threshold
                value = head.score - FAR * head.slope
            track(target, value, recency, self.fit_intercept)
            if target.variance == 0 and self.fit_intercept:
                head.intercept = target.mean - (head.score - head.intercept)
                head.score, head.slope, head.mean_intercept = target.mean, 0.0, head.intercept

    def inspect(self, model: Model, row: Row) -> tuple[bool, int, int]:
        """Whether the row is wild, how many scales it doubles, and how many second values it has.

        A spike in a few columns is believed. Left out, it would give a nearly constant column an
        enormous weight.
        """
        x, planes, tally, summary = row.values, model.planes, model.tally, self.summary[0]
        counts, means, variances, rows = planes[COUNT], planes[MEAN], planes[VARIANCE], tally.rows
        size = far = absurd = usable = jumps = seconds = 0
        for start in range(0, len(x), BLOCK):
            for j in row.block(start, 0):
                value, square, count = abs(float(x[j])), (x[j] - means[j]) ** 2, counts[j]
                known = variances[j] if variances[j] > 0 else means[j] ** 2
                seen, rare = (value > 0) & (known > 0), not is_common(count, rows)
                size += value > 0
                usable += (value >= 1 / LARGEST) - (value > LARGEST) * len(x)
                far += seen & (square > reach(count) * known)
                absurd += seen & (square > ABSURD * known)
                jumps += seen & (square > count * (variances[j] + rare * means[j] ** 2))
                seconds += seen & rare & (count == 1)
        summary.row_size += (size - summary.row_size) / rows
        tally.skipped += size > 0 and usable <= 0
        return 2 * far > size or absurd > 0 or usable < 0, jumps, seconds

    def track_columns(
        self, model: Model, row: Row, wild: bool, recency: float, window: float
    ) -> None:
        x, planes = row.values, model.planes
        counts, means, variances = planes[COUNT], planes[MEAN], planes[VARIANCE]
        if wild:
            _track_wild(x, counts, means, variances, recency)
            return
        share = pinned(min(window / model.tally.rows, 1.0))
        for start in range(0, len(x), BLOCK):
            for j in row.block(start, 1):
                value, count, mean, variance = np.float64(x[j]), counts[j], means[j], variances[j]
                false_start = is_false_start(value * value, mean * mean, count)
                afresh = false_start | ((mean == 0) & (variance == 0))
                gap = value - mean if abs(value - mean) > self.rounding * abs(mean) else 0.0
                rate = recency / (min(count, max(count * share, 2 * RECENCY)) + recency)
                moved, spread = update_moments(mean, variance, gap, rate)
                counts[j] = count + (value != 0)
                means[j] = mean if value == 0 else value if afresh else moved
                variances[j] = variance if (value == 0) | afresh else spread


class ScaledStepper(Stepper):
    """Its table holds the weights themselves, and the rows that it sees are dense."""

    scales: Scales
    window: float

    def weight_of(self, model: Model, k: int, j: int) -> float:
        return model.planes[WEIGHTS + k, j]

    def score(self, model: Model, row: Row) -> None:
        for k in range(len(model.heads)):
            head = model.heads[k]
            if not head.stopped:
                head.score = dot(model.planes[WEIGHTS + k], row) + head.intercept


@subroutine
def _track_wild(
    x: np.ndarray, counts: np.ndarray, means: np.ndarray, variances: np.ndarray, recency: float
) -> None:
    """Each value counts only as the farthest credible one, so that values which persist win."""
    for j in range(len(x)):
        if x[j] != 0 and counts[j] > 1:
            known = variances[j] if variances[j] > 0 else means[j] ** 2
            limit = min(math.sqrt(reach(counts[j]) * known), LARGEST)
            gap, rate = clip(x[j] - means[j], -limit, limit), recency / (counts[j] + recency)
            means[j], variances[j] = update_moments(means[j], variances[j], gap, rate)
        counts[j] += x[j] != 0
