"""Gradient descent on a single linear neuron."""

from typing import Any, NamedTuple

import numpy as np

from ..model import Output
from ..rows import Row
from . import rule


@rule()
class GradientDescent(NamedTuple):
    initial: np.ndarray  # empty for a start at zero

    def start(self, out: Output) -> None:
        out.planes[0, : len(self.initial)] = self.initial

    def weight(self, out: Output, j: Any) -> Any:
        return out.planes[0, j]

    def update(self, out: Output, j: int, step: float) -> None:
        out.planes[0, j] += step

    def curvature(self, out: Output, row: Row, squared_norm: float) -> float:
        """How far a unit step moves this row's prediction, at most."""
        return squared_norm
