"""A matrix that is read chunk by chunk in each pass, and never held whole."""

import dataclasses
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, Protocol, Self, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from ..._jit.rows import Matrix

T = TypeVar("T")
COLLECTED = 2**23  # stored numbers; fewer are less than a usual chunk, and are kept after one pass


class Job(NamedTuple):
    """`function(chunk, *arguments)`"""

    chunk: int
    arguments: tuple


class Reader(Protocol):
    """Knows where the chunks are, and where to compute."""

    def reduce(
        self, function: Callable[..., T], jobs: Sequence[Job], combine: Callable[[T, T], T]
    ) -> T:
        """Combine the jobs' results, keeping their order."""


def fingerprint(chunk: Matrix) -> int:
    """Enough to notice a source that gives its rows in another order each time."""
    ends = chunk[[0, -1]] if chunk.shape[0] else chunk
    values = ends.data if sparse.issparse(ends) else ends
    return zlib.crc32(np.asarray(values, np.float32).tobytes(), chunk.shape[0])


@dataclasses.dataclass(frozen=True)
class Shards:
    reader: Reader
    sizes: np.ndarray  # of the chunks as they are read
    fingerprints: Sequence[int]
    n_columns: int
    n_stored: int
    surveyed: Mapping[object, object]  # what some functions gave on all rows, weighted alike
    kept: np.ndarray | None = None  # a mask of the rows that count

    @property
    def shape(self) -> tuple[int, int]:
        return int(np.sum(self.sizes if self.kept is None else self.kept)), self.n_columns

    def reduce(
        self,
        function: Callable[..., T],
        combine: Callable[[T, T], T],
        *by_row: Matrix,
        only: np.ndarray | None = None,
    ) -> T:
        """One pass. Each chunk meets its own part of the arrays `by_row`, or of the rows `only`."""
        jobs, start = [], 0
        masks = [None] * len(self.sizes) if self.kept is None else self._by_chunk(self.kept)
        for chunk, (size, mask) in enumerate(zip(self.sizes, masks, strict=True)):
            stop = start + int(size if mask is None else np.count_nonzero(mask))
            parts = [each[start:stop] for each in by_row]
            if only is not None:
                parts.append(only[(start <= only) & (only < stop)] - start)
            if stop > start and (only is None or len(parts[-1])):
                jobs.append(Job(chunk, (chunk, self.fingerprints[chunk], mask, *parts)))
            start = stop
        return self.reader.reduce(partial(_visit, function), jobs, combine)

    def _by_chunk(self, values: np.ndarray) -> list[np.ndarray | None]:
        return list(np.split(values, self.sizes.cumsum()[:-1]))

    def keeping(self, mask: np.ndarray) -> Self:
        return dataclasses.replace(self, kept=mask, surveyed={})

    def __getitem__(self, rows: np.ndarray) -> Matrix:
        """These rows, in memory."""
        distinct, places = np.unique(rows, return_inverse=True)
        return stack(self.reduce(_take, _chained, only=distinct))[places]

    def chunk(self, number: int) -> Matrix:
        job = Job(number, (number, self.fingerprints[number], None))
        return self.reader.reduce(partial(_visit, _alone), [job], _chained)[0]

    def collect(self) -> Matrix:
        return stack(self.reduce(_alone, _chained))


Source: TypeAlias = Matrix | Shards


def _visit(
    function: Callable[..., T],
    chunk: Matrix,
    number: int,
    expected: int,
    mask: np.ndarray | None,
    *arguments: object,
) -> T:
    if fingerprint(chunk) != expected:
        raise ValueError(
            f"Chunk {number} of X has changed since it was first read. Rows must come in the same "
            "order each time, which a shuffle or a merge does not promise: persist or save X first."
        )
    return function(chunk if mask is None or mask.all() else chunk[mask], *arguments)


def _take(chunk: Matrix, rows: np.ndarray) -> list[Matrix]:
    return [chunk[rows]]


def _alone(chunk: Matrix) -> list[Matrix]:
    return [chunk]


def _chained(first: list[Matrix], second: list[Matrix]) -> list[Matrix]:
    return first + second


def stack(parts: Sequence[Matrix]) -> Matrix:
    if any(map(sparse.issparse, parts)):
        return sparse.vstack(list(map(sparse.csr_array, parts)), "csr")
    return np.concatenate(parts)


def reduce_rows(
    X: Source, function: Callable[..., T], combine: Callable[[T, T], T], *by_row: Matrix
) -> T:
    """`function(X, *by_row)`, put together from the chunks if X has any."""
    return X.reduce(function, combine, *by_row) if isinstance(X, Shards) else function(X, *by_row)


def map_rows(X: Source, function: Callable[..., np.ndarray], *by_row: Matrix) -> np.ndarray:
    """The same, for a function that gives something for each row."""
    return reduce_rows(X, function, _joined, *by_row)


def _joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.concatenate([first, second])


def surveyed(X: Source, function: Callable[..., T]) -> T | None:
    """What the first pass has found already."""
    return X.surveyed.get(function) if isinstance(X, Shards) else None  # type: ignore[return-value]
