"""Choosing the start and the stopping time by cross-validation."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._reduce.tables import Run
from .._reduce.targets import Target
from .._solver.mirrors import Mirror
from .._solver.mirrors.grouped import Grouped
from .._solver.mirrors.positive import Positive
from .._solver.mirrors.signed import Signed
from .._solver.tuning import (
    CLEARLY,
    LEAST_SHARE,
    LINEAR_FROM,
    NEAR,
    NEAR_NATS,
    POSITIVE_STARTS,
    PRICE,
    STARTS,
    TEMPERATURE,
)
from . import short_list
from .trace import Trace, trace

SMALLEST_START = 1e-100


class Options(NamedTuple):
    n_features: int  # they share a start's total weight
    positive: bool
    init_scales: Sequence[float] | None = None  # None to choose them
    sparse: bool = False
    max_groups: int | None = None


class Result(NamedTuple):
    """In the user's units. Arrays over columns cover `columns` only.

    The last path is the model. The others are the folds, from the chosen start and step.
    """

    columns: np.ndarray
    coefs: np.ndarray  # [path, output, column]
    intercepts: np.ndarray  # [path, output]
    importances: np.ndarray  # [path, column]
    spreads: np.ndarray  # of all columns
    init_scales: list[float]
    times: list[np.ndarray]
    errors: list[np.ndarray]  # [step, fold]
    chosen: int
    best: int
    path: np.ndarray  # [output, column, step], from the chosen start
    lengths: short_list.Lengths | None


def mirror_for(target: Target, options: Options, init_scale: float) -> Mirror:
    a, groups = init_scale / options.n_features, target.scaling.groups
    if options.positive:
        return Positive(a)
    signed, span = (
        Signed(a, bool(init_scale >= LINEAR_FROM and a >= 1)),
        target.loss.shared_outputs(),
    )
    if signed.is_linear or (span == 1 and np.diff(groups).all()):
        return signed
    return Grouped.of(signed, groups, span, (target.folds.n_folds + 1) * len(target.loss.targets))


def search(target: Target, options: Options, run: Run) -> Result:
    while True:
        result, weights = _search_once(target, options, partial(target.table.side_by_side, run))
        if (table := target.table.refined(weights)) is None:
            return result
        target = target._replace(table=table)


def _search_once(target: Target, options: Options, run: Run) -> tuple[Result, np.ndarray]:
    """Also returns the model's weights in standard units."""
    traces, scaling = _traces(target, options, run), target.scaling
    n_groups = len(scaling.group_starts)
    longest = n_groups if options.max_groups is None else min(options.max_groups, n_groups)
    if options.sparse or longest < n_groups:
        mirrors = [mirror_for(target, options, each.init_scale) for each in traces]
        chosen, weights, lengths = short_list.shortest(
            target, mirrors, traces, PRICE * options.sparse, longest
        )
        lengths = lengths._replace(losses=lengths.losses * target.units.of_loss)
    else:
        lengths = None
        costs = np.array([each.cost for each in traces])
        costs[-1] -= target.loss.ridge_advantage
        # Ties within rounding go to the smaller start, so that rounding cannot decide.
        chosen = int(np.argmax(costs <= costs.min() + 1e-3))
        weights, shares = traces[chosen].weights, np.exp((costs.min() - costs) / TEMPERATURE)
        if target.folds.n_folds:
            kept = np.flatnonzero(shares > LEAST_SHARE)
            weights[-1] = np.average(
                [_over_times(target, traces[i]) for i in kept], 0, shares[kept]
            )
    return Result(
        scaling.columns,
        *scaling.in_user_units(weights, target.units),
        short_list.importances(weights, scaling.variances)[:, scaling.fit_intercept :],
        scaling.spreads,
        [each.init_scale for each in traces],
        [each.times for each in traces],
        [each.losses * target.units.of_loss for each in traces],
        chosen,
        traces[chosen].best,
        np.moveaxis(scaling.in_user_units(traces[chosen].path, target.units)[0], 0, -1),
        lengths,
    ), weights[-1]


def _trace(target: Target, options: Options, init_scale: float, to_the_end: bool) -> Trace:
    mirror = mirror_for(target, options, init_scale)
    posed = target.table.pose(target.place, mirror)
    return trace(posed, target.folds, mirror, init_scale, to_the_end)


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


def _over_times(target: Target, trace: Trace) -> np.ndarray:
    """The mean over the steps that cross-validation can hardly tell from the best."""
    pooled = trace.pooled[: len(trace.path)]
    nats = target.folds.n_scored * np.array(list(map(target.loss.surprise, pooled)))
    excess = (pooled / (pooled[trace.best] + 1e-30) - 1) / NEAR
    shares = np.exp(-np.maximum(excess, (nats - nats[trace.best]) / NEAR_NATS).clip(0, 700))
    return np.tensordot(shares / shares.sum(), trace.path, 1)
