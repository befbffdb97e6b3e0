"""Folds, in a form whose size is that of their held-out rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._solver.tuning import HEAVY


class Splits(NamedTuple):
    """Counts [fold, row]."""

    held_out: sparse.csr_array
    left_out: sparse.csr_array  # 1 less the times that the row is trained on

    @classmethod
    def of(cls, pairs: Iterable[tuple[np.ndarray, np.ndarray]], n_rows: int) -> "Splits":
        held_out, left_out = [], []
        for train, test in pairs:
            held_out.append(_non_zeros(np.bincount(test, minlength=n_rows)))
            left_out.append(_non_zeros(1 - np.bincount(train, minlength=n_rows)))
        return cls(_stacked(held_out, n_rows), _stacked(left_out, n_rows))

    @classmethod
    def holding_out(cls, tests: list[np.ndarray], n_rows: int) -> "Splits":
        """Each fold trains on all the other rows. Its own are in rising order."""
        counts = _stacked([(np.ones(len(rows)), rows) for rows in tests], n_rows)
        return cls(counts, counts)


def _non_zeros(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.flatnonzero(counts)
    return counts[rows], rows


def _stacked(folds: list[tuple[np.ndarray, np.ndarray]], n_rows: int) -> sparse.csr_array:
    counts, rows = (
        np.concatenate([np.empty(0, int), *(fold[i] for fold in folds)]) for i in (0, 1)
    )
    ends = np.cumsum([0, *(len(fold[0]) for fold in folds)])
    return sparse.csr_array((counts.astype(float, copy=False), rows, ends), (len(folds), n_rows))


class Folds:
    """Splits with the rows' shares of the weight. `restrained` rows have had theirs cut."""

    def __init__(
        self, splits: Splits, shares: np.ndarray, restrained: np.ndarray, originals: np.ndarray
    ) -> None:
        self.splits, self.shares, self.n_folds = splits, shares, splits.held_out.shape[0]
        self.restrained = restrained
        # A row that outweighed all others together would be the only test.
        usual = HEAVY * np.exp(np.log(shares[~restrained] + 1e-300).mean())
        self.scoring = np.minimum(shares, max(usual, np.minimum(shares, usual).sum() / 2))
        self.test_masses, self.train_masses = (
            splits.held_out @ self.scoring,
            1 - splits.left_out @ shares,
        )
        # One divisor for all keeps the folds on one clock, even if a heavy row is in only some.
        self.train_divisor = max(self.train_masses.mean(), 1e-300) if self.n_folds else 1.0
        is_scored = np.bincount(splits.held_out.indices, minlength=len(shares)) > 0
        scored = np.bincount(originals, self.scoring * is_scored)
        total = scored.sum() or 1.0
        self.coverage = self.test_masses / total  # of the rows that are ever held out
        self.fold_shares = self.coverage / (self.coverage.sum() or 1.0)
        self.n_scored = 1 / (np.sum((scored / total) ** 2) or 1.0)  # worth so many of equal weight

    def weights(self) -> tuple[np.ndarray, np.ndarray]:
        """[path, row], for training and for scoring. The last path trains on all rows."""
        train = (1 - self.splits.left_out.toarray()) * (self.shares / self.train_divisor)
        test = self.splits.held_out.toarray() * self.scoring / self.test_masses[:, None]
        return np.vstack([train, self.shares]), np.vstack([test, np.zeros(len(self.shares))])
