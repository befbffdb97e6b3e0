"""Epochs over an X that comes in chunks."""

from collections.abc import Callable, Iterator

import numpy as np

from ..._data.chunks.shards import Shards
from ..._jit.rows import Matrix
from ..._online.steps import Step

# Takes a chunk, its targets, the order of its rows, and their weights.
Learn = Callable[[Matrix, np.ndarray, np.ndarray, np.ndarray], None]


def epochs(
    X: Shards, y: np.ndarray, weights: np.ndarray, seed: int | None, step: Step, learn: Learn
) -> Iterator[float]:
    """Each one's mean loss. With a seed, the chunks are shuffled, and the rows within each."""
    arrange = np.asarray if seed is None else np.random.default_rng(seed).permutation
    starts = np.r_[0, X.sizes.cumsum()]

    def totals() -> np.ndarray:
        return np.array([step.heads["seen_loss"].mean(), step.tallies["seen_weight"][0]])

    while True:
        before = totals()
        for number in arrange(np.flatnonzero(X.sizes)):
            rows = slice(starts[number], starts[number + 1])
            order = np.flatnonzero(weights[rows]) if len(weights) else np.arange(X.sizes[number])
            learn(X.chunk(number), y[rows], arrange(order), weights[rows])
        loss, weight = totals() - before
        yield float(loss / max(weight, 1e-300))


def has_stalled(losses: list[float], tol: float, patience: int) -> bool:
    roots = np.sqrt(losses)
    return (
        len(roots) > patience
        and roots[-patience:].min() >= roots[:-patience].min() - tol * roots[0]
    )
