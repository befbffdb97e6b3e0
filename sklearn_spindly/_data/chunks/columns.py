"""A matrix in chunks of rows, of which only a working set of columns is at hand."""

import numpy as np

from ..._jit.compiler import remote
from ..._jit.memory import memory_limit, whole_lines
from ..._solver.matrices.dense import DenseColumns
from ..._solver.tuning import AT_HAND
from .passes import Passes


class ShardedColumns:
    """A product with more columns than it has room for is a pass over the chunks."""

    def __init__(self, passes: Passes) -> None:
        self._passes, (self._n, d) = passes, passes.shape
        self._room = int(AT_HAND * min(passes.X.n_stored, memory_limit() / 8) / self._n)
        self._slots, self._n_held = np.full(d, -1), 0
        self._held = DenseColumns(np.zeros((1, 0, whole_lines(self._n)), np.float32))

    def for_one_thread(self) -> "ShardedColumns":
        return ShardedColumns(self._passes)

    def _hold(self, chosen: np.ndarray) -> np.ndarray:
        """The columns' places among those at hand."""
        if self._n_held + np.count_nonzero(self._slots[chosen] < 0) > self._room:
            self._slots[:], self._n_held = -1, 0
        missing, data = chosen[self._slots[chosen] < 0], self._held.data
        if len(missing):
            start, stop = self._n_held, self._n_held + len(missing)
            if stop > data.shape[1]:
                more = min(2 * stop, self._room) - data.shape[1]
                self._held = DenseColumns(data := np.pad(data, [(0, 0), (0, more), (0, 0)]))
            data[0, start:stop] = self.take_columns(missing)
            self._slots[missing], self._n_held = np.arange(start, stop), stop
        return self._slots[chosen].astype(np.uint32)

    def multiply(self, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
        if len(chosen) <= self._room:
            slots = self._hold(chosen)
            remote(self._held).multiply(slots, packed, out)
        else:
            weights = np.zeros((len(out), len(self._slots)))
            weights[:, chosen] = packed[:, : len(chosen)]
            out[:, : self._n] += self._passes.ask(weights=weights).weights

    def correlate(self, chosen: np.ndarray, vectors: np.ndarray, packed: np.ndarray) -> None:
        if len(chosen) <= self._room:
            slots = self._hold(chosen)
            remote(self._held).correlate(slots, vectors, packed)
        else:
            packed[:, : len(chosen)] = self.products(vectors)[chosen].T

    def take_columns(self, chosen: np.ndarray | slice) -> np.ndarray:
        columns = self._passes.ask(columns=np.arange(len(self._slots))[chosen]).columns
        return np.pad(columns, [(0, 0), (0, whole_lines(self._n) - self._n)])

    def products(self, vectors: np.ndarray) -> np.ndarray:
        return self._passes.ask(vectors=vectors[:, : self._n].astype(float)).vectors.T

    rough_products = products
