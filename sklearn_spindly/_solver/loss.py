"""What the solver asks of a loss: its value and derivatives, over all rows and paths at once.

A loss is the excess over a model that fits every row exactly, so its floor is 0.
"""

from typing import Self

import numpy as np

from .._jit.compiler import Struct, remote
from .._jit.memory import padded, zeros

LOSS, HELD_OUT, CURVATURE = range(3)  # in `totals`


class Loss(Struct):
    """Make one with `of`, and give it to paths with `weighted`."""

    targets: np.ndarray  # [output, row]
    offset: np.ndarray  # like the targets, or empty: the scores at zero weights
    weights: np.ndarray  # [path, row], for training
    held_out: np.ndarray  # [path, row], for scoring
    curvatures: np.ndarray  # [vector, row]: whatever `evaluate_rows` leaves for `hessian_product`

    @classmethod
    def of(cls, targets: np.ndarray, offset: np.ndarray | None, *parameters: object) -> Self:
        """From arrays [row, output]."""
        nothing = np.empty((0, 0))
        known = nothing if offset is None else offset.T
        return tuple.__new__(cls, (targets.T, known, nothing, nothing, nothing, *parameters))

    def weighted(self, weights: np.ndarray, held_out: np.ndarray) -> Self:
        """For as many paths as there are rows of weights, which are padded to whole vectors."""
        targets, offset = padded(self.targets), padded(self.offset)
        curvatures = zeros(len(weights) * len(targets), weights.shape[1])
        return self.replace(
            targets=targets,
            offset=offset,
            weights=weights,
            held_out=held_out,
            curvatures=curvatures,
        )

    def starting_scores(self, n_paths: int) -> np.ndarray | float:
        return np.tile(self.offset, (n_paths, 1)) if self.offset.size else 0.0

    def evaluated(
        self, scores: np.ndarray, weights: np.ndarray
    ) -> tuple[Self, np.ndarray, np.ndarray]:
        """One path's loss at scores [output, row] beyond the offset, its slopes and its totals."""
        loss = self.weighted(*[padded(weights[None])] * 2)
        scores, totals = padded(scores), zeros(3, len(scores))
        scores += loss.starting_scores(1)
        remote(loss).evaluate_rows(scores, slopes := zeros(*scores.shape), totals)
        return loss, slopes[:, : len(weights)], totals

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        """Write the weighted slopes, and three rows of totals.

        They are each path's training loss and held-out loss, and each vector's mean curvature.
        """
        raise NotImplementedError

    def score_held_out(self, scores: np.ndarray, totals: np.ndarray) -> None:
        """Write the held-out losses here if they cost too much for every evaluation."""

    def hessian_product(self, change: np.ndarray) -> None:
        """Replace a small change in the scores by the change that it makes in the slopes."""
        raise NotImplementedError


class Pointwise(Loss):
    """A sum over the rows of a function of one score and one target."""

    def at(self, score: float, target: float) -> tuple[float, float, float]:
        """The loss, the slope and the curvature."""
        raise NotImplementedError

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        n_outputs = len(self.targets)
        for v in range(len(scores)):
            p, targets = v // n_outputs, self.targets[v % n_outputs]
            weights, held_out, curvatures = self.weights[p], self.held_out[p], self.curvatures[v]
            given, out, training, scored, mean = scores[v], slopes[v], 0.0, 0.0, 0.0
            for i in range(len(targets)):
                loss, slope, curvature = self.at(given[i], targets[i])
                out[i], curvatures[i] = weights[i] * slope, weights[i] * curvature
                training, scored = training + weights[i] * loss, scored + held_out[i] * loss
                mean += curvatures[i]
            if v % n_outputs:
                training, scored = training + totals[0, p], scored + totals[1, p]
            totals[0, p], totals[1, p], totals[2, v] = training, scored, mean

    def hessian_product(self, change: np.ndarray) -> None:
        for v in range(len(change)):
            values, curvatures = change[v], self.curvatures[v]
            for i in range(len(values)):
                values[i] *= curvatures[i]


class Quadratic(Loss):
    """Half a squared distance, times a curvature. `held_out` holds each vector's own targets."""

    curvature: float

    @classmethod
    def around(cls, targets: np.ndarray, curvature: float) -> Self:
        """From targets [path, output, row]."""
        ones, flat = np.ones((1, targets.shape[2])), targets.reshape(-1, targets.shape[2])
        return cls(targets[0], flat[:0], ones, flat, flat[:0], curvature)

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        for v in range(len(scores)):
            given, targets, out, total = scores[v], self.held_out[v], slopes[v], 0.0
            for i in range(len(targets)):
                out[i] = self.curvature * (given[i] - targets[i])
                total += out[i] * (given[i] - targets[i])
            p = v // len(self.targets)
            totals[0, p] = total / 2 + (totals[0, p] if v % len(self.targets) else 0.0)
            totals[2, v] = self.curvature

    def hessian_product(self, change: np.ndarray) -> None:
        for v in range(len(change)):
            values = change[v]
            for i in range(len(values)):
                values[i] *= self.curvature
