"""Minus Cox's partial log-likelihood, with Efron's rule for ties. A target of 1 is an event."""

from typing import NamedTuple, Self

import numpy as np

from .._jit.compiler import inline
from .._jit.elementary import clip, exp, log
from .._jit.memory import zeros
from . import GHOST, Loss


class RiskSets(NamedTuple):
    """A *moment* is the rows of one stratum and time. Each stratum's moments run back in time."""

    order: np.ndarray  # the rows, moment by moment
    ends: np.ndarray  # of each moment in `order`, after a leading 0
    opens: np.ndarray  # whether a moment is its stratum's first

    @classmethod
    def of(cls, times: np.ndarray, strata: np.ndarray) -> "RiskSets":
        order = np.lexsort([-times, strata])
        opens = np.r_[True, np.diff(strata[order]) != 0]
        starts = np.flatnonzero(opens | np.r_[True, np.diff(times[order]) != 0])
        return cls(order, np.append(starts, len(order)), opens[starts])


class Cox(Loss):
    """Risk sets couple the rows, so a fold is scored by what its rows add to the training loss.

    `curvatures` holds each row's weighted risk.
    """

    sets: RiskSets
    sums: np.ndarray  # scratch [path, quantity, moment]; the last path's is for scoring
    together: np.ndarray  # [path, row]: the weights of a fold's training and held-out rows

    is_sum_over_rows = False
    exponential = True
    converged_at = 1e-3
    first_progress = 5e-3  # the signal is usually weak,
    ridge_advantage = 6.0  # and spread over many features

    def weighted(self, weights: np.ndarray, held_out: np.ndarray) -> Self:
        whole = weights[-1]
        ratios = weights.sum(axis=1) / ((weights > 0) @ whole)
        together = weights + held_out * (ratios * ((held_out > 0) @ whole))[:, None]
        sums = zeros(len(weights) + 1, len(SUMS), len(self.sets.opens))
        loss = super().weighted(weights, held_out)
        return loss.replace(
            sums=sums, together=together, curvatures=zeros(len(weights) + 1, len(whole))
        )

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        (order, ends, opens), events = self.sets, self.targets[0]
        for p in range(len(scores)):
            weights, risks, sums = self.weights[p], self.curvatures[p], self.sums[p]
            totals[0, p] = _sweep(self.sets, events, weights, weights, scores[p], risks, sums)
            hazard = mean = 0.0
            for m in range(len(opens) - 1, -1, -1):
                hazard += sums[HAZARD, m]
                for i in order[ends[m] : ends[m + 1]]:
                    expected = risks[i] * (hazard - events[i] * sums[RELIEF, m])
                    slopes[p, i], mean = expected - events[i] * weights[i], mean + expected
                hazard *= not opens[m]
            totals[2, p] = mean

    def score_held_out(self, scores: np.ndarray, totals: np.ndarray) -> None:
        for p in range(len(scores) - 1):
            weights, added, spare = self.together[p], 0.0, (self.curvatures[-1], self.sums[-1])
            loss = _sweep(
                self.sets, self.targets[0], weights, self.weights[p], scores[p], spare[0], spare[1]
            )
            for i in range(len(weights)):
                added += weights[i] - self.weights[p, i]
            totals[1, p] = max(loss - totals[0, p], 0.0) / added

    def hessian_product(self, change: np.ndarray) -> None:
        (order, ends, opens), events = self.sets, self.targets[0]
        for p in range(len(change)):
            values, risks, sums, at_risk = change[p], self.curvatures[p], self.sums[p], 0.0
            for m in range(len(opens)):
                at_risk, dying = at_risk * (not opens[m]), 0.0
                for i in order[ends[m] : ends[m + 1]]:
                    at_risk += risks[i] * values[i]
                    dying += risks[i] * values[i] * events[i]
                sums[HAZARD_CHANGE, m] = dying * sums[SQUARE_1, m] - at_risk * sums[SQUARE_0, m]
                sums[RELIEF_CHANGE, m] = dying * sums[SQUARE_2, m] - at_risk * sums[SQUARE_1, m]
            hazard = growth = 0.0
            for m in range(len(opens) - 1, -1, -1):
                hazard, growth = hazard + sums[HAZARD, m], growth + sums[HAZARD_CHANGE, m]
                for i in order[ends[m] : ends[m + 1]]:
                    own = values[i] * (hazard - events[i] * sums[RELIEF, m])
                    values[i] = risks[i] * (own + growth - events[i] * sums[RELIEF_CHANGE, m])
                hazard, growth = hazard * (not opens[m]), growth * (not opens[m])
            for i in range(len(order), len(values)):
                values[i] = 0.0


# Over a moment's events, with f the share of them already gone and D the risk that is left: the
# weighted sums of 1/D and f/D; of 1/D², f/D² and f²/D²; and the changes in the first two.
SUMS = HAZARD, RELIEF, SQUARE_0, SQUARE_1, SQUARE_2, HAZARD_CHANGE, RELIEF_CHANGE = range(7)


@inline
def _sweep(
    sets: RiskSets,
    events: np.ndarray,
    weights: np.ndarray,
    trained: np.ndarray,
    scores: np.ndarray,
    risks: np.ndarray,
    sums: np.ndarray,
) -> float:
    """Fill the risks and the sums, and return the loss.

    Scores are kept near the range of the `trained` rows', or one far-out row would decide a fold.
    """
    order, ends, opens = sets
    low, high, loss, at_risk = np.inf, -np.inf, 0.0, 0.0
    for i in range(len(order)):
        if trained[i] > GHOST:
            low, high = min(low, scores[i]), max(high, scores[i])
    margin = min((high - low) / 2, 10.0)
    top, floor = high + margin, max(low - high - 2 * margin, -300.0)  # squared risks stay in range
    for i in range(len(order)):
        score = clip(scores[i] - top, floor, 0.0)
        risks[i] = weights[i] * exp(score)
        loss -= events[i] * weights[i] * score
    for m in range(len(opens)):
        at_risk, dying, mass, count = at_risk * (not opens[m]), 0.0, 0.0, 0
        for i in order[ends[m] : ends[m + 1]]:
            at_risk, dying = at_risk + risks[i], dying + risks[i] * events[i]
            mass, count = mass + weights[i] * events[i], count + (weights[i] * events[i] > GHOST)
        for quantity in range(HAZARD_CHANGE):
            sums[quantity, m] = 0.0
        for gone in range(count):
            f, share = gone / count, mass / count
            inverse = 1 / (at_risk - f * dying)
            loss -= share * log(inverse * mass * (1 - f))
            sums[HAZARD, m] += share * inverse
            sums[RELIEF, m] += share * inverse * f
            sums[SQUARE_0, m] += share * inverse * inverse
            sums[SQUARE_1, m] += share * inverse * inverse * f
            sums[SQUARE_2, m] += share * inverse * inverse * f * f
    return max(loss, 0.0)


def cox_loss(events: np.ndarray, times: np.ndarray, strata: np.ndarray) -> Cox:
    return Cox.of(
        events[None].astype(float),
        RiskSets.of(times, strata),
        np.empty((0, 0, 0)),
        np.empty((0, 0)),
    )
