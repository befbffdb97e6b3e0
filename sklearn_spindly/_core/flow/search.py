"""Choosing the start and the stopping time by cross-validation."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from . import short_list
from .data import Target
from .mirrors import Mirror
from .mirrors.positive import Positive
from .mirrors.signed import Signed
from .trace import Trace, trace
from .tuning import CLEARLY, LEAST_SHARE, LINEAR_FROM, NEAR, POSITIVE_STARTS, STARTS, TEMPERATURE

SMALLEST_START = 1e-100
Run = Callable[[Iterable[Callable[[], Trace]]], list[Trace]]


class Options(NamedTuple):
    init_scales: Sequence[float] | None  # None to choose them
    n_features: int  # they share a start's total weight
    positive: bool
    sparse: bool


class Result(NamedTuple):
    """In the user's units. Arrays over columns cover `columns` only."""

    columns: np.ndarray
    coef: np.ndarray  # [output, column]
    intercepts: np.ndarray
    importances: np.ndarray
    votes: np.ndarray  # the share of the folds whose own list of this length has the column
    spreads: np.ndarray  # of all columns
    init_scales: list[float]
    times: list[np.ndarray]
    errors: list[np.ndarray]  # [step, fold]
    chosen: int
    best: int
    path: np.ndarray  # [output, column, step], from the chosen start


def mirror_for(init_scale: float, n_features: int, positive: bool) -> Mirror:
    a = init_scale / n_features
    return Positive(a) if positive else Signed(a, bool(init_scale >= LINEAR_FROM and a >= 1))


def search(target: Target, options: Options, run: Run) -> Result:
    """`run` calls some functions, perhaps in parallel."""
    traces = _traces(target, options, run)
    if options.sparse:
        mirrors = [mirror_for(each.init_scale, *options[1:3]) for each in traces]
        posed = target.table.pose(target.place, None)
        chosen, by_path = short_list.shortest(posed, target.folds, mirrors, traces)
        weights = by_path[-1]
    else:
        # Ties within rounding go to the smaller start, so that rounding cannot decide.
        costs = np.array([each.cost for each in traces])
        chosen = int(np.argmax(costs <= costs.min() + 1e-3))
        by_path, weights = traces[chosen].weights, _average(traces, traces[chosen])
    return _result(target, traces, chosen, weights, by_path[:-1])


def _trace(target: Target, options: Options, init_scale: float, to_the_end: bool) -> Trace:
    mirror = mirror_for(init_scale, *options[1:3])
    return trace(
        target.table.pose(target.place, mirror), target.folds, mirror, init_scale, to_the_end
    )


def _traces(target: Target, options: Options, run: Run) -> list[Trace]:
    starts = sorted(options.init_scales or (POSITIVE_STARTS if options.positive else STARTS))
    traces = run(partial(_trace, target, options, start, start == starts[-1]) for start in starts)
    # A large start needs no such extension: it is already the linear limit.
    while not options.init_scales and (smaller := traces[0].init_scale ** 2) >= SMALLEST_START:
        lowest = [each.pooled[each.best] for each in traces]
        if not 1e-9 < lowest[0] < CLEARLY * min(lowest[1:]):
            break
        traces[:0] = run([partial(_trace, target, options, smaller, False)])
    return traces


def _average(traces: list[Trace], chosen: Trace) -> np.ndarray:
    """Over the times, and then the starts, that cross-validation can hardly tell from the best."""
    if not chosen.losses.size:
        return chosen.path[chosen.best]
    shares = np.exp([(chosen.cost - each.cost) / TEMPERATURE for each in traces])
    kept = np.flatnonzero(shares > LEAST_SHARE)
    return np.average([_over_times(traces[i]) for i in kept], 0, shares[kept])


def _over_times(trace: Trace) -> np.ndarray:
    excess = trace.pooled[: len(trace.path)] / (trace.pooled[trace.best] + 1e-30) - 1
    shares = np.exp(-np.clip(excess / NEAR, 0, 700))
    return np.tensordot(shares / shares.sum(), trace.path, 1)


def _result(
    target: Target, traces: list[Trace], chosen: int, weights: np.ndarray, by_fold: np.ndarray
) -> Result:
    scaling, own = target.scaling, slice(target.scaling.fit_intercept, None)
    sizes, fold_sizes = (
        short_list.importances(each, scaling.variances)[..., own] for each in (weights, by_fold)
    )
    length = np.count_nonzero(sizes)
    least = np.sort(fold_sizes)[:, [-length]] if length else np.inf
    votes = np.sum((fold_sizes >= least) & (fold_sizes > 0), axis=0) / max(len(by_fold), 1)
    coef, intercepts = scaling.in_user_units(weights, target.unit)
    path = np.moveaxis(scaling.in_user_units(traces[chosen].path, target.unit)[0], 0, -1)
    errors = [target.loss.in_reported_units(each.losses, target.unit) for each in traces]
    return Result(
        *(scaling.columns, coef, intercepts + target.origin, sizes, votes, scaling.spreads),
        *([each.init_scale for each in traces], [each.times for each in traces], errors),
        *(chosen, traces[chosen].best, path),
    )
