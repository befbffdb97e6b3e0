"""The automatic step with a scale for each column. docs/automatic_step.md derives it.

Weights stay in the user's units. Centres and scales only shape the step, so they can change at
any time without changing a prediction.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..elementary import clip
from ..jit import compiled, inline
from ..model import Model
from ..rows import Row, dot
from ..scales import (
    credible_slope,
    is_false_start,
    is_first_row,
    observe_targets,
    reach,
    relative_weight,
    track,
)

COUNT, CENTRE, INVERSE_SCALE, WEIGHTS = range(4)  # planes; one of weights for each output

RATE = 2.5  # of θ, before the square root of the count divides it
AVERAGING = 0.25  # no weight moves faster than 1 / (AVERAGING * count), as in least squares
INTERCEPT_RATE = 4.0
LOGIT_UNIT = 2.0
YOUNG = 8  # sightings during which a column's scale is not yet trusted
GAIN_PRIOR = 10.0  # rows' worth of belief that the gain is 1


@inline
def offset(count: float, centre: float, inverse: float, rows: float) -> float:
    """What to subtract from a column: its mean, faded out where that is small and so mostly noise.

    A column that has ever been zero is not centred, so a row costs only its non-zeros.
    """
    share = min((centre * inverse) ** 2, 1.0)
    return centre * share if count == rows else 0.0


def uncentre(planes: np.ndarray, rows: float) -> None:
    """Bring up to date the columns that have been zero since they were last observed."""
    stale = np.flatnonzero((planes[COUNT] != rows) & (planes[CENTRE] != 0))
    planes[INVERSE_SCALE, stale] = _inverse_about_zero(
        planes[CENTRE, stale], planes[INVERSE_SCALE, stale]
    )
    planes[CENTRE, stale] = 0.0


@inline
def _inverse_about_zero(centre: Any, inverse: Any) -> Any:
    return 1 / np.maximum(np.abs(centre), (inverse > 0) / (inverse + 1e-300))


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

    def observe(self, model: Model, row: Row, y: np.ndarray, recency: float) -> None:
        tally, planes = model.tally, model.planes
        counts, centres, inverses = planes[COUNT], planes[CENTRE], planes[INVERSE_SCALE]
        rows, window = tally.rows, self.window
        centred_count = rows if self.fit_intercept else -1.0
        if self.regression:
            observe_targets(model, y, min(rows, window), recency, self.fit_intercept)
        size = 0
        for k in range(len(row.values)):
            j, x = row.column(k), np.float64(row.values[k])
            if x == 0:
                continue
            size += 1
            count, centre, inverse = counts[j] + 1, centres[j], inverses[j]
            centred = count == centred_count
            if centre != 0 and not centred:
                centre, inverse = 0.0, _inverse_about_zero(centre, inverse)
            if count <= YOUNG and inverse > 0:
                self.distrust(model, j, x, centre, inverse, count == 2 and not centred)
            if not centred and is_false_start(x, centre, inverse, count, centred):
                count = 1.0  # so that its scale is on trust again
            # A rare column has had fewer sightings within the window.
            recent = count if rows <= window else min(count, max(window * count / rows, YOUNG))
            counts[j] = count
            centres[j], inverses[j] = track(x, centre, inverse, recent, recency, centred)
        tally.row_size += (size - tally.row_size) / min(rows, window)

    def distrust(
        self, model: Model, j: int, x: float, centre: float, inverse: float, second: bool
    ) -> None:
        """Shrink the weights of a young column whose scale turns out to have been too small."""
        distance = abs(x - centre) * inverse
        if second:
            model.tally.second_sightings += 1
            model.tally.surprises += not 1 / 8 < distance < 8
        if distance > 3:
            for k in range(len(model.heads)):
                change = model.planes[WEIGHTS + k, j] * (3 / distance - 1)
                model.planes[WEIGHTS + k, j] += change
                model.heads[k].intercept -= change * centre
                model.heads[k].raw_score += change * (x - centre)

    def advance(
        self,
        model: Model,
        loss: Any,
        row: Row,
        y: np.ndarray,
        weight: float,
        heat: float,
        streaming: bool,
    ) -> None:
        heads, tally = model.heads, model.tally
        weight = relative_weight(tally, weight, self.window)
        for k in range(len(heads)):
            self.calibrate(heads[k], min(tally.steps, self.window), min(weight, 10.0), streaming)
            heads[k].score = heads[k].raw_score
        if streaming:  # otherwise the gain is at rest
            loss.evaluate(heads, y)
        for k in range(len(heads)):
            head = heads[k]
            if not head.stopped and not is_first_row(tally, streaming):
                self.step(model, k, row, y[k] if self.regression else 0.0, weight * heat, streaming)
            head.shown_intercept = head.intercept + (head.gain - 1) * (head.intercept - head.pivot)

    def unit(self, head: Any) -> float:
        if not self.regression:
            return LOGIT_UNIT
        return 1 / head.inverse_scale if head.inverse_scale > 0 else 0.0

    def calibrate(self, head: Any, steps: float, weight: float, streaming: bool) -> None:
        """Learn a common factor on the weights, from predictions made before their rows were seen.

        It shrinks a model that has fitted noise, and stretches one that is still too timid.
        """
        unit = self.unit(head)
        spread, slope = (head.raw_score - head.pivot) / unit, head.slope / unit
        if head.stopped or not spread * spread + slope * slope < 100:
            return
        head.gain_evidence += weight * head.bend * spread * spread - head.gain_evidence / (
            steps + 1
        )
        if streaming:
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
        # One sighting fixes the scale of a count, but not of a continuous value.
        surprise_rate = (tally.surprises + 0.5) / (tally.second_sightings + 1)
        trust = 1 / (1 + (surprise_rate / 0.02) ** 4) if streaming else 1.0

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
