"""Concordance and survival curves."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._jit.compiler import Kernel
from .cox import AT_RISK, DYING, MASS, RELIEF, TOP, CoxFamily, rounding
from .family import Outcomes
from .risk_sets import EVENT, TIME, positions

REMOVE, ADD_CENSORED, COMPARE, ADD_EVENT = range(4)  # in this order, at one time


def count_until(known: np.ndarray, times: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """How many of the known times have come by each of these, and which of these are missing."""
    values = np.asarray(times, float)
    if (values > known[-1] + rounding(known[-1:], known)).any():
        raise ValueError(
            f"times must be within [0; {known[-1]:g}], where the follow-up ends; got "
            f"{np.nanmax(values):g}."
        )
    return np.searchsorted(known, values + rounding(values, known), "right"), np.isnan(values)


@dataclass(frozen=True, eq=False)
class StepFunction:
    """A curve that is `y[i]` from time `x[i]` on, and `first` before. Call it with times."""

    x: np.ndarray
    y: np.ndarray
    first: float

    @property
    def domain(self) -> tuple[float, float]:
        return 0.0, float(self.x[-1])

    def __call__(self, times: ArrayLike) -> np.ndarray:
        counts, missing = count_until(self.x, times)
        return np.where(missing, np.nan, np.append(self.first, self.y)[counts])[()]


class Baseline(NamedTuple):
    """The cumulative hazard at a score of 0 after each moment, with Efron's rule for ties."""

    keys: np.ndarray  # rising: the stratum times the number of times, plus the time's place
    log_hazards: np.ndarray

    @classmethod
    def of(cls, rows: Outcomes, scores: np.ndarray, times: np.ndarray) -> "Baseline":
        """`scores` include the offsets, and `times` are the distinct ones."""
        family, rows = CoxFamily("cox"), rows._replace(offset=None)
        loss = family.loss(rows, family.units(rows, True)).evaluated(scores[None], rows.shares)[0]
        events, nodes = (each[: loss.sets.n_events] for each in loss.sets[:2])
        strata = 0 if rows.strata is None else rows.strata[events]
        places = strata * len(times) + np.searchsorted(times, rows.y[events, TIME])
        keys, firsts = np.unique(places, return_index=True)
        sums, owners, reach = loss.sums[0][:, nodes[firsts]], keys // len(times), 1
        logs = np.log((sums[MASS] + sums[DYING] * sums[RELIEF]) / sums[AT_RISK]) - sums[TOP]
        while (same := owners[reach:] == owners[:-reach]).any():  # sums within strata, by doubling
            logs[reach:] = np.logaddexp(logs[reach:], np.where(same, logs[:-reach], -np.inf))
            reach *= 2
        return cls(keys, logs)

    def at(self, strata: np.ndarray, counts: np.ndarray, n_times: int) -> np.ndarray:
        """[row, time]: the log hazards once `counts` of the distinct times have come."""
        distinct, places = np.unique(strata, return_inverse=True)
        starts = distinct[:, None] * n_times
        first, last = (np.searchsorted(self.keys, each) for each in (starts, starts + counts))
        return np.where(last > first, self.log_hazards[last - 1], -np.inf)[places]


@Kernel
def _count_pairs(
    actions: np.ndarray, ranks: np.ndarray, weights: np.ndarray, tree: np.ndarray, out: np.ndarray
) -> None:
    """`tree` is a Fenwick tree of the ranks of the rows that outlive the present time."""
    outlived, count = 0.0, 0
    for i in range(len(actions)):
        if actions[i] == COMPARE:
            for node in (ranks[i] - 1, ranks[i]):  # the mean of both counts a tie as a half
                while node > 0 and count:
                    out[0] += weights[i] * tree[node] / 2
                    node -= node & -node
            out[1] += weights[i] * outlived * (count > 0)
        else:
            node, sign = ranks[i], -1 if actions[i] == REMOVE else 1
            outlived, count = outlived + sign * weights[i], count + sign
            while node < len(tree):
                tree[node] += sign * weights[i]
                node += node & -node


def concordance(
    y: np.ndarray, risks: np.ndarray, weights: np.ndarray, strata: np.ndarray | None
) -> float:
    """Harrell's: each event against the rows of its stratum that are at risk and outlive it."""
    (times, entries, _), events, every = positions(y, strata), y[:, EVENT] > 0, np.arange(len(y))
    rows = np.r_[every, every, every[events]]
    adding = np.where(events, ADD_EVENT, ADD_CENSORED)
    actions = np.r_[adding, np.full(len(y), REMOVE), np.full(events.sum(), COMPARE)]
    order = np.lexsort([actions, np.r_[times, entries, times[events]]])
    ranks, rows = np.unique(risks, return_inverse=True)[1] + 1, rows[order]
    counts, tree = np.zeros(2), np.zeros(len(y) + 1)
    _count_pairs(actions[order], ranks[rows], weights[rows], tree, counts)
    if not counts[1] > 0:
        raise ValueError("y has no event that another row outlives, so concordance is undefined.")
    return float(counts[0] / counts[1])
