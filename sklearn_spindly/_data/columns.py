"""The options that name columns, resolved against those of X."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._validation.params import check_memory

Name = str | int
Names = Iterable[Name] | Name | None
Groups = ArrayLike | Mapping[Name, object] | Callable[[str], object] | None
Signs = ArrayLike | Mapping[Name, int] | None


class ColumnOptions(NamedTuple):
    always_include: Names = None
    feature_groups: Groups = None
    positive: bool = False
    monotonic_cst: Signs = None
    offset_column: Name | None = None
    strata_column: Name | None = None


class Columns(NamedTuple):
    """Arrays cover all the caller's columns. A *feature* is a group, or a column in none."""

    features: np.ndarray  # each column's, as a number
    labels: np.ndarray | None  # of the features, if they have any
    free: np.ndarray  # a mask of those that are always included
    signs: np.ndarray  # 1, -1, or 0 for either
    offset: int | None = None
    strata: int | None = None

    @classmethod
    def of(cls, options: ColumnOptions, names: np.ndarray | None, count: int) -> "Columns":
        finder = Finder(names, count, options.feature_groups)
        free, wanted = np.zeros(count, bool), options.always_include
        listed = (
            [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else [*wanted]
        )
        if len(listed) == count > 2 and set(listed) <= {0, 1}:
            raise ValueError("always_include takes names or numbers of columns, and not a mask.")
        for name in [] if wanted is None else listed:
            free[finder.feature("always_include", name)] = True
        signs, aside = _signs(options.monotonic_cst, finder), []
        for option in ("offset_column", "strata_column"):
            name = getattr(options, option)
            place = None if name is None else finder.column(option, name)
            if place is not None and (free[place] or signs[place] or place in aside):
                raise ValueError(f"{option} is no feature, so no other option can name it.")
            aside.append(place)
        if options.positive:
            if (signs < 0).any():
                raise ValueError("positive=True contradicts the -1 in monotonic_cst.")
            signs[:] = 1
        return cls(finder.features, finder.labels, free, signs, *aside)

    def take(self, columns: np.ndarray) -> "Columns":
        features, labels, free, signs, *_ = self
        return Columns(features[columns], labels, free[columns], signs[columns])

    @property
    def aside(self) -> list[int]:
        """The columns that are no features."""
        return [place for place in (self.offset, self.strata) if place is not None]

    def named(self, features: np.ndarray) -> np.ndarray:
        return features if self.labels is None else self.labels[features]


class Finder:
    """Finds columns by name, by number, or by the label of their group."""

    def __init__(self, names: np.ndarray | None, count: int, groups: Groups = None) -> None:
        self.names, self.count = names, count
        self._places = {} if names is None else {name: j for j, name in enumerate(names.tolist())}
        self.labels, self.features = names, np.arange(count)
        if groups is not None:
            self.labels, self.features = self._groups(groups)

    def _place(self, name: object) -> int | None:
        """A number is a position, unless the columns' own labels are numbers."""
        if isinstance(name, bool) or not isinstance(name, str | Real):
            return None
        if isinstance(name, Integral) and (self.names is None or self.names.dtype == object):
            return int(name) % self.count if -self.count <= int(name) < self.count else None
        return self._places.get(name)

    def column(self, option: str, name: object) -> int:
        if (place := self._place(name)) is None:
            hint = "has no names" if self.names is None else f"begins {self.names[:5].tolist()}"
            raise ValueError(
                f"{option} must give columns by name or number; got {name!r}. "
                f"X has {self.count} columns, and {hint}."
            )
        return place

    def feature(self, option: str, name: object) -> np.ndarray | int:
        """The column of this name or, if there is none, the columns of the group."""
        labels = (
            [] if self.labels is None or self._place(name) is not None else self.labels.tolist()
        )
        if not isinstance(name, bool | np.bool_) and name in labels:
            return np.flatnonzero(self.features == labels.index(name))
        return self.column(option, name)

    def by_name(self, values: object) -> dict | None:
        """A mapping, or a Series whose index is more than its positions."""
        if isinstance(values, Mapping):
            return dict(values)
        if not hasattr(values, "items") or list(index := values.index) == list(range(self.count)):  # type: ignore[attr-defined]
            numbered = hasattr(values, "items") and set(self._places) == set(range(self.count))
            return dict(values.items()) if numbered else None  # type: ignore[attr-defined]
        if self.names is None and len(index) == self.count and isinstance(index[0], str):
            return None  # the names were lost on the way, as in a pipeline
        return dict(values.items())

    def _groups(self, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
        """The distinct labels, and each column's place among them."""
        if callable(groups):
            given = (
                [f"x{j}" for j in range(self.count)] if self.names is None else self.names.tolist()
            )
            groups = np.fromiter(map(groups, given), object)
        elif (named := self.by_name(groups)) is not None:
            found = {self._place(name): label for name, label in named.items()}
            if missing := [j for j in range(self.count) if j not in found][:5]:
                shown = missing if self.names is None else self.names[missing].tolist()
                raise ValueError(f"feature_groups has no label for the columns {shown}.")
            groups = np.fromiter(map(found.get, range(self.count)), object)
        labels = np.asarray(groups, object)
        if labels.shape != (self.count,):
            raise ValueError(
                f"feature_groups must be a function, or have a label for each of the {self.count} "
                f"columns; got shape {labels.shape}."
            )
        if not all(isinstance(each, str | Real | tuple) and each == each for each in labels):
            raise ValueError(
                "feature_groups must give each column a label that is text or a number."
            )
        places: dict[object, int] = {}
        codes = np.array([places.setdefault(label, len(places)) for label in labels])
        if all(isinstance(label, Integral) for label in places):
            return np.array(list(places)), codes
        return np.fromiter(places, object), codes


def widen(values: np.ndarray, columns: np.ndarray, n_columns: int, axis: int = -1) -> np.ndarray:
    """Put zeros in the places of the columns that were left out."""
    shape = list(values.shape)
    shape[axis] = n_columns
    check_memory("The weights of all columns", *shape)
    wide = np.zeros(shape)
    np.moveaxis(wide, axis, 0)[columns] = np.moveaxis(values, axis, 0)
    return wide


def _signs(wanted: Signs, finder: Finder) -> np.ndarray:
    signs, named = np.zeros(finder.count, np.int8), finder.by_name(wanted)
    if wanted is None:
        return signs
    values = np.asarray(wanted if named is None else list(named.values()), object)
    if (named is None and values.shape != signs.shape) or not all(
        isinstance(value, Real) and value in (-1, 0, 1) for value in values.flat
    ):
        raise ValueError(
            f"monotonic_cst must give 1, -1 or 0, by name or for each of the {finder.count} "
            f"columns; got {wanted!r}."
        )
    if named is None:
        return values.astype(np.int8)
    for name, sign in named.items():
        signs[finder.feature("monotonic_cst", name)] = sign
    return signs
