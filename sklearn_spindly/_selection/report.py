"""The effects of the first features of a ranking, and what could stand in for each."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from .._solver.tuning import TIGHT
from .ranking import Ranking
from .tuning import AS_GOOD, CLOSE, CLUSTER_FROM, NEIGHBOUR, WIDER


class Report(NamedTuple):
    weights: np.ndarray  # [output, solver column]
    effects: np.ndarray  # [feature], in the user's units of the score
    substitutes: list[np.ndarray]  # the best first
    are_clusters: np.ndarray  # [feature]: whether it only stands for itself and its substitutes
    mix_ups: np.ndarray  # [feature]: the probability that it was taken for one outside its row


def report(ranking: Ranking, length: int) -> Report:
    """On the model with the first `length` members of the pool."""
    pool, features = ranking.pool, ranking.pool.features
    ends = features.n_free + np.r_[0, pool.widths[:length].cumsum()]
    weights, residuals, factor, _ = pool.fit(places := np.arange(ends[-1]), TIGHT)
    inverse = linalg.cho_solve((factor, True), np.eye(len(factor)))
    duals = inverse @ pool.vectors[: ends[-1]]  # the part of each direction that no other has
    spans = list(map(slice, ends, ends[1:]))
    if features.target.family.is_quadratic:
        others = [
            residuals + weights[:, own] @ np.linalg.solve(inverse[own, own], duals[own])
            for own in spans
        ]
    else:
        others = [pool.fit(np.delete(places, own)).residuals for own in spans]
    products = features.products(np.vstack([pool.vectors[: ends[-1]], *others]))
    overlaps, *pulls = np.split(products, ends[-1] + len(residuals) * np.arange(length), axis=1)
    slopes = overlaps @ inverse  # of each direction, regressed on the model's
    outside = 1 - features.sum(np.einsum("jp,jp->j", slopes, overlaps)) / features.widths
    scores = weights * features.target.units.scale[:, None]
    sizes_of = features.target.design.scaling.group_widths
    effects, substitutes, are_clusters, mix_ups = [], [], [], []
    steps = spans, others, pulls, ranking.evidence, pool.members
    for own, without, pull, entry, itself in zip(*steps, strict=False):
        effects.append(
            scores[:, own].item()
            if len(scores) == sizes_of[itself] == 1
            else linalg.norm(scores[:, own])
        )
        # Without this feature the model loses some axes, and leaves the residuals `without`.
        along = slopes[:, own] @ linalg.inv(linalg.cholesky(inverse[own, own]))
        shared = features.sum(np.sum(along**2, axis=1)) / features.widths
        sizes = outside.clip(0) + shared + 1e-6
        explained = features.sum(np.sum(pull**2, axis=1)) / sizes / np.sum(without**2)
        evidence = features.test(without, ends[-1] - along.shape[1]).evidence(
            explained, features.widths
        )
        correlations = np.sqrt(shared / sizes)
        correlations[pool.members[:length]] = 0
        advantages, near = evidence - evidence[itself], correlations > NEIGHBOUR
        is_cluster = _mix_up(entry, advantages, correlations, near) > CLUSTER_FROM
        window = AS_GOOD + is_cluster * WIDER * evidence[itself]
        fits = (near if is_cluster else correlations > CLOSE) & (advantages > -window)
        are_clusters.append(is_cluster and fits.any())
        mix_ups.append(_mix_up(entry, advantages, correlations, near & ~(fits & is_cluster)))
        substitutes.append(np.flatnonzero(fits)[np.argsort(-evidence[fits], kind="stable")])
    bases = features.bases[pool.directions[: ends[-1]]]
    return Report(
        weights @ bases,
        np.array(effects, float),
        substitutes,
        np.array(are_clusters, bool),
        np.array(mix_ups),
    )


def _mix_up(
    evidence: float, advantages: np.ndarray, correlations: np.ndarray, others: np.ndarray
) -> float:
    """No decoy is correlated with a true feature, so they miss a neighbour that takes its place.

    Two things make that unlikely: the feature fits better than its neighbours, or it is so strong
    that noise could not have lifted it above any of them.
    """
    odds = np.exp(np.minimum(advantages, 50))
    square = 1 + 2 * evidence + np.log1p(2 * evidence)  # about that of its z-score
    lifts = special.ndtr(-np.sqrt(square * (1 - correlations[others]) / 2))
    return min(odds[others].sum() / (1 + odds[correlations > NEIGHBOUR].sum()), lifts.sum())
