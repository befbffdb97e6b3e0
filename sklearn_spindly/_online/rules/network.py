"""Gradient descent on a fully connected linear network, w = W_1 W_2 ... v."""

import numpy as np

from ..._jit.compiler import inline
from ..._jit.rows import Row, add_scaled, as_row, dot, squared_norm
from . import Index, Output, Rule, Weight


class Network(Rule):
    """The planes are the columns of W_1.

    `out.layers` stacks the rows of the square layers; then, for each hidden level, the product
    of the layers above it (the last is v); then each level's activations on the current row.
    """

    first: np.ndarray
    square: np.ndarray  # [level, from, to]
    last: np.ndarray

    planes_name = "first_layer"
    local = False
    needs_units = True

    @property
    def n_planes(self) -> int:
        return len(self.last)

    @property
    def layers_shape(self) -> tuple[int, int]:
        return len(self.square) * len(self.last) + 2 * (len(self.square) + 1), len(self.last)

    def start(self, out: Output) -> None:
        square, above, _ = self.split(out)
        out.planes[: len(self.last)] = self.first.T
        square[:], above[-1] = self.square.reshape(square.shape), self.last
        for level in reversed(range(len(self.square))):
            above[level] = self.square[level] @ above[level + 1]

    def assign(self, out: Output, weights: np.ndarray) -> None:
        """By the least change to the first layer."""
        above, change = self.split(out)[1][0], weights - self.weight(out, slice(None))
        if not above.any():
            raise ValueError("The network's upper layers are zero, so it can have no weights yet.")
        out.planes[: len(above)] += np.outer(above / (above @ above), change)

    def unpack(self, out: Output) -> list[np.ndarray]:
        square, above, _ = self.split(out)
        return [out.planes[: len(self.last)].T, *square.reshape(self.square.shape), above[-1]]

    def split(self, out: Output) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        a = len(self.square) * len(self.last)
        b = a + len(self.square) + 1
        return out.layers[:a], out.layers[a:b], out.layers[b:]

    def weight(self, out: Output, j: Index) -> Weight:
        above = self.split(out)[1][0]
        total = above[0] * out.planes[0, j]
        for unit in range(1, len(above)):
            total += above[unit] * out.planes[unit, j]
        return total

    def predict(self, out: Output, row: Row) -> float:
        square, above, active = self.split(out)
        width = len(self.last)
        for unit in range(width):
            active[0, unit] = dot(out.planes[unit], row)
        for level in range(len(self.square)):
            _clear(active[level + 1])
            for unit in range(width):
                fan_out = as_row(square[level * width + unit])
                add_scaled(active[level + 1], fan_out, active[level, unit])
        return dot(above[-1], as_row(active[-1]))

    def curvature(self, out: Output, row: Row, row_norm: float) -> float:
        """The squared gradient, plus a neuron's worth for the layers moving together."""
        _, above, active = self.split(out)
        total = row_norm * (1 + squared_norm(as_row(above[0])))
        for level in range(len(self.square)):
            size = squared_norm(as_row(active[level]))
            total += size * squared_norm(as_row(above[level + 1]))
        return total + squared_norm(as_row(active[-1]))

    def learn(self, out: Output, row: Row, step: float) -> None:
        square, above, active = self.split(out)
        width = len(self.last)
        for unit in range(width):
            add_scaled(out.planes[unit], row, step * above[0, unit])
            for level in range(len(self.square)):
                fan_out = square[level * width + unit]
                add_scaled(fan_out, as_row(above[level + 1]), step * active[level, unit])
        add_scaled(above[-1], as_row(active[-1]), step)
        for level in range(len(self.square) - 1, -1, -1):
            for unit in range(width):
                above[level, unit] = dot(square[level * width + unit], as_row(above[level + 1]))


class FullBatch(Rule):
    """One network step an epoch.

    The summed gradient is the gradient on the single row Σ step_i x_i, which the last plane
    collects. The plane before it holds the network multiplied out.
    """

    network: Network

    planes_name = "first_layer_weight_and_gradient"
    local = False
    needs_units = True
    scalars = ("shift", "curvature")

    @property
    def n_planes(self) -> int:
        return self.network.n_planes + 2

    @property
    def layers_shape(self) -> tuple[int, int]:
        return self.network.layers_shape

    def start(self, out: Output) -> None:
        self.network.start(out)
        out.planes[-2] = self.network.weight(out, slice(None))

    def assign(self, out: Output, weights: np.ndarray) -> None:
        self.network.assign(out, weights)
        out.planes[-2] = weights

    def unpack(self, out: Output) -> list[np.ndarray]:
        return self.network.unpack(out)

    def weight(self, out: Output, j: Index) -> Weight:
        return out.planes[-2, j]

    def update(self, out: Output, j: int, step: float) -> None:
        out.planes[-1, j] += step

    def shift(self, out: Output, step: float) -> None:
        out.own.shift += step

    def rate(self, out: Output, weight: float, size: float, damping: float) -> float:
        out.own.curvature += weight * size
        return weight

    def curvature(self, out: Output, row: Row, row_norm: float) -> float:
        return row_norm

    def apply_batch(self, out: Output) -> None:
        own, summed = out.own, as_row(out.planes[-1])
        self.network.predict(out, summed)
        size, step, shift = squared_norm(summed), 1.0, own.shift
        if (
            own.curvature > 0
        ):  # an automatic step: the sum of the rows' curvatures bounds the batch's
            shift /= own.curvature
            step = size and size / (own.curvature * self.network.curvature(out, summed, size))
        self.network.learn(out, summed, step)
        out.head.intercept += shift
        own.shift = own.curvature = 0.0
        for j in range(out.planes.shape[1]):
            out.planes[-2, j], out.planes[-1, j] = self.network.weight(out, j), 0.0


@inline
def _clear(vector: np.ndarray) -> None:
    for k in range(len(vector)):
        vector[k] = 0.0
