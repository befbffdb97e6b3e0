"""Some paths that advance in step."""

import math
from typing import NamedTuple, cast

import numpy as np

from .._jit.compiler import Remote, kernel_of, kind_of, remote
from .._jit.memory import zeros
from . import newton
from .loss import CURVATURE, HELD_OUT, LOSS, Loss
from .matrices import Columns, Compiled, callable_form
from .mirrors import Mirror
from .tuning import ATTEMPTS, LEFT_OUT_AFTER, MAX_NEWTON, NEGLIGIBLE, SMALL, STIFF, TIGHT
from .workspace import Workspace, new_packed


class Problem(NamedTuple):
    """The last path is the fit on all rows."""

    matrix: Columns
    loss: Loss
    variances: np.ndarray  # of the columns
    n_free: int
    n_paths: int
    orthogonal: bool = False  # the columns are
    signs: np.ndarray = np.empty(0)  # that the weights must have, if any must


class _RemoteMirror(Remote):
    """Hands a mirror's kernels the workspace itself, not its remote form."""

    def __getattr__(self, name: str) -> object:
        kernel, kind = kernel_of(getattr(type(self.struct), name)), self.kind
        setattr(self, name, call := lambda w, *a: kernel.trusting(kind, self.struct, w.struct, *a))
        return call


class Flow:
    def __init__(self, problem: Problem, mirror: Mirror, effort: int = MAX_NEWTON) -> None:
        """The free columns start at their best, and the others at θ = 0."""
        self._allocate(problem, mirror)
        self._move(problem.n_free if mirror.starts_at_zero else len(problem.variances))
        self._fit_free()
        self._renew_gradient()
        self._effort = effort

    @classmethod
    def at(cls, problem: Problem, mirror: Mirror, weights: np.ndarray) -> "Flow":
        """The same from weights [path, output, column]."""
        flow = cls.__new__(cls)
        flow._allocate(problem, mirror)
        flow._take(weights, flow._every)
        flow._fit_free()
        return flow

    def _allocate(self, problem: Problem, mirror: Mirror) -> None:
        self.problem, self.mirror, self._effort = problem, mirror, MAX_NEWTON
        matrix, loss, variances, n_free, n_paths, _, signs = problem
        (n_outputs, n), d = loss.targets.shape, len(variances)
        n_vectors, self._every = n_paths * n_outputs, np.arange(d, dtype=np.uint32)
        columns, rows = zeros(3, n_vectors, d), zeros(3, n_vectors, n)
        lists = self._every, zeros(d), self._every < n_free, np.append(self._every, np.uint32(0))
        small = zeros(3, n_vectors), zeros(5, n_paths), *zeros(2, n_vectors)
        packed = new_packed(n_vectors, min(d, n_free + 64))
        fields: tuple = *columns, variances, signs, *lists, *rows, *small, packed, n_free, n_outputs
        self._use(Workspace(*fields))
        self._matrix, self._loss = callable_form(matrix), remote(loss)
        self._mirror = cast(Mirror, _RemoteMirror(mirror))
        self._whole = isinstance(matrix, Compiled) and matrix.cost() <= SMALL
        self._kind = kind_of((matrix, loss, mirror))
        self.losses = self.work.totals[LOSS, :n_paths]
        self.work.scores[...] = loss.starting_scores(n_paths)

    def _fit_free(self) -> None:
        if n_free := self.problem.n_free:
            self.work.pack(n_free, self.work.theta)
            self._solve(n_free, 1.0, TIGHT)

    def _use(self, work: Workspace) -> None:
        self._struct, self.work = work, remote(work)

    def _make_room(self, m: int) -> None:
        if m > self.work.packed.theta.shape[1]:
            n_vectors, d = self.work.theta.shape
            self._use(self._struct.replace(packed=new_packed(n_vectors, 0)))  # frees the old first
            self._use(self._struct.replace(packed=new_packed(n_vectors, min(2 * m, d))))

    def _renew_gradient(self) -> None:
        self._matrix.correlate(self._every, self.work.slopes, self.work.gradient)
        if len(signs := self.problem.signs):
            self.work.gradient[(self.work.theta == 0) & (signs * self.work.gradient > 0)] = 0
        self._stale = False

    def _solve(self, m: int, h: float, tolerance: float) -> None:
        if self._stale:
            self._matrix.correlate(
                self.work.chosen[:m], self.work.slopes, self.work.packed.residual
            )
        if self._whole:
            parts = *self.problem[:2], self.mirror, self._struct
            kernel_of(newton.solve).trusting(self._kind, *parts, m, h, tolerance, self._effort)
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

    def _take(self, weights: np.ndarray, chosen: np.ndarray) -> None:
        """Take weights [path, output, place] for the chosen columns, and zero for the others."""
        m, n_free, theta = len(chosen), self.problem.n_free, weights.astype(float)
        theta[..., n_free:] = self.mirror.theta_of(theta[..., n_free:], chosen[n_free:])
        self.work.chosen[:m] = chosen
        self.work.theta[:, chosen] = theta.reshape(len(self.work.theta), m)
        self.work.weights[...] = 0
        self.work.scores[...] = self.problem.loss.starting_scores(len(weights))
        self._move(m)

    def keep_only(self, weights: np.ndarray, kept: np.ndarray, h: float, tolerance: float) -> None:
        """Take these weights where `kept` [path, column], and let them make up for the rest."""
        chosen = np.flatnonzero(kept.any(axis=0))
        barred = np.ascontiguousarray(~kept[:, chosen])
        self._take(weights[..., chosen] * ~barred[:, None], chosen)
        packed = self.work.packed
        self._use(self._struct.replace(packed=packed._replace(barred=barred)))
        self._solve(len(chosen), h, tolerance)
        self._use(self._struct.replace(packed=packed))
        self.weights[..., chosen] *= ~barred[:, None]

    def refit(
        self, weights: np.ndarray, gradient: np.ndarray, chosen: np.ndarray, h: float
    ) -> None:
        """Solve one step in full, for the chosen columns, and with no working set.

        It starts from the θ whose step would have ended at `weights`, had `gradient` been theirs.
        """
        m, untrained = len(chosen), self.losses.sum()
        self._take(weights := weights[..., chosen], chosen)
        start = self.work.theta + h * gradient
        # Newton's method would come down an exponential by one unit a step.
        while not self.losses.sum() <= untrained and np.abs(weights).max(initial=0) > TIGHT**2:
            self._take(weights := weights / 2, chosen)
        for _ in range(MAX_NEWTON):
            before, self._stale = self.weights.copy(), True
            self.work.pack(m, start)
            self._solve(m, h, TIGHT)
            if np.abs(self.weights - before).max() <= 1e-3 * np.abs(before).max():
                return

    @property
    def gradient(self) -> np.ndarray:
        """[path, output, column]"""
        self._renew_gradient()
        return self.work.gradient.reshape(self.weights.shape)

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
        loss, n_free = self.problem.loss, self.problem.n_free
        last = slice(-self.work.n_outputs, None)
        weights = self.work.weights[last, n_free:]
        square = float(np.einsum("kj,kj,j", weights, weights, variances[n_free:]))
        if square <= 1:
            return 1.0
        scores = self.work.scores[last]
        return math.sqrt(
            max(square / max(np.einsum("ki,ki,i", scores, scores, loss.weights[-1]), 1), 1)
        )

    def first_step(self, share: float) -> float:
        """About when all weights together, or the fastest alone, remove this share of the loss."""
        work, a, loss = self.work, self.mirror.a, float(self.losses[-1])
        pull = np.abs(work.gradient[-work.n_outputs :]).max(axis=0) * (self._every >= work.n_free)
        fastest = pull.argmax()
        if not (top := pull[fastest]) > 1e-12 * math.sqrt(loss):
            return 1 / (a + 1)
        curvature, drop = work.totals[CURVATURE, -1] + 1e-12, share * loss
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
