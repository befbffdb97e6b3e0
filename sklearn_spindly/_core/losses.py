"""Losses for the online loop.

`evaluate` reads each head's score and writes its loss, and the slope and the curvature (`bend`)
with respect to the score.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .elementary import clip
from .jit import compiled


@compiled
class Huber(NamedTuple):
    """Squared error up to a threshold, linear beyond. An infinite threshold is least squares.

    The slope is that of half the loss, and ignores the derivative of the clip, as in the papers.
    """

    threshold: float
    relative: bool  # the threshold is in units of the running noise
    low: float
    high: float

    def evaluate(self, heads: Any, y: np.ndarray) -> None:
        for k in range(len(heads)):
            head = heads[k]
            limit = self.threshold
            if self.relative:
                limit = limit * head.noise if head.noise > 0 else math.inf
            residual = clip(head.score, self.low, self.high) - y[k]
            head.slope = clip(residual, -limit, limit)
            head.loss = head.slope * (2 * residual - head.slope)
            head.bend = 1.0

    def is_regression(self) -> bool:
        return True


@compiled
class Softmax(NamedTuple):
    """Log loss of the class y[0]. A single head is class 1, against a score of 0 for class 0."""

    min_bend: float = 0.1  # as a share of the slope; bounds the step on a confident mistake

    def evaluate(self, heads: Any, y: np.ndarray) -> None:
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
        for k in range(len(heads)):
            head = heads[k]
            probability = head.slope / total
            head.slope = probability - (k == label)
            head.bend = max(probability * (1 - probability), self.min_bend * abs(head.slope))
            head.loss = loss

    def is_regression(self) -> bool:
        return False


Loss = Huber | Softmax
