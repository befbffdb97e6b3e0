"""The rows of an epoch, as one batch or as many."""

import pickle
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from .._data.chunks.shards import Shards
from .._data.source import stack
from .._jit.rows import Matrix


class Batch(NamedTuple):
    X: Matrix
    y: np.ndarray
    order: np.ndarray  # of the rows to visit
    weights: np.ndarray  # empty if all are 1
    before: int = 0  # rows of the epoch that are in earlier batches,
    after: int = 0  # and in later ones


# Gives one epoch over these rows, of which so many at the end are held out.
Epoch = Callable[[np.ndarray, int], Iterator[Batch]]


def in_memory(X: Matrix, y: np.ndarray, weights: np.ndarray) -> Epoch:
    return lambda order, n_held: iter([Batch(X, y, order, weights)])


class InChunks:
    """With a seed, the rows are dealt at random into piles of a chunk's size, in the file `spill`.

    Chunks are often sorted by time or class, and shuffling within each would leave that in place.
    """

    def __init__(
        self, X: Shards, y: np.ndarray, weights: np.ndarray, seed: int | None, spill: BinaryIO
    ) -> None:
        self._X, self._y, self._weights, self._spill = X, y, weights, spill
        self._rng = None if seed is None else np.random.default_rng(seed)
        piles = np.arange(len(X.sizes)).repeat(X.sizes)
        self._pieces: list[list[int]] = [[] for _ in X.sizes]  # where each starts in the file
        if self._rng:
            self._rng.shuffle(piles)
            for number, own in enumerate(np.split(piles, X.sizes.cumsum()[:-1])):
                self._deal(number, own)
        self._rows = np.split(np.argsort(piles, kind="stable"), X.sizes.cumsum()[:-1])

    def _deal(self, number: int, piles: np.ndarray) -> None:
        if len(piles):
            chunk, order = self._X.chunk(number), np.argsort(piles, kind="stable")
            distinct, starts = np.unique(piles[order], return_index=True)
            for pile, rows in zip(distinct, np.split(order, starts[1:]), strict=True):
                self._pieces[pile].append(self._spill.tell())
                pickle.dump(chunk[rows], self._spill, protocol=5)

    def _read(self, pile: int) -> Matrix:
        if not self._rng:
            return self._X.chunk(pile)
        pieces = []
        for start in self._pieces[pile]:
            self._spill.seek(start)
            pieces.append(pickle.load(self._spill))
        return stack(pieces)

    def __call__(self, order: np.ndarray, n_held: int) -> Iterator[Batch]:
        before, n_piles = 0, len(self._rows)
        for part in filter(len, np.split(order, [len(order) - n_held])):
            wanted = np.zeros(len(self._y), bool)
            wanted[part] = True
            for pile in self._rng.permutation(n_piles).tolist() if self._rng else range(n_piles):
                rows = self._rows[pile]
                if len(own := np.flatnonzero(wanted[rows])):
                    weights = self._weights[rows] if len(self._weights) else self._weights
                    after = len(order) - before - len(own)
                    yield Batch(self._read(pile), self._y[rows], own, weights, before, after)
                    before += len(own)
