"""Cross-validation along the path from one start."""

from typing import NamedTuple

import numpy as np

from .columns import Problem
from .design import Fold
from .link import Link
from .path import Flow, made_progress, time_steps

TOLERANCE = 0.1  # of each step's solution, relative to the residual
NEAR = 0.04  # a step whose held-out loss is this much above the best counts 1/e as much
PATIENCE = 4  # steps that lower the training loss but not the held-out loss


class Trace(NamedTuple):
    steps: np.ndarray  # the first is 0: the untrained model
    losses: np.ndarray  # [step, fold], held out
    best: int
    lowest: float  # the pooled loss at the best step
    weights: np.ndarray  # [fold, output, column], at the best step


def fold_shares(folds: list[Fold]) -> np.ndarray:
    masses = np.array([fold.mass for fold in folds])
    return masses / masses.sum()


def trace(folds: list[Fold], link: Link) -> Trace:
    """Advance the folds together until their pooled held-out loss has stopped falling."""
    flows, shares = [Flow(folds[0].train, link)], fold_shares(folds)
    flows += [Flow(fold.train, link, flows[0].work) for fold in folds[1:]]
    steps, losses = [0.0], [list(map(_held_out_loss, flows, folds))]
    weights = np.array([flow.state.weights for flow in flows], np.float32)
    best, stale = 0, 0
    lowest = marked = untrained = shares @ losses[0]
    start = training = shares @ [flow.loss for flow in flows]
    for h in time_steps(flows):
        before, training = training, shares @ [flow.advance(h, TOLERANCE) for flow in flows]
        steps.append(h)
        losses.append(list(map(_held_out_loss, flows, folds)))
        pooled = shares @ losses[-1]
        if pooled < lowest * (1 - 1e-9):
            best, lowest = len(steps) - 1, pooled
            for fold, flow in enumerate(flows):
                weights[fold] = flow.state.weights
        if pooled < 0.997 * marked:
            marked, stale = pooled, 0
        elif made_progress(start, before, training):
            stale += 1 + (pooled > 1.15 * lowest)
        # Collinear data makes long paths, on which the error has bumps before its minimum.
        if stale >= max(PATIENCE, len(steps) // 4) or training * untrained < 0.003 * pooled * start:
            break
    return Trace(np.array(steps), np.array(losses), best, float(lowest), weights)


def _held_out_loss(flow: Flow, fold: Fold) -> float:
    if fold.same_rows:
        return flow.loss_of(fold.test, flow.state.scores)
    return flow.add(fold.test, flow.state.weights, np.zeros(fold.test.targets.shape))


def near_best(trace: Trace, folds: list[Fold]) -> np.ndarray:
    """Shares for averaging over the steps that cross-validation can hardly tell from the best."""
    excess = (trace.losses @ fold_shares(folds) - trace.lowest) / (trace.lowest + 1e-30)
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
