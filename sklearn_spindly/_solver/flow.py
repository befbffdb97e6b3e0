"""Some paths that advance in step."""

import functools
import math
from typing import NamedTuple, cast

import numpy as np

from .._families import Loss
from .._jit.compiler import Remote, kernel_of, remote
from .._jit.memory import zeros
from . import newton
from .matrices import Columns, Divisible
from .mirrors import Mirror
from .tuning import ATTEMPTS, LEFT_OUT_AFTER, MAX_NEWTON, NEGLIGIBLE, SMALL, STIFF
from .workspace import CURVATURE, HELD_OUT, LOSS, Workspace, new_packed


class Problem(NamedTuple):
    """The last path is the fit on all rows."""

    matrix: Columns
    loss: Loss
    variances: np.ndarray  # of the columns
    n_free: int
    n_paths: int
    orthogonal: bool  # the columns are
    likelihood: Loss  # the loss that `loss` stands for; it says what a gain is worth


class _RemoteMirror(Remote):
    """Hands a mirror's kernels the workspace itself, not its remote form."""

    def __getattr__(self, name: str) -> object:
        method = cast(functools.partial, super().__getattr__(name))
        setattr(self, name, call := lambda work, *args: method(work.struct, *args))
        return call


class Flow:
    def __init__(self, problem: Problem, mirror: Mirror, effort: int = MAX_NEWTON) -> None:
        self.problem, self.mirror, self._effort = problem, mirror, MAX_NEWTON
        matrix, loss, variances, n_free, n_paths, *_ = problem
        (n_outputs, n), d = loss.targets.shape, len(variances)
        n_vectors, self._every = n_paths * n_outputs, np.arange(d, dtype=np.uint32)
        columns, rows = zeros(3, n_vectors, d), zeros(3, n_vectors, n)
        lists = self._every, zeros(d), self._every < n_free, np.append(self._every, np.uint32(0))
        small = zeros(3, n_vectors), zeros(5, n_paths), *zeros(2, n_vectors)
        packed = new_packed(n_vectors, min(d, n_free + 64))
        fields: tuple = *columns, variances, *lists, *rows, *small, packed, n_free, n_outputs
        self._use(Workspace(*fields))
        self._matrix = remote(matrix) if isinstance(matrix, Divisible) else matrix
        self._loss, self._mirror = remote(loss), cast(Mirror, _RemoteMirror(mirror))
        self._whole = isinstance(matrix, Divisible) and matrix.cost() <= SMALL
        self._kind = type(matrix), type(loss), type(mirror)
        self.losses = self.work.totals[LOSS, :n_paths]

        self.work.scores[...] = loss.starting_scores(n_paths)
        self._move(n_free if mirror.starts_at_zero else d)
        if n_free:
            self.work.pack(n_free, self.work.theta)
            self._solve(n_free, 1.0, 1e-6)
        self._renew_gradient()
        self._effort = effort

    def _use(self, work: Workspace) -> None:
        self._struct, self.work = work, remote(work)

    def _make_room(self, m: int) -> None:
        if m > self.work.packed.theta.shape[1]:
            n_vectors, d = self.work.theta.shape
            self._use(self._struct.replace(packed=new_packed(n_vectors, 0)))  # frees the old first
            self._use(self._struct.replace(packed=new_packed(n_vectors, min(2 * m, d))))

    def _renew_gradient(self) -> None:
        self._matrix.correlate(self._every, self.work.slopes, self.work.gradient)
        self._stale = False

    def _solve(self, m: int, h: float, tolerance: float) -> None:
        if self._stale:
            self._matrix.correlate(
                self.work.chosen[:m], self.work.slopes, self.work.packed.residual
            )
        if self._whole:
            parts = *self.problem[:2], self.mirror, self._struct
            kernel_of(newton.solve)(self._kind, *parts, m, h, tolerance, self._effort)
        else:
            newton.solve(
                self._matrix, self._loss, self._mirror, self.work, m, h, tolerance, self._effort
            )
        self.work.unpack(m)

    def _move(self, m: int) -> None:
        """Bring the chosen columns' weights into line with their θ."""
        self._make_room(m)
        self.work.pack(m, self.work.theta)
        newton.move(self._matrix, self._loss, self._mirror, self.work, m, 1.0)
        self.work.unpack(m)
        self._stale = True  # the gradient

    def advance(self, h: float, tolerance: float, push: np.ndarray | None = None) -> None:
        """Move θ by push - h ∇L. Columns too small to be stiff take the step explicitly."""
        work, d = self.work, len(self._every)
        start = work.theta.copy() if push is None else work.theta + push
        self._mirror.foresee(work, 1.1 * h)
        for attempt in range(ATTEMPTS):
            m = work.choose(h, STIFF * tolerance**2)
            self._make_room(m)
            work = self.work
            work.pack(m, start)
            self._solve(m, h, tolerance)
            self._renew_gradient()
            if m == d:
                work.listed[self.problem.n_free :] = False
                return
            self._mirror.foresee(work, h)
            if work.left_out(h, math.inf) < LEFT_OUT_AFTER:
                break
            if attempt == ATTEMPTS - 2:
                work.listed[...] = True
        if push is not None:
            np.copyto(work.theta, start, where=~work.listed)
        m = work.drift(h, (NEGLIGIBLE * tolerance) ** 2 * min(self.losses.tolist()) / d)
        if m > self.problem.n_free:
            self._move(m)

    def keep_only(self, weights: np.ndarray, kept: np.ndarray, h: float, tolerance: float) -> None:
        """Take these weights where `kept` [path, column], and let them make up for the rest."""
        chosen = np.flatnonzero(kept.any(axis=0))
        m, n_free, barred = len(chosen), self.problem.n_free, ~kept[:, chosen]
        self._make_room(m)
        work, wanted = self.work, weights[..., chosen] * ~barred[:, None]
        wanted[..., n_free:] = self.mirror.theta_of(wanted[..., n_free:], chosen[n_free:])
        work.chosen[:m], work.theta[:, chosen] = chosen, wanted.reshape(-1, m)
        work.weights[...], work.scores[...] = 0, self.problem.loss.starting_scores(len(kept))
        self._move(m)
        self._use(
            self._struct.replace(packed=work.packed._replace(barred=np.ascontiguousarray(barred)))
        )
        self._solve(m, h, tolerance)
        self._use(self._struct.replace(packed=work.packed))
        self.weights[..., chosen] *= ~barred[:, None]

    @property
    def weights(self) -> np.ndarray:
        """[path, output, column]"""
        return self.work.weights.reshape(self.problem.n_paths, -1, len(self._every))

    @property
    def curvature(self) -> float:
        """The mean over the rows and outputs, on the last path."""
        return max(float(self.work.totals[CURVATURE, -self.work.n_outputs :].mean()), 1e-12)

    def held_out(self) -> np.ndarray:
        """The held-out loss of each path but the last."""
        self._loss.score_held_out(self.work.scores, self.work.totals)
        return self.work.totals[HELD_OUT, : self.problem.n_paths - 1].copy()

    def cancellation(self, variances: np.ndarray) -> float:
        """The last path's norm of weights over that of large scores: over 1 if they cancel."""
        loss, n_free, last = (
            self.problem.loss,
            self.problem.n_free,
            slice(-self.work.n_outputs, None),
        )
        weights = self.work.weights[last, n_free:]
        square = float(np.einsum("kj,kj,j", weights, weights, variances[n_free:]))
        if square <= 1:
            return 1.0
        scores = self.work.scores[last]
        return math.sqrt(
            max(square / max(np.einsum("ki,ki,i", scores, scores, loss.weights[-1]), 1), 1)
        )

    def first_step(self) -> float:
        """About when all weights together, or the fastest alone, make some progress."""
        work, a, loss = self.work, self.mirror.a, float(self.losses[-1])
        pull = np.abs(work.gradient[-work.n_outputs :]).max(axis=0) * (self._every >= work.n_free)
        fastest = pull.argmax()
        if not (top := pull[fastest]) > 1e-12 * math.sqrt(loss):
            return 1 / (a + 1)
        curvature, drop = (
            work.totals[CURVATURE, -1] + 1e-12,
            self.problem.likelihood.first_progress * loss,
        )
        weight = min(drop / top, 0.5 * top / work.variances[fastest]) / max(curvature, 0.25)
        return float(min(drop / (a * np.sum(pull**2)), math.asinh(weight / a) / top))

    def remaining(self) -> float:
        """How far the last path's loss could still fall if the columns were orthogonal."""
        work = self.work
        squares = np.sum(work.gradient[-work.n_outputs :] ** 2 / work.variances, axis=1)
        return float(np.sum(squares / (work.totals[CURVATURE, -work.n_outputs :] + 1e-12)))

    def has_newcomers(self, h: float, reach: float) -> bool:
        """Whether a weight that is negligible in a step h stops being so within `reach`."""
        work = self.work
        self._mirror.foresee(work, 0.0)
        factors = work.stiffness(h) * work.variances
        waiting = work.mobilities * factors < 1
        self._mirror.foresee(work, reach)
        return bool((work.mobilities[waiting] * factors[waiting] > 1).any())
