"""The numbers that a learner keeps for each column."""

from collections.abc import Callable, Mapping

import numpy as np

from .._jit.memory import zeros
from .._jit.rows import take_rows
from .model import State


class Table:
    """Named groups of planes, in one array [plane, column].

    Dense rows vectorise over whole planes. For sparse rows a column's numbers lie side by side, so
    that a non-zero costs one cache miss.
    """

    def __init__(self, heights: Mapping[str, int], n_columns: int, planar: bool) -> None:
        ends = np.cumsum(list(heights.values())).tolist()
        self._places = {
            name: slice(end - heights[name], end) for name, end in zip(heights, ends, strict=True)
        }
        self.planar, self.planes = planar, _laid_out(ends[-1], n_columns, planar)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.planes[self._places[name]]

    def save(self) -> State:
        return {name: np.ascontiguousarray(self[name]) for name in self._places}

    def load(self, state: Mapping) -> None:
        for name in self._places:
            self[name][...] = state[name]

    def for_kernel(self, planar: bool) -> np.ndarray:
        """The C-ordered array, after rearranging it if the kind of rows has changed."""
        if planar != self.planar:
            planes = _laid_out(len(self.planes), self.planes.shape[1], planar)
            planes[...] = self.planes
            self.planar, self.planes = planar, planes
        return self.planes if planar else self.planes.T

    def checkpoint(self, columns: np.ndarray | None) -> Callable[[], None]:
        """Return a function that restores these columns; None stands for all."""
        if columns is None or self.planar or 3 * len(columns) > self.planes.shape[1]:
            whole = self.planes.copy("K")
            return lambda: np.copyto(self.planes, whole)
        saved = np.empty((len(columns), len(self.planes)))
        take_rows.trusting(columns.dtype, self.planes.T, columns, saved)
        return lambda: self.planes.T.__setitem__(columns, saved)


def _laid_out(height: int, n_columns: int, planar: bool) -> np.ndarray:
    return zeros(height, n_columns) if planar else zeros(n_columns, height).T
