"""The solver's matrix for an X that is not in memory. A product is a pass over its blocks."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from .._jit.compiler import remote
from .._jit.memory import memory_limit, whole_lines, zeros
from .._jit.rows import Matrix
from .._solver.matrices import Columns, Run, Stored
from .._solver.matrices.dense import DenseColumns
from .scaling import Scaling
from .storage import standardised_rows, store_sparse

T = TypeVar("T")
AT_HAND = 1 / 8  # the share of X that one path may hold
TILE = 2**17  # numbers of a block that are standardised at a time


class Request(NamedTuple):
    """An answer has the same fields: the scores, the dot products and the columns themselves."""

    weights: np.ndarray  # [vector, column]
    vectors: np.ndarray  # [vector, row]
    columns: np.ndarray


class StreamedColumns(Stored):
    def __init__(
        self, reduce: Callable[..., Request], n_rows: int, scaling: Scaling, is_sparse: bool
    ) -> None:
        self._reduce, self._scaling, self._n = reduce, scaling, n_rows
        self._full = scaling.counts == n_rows if is_sparse else None
        self._barrier: threading.Barrier | None = None
        self._asked: dict[int, Request] = {}
        self._answers: dict[int, Request] = {}

    def n_rows(self) -> int:
        return whole_lines(self._n)

    def n_columns(self) -> int:
        return len(self._scaling.variances)

    def for_solver(self, n_threads: int = 1) -> Columns:
        stored = self._n * self.n_columns() if self._full is None else self._scaling.counts.sum()
        return WorkingSet(self, int(AT_HAND * min(stored, memory_limit() / 8) / self._n))

    def combine(self, chosen: np.ndarray | slice, factors: np.ndarray) -> np.ndarray:
        weights = np.zeros((len(factors), self.n_columns()))
        weights[:, chosen] = factors
        return self._padded(self._ask(weights=weights).weights)

    def take_columns(self, chosen: np.ndarray | slice) -> np.ndarray:
        return self._padded(self._ask(columns=np.arange(self.n_columns())[chosen]).columns)

    def products(self, vectors: np.ndarray) -> np.ndarray:
        return self._ask(vectors=vectors[:, : self._n].astype(float)).vectors.T

    def _padded(self, rows: np.ndarray) -> np.ndarray:
        return np.pad(rows, [(0, 0), (0, self.n_rows() - self._n)])

    def _ask(self, **parts: np.ndarray) -> Request:
        empty = Request(np.empty((0, self.n_columns())), np.empty((0, self._n)), np.empty(0, int))
        self._asked[thread := threading.get_ident()] = empty._replace(**parts)
        self._serve() if self._barrier is None else self._barrier.wait()
        return self._answers[thread]

    def _serve(self) -> None:
        """One pass for all that has been asked."""
        asked, self._asked, self._answers = self._asked, {}, {}
        if fields := list(zip(*asked.values(), strict=True)):
            weights, vectors, columns = map(np.concatenate, fields)
            on_block = partial(_answer, self._scaling, self._full, weights, columns)
            answers = zip(self._reduce(on_block, _join, vectors.T), fields, strict=True)
            parts = (np.split(whole, np.cumsum([*map(len, each)])[:-1]) for whole, each in answers)
            self._answers = dict(zip(asked, map(Request, *parts), strict=True))

    def side_by_side(self, run: Run, functions: Iterable[Callable[[], T]]) -> list[T]:
        """Each function gets a thread, and a pass is made once all have asked for one or ended."""
        functions = list(functions)
        barrier = self._barrier = threading.Barrier(len(functions), self._serve)

        def call(function: Callable[[], T]) -> list[T]:
            try:
                result = function()
                while barrier.wait() is not None and self._answers:
                    pass
                return [result]
            except threading.BrokenBarrierError:  # another thread has the cause
                return []
            except BaseException:
                barrier.abort()
                raise

        with ThreadPoolExecutor(len(functions)) as pool:
            try:
                return [each for results in pool.map(call, functions) for each in results]
            finally:  # after Ctrl-C, each thread ends at its next request
                barrier.abort()
                pool.shutdown()
                self._barrier, self._asked = None, {}


class WorkingSet:
    """Holds the columns that a path is using, if they are few, so that most steps need no pass."""

    def __init__(self, matrix: Stored, room: int) -> None:
        self._matrix, self._room = matrix, room
        self._slots, self._n_held = np.full(matrix.n_columns(), -1), 0
        self._held = DenseColumns(np.zeros((1, 0, matrix.n_rows()), np.float32))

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
            data[0, start:stop] = self._matrix.take_columns(missing)
            self._slots[missing], self._n_held = np.arange(start, stop), stop
        return self._slots[chosen].astype(np.uint32)

    def multiply(self, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
        if len(chosen) > self._room:
            out += self._matrix.combine(chosen, packed[:, : len(chosen)])
        else:
            slots = self._hold(chosen)
            remote(self._held).multiply(slots, packed, out)

    def correlate(self, chosen: np.ndarray, vectors: np.ndarray, packed: np.ndarray) -> None:
        if len(chosen) > self._room:
            packed[:, : len(chosen)] = self._matrix.products(vectors)[chosen].T
        else:
            slots = self._hold(chosen)
            remote(self._held).correlate(slots, vectors, packed)


def _answer(
    scaling: Scaling,
    full: np.ndarray | None,
    weights: np.ndarray,
    columns: np.ndarray,
    block: Matrix,
    vectors: np.ndarray,
) -> Request:
    """The values are rounded as they would be in memory, so the model is the same."""
    (n, _), d, vectors = block.shape, len(scaling.variances), np.ascontiguousarray(vectors.T)
    if full is not None:
        matrix = store_sparse(block, scaling, full)
        scores, values = matrix.combine(slice(None), weights), matrix.take_columns(columns)
        return Request(scores[:, :n], matrix.products(vectors).T, values[:, :n].astype(np.float32))
    out = Request(
        zeros(len(weights), n), zeros(len(vectors), d), np.empty((len(columns), n), np.float32)
    )
    tile = np.empty((1, min(max(TILE // d, 16), n), d), np.float32)
    by_rows = remote(DenseColumns(tile))  # its columns are rows of X
    for start in range(0, n, tile.shape[1]):
        rows = slice(start, min(start + tile.shape[1], n))
        every = np.arange(rows.stop - start, dtype=np.uint32)
        values = standardised_rows(block, start + every, scaling, out=tile[0, : len(every)])
        scores = np.empty((len(weights), len(every)))
        if len(weights):
            by_rows.correlate(every, weights, scores)
        if len(vectors):
            by_rows.multiply(every, vectors[:, rows].copy(), out.vectors)
        out.weights[:, rows], out.columns[:, rows] = scores, values[:, columns].T
    return out


def _join(a: Request, b: Request) -> Request:
    return Request(np.c_[a.weights, b.weights], a.vectors + b.vectors, np.c_[a.columns, b.columns])
