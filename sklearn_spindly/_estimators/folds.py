"""Train and test rows for the cross-validated estimators, among the rows that have weight."""

from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

N_FOLDS = 5
Split = tuple[np.ndarray, np.ndarray]


def default_splits(n_rows: int, codes: np.ndarray | None, seed: int) -> list[Split]:
    """Shuffled and stratified; fewer folds when there are few rows, or few of a class."""
    order = np.random.default_rng(seed).permutation(n_rows)
    n_folds = min(N_FOLDS, n_rows)
    if codes is not None:
        counts = np.bincount(codes)
        n_folds = counts[counts > 1].min(initial=n_folds)
        order = order[counts[codes[order]] > 1]  # the only row of a class is always trained on
        order = order[np.argsort(codes[order], kind="stable")]
    fold = np.full(n_rows, -1)
    fold[order] = np.arange(len(order)) % n_folds
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds)]


def given_splits(
    cv: Any, kept: np.ndarray, X: Any, y: Any, classify: bool, params: dict
) -> list[Split]:
    """`kept` masks the user's rows; X and y hold only those."""
    splitter = check_cv(cv, y, classifier=classify)
    listed = not (hasattr(cv, "split") or np.isscalar(cv))
    if not (listed or hasattr(cv, "test_fold")):
        params = {name: v if v is None else np.asarray(v)[kept] for name, v in params.items()}
        return list(splitter.split(X, y, **params))
    renumbered = np.where(kept, np.cumsum(kept) - 1, -1)  # these splits name the user's rows
    try:
        splits = [(renumbered[train], renumbered[test]) for train, test in splitter.split()]
    except IndexError as error:
        raise ValueError(
            f"cv must give pairs of indices into the {len(kept)} rows: {error}"
        ) from error
    if not splits:
        raise ValueError("cv gave no splits. A generator can be used only once; pass a list.")
    return [(train[train >= 0], test[test >= 0]) for train, test in splits]


def usable(splits: list[Split], codes: np.ndarray | None) -> list[Split]:
    """A class that a fold never trains on says nothing about how long to train."""
    if codes is not None:
        splits = [(train, test[np.isin(codes[test], codes[train])]) for train, test in splits]
    return [(train, test) for train, test in splits if len(train) and len(test)]
