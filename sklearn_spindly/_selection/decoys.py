"""Copies of X that cannot be related to y show how much evidence chance would give.

Shuffled rows are exact where rows are alike, however skewed. Flipped signs keep each row's own
variance, so they hold under weights, exposures and unequal noise. The worse of the two counts.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from .._solver.matrices import Run
from .features import Features, cholesky
from .ranking import Ranking
from .tuning import BATCH, CAUTION, HEAVIER, OUT_OF_REACH


class Chance(NamedTuple):
    counts: np.ndarray  # [step]: the false discoveries expected up to there
    p_value: float  # of there being nothing to find

    def lowest_rates(self, mix_ups: np.ndarray) -> np.ndarray:
        """[step]: the lowest rate at which a list reaches it."""
        rates = (self.counts + mix_ups.cumsum()) / np.arange(1, len(mix_ups) + 1)
        return np.minimum.accumulate(rates[::-1])[::-1].clip(self.p_value, 1)


class Decoys(NamedTuple):
    """What each copy does to the rows, as arrays [copy, row]."""

    orders: np.ndarray
    factors: np.ndarray

    @property
    def are_shuffled(self) -> bool:
        return bool(self.orders.size)

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        """[vector, copy, row]"""
        moved = vectors.take(self.orders, axis=1) if self.are_shuffled else vectors[:, None]
        return moved * self.factors


def draw(features: Features, n_copies: int, seed: int) -> list[Decoys]:
    rng, counts = np.random.default_rng(seed), features.counts
    n, strata = len(counts), features.target.design.data.rows.strata
    # Centring has taken one row's worth from each stratum.
    sizes = np.full(n, np.inf) if strata is None else np.bincount(strata, counts)[strata]
    gains = np.float32(features.roots / np.sqrt(1 - 1 / sizes.clip(2)))
    orders = rng.permuted(np.tile(np.arange(n, dtype=np.int32), (n_copies, 1)), axis=1)
    flips = rng.standard_normal((n_copies // 2, n), np.float32)
    flips = np.where(counts > 1, flips / np.sqrt(np.float32(counts)), np.sign(flips))
    shuffled = Decoys(orders, np.broadcast_to(gains, orders.shape))
    flipped = Decoys(orders[: len(flips), :0], gains * flips)
    return [shuffled, flipped] if counts.max() == 1 else [flipped]


def count(ranking: Ranking, kinds: list[Decoys], highest: float, run: Run) -> Chance:
    """Follow the ranking until the false discovery rate passes `highest`.

    A decoy counts once it would have been preferred at any step so far. Each copy of X holds at
    least as many useless features as X, so its count estimates that of the false discoveries.
    """
    features = ranking.pool.features
    counts: list[float] = []
    widths, ends = features.widths, np.cumsum([0, *(len(kind.orders) for kind in kinds)])
    preferred, spans = np.zeros((len(widths), ends[-1]), bool), list(map(slice, ends, ends[1:]))
    used, used_tails, strongest, by_chance = None, 0.0, np.inf, 1.0
    noise, cautions = _noise(ranking), [CAUTION if kind.are_shuffled else 1 for kind in kinds]
    for evidence, residuals in zip(ranking.evidence, ranking.residuals, strict=True):
        # Residuals that sit on fewer rows give a decoy more luck.
        tails = np.sum(residuals**4) / np.sum(residuals**2) ** 2
        in_reach = evidence < strongest + OUT_OF_REACH or tails > HEAVIER * used_tails
        if residuals is not used and in_reach:
            spread = _spread(residuals, noise, features) if len(counts) < ranking.n_clear else None
            shares = np.hstack(run(_batches(features, residuals, spread, kinds)))
            used, used_tails, test = residuals, tails, features.test(residuals, 1)
            strongest = test.evidence(shares.max(axis=1).astype(float), widths).max()
            if not counts:
                as_strong = shares >= test.share(_strongest_alone(ranking), widths)[:, None] - 1e-6
                by_chance = max(
                    np.append(as_strong[:, span].any(axis=0), 1).mean() for span in spans
                )
        if evidence <= strongest:
            preferred |= shares >= test.share(evidence, widths)[:, None].astype(np.float32)
        # Correlated decoys come in crowds, but no list has more false rows than rows.
        false = np.count_nonzero(preferred, axis=0).clip(max=len(counts) + 1)
        counts.append(max(np.multiply(cautions, [false[span].mean() for span in spans])))
        if max(counts[-1] / len(counts), by_chance) > highest:
            break
    return Chance(np.array(counts), by_chance)


def _noise(ranking: Ranking) -> np.ndarray:
    """Each row's residual in the model of the clear features, had the row been left out of it."""
    pool, features = ranking.pool, ranking.pool.features
    end = features.n_free + pool.widths[: ranking.n_clear].sum()
    _, residuals, factor, _ = pool.fit(np.arange(end))
    leverages = np.sum(linalg.solve_triangular(factor, pool.vectors[:end], lower=True) ** 2, axis=0)
    return residuals / (1 - leverages / features.counts).clip(1e-4)


def _spread(residuals: np.ndarray, noise: np.ndarray, features: Features) -> np.ndarray:
    """The noise where it is, and the signal that is still to be fitted spread over all the rows.

    Flipped where it is, the effect of a skewed column would look like a few noisy rows.
    """
    signal = (np.sum(residuals**2, axis=1) - np.sum(noise**2, axis=1)).clip(0)
    return np.copysign(np.sqrt(noise**2 + np.outer(signal, features.roots**2)), residuals)


def _batches(
    features: Features, residuals: np.ndarray, spread: np.ndarray | None, kinds: list[Decoys]
) -> Iterator[Callable[[], np.ndarray]]:
    size = max(BATCH // (residuals.size + len(residuals) * len(features.widths)), 1)
    for kind in kinds:
        vectors = residuals if kind.are_shuffled or spread is None else spread
        vectors = (vectors / np.linalg.norm(vectors)).astype(np.float32)
        for copies in (slice(start, start + size) for start in range(0, len(kind.orders), size)):
            yield partial(_shares, features, vectors, Decoys._make(part[copies] for part in kind))


def _shares(features: Features, vectors: np.ndarray, decoys: Decoys) -> np.ndarray:
    """[feature, copy]: how much of the residuals each decoy explains."""
    products = features.rough_products(decoys.apply(vectors))
    return features.sum(np.einsum("jkb,jkb->jb", products, products))


def _strongest_alone(ranking: Ranking) -> float:
    """The most evidence that any feature has beside the free columns alone."""
    pool, residuals = ranking.pool, ranking.residuals[0]
    features, free = pool.features, slice(pool.features.n_free)
    axes = linalg.solve_triangular(cholesky(pool.gram[free, free]), pool.vectors[free], lower=True)
    own = 1 - features.sum(np.sum(features.products(axes) ** 2, axis=1)) / features.widths
    explained = features.sum(np.sum(features.products(residuals) ** 2, axis=1))
    test = features.test(residuals, features.n_free)
    shares = explained / own.clip(1e-5) / np.sum(residuals**2)
    return float(test.evidence(shares, features.widths).max())
