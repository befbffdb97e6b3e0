"""Keeping y, and all else that belongs to a row, with that row of a Dask collection.

Dask promises no order after a shuffle, such as a merge, `set_index` or `drop_duplicates` makes. It
also optimises X and y apart, so that each gets a shuffle of its own. So shuffled collections are
left unoptimised, and must be computed together from the very same shuffle.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .readers import Collection, is_lazy, row_chunks

if TYPE_CHECKING:
    import pandas as pd

Values = dict[str, ArrayLike | None]
_SHUFFLE = re.compile("(disk|task|simple|p2p)shuffle|hashjoin|broadcastjoin")  # a task's name
_ADVICE = "Take both from one Dask table. If you persist it, do so before you take them."


class Partners:
    def __init__(self, X: ArrayLike | Collection, values: Values) -> None:
        self._values = {
            name: each for name, each in values.items() if not (each is None or np.isscalar(each))
        }
        self._others = {name: each for name, each in values.items() if name not in self._values}
        tasks = {name: _tasks(each) for name, each in self._values.items()}
        shuffles = set(filter(_SHUFFLE.match, own := _tasks(X)))
        for name, its in tasks.items():
            if set(filter(_SHUFFLE.match, its)) != shuffles:
                raise ValueError(
                    f"The rows of X and {name} may not come in the same order, since Dask "
                    f"shuffles them apart. {_ADVICE}"
                )
        self.shuffled = bool(shuffles)
        self.chunks = row_chunks(X, not shuffles) if is_lazy(X) else []
        # Where the tasks do not show that two frames are in step, their indexes may.
        self._unrelated = [
            name
            for name, each in self._values.items()
            if is_lazy(X) and _has_index(X) and _has_index(each) and not own & tasks[name]
        ]

    @property
    def beside(self) -> list:
        """What to compute in the same graph as X."""
        if not self.chunks:
            return []
        from dask import delayed

        lazy = [row_chunks(v, False) for v in self._values.values() if self.shuffled and is_lazy(v)]
        indexes = map(delayed(_index), self.chunks if self._unrelated else [])
        return [lazy, list(indexes)]

    def loaded(self, beside: Sequence[list]) -> Values:
        """The values in memory, given the results of `beside`."""
        if self.shuffled:
            values = dict(zip(self._values, map(_joined, beside[0]), strict=True))
        else:
            values = {name: v.compute() if is_lazy(v) else v for name, v in self._values.items()}
        for name in self._unrelated:
            _check_indexes(beside[1], values[name].index, name)  # type: ignore[union-attr]
        return self._others | values


def _tasks(values: object) -> set[str]:
    """The names of a collection's tasks, without their chunks' numbers."""
    graph = values.__dask_graph__() if is_lazy(values) else ()
    return {str(key[0] if isinstance(key, tuple) else key) for key in graph}


def _has_index(values: object) -> bool:
    return hasattr(type(values), "loc")


def _index(chunk: "pd.DataFrame") -> "pd.Index":
    return chunk.index


def _joined(parts: list) -> ArrayLike:
    if not hasattr(parts[0], "iloc"):
        return np.concatenate(parts)
    import pandas as pd

    return pd.concat(parts)


def _check_indexes(of_chunks: list, index: "pd.Index", name: str) -> None:
    own = of_chunks[0].append(of_chunks[1:])
    if own.equals(index):
        if all(each.is_unique for each in of_chunks):
            return
        problem = "their index has ties, within which they may differ"
    elif len(own) == len(index) and own.isin(index).all() and index.isin(own).all():
        problem = "their indexes are in different orders"
    else:
        return
    raise ValueError(f"X and {name} cannot be matched row by row: {problem}. {_ADVICE}")
