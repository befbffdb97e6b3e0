"""Huber's loss: half the squared error up to a threshold, and linear beyond."""

import dataclasses
from collections.abc import Callable
from typing import Self

import numpy as np

from .._jit.elementary import clip
from .._solver.loss import Pointwise
from .family import A, Family, Outcomes, Units

FAR_CURVATURE = 0.25  # of the secant's, for the linear part; its own 0 would allow any step
EFFICIENT = 1.345 * 1.4826  # median absolute errors; as good as 95% of the rows would be, if normal
FAR = 3.0  # thresholds, to which a target is drawn in
PURSUIT = 10.0  # how much further out it is put each time that the model reaches it
SETTLED = 1.25  # a change of the threshold by less than this factor ends the rounds
EXACT = 1e-6  # of the first threshold: errors this small are rounding
MOST_ROUNDS = 12


class Huber(Pointwise):
    threshold: float

    def at(self, score: float, target: float) -> tuple[float, float, float]:
        error = score - target
        slope = clip(error, -self.threshold, self.threshold)
        curvature = 1.0 if slope == error else FAR_CURVATURE * slope / error
        return slope * (error - slope / 2), slope, curvature


class HuberFamily(Family):
    names = ("huber",)
    error_name = "Huber loss"
    has_threshold = True

    def loss(self, rows: Outcomes, units: Units) -> Huber:
        assert self.epsilon is not None
        targets = (rows.y - units.origin) / units.scale
        return Huber.of(targets, None, self.epsilon / units.scale.item())

    def fit(
        self,
        rows: Outcomes,
        observations: np.ndarray,
        centred: bool,
        attempt: Callable[[Self, Outcomes], A],
    ) -> A:
        """Rounds, each of which takes its threshold from the held-out errors of the last.

        A target pulls the same from any distance beyond the threshold. So far ones are drawn in,
        which keeps their constant part from drowning the held-out loss. That changes no fit unless
        the model comes near one, and then there is another round.
        """
        # A heavy row's error is no more typical than another's, and nor is that of a tied majority.
        y, middle = rows.y[:, 0], _median(rows.y[:, 0], observations)
        is_tied = 0.5 < np.average(y == middle, weights=observations) < 1
        weights, fitted = (
            observations * ~(is_tied & (y == middle)),
            np.full(len(y), middle * centred),
        )
        usual, reach = _threshold(y - fitted, weights), np.full(len(y), FAR)
        exact = EXACT * usual
        for turn in range(MOST_ROUNDS):
            epsilon = self.epsilon or (usual if turn else usual / FAR)  # y still holds its signal
            distance = reach * max(epsilon, usual) if turn < MOST_ROUNDS - 1 else np.inf
            targets = y.clip(fitted - distance, fitted + distance)
            family = dataclasses.replace(self, epsilon=epsilon)
            result = attempt(family, rows._replace(y=targets[:, None]))
            before, (fitted, unseen), outwards = fitted, result.scores(), np.sign(y - targets)
            gone = np.maximum((fitted - before) * outwards, (unseen - before) * outwards)
            reached = gone > distance / 2
            better = max(_threshold(y - unseen, weights), usual / 100, exact)
            if turn and usual / SETTLED < better and not reached.any():
                break
            reach, usual = np.where(reached, PURSUIT * reach * usual / better, FAR), better
        return result


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    """The lower one, even where the weights are split evenly but for rounding."""
    return float(np.quantile(values, 0.5 - 1e-12, weights=weights, method="inverted_cdf"))


def _threshold(errors: np.ndarray, weights: np.ndarray) -> float:
    sizes = np.abs(errors)
    return EFFICIENT * (
        _median(sizes, weights) or _median(sizes, weights * (sizes > 0) + 1e-200) or 1.0
    )
