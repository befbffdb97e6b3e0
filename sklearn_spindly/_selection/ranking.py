"""Candidates from the path, put in order and given their evidence."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.optimize import isotonic_regression

from .._search.short_list import arrivals, group_sizes
from .features import Features, cholesky
from .models import Pool
from .tuning import DROPPED_PER_FIT, FIRST_POOL, ROWS_PER_DIMENSION, STALE


class Ranking(NamedTuple):
    """Step i adds member i of the pool to those before it."""

    pool: Pool
    evidence: np.ndarray  # [step], never rising
    residuals: list[np.ndarray]  # before each step; near-equal ones are one array

    @property
    def n_clear(self) -> int:
        """How many steps stand out from chance, going by the formula."""
        return int(np.sum(self.evidence > math.log(max(len(self.pool.features.widths), 1))))


def rank(features: Features) -> Ranking:
    target, n_features = features.target, len(features.widths)
    if not n_features:
        return _add_in_turn(Pool(features, np.empty(0, int)))
    room = (features.n_rows - features.n_free) / ROWS_PER_DIMENSION
    entered, size, sizes = arrivals(target), FIRST_POOL, np.zeros(n_features)
    while True:
        for _, weights, n_entered in entered:
            sizes = group_sizes(weights, target.design.scaling)[0]
            if n_entered >= min(size, room / features.widths.mean()):
                break
        largest = np.argsort(-sizes, kind="stable")[:size]
        members = largest[: max(np.sum(features.widths[largest].cumsum() <= room), 1)]
        ranking = _add_in_turn(Pool(features, members[_by_elimination(Pool(features, members))]))
        if len(members) < size or size >= n_features or 3 * ranking.n_clear <= size:
            return ranking
        size *= 2


def _cost(weights: np.ndarray, inverse: np.ndarray) -> float:
    """What the squared error gains without a feature, from its part of both."""
    return float(np.sum(weights.T * np.linalg.solve(inverse, weights.T)))


def _by_elimination(pool: Pool) -> np.ndarray:
    """The members, from the last that backward elimination keeps to the first that it drops.

    One that has the wrong sign goes first, and is left out.
    """
    left, dropped, n_free = np.arange(len(pool.members)), [], pool.features.n_free
    while len(left):
        weights, residuals, factor, curvature = pool.fit(pool.places_of(left))
        if (wrong := pool.against_its_sign(left, weights)) is not None:
            left = np.delete(left, wrong)
            continue
        inverse = linalg.cho_solve((factor, True), np.eye(len(factor)))[n_free:, n_free:]
        weights, widths = weights[:, n_free:] * curvature, pool.widths[left]
        starts, alive = np.cumsum(widths) - widths, np.ones(len(left), bool)
        test = pool.features.test(residuals + 1e-30, len(factor))
        total = np.sum(residuals**2) + 1e-60
        for _ in range(math.ceil(DROPPED_PER_FIT * len(left))):
            costs = np.add.reduceat(np.sum(weights**2, 0) / inverse.diagonal().clip(1e-30), starts)
            for k in np.flatnonzero(alive & (widths > 1)):
                own = slice(starts[k], starts[k] + widths[k])
                costs[k] = _cost(weights[:, own], inverse[own, own])
            shares = costs / (costs + total)
            weakest = np.argmin(np.where(alive, test.evidence(shares, widths) + shares, np.inf))
            alive[weakest] = False
            dropped.append(left[weakest])
            for place in range(starts[weakest], starts[weakest] + widths[weakest]):
                pivots = inverse[place] / inverse[place, place]
                weights -= np.outer(weights[:, place], pivots)
                inverse -= np.outer(inverse[place], pivots)
        left = left[alive]
    return np.array(dropped[::-1], int)


def _add_in_turn(pool: Pool) -> Ranking:
    """Features that are strong only together share their evidence, as one cannot enter alone.

    None gets more than it has beside the others with which it shares.
    """
    features, factor = pool.features, cholesky(pool.gram)
    ends = features.n_free + np.r_[0, pool.widths.cumsum()]
    evidence, residuals, tests, lefts, exact, left, total = [], [], [], [], 0.0, 0.0, 1.0
    parts = np.zeros((len(factor), len(features.target.loss.targets)))  # along orthogonal axes
    for start, end, width in zip(ends, ends[1:], pool.widths, strict=False):
        if left < (1 - STALE) * total:
            current = pool.fit(np.arange(start)).residuals
            left = total = float(np.sum(current**2))
            exact = exact or 1e-11 * total
            if total <= max(exact, 1e-24):
                break
            parts[start:] = linalg.solve_triangular(factor, pool.vectors @ current.T, lower=True)[
                start:
            ]
        gain = np.sum(parts[start:end] ** 2)
        tests.append(features.test(current, start))
        evidence.append(tests[-1].evidence(np.asarray(gain / left), width))
        residuals.append(current)
        lefts.append(max(left := left - gain, 0))
    if not evidence:
        return Ranking(pool, np.empty(0), [])
    shared = isotonic_regression(evidence, increasing=False)
    for first, last in itertools.pairwise(shared.blocks):
        if last > first + 1:
            block, starts = slice(ends[first], ends[last]), ends[first : last + 1] - ends[first]
            axes = linalg.inv(factor[block, block])
            for k, own in enumerate(map(slice, starts, starts[1:]), first):
                cost = np.sum((np.linalg.qr(axes[:, own])[0].T @ parts[block]) ** 2)
                beside = tests[last - 1].evidence(
                    cost / (cost + lefts[last - 1] + 1e-300), pool.widths[k]
                )
                shared.x[k] = min(shared.x[k], max(beside, evidence[k]))
    order = np.argsort(-shared.x, kind="stable")
    if (np.diff(order) < 0).any():
        pool = Pool(features, pool.members[order])
    return Ranking(pool, shared.x[order], residuals)
