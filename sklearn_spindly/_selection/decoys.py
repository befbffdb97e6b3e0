"""Copies of X with its rows shuffled show how much evidence chance would give."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from .._solver.matrices import Run
from .features import Features, Test, cholesky
from .ranking import Ranking
from .tuning import BATCH, CAUTION, HEAVIER, OUT_OF_REACH


class Chance(NamedTuple):
    counts: np.ndarray  # [step]: the false discoveries expected up to there
    p_value: float  # exact, of there being nothing to find

    def lowest_rates(self, mix_ups: np.ndarray) -> np.ndarray:
        """[step]: the lowest rate at which a list reaches it."""
        rates = (self.counts + mix_ups.cumsum()) / np.arange(1, len(mix_ups) + 1)
        return np.minimum.accumulate(rates[::-1])[::-1].clip(self.p_value, 1)


def shuffles(n_rows: int, n_copies: int, seed: int) -> np.ndarray:
    """[copy, row]"""
    orders = np.tile(np.arange(n_rows, dtype=np.int32), (n_copies, 1))
    return np.random.default_rng(seed).permuted(orders, axis=1)


def count(ranking: Ranking, orders: np.ndarray, highest: float, run: Run) -> Chance:
    """Follow the ranking until the false discovery rate passes `highest`.

    A decoy counts once it would have been preferred at any step so far. Each copy of X holds at
    least as many useless features as X, so its count estimates that of the false discoveries.
    """
    features = ranking.pool.features
    counts: list[float] = []
    widths, n_rows = features.widths, len(features.roots) - 1
    preferred = np.zeros((len(widths), len(orders)), bool)
    used, used_tails, strongest, by_chance = None, 0.0, np.inf, 1.0
    for evidence, residuals in zip(ranking.evidence, ranking.residuals, strict=True):
        # Residuals that sit on fewer rows give a decoy more luck.
        tails = np.sum(residuals**4) / np.sum(residuals**2) ** 2
        in_reach = evidence < strongest + OUT_OF_REACH or tails > HEAVIER * used_tails
        if residuals is not used and in_reach:
            size = len(orders) * len(residuals) * (n_rows + len(widths))
            batches = np.array_split(orders, min(math.ceil(size / BATCH), len(orders)))
            shares = np.hstack(run(partial(_shares, features, residuals, each) for each in batches))
            used, used_tails, test = residuals, tails, Test.of(residuals, n_rows)
            strongest = test.evidence(shares.max(axis=1).astype(float), widths).max()
            if not counts:
                as_strong = shares >= test.share(_strongest_alone(ranking), widths)[:, None] - 1e-6
                by_chance = (1 + as_strong.any(axis=0).sum()) / (1 + len(orders))
        if evidence <= strongest:
            preferred |= shares >= test.share(evidence, widths)[:, None].astype(np.float32)
        counts.append(CAUTION * int(np.count_nonzero(preferred)) / len(orders))
        if max(counts[-1] / len(counts), by_chance) > highest:
            break
    return Chance(np.array(counts), by_chance)


def _shares(features: Features, residuals: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """[feature, copy]: how much of the residuals each decoy explains."""
    products = features.shuffled_products(residuals / np.linalg.norm(residuals), orders)
    return features.sum(np.einsum("jkb,jkb->jb", products, products))


def _strongest_alone(ranking: Ranking) -> float:
    """The most evidence that any feature has beside the free columns alone."""
    pool, residuals = ranking.pool, ranking.residuals[0]
    features, free = pool.features, slice(pool.features.n_free)
    axes = linalg.solve_triangular(cholesky(pool.gram[free, free]), pool.vectors[free], lower=True)
    own = 1 - features.sum(np.sum(features.products(axes) ** 2, axis=1)) / features.widths
    explained = features.sum(np.sum(features.products(residuals) ** 2, axis=1))
    test = Test.of(residuals, len(features.roots) - features.n_free)
    shares = explained / own.clip(1e-5) / np.sum(residuals**2)
    return float(test.evidence(shares, features.widths).max())
