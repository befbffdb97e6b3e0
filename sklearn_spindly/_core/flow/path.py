"""Following the flow in time, for one problem or for several folds in step."""

import math
import statistics
from collections.abc import Iterable, Iterator

import numpy as np

from ..memory import zeros
from .columns import Problem
from .link import Link
from .step import State, Workspace, add_weights, advance, refit, workspace

FIRST_PROGRESS = 0.1  # the first step aims to remove this share of the loss
FLAT = 0.01  # a step that removes less than this share is flat
LONGEST = 1e12  # of the path, over its first step
STRIDE = 4.0  # the longest step, over the time elapsed
_NO_PUSH = np.empty((0, 0))


class Flow:
    """One path. Flows that take turns may share a workspace."""

    def __init__(self, problem: Problem, link: Link, work: Workspace | None = None) -> None:
        self.problem, self.link, self.kind = problem, link, type(problem.columns)
        (n_outputs, n), d = problem.targets.shape, len(problem.centres)
        self.work = work or workspace(n_outputs, d, n)
        self.state = State._make([*zeros(3, n_outputs, d + 1), zeros(n_outputs, n)])
        weights = self.state.weights
        if link.positive:
            weights[:, :d] = link.a
        self.add(problem, weights, self.state.scores)
        if problem.ones.any():  # start the intercept at its best
            shares = problem.weights * problem.ones / np.sum(problem.weights * problem.ones**2)
            if problem.classify:
                rates = np.clip(np.sum(problem.targets * shares, axis=1), 1e-6, 1 - 1e-6)
                weights[:, d] = np.log(rates if n_outputs > 1 else rates / (1 - rates))
            else:
                weights[:, d] = np.sum((problem.targets - self.state.scores) * shares)
            self.state.scores[:] += weights[:, d:] * problem.ones
        self.loss = self.advance(0.0, 0.0)

    def advance(self, h: float, tolerance: float, push: np.ndarray = _NO_PUSH) -> float:
        self.loss = advance(
            self.kind, self.problem, self.link, self.state, self.work, h, tolerance, push
        )
        return self.loss

    def add(self, problem: Problem, weights: np.ndarray, scores: np.ndarray) -> float:
        """Add the scores of these weights, and return the problem's loss."""
        chosen = np.flatnonzero(weights[:, :-1].any(axis=0))
        return self.add_columns(
            problem, chosen, weights.take(np.append(chosen, -1), axis=1), scores
        )

    def add_columns(
        self, problem: Problem, chosen: np.ndarray, packed: np.ndarray, scores: np.ndarray
    ) -> float:
        return add_weights(
            self.kind, problem, chosen.astype(np.uint32), packed, scores, self.work.rows
        )

    def loss_of(self, problem: Problem, scores: np.ndarray) -> float:
        return self.add_columns(problem, self.work.every[:0], np.zeros((len(scores), 1)), scores)

    def size(self) -> float:
        """The weights' norm over that of large scores: about 1 at most, unless they cancel."""
        weights, scores = self.state.weights[:, :-1], self.state.scores
        effect = max(np.sum((scores * scores) @ self.problem.weights), 1.0)
        return math.sqrt(np.sum((weights * weights) @ self.problem.variances) / effect)

    def keep_only(self, weights: np.ndarray, kept: np.ndarray, h: float, tolerance: float) -> None:
        """Take these weights of the kept columns, and let them make up for the rest in time h."""
        state, places = self.state, np.append(kept, -1)
        state.weights[:], state.scores[:], state.weights[:, places] = 0, 0, weights[:, places]
        theta = self.link.theta_of(state.weights[:, kept])
        state.theta[:, kept] = self.work.origin[:, kept] = theta
        self.add_columns(self.problem, kept, state.weights.take(places, axis=1), state.scores)
        self.work.chosen[: len(kept)] = kept
        refit(self.kind, self.problem, self.link, state, self.work, len(kept), h, tolerance)

    def first_step(self) -> float:
        """About when all weights together, or the fastest alone, make some progress."""
        pull, a = np.abs(self.state.gradient[:, :-1]).max(axis=0), self.link.a
        fastest = pull.argmax()
        top = pull[fastest]
        if not top > 1e-12 * math.sqrt(self.loss):
            return 1 / (a + 1)
        drop, curvature = FIRST_PROGRESS * self.loss, self.problem.variances[fastest]
        weight = min(drop / top, 0.5 * top / curvature) * (4 if self.problem.classify else 1)
        return float(min(drop / (a * np.sum(pull**2)), math.asinh(weight / a) / top))

    def time_to_next_weight(self, h: float) -> float:
        """How long until a weight that is still negligible stops being so."""
        theta, pull = self.state.theta[:, :-1], -self.state.gradient[:, :-1]
        level = -np.log(h * self.link.a * self.problem.variances + 1e-300)
        if not self.link.positive:
            theta, pull = theta * np.sign(pull), np.abs(pull)
        waiting = (theta < level) & (pull > 1e-100) & (level > 0)
        return float(((level - theta)[waiting] / pull[waiting]).min(initial=np.inf))


def growth_rate(link: Link, n_columns: int) -> float:
    """The relative step. A small start adds features abruptly; a large one changes smoothly."""
    return float(np.interp(math.log10(link.a * n_columns), [-10, 0, 4], [0.25, 0.45, 0.8]))


def made_progress(start: float, before: float, after: float) -> bool:
    """Where little can be explained at all, progress is measured against what has been."""
    return before - after > FLAT * min(before, 10 * (start - after)) + 1e-9 * before


class Clock:
    """Steps for these flows to take together, longer while their training loss is flat.

    The caller advances the flows, and may ask to `hurry`. The steps end when nothing is left to
    learn.
    """

    def __init__(self, flows: list[Flow]) -> None:
        self.flows, self.hurry = flows, False

    def __iter__(self) -> Iterator[float]:
        flows = self.flows
        first = h = time = statistics.median_low(flow.first_step() for flow in flows)
        rate = usual = growth_rate(flows[0].link, len(flows[0].problem.centres))
        start = loss = sum(flow.loss for flow in flows)
        floor, idle = (1e-3 if flows[0].problem.classify else 1e-13) * start, 0
        while time < LONGEST * first and idle < 5:
            yield h
            before, loss = loss, sum(flow.loss for flow in flows)
            if loss <= floor:
                return
            if made_progress(start, before, loss):
                rate, idle = STRIDE if self.hurry else usual, 0
            else:
                wait = min(flow.time_to_next_weight(h) for flow in flows) / time
                idle += rate >= STRIDE and wait > 1e4
                rate = STRIDE if self.hurry else max(usual, min(2 * rate, wait, STRIDE))
            h = rate * time
            time += h


def accurate_path(
    flow: Flow, stops: Iterable[float], step: float
) -> Iterator[tuple[float, np.ndarray]]:
    """The weights at each of the stops, by second-order backward differences.

    Cross-validation does better with plain backward Euler, whose long steps never overshoot.
    """
    theta, lead = flow.state.theta, flow.first_step() / 4
    before, now, last = theta.copy(), 0.0, math.inf
    for stop in stops:
        while now < stop:
            n_steps = math.ceil((stop - now) / (step * max(now, lead)))
            h = (stop - now) / n_steps
            ratio = h / last if h < 2 * last else 0.0  # a sudden longer step would be unstable
            push, before = (theta - before) * (ratio**2 / (1 + 2 * ratio)), theta.copy()
            flow.advance(h * (1 + ratio) / (1 + 2 * ratio), step / 10, push)
            now, last = stop if n_steps == 1 else now + h, h
        yield now, flow.state.weights.copy()
