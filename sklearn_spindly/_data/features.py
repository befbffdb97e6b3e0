"""`always_include` and `feature_groups`, resolved against the columns of X."""

from collections.abc import Callable, Iterable
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

Names = Iterable[str | int] | str | int | None
Groups = ArrayLike | Callable[[str], object] | None


def free_columns(always_include: Names, names: np.ndarray | None, n_features: int) -> np.ndarray:
    """A number is a position, unless the columns' own labels are numbers."""
    wanted = [] if always_include is None else always_include
    known = {} if names is None else {name: j for j, name in enumerate(names.tolist())}
    by_position, columns = names is None or names.dtype == object, []
    for name in [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else wanted:
        is_number = isinstance(name, Integral) and not isinstance(name, bool)
        if by_position and is_number and -n_features <= int(name) < n_features:
            columns.append(int(name) % n_features)
        elif (
            isinstance(name, str | float | Integral)
            and not isinstance(name, bool)
            and name in known
        ):
            columns.append(known[name])
        else:
            hint = "has no names" if names is None else f"begins {names[:5].tolist()}"
            raise ValueError(
                f"always_include must hold names or numbers of columns; got {name!r}. "
                f"X has {n_features} columns, and {hint}."
            )
    return np.unique(np.array(columns, int))


def group_labels(
    feature_groups: Groups, names: np.ndarray | None, n_features: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """The distinct labels, and each column's place among them."""
    if feature_groups is None:
        return None
    if callable(feature_groups):
        given = [f"x{j}" for j in range(n_features)] if names is None else names.tolist()
        feature_groups = np.fromiter(map(feature_groups, given), object)
    labels = np.asarray(feature_groups, object)
    if labels.shape != (n_features,):
        raise ValueError(
            f"feature_groups must be a function, or have a label for each of the {n_features} "
            f"columns; got shape {labels.shape}."
        )
    if not all(
        isinstance(label, str | Integral | float | tuple) and label == label for label in labels
    ):
        raise ValueError("feature_groups must give each column a label that is text or a number.")
    places: dict[object, int] = {}
    codes = np.array([places.setdefault(label, len(places)) for label in labels])
    if all(isinstance(label, Integral) for label in places):
        return np.array(list(places)), codes
    return np.fromiter(places, object), codes
