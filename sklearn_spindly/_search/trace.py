"""Cross-validation along the path from one start."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._data.splits import Folds
from .._reduce.design import Target
from .._reduce.tables import LINEAR_FROM
from .._solver.flow import Flow
from .clock import Clock, made_progress
from .evidence import Evidence
from .tuning import (
    IMPROVED,
    INTERPOLATING,
    LONGEST,
    MOST_LEAPS,
    MUCH_WORSE,
    PATIENCE,
    PRICE,
    SEARCH_NEWTON,
    SPENT,
    SWAY,
    TALL,
    TOLERANCE,
)


class Pool:
    """The mean of the folds' losses along a path. One wild cell cannot ruin it."""

    def __init__(self, folds: Folds, untrained: np.ndarray) -> None:
        self._folds, self._least = folds, untrained

    def __call__(self, losses: np.ndarray) -> float:
        shares, self._least = self._folds.fold_shares, np.minimum(self._least, losses)
        ceiling = self._least + SWAY * (shares @ self._least) / self._folds.coverage
        return float(np.minimum(losses, ceiling) @ shares)


class Trace(NamedTuple):
    init_scale: float
    times: np.ndarray  # the first is 0: the untrained model
    losses: np.ndarray  # [step, fold], held out
    pooled: np.ndarray  # [step]
    are_true: np.ndarray  # [step]: whether the losses are those of the rows themselves
    best: int
    occam: float  # at the best step
    path: np.ndarray  # [step, output, column], on all rows, while the weights are of use
    weights: np.ndarray  # [path, output, column], at the best step

    @property
    def has_leapt(self) -> bool:
        return bool(self.best > 1 and self.times[self.best] > LONGEST * self.times[self.best - 1])

    def cost(self, evidence: Evidence) -> float:
        return evidence.nats(self.pooled[self.best]) + self.occam


def _typical(training: np.ndarray, held_out: np.ndarray) -> float:
    """The folds' median ratio of the two."""
    ratios = sorted(((training + 1e-300) / (held_out + 1e-200)).tolist())
    return ratios[len(ratios) // 2] if ratios else 1.0


def _steps(clock: Clock, leaps: bool) -> Iterator[float]:
    """Advance the flow, and yield each step's length.

    With `leaps` it ends on the unpenalised fit, by a step that is as good as endless. That finds an
    effect behind a long stretch of flat loss, and is kept only if it has.
    """
    flow, time, nats = clock.flow, 0.0, np.vectorize(clock.evidence.nats)
    start = flow.losses.sum()
    for h in clock:
        flow.advance(h, TOLERANCE)
        time += h
        yield h
    if leaps and flow.losses.sum() > clock.family.converged_at * start:
        first = last = nats(flow.losses)
        for leap in range(MOST_LEAPS):
            flow.advance(LONGEST * time, TOLERANCE**3 if leap else TOLERANCE)
            before, last = last, nats(flow.losses)
            if np.max(before - last) < 1e-3:
                break
        if np.max(first - last) > 1:
            yield LONGEST * time


def trace(target: Target, evidence: Evidence, init_scale: float, to_the_end: bool) -> Trace:
    """Advance the folds together until their pooled held-out loss has stopped falling.

    A signal in the small difference of two columns is fitted only after all the noise. So a path
    that is followed `to_the_end` goes on, in long strides, for as long as the rows can teach it.
    """
    table, folds, nats = target.table, target.table.folds, evidence.nats
    posed = table.pose(init_scale)
    flow = Flow(posed.problem, posed.mirror, SEARCH_NEWTON)
    clock = Clock(flow, target.family, init_scale, evidence, to_the_end)
    losses, weights = [table.held_out(posed, flow)], flow.weights.copy()
    pool = Pool(folds, losses[0])
    times, pooled, sizes, path = [0.0], [pool(losses[0])], [1.0], [flow.weights[-1].copy()]
    best, stale, marked, least = 0, 0, pooled[0], nats(pooled[0])
    fresh = _typical(flow.losses[:-1], losses[0])
    start = training = float(folds.fold_shares @ flow.losses[:-1])
    is_tall = len(folds.shares) > TALL * flow.weights[0].size
    leaps = to_the_end and init_scale >= LINEAR_FROM and is_tall and target.design.may_hide
    for h in _steps(clock, leaps):
        before, training = training, float(folds.fold_shares @ flow.losses[:-1])
        times.append(times[-1] + h)
        losses.append(table.held_out(posed, flow))
        pooled.append(pool(losses[-1]))
        sizes.append(flow.cancellation(posed.sizes))
        path.append(flow.weights[-1].copy())
        # Occam's factor: huge weights that cancel must gain more than chance would give them.
        cost = nats(pooled[-1]) + math.log(sizes[-1])
        if cost < least - 1e-6 or not folds.n_folds:
            best, least, weights[...] = len(times) - 1, cost, flow.weights
        if pooled[-1] < IMPROVED * marked or nats(pooled[-1]) < nats(marked) - PRICE:
            marked, stale = pooled[-1], 0
        elif made_progress(start, before, training) or cost > least + 1:
            stale += 1 + (pooled[-1] > MUCH_WORSE * min(pooled))
        # Collinear data makes long paths, on which the error has bumps before its minimum.
        clock.hurry = stale >= max(PATIENCE, len(times) // 4)
        room = _typical(flow.losses[:-1], losses[-1]) / min(fresh, 1)
        if room < INTERPOLATING or (clock.hurry and (room < SPENT or not to_the_end)):
            break
    del flow, clock
    in_use = best + int(np.logical_and.accumulate(np.array(sizes[best:]) <= 2 * sizes[best]).sum())
    steps = table.from_basis(posed.unrotate(np.array(path[: in_use if table.is_exact else None])))
    are_true = np.ones(len(times), bool) if table.is_exact else table.holds_at(steps)
    records = np.array(times), np.array(losses), np.array(pooled), are_true
    models = steps[:in_use], table.from_basis(posed.unrotate(weights))
    return Trace(init_scale, *records, best, math.log(sizes[best]), *models)
