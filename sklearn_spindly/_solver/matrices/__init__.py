"""Products with some of a matrix's columns, one kind of matrix a file.

Columns are in standard units, and those that are fitted freely come first. Values are stored in
float32, which halves the memory traffic. Sums are float64.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, Self, TypeVar

import numpy as np

from ..._jit.compiler import Struct, inline, remote
from ..._jit.memory import padded, zeros
from ..tuning import SMALL

T = TypeVar("T")


class Run(Protocol):
    def __call__(self, functions: Iterable[Callable[[], T]]) -> list[T]:
        """Call them, perhaps in parallel."""


class Columns(Protocol):
    """Row v of each array belongs to vector v. `packed[v, i]` goes with column `chosen[i]`."""

    def multiply(self, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
        """Add the chosen columns, times their factors, to `out`."""

    def correlate(self, chosen: np.ndarray, vectors: np.ndarray, packed: np.ndarray) -> None:
        """Write the chosen columns' dot products with the vectors."""


class Stored:
    """A matrix as the layers above the solver use it. All of that follows from its two products."""

    def n_rows(self) -> int:
        """Padded to whole vectors."""
        raise NotImplementedError

    def n_columns(self) -> int:
        raise NotImplementedError

    def for_solver(self, n_threads: int = 1) -> Columns:
        """Its products, with any scratch space of their own."""
        raise NotImplementedError

    def of_last_path(self) -> Self:
        return self

    def side_by_side(self, run: Run, functions: Iterable[Callable[[], T]]) -> list[T]:
        """Call some functions that use the matrix."""
        return run(functions)

    def combine(self, chosen: np.ndarray | slice, factors: np.ndarray) -> np.ndarray:
        """[vector, row]: the chosen columns times factors [vector, place]."""
        out = zeros(len(factors), self.n_rows())
        every = np.arange(self.n_columns(), dtype=np.uint32)
        callable_form(self.of_last_path().for_solver()).multiply(
            every[chosen], padded(factors), out
        )
        return out

    def take_columns(self, chosen: np.ndarray | slice) -> np.ndarray:
        """[place, row]"""
        return self.combine(chosen, np.eye(len(np.arange(self.n_columns())[chosen])))

    def products(self, vectors: np.ndarray) -> np.ndarray:
        """[column, vector]: the dot products with every column."""
        out, every = zeros(len(vectors), d := self.n_columns()), np.arange(d, dtype=np.uint32)
        callable_form(self.of_last_path().for_solver()).correlate(every, padded(vectors), out)
        return out.T

    def rough_products(self, vectors: np.ndarray) -> np.ndarray:
        """The same for many vectors, to the accuracy of float32."""
        return self.products(vectors)


class Compiled(Stored, Struct):
    """A matrix that is compiled into the solver. Its products come in parts, for threads."""

    def cost(self) -> int:
        """About how many numbers a product reads."""
        raise NotImplementedError

    def with_own_scratch(self) -> Self:
        return self

    def for_solver(self, n_threads: int = 1) -> Columns:
        if n_threads == 1 or self.cost() <= SMALL:
            return self.with_own_scratch()
        return Threaded([remote(self.with_own_scratch()) for _ in range(n_threads)])

    def multiply_part(
        self, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray, part: int, n_parts: int
    ) -> None:
        raise NotImplementedError

    def correlate_part(
        self, chosen: np.ndarray, vectors: np.ndarray, packed: np.ndarray, part: int, n_parts: int
    ) -> None:
        raise NotImplementedError

    def multiply(self, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
        self.multiply_part(chosen, packed, out, 0, 1)

    def correlate(self, chosen: np.ndarray, vectors: np.ndarray, packed: np.ndarray) -> None:
        self.correlate_part(chosen, vectors, packed, 0, 1)


class Threaded:
    """Shares each product out among threads. Each sum is as one thread would make it."""

    def __init__(self, parts: list[Compiled]) -> None:
        self._pool, self._parts = ThreadPoolExecutor(len(parts)), parts

    def multiply(self, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
        self._share([part.multiply_part for part in self._parts], chosen, packed, out)

    def correlate(self, chosen: np.ndarray, vectors: np.ndarray, packed: np.ndarray) -> None:
        self._share([part.correlate_part for part in self._parts], chosen, vectors, packed)

    def _share(self, methods: list[Callable[..., None]], *arrays: np.ndarray) -> None:
        n = len(methods)
        for task in [self._pool.submit(method, *arrays, i, n) for i, method in enumerate(methods)]:
            task.result()


def callable_form(matrix: Columns) -> Columns:
    """For Python to call."""
    return remote(matrix) if isinstance(matrix, Compiled) else matrix


@inline
def share(length: int, part: int, n_parts: int) -> tuple[int, int]:
    """Where a part starts and stops. Cuts fall on whole vectors."""
    size = (length // n_parts + 32) & -32
    return min(part * size, length), min((part + 1) * size, length)
