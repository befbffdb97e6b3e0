"""The features that each earn their place by what they gain on held-out rows."""

import math
from collections.abc import Iterator

import numpy as np

from .columns import Problem
from .design import Folds
from .link import Link
from .path import Flow
from .search import TOLERANCE, Trace, held_out_loss

PRICE = 2.0  # the held-out log-likelihood that a feature must gain
LENGTH_GROWTH = 1.1  # between the lengths that are tried


def importances(weights: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """How much each column moves the scores, from weights [output, column]."""
    return np.sqrt(np.sum(weights[:, :-1].astype(float) ** 2, axis=0) * variances)


def ranking(weights: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The columns that have a weight, the most important first."""
    sizes = importances(weights, variances)
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]


def shortest(folds: Folds, links: list[Link], traces: list[Trace]) -> tuple[int, int]:
    """Which trace to take at its best step, and how many of its largest weights to keep."""
    d, untrained = len(folds.each[0].train.centres), traces[0].losses[0]
    least, choice = folds.surprise(folds.pool(untrained, untrained)), (0, 0)
    # No list does much better than the best model on all features, which bounds its length.
    floor = min(trace.cost for trace in traces) - 2 * math.sqrt(folds.n_scored)
    for index, (link, trace) in enumerate(zip(links, traces, strict=True)):
        flows = [Flow(folds.each[0].train, link)]
        flows += [Flow(fold.train, link, flows[0].work) for fold in folds.each[1:]]
        orders = [ranking(weights, flows[0].problem.variances) for weights in trace.weights]
        for length in _lengths(d if trace.best else 0):
            if floor + PRICE * length > least:
                break
            for flow, weights, order in zip(flows, trace.weights, orders, strict=True):
                flow.keep_only(weights, order[:length], trace.time, TOLERANCE)
            pooled = folds.pool(list(map(held_out_loss, flows, folds.each)), untrained)
            if (cost := folds.surprise(pooled) + PRICE * length) < least - 1e-3:
                least, choice = cost, (index, length)
    return choice


def _lengths(longest: int) -> Iterator[int]:
    length = 0
    while length < longest:
        length = min(max(length + 1, int(length * LENGTH_GROWTH)), longest)
        yield length


def cut(problem: Problem, link: Link, weights: np.ndarray, length: int, time: float) -> np.ndarray:
    """The largest of the weights, after they have had this time to make up for the others."""
    flow = Flow(problem, link)
    flow.keep_only(weights, ranking(weights, problem.variances)[:length], time or 1.0, TOLERANCE)
    return flow.state.weights.copy()
