"""Everything that a fit knows of the data, and the one function that checks and gathers it."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._families import Family, Outcomes
from .._validation.frames import labels_of
from .._validation.inputs import (
    as_matrix,
    check_finite,
    check_length,
    check_magnitude,
    check_offset,
    check_weights,
)
from .._validation.labels import check_labels
from .._validation.params import check_memory
from .chunks.shards import read_rows
from .columns import ColumnOptions, Columns
from .repeats import Repeats, find_repeats
from .source import InMemory, Source
from .statistics import dense


class Given(NamedTuple):
    """What belongs to each row, as the caller passed it."""

    y: ArrayLike
    sample_weight: ArrayLike | None = None
    offset: ArrayLike | None = None
    strata: ArrayLike | None = None
    metadata: Mapping[str, ArrayLike | None] = {}  # for a splitter

    def beside(
        self, X: ArrayLike, verbose: bool | int = False, n_threads: int = 1, maps: bool = True
    ) -> tuple[ArrayLike | Source, "Given"]:
        """X, which stays in its chunks if it is large, and all this in memory and in its order."""
        names = self._fields[:-1]
        values = {name: getattr(self, name) for name in names} | dict(self.metadata)
        source, values = read_rows(X, values, verbose, n_threads, maps)
        metadata = {name: values[name] for name in self.metadata}
        return source, Given._make([*map(values.get, names), metadata])


@dataclasses.dataclass(frozen=True, eq=False)
class Dataset:
    """The rows that have weight, and the columns that can have one."""

    X: Source
    rows: Outcomes
    repeats: Repeats
    family: Family
    columns: Columns
    used: np.ndarray  # the numbers of X's columns among the caller's
    kept: np.ndarray  # the mask of its rows among the caller's
    strata: np.ndarray | None  # their labels
    given: Given  # in memory

    def only(self, mask: np.ndarray) -> "Dataset":
        """Some of the rows."""
        if mask.all():
            return self
        kept = self.kept.copy()
        kept[self.kept] = mask
        _, firsts, units = np.unique(self.repeats.units[mask], True, True)
        repeats = self.repeats._replace(units=firsts[units])
        return dataclasses.replace(
            self, X=self.X.only(mask), rows=self.rows.only(mask), repeats=repeats, kept=kept
        )

    def targets(self) -> list[Outcomes]:
        """Each column of y on its own."""
        y, offset = self.rows.y, self.rows.offset
        return [
            self.rows._replace(y=y[:, [k]], offset=None if offset is None else offset[:, [k]])
            for k in range(y.shape[1])
        ]

    @property
    def observations(self) -> np.ndarray:
        """How many each row stands for. Copies share one."""
        units, counts = self.repeats.units, self.rows.counts
        return 1 / np.bincount(units)[units] if counts is None else counts

    @property
    def n_features(self) -> int:
        return len(self.columns.free) - (self.columns.offset is not None)


def build_dataset(
    X: ArrayLike,
    given: Given,
    family: Family,
    options: ColumnOptions,
    verbose: bool | int = False,
    n_threads: int = 1,
) -> Dataset:
    source, given = given.beside(X, verbose, n_threads)
    if not isinstance(source, Source):
        source = InMemory(as_matrix(source))
        check_finite(source.matrix)
    (n, d), weights = source.shape, check_weights(given.sample_weight, source.shape[0])
    check_memory("The fitted weights", 4, d)
    columns = Columns.of(options, labels_of(X), d)
    weights = np.ones(n) if weights is None else weights
    family, y, weighted = family.read(given.y, weights)
    if not (kept := weighted > 0).any():
        raise ValueError("Every row has weight zero, so there is nothing to fit.")
    for name, values in given.metadata.items():
        if values is not None:
            check_length(values, n, name)
    if options.monotonic_cst is not None and family.kind == "classes" and family.n_outputs(y) > 1:
        raise ValueError("monotonic_cst needs two classes: with more, a sign means nothing.")
    offset = _offset(source, columns.offset, given.offset, family, family.n_outputs(y))
    labels = strata = None
    if given.strata is not None:
        if family.kind != "times":
            raise ValueError("strata are for Cox's loss only.")
        labels, strata = np.unique(check_labels(given.strata, n, "strata")[kept], False, True)

    source, used = _without_idle(source if kept.all() else source.only(kept), columns.offset)
    rows = Outcomes(y, weights, offset, None, None).only(kept)._replace(strata=strata)
    repeats, counts = find_repeats(source, rows)
    rows = rows._replace(weights=weighted[kept] / weighted.max(), counts=counts)
    return Dataset(source, rows, repeats, family, columns, used, kept, labels, given)


def _offset(
    X: Source, column: int | None, given: ArrayLike | None, family: Family, n_outputs: int
) -> np.ndarray | None:
    offset = check_offset(given, X.shape[0], n_outputs)
    if column is None:
        return offset
    if family.kind == "classes" and n_outputs > 1:
        raise ValueError(
            "offset_column needs two classes. With more, pass an offset with a column for each."
        )
    values = dense(X.loaded(np.array([column])).matrix).repeat(n_outputs, axis=1)
    return values if offset is None else offset + values


def _without_idle(X: Source, offset_column: int | None) -> tuple[Source, np.ndarray]:
    """X without its offset, and without its columns of zeros if they are the majority."""
    used = X.used_columns()
    used |= not 0 < 2 * np.count_nonzero(used) <= len(used)
    if offset_column is not None:
        used[offset_column] = False
    columns = np.flatnonzero(used)
    X = X if used.all() else X.only(columns=columns)
    if (found := X.plain) is not None:
        check_magnitude(np.r_[found.low, found.high], "X")
    return X, columns
