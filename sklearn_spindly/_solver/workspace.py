"""The state of some paths, and the loops over it that a step is made of.

A step solves θ = start - h ∇L(w(θ)) on a *working set* of m columns, whose numbers are packed side
by side. The free columns come first; their θ is their weight, and nothing holds them back.

A weight has the sign of its θ under every mirror. So a column with a required sign stops at θ = 0,
and Newton's method leaves it there for as long as the gradient points outwards.
"""

from typing import NamedTuple

import numpy as np

from .._jit.compiler import Struct
from .._jit.intrinsics import pinned
from .._jit.memory import zeros
from .loss import CURVATURE, LOSS
from .tuning import ALL_FROM, LEFT_OUT, NEWTON_SLACK, SETTLED

BARRED = 1e200  # the inverse mobility of a weight that may not move
NORM, GOAL, PROMISE, OBJECTIVE, LENGTH = range(5)  # in `progress`


class Packed(NamedTuple):
    """[vector, place]"""

    start: np.ndarray
    theta: np.ndarray
    weights: np.ndarray  # as the scores have them
    inverse_mobility: np.ndarray  # 1 / (h dw/dθ)
    residual: np.ndarray
    step: np.ndarray
    direction: np.ndarray
    product: np.ndarray  # of the last multiplication, or for the next
    variances: np.ndarray  # [place]
    barred: np.ndarray  # [path, place]; empty if all may move


def new_packed(n_vectors: int, capacity: int) -> Packed:
    arrays = zeros(8, n_vectors, capacity)
    return Packed._make([*arrays, zeros(capacity), np.empty((0, 0), bool)])


class Workspace(Struct):
    theta: np.ndarray  # [vector, column]
    weights: np.ndarray  # as the scores have them: a change too small to matter waits
    gradient: np.ndarray
    variances: np.ndarray  # [column]
    signs: np.ndarray  # 1, -1, or 0 for either; empty if no column has one
    every: np.ndarray  # the columns' numbers
    mobilities: np.ndarray
    listed: np.ndarray  # whether in the working set
    chosen: np.ndarray  # [place]
    scores: np.ndarray  # [vector, row]
    slopes: np.ndarray
    change: np.ndarray  # in the scores, and then in the slopes
    totals: np.ndarray  # as the loss writes them
    progress: np.ndarray  # [quantity, path]
    distances: np.ndarray  # [vector]
    curvatures: np.ndarray  # [vector], the mean ones of the present Newton system
    packed: Packed
    n_free: int
    n_outputs: int

    def stiffness(self, h: float) -> float:
        """The factor that makes a mobility times a variance into a stiffness."""
        largest = 0.0
        for v in range(len(self.theta)):
            largest = max(largest, self.totals[CURVATURE, v])
        return h * largest

    def left_out(self, h: float, threshold: float) -> float:
        """The total stiffness of the columns that are not listed, and not above the threshold."""
        factor, total = self.stiffness(h), 0.0
        for j in range(len(self.listed)):
            stiffness = factor * self.mobilities[j] * self.variances[j]
            total += 0.0 if self.listed[j] | (stiffness > threshold) else stiffness
        return total

    def choose(self, h: float, threshold: float) -> int:
        """List the stiff columns, and as many more as keeps the rest from being stiff together."""
        while self.left_out(h, threshold) > LEFT_OUT:
            threshold *= 0.25
        factor, m = self.stiffness(h), 0
        for j in range(len(self.listed)):
            self.listed[j] |= factor * self.mobilities[j] * self.variances[j] > threshold
            self.chosen[m] = j
            m += self.listed[j]
        if m > ALL_FROM * len(self.listed):
            for j in range(len(self.listed)):
                self.chosen[j], self.listed[j], m = j, True, j + 1
        return m

    def drift(self, h: float, slack: float) -> int:
        """Step the unlisted columns explicitly, and choose those whose weights can matter."""
        for v in range(len(self.theta)):
            theta, gradient = self.theta[v], self.gradient[v]
            for j in range(len(theta)):
                theta[j] -= 0.0 if self.listed[j] else h * gradient[j]
            for j in range(len(self.signs)):
                theta[j] = 0.0 if self.signs[j] * theta[j] < 0 else theta[j]
        m = self.n_free
        for j in range(m, len(self.listed)):
            self.chosen[m] = j
            m += (not self.listed[j]) & (self.mobilities[j] ** 2 * self.variances[j] > slack)
            self.listed[j] = False
        return m

    def pack(self, m: int, start: np.ndarray) -> None:
        packed, chosen = self.packed, self.chosen
        for i in range(m):
            packed.variances[i] = self.variances[chosen[i]]
        for v in range(len(self.theta)):
            for i in range(m):
                j = chosen[i]
                packed.start[v, i], packed.theta[v, i] = start[v, j], self.theta[v, j]
                packed.weights[v, i] = self.weights[v, j]
                packed.residual[v, i] = self.gradient[v, j]

    def unpack(self, m: int) -> None:
        packed, chosen = self.packed, self.chosen
        for v in range(len(self.theta)):
            for i in range(m):
                self.theta[v, chosen[i]] = packed.theta[v, i]
                self.weights[v, chosen[i]] = packed.weights[v, i]

    def take_weights(self, m: int) -> None:
        """Take the weights in `product`, and leave their changes there."""
        packed = self.packed
        for v in range(len(self.theta)):
            weights, product = packed.weights[v], packed.product[v]
            for i in range(self.n_free):
                product[i] = packed.theta[v, i]
            for i in range(m):
                weights[i], product[i] = product[i], product[i] - weights[i]

    def objective(self, p: int) -> float:
        total = self.totals[LOSS, p]
        for v in range(p * self.n_outputs, (p + 1) * self.n_outputs):
            total += self.distances[v]
        return total

    def linearise(self, m: int, h: float, tolerance: float) -> bool:
        """Turn the gradient in `residual` into Newton's system. Say whether any path needs it."""
        packed, progress, per_h, needed = self.packed, self.progress, pinned(1 / h), False
        for p in range(progress.shape[1]):
            norm = 0.0
            for v in range(p * self.n_outputs, (p + 1) * self.n_outputs):
                self.curvatures[v] = max(self.totals[CURVATURE, v], 1e-12)
                residual, inverses = packed.residual[v], packed.inverse_mobility[v]
                curvature = self.curvatures[v]
                start, theta = packed.start[v], packed.theta[v]
                step, direction = packed.step[v], packed.direction[v]
                for i in range(self.n_free):  # softmax leaves the intercepts' sum undecided
                    start[i], inverses[i] = theta[i], 1e-10 * curvature
                for i in range(m if len(packed.barred) else 0):
                    inverses[i] = BARRED if packed.barred[p, i] else inverses[i]
                for i in range(m):
                    residual[i], step[i] = (start[i] - theta[i]) * per_h - residual[i], 0.0
                for i in range(m if len(self.signs) else 0):
                    sign = self.signs[self.chosen[i]]
                    if sign != 0 and theta[i] == 0 and sign * residual[i] <= 0:
                        inverses[i] = BARRED
                for i in range(m):
                    direction[i] = residual[i] / (inverses[i] + curvature * packed.variances[i])
                    norm += direction[i] * residual[i]
            needed |= norm > 1e-24 * self.totals[LOSS, p] + 1e-40
            progress[PROMISE, p] = 0.0
            progress[NORM, p], progress[GOAL, p] = norm, tolerance**2 * norm + 1e-40
            progress[OBJECTIVE, p], progress[LENGTH, p] = self.objective(p), 1.0
        return needed

    def clear_change(self) -> None:
        for v in range(len(self.change)):
            change = self.change[v]
            for r in range(len(change)):
                change[r] = 0.0

    def conjugate(self, m: int) -> bool:
        """One iteration, from the Hessian's product with `direction`. Say whether to go on."""
        packed, progress, going = self.packed, self.progress, False
        for p in range(progress.shape[1]):
            vectors, before = range(p * self.n_outputs, (p + 1) * self.n_outputs), progress[NORM, p]
            if not before > progress[GOAL, p]:
                continue
            curvature = norm = 0.0
            for v in vectors:
                direction, product = packed.direction[v], packed.product[v]
                inverses = packed.inverse_mobility[v]
                for i in range(m):
                    product[i] += inverses[i] * direction[i]
                    curvature += product[i] * direction[i]
            length = pinned(before / curvature) if curvature > 0 else 0.0
            for v in vectors:
                direction, product = packed.direction[v], packed.product[v]
                inverses = packed.inverse_mobility[v]
                step, residual, mean = packed.step[v], packed.residual[v], self.curvatures[v]
                for i in range(m):
                    step[i] += length * direction[i]
                    residual[i] -= length * product[i]
                    product[i] = residual[i] / (inverses[i] + mean * packed.variances[i])
                    norm += product[i] * residual[i]
            progress[PROMISE, p] += length * before / 2
            memory = pinned(norm / before)
            for v in vectors:
                direction, product = packed.direction[v], packed.product[v]
                for i in range(m):
                    direction[i] = product[i] + memory * direction[i]
            progress[NORM, p] = norm if length > 0 else 0.0
            going |= progress[NORM, p] > progress[GOAL, p]
        return going

    def soften(self, m: int) -> None:
        """What is left of the residual will move θ, but could send a stiff weight uphill."""
        packed = self.packed
        for v in range(len(self.theta)):
            residual, inverses = packed.residual[v], packed.inverse_mobility[v]
            curvature = self.curvatures[v]
            for i in range(m):
                residual[i] *= inverses[i] / (inverses[i] + curvature * packed.variances[i])

    def draw_line(self, m: int, h: float) -> None:
        """Each θ will follow its own curve, θ + h · diagonal · w(θ) = direction + length · step.

        Unlike the tangent, that lets a weight grow or vanish by many orders in one iteration.
        """
        packed = self.packed
        for v in range(len(self.theta)):
            theta, weights = packed.theta[v], packed.weights[v]
            inverses = packed.inverse_mobility[v]
            step, residual, direction = packed.step[v], packed.residual[v], packed.direction[v]
            curvature = self.curvatures[v]
            for i in range(self.n_free):
                direction[i], step[i] = theta[i], step[i] if inverses[i] < BARRED else 0.0
            for i in range(self.n_free, m):
                diagonal = curvature * packed.variances[i]
                direction[i] = theta[i] + h * diagonal * weights[i]
                slope = h * (step[i] * (inverses[i] + diagonal) + residual[i])
                step[i] = slope if inverses[i] < BARRED else 0.0

    def walk(self, m: int) -> None:
        packed = self.packed
        for v in range(len(self.theta)):
            theta, direction, step = packed.theta[v], packed.direction[v], packed.step[v]
            length = self.progress[LENGTH, v // self.n_outputs]
            for i in range(m):
                theta[i] = direction[i] + length * step[i]
            for i in range(m if len(self.signs) else 0):
                theta[i] = 0.0 if self.signs[self.chosen[i]] * theta[i] < 0 else theta[i]

    def backtrack(self, tolerance: float) -> bool:
        """Shorten the steps that raised the convex objective; say whether there were any."""
        progress, rose = self.progress, False
        for p in range(progress.shape[1]):
            allowance = 0.1 * tolerance**2 * min(self.totals[LOSS, p], abs(progress[OBJECTIVE, p]))
            if (
                progress[LENGTH, p]
                and not self.objective(p) <= progress[OBJECTIVE, p] + allowance + 1e-15
            ):
                progress[LENGTH, p] *= 0.4 * (progress[LENGTH, p] > 1e-3)
                rose = True
        return rose

    def kept_promise(self, tolerance: float) -> bool:
        """Whether every objective fell by about what Newton's quadratic model foresaw."""
        progress, kept = self.progress, True
        for p in range(progress.shape[1]):
            miss = abs(progress[OBJECTIVE, p] - self.objective(p) - progress[PROMISE, p])
            allowed = tolerance * (
                NEWTON_SLACK * progress[PROMISE, p] + SETTLED * tolerance * self.totals[LOSS, p]
            )
            kept &= miss <= allowed + 1e-15
        return kept
