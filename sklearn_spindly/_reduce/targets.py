"""From the user's rows to problems in standard units."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from .._data import influence
from .._data.chunks.shards import Source
from .._data.scaling import Scaling
from .._data.splits import Folds, Splits
from .._data.statistics import measure_columns
from .._families import GHOST, UNCHANGED, Loss, Units
from .._jit.rows import Matrix
from .._solver.tuning import ROW_SHARE, TARGET_SHARE
from . import gram, reweighted
from .sharded import row_table
from .tables import RowTable, Table


class Sample(NamedTuple):
    """Rows of positive weight."""

    X: Source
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
        tables = tabulate(X, scaling, folds, [loss for loss, _ in scaled], design.n_threads)
        for place, table, units in zip(places, tables, scaled, strict=True):
            yield place, Target(*table, scaling, folds, *units)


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
    [table] = tabulate(X, scaling, folds, units[:1], design.n_threads)
    return Target(*table, scaling, folds, *units)


def tabulate(
    X: Source, scaling: Scaling, folds: Folds, losses: Sequence[Loss], n_threads: int
) -> Iterator[tuple[Table, int]]:
    """For each loss, the cheapest table and the loss's place in it."""
    least_squares = losses[0].is_least_squares
    if not least_squares and reweighted.pays(scaling, folds, losses[0]):
        return (
            (reweighted.ReweightedTable(X, scaling, folds, [each], n_threads), 0) for each in losses
        )
    make = gram.GramTable if least_squares and gram.pays(scaling, X.shape[0]) else row_table
    return zip(repeat(make(X, scaling, folds, losses, n_threads)), range(len(losses)))


def rows_of(X: Source, target: Target) -> Table:
    """A table whose matrix is the rows themselves."""
    if isinstance(target.table, RowTable):
        return target.table
    return row_table(X, target.scaling, target.folds, [target.loss], target.table.n_threads)
