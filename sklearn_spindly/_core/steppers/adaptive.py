"""The automatic step with a scale for each column. docs/automatic_step.md derives it.

Weights stay in the user's units. Centres and scales only shape the step, so they can change at
any time without changing a prediction.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..elementary import clip
from ..jit import compiled
from ..model import Model
from ..rows import Row, dot
from ..scales import credible_slope, is_first_row, observe_targets, reach, relative_weight
from . import Phase
from .column_scales import (
    CENTRE,
    COUNT,
    INVERSE_SCALE,
    WEIGHTS,
    observe_columns,
    offset,
    trust_in_first_sighting,
)

RATE = 2.5  # of θ, before the square root of the count divides it
AVERAGING = 0.25  # no weight moves faster than 1 / (AVERAGING * count), as in least squares
INTERCEPT_RATE = 4.0
LOGIT_UNIT = 2.0
GAIN_PRIOR = 10.0  # rows' worth of belief that the gain is 1


@compiled
class Adaptive(NamedTuple):
    geometry: Any
    fit_intercept: bool
    window: float
    lowest: float  # weight: 0 or minus infinity
    floor: float  # mobility of a zero weight, times the non-zeros in a row
    regression: bool

    def can_diverge(self) -> bool:
        return False

    def present(self, row: Row) -> Row:
        return row

    def weight_of(self, model: Model, k: int, j: Any) -> Any:
        return model.planes[WEIGHTS + k, j]

    def score(self, model: Model, row: Row) -> None:
        for k in range(len(model.heads)):
            head = model.heads[k]
            if not head.stopped:
                product = dot(model.planes[WEIGHTS + k], row)
                head.raw_score = product + head.intercept
                head.score = head.gain * product + head.shown_intercept

    def observe(self, model: Model, row: Row, y: np.ndarray, surveying: bool) -> None:
        if self.regression:
            observe_targets(model, y, self.window, surveying, self.fit_intercept)
        observe_columns(model, row, self.window, self.fit_intercept, surveying)

    def advance(
        self, model: Model, loss: Any, row: Row, y: np.ndarray, weight: float, phase: Phase
    ) -> None:
        heads, tally = model.heads, model.tally
        weight, stale = relative_weight(tally, weight, self.window), False
        for k in range(len(heads)):
            head = heads[k]
            if not head.stopped:
                stale |= head.gain != 1 or phase.streaming
                self.calibrate(head, min(tally.steps, self.window), min(weight, 10.0), phase)
                head.score = head.raw_score
        if stale:  # the weights learn from their own error, not from the calibrated one
            loss.evaluate(heads, y)
        for k in range(len(heads)):
            head, target = heads[k], y[k] if self.regression else 0.0
            if not head.stopped and not is_first_row(tally, phase.streaming):
                self.step(model, k, row, target, weight * phase.heat, phase.streaming)
            head.shown_intercept = head.intercept + (head.gain - 1) * (head.intercept - head.pivot)

    def unit(self, head: Any) -> float:
        if not self.regression:
            return LOGIT_UNIT
        return 1 / head.inverse_scale if head.inverse_scale > 0 else 0.0

    def calibrate(self, head: Any, steps: float, weight: float, phase: Phase) -> None:
        """Learn a common factor on the weights, from predictions made before their rows were seen.

        It shrinks a model that has fitted noise, and stretches one that is still too timid.
        """
        unit = self.unit(head)
        spread, slope = (head.raw_score - head.pivot) / unit, head.slope / unit
        if not phase.first_sight:
            head.gain = 1.0
        if not spread * spread + slope * slope < 100:
            return
        head.gain_evidence *= steps / (steps + 1)
        head.gain_evidence += weight * head.bend * spread * spread
        if phase.first_sight:
            prior = GAIN_PRIOR if self.regression else GAIN_PRIOR / LOGIT_UNIT**2
            change = weight * slope * spread / (head.gain_evidence + prior)
            head.gain = clip(head.gain - change, 0.25, 4.0)
        if self.fit_intercept:
            head.pivot += spread * unit / steps

    def step(
        self, model: Model, k: int, row: Row, target: float, weight: float, streaming: bool
    ) -> None:
        tally, head, planes = model.tally, model.heads[k], model.planes
        counts, centres, inverses = planes[COUNT], planes[CENTRE], planes[INVERSE_SCALE]
        weights = planes[WEIGHTS + k]
        directions, mobilities, offsets = model.scratch[0], model.scratch[1], model.scratch[2]
        unit, rows, steps = self.unit(head), tally.rows, min(tally.steps, self.window)
        if unit == 0:
            return
        floor, averaging = self.floor * unit / max(tally.row_size, 1.0), AVERAGING / unit
        visits = steps / rows  # turns a count of sightings into a count of recent steps
        trust = trust_in_first_sighting(tally) if streaming else 1.0

        curvature = distance = 0.0
        for i in range(len(row.values)):
            j = row.column(i)
            count, inverse = counts[j], inverses[j]
            centre = offset(count, centres[j], inverse, rows)
            x, age = row.values[i] - centre, count * visits + 1
            z = x * inverse
            mobility = self.geometry.mobility(abs(weights[j]), floor * inverse, unit * inverse)
            brake = np.sqrt(np.float32(age)) * (inverse * (1 / RATE)) + averaging * age * mobility
            direction = z * (inverse / (brake + 1e-300)) * (trust if count == 1 else 1.0)
            directions[i], mobilities[i], offsets[i] = direction, mobility, centre
            curvature += mobility * direction * x
            distance += z * z
        if not distance <= reach(min(rows, self.window)) * max(tally.row_size, 1.0):
            head.loss = 0.0
            return

        slope = credible_slope(head, target, unit, min(rows, self.window), steps)
        intercept_rate = self.fit_intercept * INTERCEPT_RATE * unit / (steps + 1)
        # The linearised implicit step: no row can be overshot, whatever its weight.
        step = -slope / (head.noise / weight + head.bend * (curvature + intercept_rate) + 1e-300)

        drift, lowest = 0.0, self.lowest
        for i in range(len(row.values)):
            j, theta = row.column(i), clip(step * directions[i], -1.0, 1.0)
            change = self.geometry.change(weights[j], mobilities[i], theta)
            change = clip(change, lowest - weights[j], math.inf)
            weights[j] += change
            drift += change * offsets[i]
        head.intercept += step * intercept_rate - drift

    def end_epoch(self, model: Model) -> None:
        pass
