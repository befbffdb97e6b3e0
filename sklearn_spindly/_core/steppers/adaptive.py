"""The automatic step with a scale for each column. docs/automatic_step.md derives it.

Weights stay in the user's units. Centres and scales only shape the step, so they can change at
any time without changing a prediction.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..elementary import clip
from ..jit import compiled, pinned
from ..model import Model
from ..rows import BLOCK, Row, dot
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
    rounding: float = 0.0  # of the rows in hand
    n_scratch: int = 0  # rows of the scratch that hold rates; a sparse row's state follows them
    lazy: bool = False  # the rows are dense and the scales fixed, so rates can be reused

    def can_diverge(self) -> bool:
        return False

    def present(self, planes: np.ndarray, row: Row, scratch: np.ndarray) -> tuple[np.ndarray, Any]:
        return row.gather(planes, scratch[self.n_scratch :])

    def put_back(self, planes: np.ndarray, row: Row, scratch: np.ndarray) -> None:
        row.scatter(planes, scratch[self.n_scratch :])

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
        observe_columns(model, row, self.window, self.fit_intercept, surveying, self.rounding)

    def advance(
        self, model: Model, loss: Any, row: Row, y: np.ndarray, weight: float, phase: Phase
    ) -> None:
        heads, tally = model.heads, model.tally
        weight, stale = relative_weight(tally, weight, self.window), False
        for k in range(len(heads)):
            head = heads[k]
            if not head.stopped:
                stale |= head.gain != 1 or head.score != head.raw_score
                if phase.first_sight:
                    self.calibrate(head, min(tally.steps, self.window), min(weight, 10.0))
                else:
                    head.gain = 1.0
                head.score = head.raw_score
        if stale:  # the weights learn from their own error, not from the calibrated one
            loss.evaluate(heads, y)
        refresh = not self.lazy or tally.steps >= tally.next_refresh
        if refresh and self.lazy:  # θ moves by about 1 / sqrt(steps) a row
            tally.next_refresh = tally.steps + 0.5 * math.sqrt(min(tally.steps, self.window)) - 2
        for k in range(len(heads)):
            head, target = heads[k], y[k] if self.regression else 0.0
            if not head.stopped and not is_first_row(tally, phase.streaming):
                if refresh:
                    self.set_rates(model, k, len(row.values), phase.streaming)
                self.step(model, k, row, target, weight * phase.heat)
            head.shown_intercept = head.intercept + (head.gain - 1) * (head.intercept - head.pivot)

    def units(self, head: Any) -> tuple[float, float]:
        """The size of the target, and its inverse; both 0 while the target has not varied."""
        per_unit = head.inverse_scale if self.regression else 1 / LOGIT_UNIT
        return pinned(1 / per_unit) if per_unit > 0 else 0.0, per_unit

    def calibrate(self, head: Any, steps: float, weight: float) -> None:
        """Learn a common factor on the weights, from predictions made before their rows were seen.

        It shrinks a model that has fitted noise, and stretches one that is still too timid.
        """
        unit, per_unit = self.units(head)
        spread, slope = (head.raw_score - head.pivot) * per_unit, head.slope * per_unit
        if spread * spread + slope * slope < 100:
            rate, prior = pinned(1 / steps), GAIN_PRIOR * (1 if self.regression else per_unit**2)
            head.gain_evidence += weight * head.bend * spread * spread - rate * head.gain_evidence
            change = weight * slope * spread / (head.gain_evidence + prior)
            head.gain = clip(head.gain - change, 0.25, 4.0)
            head.pivot += self.fit_intercept * spread * unit * rate

    def set_rates(self, model: Model, k: int, width: int, streaming: bool) -> None:
        """Work out each column's offset, mobility, and rate of θ per unit of x."""
        tally, planes, scratch = model.tally, model.planes, model.scratch
        counts, centres, inverses = planes[COUNT], planes[CENTRE], planes[INVERSE_SCALE]
        weights, offsets, mobilities, rates = (
            planes[WEIGHTS + k],
            scratch[0],
            scratch[2 * k + 1],
            scratch[2 * k + 2],
        )
        (unit, per_unit), rows = self.units(model.heads[k]), tally.rows
        floor, averaging = (
            pinned(self.floor * unit / max(tally.row_size, 1.0)),
            AVERAGING * per_unit,
        )
        visits = pinned(min(tally.steps, self.window) / rows)  # recent steps for each sighting
        trust = pinned(trust_in_first_sighting(tally)) if streaming else 1.0
        for j in range(width):
            count, inverse = counts[j], inverses[j]
            age = count * visits + 1
            mobility = self.geometry.mobility(abs(weights[j]), floor * inverse, unit * inverse)
            brake = np.sqrt(np.float32(age)) * (inverse * (1 / RATE)) + averaging * age * mobility
            rates[j] = inverse / (brake + 1e-300) * (inverse * trust if count == 1 else inverse)
            offsets[j], mobilities[j] = offset(count, centres[j], inverse, rows), mobility

    def step(self, model: Model, k: int, row: Row, target: float, weight: float) -> None:
        tally, head, scratch, x = model.tally, model.heads[k], model.scratch, row.values
        inverses, weights = model.planes[INVERSE_SCALE], model.planes[WEIGHTS + k]
        offsets, mobilities, rates = scratch[0], scratch[2 * k + 1], scratch[2 * k + 2]
        rows, steps = min(tally.rows, self.window), min(tally.steps, self.window)
        unit, per_unit = self.units(head)

        curvature = distance = 0.0
        for start in range(0, len(x), BLOCK):
            for j in row.block(start, 0):
                value = x[j] - offsets[j]
                curvature += (mobilities[j] * value) * (rates[j] * value)
                distance += (value * inverses[j]) ** 2
        if unit == 0 or not distance <= reach(rows) * max(tally.row_size, 1.0):
            head.loss = 0.0
            return

        slope = credible_slope(head, target, unit, per_unit, rows, steps)
        intercept_rate = pinned(self.fit_intercept * INTERCEPT_RATE * unit / (steps + 1))
        # The linearised implicit step: no row can be overshot, whatever its weight.
        stiffness = weight * head.bend * (curvature + intercept_rate)
        step = pinned(-slope * weight / (head.noise + stiffness + 1e-300))

        drift, lowest = 0.0, self.lowest
        for start in range(0, len(x), BLOCK):
            for j in row.block(start, 1):
                theta = clip(step * rates[j] * (x[j] - offsets[j]), -1.0, 1.0)
                change = self.geometry.change(weights[j], mobilities[j], theta)
                change = clip(change, lowest - weights[j], math.inf)
                weights[j] += change
                drift += change * offsets[j]
        head.intercept += step * intercept_rate - drift

    def end_epoch(self, model: Model) -> None:
        pass
