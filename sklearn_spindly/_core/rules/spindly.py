"""Gradient descent on the spindly network: one chain of two edges for each input."""

from typing import Any, NamedTuple

import numpy as np

from ..model import Output
from . import rule


@rule()
class Tied(NamedTuple):
    """w = u²."""

    edge: float

    def start(self, out: Output) -> None:
        out.planes[:] = self.edge

    def weight(self, out: Output, j: Any) -> Any:
        return out.planes[0, j] ** 2

    def update(self, out: Output, j: int, step: float) -> None:
        out.planes[0, j] *= 1 + step


@rule(n_planes=2)
class Signed(NamedTuple):
    """w = u² - v²."""

    edge: float

    def start(self, out: Output) -> None:
        out.planes[:] = self.edge

    def weight(self, out: Output, j: Any) -> Any:
        u, v = out.planes[0, j], out.planes[1, j]
        return (u - v) * (u + v)

    def update(self, out: Output, j: int, step: float) -> None:
        u, v = out.planes[0, j], out.planes[1, j]
        out.planes[0, j], out.planes[1, j] = u + step * u, v - step * v


@rule(n_planes=2)
class TwoEdges(NamedTuple):
    """w = a b, from any start."""

    edges: np.ndarray

    def start(self, out: Output) -> None:
        out.planes[:] = self.edges

    def weight(self, out: Output, j: Any) -> Any:
        return out.planes[0, j] * out.planes[1, j]

    def update(self, out: Output, j: int, step: float) -> None:
        a, b = out.planes[0, j], out.planes[1, j]
        out.planes[0, j], out.planes[1, j] = a + step * b, b + step * a
