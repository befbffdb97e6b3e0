"""The features that each earn their place by what they gain on held-out rows."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._data.scaling import Scaling
from .._reduce.design import Target
from .._solver.flow import Flow
from .clock import Clock
from .evidence import Evidence
from .trace import Pool, Trace
from .tuning import (
    LENGTH_GROWTH,
    LENGTH_TEMPERATURE,
    MEASURED,
    PRICE,
    SEARCH_NEWTON,
    STARTS,
    TOLERANCE,
)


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


def contributions(weights: np.ndarray, target: Target) -> np.ndarray:
    """Like `group_sizes`, but the largest groups' columns may cancel, as those of a spline do."""
    scaling, table = target.design.scaling, target.table
    sizes, widths = group_sizes(weights, scaling), scaling.group_widths
    largest = np.argsort(-sizes.sum(axis=0), kind="stable")
    largest = largest[(widths[largest] > 1) & (widths[largest] <= MEASURED)]
    largest = largest[widths[largest].cumsum() <= MEASURED]
    spans = [scaling.n_free + scaling.group_starts[g] + np.arange(widths[g]) for g in largest]
    if spans:
        places = table.from_basis(np.arange(len(table.basis.signs))[None])[0]
        taken = table.basis.matrix.take_columns(places[np.concatenate(spans)])
        columns = np.split(taken, widths[largest].cumsum())
        for group, span, values in zip(largest, spans, columns, strict=False):
            own, covariance = weights[..., span], (values * table.basis.shares) @ values.T
            sizes[:, group] = np.sqrt(np.sum(own @ covariance * own, axis=(1, 2)).clip(0))
    return sizes


def arrivals(target: Target) -> Iterator[tuple[float, np.ndarray, int]]:
    """From the smallest start: the time, the weights, and how many groups have entered."""
    posed, time, scaling = target.table.pose(STARTS[0]), 0.0, target.design.scaling
    flow = Flow(posed.problem, posed.mirror, SEARCH_NEWTON)
    for h in Clock(flow, target.family, STARTS[0], Evidence(), False):
        flow.advance(h, TOLERANCE)
        time, weights = time + h, target.table.from_basis(flow.weights)
        yield time, weights, int(np.sum(group_sizes(weights[-1:], scaling) * time > 1))


class Candidate(NamedTuple):
    """Weights whose largest groups may be the list."""

    trace: int
    weights: np.ndarray
    time: float


class Tried(NamedTuple):
    cost: float
    candidate: int
    losses: np.ndarray
    is_true: bool


class Lengths(NamedTuple):
    tried: np.ndarray
    losses: np.ndarray  # [length, fold], held out
    are_true: np.ndarray  # as in a trace
    chosen: int


def shortest(
    target: Target, evidence: Evidence, traces: Sequence[Trace], price: float, longest: int
) -> tuple[int, np.ndarray, Lengths]:
    """Which trace the list comes from, each path's weights after the cut, and the lengths.

    A length counts groups of columns, and each costs `price`.
    """
    scaling, table, folds = target.design.scaling, target.table, target.table.folds
    n_groups = len(scaling.group_starts)
    posed = [table.pose(each.init_scale, rotated=False) for each in traces]
    candidates = [
        Candidate(i, each.weights, each.times[each.best]) for i, each in enumerate(traces)
    ]
    if 0 < longest < n_groups and traces[0].best:
        # The largest weights of a long model lean on the others. The first to enter stand alone.
        for arrival in arrivals(target):
            time, weights, n_entered = arrival
            if n_entered >= longest or time >= candidates[0].time:
                break
        candidates.append(Candidate(0, weights, time))
    orders = [ranks(contributions(each.weights, target)) for each in candidates]

    # A fit must come within about a nat of its best, or its price could not be judged.
    least_loss = min(each.pooled.min() for each in traces)
    nats_per_loss, greedy = evidence.nats_per_loss(least_loss), len(candidates)
    tolerance = min(TOLERANCE, (2 * nats_per_loss * least_loss + 1) ** -0.5)
    if len(candidates) > len(traces) and folds.n_folds:
        # Near-duplicates enter a path together, but forward selection spends one place on them.
        weights, time = np.zeros_like(weights), nats_per_loss / traces[-1].init_scale
        weights[..., : scaling.n_free] = traces[-1].weights[..., : scaling.n_free]
        candidates.append(Candidate(len(traces) - 1, weights, time))
        orders.append(np.full_like(orders[0], n_groups))

    def cut(flow: Flow, index: int, length: int) -> Flow:
        (_, weights, time), kept = candidates[index], np.ones(traces[0].weights.shape, bool)
        listed = (orders[index] < length).repeat(scaling.group_widths, axis=1)
        kept[..., scaling.n_free :] = listed[:, None]
        flow.keep_only(table.to_basis(weights), table.to_basis(kept)[:, 0], time or 1.0, tolerance)
        return flow

    # No list does much better than the best model on all features, which bounds its length.
    floor = min(each.cost(evidence) for each in traces) - 2 / np.linalg.norm(folds.scored)
    least, tried = math.inf, dict[int, Tried]()
    for index, (trace, _, time) in enumerate(candidates):
        flow, n_sized = Flow(*posed[trace][:2]), np.sum(orders[index][-1] < n_groups)
        pool = Pool(folds, traces[0].losses[0])
        for length in _lengths(longest if index == greedy else min(n_sized, longest) * (time > 0)):
            if price and floor + price * (length - 3) > least:
                break
            if index == greedy:
                _add_steepest(orders[index], table.from_basis(flow.gradient), scaling, length)
            losses = table.held_out(posed[trace], cut(flow, index, length))
            cost = evidence.nats(pool(losses)) + price * length
            if length not in tried or cost < tried[length].cost - 1e-3:
                is_true = table.holds_at(table.from_basis(flow.weights[-1:]))[0]
                least, tried[length] = min(least, cost), Tried(cost, index, losses, is_true)
    lengths = sorted(tried)
    costs, _, errors, are_true = map(np.array, zip(*map(tried.get, lengths), strict=True))
    length = _central(lengths, costs) if folds.n_folds else lengths[-1]
    trace = candidates[index := tried[length].candidate].trace
    weights = table.from_basis(cut(Flow(*posed[trace][:2]), index, length).weights)
    return trace, weights, Lengths(np.array(lengths), errors, are_true, length)


def _add_steepest(order: np.ndarray, gradient: np.ndarray, scaling: Scaling, length: int) -> None:
    """Fill each path's `order` [path, group] up to `length` with the groups that pull hardest."""
    listed = order < order.shape[1]
    pulls = np.where(listed, 0, group_sizes(gradient / scaling.variances, scaling))
    places = ranks(pulls.astype(np.float32)) + listed.sum(axis=1, keepdims=True)
    np.copyto(order, places, where=places < length)


def _central(lengths: list[int], costs: np.ndarray) -> int:
    """Where many lengths cost about the same, the cheapest is chance, and a quantile is not.

    The quantile is the share that the right length has if each further feature gains nothing, so
    such features are left out.
    """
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
