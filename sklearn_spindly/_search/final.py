"""From what a search chose to the fit of the named loss on all the rows."""

import numpy as np

from .._data.dataset import Dataset
from .._data.scaling import Scaling
from .._families import Outcomes
from .._jit.memory import padded
from .._reduce.design import Design, Target
from .._reduce.plan import SPARSE_BELOW
from .._solver.flow import Flow, Problem
from .._solver.matrices import Columns, callable_form
from .._solver.mirrors.signed import Signed
from .search import Choice


def with_all_rows(choice: Choice, data: Dataset, rows: Outcomes) -> np.ndarray:
    """The weights under the penalty that the search chose, on rows that it did not all see.

    Near the chosen weights, stopping the flow at time t acts like a ridge penalty, on each column
    of 1 / (t dw/dθ). Its centre is put where it makes those weights the best for the searched rows.
    """
    searched, trace = choice.target, choice.traces[choice.chosen]
    weights, table, time = choice.weights[-1:], searched.table, trace.times[trace.best]
    if not time:
        return weights[0]
    posed, scaling = table.pose(trace.init_scale, rotated=False), searched.design.scaling
    everywhere = table.to_basis(weights.repeat(len(choice.weights), axis=0))
    gradient = table.from_basis(Flow.at(posed.problem, posed.mirror, everywhere).gradient[-1:])
    roots = np.sqrt(np.hypot(posed.mirror.a * (not choice.lengths), weights).max(axis=1))
    roots = np.where(np.arange(roots.size) < scaling.n_free, 1.0, roots) + np.zeros(weights.shape)

    design = Design(data, rows.shares, searched.design.settings, scaling=scaling)
    [whole] = design.targets(searched.family, [rows], not table.is_exact, searched.units)
    table, nats_per_loss = whole.table, choice.evidence.nats_per_loss(trace.pooled[trace.best])
    while True:
        problem, factors = table.pose(1.0, rotated=False).problem, table.to_basis(roots)[0, 0]
        matrix, variances = Scaled(problem.matrix, factors), problem.variances * factors**2
        flow = Flow(problem._replace(matrix=matrix, variances=variances), Signed(1.0, True))
        start, pull = table.to_basis(weights / (roots + 1e-300)), table.to_basis(gradient * roots)
        flow.refit(start, pull[0], np.flatnonzero(factors), time)
        found = table.from_basis(flow.weights[0] * factors)
        if (better := table.refined(found, nats_per_loss)) is None:
            return found
        table = better


class Scaled:
    """A matrix with each column times a factor."""

    def __init__(self, matrix: Columns, factors: np.ndarray) -> None:
        self._matrix, self._factors = callable_form(matrix), factors

    def multiply(self, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
        self._matrix.multiply(chosen, padded(packed[:, : len(chosen)] * self._factors[chosen]), out)

    def correlate(self, chosen: np.ndarray, vectors: np.ndarray, packed: np.ndarray) -> None:
        self._matrix.correlate(chosen, vectors, packed)
        packed[:, : len(chosen)] *= self._factors[chosen]


def balance(
    target: Target, data: Dataset, rows: Outcomes, coef: np.ndarray, intercept: np.ndarray
) -> None:
    """Refit the intercept and the columns that are always included, in place, on the rows."""
    roles, shares, (origin, scale, _) = data.columns.take(data.used), rows.shares, target.units
    free, first = np.flatnonzero(roles.free), target.design.scaling.fit_intercept
    X = data.X.loaded(free)
    scaling = Scaling(X.statistics(shares), roles.take(free), bool(first), True)
    if not scaling.n_free:
        return
    columns, weights = free[scaling.columns], np.zeros((1, len(coef), scaling.n_free))
    weights[..., first:] = coef[:, columns] / (scaling.factors * scale[:, None])
    intercept += coef[:, columns] @ scaling.means
    coef[:, columns] = 0

    fixed = data.X.scores(coef[None], np.zeros((len(shares), 1), int))[:, 0] + intercept
    loss = target.loss if data is target.design.data else target.family.loss(rows, target.units)
    loss = loss.replace(offset=((fixed - origin) / scale).T + loss.starting_scores(1))
    is_sparse = scaling.counts.sum() < SPARSE_BELOW * len(shares) * len(columns)
    matrix, loss = X.for_solver(scaling, is_sparse, 1), loss.weighted(*[padded(shares[None])] * 2)
    shape = scaling.variances, scaling.n_free, 1, False, scaling.signs
    flow = Flow.at(Problem(matrix.for_solver(), loss, *shape), Signed(1.0, True), weights)
    coef[:, columns], change = scaling.in_user_units(flow.weights[0], target.units)
    intercept += change - origin
    if target.family.kind == "classes" and len(coef) > 1:  # softmax leaves their sums to rounding
        intercept -= intercept.mean()
        unbound = columns[roles.signs[columns] == 0]
        coef[:, unbound] -= coef[:, unbound].mean(axis=0)
