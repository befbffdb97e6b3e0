"""Gradient descent on the spindly network: one chain of two edges for each input."""

import numpy as np

from . import Index, Output, Rule, Weight, check_positive


class Tied(Rule):
    """w = u²."""

    edge: float

    planes_name = "edges"

    def start(self, out: Output) -> None:
        out.planes[:] = self.edge

    def weight(self, out: Output, j: Index) -> Weight:
        return out.planes[0, j] ** 2

    def update(self, out: Output, j: int, step: float) -> None:
        out.planes[0, j] *= 1 + step

    def assign(self, out: Output, weights: np.ndarray) -> None:
        out.planes[0] = np.sqrt(check_positive(weights))


class Signed(Rule):
    """w = u² - v²."""

    edge: float

    planes_name = "edges"
    n_planes = 2

    def start(self, out: Output) -> None:
        out.planes[:] = self.edge

    def weight(self, out: Output, j: Index) -> Weight:
        u, v = out.planes[0, j], out.planes[1, j]
        return (u - v) * (u + v)

    def update(self, out: Output, j: int, step: float) -> None:
        u, v = out.planes[0, j], out.planes[1, j]
        out.planes[0, j], out.planes[1, j] = u + step * u, v - step * v

    def assign(self, out: Output, weights: np.ndarray) -> None:
        out.planes[:] = np.sqrt(np.maximum([weights, -weights], 0) + self.edge**2)


class TwoEdges(Rule):
    """w = a b, from any start."""

    edges: np.ndarray

    planes_name = "edges"
    n_planes = 2

    def start(self, out: Output) -> None:
        out.planes[:] = self.edges

    def weight(self, out: Output, j: Index) -> Weight:
        return out.planes[0, j] * out.planes[1, j]

    def update(self, out: Output, j: int, step: float) -> None:
        a, b = out.planes[0, j], out.planes[1, j]
        out.planes[0, j], out.planes[1, j] = a + step * b, b + step * a

    def assign(self, out: Output, weights: np.ndarray) -> None:
        out.planes[0] = np.sqrt(np.abs(weights) + np.sum(self.edges**2, axis=0)) + 1e-300
        out.planes[1] = weights / out.planes[0]
