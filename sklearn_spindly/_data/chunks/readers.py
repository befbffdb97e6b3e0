"""Passes over the chunks."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial, reduce
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

import numpy as np
from tqdm import tqdm

from ..._jit.rows import Matrix
from ..._validation.inputs import as_matrix
from .shards import Job

if TYPE_CHECKING:
    import dask.array
    import dask.dataframe
    from dask.delayed import Delayed

Collection: TypeAlias = "dask.array.Array | dask.dataframe.DataFrame"
T = TypeVar("T")
FAN_IN, GATHERED = 4, 8  # results that one task combines, and that may come back to the caller
MAPPED_CHUNK = 2**22  # numbers


def is_lazy(values: object) -> bool:
    return hasattr(type(values), "__dask_graph__")


def computed(values: T) -> T:
    return values.compute() if is_lazy(values) else values  # type: ignore[attr-defined]


@contextmanager
def naming_chunk(number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Chunk {number} of X is unusable: {error}") from error


class Columns(NamedTuple):
    """What every chunk must have."""

    count: int  # type: ignore[assignment]
    labels: list | None

    @classmethod
    def of(cls, X: "Collection | np.ndarray") -> "Columns":
        if X.ndim != 2 or not X.shape[1] > 0:
            raise ValueError(
                f"X must have rows and a known number of columns; got shape {X.shape}."
            )
        return cls(X.shape[1], list(X.columns) if hasattr(X, "columns") else None)

    def read(self, chunk: object, number: int) -> Matrix:
        with naming_chunk(number):
            if self.labels is not None and (found := list(chunk.columns)) != self.labels:  # type: ignore[attr-defined]
                raise ValueError(f"its columns begin {found[:5]}, and not {self.labels[:5]}.")
            matrix = as_matrix(chunk.tocsr() if hasattr(chunk, "to_scipy_sparse") else chunk, 0)  # type: ignore[attr-defined]
            if matrix.shape[1] != self.count:
                raise ValueError(f"it has {matrix.shape[1]} columns, and not {self.count}.")
        return matrix


def _work(function: Callable[..., T], columns: Columns, chunk: object, job: Job) -> T:
    return function(columns.read(chunk, job.chunk), *job.arguments)


def _fold(combine: Callable[[T, T], T], *parts: T) -> T:
    return reduce(combine, parts)


def row_chunks(X: Collection) -> list["Delayed"]:
    return X.to_delayed() if hasattr(X, "columns") else list(X.rechunk({1: -1}).to_delayed()[:, 0])


class DaskReader:
    """On whichever scheduler is Dask's default. A lost worker's tasks are simply run again."""

    def __init__(self, X: Collection, bar: tqdm) -> None:
        self.columns, self.chunks, self._bar = Columns.of(X), row_chunks(X), bar

    def reduce(
        self, function: Callable[..., T], jobs: Sequence[Job], combine: Callable[[T, T], T]
    ) -> T:
        from dask import compute, delayed

        # Wrapped, so that Dask neither searches the arguments nor copies the function to each task.
        work = delayed([partial(_work, function, self.columns)], traverse=False)
        parts = [delayed(partial(_call, job))(work, self.chunks[job.chunk]) for job in jobs]
        while len(parts) > GATHERED:
            groups = [parts[i : i + FAN_IN] for i in range(0, len(parts), FAN_IN)]
            parts = [delayed(_fold)(combine, *group) for group in groups]
        with warnings.catch_warnings():
            # The graph holds y. Data that is scattered instead would be lost with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            result = reduce(combine, compute(*parts, optimize_graph=False))
        self._bar.update()
        return result


def _call(job: Job, work: list[Callable[[object, Job], T]], chunk: object) -> T:
    return work[0](chunk, job)


class MappedReader:
    def __init__(self, X: np.memmap, bar: tqdm, n_threads: int) -> None:
        self.columns, self._bar, self._n_threads = Columns.of(X), bar, n_threads
        height = max(MAPPED_CHUNK // X.shape[1], 1)
        self.chunks = np.split(np.asarray(X), range(height, len(X), height))

    def reduce(
        self, function: Callable[..., T], jobs: Sequence[Job], combine: Callable[[T, T], T]
    ) -> T:
        work, chunks = (
            partial(_work, function, self.columns),
            [self.chunks[job.chunk] for job in jobs],
        )
        pool = ThreadPoolExecutor(self._n_threads)
        try:
            result = reduce(combine, pool.map(work, chunks, jobs))
        finally:
            pool.shutdown(cancel_futures=True)
        self._bar.update()
        return result
