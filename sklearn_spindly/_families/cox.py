"""Minus Cox's partial log-likelihood, with Efron's rule for ties."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._jit.compiler import inline
from .._jit.elementary import exp, log
from .._jit.memory import zeros
from .._solver.loss import Loss
from .._validation.inputs import check_targets, require_target
from .family import Family, Outcomes, Units
from .risk_sets import ENTRY, EVENT, TIME, RiskSets, positions

SAME_TIME = 1e-10  # times that differ by no more than this share are one time, rounded
MOST_TERMS = 1000  # of Efron's sum, beyond one for each row; a midpoint rule stands for more
N_SAMPLED = 32  # risk sets, within which the columns' spreads are measured

# For each node. Risks are relative to exp(TOP), the largest in its set, so that none overflows, and
# CARRY converts its parent's. With f the share of its events already gone and D the risk that is
# left: the weighted sums of 1/D and f/D, and of 1/D², f/D² and f²/D².
TOP, CARRY, AT_RISK, DYING, MASS, COUNT, N_ROWS = range(7)
HAZARD, RELIEF, SQUARE_0, SQUARE_1, SQUARE_2, N_SUMS = range(7, 13)


class Cox(Loss):
    """Risk sets couple the rows, so a fold is scored by what its rows add to the training loss.

    The targets count each row's events, and `curvatures` holds each link's weighted risk.
    `held_out` includes the training weights.
    """

    sets: RiskSets
    sums: np.ndarray  # scratch [path, quantity, node]; the last path's is for scoring

    def weighted(self, weights: np.ndarray, held_out: np.ndarray) -> Self:
        sums = zeros(len(weights) + 1, N_SUMS, len(self.sets.parents))
        loss, risks = super().weighted(weights, held_out), zeros(len(sums), len(self.sets.rows))
        return loss.replace(held_out=weights + held_out, sums=sums, curvatures=risks)

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        rows, nodes, n_events, parents = self.sets
        for p in range(len(scores)):
            weights, risks, sums, out = self.weights[p], self.curvatures[p], self.sums[p], slopes[p]
            totals[0, p] = _sweep(self.sets, self.targets[0], weights, scores[p], risks, sums)
            _gather(parents, sums[CARRY], sums[HAZARD])
            for i in range(len(out)):
                out[i] = 0.0
            for k in range(len(rows)):
                out[rows[k]] += risks[k] * sums[HAZARD, nodes[k]]
            total = 0.0
            for k in range(n_events):
                out[rows[k]] -= risks[k] * sums[RELIEF, nodes[k]] + weights[rows[k]]
                total += weights[rows[k]]
            totals[2, p] = total

    def score_held_out(self, scores: np.ndarray, totals: np.ndarray) -> None:
        risks, sums = self.curvatures[-1], self.sums[-1]
        for p in range(len(scores) - 1):
            loss = _sweep(self.sets, self.targets[0], self.held_out[p], scores[p], risks, sums)
            totals[1, p] = max(loss - totals[0, p], 0.0)

    def hessian_product(self, change: np.ndarray) -> None:
        rows, nodes, n_events, parents = self.sets
        at_risk, dying, pulls = self.sums[-1, AT_RISK], self.sums[-1, DYING], self.curvatures[-1]
        for p in range(len(change)):
            values, risks, sums = change[p], self.curvatures[p], self.sums[p]
            for node in range(len(parents)):
                at_risk[node] = dying[node] = 0.0
            for k in range(len(rows)):
                pulls[k] = risks[k] * values[rows[k]]
                at_risk[nodes[k]] += pulls[k]
            for k in range(n_events):
                dying[nodes[k]] += pulls[k]
            _spread(parents, sums[CARRY], at_risk)
            for node in range(len(parents)):  # these become the changes in HAZARD and RELIEF
                at_risk[node], dying[node] = (
                    dying[node] * sums[SQUARE_1, node] - at_risk[node] * sums[SQUARE_0, node],
                    dying[node] * sums[SQUARE_2, node] - at_risk[node] * sums[SQUARE_1, node],
                )
            _gather(parents, sums[CARRY], at_risk)
            for i in range(len(values)):
                values[i] = 0.0
            for k in range(len(rows)):
                values[rows[k]] += pulls[k] * sums[HAZARD, nodes[k]] + risks[k] * at_risk[nodes[k]]
            for k in range(n_events):
                values[rows[k]] -= pulls[k] * sums[RELIEF, nodes[k]] + risks[k] * dying[nodes[k]]


@inline
def _spread(parents: np.ndarray, carry: np.ndarray, values: np.ndarray) -> None:
    """Add each node's ancestors to it."""
    for node in range(len(parents)):
        values[node] += carry[node] * values[parents[node]]


@inline
def _gather(parents: np.ndarray, carry: np.ndarray, values: np.ndarray) -> None:
    """Add each node's descendants to it."""
    for node in range(len(parents) - 1, -1, -1):
        values[parents[node]] += carry[node] * values[node]


@inline
def _sweep(
    sets: RiskSets,
    counts: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
    risks: np.ndarray,
    sums: np.ndarray,
) -> float:
    """Fill the risks and the sums, and return the loss."""
    (rows, nodes, n_events, parents), tops, carry, loss = sets, sums[TOP], sums[CARRY], 0.0
    for quantity in range(N_SUMS):
        for node in range(len(parents)):
            sums[quantity, node] = -1e300 if quantity == TOP else 0.0
    for k in range(len(rows)):
        risks[k] = scores[rows[k]] if weights[rows[k]] > 0 else -1e300
        tops[nodes[k]] = max(tops[nodes[k]], risks[k])
    for node in range(len(parents)):
        tops[node] = max(tops[node], tops[parents[node]])
        carry[node] = tops[parents[node]] - tops[node]
    for node in range(len(parents)):
        carry[node] = exp(carry[node]) * (parents[node] != node)
    for k in range(len(rows)):
        risks[k] -= tops[nodes[k]]
    for k in range(n_events):
        node, weight = nodes[k], weights[rows[k]]
        loss -= weight * risks[k]
        sums[MASS, node] += weight
        sums[COUNT, node] += counts[rows[k]] * (weight > 0)
        sums[N_ROWS, node] += weight > 0
    for k in range(len(rows)):
        risks[k] = exp(risks[k])
    for k in range(len(rows)):
        risks[k] *= weights[rows[k]]
        sums[AT_RISK, nodes[k]] += risks[k]
    for k in range(n_events):
        sums[DYING, nodes[k]] += risks[k]
    _spread(parents, carry, sums[AT_RISK])
    for node in range(len(parents)):
        count, mass = sums[COUNT, node], sums[MASS, node]
        n_terms = int(min(count, sums[N_ROWS, node] + MOST_TERMS))
        for term in range(n_terms):
            f, share = (term + 0.5) / n_terms - 0.5 / count, mass / n_terms
            inverse = 1 / (sums[AT_RISK, node] - f * sums[DYING, node])
            loss -= share * log(inverse * mass * (1 - f))
            sums[HAZARD, node] += share * inverse
            sums[RELIEF, node] += share * inverse * f
            sums[SQUARE_0, node] += share * inverse * inverse
            sums[SQUARE_1, node] += share * inverse * inverse * f
            sums[SQUARE_2, node] += share * inverse * inverse * f * f
    return max(loss, 0.0)


class CoxFamily(Family):
    names = ("cox",)
    kind = "times"
    error_name, error_factor = "partial log loss", 1.0
    is_sum_over_rows = has_dispersion = False
    ignores_shifts = True
    converged_at = 1e-3
    first_progress = 5e-3  # the signal is usually weak,
    ridge_advantage = 6.0  # and spread over many features

    def read(self, y: ArrayLike, weights: np.ndarray) -> tuple[Self, np.ndarray, np.ndarray]:
        values = check_survival(y, len(weights))
        if not values[:, EVENT] @ weights:
            raise ValueError(
                "y has no events among the rows with weight, so there is nothing to fit."
            )
        return self, values, weights

    def n_outputs(self, y: np.ndarray) -> int:
        return 1

    def labels(self, y: np.ndarray) -> np.ndarray:
        return y[:, EVENT].astype(int)

    def compared(self, rows: Outcomes) -> list[np.ndarray]:
        events = rows.y[:, EVENT] > 0
        if not (rows.y[:, ENTRY].max() >= rows.y[events, TIME]).any():
            return []
        times, entries, _ = positions(rows.y, rows.strata)
        quantiles = (np.arange(N_SAMPLED) + 0.5) / N_SAMPLED
        weights = rows.shares[events]
        moments = np.quantile(times[events], quantiles, method="inverted_cdf", weights=weights)
        return [np.flatnonzero((times <= moment) & (moment < entries)) for moment in moments]

    def absorb(self, rows: Outcomes) -> Outcomes:
        return rows

    def units(self, rows: Outcomes, centred: bool) -> Units:
        return Units(np.zeros(1), np.ones(1))

    def loss(self, rows: Outcomes, units: Units) -> Cox:
        counts = rows.y[:, [EVENT]] * (1 if rows.counts is None else rows.counts[:, None])
        sets = RiskSets.of(rows.y, rows.strata)
        offset = None if rows.offset is None else rows.offset - rows.shares @ rows.offset
        return Cox.of(counts, offset, sets, np.empty((0, 0, 0)))

    def can_validate(self, rows: Outcomes) -> bool:
        """A fold that holds out no event rewards any model that singles out the trained ones."""
        return bool(
            rows.y[:, EVENT] @ (np.ones(len(rows.y)) if rows.counts is None else rows.counts) > 1
        )


def rounding(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """How far from these values a time is still the same. Time stamps are large but close."""
    return np.minimum(SAME_TIME * values, SAME_TIME * np.ptp(times) + 1e-15 * values)


def check_survival(y: ArrayLike, n_rows: int) -> np.ndarray:
    """[row, field], from a frame or from scikit-survival's structured array."""
    require_target(y)
    fields = list(getattr(getattr(y, "dtype", None), "names", None) or ())
    names = list(getattr(y, "column_names", getattr(y, "columns", fields)))
    own = [name for name in names if name != "entry"]
    if not ({"event", "time"} <= set(own) or (fields and len(own) == 2)):
        raise ValueError(
            'y must be a data frame with the columns "event" and "time", or a structured array '
            "with the event first and the time second. In a plain array they could be confused."
        )
    if len(own) > 2:
        others = [name for name in own if name not in ("event", "time")]
        raise ValueError(f'y may hold only "event", "time" and "entry"; it also has {others}.')
    values, own = (
        np.full((n_rows, 3), -1.0),
        ["event", "time"] if "time" in own and "event" in own else own,
    )
    for k, name in enumerate(own + ["entry"] * ("entry" in names)):
        role = ("event", "time", "entry")[k]
        values[:, k] = check_targets(y[name], n_rows, f"y's {role}")  # type: ignore[index, call-overload]
        if k != EVENT and values[:, k].min() < 0:
            raise ValueError(f"y's {role} must not be negative; got {values[:, k].min():g}.")
    if not np.isin(values[:, EVENT], [0, 1]).all():
        raise ValueError("y's event must be True or 1 for an event, and False or 0 if censored.")
    distinct, places = np.unique(values[:, TIME:], return_inverse=True)
    is_new = np.diff(distinct, prepend=-np.inf) > rounding(distinct, values[:, TIME])
    values[:, TIME:] = distinct[is_new][is_new.cumsum() - 1][places].reshape(n_rows, 2)
    if (late := values[:, ENTRY] >= values[:, TIME]).any():
        raise ValueError(
            f"y's entry must come before its time, but does not in {late.sum()} rows, such as row "
            f"{late.argmax()}. Such a row is never at risk, so drop it."
        )
    return values
