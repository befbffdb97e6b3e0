"""A Dask collection or a memory map, which is read chunk by chunk in each pass."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from ..._jit.rows import Matrix
from ..._validation.inputs import check_finite
from ..source import Source, stack
from ..statistics import Moments, hash_rows, merge, moments
from .partners import Partners, Values
from .readers import DaskReader, Job, MappedReader, is_lazy, naming_chunk, unwrapped

T = TypeVar("T")
COLLECTED = 2**23  # stored numbers; fewer are less than a usual chunk, and are loaded whole
N_WATCHED = 64  # rows of a chunk, which show whether it has changed


class Survey(NamedTuple):
    """What the first pass learns."""

    hashes: list[np.ndarray]  # of each chunk's rows
    fingerprints: list[int]
    n_stored: int
    moments: Moments | None


class Shards(Source):
    def __init__(self, reader: DaskReader | MappedReader, survey: Survey) -> None:
        self._reader, self._fingerprints = reader, survey.fingerprints
        self.sizes, self.n_stored = np.array(list(map(len, survey.hashes))), survey.n_stored
        self.shape = int(self.sizes.sum()), reader.columns.count
        self.plain, self.hashes = survey.moments, np.concatenate(survey.hashes)

    def reduce(
        self, function: Callable[..., T], combine: Callable[[T, T], T], *by_row: Matrix
    ) -> T:
        ends = np.r_[0, self.sizes.cumsum()]
        jobs = [
            self._job(i, *(values[ends[i] : ends[i + 1]] for values in by_row))
            for i in np.flatnonzero(self.sizes).tolist()
        ]
        return self._reader.reduce(partial(_visit, function), jobs, combine)[0]

    def chunk(self, number: int) -> Matrix:
        return self._reader.reduce(partial(_visit, _alone), [self._job(number)], list.__add__)[0][0]

    def _job(self, number: int, *arguments: Matrix) -> Job:
        return Job(number, (number, self._fingerprints[number], *arguments))


def read_rows(
    X: ArrayLike, values: Values, verbose: bool | int = False, n_threads: int = 1, maps: bool = True
) -> tuple[ArrayLike | Source, Values]:
    """X, in chunks if it has them and is large; and in memory the values that go with its rows."""
    X, values = unwrapped(X), {name: unwrapped(each) for name, each in values.items()}
    if not (is_lazy(X) or (maps and isinstance(X, np.memmap) and X.size > COLLECTED)):
        return X, Partners(X, values).loaded(())
    bar = tqdm(desc="Passes over X", unit="pass", disable=not verbose)
    partners = Partners(X, values)
    reader: DaskReader | MappedReader
    if is_lazy(X):
        reader = DaskReader(X, partners.chunks, bar)
    else:
        reader = MappedReader(np.asarray(X), bar, n_threads)
    jobs = [Job(i, (i,)) for i in range(len(reader.chunks))]
    survey, beside = reader.reduce(_survey, jobs, _join, partners.beside)
    if survey.moments is None:
        raise ValueError("X has no rows.")
    if survey.n_stored <= COLLECTED and partners.shuffled:  # so the order may change meanwhile
        chunks, beside = reader.reduce(
            _alone, [Job(i, ()) for i, _ in jobs], list.__add__, partners.beside
        )
        return stack(chunks), partners.loaded(beside)
    shards = Shards(reader, survey)
    if survey.n_stored <= COLLECTED:
        return stack(shards.reduce(_alone, list.__add__)), partners.loaded(beside)
    return shards, partners.loaded(beside)


def _fingerprint(chunk: Matrix) -> int:
    watched = chunk[np.linspace(0, (n := chunk.shape[0]) - 1, min(n, N_WATCHED), dtype=int)]
    return zlib.crc32(hash_rows(watched).tobytes(), n)


def _survey(chunk: Matrix, number: int) -> Survey:
    found = moments(chunk, np.ones(chunk.shape[0]))
    if found is not None and not np.isfinite(found.means).all():
        with naming_chunk(number):
            check_finite(chunk)
    n_stored = chunk.size  # of a sparse matrix, its non-zeros
    return Survey([hash_rows(chunk)], [_fingerprint(chunk)], n_stored, found)


def _join(a: Survey, b: Survey) -> Survey:
    lists = a.hashes + b.hashes, a.fingerprints + b.fingerprints
    return Survey(*lists, a.n_stored + b.n_stored, merge(a.moments, b.moments))


def _visit(
    function: Callable[..., T], chunk: Matrix, number: int, expected: int, *arguments: object
) -> T:
    if _fingerprint(chunk) != expected:
        raise ValueError(
            f"Chunk {number} of X has changed since it was first read. Rows must come in the same "
            "order each time, which a shuffle or a merge does not promise. Persist or save the "
            "whole table, and then take X and y from it."
        )
    return function(chunk, *arguments)


def _alone(chunk: Matrix) -> list[Matrix]:
    return [chunk]
