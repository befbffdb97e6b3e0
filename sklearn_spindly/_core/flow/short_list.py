"""The features that each earn their place by what they gain on held-out rows."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from .flow import Flow
from .mirrors import Mirror
from .splits import Folds
from .tables import Posed
from .trace import Pool, Trace
from .tuning import LENGTH_GROWTH, PRICE, TOLERANCE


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
    (_, loss, variances, n_free, *_), untrained = posed.problem, traces[0].losses[0]
    pool, penalised = Pool(folds, untrained, loss), np.arange(len(variances)) >= n_free
    least, choice = math.inf, (0, traces[0].weights)
    # No list does much better than the best model on all features, which bounds its length.
    floor = min(trace.cost for trace in traces) - 2 * math.sqrt(folds.n_scored)
    for index, (mirror, trace) in enumerate(zip(mirrors, traces, strict=True)):
        flow, places = (
            Flow(posed.problem, mirror),
            ranks(importances(trace.weights, variances) * penalised),
        )
        for length in _lengths(int(np.sum(places[-1] < len(variances))) if trace.best else 0):
            if floor + PRICE * length > least:
                break
            flow.keep_only(
                trace.weights, places < length, trace.times[trace.best] or 1.0, TOLERANCE
            )
            cost = pool.surprise(pool(posed.held_out(flow))) + PRICE * length * bool(folds.n_folds)
            if cost < least - 1e-3 or not folds.n_folds:
                least, choice = cost, (index, flow.weights.copy())
    return choice


def _lengths(longest: int) -> Iterator[int]:
    yield (length := 0)
    while length < longest:
        length = min(max(length + 1, int(length * LENGTH_GROWTH)), longest)
        yield length
