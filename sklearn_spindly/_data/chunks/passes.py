"""Products with a matrix in chunks. Paths that run side by side share each pass."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import NamedTuple, TypeVar

import numpy as np

from ..._jit.compiler import remote
from ..._jit.memory import zeros
from ..._jit.rows import Matrix
from ..._solver.matrices.dense import DenseColumns
from ..._solver.tuning import TILE
from ..scaling import Scaling
from ..statistics import measure_columns
from ..storage import is_sparse, standardised_rows, store_sparse
from .shards import Shards

T = TypeVar("T")


class Request(NamedTuple):
    """An answer has the same fields: the scores, the dot products and the columns themselves."""

    weights: np.ndarray  # [vector, column]
    vectors: np.ndarray  # [vector, row]
    columns: np.ndarray


def _answer(
    scaling: Scaling,
    n_rows: int,
    weights: np.ndarray,
    columns: np.ndarray,
    chunk: Matrix,
    vectors: np.ndarray,
) -> Request:
    """The values are rounded as they would be in memory, so the model is the same."""
    (n, _), d, vectors = chunk.shape, len(scaling.variances), np.ascontiguousarray(vectors.T)
    if is_sparse(scaling, n_rows):
        counts = measure_columns(chunk, np.ones(n)).counts[scaling.columns]
        matrix = store_sparse(chunk, scaling, counts, scaling.counts == n_rows)
        scores = zeros(len(weights), n)
        remote(matrix).multiply(np.arange(d, dtype=np.uint32), weights, scores)
        return Request(
            scores,
            matrix.products(vectors).T,
            matrix.take_columns(columns)[:, :n].astype(np.float32),
        )
    out = Request(
        zeros(len(weights), n), zeros(len(vectors), d), np.empty((len(columns), n), np.float32)
    )
    tile = np.empty((1, min(max(TILE // d, 16), n), d), np.float32)
    by_rows = remote(DenseColumns(tile))  # its columns are rows of X
    for start in range(0, n, tile.shape[1]):
        rows = slice(start, min(start + tile.shape[1], n))
        every = np.arange(rows.stop - start, dtype=np.uint32)
        values = standardised_rows(chunk, start + every, scaling, out=tile[0, : len(every)])
        scores = np.empty((len(weights), len(every)))
        if len(weights):
            by_rows.correlate(every, weights, scores)
        if len(vectors):
            by_rows.multiply(every, vectors[:, rows].copy(), out.vectors)
        out.weights[:, rows], out.columns[:, rows] = scores, values[:, columns].T
    return out


def _join(a: Request, b: Request) -> Request:
    return Request(np.c_[a.weights, b.weights], a.vectors + b.vectors, np.c_[a.columns, b.columns])


class Passes:
    def __init__(self, X: Shards, scaling: Scaling) -> None:
        self.X, self.scaling, self.shape = X, scaling, (X.shape[0], len(scaling.variances))
        self._inbox: SimpleQueue[tuple[Request, Future[Request]] | None] | None = None

    def ask(self, **parts: np.ndarray) -> Request:
        n, d = self.shape
        request = Request(np.empty((0, d)), np.empty((0, n)), np.empty(0, int))._replace(**parts)
        if self._inbox is None:
            return self._serve([request])[0]
        answer: Future[Request] = Future()
        self._inbox.put((request, answer))
        return answer.result()

    def _serve(self, requests: list[Request]) -> list[Request]:
        fields = list(zip(*requests, strict=True))
        weights, vectors, columns = map(np.concatenate, fields)
        on_chunk = partial(_answer, self.scaling, self.shape[0], weights, columns)
        answers = self.X.reduce(on_chunk, _join, vectors.T)
        parts = (
            np.split(whole, np.cumsum(list(map(len, asked)))[:-1])
            for whole, asked in zip(answers, fields, strict=True)
        )
        return list(map(Request, *parts))

    def together(self, functions: Iterable[Callable[[], T]]) -> list[T]:
        """Each function gets a thread. A pass is made once all have asked for one, or finished."""
        inbox = self._inbox = SimpleQueue()
        with ThreadPoolExecutor(len(functions := list(functions))) as pool:
            tasks = [pool.submit(function) for function in functions]
            for task in tasks:
                task.add_done_callback(lambda _: inbox.put(None))
            running, waiting = len(tasks), []
            try:
                while running:
                    if (message := inbox.get()) is None:
                        running -= 1
                    else:
                        waiting.append(message)
                    if waiting and len(waiting) == running:
                        answers = self._serve([request for request, _ in waiting])
                        while waiting:
                            waiting.pop()[1].set_result(answers.pop())
            finally:  # after an error or Ctrl-C, each thread ends at its next request
                while waiting or not all(task.done() for task in tasks):
                    if message := waiting.pop() if waiting else inbox.get():
                        message[1].cancel()
                self._inbox = None
        return [task.result() for task in tasks]
