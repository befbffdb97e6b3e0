"""Update rules, one family a file.

A rule is a NamedTuple of constants, decorated with `rule`. It keeps `n_planes` numbers for each
column, in `out.planes`, and defines

- `start(out)`, which fills the state (zeros otherwise) and runs in Python;
- `weight(out, j)`, the weight of column j, written so that j may also be a slice;
- `update(out, j, step)`, where step is minus the rate times the loss's slope times x_j.

A rule in which a row moves the weights of other columns passes `local=False` and overrides
`predict` or `learn`.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from ..jit import with_defaults
from ..model import Output
from ..rows import BLOCK, Row

T = TypeVar("T")


class _Defaults:
    layers_shape = (0, 0)

    def start(self, out: Output) -> None:
        pass

    def predict(self: Any, out: Output, row: Row) -> float:
        total = 0.0
        for start in range(0, len(row.values), BLOCK):
            for k in row.block(start, 0):
                total += self.weight(out, row.column(k)) * row.values[k]
        return total

    def learn(self: Any, out: Output, row: Row, step: float) -> None:
        for start in range(0, len(row.values), BLOCK):
            for k in row.block(start, 1):
                self.update(out, row.column(k), step * row.values[k])

    def shift(self, out: Output, step: float) -> None:
        out.head.intercept += step

    def end_epoch(self, out: Output) -> None:
        pass


def rule(n_planes: int = 1, local: bool = True) -> Callable[[type[T]], type[T]]:
    """Give a rule the defaults that it does not override, and let kernels call it."""
    return lambda cls: with_defaults(cls, {**vars(_Defaults), "n_planes": n_planes, "local": local})
