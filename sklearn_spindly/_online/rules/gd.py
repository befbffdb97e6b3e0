"""Gradient descent on a single linear neuron."""

import numpy as np

from ..._jit.rows import Row
from . import Index, Output, Rule, Weight


class GradientDescent(Rule):
    initial: np.ndarray  # empty for a start at zero

    def start(self, out: Output) -> None:
        out.planes[0, : len(self.initial)] = self.initial

    def weight(self, out: Output, j: Index) -> Weight:
        return out.planes[0, j]

    def update(self, out: Output, j: int, step: float) -> None:
        out.planes[0, j] += step

    def assign(self, out: Output, weights: np.ndarray) -> None:
        out.planes[0] = weights

    def curvature(self, out: Output, row: Row, squared_norm: float) -> float:
        return squared_norm
