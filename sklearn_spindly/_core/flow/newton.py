"""The implicit equation θ = θ₀ - h ∇L(w(θ)) on a working set of columns.

Its solution minimises a convex function of w: the loss plus the Bregman distance from w₀ over h.
Newton's direction comes from conjugate gradients. Each θ then follows its own exact curve in
place of the tangent, which lets a weight grow or vanish by many orders in one iteration.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit import inline, pinned, subroutine
from . import losses
from .columns import Problem, add_scores, pull_back
from .link import Link

MAX_NEWTON = 12
MAX_CG = 60


class Packed(NamedTuple):
    """Scratch for the working set, [output, place]. The intercept follows the columns."""

    start: np.ndarray  # θ₀
    theta: np.ndarray
    weights: np.ndarray
    compliance: np.ndarray  # 1 / (h dw/dθ)
    residual: np.ndarray
    step: np.ndarray
    direction: np.ndarray  # after conjugate gradients: the trial θ
    product: np.ndarray  # after conjugate gradients: the trial weights
    diagonal: np.ndarray  # [place], the loss's curvature
    changes: np.ndarray  # [place]
    changed: np.ndarray  # [place], columns


class RowSpace(NamedTuple):
    """Scratch, [output, row]."""

    slopes: np.ndarray
    new_slopes: np.ndarray
    moved: np.ndarray  # the scores' change under the Newton step
    trial: np.ndarray
    bent: np.ndarray
    spare: np.ndarray


@subroutine
def gradient(problem: Problem, chosen: Any, slopes: Any, spare: Any, out: Any) -> None:
    for i in range(len(slopes)):
        spare[i] = problem.weights[i] * slopes[i]
    pull_back(problem, chosen, spare, out)


@subroutine
def catch_up(
    problem: Problem, chosen: Any, held: Any, wanted: Any, slack: float, packed: Packed, scores: Any
) -> int:
    """Move to the wanted weights where that matters to the scores; return how many moved.

    Leaving the others as they are makes the product cost only the columns that count.
    `wanted` may be `packed.changes`, which is overwritten no faster than it is read.
    """
    count = 0
    for i in range(len(chosen)):
        change = wanted[i] - held[i]
        if change * change * problem.variances[chosen[i]] > slack:
            packed.changes[count], packed.changed[count], held[i] = change, chosen[i], wanted[i]
            count += 1
    packed.changes[count] = 0.0
    add_scores(problem, packed.changed[:count], packed.changes, scores)
    return count


@inline
def _conjugate_gradients(
    problem: Problem, chosen: Any, packed: Packed, rows: RowSpace, tolerance: float
) -> None:
    """Solve (compliance + Hessian) step = residual, preconditioned by the diagonal."""
    (n_outputs, n), size = rows.moved.shape, len(chosen) + 1
    first = previous = 0.0
    for iteration in range(MAX_CG):
        norm = 0.0
        for k in range(n_outputs):
            residual, scaled, compliance = (
                packed.residual[k],
                packed.product[k],
                packed.compliance[k],
            )
            for i in range(size):
                scaled[i] = residual[i] / (compliance[i] + packed.diagonal[i])
                norm += scaled[i] * residual[i]
        if iteration == 0:
            first = norm
        if not norm > tolerance**2 * first + 1e-40:
            return
        memory, previous = norm / previous if iteration else 0.0, norm
        for k in range(n_outputs):
            direction, scaled = packed.direction[k], packed.product[k]
            for i in range(size):
                direction[i] = scaled[i] + memory * direction[i]
            for i in range(n):
                rows.trial[k, i] = 0.0
            add_scores(problem, chosen, direction, rows.trial[k])
        losses.bend(problem, rows.slopes, rows.trial, rows.bent, rows.spare)
        curvature = 0.0
        for k in range(n_outputs):
            direction, product, compliance = (
                packed.direction[k],
                packed.product[k],
                packed.compliance[k],
            )
            pull_back(problem, chosen, rows.bent[k], product)
            for i in range(size):
                product[i] += compliance[i] * direction[i]
                curvature += product[i] * direction[i]
        if not curvature > 0:
            return
        length = norm / curvature
        for k in range(n_outputs):
            step, residual = packed.step[k], packed.residual[k]
            direction, product = packed.direction[k], packed.product[k]
            for i in range(size):
                step[i] += length * direction[i]
                residual[i] -= length * product[i]
            for i in range(n):
                rows.moved[k, i] += length * rows.trial[k, i]


@inline
def _linearise(link: Link, m: int, h: float, packed: Packed, rows: RowSpace) -> float:
    """Turn the gradient in `residual` into Newton's system; return the Bregman term."""
    total, per_h = 0.0, pinned(1 / h)
    for k in range(len(rows.moved)):
        theta, start, residual = packed.theta[k], packed.start[k], packed.residual[k]
        compliance, step, direction = packed.compliance[k], packed.step[k], packed.direction[k]
        for i in range(m):
            value, slope = link.shape_at(theta[i])
            compliance[i] = 1 / (h * link.a * slope + 1e-200)
            residual[i] = (start[i] - theta[i]) * per_h - residual[i]
            step[i] = direction[i] = 0.0
            total += value * (theta[i] - start[i]) - link.potential(value, slope)
        residual[m], step[m], direction[m] = -residual[m], 0.0, 0.0
        compliance[m] = 1e-8 * packed.diagonal[m]  # softmax leaves the intercepts' sum free
        for i in range(rows.moved.shape[1]):
            rows.moved[k, i] = 0.0
    return total * link.a / h


@inline
def _try_step(
    problem: Problem,
    link: Link,
    chosen: Any,
    h: float,
    length: float,
    slack: float,
    scores: Any,
    packed: Packed,
    rows: RowSpace,
) -> float:
    """Fill the trial θ, weights and scores; return the Bregman term there."""
    m, total = len(chosen), 0.0
    for k in range(len(scores)):
        theta, start, weights = packed.theta[k], packed.start[k], packed.weights[k]
        step, residual, compliance = packed.step[k], packed.residual[k], packed.compliance[k]
        new_theta, new_weights, wanted = packed.direction[k], packed.product[k], packed.changes
        for i in range(m):
            own = h * packed.diagonal[i]
            tangent = theta[i] + length * h * (step[i] * compliance[i] + residual[i])
            target = tangent + own * (weights[i] + length * step[i])
            new_theta[i] = link.settle(target, own * link.a + 1e-250)
        for i in range(m):
            value, slope = link.shape_at(new_theta[i])
            wanted[i] = link.a * value
            total += value * (new_theta[i] - start[i]) - link.potential(value, slope)
        for i in range(m + 1):
            new_weights[i] = weights[i] + length * step[i]
        for i in range(scores.shape[1]):
            rows.trial[k, i] = scores[k, i] + length * rows.moved[k, i]
        catch_up(problem, chosen, new_weights, wanted, slack, packed, rows.trial[k])
    return total * link.a / h


@inline
def _surprise(problem: Problem, rows: RowSpace) -> tuple[float, float]:
    """How far the new slopes are from what the linear model foresaw, and their own size."""
    losses.bend(problem, rows.slopes, rows.moved, rows.bent, rows.spare)
    error = size = 0.0
    for k in range(len(rows.moved)):
        for i in range(rows.moved.shape[1]):
            weight, slope = problem.weights[i], rows.new_slopes[k, i]
            error += (weight * (slope - rows.slopes[k, i]) - rows.bent[k, i]) ** 2 / (
                weight + 1e-100
            )
            size += weight * slope * slope
    return error, size


@subroutine
def solve(
    problem: Problem,
    link: Link,
    chosen: np.ndarray,
    h: float,
    tolerance: float,
    loss: float,
    scores: np.ndarray,
    packed: Packed,
    rows: RowSpace,
) -> float:
    """Update the packed θ and weights, the scores and the slopes; return the loss.

    On entry `packed.residual` holds the gradient. No iteration raises the convex objective.
    """
    m, (n_outputs, n) = len(chosen), scores.shape
    for _ in range(MAX_NEWTON):
        curvature = losses.mean_bend(problem, rows.slopes)
        for i in range(m):
            packed.diagonal[i] = curvature * problem.variances[chosen[i]]
        packed.diagonal[m] = curvature
        objective = loss + _linearise(link, m, h, packed, rows)
        _conjugate_gradients(problem, chosen, packed, rows, tolerance)

        length, slack = 1.0, (0.02 * tolerance) ** 2 * loss / (m + 1)
        while True:
            distance = _try_step(problem, link, chosen, h, length, slack, scores, packed, rows)
            new_loss = losses.evaluate(problem, rows.trial, rows.new_slopes, rows.spare)
            if new_loss + distance <= objective + 0.1 * tolerance**2 * loss:
                break
            length *= 0.4
            if length < 1e-3:
                return loss

        error, size = _surprise(problem, rows)
        loss = new_loss
        for k in range(n_outputs):
            for i in range(m + 1):
                packed.theta[k, i], packed.weights[k, i] = (
                    packed.direction[k, i],
                    packed.product[k, i],
                )
            for i in range(n):
                scores[k, i], rows.slopes[k, i] = rows.trial[k, i], rows.new_slopes[k, i]
        if length == 1 and math.sqrt(error) <= tolerance * math.sqrt(size):
            break
        for k in range(n_outputs):
            gradient(problem, chosen, rows.slopes[k], rows.spare[0], packed.residual[k])
    return loss
