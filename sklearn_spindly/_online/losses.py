"""Losses for the online loop."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from .._jit.compiler import compiled
from .._jit.elementary import clip
from .tuning import LEAST_CURVATURE


class Loss(Protocol):
    def evaluate(self, heads: np.ndarray, y: np.ndarray) -> None:
        """From each head's score, write its loss, and the slope and curvature in the score."""

    def is_regression(self) -> bool:
        """Whether scores have the units of y."""

    def is_quadratic(self) -> bool:
        """Whether the curvature is the same at every score."""

    def shown(self, scores: np.ndarray) -> np.ndarray:
        """The scores as the loss sees them. For Python only."""


@compiled
class Huber(NamedTuple):
    """Squared error up to a threshold, linear beyond. An infinite threshold is least squares.

    The slope is that of half the loss, and ignores the derivative of the clip, as in the papers.
    The curvature is that of the parabola that touches the loss from above.
    """

    threshold: float
    relative: bool  # the threshold is in units of the running noise
    low: float
    high: float

    def evaluate(self, heads: np.ndarray, y: np.ndarray) -> None:
        for k in range(len(heads)):
            head = heads[k]
            limit = self.threshold
            if self.relative:
                limit = limit * head.noise if head.noise > 0 else math.inf
            residual = clip(head.score, self.low, self.high) - y[k]
            head.slope = clip(residual, -limit, limit)
            head.loss = head.slope * (2 * residual - head.slope)
            head.curvature = 1.0
            if head.slope != residual:
                head.curvature = head.slope / residual

    def is_regression(self) -> bool:
        return True

    def is_quadratic(self) -> bool:
        return self.threshold == math.inf

    def shown(self, scores: np.ndarray) -> np.ndarray:
        if self.low == -math.inf and self.high == math.inf:
            return scores
        return np.clip(scores, self.low, self.high, out=scores)


@compiled
class Softmax(NamedTuple):
    """Log loss of the class y[0]. A single head is class 1, against a score of 0 for class 0."""

    least_curvature: float = LEAST_CURVATURE

    def evaluate(self, heads: np.ndarray, y: np.ndarray) -> None:
        binary = len(heads) == 1
        label = int(y[0]) - binary
        top = 0.0 if binary else -math.inf
        for k in range(len(heads)):
            top = max(top, heads[k].score)
        total = math.exp(-top) if binary else 0.0
        for k in range(len(heads)):
            heads[k].slope = math.exp(heads[k].score - top)
            total += heads[k].slope
        loss = math.log(total) + (top - (heads[label].score if label >= 0 else 0.0))
        rivals = 1.0 if binary else 2.0  # two heads that each close a gap would overshoot it
        for k in range(len(heads)):
            head = heads[k]
            probability = head.slope / total
            head.slope, head.loss = probability - (k == label), loss
            floor = self.least_curvature * abs(head.slope)
            head.curvature = rivals * max(probability * (1 - probability), floor)

    def is_regression(self) -> bool:
        return False

    def is_quadratic(self) -> bool:
        return False

    def shown(self, scores: np.ndarray) -> np.ndarray:
        return scores
