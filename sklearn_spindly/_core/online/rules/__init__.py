"""Update rules, one family a file. A rule is a NamedTuple of constants, decorated with `rule`."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from ...jit import paste, with_defaults
from ...rows import BLOCK, Row
from ..model import Model, Record

T = TypeVar("T")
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


class Rule(Protocol):
    """A rule must define `weight`, `update` and `assign`. The rest has these defaults."""

    planes_name: str  # what it keeps for each column,
    n_planes: int  # in so many numbers
    scalars: tuple[str, ...]  # the fields of `out.own`
    local: bool  # a row moves the weights of its own columns only
    layers_shape: tuple[int, int] = (0, 0)
    needs_units: bool = False  # its start assumes rows and targets of about unit size

    def start(self, out: Output) -> None:
        """Fill the state, which is zeros otherwise. Runs in Python."""

    def weight(self, out: Output, j: Index) -> float:
        """Of column j. From Python, j may be several columns."""

    def update(self, out: Output, j: int, step: float) -> None:
        """`step` is minus the rate times the loss's slope times x_j."""

    def assign(self, out: Output, weights: np.ndarray) -> None:
        """Make these the weights, or raise ValueError. Runs in Python."""

    def curvature(self, out: Output, row: Row, squared_norm: float) -> float:
        """How far a unit step moves this row's prediction, at most. For the isotropic step."""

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


def rule(
    planes_name: str, n_planes: int = 1, local: bool = True, scalars: tuple[str, ...] = ("unused",)
) -> Callable[[type[T]], type[T]]:
    """Give a rule the defaults that it does not override, and let kernels call it."""
    defaults = {name: member for name, member in vars(Rule).items() if not name.startswith("_")}
    declared = {
        "planes_name": planes_name,
        "n_planes": n_planes,
        "local": local,
        "scalars": scalars,
    }
    return lambda cls: with_defaults(cls, defaults | declared)


def check_positive(weights: np.ndarray) -> np.ndarray:
    """Zeros become tiny, since a multiplicative update could never leave zero itself."""
    if (weights < 0).any():
        raise ValueError("With positive=True, no weight can be negative.")
    return np.maximum(weights, 1e-16 * (weights.max() or 1e-16))
