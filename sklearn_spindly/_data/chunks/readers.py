"""Passes over the chunks."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial, reduce
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeGuard, TypeVar

import numpy as np
from tqdm import tqdm

from ..._jit.rows import Matrix
from ..._validation.inputs import as_matrix

if TYPE_CHECKING:
    import dask.array
    import dask.dataframe
    from dask.delayed import Delayed

Collection: TypeAlias = "dask.array.Array | dask.dataframe.DataFrame"
T = TypeVar("T")
FAN_IN, GATHERED = 4, 8  # results that one task combines, and that may come back to the caller
MAPPED_CHUNK = 2**22  # numbers


class Job(NamedTuple):
    """`function(chunk, *arguments)`"""

    chunk: int
    arguments: tuple


def is_lazy(values: object) -> TypeGuard[Collection]:
    return type(values).__module__.startswith("dask")


def unwrapped(values: T) -> T:
    """xarray holds either a NumPy array or a Dask array."""
    is_xarray = type(values).__module__.startswith("xarray")
    return getattr(values, "data", values) if is_xarray else values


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
            matrix = as_matrix(chunk, 0)
            if matrix.shape[1] != self.count:
                raise ValueError(f"it has {matrix.shape[1]} columns, and not {self.count}.")
        return matrix


def _work(function: Callable[..., T], columns: Columns, chunk: object, job: Job) -> T:
    return function(columns.read(chunk, job.chunk), *job.arguments)


def _fold(combine: Callable[[T, T], T], *parts: T) -> T:
    return reduce(combine, parts)


def row_chunks(X: Collection, optimise: bool = True) -> list["Delayed"]:
    if not hasattr(X, "divisions") and X.ndim == 2:
        X = X.rechunk({1: -1})
    chunks = X.to_delayed(optimize_graph=optimise)
    return chunks if isinstance(chunks, list) else list(chunks.flat)


class DaskReader:
    """On whichever scheduler is Dask's default. A lost worker's tasks are simply run again."""

    def __init__(self, X: Collection, chunks: list["Delayed"], bar: tqdm) -> None:
        self.columns, self.chunks, self._bar = Columns.of(X), chunks, bar

    def reduce(
        self,
        function: Callable[..., T],
        jobs: Sequence[Job],
        combine: Callable[[T, T], T],
        beside: Sequence = (),
    ) -> tuple[T, Sequence]:
        """Combine the jobs' results in order. Whatever is `beside` is computed with them."""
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
            results, beside = compute(parts, beside, optimize_graph=False)
        self._bar.update()
        return reduce(combine, results), beside


def _call(job: Job, work: list[Callable[[object, Job], T]], chunk: object) -> T:
    return work[0](chunk, job)


class MappedReader:
    def __init__(self, X: np.ndarray, bar: tqdm, n_threads: int) -> None:
        self.columns, self._bar, self._n_threads = Columns.of(X), bar, n_threads
        height = max(MAPPED_CHUNK // X.shape[1], 1)
        self.chunks = np.split(X, range(height, len(X), height))

    def reduce(
        self,
        function: Callable[..., T],
        jobs: Sequence[Job],
        combine: Callable[[T, T], T],
        beside: Sequence = (),
    ) -> tuple[T, Sequence]:
        work = partial(_work, function, self.columns)
        chunks = [self.chunks[job.chunk] for job in jobs]
        pool = ThreadPoolExecutor(self._n_threads)
        try:
            result = reduce(combine, pool.map(work, chunks, jobs))
        finally:
            pool.shutdown(cancel_futures=True)
        self._bar.update()
        return result, beside
