"""A multi-layer network as one vector of parameters, and gradient descent on it."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ._jit.rows import Matrix

Layers = list[tuple[np.ndarray, np.ndarray]]  # weights [from, to] and biases
Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]  # its value and its gradient

# Each function, and its slope in terms of its value.
ACTIVATIONS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], ...]] = {
    "relu": (lambda z: np.maximum(z, 0), np.sign),
    "tanh": (np.tanh, lambda a: 1 - a * a),
    "identity": (np.asarray, np.ones_like),
}
FIRST_EDGE = 0.3  # where a spindly layer starts; a larger one lets the network memorise
FIRST_RATE = 0.1
MOST_STARTS = 5
MEMORY, PATIENCE = 10, 50  # steps: a new one must beat the worst of so many; and see `tol`


def forward(X: Matrix, layers: Layers, activation: str) -> list[np.ndarray]:
    """The values of each layer's units."""
    values = [X @ layers[0][0] + layers[0][1]]
    for weights, biases in layers[1:]:
        values[-1] = ACTIVATIONS[activation][0](values[-1])
        values.append(values[-1] @ weights + biases)
    return values


class Network(NamedTuple):
    """The vector holds an edge for each input, then each layer's weights and biases.

    Without a spindly layer, the edges stay at 1.
    """

    widths: list[int]
    activation: str
    is_spindly: bool
    fit_intercept: bool

    def unpack(self, vector: np.ndarray) -> tuple[np.ndarray, Layers]:
        """Views of the edges and the layers."""
        shapes = [(a + 1, b) for a, b in itertools.pairwise(self.widths)]
        edges, *parts = np.split(vector, np.cumsum([self.widths[0], *map(math.prod, shapes[:-1])]))
        return edges, [(each[:-1], each[-1]) for each in map(np.reshape, parts, shapes)]

    def start(self, rng: np.random.Generator) -> np.ndarray:
        size = self.widths[0] + sum((a + 1) * b for a, b in itertools.pairwise(self.widths))
        edges, layers = self.unpack(vector := np.zeros(size))
        edges[:] = FIRST_EDGE if self.is_spindly else 1
        for weights, _ in layers:
            weights[:] = rng.normal(0, len(weights) ** -0.5, weights.shape)
        return vector

    def pose(
        self, X: Matrix, y: np.ndarray, decay: float
    ) -> tuple[Objective, Callable[[np.ndarray], Layers]]:
        """The objective in standard units, and what turns its solution into layers for X and y.

        X is centred and gets one scale, which no rotation changes. The biases do the centring, so
        a sparse X stays sparse.
        """
        centres, origin = X.mean(axis=0) * self.fit_intercept, y.mean() * self.fit_intercept
        x_unit = math.sqrt(max(np.mean((X * X).mean(axis=0) - centres**2), 0)) or 1.0
        y_unit = math.sqrt(np.mean((y - origin) ** 2))
        targets = (y[:, None] - origin) / (y_unit or 1.0)
        edge_decays, layer_decays = self.unpack(decays := 0 * self.start(np.random.default_rng(0)))
        edge_decays[:] = decay * self.is_spindly
        for weights, _ in layer_decays:
            weights[:] = decay

        def layers_for(vector: np.ndarray) -> Layers:
            edges, ((weights, biases), *others) = self.unpack(vector)
            weights = weights * (edges / x_unit)[:, None]
            return [(weights, biases - centres @ weights), *others]

        def objective(vector: np.ndarray) -> tuple[float, np.ndarray]:
            (edges, layers), gradient = self.unpack(vector), decays * vector
            values = forward(X, layers_for(vector), self.activation)
            errors, (edge_slopes, slopes) = values[-1] - targets, self.unpack(gradient)
            value, errors = (np.mean(errors**2) + gradient @ vector) / 2, errors / len(y)
            for level in range(len(layers) - 1, 0, -1):
                slopes[level][0][:] += values[level - 1].T @ errors
                slopes[level][1][:] += errors.sum(axis=0)
                errors = (
                    errors @ layers[level][0].T * ACTIVATIONS[self.activation][1](values[level - 1])
                )
            pulls = (X.T @ errors - np.outer(centres, errors.sum(axis=0))) / x_unit
            slopes[0][0][:] += pulls * edges[:, None]
            slopes[0][1][:] += errors.sum(axis=0)
            slopes[-1][1][:] *= self.fit_intercept
            edge_slopes += np.einsum("jk,jk->j", pulls, layers[0][0]) * self.is_spindly
            return value, gradient

        def in_user_units(vector: np.ndarray) -> Layers:
            *others, (weights, biases) = layers_for(vector)
            return [*others, (weights * y_unit, biases * y_unit + origin)]

        return objective, in_user_units


def descend(
    objective: Objective, vector: np.ndarray, rate: float | None, most: int, tol: float | None
) -> tuple[np.ndarray, int]:
    """The last parameters, and the number of steps. With no `rate`, it is chosen at each step."""
    (value, gradient), length = objective(vector), rate or FIRST_RATE
    values = [value]
    for step in range(1, most + 1):
        while True:
            with np.errstate(all="ignore"):
                value, after = objective(vector - length * gradient)
            if rate or value <= max(values[-MEMORY:]) or not length:
                break
            length /= 2
        if not value <= 1e3 * values[0]:
            raise ValueError(
                f'Training diverged at learning_rate={rate}. Lower it, or use learning_rate="auto".'
            )
        vector, change = vector - length * gradient, gradient - after
        if not rate:  # Barzilai and Borwein's two lengths, in turn
            along, factor = gradient @ change, 2.0
            if along > 1e-200:
                factor = along / (change @ change) if step % 2 else gradient @ gradient / along
            length = min(length * factor, 1e3)
        gradient = after
        values.append(value)
        earlier = min(values[:-PATIENCE], default=math.inf)
        if tol is not None and earlier - min(values[-PATIENCE:]) <= tol * max(value, tol):
            break
    return vector, step
