"""Concordance and survival curves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._jit.compiler import Kernel


@dataclass(frozen=True, eq=False)
class StepFunction:
    """A curve that is `y[i]` from time `x[i]` on, and `first` before. Call it with times."""

    x: np.ndarray
    y: np.ndarray
    first: float

    def __call__(self, times: ArrayLike) -> np.ndarray:
        return np.append(self.first, self.y)[np.searchsorted(self.x, times, "right")]


def log_baseline_hazard(
    events: np.ndarray, places: np.ndarray, scores: np.ndarray, weights: np.ndarray, n_times: int
) -> np.ndarray:
    """Breslow's cumulative hazard at a score of 0. `places` number the rows' times."""
    top = scores.max()
    risks = np.bincount(places, weights * np.exp(scores - top), n_times)[::-1].cumsum()[::-1]
    hazards = np.bincount(places, weights * events, n_times) / (risks + 1e-300)
    with np.errstate(divide="ignore"):
        return np.log(hazards.cumsum()) - top


@Kernel
def _count_pairs(
    events: np.ndarray,
    ends: np.ndarray,
    ranks: np.ndarray,
    weights: np.ndarray,
    tree: np.ndarray,
    out: np.ndarray,
) -> None:
    """Rows come latest first, in runs that cannot be compared. `tree`: a Fenwick tree of ranks."""
    outlived = 0.0
    for run in range(len(ends) - 1):
        for i in range(ends[run], ends[run + 1] if events[ends[run]] else 0):
            for node in (ranks[i] - 1, ranks[i]):  # the mean of both counts a tie as a half
                while node > 0:
                    out[0] += weights[i] * tree[node] / 2
                    node -= node & -node
            out[1] += weights[i] * outlived
        for i in range(ends[run], ends[run + 1]):
            node, outlived = ranks[i], outlived + weights[i]
            while node < len(tree):
                tree[node] += weights[i]
                node += node & -node


def concordance(
    events: np.ndarray,
    times: np.ndarray,
    risks: np.ndarray,
    weights: np.ndarray,
    strata: np.ndarray,
) -> float:
    """Harrell's, over the pairs within a stratum. A row censored at an event's time outlives it."""
    counts = np.zeros(2)
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        rows = rows[np.lexsort([events[rows], -times[rows]])]
        ends = np.flatnonzero(
            np.r_[True, (np.diff(times[rows]) != 0) | np.diff(events[rows]), True]
        )
        ranks = np.unique(risks[rows], return_inverse=True)[1] + 1
        _count_pairs(events[rows], ends, ranks, weights[rows], np.zeros(len(rows) + 1), counts)
    if not counts[1]:
        raise ValueError("y has no event that another row outlives, so concordance is undefined.")
    return float(counts[0] / counts[1])
