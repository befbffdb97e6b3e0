"""The automatic step with a rate for each column.

Weights stay in the user's units. Centres and scales only shape the step.
"""

import math

import numpy as np

from ..._jit.elementary import clip
from ..._jit.intrinsics import pinned
from ..._jit.rows import BLOCK, Row
from ..losses import Loss
from ..model import Fields, Model
from ..scales import credible_slope, reach, relative_weight
from ..tuning import EXPOSURE_PRIOR, INTERCEPT_RATE, LEAST_REACH, RECENCY, Pace
from . import Phase
from .columns import (
    COUNT,
    MEAN,
    TINY,
    VARIANCE,
    WEIGHTS,
    ScaledStepper,
    centre_and_variance,
    is_common,
)
from .gather import Gathered, InPlace

# How many rare columns have had a second value, and by how much those exceeded the first.
SECOND_VALUES = Fields(saved=("count", "excess"), scratch=("next_rates",))
CENTRE, INVERSE_SCALE, MOBILITY, RATE = range(4)  # in the scratch, in standard units


class Diagonal(ScaledStepper):
    """For classes, the plane after the weights holds each column's *exposure*.

    That is the sum of its squared values, each counted by the loss's squared slope. Large values of
    a skewed column are usually classified with certainty, and so must not slow its weight down.
    """

    access: InPlace | Gathered
    seconds: np.ndarray
    scratch: np.ndarray  # [output, quantity, column]
    pace: Pace
    lowest: float  # weight: 0 or minus infinity
    lazy: bool  # the rows are dense and the scales fixed, so rates can be reused

    def begin_epoch(self, model: Model, loss: Loss, streaming: bool) -> None:
        self.seconds[0].next_rates = 0

    def present(self, planes: np.ndarray, row: Row) -> tuple[np.ndarray, Row]:
        return self.access.gather(planes, row)

    def put_back(self, model: Model, planes: np.ndarray, row: Row) -> None:
        self.access.scatter(planes, row, model.tally.rows)

    def observe(self, model: Model, row: Row, y: np.ndarray, recency: float) -> None:
        self.scales.track_targets(model, y, recency)
        wild, jumps, seconds = self.scales.inspect(model, row)
        if not wild:
            self.seconds[0].count += seconds
            if jumps and recency > 1:
                self.shrink(model, row)
        self.scales.track_columns(model, row, wild, recency, self.window)

    def shrink(self, model: Model, row: Row) -> None:
        """Where a value outweighs all before it, the weight keeps only their share."""
        x, planes, rows = row.values, model.planes, model.tally.rows - 1
        centring, per_row = self.scales.fit_intercept, 1 / rows
        for j in range(len(x)):
            count, mean, variance = planes[COUNT, j], planes[MEAN, j], planes[VARIANCE, j]
            centre, variance = centre_and_variance(count, mean, variance, rows, per_row, centring)
            square, evidence = (x[j] - centre) ** 2, count * variance
            if x[j] != 0 and square > evidence > 0:
                if count == 1 and not is_common(count, rows):
                    self.seconds[0].excess += min(square / evidence, LEAST_REACH)
                for k in range(len(model.heads)):
                    change = planes[WEIGHTS + k, j] * (evidence / square - 1)
                    planes[WEIGHTS + k, j] += change
                    model.heads[k].intercept -= change * centre
                    model.heads[k].slope += change * (x[j] - centre) * self.scales.regression

    def advance(
        self, model: Model, loss: Loss, row: Row, y: np.ndarray, weight: float, phase: Phase
    ) -> None:
        tally, seconds = model.tally, self.seconds[0]
        weight = relative_weight(tally, weight, self.window)
        # A fit knows how many steps are coming, and has no need to rush the first ones.
        steps = tally.steps if phase.streaming else (tally.epoch + 1) * tally.rows
        steps = min(steps, self.window)
        refresh = not self.lazy or tally.steps >= seconds.next_rates
        if refresh and self.lazy:  # θ moves by about 1 / sqrt(steps) a row
            seconds.next_rates = tally.steps + math.sqrt(steps) / 2 - 2
        # One value fixes the scale of a count, but not of a continuous column.
        trust = (1 + (seconds.excess + 1) / (2 * seconds.count + 2)) ** -4 if phase.streaming else 1
        for k in range(len(model.heads)):
            head, varies = model.heads[k], self.scales.unit(k) > 0
            if head.stopped:
                continue
            if refresh and varies:
                self.set_rates(model, k, len(row.values), steps, trust)
            if varies and self.scales.admits(k, y) and (tally.rows > 1 or not phase.streaming):
                self.move(model, k, row, weight, phase, steps)
            else:
                head.loss = 0.0

    def set_rates(self, model: Model, k: int, width: int, steps: float, trust: float) -> None:
        planes, scales, rows, out = model.planes, self.scales, model.tally.rows, self.scratch[k]
        counts, means, variances = planes[COUNT], planes[MEAN], planes[VARIANCE]
        weights, exposures = (
            planes[WEIGHTS + k],
            planes[WEIGHTS + len(model.heads) - scales.regression],
        )
        centres, inverses, mobilities, rates = (
            out[CENTRE],
            out[INVERSE_SCALE],
            out[MOBILITY],
            out[RATE],
        )
        per_row, per_unit = pinned(1 / rows), pinned(1 / scales.unit(k))
        visits, visited = pinned(steps * per_row), pinned(model.tally.steps * per_row)
        floor, slowness = pinned(scales.floor(k) * self.pace.floor), pinned(1 / self.pace.rate)
        averaging = self.pace.averaging * (1.0 if scales.regression else model.heads[k].noise)
        for j in range(width):
            count, centring = counts[j], scales.fit_intercept
            centre, variance = centre_and_variance(
                count, means[j], variances[j], rows, per_row, centring
            )
            inverse = 1 / np.sqrt(variance) if variance > TINY else 0.0
            sightings = rows if is_common(count, rows) else count
            age = sightings * visits + self.pace.birth
            if not scales.regression:
                usual = min(sightings * visited, self.window)
                age *= (exposures[j] + EXPOSURE_PRIOR) / (usual + EXPOSURE_PRIOR)
            size = abs(weights[j]) * (variance * inverse * per_unit)
            mobility = scales.geometry.mobility(size, floor)
            brake = np.sqrt(np.float32(age)) * slowness + averaging * age * mobility
            rates[j] = (trust if (variances[j] == 0) & (count < 3) else 1.0) / brake
            centres[j], inverses[j], mobilities[j] = centre, inverse, mobility

    def move(
        self, model: Model, k: int, row: Row, weight: float, phase: Phase, steps: float
    ) -> None:
        tally, head, scales, out = model.tally, model.heads[k], self.scales, self.scratch[k]
        x, weights, unit = row.values, model.planes[WEIGHTS + k], scales.unit(k)
        centres, inverses, mobilities, rates = (
            out[CENTRE],
            out[INVERSE_SCALE],
            out[MOBILITY],
            out[RATE],
        )

        stiffness = distance = 0.0
        for start in range(0, len(x), BLOCK):
            for j in row.block(start, 0):
                square = ((x[j] - centres[j]) * inverses[j]) ** 2
                stiffness += mobilities[j] * rates[j] * square
                distance += square
        if not distance <= reach(tally.rows) * max(scales.summary[0].row_size, 1.0):
            head.loss = 0.0
            return
        slope = credible_slope(head, weight, unit, tally.rows, min(tally.steps, self.window))
        if not scales.regression:
            self.expose(model, k, row, weight * slope)

        # The linearised implicit step: no row can be overshot, whatever its weight.
        intercept_rate = pinned(scales.fit_intercept * INTERCEPT_RATE / (steps + 1))
        stiffness = head.curvature * unit * (stiffness + intercept_rate)
        step = pinned(-slope / (head.noise / (weight * phase.cooling) + stiffness + 1e-300))
        rescaling = pinned(phase.streaming * RECENCY / 2 / (min(tally.rows, self.window) + RECENCY))
        drift = growth = 0.0
        for start in range(0, len(x), BLOCK):
            for j in row.block(start, 1):
                value, per_unit = (x[j] - centres[j]) * inverses[j], unit * inverses[j]
                theta = clip(step * rates[j] * value, -1.0, 1.0)
                change = scales.geometry.change(weights[j], mobilities[j] * per_unit, theta)
                # Alone, this weight would explain more than the whole target. Most likely its
                # column has only begun to vary, so it keeps its size as the scale changes.
                if (abs(weights[j]) > per_unit) & (centres[j] != 0):
                    change -= weights[j] * min(rescaling * (value * value - 1), 0.5)
                change = clip(change, self.lowest - weights[j], math.inf)
                if scales.geometry.keeps_total():
                    growth += (abs(weights[j] + change) - abs(weights[j])) / (inverses[j] + TINY)
                weights[j] += change
                drift += change * centres[j]
        head.intercept += step * intercept_rate * unit - drift
        if scales.geometry.keeps_total():
            scales.totals[k].used = max(scales.totals[k].used + growth / unit, 0.0)

    def expose(self, model: Model, k: int, row: Row, slope: float) -> None:
        """Also track the size of the scores, which for classes is the unit of the weights."""
        head, tally, n_heads, target = (
            model.heads[k],
            model.tally,
            len(model.heads),
            self.scales.targets[k],
        )
        square = min(head.score**2, reach(tally.rows) * self.scales.unit(k) ** 2)
        rate = RECENCY / (min(tally.steps, self.window) + RECENCY)
        target.variance += (square - target.variance) * rate
        x, exposures = row.values, model.planes[WEIGHTS + n_heads]
        centres, inverses = self.scratch[k, CENTRE], self.scratch[k, INVERSE_SCALE]
        kept = pinned(1 - 1 / (self.window * n_heads))
        share = pinned((slope / (head.noise + 1e-300)) ** 2 / n_heads)
        for j in range(len(x)):
            square = ((x[j] - centres[j]) * inverses[j]) ** 2
            exposures[j] = exposures[j] * kept + share * square if square > 0 else exposures[j]
