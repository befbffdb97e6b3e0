"""The features that each earn their place by what they gain on held-out rows."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from .flow import Flow
from .mirrors import Mirror
from .splits import Folds
from .tables import Posed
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
    posed: Posed, folds: Folds, mirrors: Sequence[Mirror], traces: Sequence[Trace]
) -> tuple[int, np.ndarray]:
    """Which trace to cut at its best step, and each path's weights after the cut."""
    problem = posed.problem
    pool = Pool(folds, traces[0].losses[0], problem.loss)
    penalised = np.arange(len(problem.variances)) >= problem.n_free
    places = [ranks(importances(each.weights, problem.variances) * penalised) for each in traces]

    def cut(flow: Flow, index: int, length: int) -> Flow:
        time = traces[index].times[traces[index].best] or 1.0
        flow.keep_only(traces[index].weights, places[index] < length, time, TOLERANCE)
        return flow

    # No list does much better than the best model on all features, which bounds its length.
    floor = min(each.cost for each in traces) - 2 * math.sqrt(folds.n_scored)
    least, best_of_length = math.inf, {}
    for index, (mirror, trace) in enumerate(zip(mirrors, traces, strict=True)):
        flow, longest = Flow(problem, mirror), int(np.sum(places[index][-1] < len(penalised)))
        for length in _lengths(longest if trace.best else 0):
            if floor + PRICE * length > least + 3 * PRICE:
                break
            cost = pool.surprise(pool(posed.held_out(cut(flow, index, length)))) + PRICE * length
            if cost < best_of_length.get(length, (math.inf,))[0] - 1e-3:
                least, best_of_length[length] = min(least, cost), (cost, index)
    length = _central(best_of_length) if folds.n_folds else max(best_of_length)
    index = best_of_length[length][1]
    return index, cut(Flow(problem, mirrors[index]), index, length).weights


def _central(best_of_length: dict[int, tuple[float, int]]) -> int:
    """Where many lengths cost about the same, the cheapest is chance, and their median is not."""
    lengths = sorted(best_of_length)
    costs = np.array([best_of_length[length][0] for length in lengths])
    if not costs.argmin():
        return 0
    shares = np.exp((costs.min() - costs[1:]) / LENGTH_TEMPERATURE) * np.diff(lengths)
    return lengths[1 + np.searchsorted(shares.cumsum(), shares.sum() / 2)]


def _lengths(longest: int) -> Iterator[int]:
    yield (length := 0)
    while length < longest:
        length = min(max(length + 1, int(length * LENGTH_GROWTH)), longest)
        yield length
