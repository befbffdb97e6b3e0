"""Adapt a problem's bound to the sampling, the loss and the rows that are scored."""

import numpy as np
from numpy.typing import NDArray

from .. import bounds
from .._learners import Matrix
from ._losses import squared_error
from ._problems import LINEAR, SPAN
from ._protocol import Protocol


def lower_bound(protocol: Protocol, tails: list[Matrix]) -> tuple[Matrix, str]:
    """The bound at each size, NaN where none is known, and the learners that it binds.

    `tails` are the draws' own bounds.
    """
    problem, clean = protocol.problem, _without_noise(protocol, tails)
    plain = protocol.loss is squared_error and not protocol.unseen_only
    if problem.noisy_bound is None or not (protocol.noise and plain):
        return clean, problem.binds
    noisy = problem.noisy_bound(protocol.sizes, protocol.label_shape[0], protocol.noise)
    return np.maximum(clean, noisy), LINEAR


def _without_noise(protocol: Protocol, tails: list[Matrix]) -> Matrix:
    problem, sizes, n_rows = protocol.problem, protocol.sizes, protocol.label_shape[0]
    unknown = np.full(len(sizes), np.nan)
    if protocol.loss is not squared_error and problem.labels is None:
        return unknown
    if problem.n_copies is not None:
        return unknown if protocol.unseen_only else _duplicates_bound(protocol, problem.n_copies)

    distinct = np.arange(n_rows + 1)
    if problem.bound is None:
        by_distinct = np.mean(tails, axis=0)
    elif problem.labels is not None and protocol.loss is not squared_error:
        guess_loss = bounds.best_guess_loss(protocol.loss, problem.labels)
        by_distinct = problem.bound(distinct, guess_loss=guess_loss)
    else:
        by_distinct = problem.bound(distinct)

    if protocol.unseen_only:
        # Rotation bounds count unseen rows only. Rank bounds do not, but deleting k rows
        # from the labels moves each singular value down by at most k places.
        total = (
            by_distinct[np.minimum(2 * distinct, n_rows)] if problem.binds == SPAN else by_distinct
        )
        by_distinct = total * n_rows / np.maximum(n_rows - distinct, 1)
    if protocol.sampling == "with_replacement":
        return _average_over_repeats(by_distinct, sizes)
    return by_distinct[np.minimum(sizes, n_rows)]


def _duplicates_bound(protocol: Protocol, n_copies: int) -> Matrix:
    sizes, n_features = protocol.sizes, protocol.label_shape[0] // (2 * n_copies)
    if protocol.sampling == "in_order":
        return bounds.sawtooth_lower_bound(sizes, n_features, n_copies=n_copies)
    if protocol.sampling == "with_replacement":
        return bounds.with_replacement_lower_bound(sizes, n_features)
    return bounds.shuffled_duplicates_lower_bound(sizes, n_features, n_copies=n_copies)


def _average_over_repeats(by_distinct: Matrix, sizes: NDArray[np.int64]) -> Matrix:
    """Average over the exact law of the number of distinct rows among independent draws."""
    repeat = np.linspace(0, 1, len(by_distinct))[: sizes[-1] + 1]
    # Entry j is the expected bound after some more draws, given j distinct rows so far.
    expected = by_distinct[: len(repeat)].copy()
    from_none = [expected[0]]
    for _ in range(sizes[-1]):
        expected[:-1] += (1 - repeat[:-1]) * np.diff(expected)
        from_none.append(expected[0])
    return np.array(from_none)[sizes]
