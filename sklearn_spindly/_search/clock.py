"""How long the steps are, and when a path has nothing left to learn."""

import math
from collections.abc import Iterator

import numpy as np

from .._families import Family
from .._solver.flow import Flow
from .evidence import Evidence
from .tuning import (
    FINE_BELOW,
    FLAT,
    IDLE_STEPS,
    LONGEST,
    ROUNDING,
    SOON,
    SPARE,
    STEP_BY_START,
    STRIDE,
)


def _at_stake(start: float, loss: float) -> float:
    """Where little can be explained at all, progress is measured against what has been."""
    return min(loss, 10 * (start - loss))


def made_progress(start: float, before: float, after: float) -> bool:
    return before - after > FLAT * _at_stake(start, after) + ROUNDING * before


class Clock:
    """Steps that grow with the time elapsed, and faster while the training loss is flat.

    The caller advances the flow, and may ask to `hurry`. With many rows for each weight, it hardly
    matters where a path stops, and `evidence` lets the steps be coarse.
    """

    def __init__(
        self, flow: Flow, family: Family, init_scale: float, evidence: Evidence, to_the_end: bool
    ) -> None:
        self.flow, self.family, self.evidence = flow, family, evidence
        self.to_the_end, self.hurry = to_the_end, False
        scales, rates = np.log(list(STEP_BY_START)), list(STEP_BY_START.values())
        self._finest = float(np.interp(math.log(init_scale), scales, rates))

    def __iter__(self) -> Iterator[float]:
        flow, n_weights = self.flow, self.flow.weights[0].size
        first = h = time = flow.first_step(self.family.first_progress)
        rate, start, idle = self._finest, sum(flow.losses.tolist()), 0
        loss = start
        while time < LONGEST * first and idle < IDLE_STEPS:
            yield h
            before, loss = loss, sum(flow.losses.tolist())
            nats = self.evidence.nats_per_loss(float(flow.losses[-1]))
            if loss <= self.family.converged_at * start:
                return
            # Each weight overfits by about half a nat.
            usual = min(
                max(FINE_BELOW * 2 * nats * flow.losses[-1] / n_weights, self._finest), STRIDE
            )
            # Correlated columns can hide more than `remaining` says, which matters to a start that
            # must find it, or that could make better use of it than the one that does.
            hides = not flow.problem.orthogonal and (self.to_the_end or usual < 1)
            spare = SPARE * _at_stake(start, loss) / len(flow.losses)
            if self.to_the_end and nats:  # a small group's effect is a small share of the loss
                spare = min(spare, 0.1 / nats)
            if made_progress(start, before, loss):
                rate, idle = usual, 0
            elif not hides and flow.remaining() < spare:
                return
            elif not self.to_the_end and flow.remaining() < ROUNDING * flow.losses[-1]:
                return  # a weight that separates some rows would grow as far as rounding took it
            elif not flow.has_newcomers(h, SOON * time):
                idle += rate >= STRIDE and not flow.problem.orthogonal
                rate = min(2 * rate, STRIDE) if rate < STRIDE else STRIDE**2
            else:
                rate = min(2 * rate, STRIDE)
                while rate > usual and not self.hurry and flow.has_newcomers(h, rate * time / 1.5):
                    rate = max(rate / 2, usual)
            h = max(rate, STRIDE * self.hurry) * time
            time += h
