"""The effects of the first features of a ranking, and what could stand in for each."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from .features import Test
from .ranking import Ranking
from .tuning import AS_GOOD, CLOSE, NEIGHBOURS


class Report(NamedTuple):
    weights: np.ndarray  # [output, solver column]
    effects: np.ndarray  # [feature], in the user's units of the score
    substitutes: list[np.ndarray]  # the best first
    mix_ups: np.ndarray  # [feature]: the probability that it was taken for a neighbour


def report(ranking: Ranking, length: int) -> Report:
    """On the model with the first `length` members of the pool."""
    pool, features = ranking.pool, ranking.pool.features
    n_rows = len(features.roots)
    ends = features.n_free + np.r_[0, pool.widths[:length].cumsum()]
    weights, residuals, factor, curvature = pool.fit(np.arange(ends[-1]))
    inverse = linalg.cho_solve((factor, True), np.eye(len(factor)))
    products = features.products(np.vstack([pool.vectors[: ends[-1]], residuals]))
    overlaps, pulls = np.split(products, [ends[-1]], axis=1)
    slopes = overlaps @ inverse  # of each direction, regressed on the model's
    outside = 1 - features.sum(np.einsum("jp,jp->j", slopes, overlaps)) / features.widths
    scores, total = weights * features.target.units.scale[:, None], np.sum(residuals**2)
    effects, substitutes, mix_ups = [], [], []
    steps = map(slice, ends, ends[1:]), ranking.evidence, pool.members
    for own, entry, itself in zip(*steps, strict=False):
        effects.append(
            scores[:, own].item() if scores[:, own].size == 1 else linalg.norm(scores[:, own])
        )
        # Without this feature, the model loses some axes, and the residuals gain `lost` along them.
        to_axes = linalg.inv(linalg.cholesky(inverse[own, own]))
        along, lost = slopes[:, own] @ to_axes, weights[:, own] * curvature @ to_axes
        shared = features.sum(np.sum(along**2, axis=1)) / features.widths
        sizes = outside.clip(0) + shared + 1e-6
        explained = features.sum(np.sum((pulls + along @ lost.T) ** 2, axis=1)) / sizes
        test = Test.of(np.c_[residuals, lost], n_rows - ends[-1] + len(to_axes))
        evidence = test.evidence(explained / (total + np.sum(lost**2)), features.widths)
        correlations = np.sqrt(shared / sizes)
        correlations[pool.members[:length]] = 0
        mix_ups.append(_mix_up(entry, evidence - evidence[itself], correlations))
        fits = (correlations > CLOSE) & (evidence > evidence[itself] - AS_GOOD)
        substitutes.append(np.flatnonzero(fits)[np.argsort(-evidence[fits], kind="stable")])
    bases = features.bases[pool.directions[: ends[-1]]]
    return Report(weights @ bases, np.array(effects, float), substitutes, np.array(mix_ups))


def _mix_up(evidence: float, advantages: np.ndarray, correlations: np.ndarray) -> float:
    """No decoy is correlated with a true feature, so they miss a neighbour that takes its place.

    Two things make that unlikely: the feature fits better than its neighbours, or it is so strong
    that noise could not have lifted it above any of them.
    """
    near = correlations > NEIGHBOURS[0]
    odds, distinct = np.exp(np.minimum(advantages[near], 50)), correlations[near] < NEIGHBOURS[1]
    square = 1 + 2 * evidence + np.log1p(2 * evidence)  # about that of its z-score
    lifts = special.ndtr(-np.sqrt(square * (1 - correlations[near][distinct]) / 2))
    return min(odds[distinct].sum() / (1 + odds.sum()), lifts.sum())
