"""Products with some of a matrix's columns, one kind of matrix a file.

Columns are in standard units, and those that are fitted freely come first. Values are stored in
float32, which halves the memory traffic. Sums are float64.
"""

from typing import Protocol, Self

import numpy as np

from ..._jit.compiler import Struct, inline, remote
from ..._jit.memory import padded, zeros


class Columns(Protocol):
    """Row v of each array belongs to vector v. `packed[v, i]` goes with column `chosen[i]`."""

    def multiply(self, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
        """Add the chosen columns, times their factors, to `out`."""

    def correlate(self, chosen: np.ndarray, vectors: np.ndarray, packed: np.ndarray) -> None:
        """Write the chosen columns' dot products with the vectors."""


class Stored(Columns, Protocol):
    """A table's matrix. These methods are for Python only."""

    def for_one_thread(self) -> Self:
        """The same matrix, with scratch space of its own."""

    def take_columns(self, chosen: np.ndarray | slice) -> np.ndarray:
        """[place, row], with the rows padded to whole vectors."""

    def products(self, vectors: np.ndarray) -> np.ndarray:
        """[column, vector]: the dot products with every column."""

    def rough_products(self, vectors: np.ndarray) -> np.ndarray:
        """The same for many vectors, to the accuracy of float32."""


class Divisible(Struct):
    """A compiled matrix, whose products come in parts that threads can share."""

    def cost(self) -> int:
        """About how many numbers a product reads."""
        raise NotImplementedError

    def take_columns(self, chosen: np.ndarray | slice) -> np.ndarray:
        raise NotImplementedError

    def n_columns(self) -> int:
        raise NotImplementedError

    def products(self, vectors: np.ndarray) -> np.ndarray:
        every, out = (
            np.arange(self.n_columns(), dtype=np.uint32),
            zeros(len(vectors), self.n_columns()),
        )
        remote(self.for_one_thread()).correlate(every, padded(vectors), out)
        return out.T

    def rough_products(self, vectors: np.ndarray) -> np.ndarray:
        return self.products(vectors)

    def for_one_thread(self) -> Self:
        return self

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


@inline
def share(length: int, part: int, n_parts: int) -> tuple[int, int]:
    """Where a part starts and stops. Cuts fall on whole vectors."""
    size = (length // n_parts + 32) & -32
    return min(part * size, length), min((part + 1) * size, length)
