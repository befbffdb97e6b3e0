"""The features that each earn their place by what they gain on held-out rows."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._data.scaling import Scaling
from .._reduce.tables import Table
from .._reduce.targets import Target
from .._solver.clock import Clock
from .._solver.flow import Flow
from .._solver.mirrors import Mirror
from .._solver.tuning import (
    LENGTH_GROWTH,
    LENGTH_TEMPERATURE,
    MEASURED,
    PRICE,
    SEARCH_NEWTON,
    STARTS,
    TOLERANCE,
)
from .trace import Pool, Trace


def importances(weights: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """How much each column moves the scores, from weights [..., output, column]."""
    return np.sqrt(np.einsum("...kj,...kj->...j", weights, weights, dtype=float) * variances)


def ranks(sizes: np.ndarray) -> np.ndarray:
    """0 for the largest along the last axis. What has no size comes after any length."""
    places = np.empty(sizes.shape, int)
    np.put_along_axis(places, np.argsort(-sizes, kind="stable"), np.arange(sizes.shape[-1]), -1)
    return np.where(sizes > 0, places, sizes.shape[-1])


def group_sizes(weights: np.ndarray, scaling: Scaling) -> np.ndarray:
    """[path, group]: the importances of the groups that are not fitted freely."""
    squares = importances(weights, scaling.variances)[:, scaling.n_free :] ** 2
    return np.sqrt(np.add.reduceat(squares, scaling.group_starts, axis=1))


def contributions(weights: np.ndarray, table: Table) -> np.ndarray:
    """Like `group_sizes`, but the largest groups' columns may cancel, as those of a spline do."""
    scaling = table.scaling
    sizes, widths = group_sizes(weights, scaling), scaling.group_widths
    largest = np.argsort(-sizes.sum(axis=0), kind="stable")
    largest = largest[(widths[largest] > 1) & (widths[largest] <= MEASURED)]
    largest = largest[widths[largest].cumsum() <= MEASURED]
    spans = [scaling.n_free + scaling.group_starts[g] + np.arange(widths[g]) for g in largest]
    if spans:
        columns = np.split(
            table.matrix.take_columns(np.concatenate(spans)), widths[largest].cumsum()
        )
        for group, span, values in zip(largest, spans, columns, strict=False):
            own, covariance = weights[..., span], (values * table.shares) @ values.T
            sizes[:, group] = np.sqrt(np.sum(own @ covariance * own, axis=(1, 2)).clip(0))
    return sizes


def arrivals(flow: Flow, scaling: Scaling) -> Iterator[tuple[float, int]]:
    """Advance a flow from the smallest start. Yield the time, and how many groups have entered."""
    time = 0.0
    for h in Clock(flow, STARTS[0], 0, False):
        flow.advance(h, TOLERANCE)
        time += h
        yield time, int(np.sum(group_sizes(flow.weights[-1:], scaling) * time > 1))


class Candidate(NamedTuple):
    """Weights whose largest groups may be the list."""

    trace: int
    weights: np.ndarray
    time: float


class Lengths(NamedTuple):
    tried: np.ndarray
    losses: np.ndarray  # [length, fold], held out
    chosen: int


def shortest(
    target: Target, mirrors: Sequence[Mirror], traces: Sequence[Trace], price: float, longest: int
) -> tuple[int, np.ndarray, Lengths]:
    """Which trace the list comes from, each path's weights after the cut, and the lengths.

    A length counts groups of columns, and each costs `price`.
    """
    scaling, folds = target.scaling, target.folds
    pool, n_groups = Pool(folds, traces[0].losses[0], target.loss), len(scaling.group_starts)
    posed = [target.table.pose(target.place, mirror, rotated=False) for mirror in mirrors]
    candidates = [
        Candidate(i, each.weights, each.times[each.best]) for i, each in enumerate(traces)
    ]
    if 0 < longest < n_groups and traces[0].best:
        # The largest weights of a long model lean on the others. The first to enter stand alone.
        flow = Flow(posed[0].problem, mirrors[0], SEARCH_NEWTON)
        for time, n_entered in arrivals(flow, scaling):
            if n_entered >= longest or time >= candidates[0].time:
                break
        candidates.append(Candidate(0, flow.weights.copy(), time))
    orders = [ranks(contributions(each.weights, target.table)) for each in candidates]

    def cut(flow: Flow, index: int, length: int) -> Flow:
        kept = np.ones((folds.n_folds + 1, len(scaling.groups)), bool)
        kept[:, scaling.n_free :] = (orders[index] < length).repeat(scaling.group_widths, axis=1)
        flow.keep_only(candidates[index].weights, kept, candidates[index].time or 1.0, TOLERANCE)
        return flow

    # No list does much better than the best model on all features, which bounds its length.
    floor = min(each.cost for each in traces) - 2 * math.sqrt(folds.n_scored)
    least = math.inf
    best_of_length: dict[int, tuple[float, int]] = {}
    losses_of_length: dict[int, np.ndarray] = {}
    for index, (trace, _, time) in enumerate(candidates):
        flow, n_sized = (
            Flow(posed[trace].problem, mirrors[trace]),
            np.sum(orders[index][-1] < n_groups),
        )
        for length in _lengths(min(n_sized, longest) if time else 0):
            if price and floor + price * (length - 3) > least:
                break
            losses = posed[trace].held_out(cut(flow, index, length))
            cost = pool.surprise(pool(losses)) + price * length
            if cost < best_of_length.get(length, (math.inf,))[0] - 1e-3:
                least, best_of_length[length] = min(least, cost), (cost, index)
                losses_of_length[length] = losses
    length = _central(best_of_length) if folds.n_folds else max(best_of_length)
    index = best_of_length[length][1]
    trace = candidates[index].trace
    tried = sorted(losses_of_length)
    lengths = Lengths(np.array(tried), np.array([losses_of_length[each] for each in tried]), length)
    return trace, cut(Flow(posed[trace].problem, mirrors[trace]), index, length).weights, lengths


def _central(best_of_length: dict[int, tuple[float, int]]) -> int:
    """Where many lengths cost about the same, the cheapest is chance, and a quantile is not.

    The quantile is the share that the right length has if each further feature gains nothing, so
    such features are left out.
    """
    lengths = sorted(best_of_length)
    costs = np.array([best_of_length[length][0] for length in lengths])
    if not costs.argmin():
        return 0
    shares = np.exp((costs.min() - costs[1:]) / LENGTH_TEMPERATURE) * np.diff(lengths)
    quantile = -math.expm1(-PRICE / LENGTH_TEMPERATURE)
    return lengths[1 + np.searchsorted(shares.cumsum(), quantile * shares.sum())]


def _lengths(longest: int) -> Iterator[int]:
    yield (length := 0)
    while length < longest:
        length = min(max(length + 1, int(length * LENGTH_GROWTH)), longest)
        yield length
