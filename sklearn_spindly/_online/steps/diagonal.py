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
from ..tuning import (
    DISTRUST,
    EXPOSURE_PRIOR,
    FACTOR_RATE,
    INTERCEPT_RATE,
    LEAST_REACH,
    RECENCY,
    RECENT,
    RELIEF,
    SHARPEST,
    YOUTH,
    Pace,
)
from . import Phase, factors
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
from .factors import Factors
from .gather import Gathered, InPlace

# How many rare columns have had a second value, and by how much those exceeded the first.
SECOND_VALUES = Fields(saved=("count", "excess"), scratch=("next_rates",))
# For each output: how sharply the prior peaks at zero, and the mean square of the gains from more.
# And how many rows' worth to believe weights that were assigned.
PRIOR = Fields(saved=("sharpness", "square", "inherited", "curvature"))
CENTRE, INVERSE_SCALE, MOBILITY = range(3)  # in the scratch, in standard units
RATE, DECAY = range(2)


class Diagonal(ScaledStepper):
    """For classes, the plane after the weights holds each column's *exposure*.

    That is the sum of its squared values, each counted by the loss's squared slope. Large values of
    a skewed column are usually classified with certainty, and so must not slow its weight down.
    """

    access: InPlace | Gathered
    seconds: np.ndarray
    scratch: np.ndarray  # [output, quantity, column]
    rates: np.ndarray  # the same, in single precision
    pace: Pace
    lowest: float  # weight: 0 or minus infinity
    lazy: bool  # the rows are dense and the scales fixed, so rates can be reused
    priors: np.ndarray
    factors: Factors

    def begin_epoch(self, model: Model, loss: Loss, streaming: bool) -> None:
        self.seconds[0].next_rates = 0

    def present(self, planes: np.ndarray, row: Row) -> tuple[np.ndarray, Row]:
        return self.access.gather(planes, row)

    def put_back(self, model: Model, planes: np.ndarray, row: Row) -> None:
        self.access.scatter(planes, row, model.tally.rows)

    def observe(self, model: Model, row: Row, y: np.ndarray, recency: float) -> None:
        self.scales.track_targets(model, y, recency)
        wild, jumps, seconds = self.scales.inspect(model, row)
        rows = model.tally.rows
        self.seconds[0].count += seconds * (not wild)
        # Early on, it may be the rows before a wild one that were odd.
        is_believed = not wild or rows < YOUTH
        if jumps and recency > 1 and is_believed and rows > self.priors[0].inherited:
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
                    model.heads[k].score += change * (x[j] - centre)
                    model.heads[k].slope += change * (x[j] - centre) * self.scales.regression

    def advance(
        self, model: Model, loss: Loss, row: Row, y: np.ndarray, weight: float, phase: Phase
    ) -> None:
        tally, seconds = model.tally, self.seconds[0]
        weight = relative_weight(tally, weight, self.window)
        # A fit knows how many steps are coming, and has no need to rush the first ones.
        steps = tally.steps if phase.streaming else (tally.epoch + 1) * tally.rows
        steps = min(steps + self.priors[0].inherited, self.window)
        refresh = not self.lazy or tally.steps >= seconds.next_rates
        if refresh and self.lazy:  # θ moves by about 1 / sqrt(steps) a row
            seconds.next_rates = tally.steps + math.sqrt(steps) / 2 - 2
        # One value fixes the scale of a count, but not of a continuous column.
        trust = (
            (1 + (seconds.excess + DISTRUST) / (2 * seconds.count + 2)) ** -4
            if phase.streaming
            else 1
        )
        unseen = True
        for k in range(len(model.heads)):
            head, out = model.heads[k], self.scratch[k]
            if head.stopped:
                continue
            if refresh:
                self.set_rates(model, k, len(row.values), steps, trust)
            if unseen:
                self.factors.look_at(model, row, out[CENTRE], out[INVERSE_SCALE])
                unseen = False
            varies = self.scales.unit(k) > 0
            # Weights that were assigned wait for the scales to settle.
            is_ready = not phase.streaming or tally.rows > 1 + self.priors[k].inherited / 10
            if varies and is_ready and self.scales.admits(k, y):
                self.move(model, k, row, weight, phase, steps)
            else:
                head.loss = 0.0
        if self.factors.summary[0].n_following:
            factors.follow(self.factors, model, len(row.values))

    def error(self, model: Model, k: int) -> float:
        """The standard error that one row gives a weight."""
        noise, curvature, unit = model.heads[k].noise, self.priors[k].curvature, self.scales.unit(k)
        curvature = 1.0 if self.scales.regression else curvature
        return noise / (unit * curvature) if noise * curvature * unit > 0 else 1.0

    def set_rates(self, model: Model, k: int, width: int, steps: float, trust: float) -> None:
        planes, scales, rows, out = model.planes, self.scales, model.tally.rows, self.scratch[k]
        counts, means, variances = planes[COUNT], planes[MEAN], planes[VARIANCE]
        weights, pace = planes[WEIGHTS + k], self.pace
        exposures = planes[WEIGHTS + len(model.heads) - scales.regression]
        centres, inverses, mobilities = out[CENTRE], out[INVERSE_SCALE], out[MOBILITY]
        rates, decays, unit = self.rates[k, RATE], self.rates[k, DECAY], scales.unit(k) or 1.0
        per_row, per_unit, left = pinned(1 / rows), pinned(1 / unit), self.factors.spread_left()
        visits, visited = pinned(steps * per_row), pinned(model.tally.steps * per_row)
        floor = pinned(scales.floor(k) * pace.floor)
        error, one = self.error(model, k), np.float32(1)
        slowness, youth = np.float32(1 / pace.rate), np.float32(YOUTH + scales.summary[0].row_size)
        averaging = np.float32(pace.averaging * (1.0 if scales.regression else 1 / (unit * error)))
        clarity, remembered = (
            pinned((RELIEF * error) ** -2),
            pinned(min(self.window * per_row, 1.0)),
        )
        for j in range(width):
            count, common = counts[j], is_common(counts[j], rows)
            centre, variance = centre_and_variance(
                count, means[j], variances[j], rows, per_row, scales.fit_intercept
            )
            inverse = 1 / np.sqrt(variance) if variance > TINY else 0.0
            sightings = rows if common else count
            age = sightings * visits + pace.birth
            if not scales.regression:
                usual = min(sightings * visited, self.window)
                age *= (exposures[j] + EXPOSURE_PRIOR) / (usual + EXPOSURE_PRIOR)
            size = abs(weights[j]) * (variance * inverse * per_unit) * (left if common else 1.0)
            mobility = scales.geometry.mobility(size, floor)
            lived = np.float32(age)
            limit = averaging * lived * np.float32(mobility) * (lived / (lived + youth))
            belief = np.float32(trust) if (variances[j] == 0) & (count < 3) else one
            rates[j] = belief / (np.sqrt(lived) * slowness + limit)
            # A weight that stands out from its standard error is not pulled towards zero.
            seen = np.float32(sightings * remembered + pace.birth)
            relief = np.float32(size * size * clarity) * seen
            decays[j] = rates[j] / (np.sqrt(seen) * (one + relief * relief))
            centres[j], inverses[j], mobilities[j] = centre, inverse, mobility

    def move(
        self, model: Model, k: int, row: Row, weight: float, phase: Phase, steps: float
    ) -> None:
        tally, head, scales, out = model.tally, model.heads[k], self.scales, self.scratch[k]
        x, weights, unit = row.values, model.planes[WEIGHTS + k], scales.unit(k)
        has_factors, own = self.factors.summary[0].n_in_row > 0, self.factors.scratch
        centres = own[factors.CENTRE] if has_factors else out[CENTRE]
        inverses = own[factors.INVERSE_SCALE] if has_factors else out[INVERSE_SCALE]
        mobilities, rates, decays = out[MOBILITY], self.rates[k, RATE], self.rates[k, DECAY]

        stiffness = distance = 0.0
        for start in range(0, len(x), BLOCK):
            for j in row.block(start, 0):
                square = ((x[j] - centres[j]) * inverses[j]) ** 2
                stiffness += mobilities[j] * rates[j] * square
                distance += square
        if not distance <= reach(tally.rows) * max(scales.summary[0].row_size, 1.0):
            head.loss = 0.0
            return
        age = min(tally.steps, self.window)
        slope = credible_slope(
            head, weight, unit, tally.rows, age / (RECENT if scales.regression else 1)
        )
        if not scales.regression:
            self.expose(model, k, row, weight * slope)
            prior, curvature = self.priors[k], min(weight * head.curvature, tally.rows)
            prior.curvature += (curvature - prior.curvature) / (
                max(age, 2) if prior.curvature else 1
            )
        # Only a row that is new can show that the weights have fitted noise.
        if tally.epoch == 0 and self.pace.sharpening:
            doubtful = 0.0
            for j in range(len(x)):
                doubtful += decays[j] * weights[j] * (x[j] - centres[j])
            self.adapt_prior(k, weight * slope / unit * doubtful / unit * age, age)

        # The linearised implicit step: no row can be overshot, whatever its weight.
        newton = 1.0 if scales.regression else self.error(model, k)
        intercept_rate = pinned(scales.fit_intercept * newton * INTERCEPT_RATE / (steps + 1))
        factor_rate = newton * FACTOR_RATE
        stiffness += intercept_rate + factor_rate * self.factors.own_stiffness()
        damping = head.noise / (weight * phase.cooling)
        length = 1 / (damping + head.curvature * unit * stiffness + 1e-300)
        step, pull = (
            pinned(-slope * length),
            pinned(self.priors[k].sharpness * head.noise * length),
        )
        before = own[factors.BEFORE]
        for j in range(len(x) if has_factors else 0):
            before[j] = weights[j]
        drift = growth = 0.0
        for start in range(0, len(x), BLOCK):
            for j in row.block(start, 1):
                value, per_unit = (x[j] - centres[j]) * inverses[j], unit * inverses[j]
                theta = clip(step * rates[j] * value, -1.0, 1.0)
                change = scales.geometry.change(weights[j], mobilities[j] * per_unit, theta)
                shrinking = clip(pull * decays[j], 0.0, 0.5) if value != 0 else 0.0
                change = clip(change - weights[j] * shrinking, self.lowest - weights[j], math.inf)
                if scales.geometry.keeps_total():
                    growth += (abs(weights[j] + change) - abs(weights[j])) / (inverses[j] + TINY)
                weights[j] += change
                drift += change * centres[j]
        if has_factors:
            standard = out[CENTRE], out[INVERSE_SCALE], step * factor_rate * unit
            drift = factors.put_in(self.factors, weights[: len(x)], *standard)
        head.intercept += step * intercept_rate * unit - drift
        # Among factors, large weights cancel by design.
        if phase.streaming and tally.rows > self.priors[k].inherited and not has_factors:
            self.rescale(model, k, row)
        if scales.geometry.keeps_total():
            scales.totals[k].used = max(scales.totals[k].used + growth / unit, 0.0)

    def rescale(self, model: Model, k: int, row: Row) -> None:
        """A weight that alone would explain more than the target keeps its size as the scale moves.

        Most likely its column has only begun to vary.
        """
        x, weights, unit = row.values, model.planes[WEIGHTS + k], pinned(self.scales.unit(k))
        centres, inverses = self.scratch[k, CENTRE], self.scratch[k, INVERSE_SCALE]
        rate, drift = pinned(RECENCY / 2 / (min(model.tally.rows, self.window) + RECENCY)), 0.0
        for j in range(len(x)):
            share = min(rate * (((x[j] - centres[j]) * inverses[j]) ** 2 - 1), 0.5)
            is_large = (abs(weights[j]) > unit * inverses[j]) & (centres[j] != 0)
            change = -weights[j] * share if is_large else 0.0
            weights[j] += change
            drift += change * centres[j]
        model.heads[k].intercept -= drift

    def adapt_prior(self, k: int, gain: float, age: float) -> None:
        """`gain` is how much a sharper prior would have lowered this row's loss."""
        prior = self.priors[k]
        prior.square += (gain * gain - prior.square) * RECENCY / (age + RECENCY)
        change = self.pace.sharpening * gain / math.sqrt(prior.square * (age + YOUTH) + 1e-300)
        prior.sharpness = clip(prior.sharpness + change, 0.0, SHARPEST)

    def expose(self, model: Model, k: int, row: Row, slope: float) -> None:
        """Also track the size of the scores, which for classes is the unit of the weights."""
        head, tally, n_heads, target = (
            model.heads[k],
            model.tally,
            len(model.heads),
            self.scales.targets[k],
        )
        # A confident mistake is no sign that the classes lie far apart.
        square = min(head.score**2, reach(tally.rows) * self.scales.unit(k) ** 2)
        square = square if abs(head.slope) < 0.5 else min(square, target.variance)
        rate = RECENCY / (min(tally.steps, self.window) + RECENCY)
        target.variance += (square - target.variance) * rate
        x, exposures = row.values, model.planes[WEIGHTS + n_heads]
        centres, inverses = self.scratch[k, CENTRE], self.scratch[k, INVERSE_SCALE]
        kept = pinned(1 - 1 / (self.window * n_heads))
        share = pinned((slope / (head.noise + 1e-300)) ** 2 / n_heads)
        for j in range(len(x)):
            square = ((x[j] - centres[j]) * inverses[j]) ** 2
            exposures[j] = exposures[j] * kept + share * square if square > 0 else exposures[j]
