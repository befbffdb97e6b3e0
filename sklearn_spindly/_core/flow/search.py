"""Cross-validation along the path from one start."""

import math
from typing import NamedTuple

import numpy as np

from ..memory import zeros
from .columns import Problem
from .design import Fold, Folds
from .link import Link
from .path import Clock, Flow, made_progress

TOLERANCE = 0.1  # of each step's solution, relative to the residual
NEAR = 0.04  # a step whose held-out loss is this much above the best counts 1/e as much
PATIENCE = 4  # steps that lower the training loss but not the held-out loss
SPENT = 0.1  # training over held-out loss, once about 70% of the degrees of freedom are used
INTERPOLATING = 0.003  # the same, when nothing is left to fit


class Trace(NamedTuple):
    steps: np.ndarray  # the first is 0: the untrained model
    losses: np.ndarray  # [step, fold], held out
    sizes: np.ndarray  # [step], of the weights
    best: int
    cost: float  # at the best step
    weights: np.ndarray  # [fold, output, column], at the best step

    @property
    def time(self) -> float:
        return float(self.steps.cumsum()[self.best])


def trace(folds: Folds, link: Link, to_the_end: bool) -> Trace:
    """Advance the folds together until their pooled held-out loss has stopped falling.

    A signal in the small difference of two columns is fitted only after all the noise. So a path
    that is followed `to_the_end` goes on, in long strides, for as long as the rows can teach it.
    """
    flows, shares = [Flow(folds.each[0].train, link)], folds.shares
    flows += [Flow(fold.train, link, flows[0].work) for fold in folds.each[1:]]
    steps, losses = [0.0], [list(map(held_out_loss, flows, folds.each))]
    weights, sizes = np.array([flow.state.weights for flow in flows], np.float32), [1.0]
    lowest = marked = untrained = folds.pool(losses[0], losses[0])
    best, stale, least = 0, 0, folds.surprise(untrained)
    start = training = shares @ [flow.loss for flow in flows]
    clock = Clock(flows)
    for h in clock:
        before, training = training, shares @ [flow.advance(h, TOLERANCE) for flow in flows]
        steps.append(h)
        losses.append(list(map(held_out_loss, flows, folds.each)))
        sizes.append(max(1.0, *[flow.size() for flow in flows]))
        pooled = folds.pool(losses[-1], losses[0])
        # Occam's factor: huge weights that cancel must gain more than chance would give them.
        lowest, cost = min(lowest, pooled), folds.surprise(pooled) + math.log(sizes[-1])
        if cost < least - 1e-6:
            best, least = len(steps) - 1, cost
            for fold, flow in enumerate(flows):
                weights[fold] = flow.state.weights
        if pooled < 0.997 * marked:
            marked, stale = pooled, 0
        elif made_progress(start, before, training):
            stale += 1 + (pooled > 1.15 * lowest)
        # Collinear data makes long paths, on which the error has bumps before its minimum.
        clock.hurry = stale >= max(PATIENCE, len(steps) // 4)
        room = training * untrained / (shares @ losses[-1] * start + 1e-300)
        if room < INTERPOLATING or (clock.hurry and (room < SPENT or not to_the_end)):
            break
    return Trace(np.array(steps), np.array(losses), np.array(sizes), best, least, weights)


def held_out_loss(flow: Flow, fold: Fold) -> float:
    if fold.same_rows:
        return flow.loss_of(fold.test, flow.state.scores)
    return flow.add(fold.test, flow.state.weights, zeros(*fold.test.targets.shape))


def length_in_use(trace: Trace) -> int:
    """How many steps come before the weights grow to far more than the best step's."""
    within = trace.sizes[trace.best :] <= 2 * trace.sizes[trace.best]
    return trace.best + int(np.logical_and.accumulate(within).sum())


def near_best(trace: Trace, folds: Folds) -> np.ndarray:
    """Shares for averaging over the steps that cross-validation can hardly tell from the best."""
    pooled = folds.pool(trace.losses[: length_in_use(trace)], trace.losses[0])
    excess = np.maximum(pooled / (pooled[trace.best] + 1e-30) - 1, 0)
    shares = np.exp(-np.minimum(excess / NEAR, 700))
    return shares / shares.sum()


def follow(problem: Problem, link: Link, steps: np.ndarray) -> np.ndarray:
    """The weights after each step, [step, output, column]."""
    flow = Flow(problem, link)
    path = np.empty((len(steps), *flow.state.weights.shape))
    for i, h in enumerate(steps):
        flow.advance(h, TOLERANCE)
        path[i] = flow.state.weights
    return path
