"""One step in time. Columns whose weights are too small to be stiff take it explicitly."""

from typing import NamedTuple

import numpy as np

from ..elementary import exp
from ..jit import Kernel, inline, subroutine
from ..memory import zeros
from . import losses, newton
from .columns import Problem, add_scores
from .link import Link
from .newton import Packed, RowSpace


class State(NamedTuple):
    """A point on the path, [output, column]. The last column is the intercept."""

    theta: np.ndarray
    weights: np.ndarray  # as the scores have them: a change too small to matter waits
    gradient: np.ndarray
    scores: np.ndarray  # [output, row]


class Workspace(NamedTuple):
    packed: Packed
    rows: RowSpace
    every: np.ndarray  # all the columns
    chosen: np.ndarray
    origin: np.ndarray  # θ at the start of the step
    stiffness: np.ndarray  # h · dw/dθ · curvature


def workspace(n_outputs: int, n_columns: int, n_rows: int) -> Workspace:
    wide, long = zeros(9, n_outputs, n_columns + 1), zeros(5, n_outputs, n_rows)
    flat, places = zeros(3, n_columns + 1), np.zeros((2, n_columns + 1), np.uint32)
    packed = Packed._make([*wide[:8], flat[0], flat[1], places[0]])
    rows = RowSpace._make([*long, zeros(2, n_rows)])
    return Workspace(
        packed, rows, np.arange(n_columns, dtype=np.uint32), places[1], wide[8], flat[2]
    )


@inline
def _foresee(
    problem: Problem, link: Link, state: State, work: Workspace, h: float, reach: float
) -> None:
    """Raise each column's stiffness to what it would be after moving `reach` along the gradient."""
    factor = h * link.a * losses.mean_bend(problem, work.rows.slopes)
    for k in range(len(state.theta)):
        origin, gradient, stiffness = work.origin[k], state.gradient[k], work.stiffness
        for j in range(len(work.every)):
            height = max(link.height(origin[j]), link.height(origin[j] - reach * gradient[j]))
            stiffness[j] = max(
                stiffness[j], factor * problem.variances[j] * exp(min(height, 600.0))
            )


@inline
def _choose(work: Workspace, threshold: float) -> int:
    """List the stiff columns, and as many more as keeps the others from being stiff together."""
    stiffness = work.stiffness
    while True:
        left_out = 0.0
        for j in range(len(work.every)):
            left_out += stiffness[j] if stiffness[j] <= threshold else 0.0
        if not left_out > 1:
            break
        threshold *= 0.25
    m = 0
    for j in range(len(work.every)):
        work.chosen[m] = j
        m += stiffness[j] > threshold
    return m


@inline
def _exchange(state: State, work: Workspace, m: int, pack: bool) -> None:
    packed = work.packed
    work.chosen[m] = len(work.every)  # the intercept
    for k in range(len(state.theta)):
        for i in range(m + 1):
            j = work.chosen[i]
            if pack:
                packed.start[k, i], packed.theta[k, i] = work.origin[k, j], state.theta[k, j]
                packed.weights[k, i] = state.weights[k, j]
            else:
                state.theta[k, j], state.weights[k, j] = packed.theta[k, i], packed.weights[k, i]


@subroutine
def _full_gradient(problem: Problem, state: State, work: Workspace) -> None:
    for k in range(len(state.theta)):
        newton.gradient(
            problem, work.every, work.rows.slopes[k], work.rows.spare[0], state.gradient[k]
        )


@Kernel
def advance(
    problem: Problem,
    link: Link,
    state: State,
    work: Workspace,
    h: float,
    tolerance: float,
    push: np.ndarray,
) -> float:
    """Move the state on by time h, and return the training loss. h = 0 only sets the gradient.

    `push`, unless it is empty, is added to the θ that the step starts from.
    """
    packed, rows, stiffness, d = work.packed, work.rows, work.stiffness, len(work.every)
    loss = losses.evaluate(problem, state.scores, rows.slopes, rows.spare)
    if h == 0:
        _full_gradient(problem, state, work)
        return loss
    for k in range(len(state.theta)):
        for j in range(d):
            work.origin[k, j], stiffness[j] = state.theta[k, j], 0.0
        for j in range(push.shape[1]):
            work.origin[k, j] += push[k, j]
    m = 0
    for attempt in range(5):
        _foresee(problem, link, state, work, h, h if attempt else 1.1 * h)
        if attempt:  # the solution has changed the gradient: has a column left out become stiff?
            left_out = 0.0
            for i in range(m):
                stiffness[work.chosen[i]] = np.inf
            for j in range(d):
                left_out += stiffness[j] if stiffness[j] < np.inf else 0.0
            if left_out < 3 or attempt == 4:
                break
        m = _choose(work, 5 * tolerance**2)
        chosen = work.chosen[:m]
        _exchange(state, work, m, True)
        for k in range(len(state.theta)):
            newton.gradient(problem, chosen, rows.slopes[k], rows.spare[0], packed.residual[k])
        loss = newton.solve(problem, link, chosen, h, tolerance, loss, state.scores, packed, rows)
        _exchange(state, work, m, False)
        if m == d:
            return loss
        _full_gradient(problem, state, work)

    slack = (0.02 * tolerance) ** 2 * loss / d
    for k in range(len(state.theta)):
        theta, weights, gradient = state.theta[k], state.weights[k], state.gradient[k]
        wanted = packed.changes
        for j in range(d):
            moved = work.origin[k, j] - h * gradient[j] if stiffness[j] < 3 else theta[j]
            theta[j] = moved
            wanted[j] = link.a * link.shape_at(moved)[0]
        newton.catch_up(problem, work.every, weights, wanted, slack, packed, state.scores[k])
    return losses.evaluate(problem, state.scores, rows.slopes, rows.spare)


@Kernel
def refit(
    problem: Problem, link: Link, state: State, work: Workspace, m: int, h: float, tolerance: float
) -> None:
    """One step in which only the first m of `work.chosen` move."""
    packed, rows, chosen = work.packed, work.rows, work.chosen[:m]
    loss = losses.evaluate(problem, state.scores, rows.slopes, rows.spare)
    _exchange(state, work, m, True)
    for k in range(len(state.theta)):
        newton.gradient(problem, chosen, rows.slopes[k], rows.spare[0], packed.residual[k])
    newton.solve(problem, link, chosen, h, tolerance, loss, state.scores, packed, rows)
    _exchange(state, work, m, False)


@Kernel
def add_weights(
    problem: Problem, chosen: np.ndarray, weights: np.ndarray, scores: np.ndarray, rows: RowSpace
) -> float:
    """Add the chosen columns' and the intercept's share to the scores; return the loss."""
    for k in range(len(scores)):
        add_scores(problem, chosen, weights[k], scores[k])
    return losses.evaluate(problem, scores, rows.new_slopes, rows.spare)
