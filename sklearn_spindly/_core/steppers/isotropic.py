"""The automatic step for rules that must treat all directions alike.

It uses dot products of rows only, so a rotation-invariant rule stays so.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..model import Model, output
from ..rows import Row, largest_entry, squared_norm
from ..scales import (
    credible_slope,
    is_first_row,
    observe_targets,
    reach,
    recency_of,
    relative_weight,
    track,
)
from . import Phase
from .rule_driven import drives_a_rule

INTERCEPT_SHARE = 0.5  # the intercept counts as this much of a typical row
MEMORY = 100.0  # steps stay near a full projection for min(n_features, MEMORY) noisy rows
SETTLING_STEPS = 8  # a network's units follow the data for this long


@drives_a_rule
class Isotropic(NamedTuple):
    rule: Any
    n_planes: int
    fit_intercept: bool
    window: float
    needs_units: bool  # the rule's start assumes rows and targets of about unit size
    full_batch: bool
    anchor: Any = None  # the learner supplies it, in the form that suits the rows

    def can_diverge(self) -> bool:
        return False

    def present(self, planes: np.ndarray, row: Row, scratch: np.ndarray) -> tuple[np.ndarray, Row]:
        return planes, self.anchor.subtract_from(row)

    def observe(self, model: Model, row: Row, y: np.ndarray, surveying: bool) -> None:
        tally, recency = model.tally, recency_of(surveying)
        observe_targets(model, y, self.window, surveying, self.fit_intercept)
        if tally.rows == 1 and self.fit_intercept:
            return  # the anchor is not settled before the second row
        square = squared_norm(row)
        if 1e-280 < square < 1e280:
            tally.norms += 1
            count, norm = min(tally.norms, self.window), math.sqrt(square)
            tally.inverse_norm = track(
                norm, 0.0, tally.inverse_norm, count, recency, 0.0, reach(count), 0.0
            )[1]
        elif largest_entry(row) > 0:
            tally.skipped += 1

    def advance(
        self,
        model: Model,
        loss: Any,
        row: Row,
        y: np.ndarray,
        weight: float,
        phase: Phase,
    ) -> None:
        tally = model.tally
        weight = relative_weight(tally, weight, self.window)
        square = squared_norm(row)
        size = square * tally.inverse_norm**2
        rows, steps = min(tally.rows, self.window), min(tally.steps, self.window)
        share = INTERCEPT_SHARE * self.fit_intercept
        memory = min(model.planes.shape[1], MEMORY)
        for k in range(len(model.heads)):
            head, out = model.heads[k], output(model, k, self.n_planes)
            if head.stopped:
                continue
            if (
                not size <= reach(rows)
                or head.inverse_scale == 0
                or is_first_row(tally, phase.streaming)
            ):
                head.loss = 0.0
                continue
            unit = 1 / head.inverse_scale
            if self.needs_units and (tally.steps <= SETTLING_STEPS or head.gain == 0):
                head.gain = 4 * unit * tally.inverse_norm
            slope = credible_slope(head, y[k], unit, head.inverse_scale, rows, steps)
            if self.full_batch:
                head.total += weight * (size + share)
                step = -slope * weight
            else:
                damping = 0.5 * head.noise / unit * math.sqrt(steps / memory)
                step = -slope / (size + share + damping / (weight * phase.heat) + 1e-300)
            self.rule.shift(out, step * share)
            if size > 0:
                curvature = head.gain * self.rule.curvature(out, row, square)
                self.rule.learn(out, row, step * size / curvature)
