"""Train and test rows for the cross-validated estimators, among the rows that have weight."""

import math
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import model_selection

from .splits import Splits

N_FOLDS = 5
# The length of a short list would swing with the seed on one split of a small table.
ENOUGH_ROWS, MOST_REPEATS = 6000, 4
Split = tuple[np.ndarray, np.ndarray]

# These deal out whatever rows they are given. Any other splitter may hold indices, or look rows up
# in data of its own, so it must see the caller's rows.
_DEALERS = (
    model_selection.GroupKFold,
    model_selection.GroupShuffleSplit,
    model_selection.KFold,
    model_selection.RepeatedKFold,
    model_selection.RepeatedStratifiedKFold,
    model_selection.ShuffleSplit,
    model_selection.StratifiedGroupKFold,
    model_selection.StratifiedKFold,
    model_selection.StratifiedShuffleSplit,
    model_selection.TimeSeriesSplit,
)


def default_splits(
    originals: np.ndarray, codes: np.ndarray | None, seed: int, repeat: bool
) -> Splits:
    """Shuffled and stratified; fewer folds when there are few rows, or few of a class.

    A copy goes wherever its original does. With `repeat`, a small table is split several times.
    """
    distinct, rng = (
        np.flatnonzero(originals == np.arange(len(originals))),
        np.random.default_rng(seed),
    )
    n_folds, tests = min(N_FOLDS, len(distinct)), []
    n_repeats = min(math.ceil(ENOUGH_ROWS / len(distinct)), MOST_REPEATS) if repeat else 1
    for _ in range(n_repeats):
        order = rng.permutation(distinct)
        if codes is not None:
            counts = np.bincount(codes[distinct])
            n_folds = counts[counts > 1].min(initial=n_folds)
            order = order[counts[codes[order]] > 1]  # the only row of a class is always trained on
            order = order[np.argsort(codes[order], kind="stable")]
        fold = np.full(len(originals), -1, np.int8)
        fold[order] = np.arange(len(order)) % n_folds
        fold = fold[originals]
        tests += [np.flatnonzero(fold == k) for k in range(n_folds)]
    return Splits.holding_out([rows for rows in tests if 0 < len(rows) < len(fold)], len(fold))


def given_splits(
    cv: Any, X: Any, y: np.ndarray, kept: np.ndarray, codes: np.ndarray | None, params: dict
) -> Splits:
    """X and y are the caller's. The splits, like `codes`, number the rows in the mask `kept`."""
    if isinstance(cv, Integral):  # scikit-learn's choice would depend on the values in y
        cv = (model_selection.KFold if codes is None else model_selection.StratifiedKFold)(cv)
    if type(cv) in _DEALERS:
        splits = _dealt(cv, y, kept, params)
    else:
        splits = _renumbered(cv.split(X, y, **params) if hasattr(cv, "split") else cv, kept)
    offered: list[int] = []  # the splits are read one at a time, as there may be one for each row
    counted = (offered.append(len(test)) or (train, test) for train, test in splits)  # type: ignore[func-returns-value]
    usable = Splits.of(_usable(counted, codes), kept.sum())
    if not offered:
        raise ValueError("cv gave no splits. A generator can be used only once; pass a list.")
    n_offered, n_scored = sum(offered), int(usable.held_out.sum())
    if 2 * n_scored <= n_offered:
        raise ValueError(
            f"Only {n_scored} of the {n_offered} rows that cv holds out can be scored. Each fold "
            "needs training and test rows of positive weight, and must train on the classes that "
            "it tests. If the rows are sorted by class, shuffle or stratify the folds."
        )
    return usable


def _dealt(cv: Any, y: np.ndarray, kept: np.ndarray, params: dict) -> Iterator[Split]:
    params = {name: v if v is None else np.asarray(v)[kept] for name, v in params.items()}
    try:
        yield from cv.split(y[kept], y[kept], **params)
    except ValueError as error:
        if kept.all():
            raise
        raise ValueError(
            f"cv cannot split the {kept.sum()} rows that are left once the {(~kept).sum()} rows of "
            f"weight zero (by sample_weight or class_weight) are dropped: {error}"
        ) from error


def _renumbered(splits: Any, kept: np.ndarray) -> Iterator[Split]:
    numbers = np.where(kept, np.cumsum(kept) - 1, -1)
    try:
        for split in splits:
            train, test = (numbers[rows] for rows in split)
            yield train[train >= 0], test[test >= 0]
    except IndexError as error:
        raise ValueError(
            f"cv must give pairs of indices into the {len(kept)} rows: {error}"
        ) from error


def _usable(splits: Iterable[Split], codes: np.ndarray | None) -> Iterator[Split]:
    """A class that a fold never trains on says nothing about how long to train."""
    for train, test in splits:
        if codes is not None:
            test = test[np.bincount(codes[train], minlength=codes.max() + 1)[codes[test]] > 0]
        if len(train) and len(test):
            yield train, test
