"""Update rules, one family a file."""

from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from ..._jit.compiler import Struct, paste
from ..._jit.rows import BLOCK, Row
from ..model import Model, Record

# A kernel reads one weight, and Python an array of them, with the same code.
Weight: TypeAlias = Any
Index = int | slice | np.ndarray
Values = TypeVar("Values", float, np.ndarray)


class RuleState(NamedTuple):
    """What a rule keeps outside the table, with one entry for each output."""

    n_planes: int
    scalars: np.ndarray
    layers: np.ndarray  # [output, vector, unit]: what a network holds above its input layer


class Output(NamedTuple):
    """One output's share of the state: all that a rule sees."""

    planes: np.ndarray
    head: Record
    own: Record
    layers: np.ndarray


@paste
def output(model: Model, state: RuleState, k: int) -> Output:
    planes = model.planes[k * state.n_planes : (k + 1) * state.n_planes]
    return Output(planes, model.heads[k], state.scalars[k], state.layers[k])


class Rule(Struct):
    """Its fields are constants. It must define `weight`, `update` and `assign`."""

    planes_name = "weight"  # what it keeps for each column
    scalars = cast(tuple[str, ...], ("unused",))  # the fields of `out.own`
    local = True  # a row moves the weights of its own columns only
    needs_units = False  # its start assumes rows and targets of about unit size

    @property
    def n_planes(self) -> int:
        """How many numbers it keeps for each column."""
        return 1

    @property
    def layers_shape(self) -> tuple[int, int]:
        return 0, 0

    def start(self, out: Output) -> None:
        """Fill the state, which is zeros otherwise. Runs in Python."""

    def weight(self, out: Output, j: Index) -> Weight:
        """Of column j. From Python, j may be several columns."""
        raise NotImplementedError

    def update(self, out: Output, j: int, step: float) -> None:
        """`step` is minus the rate times the loss's slope times x_j."""
        raise NotImplementedError

    def assign(self, out: Output, weights: np.ndarray) -> None:
        """Make these the weights, or raise ValueError. Runs in Python."""
        raise NotImplementedError

    def curvature(self, out: Output, row: Row, squared_norm: float) -> float:
        """How far a unit step moves this row's prediction, at most. For the isotropic step."""
        raise NotImplementedError

    def predict(self, out: Output, row: Row) -> float:
        total = 0.0
        for start in range(0, len(row.values), BLOCK):
            for k in row.block(start, 0):
                total += self.weight(out, row.column(k)) * row.values[k]
        return total

    def learn(self, out: Output, row: Row, step: float) -> None:
        for start in range(0, len(row.values), BLOCK):
            for k in row.block(start, 1):
                self.update(out, row.column(k), step * row.values[k])

    def shift(self, out: Output, step: float) -> None:
        out.head.intercept += step

    def rate(self, out: Output, weight: float, size: float, damping: float) -> float:
        """Of the isotropic step: a damped projection on to a row of this squared size."""
        return 1 / (size + damping / weight + 1e-300)

    def apply_batch(self, out: Output) -> None:
        """After each epoch."""


def check_positive(weights: np.ndarray) -> np.ndarray:
    """Zeros become tiny, since a multiplicative update could never leave zero itself."""
    if (weights < 0).any():
        raise ValueError("With positive=True, no weight can be negative.")
    return np.maximum(weights, 1e-16 * (weights.max() or 1e-16))
