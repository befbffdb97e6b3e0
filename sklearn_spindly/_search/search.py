"""Choosing the start and the stopping time by cross-validation."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._reduce.design import Target
from .._solver.matrices import Run
from . import short_list
from .evidence import Evidence
from .trace import Trace, trace
from .tuning import CLEARLY, LEAST_SHARE, NEAR, NEAR_NATS, PRICE, STARTS, TEMPERATURE

SMALLEST_START = 1e-100


class Options(NamedTuple):
    init_scales: Sequence[float] | None = None  # None to choose them
    sparse: bool = False
    max_features: int | None = None

    @property
    def makes_a_list(self) -> bool:
        return self.sparse or self.max_features is not None


class Choice(NamedTuple):
    """In standard units."""

    target: Target  # with the table that the search ended on
    evidence: Evidence
    traces: list[Trace]
    chosen: int
    weights: np.ndarray  # [path, output, column]; the folds' are from the chosen start and step
    lengths: short_list.Lengths | None
    untrained: np.ndarray | None = None  # each fold's true held-out loss, if it is known


def search(target: Target, options: Options, run: Run) -> Choice:
    evidence, untrained, is_rough = Evidence.of(target), None, _depends_on_the_fit(target)
    while True:
        traces = _traces(target, evidence, options, run)
        untrained = traces[0].losses[0] if traces[0].are_true[0] else untrained
        best = min(traces, key=lambda each: each.cost(evidence))
        loss, table = best.pooled[best.best], target.table
        if is_rough and table.holds_at(best.weights[-1:])[0]:
            evidence, is_rough = max(evidence, _remeasured(target, best)), False
        choice = _choose(target, evidence, traces, options)
        if (better := table.refined(choice.weights[-1], evidence.nats_per_loss(loss))) is None:
            return choice._replace(untrained=untrained)
        target = target._replace(table=better)


def _traces(target: Target, evidence: Evidence, options: Options, run: Run) -> list[Trace]:
    run = partial(target.table.basis.matrix.side_by_side, run)
    given = [start / target.raw_units()[0] for start in options.init_scales or []]
    starts, follow = sorted(given or STARTS), partial(trace, target, evidence)
    traces = run(partial(follow, start, start == starts[-1]) for start in starts)
    # A large start needs no such extension: it is already the linear limit.
    while not given and (smaller := traces[0].init_scale ** 2) >= SMALLEST_START:
        lowest = [each.pooled[each.best] for each in traces]
        if not 1e-9 < lowest[0] < CLEARLY * min(lowest[1:]):
            break
        traces[:0] = run([partial(follow, smaller, False)])
    return traces


def _depends_on_the_fit(target: Target) -> bool:
    """Precisions, and the dispersion of counts, show only in the residuals of a trained model."""
    folds, family = target.design.folds, target.family
    is_even = not np.ptp(folds.shares) and target.design.data.observations.min() == 1
    return folds.n_folds > 0 and not (
        is_even and (family.is_quadratic or not family.has_dispersion)
    )


def _remeasured(target: Target, best: Trace) -> Evidence:
    design, (origin, scale, _) = target.design, target.units
    (coefs, intercepts), paths = (
        design.in_user_units(best.weights, target.units),
        design.folds.unseen_by(),
    )
    scores = design.data.X.scores(coefs, paths[:, None])[:, 0] + intercepts[paths]
    return Evidence.of(target, ((scores - origin) / scale).T)


def _choose(target: Target, evidence: Evidence, traces: list[Trace], options: Options) -> Choice:
    n_groups = len(target.design.scaling.group_starts)
    longest = n_groups if options.max_features is None else min(options.max_features, n_groups)
    if options.sparse or longest < n_groups:
        found = short_list.shortest(target, evidence, traces, PRICE * options.sparse, longest)
        return Choice(target, evidence, traces, *found)
    costs = np.array([each.cost(evidence) for each in traces])
    costs[-1] -= target.family.ridge_advantage
    # Ties within rounding go to the smaller start, so that rounding cannot decide.
    chosen = int(np.argmax(costs <= costs.min() + 1e-3))
    weights, shares = traces[chosen].weights.copy(), np.exp((costs.min() - costs) / TEMPERATURE)
    if target.table.folds.n_folds and not traces[chosen].has_leapt:  # which has no neighbours
        kept = np.flatnonzero(shares > LEAST_SHARE)
        means = [_over_times(evidence, target.table.folds.fold_shares, traces[i]) for i in kept]
        weights[-1] = np.average(means, 0, shares[kept])
    return Choice(target, evidence, traces, chosen, weights, None)


def _over_times(evidence: Evidence, fold_shares: np.ndarray, trace: Trace) -> np.ndarray:
    """The mean over the steps that cross-validation can hardly tell from the best."""
    pooled, plain = trace.pooled[: len(trace.path)], trace.losses[: len(trace.path)] @ fold_shares
    nats = np.array(list(map(evidence.nats, pooled)))
    excess = np.maximum(*(each / (each[trace.best] + 1e-30) - 1 for each in (pooled, plain))) / NEAR
    near = min(NEAR_NATS, trace.path[0].size)  # few weights leave little for shrinking to gain
    shares = np.exp(-np.maximum(excess, (nats - nats[trace.best]) / near).clip(0, 700))
    return np.tensordot(shares / shares.sum(), trace.path, 1)
