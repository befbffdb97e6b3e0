"""The features that each earn their place by what they gain on held-out rows."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from .data import Target
from .flow import Flow
from .mirrors import Mirror
from .trace import Pool, Trace
from .tuning import LENGTH_GROWTH, LENGTH_TEMPERATURE, PRICE, TOLERANCE


def importances(weights: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """How much each column moves the scores, from weights [..., output, column]."""
    return np.sqrt(np.einsum("...kj,...kj->...j", weights, weights, dtype=float) * variances)


def ranks(sizes: np.ndarray) -> np.ndarray:
    """0 for the largest along the last axis. What has no size comes after any length."""
    places = np.empty(sizes.shape, int)
    np.put_along_axis(places, np.argsort(-sizes, kind="stable"), np.arange(sizes.shape[-1]), -1)
    return np.where(sizes > 0, places, sizes.shape[-1])


def shortest(
    target: Target, mirrors: Sequence[Mirror], traces: Sequence[Trace], price: float, longest: int
) -> tuple[int, np.ndarray]:
    """Which trace to cut at its best step, and each path's weights after the cut.

    A length counts groups of columns, and each costs `price`.
    """
    scaling, folds = target.scaling, target.folds
    pool, own = Pool(folds, traces[0].losses[0], target.loss), slice(scaling.n_free, None)
    _, starts, members = np.unique(scaling.groups[own], return_index=True, return_inverse=True)
    places = [np.zeros((folds.n_folds + 1, len(scaling.groups)), int) for _ in traces]
    for trace, place in zip(traces, places if len(starts) else [], strict=False):
        squares = importances(trace.weights, scaling.variances)[:, own] ** 2
        place[:, own] = ranks(np.add.reduceat(squares, starts, axis=1))[:, members]
    posed = [target.table.pose(target.place, mirror, rotated=False) for mirror in mirrors]

    def cut(flow: Flow, index: int, length: int) -> Flow:
        time = traces[index].times[traces[index].best] or 1.0
        flow.keep_only(traces[index].weights, places[index] < length, time, TOLERANCE)
        return flow

    # No list does much better than the best model on all features, which bounds its length.
    floor = min(each.cost for each in traces) - 2 * math.sqrt(folds.n_scored)
    least = math.inf
    best_of_length: dict[int, tuple[float, int]] = {}
    for index, (mirror, trace) in enumerate(zip(mirrors, traces, strict=True)):
        flow, sized = Flow(posed[index].problem, mirror), places[index][-1, own] < len(starts)
        for length in _lengths(min(len(set(members[sized])), longest) if trace.best else 0):
            if price and floor + price * (length - 3) > least:
                break
            pooled = pool(posed[index].held_out(cut(flow, index, length)))
            cost = pool.surprise(pooled) + price * length
            if cost < best_of_length.get(length, (math.inf,))[0] - 1e-3:
                least, best_of_length[length] = min(least, cost), (cost, index)
    length = _central(best_of_length) if folds.n_folds else max(best_of_length)
    index = best_of_length[length][1]
    return index, cut(Flow(posed[index].problem, mirrors[index]), index, length).weights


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
