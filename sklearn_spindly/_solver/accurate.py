"""Following the flow closely, by second-order backward differences with adaptive steps.

Cross-validation does better with plain backward Euler, whose long steps never overshoot.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from .flow import Flow
from .tuning import ENTRY_STEP, LOCAL_ERROR, LONGEST_STEP

MOST_GROWTH = 1.5  # from one step to the next; the method is unstable from about 2.4


def accurate_path(
    flow: Flow, stops: Iterable[float], step: float, lead: float
) -> Iterator[tuple[float, np.ndarray]]:
    """The weights at each stop.

    Steps grow from `step` times the time elapsed, for as long as the weights stay near a parabola
    and none is about to enter. `lead` is about when the first of them moves.
    """
    theta, lead, spreads = flow.work.theta, lead / 4, np.sqrt(flow.problem.variances)
    before, now, last, rate = theta.copy(), 0.0, math.inf, step
    # A weight enters when its θ has risen to about log(1 / a).
    abrupt = step * max(ENTRY_STEP / max(-math.log(flow.mirror.a), 1.0), 1.0)
    recent = [(now, flow.weights[0] * spreads)]
    for stop in stops:
        while now < stop:
            scale = max(now, lead)
            while rate > abrupt and flow.has_newcomers(rate * scale, rate * scale):
                rate = max(rate / 2, abrupt)
            n_steps = math.ceil((stop - now) / (rate * scale))
            h = (stop - now) / n_steps
            ratio = h / last if h < MOST_GROWTH**2 * last else 0.0
            push, before = (theta - before) * (ratio**2 / (1 + 2 * ratio)), theta.copy()
            flow.advance(h * (1 + ratio) / (1 + 2 * ratio), min(step, 0.1), push)
            now, last = stop if n_steps == 1 else now + h, h
            weights = flow.weights[0] * spreads
            if len(recent) == 3:
                error = np.abs(weights - _extrapolate(recent, now)).max() + 1e-300
                largest = np.abs(weights[:, flow.problem.n_free :]).max(initial=0)
                fitting = h / scale * (LOCAL_ERROR * step**2 * largest / error) ** (1 / 3)
                rate = max(step, min(fitting, MOST_GROWTH * rate, LONGEST_STEP * step, 1.0))
            recent = [*recent[-2:], (now, weights)]
        yield now, flow.weights[0].copy()


def _extrapolate(points: list[tuple[float, np.ndarray]], time: float) -> np.ndarray:
    (a, at_a), (b, at_b), (c, at_c) = points
    first = (time - b) / (a - b) * (time - c) / (a - c)
    second = (time - a) / (b - a) * (time - c) / (b - c)
    return first * at_a + second * at_b + (1 - first - second) * at_c
