"""Train and test rows for the cross-validated estimators, among the rows that have weight."""

import math
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import model_selection

from .dataset import Dataset
from .splits import Splits

N_FOLDS = 5
# The length of a short list would swing with the seed on one split of a small table.
ENOUGH_ROWS, MOST_REPEATS = 6000, 4
MOST_DEALT = 2**19  # observations; larger counts are dealt out in bundles
Split = tuple[np.ndarray, np.ndarray]

_AT_RANDOM = (
    model_selection.KFold,
    model_selection.RepeatedKFold,
    model_selection.RepeatedStratifiedKFold,
    model_selection.ShuffleSplit,
    model_selection.StratifiedKFold,
    model_selection.StratifiedShuffleSplit,
)
# These deal out whatever rows they are given. Any other splitter may hold indices, or look rows up
# in data of its own, so it must see the caller's rows.
_DEALERS = (
    *_AT_RANDOM,
    model_selection.GroupKFold,
    model_selection.GroupShuffleSplit,
    model_selection.StratifiedGroupKFold,
    model_selection.TimeSeriesSplit,
)


def make_splits(cv: Any, data: Dataset, X: Any, seed: int, repeat: bool) -> Splits:
    """X is the caller's, for a splitter to read. `repeat` splits a small table several times."""
    labels, units, counts = data.family.labels(data.rows.y), data.units, data.rows.counts
    if cv is None:
        return _shuffled(units, counts, labels, N_FOLDS, seed, repeat)
    if counts is not None and (isinstance(cv, Integral) or type(cv) in _AT_RANDOM):
        n_folds = cv if isinstance(cv, Integral) else max(cv.get_n_splits(), 2)
        return _shuffled(units, counts, labels, int(n_folds), seed, False)
    y = np.asarray(data.given.y) if labels is None else _scattered(labels, data.kept)
    if isinstance(cv, Integral):  # scikit-learn's choice would depend on the values in y
        cv = (model_selection.KFold if labels is None else model_selection.StratifiedKFold)(cv)
        if data.has_copies:
            firsts, places = np.unique(units, return_inverse=True)
            tests = (test for _, test in cv.split(firsts, y[data.kept][firsts]))
            return Splits.holding_out((np.isin(places, test) for test in tests), len(units))
    return _given(cv, X, y, data.kept, labels, dict(data.given.metadata))


def _scattered(labels: np.ndarray, kept: np.ndarray) -> np.ndarray:
    every = np.zeros(len(kept), labels.dtype)
    every[kept] = labels
    return every


def _shuffled(
    units: np.ndarray,
    counts: np.ndarray | None,
    labels: np.ndarray | None,
    n_folds: int,
    seed: int,
    repeat: bool,
) -> Splits:
    """Stratified, with fewer folds when there are few observations, or few of a class.

    The rows of a unit stay together. A count is dealt out as that many rows would be.
    """
    n, rng, tests = len(units), np.random.default_rng(seed), []
    if counts is None:
        counts = units == np.arange(n)
    counts = np.ceil(counts / max(counts.sum() / max(MOST_DEALT, n), 1)).astype(int)
    owners = np.arange(n).repeat(counts)  # of each observation
    if labels is not None:
        sizes = np.bincount(labels[owners], minlength=labels.max() + 1)
        n_folds = sizes[sizes > 1].min(initial=n_folds)
    n_folds = min(n_folds, len(owners))
    for _ in range(min(math.ceil(ENOUGH_ROWS / len(owners)), MOST_REPEATS) if repeat else 1):
        order = rng.permutation(owners)
        if labels is not None:
            order = order[sizes[labels[order]] > 1]  # the only one of a class is always trained on
            order = order[np.argsort(labels[order], kind="stable")]
        tests += [order[k::n_folds] for k in range(n_folds)]
    tests = [rows for rows in tests if 0 < len(rows) < len(owners)]
    shares = (np.bincount(rows, minlength=n)[units] / counts[units] for rows in tests)
    return Splits.holding_out(shares, n)


def _given(
    cv: Any, X: Any, y: np.ndarray, kept: np.ndarray, codes: np.ndarray | None, params: dict
) -> Splits:
    """X and y are the caller's. The splits, like `codes`, number the rows in the mask `kept`."""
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
