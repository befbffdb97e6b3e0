"""The few directions in which many columns move together.

A step with one rate for each column must stay small enough for those directions, and so hardly
learns the others. Here they are taken out of the row, and get a rate of their own. They are found
one after another, by the incremental principal components of Weng, Zhang and Hwang (2003).
"""

import math
from typing import NamedTuple

import numpy as np

from ..._jit.compiler import compiled, subroutine
from ..._jit.elementary import clip
from ..._jit.intrinsics import pinned
from ..._jit.rows import Row, add_scaled, as_row, dot, squared_norm
from ..model import Fields, Model, Record
from ..scales import reach
from ..tuning import FEWEST_COMMON, LEAST_LEFT, RECENCY, STANDS_OUT
from .columns import COUNT, TINY, is_common
from .gather import Gathered, InPlace

FACTOR = Fields(saved=("count", "variance"), scratch=("score", "inverse_length"))
FACTORS = Fields(
    saved=("n_used", "left"),  # the share of a column's variance that they leave
    scratch=(
        "n_in_row",
        "n_following",
        "n_common",
    ),  # that are taken out of the present row, and learn from it
)
REST, CENTRE, INVERSE_SCALE, BEFORE = range(4)  # in the scratch


@compiled
class Factors(NamedTuple):
    """Of the common columns, in standard units. The first that is not used is on trial."""

    records: np.ndarray
    summary: np.ndarray
    loadings: np.ndarray  # [1 + factor, column]; first the share of each column that they explain
    access: InPlace | Gathered
    scratch: np.ndarray
    window: float

    def spread_left(self) -> float:
        summary = self.summary[0]
        return math.sqrt(clip(summary.left, 1e-9, 1.0)) if summary.n_used else 1.0

    def look_at(self, model: Model, row: Row, centres: np.ndarray, inverses: np.ndarray) -> None:
        """Write centres and scales under which the row is what the factors leave of it."""
        summary, tally = self.summary[0], model.tally
        summary.n_in_row = summary.n_following = 0
        if len(self.records) and tally.rows > 2 and (tally.epoch == 0 or summary.n_used):
            counts, n_common, n_before = model.planes[COUNT], 0, 0
            for j in range(len(row.values)):
                n_common += is_common(counts[j], tally.rows)
                n_before += is_common(counts[j], tally.rows - 1)
            if n_before > n_common:
                _drop_rare(self, counts[: len(row.values)], tally.rows)
            summary.n_common = n_common
            if n_common >= FEWEST_COMMON:
                _take_out(self, model, row, centres, inverses)

    def own_stiffness(self) -> float:
        """How far the factors' own steps move the row's score, at a unit rate."""
        total = 0.0
        for i in range(int(self.summary[0].n_in_row)):
            total += self.records[i].score * self.newton_rate(i)
        return total

    def newton_rate(self, i: int) -> float:
        factor = self.records[i]
        seen = min(factor.count, self.window) * factor.variance
        return factor.score / (seen + factor.score**2 + TINY)


@subroutine
def _drop_rare(factors: Factors, counts: np.ndarray, rows: float) -> None:
    """A sparse row brings a column along for the last time when it stops being common."""
    n_loaded = 1 + min(int(factors.summary[0].n_used) + 1, len(factors.records))
    factors.access.fetch(factors.loadings, n_loaded)
    loadings = factors.access.fetched(factors.loadings)[0]
    for i in range(n_loaded):
        for j in range(len(counts)):
            loadings[i, j] *= is_common(counts[j], rows)
    factors.access.store(factors.loadings, n_loaded)


@subroutine
def _take_out(
    factors: Factors, model: Model, row: Row, centres: np.ndarray, inverses: np.ndarray
) -> None:
    x, counts, rows, summary = row.values, model.planes[COUNT], model.tally.rows, factors.summary[0]
    rest, n_used = factors.scratch[REST, : len(x)], int(summary.n_used)
    for j in range(len(x)):
        rest[j] = (x[j] - centres[j]) * inverses[j] if is_common(counts[j], rows) else 0.0
    if model.tally.epoch == 0 and 0 < squared_norm(as_row(rest)) <= reach(rows) * summary.n_common:
        summary.n_following = min(n_used + 1, len(factors.records))
    summary.n_in_row = n_used
    factors.access.fetch(factors.loadings, 1 + int(max(n_used, summary.n_following)))
    loadings = factors.access.fetched(factors.loadings)[0]
    for i in range(n_used):
        factor, own = factors.records[i], as_row(loadings[1 + i, : len(x)])
        _project(factor, own, rest)
        add_scaled(rest, own, -factor.score * factor.inverse_length)
    own_centres, own_inverses = factors.scratch[CENTRE], factors.scratch[INVERSE_SCALE]
    explained, least = loadings[0], pinned(LEAST_LEFT * factors.spread_left() ** 2)
    share = pinned(_share(factors.records[0], factors.window) if summary.n_following else 0.0)
    for j in range(len(x) if n_used else 0):
        takes_part = is_common(counts[j], rows) & (inverses[j] > 0)
        own_centres[j] = x[j] - rest[j] / inverses[j] if takes_part else centres[j]
        left = max(1 - explained[j], least) if takes_part else 1.0
        explained[j] += share * (1 - rest[j] ** 2 - explained[j]) if takes_part else 0.0
        own_inverses[j] = inverses[j] / np.sqrt(left)


@subroutine
def _project(factor: Record, loadings: Row, values: np.ndarray) -> None:
    factor.inverse_length = 1 / math.sqrt(squared_norm(loadings) + 1e-200)
    factor.score = dot(values, loadings) * factor.inverse_length


@subroutine
def put_in(
    factors: Factors, weights: np.ndarray, centres: np.ndarray, inverses: np.ndarray, step: float
) -> float:
    """Replace what the weights have done along each factor by that factor's own step.

    Returns the change of the score at the centres.
    """
    changes, drift = factors.scratch[BEFORE, : len(weights)], 0.0
    loadings = factors.access.fetched(factors.loadings)[0]
    for j in range(len(weights)):
        changes[j], weights[j] = (weights[j] - changes[j]) / (inverses[j] + TINY), changes[j]
    for i in range(int(factors.summary[0].n_in_row) - 1, -1, -1):
        own, inverse = as_row(loadings[1 + i, : len(weights)]), factors.records[i].inverse_length
        missing = step * factors.newton_rate(i) - dot(changes, own) * inverse
        add_scaled(changes, own, missing * inverse)
    for j in range(len(weights)):
        weights[j] += changes[j] * inverses[j]
        drift += changes[j] * inverses[j] * centres[j]
    return drift


@subroutine
def follow(factors: Factors, model: Model, width: int) -> None:
    """Learn from the row, while putting it together again from the last factor to the first."""
    summary, rest = factors.summary[0], factors.scratch[REST, :width]
    loadings, size = factors.access.fetched(factors.loadings)[0], summary.n_common
    square = squared_norm(as_row(rest)) / size
    summary.left += (square - summary.left) * _share(factors.records[0], factors.window)
    for i in range(int(summary.n_following) - 1, -1, -1):
        factor, own = factors.records[i], loadings[1 + i, :width]
        if i < summary.n_in_row:
            add_scaled(rest, as_row(own), factor.score * factor.inverse_length)
        else:
            _project(factor, as_row(own), rest)
        share = pinned(_share(factor, factors.window))
        pull = pinned(share * factor.score if factor.count else math.sqrt(square))
        for j in range(width):
            own[j] += pull * rest[j] - share * own[j]
        factor.count += 1
        factor.variance += share * (factor.score**2 - factor.variance)
        # Rows that are centred at the mean of a few are alike for that reason alone.
        chance = STANDS_OUT * (1 + size / model.tally.steps**2) * max(summary.left, 1e-9)
        summary.n_used += i == summary.n_used and factor.variance > chance and size > 2 * i + 2
    factors.access.store(factors.loadings, 1 + int(summary.n_following))


@subroutine
def _share(factor: Record, window: float) -> float:
    return RECENCY / (min(factor.count, window) + RECENCY)
