"""Folds, in a form whose size is that of their held-out rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse


class Splits(NamedTuple):
    """[fold, row]: how many times each row is used. One that is dealt out has fractions."""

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
    def holding_out(cls, shares: Iterable[np.ndarray], n_rows: int) -> "Splits":
        """Each fold holds out these shares of the rows, and trains on the rest."""
        counts = _stacked(list(map(_non_zeros, shares)), n_rows)
        return cls(counts, counts)

    def only(self, rows: np.ndarray) -> "Splits":
        """The rows in a mask."""
        if rows.all():
            return self
        return Splits(self.held_out[:, rows], self.left_out[:, rows])._usable()

    def always_training_on(self, rows: np.ndarray) -> "Splits":
        if not rows.any():
            return self
        others = sparse.diags_array(1.0 * ~rows)
        return Splits(self.held_out @ others, self.left_out @ others)._usable()

    def _usable(self) -> "Splits":
        """The folds that still hold out some rows and train on some."""
        held_out, left_out = self
        usable = (held_out.sum(axis=1) > 0) & (left_out.sum(axis=1) < left_out.shape[1])
        return Splits(held_out[usable], left_out[usable])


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
    """Splits with the rows' shares of the weight."""

    def __init__(self, splits: Splits, shares: np.ndarray) -> None:
        self.splits, self.shares, self.n_folds = splits, shares, splits.held_out.shape[0]
        self.test_masses, self.train_masses = splits.held_out @ shares, 1 - splits.left_out @ shares
        # One divisor for all keeps the folds on one clock, even if a heavy row is in only some.
        self.train_divisor = max(self.train_masses.mean(), 1e-300) if self.n_folds else 1.0
        is_scored = np.bincount(splits.held_out.indices, minlength=len(shares)) > 0
        scored = shares * is_scored if self.n_folds else shares
        self.scored = scored / scored.sum()  # each row's share of the pooled loss
        self.coverage = self.test_masses / scored.sum()  # of the rows that are ever held out
        self.fold_shares = self.coverage / (self.coverage.sum() or 1.0)

    def weights(self) -> tuple[np.ndarray, np.ndarray]:
        """[path, row], for training and for scoring. The last path trains on all rows."""
        scaled, (held_out, left_out) = self.shares / self.train_divisor, self.splits
        train, test = (1 - left_out.toarray()) * scaled, held_out.toarray() * scaled
        return np.vstack([train, self.shares]), np.vstack([test, np.zeros(len(scaled))])

    def unseen_by(self) -> np.ndarray:
        """For each row a fold that holds it out, or else the last path."""
        held_out, paths = self.splits.held_out, np.full(len(self.shares), self.n_folds)
        paths[held_out.indices] = np.arange(self.n_folds).repeat(np.diff(held_out.indptr))
        return paths
