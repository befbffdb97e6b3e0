"""Cross-validation along the path from one start."""

import math
from typing import NamedTuple

import numpy as np

from .._data.splits import Folds
from .._families import Loss
from .._reduce.tables import Posed
from .._solver.clock import Clock, made_progress
from .._solver.flow import Flow
from .._solver.mirrors import Mirror
from .._solver.tuning import (
    IMPROVED,
    INTERPOLATING,
    MUCH_WORSE,
    PATIENCE,
    PRICE,
    SEARCH_NEWTON,
    SPENT,
    SWAY,
    TOLERANCE,
)


class Pool:
    """The mean of the folds' losses. One far-out row can ruin a fold, but not the mean."""

    def __init__(self, folds: Folds, untrained: np.ndarray, loss: Loss) -> None:
        self._shares, self._n_scored, self._loss = folds.fold_shares, folds.n_scored, loss
        self._ceiling = untrained + SWAY * (self._shares @ untrained) / folds.coverage

    def __call__(self, losses: np.ndarray) -> float:
        return float(np.minimum(losses, self._ceiling) @ self._shares)

    def surprise(self, pooled: float) -> float:
        """Minus the log-likelihood of all held-out rows, up to a constant."""
        return self._n_scored * self._loss.surprise(pooled)


class Trace(NamedTuple):
    init_scale: float
    times: np.ndarray  # the first is 0: the untrained model
    losses: np.ndarray  # [step, fold], held out
    pooled: np.ndarray  # [step]
    best: int
    cost: float  # at the best step
    path: np.ndarray  # [step, output, column], on all rows, while the weights are of use
    weights: np.ndarray  # [path, output, column], at the best step


def trace(posed: Posed, folds: Folds, mirror: Mirror, init_scale: float, to_the_end: bool) -> Trace:
    """Advance the folds together until their pooled held-out loss has stopped falling.

    A signal in the small difference of two columns is fitted only after all the noise. So a path
    that is followed `to_the_end` goes on, in long strides, for as long as the rows can teach it.
    """
    flow = Flow(posed.problem, mirror, SEARCH_NEWTON)
    losses, clock = [posed.held_out(flow)], Clock(flow, init_scale, folds.n_scored, to_the_end)
    pool, weights = Pool(folds, losses[0], posed.problem.likelihood), flow.weights.copy()
    times, pooled, sizes, path = [0.0], [pool(losses[0])], [1.0], [flow.weights[-1].copy()]
    best, stale, marked, least = 0, 0, pooled[0], pool.surprise(pooled[0])
    start = training = float(folds.fold_shares @ flow.losses[:-1])
    for h in clock:
        flow.advance(h, TOLERANCE)
        before, training = training, float(folds.fold_shares @ flow.losses[:-1])
        times.append(times[-1] + h)
        losses.append(posed.held_out(flow))
        pooled.append(pool(losses[-1]))
        sizes.append(flow.cancellation(posed.sizes))
        path.append(flow.weights[-1].copy())
        # Occam's factor: huge weights that cancel must gain more than chance would give them.
        cost = pool.surprise(pooled[-1]) + math.log(sizes[-1])
        if cost < least - 1e-6 or not folds.n_folds:
            best, least, weights[...] = len(times) - 1, cost, flow.weights
        if (
            pooled[-1] < IMPROVED * marked
            or pool.surprise(pooled[-1]) < pool.surprise(marked) - PRICE
        ):
            marked, stale = pooled[-1], 0
        elif made_progress(start, before, training) or cost > least + 1:
            stale += 1 + (pooled[-1] > MUCH_WORSE * min(pooled))
        # Collinear data makes long paths, on which the error has bumps before its minimum.
        clock.hurry = stale >= max(PATIENCE, len(times) // 4)
        room = training * pooled[0] / (float(folds.fold_shares @ losses[-1]) * start + 1e-300)
        if room < INTERPOLATING or (clock.hurry and (room < SPENT or not to_the_end)):
            break
    del flow, clock
    in_use = best + int(np.logical_and.accumulate(np.array(sizes[best:]) <= 2 * sizes[best]).sum())
    models = posed.expand(np.array(path[:in_use])), posed.expand(weights)
    return Trace(
        init_scale, np.array(times), np.array(losses), np.array(pooled), best, least, *models
    )
