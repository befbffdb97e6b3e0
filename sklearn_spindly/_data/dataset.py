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
from .._validation.params import check_memory
from .chunks.shards import read_rows
from .columns import ColumnOptions, Columns, Finder, widen
from .repeats import find_repeats
from .source import InMemory, Source
from .statistics import dense
from .strata import number_strata, split_off, within_strata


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

    X: Source  # centred within any strata
    uncentred: Source
    rows: Outcomes
    units: np.ndarray  # for each row, the first of its copies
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
        _, firsts, units = np.unique(self.units[mask], True, True)
        X, rows = self.X.only(mask), self.rows.only(mask)
        uncentred = X if self.uncentred is self.X else self.uncentred.only(mask)
        return dataclasses.replace(
            self, X=X, uncentred=uncentred, rows=rows, units=firsts[units], kept=kept
        )

    def without(self, place: int) -> "Dataset":
        """All but one column of X."""
        others = np.delete(np.arange(len(self.used)), place)
        X, uncentred = (each.only(columns=others) for each in (self.X, self.uncentred))
        return dataclasses.replace(self, X=X, uncentred=uncentred, used=self.used[others])

    def targets(self) -> list[Outcomes]:
        """Each column of y on its own."""
        y, offset = self.rows.y, self.rows.offset
        return [
            self.rows._replace(y=y[:, [k]], offset=None if offset is None else offset[:, [k]])
            for k in range(y.shape[1])
        ]

    def for_all_columns(self, coefs: np.ndarray) -> np.ndarray:
        """Weights [..., column] over the caller's columns. An offset column has 1."""
        wide = widen(coefs, self.used, len(self.columns.free))
        if self.columns.offset is not None:
            wide[..., self.columns.offset] = 1
        return wide

    @property
    def has_copies(self) -> bool:
        return bool((self.units != np.arange(len(self.units))).any())

    @property
    def observations(self) -> np.ndarray:
        """How many each row stands for. Copies share one."""
        units, counts = self.units, self.rows.counts
        return 1 / np.bincount(units)[units] if counts is None else counts

    @property
    def n_features(self) -> int:
        return len(self.columns.free) - len(self.columns.aside)


def build_dataset(
    X: ArrayLike,
    given: Given,
    family: Family,
    options: ColumnOptions,
    verbose: bool | int = False,
    n_threads: int = 1,
) -> Dataset:
    names = labels_of(X)
    if options.strata_column is not None:
        if given.strata is not None:
            raise ValueError("strata come from strata_column, so they cannot be passed as well.")
        finder = Finder(names, len(names) if names is not None else np.shape(X)[-1])
        X, labels = split_off(X, finder.column("strata_column", options.strata_column))
        given = given._replace(strata=labels)
    source, given = given.beside(X, verbose, n_threads)
    if not isinstance(source, Source):
        source = InMemory(as_matrix(source))
        check_finite(source.matrix)
    (n, d), weights = source.shape, check_weights(given.sample_weight, source.shape[0])
    check_memory("The fitted weights", 4, d)
    columns = Columns.of(options, names, d)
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
    distinct = strata = None
    if given.strata is not None:
        if family.kind != "times":
            raise ValueError("strata are for Cox's loss only.")
        distinct, codes = number_strata(given.strata, n)
        seen, strata = np.unique(codes[kept], return_inverse=True)
        distinct = distinct[seen]

    source, used = _without_idle(source if kept.all() else source.only(kept), columns.aside)
    rows = Outcomes(y, weights, offset, None, None).only(kept)._replace(strata=strata)
    units, counts = find_repeats(source, rows)
    rows = rows._replace(weights=weighted[kept] / weighted.max(), counts=counts)
    centred = source if strata is None else within_strata(source, strata, rows.shares)
    return Dataset(centred, source, rows, units, family, columns, used, kept, distinct, given)


def _offset(
    X: Source, column: int | None, given: ArrayLike | None, family: Family, n_outputs: int
) -> np.ndarray | None:
    offset = check_offset(given, X.shape[0], n_outputs)
    if family.kind == "classes" and n_outputs > 1:
        is_shared = offset is not None and offset.strides[1] == 0 and np.ptp(offset) > 0
        if column is not None or is_shared:
            raise ValueError(
                "With three classes or more, offset_column or a single offset would add the same "
                "to every score, and so change nothing. Pass an offset with a column for each."
            )
    if column is None:
        return offset
    values = dense(X.loaded(np.array([column])).matrix).repeat(n_outputs, axis=1)
    return values if offset is None else offset + values


def _without_idle(X: Source, aside: list[int]) -> tuple[Source, np.ndarray]:
    """X without the columns that are no features, nor those of zeros if they are the majority."""
    used = X.used_columns()
    used |= not 0 < 2 * np.count_nonzero(used) <= len(used)
    used[aside] = False
    if not len(columns := np.flatnonzero(used)):
        return InMemory(np.zeros((X.shape[0], 1))), np.zeros(1, int)
    X = X if used.all() else X.only(columns=columns)
    if (found := X.plain) is not None:
        check_magnitude(np.r_[found.low, found.high], "X")
    return X, columns
