"""What the loop keeps, whatever the step."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from .._jit.compiler import compiled

State: TypeAlias = dict[str, "np.ndarray | State"]


class Record(Protocol):
    """One entry of a structured array of doubles. Kernels may use its fields as attributes."""

    def __getattr__(self, name: str) -> float: ...
    def __setattr__(self, name: str, value: float) -> None: ...
    def __getitem__(self, name: str) -> float: ...
    def __setitem__(self, name: str, value: float) -> None: ...


class Fields(NamedTuple):
    """The names in a record of doubles: those that a pickle holds, and those for one call."""

    saved: tuple[str, ...]
    scratch: tuple[str, ...] = ()

    def zeros(self, length: int) -> np.ndarray:
        return np.zeros(length, np.dtype([(name, float) for name in sum(self, ())], align=True))

    def save(self, records: np.ndarray) -> State:
        return {name: records[name].copy() for name in self.saved}

    def load(self, records: np.ndarray, state: Mapping) -> None:
        for name in self.saved:
            records[name] = state[name]


# One head for each output: a target, or a class of a softmax.
HEAD = Fields(
    saved=(
        "intercept",
        "noise",  # root mean square of the loss's slope, under an automatic step
        "mean_intercept",
        "averaged_steps",  # the steps that the mean weights and intercept cover
        "seen_loss",  # weighted sum of the predict-then-learn losses
        "seen_squares",  # weighted sum of the squared targets: the loss of predicting 0
        "start_loss",  # of the starting weights, once divergence has been suspected
    ),
    scratch=(
        *("score", "loss", "slope", "curvature"),  # on the present row
        *("epoch_loss", "held_out_loss", "last_loss"),
        *("first_root", "best_root", "stalls", "best_epoch", "epoch_limit", "stopped"),
    ),
)

# One tally for all outputs.
TALLY = Fields(
    saved=(
        "rows",  # observed for their scales
        "skipped",  # too large or too small to compute with
        "steps",  # rows learned from, repeats included
        "epoch",  # how many the last call finished
        "seen_weight",
        "mean_log_weight",
    ),
    scratch=("position", "epoch_weight", "held_out_weight"),
)


@compiled
class OneHead(NamedTuple):
    """Tells the compiler that there is one output, which removes every loop over the heads."""

    heads: np.ndarray

    def unwrap(self) -> tuple[np.ndarray]:
        if len(self.heads) != 1:
            raise AssertionError
        return (self.heads,)


@compiled
class ManyHeads(NamedTuple):
    heads: np.ndarray

    def unwrap(self) -> tuple[np.ndarray]:
        return (self.heads,)


class Model(NamedTuple):
    """What the loop hands to a step."""

    planes: np.ndarray  # [quantity, column]
    heads: np.ndarray
    tally: Record
