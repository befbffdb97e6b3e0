"""From the user's rows to problems in standard units."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..rows import Matrix
from . import gram, influence
from .losses import GHOST, UNCHANGED, Loss, Units
from .scaling import Scaling
from .splits import Folds, Splits
from .statistics import measure_columns
from .tables import RowTable, Table
from .tuning import ROW_SHARE, TARGET_SHARE


class Sample(NamedTuple):
    """Rows of positive weight."""

    X: Matrix
    weights: np.ndarray
    originals: np.ndarray  # for each row, the first of which it is a copy
    splits: Splits
    columns: np.ndarray  # the numbers of X's columns among the caller's
    kept: np.ndarray  # the mask of its rows among the caller's


class Design(NamedTuple):
    fit_intercept: bool
    standardize: bool  # each column on its own
    free: np.ndarray  # the columns to fit freely
    groups: np.ndarray | None  # a number for each column
    n_threads: int = 1


class Target(NamedTuple):
    table: Table
    place: int  # among the targets that share it
    scaling: Scaling
    folds: Folds
    loss: Loss
    units: Units


def prepare(sample: Sample, losses: Sequence[Loss], design: Design) -> Iterator[tuple[int, Target]]:
    """Each loss's place in the list and its problem. Targets share a table where they can."""
    X, weights, originals, splits, *_ = sample
    once = 1 / np.bincount(originals)[originals]
    plain = measure_columns(X, once)
    restraint, ordinary, groups = influence.restraint(X, once, plain, ROW_SHARE), [], []
    searches = len(design.free) < X.shape[1]  # otherwise the fit is plain maximum likelihood
    restraint = restraint if searches else np.ones(len(once))
    if losses[0].exponential:
        restraint[restraint < 1] = GHOST
    for place, loss in enumerate(losses):
        values = loss.outsized() if searches else None
        own = (
            restraint if values is None else influence.target_restraint(values, once, TARGET_SHARE)
        )
        if (own < restraint).any():
            groups.append((own, [place]))
        else:
            ordinary.append(place)

    for own, places in groups + [(restraint, ordinary)] * bool(ordinary):
        factors = np.minimum(restraint, own)
        shares, cut = weights / weights.max() * factors, factors < 1
        shares /= shares.sum()
        statistics = plain if np.ptp(shares) == np.ptp(once) == 0 else measure_columns(X, shares)
        extremes = measure_columns(X, shares * ~cut) if cut.any() else statistics
        scaling, folds = (
            Scaling(statistics._replace(counts=plain.counts), extremes, *design[:4]),
            Folds(splits, shares, cut, originals),
        )
        scaled = [losses[place].standardised(shares, design.fit_intercept) for place in places]
        table = tabulate(X, scaling, folds, [loss for loss, _ in scaled], design.n_threads)
        for index, (place, units) in enumerate(zip(places, scaled, strict=True)):
            yield place, Target(table, index, scaling, folds, *units)


def whole_target(X: Matrix, weights: np.ndarray, loss: Loss, design: Design) -> Target:
    """One path on all rows as they are. Without `standardize`, nothing is rescaled at all."""
    shares, n = weights / weights.max(), len(weights)
    shares /= shares.sum()
    statistics = measure_columns(X, shares)
    scaling, folds = (
        Scaling(statistics, statistics, *design[:4]),
        Folds(Splits.of([], n), shares, np.zeros(n, bool), np.arange(n)),
    )
    units = loss.standardised(shares, design.fit_intercept)
    if not design.standardize:
        scaling.factors[:], units = 1.0, (loss, UNCHANGED)
    return Target(
        tabulate(X, scaling, folds, units[:1], design.n_threads), 0, scaling, folds, *units
    )


def tabulate(
    X: Matrix, scaling: Scaling, folds: Folds, losses: Sequence[Loss], n_threads: int
) -> Table:
    tall = losses[0].is_least_squares and gram.pays(scaling, X.shape[0])
    return (gram.GramTable if tall else RowTable)(X, scaling, folds, losses, n_threads)
