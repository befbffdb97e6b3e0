"""Candidates from the path, put in order and given their evidence."""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.optimize import isotonic_regression

from .._search.short_list import arrivals, group_sizes
from .features import Features, Test, cholesky
from .models import Pool
from .tuning import DROPPED_PER_FIT, FIRST_POOL, ROWS_PER_DIMENSION, STALE


class Ranking(NamedTuple):
    """Step i adds member i of the pool to those before it."""

    pool: Pool
    evidence: np.ndarray  # [step], never rising
    residuals: list[np.ndarray]  # before each step; near-equal ones are one array


def rank(features: Features) -> Ranking:
    target, n_features = features.target, len(features.widths)
    if not n_features:
        return _add_in_turn(Pool(features, np.empty(0, int)))
    room = (len(features.roots) - features.n_free) / ROWS_PER_DIMENSION
    entered, size, sizes = arrivals(target), FIRST_POOL, np.zeros(n_features)
    while True:
        for _, weights, n_entered in entered:
            sizes = group_sizes(weights, target.design.scaling)[0]
            if n_entered >= min(size, room / features.widths.mean()):
                break
        largest = np.argsort(-sizes, kind="stable")[:size]
        members = largest[: max(np.sum(features.widths[largest].cumsum() <= room), 1)]
        pool = Pool(features, members)
        ranking = _add_in_turn(Pool(features, members[_by_elimination(pool)]))
        n_clear = np.sum(ranking.evidence > math.log(n_features))
        if len(members) < size or size >= n_features or 3 * n_clear <= size:
            return ranking
        size *= 2


def _by_elimination(pool: Pool) -> np.ndarray:
    """The members, from the last that backward elimination keeps to the first that it drops."""
    left, dropped, n_free = np.arange(len(pool.members)), [], pool.features.n_free
    while len(left) > 1:
        weights, residuals, factor, curvature = pool.fit(pool.places_of(left))
        inverse = linalg.cho_solve((factor, True), np.eye(len(factor)))[n_free:, n_free:]
        weights, widths = weights[:, n_free:] * curvature, pool.widths[left]
        starts, alive = np.cumsum(widths) - widths, np.ones(len(left), bool)
        test = Test.of(residuals + 1e-30, len(pool.features.roots) - len(factor))
        total = np.sum(residuals**2) + 1e-60
        for _ in range(math.ceil(DROPPED_PER_FIT * len(left))):
            costs = np.add.reduceat(np.sum(weights**2, 0) / inverse.diagonal().clip(1e-30), starts)
            shares = costs / (costs + total)
            weakest = np.argmin(np.where(alive, test.evidence(shares, widths) + shares, np.inf))
            alive[weakest] = False
            dropped.append(left[weakest])
            for place in range(starts[weakest], starts[weakest] + widths[weakest]):
                pivots = inverse[place] / inverse[place, place]
                weights -= np.outer(weights[:, place], pivots)
                inverse -= np.outer(inverse[place], pivots)
        left = left[alive]
    return np.array([*left, *dropped[::-1]])


def _add_in_turn(pool: Pool) -> Ranking:
    """Features that are strong only together share their evidence, as one cannot enter alone."""
    ends = pool.features.n_free + np.r_[0, pool.widths.cumsum()]
    factor, n_rows = cholesky(pool.gram), len(pool.features.roots)
    evidence, residuals, exact, left, total = [], [], 0.0, 0.0, 1.0
    for start, end, width in zip(ends, ends[1:], pool.widths, strict=False):
        if left < (1 - STALE) * total:
            current = pool.fit(np.arange(start)).residuals
            left = total = float(np.sum(current**2))
            exact = exact or 1e-11 * total
            if total <= max(exact, 1e-24):
                break
            pulls = pool.vectors @ current.T
            explained = np.sum(linalg.solve_triangular(factor, pulls, lower=True) ** 2, axis=1)
        gain = explained[start:end].sum()
        evidence.append(Test.of(current, n_rows - start).evidence(gain / left, width))
        residuals.append(current)
        left -= gain
    pooled = isotonic_regression(evidence, increasing=False).x if evidence else np.empty(0)
    return Ranking(pool, pooled, residuals)
