"""Copies of X that cannot be related to y show how much evidence chance would give.

Shuffled rows are exact where rows are alike, however skewed. Flipped signs keep each row's own
variance, so they hold under weights, exposures and unequal noise. The worse of the two counts.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._solver.matrices import Run
from .features import Features
from .models import Pool
from .ranking import Ranking
from .tuning import BATCH, CAUTION, HEAVIER, NOISIER, OUT_OF_REACH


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
    gains = np.float32(1 / np.sqrt(1 - 1 / sizes.clip(2)))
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
    pool, features, noise = ranking.pool, ranking.pool.features, _noise(ranking)
    counts: list[float] = []
    widths, ends = features.widths, features.n_free + np.r_[0, pool.widths.cumsum()]
    preferred = [np.zeros((len(widths), len(kind.orders)), bool) for kind in kinds]
    used, used_tails, strongest, by_chance = None, 0.0, np.inf, 1.0
    for step, (evidence, residuals) in enumerate(zip(*ranking[1:], strict=True)):
        # Residuals that sit on fewer rows give a decoy more luck.
        tails = np.sum(residuals**4) / np.sum(residuals**2) ** 2
        in_reach = evidence < strongest + OUT_OF_REACH or tails > HEAVIER * used_tails
        if residuals is not used and in_reach:
            rest, test = Rest.of(pool, ends[step]), features.test(residuals, 1)
            spread = _spread(residuals, noise, features) if step < ranking.n_clear else residuals
            flippable = rest.unshrunk(spread / np.linalg.norm(spread))
            plain, used, used_tails = residuals / np.linalg.norm(residuals), residuals, tails
            shares = [rest.shares(plain if k.are_shuffled else flippable, k, run) for k in kinds]
            strongest = max(
                test.evidence(s.max(axis=1).astype(float), widths).max() for s in shares
            )
            noisiness = (shares[-1].mean(axis=1) * test.n_rows / widths).clip(1)
            if not step:
                by_chance = _p_value(rest, plain, kinds, shares, noisiness)
        false = 0.0
        for kind, found, so_far in zip(kinds, shares, preferred, strict=True):
            if evidence <= strongest:
                handicaps = _handicaps(kind, noisiness / noisiness[pool.members[step]])
                so_far |= (
                    found >= (test.share(evidence, widths) * handicaps).astype(np.float32)[:, None]
                )
            # Correlated decoys come in crowds, but no list has more false rows than rows.
            mean = np.count_nonzero(so_far, axis=0).clip(max=step + 1).mean()
            false = max(false, mean * (CAUTION if kind.are_shuffled else 1))
        counts.append(false)
        if max(false / len(counts), by_chance) > highest:
            break
    return Chance(np.array(counts), by_chance)


class Rest(NamedTuple):
    """The features with a model's directions taken out, which can leave them far less alike."""

    features: Features
    axes: np.ndarray  # [direction, row], orthonormal
    sizes: np.ndarray  # [direction]: the share of each that is left

    @classmethod
    def of(cls, pool: Pool, end: int) -> "Rest":
        axes = pool.axes(end)
        return cls(pool.features, axes, 1 - np.sum(pool.features.products(axes) ** 2, axis=1))

    def unshrunk(self, residuals: np.ndarray) -> np.ndarray:
        """A fit follows the rows that have leverage, so their residuals understate their noise."""
        return residuals / np.sqrt(_unseen(self.axes, self.features))

    def explained(self, products: np.ndarray) -> np.ndarray:
        """[feature, copy], from products [direction, vector, copy]."""
        gains = np.where(self.sizes > 1e-6, 1 / self.sizes.clip(1e-6), 0).astype(products.dtype)
        return self.features.sum(np.einsum("jkb,jkb->jb", products, products) * gains[:, None])

    def shares(self, residuals: np.ndarray, decoys: Decoys, run: Run) -> np.ndarray:
        """[feature, copy]: how much of the residuals each decoy explains."""
        size = max(BATCH // (residuals.size + len(residuals) * len(self.features.widths)), 1)
        starts, vectors = range(0, len(decoys.orders), size), residuals.astype(np.float32)
        batches = (Decoys._make(part[start : start + size] for part in decoys) for start in starts)
        return np.hstack(run(partial(self._shares, vectors, batch) for batch in batches))

    def _shares(self, vectors: np.ndarray, decoys: Decoys) -> np.ndarray:
        moved, axes = decoys.apply(vectors), self.axes.astype(np.float32)
        moved -= moved @ axes.T @ axes
        return self.explained(self.features.rough_products(moved))


def _handicaps(kind: Decoys, noisiness: np.ndarray) -> np.ndarray:
    """A column that lies on noisy rows beats others by chance, which says nothing against them."""
    return np.maximum(noisiness / NOISIER * (not kind.are_shuffled), 1)


def _p_value(
    rest: Rest,
    residuals: np.ndarray,
    kinds: list[Decoys],
    shares: list[np.ndarray],
    noisiness: np.ndarray,
) -> float:
    """How often a copy's strongest decoy beats the strongest feature, beside the free columns."""
    features, p_values = rest.features, []
    test, widths = features.test(residuals, 1), features.widths
    own = rest.explained(features.products(residuals)[..., None])[:, 0]
    own *= features.test(residuals, features.n_free).n_rows / test.n_rows
    for kind, found in zip(kinds, shares, strict=True):
        handicaps = _handicaps(kind, noisiness)
        least = test.share(test.evidence(own / handicaps, widths).max(), widths) * handicaps
        p_values.append(np.append((found >= least[:, None] - 1e-6).any(axis=0), 1).mean())
    return max(p_values)


def _unseen(axes: np.ndarray, features: Features) -> np.ndarray:
    """1 less each observation's leverage."""
    return (1 - np.sum(axes**2, axis=0) / features.counts).clip(1e-4)


def _noise(ranking: Ranking) -> np.ndarray:
    """Each row's residual in the model of the clear features, had the row been left out of it."""
    pool, features = ranking.pool, ranking.pool.features
    end = features.n_free + pool.widths[: ranking.n_clear].sum()
    return pool.fit(np.arange(end)).residuals / _unseen(pool.axes(end), features)


def _spread(residuals: np.ndarray, noise: np.ndarray, features: Features) -> np.ndarray:
    """The noise where it is, and the signal that is still to be fitted spread over all the rows.

    Flipped where it is, the effect of a skewed column would look like a few noisy rows.
    """
    signal = (np.sum(residuals**2, axis=1) - np.sum(noise**2, axis=1)).clip(0)
    return np.copysign(np.sqrt(noise**2 + np.outer(signal, features.roots**2)), residuals)
