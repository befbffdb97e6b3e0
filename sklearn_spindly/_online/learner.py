"""The Python that drives the compiled loop over a step's state."""

import itertools
import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from scipy import sparse

from .._jit.linear import Linear
from .._jit.rows import Matrix
from . import averaging, loop
from .batches import Batch, Epoch
from .losses import Loss
from .model import ManyHeads, OneHead
from .steps import Bound, Columns, Step
from .stopping import Schedule, has_grown
from .tuning import TRIAL_SHARE

WORK_PER_CALL = 2e7  # numbers touched; tens of milliseconds
NO_WEIGHTS = np.empty(0)
_ALL = slice(None)

# Moves this share of the rows to the end of the order, and says how many they are.
HoldOut = Callable[[np.ndarray, float], tuple[np.ndarray, int]]
Report = Callable[[np.ndarray], object]


class NonFiniteInput(Exception):
    """X holds NaN or infinity."""


class Diverged(Exception):
    """The loss grew far past the untrained learner's, or overflowed."""


class OutOfRange(Exception):
    """The data as a whole, not just a wild row, is beyond the range of float64's squares."""


class Learner:
    """`new_step` makes the state of an untrained learner."""

    def __init__(self, new_step: Callable[[], Step], loss: Loss) -> None:
        self.new_step, self.loss = new_step, loss
        step = self.step = new_step()
        self._outputs = (OneHead if len(step.heads) == 1 else ManyHeads)(step.heads)
        self._kind = type(loss), type(self._outputs)
        self.one_pass = Schedule(0, 1, -1.0, 1, -1, True, step.layout.average, step.local)
        self._history = np.empty(1024)
        self._linear: Linear | None = None

    def fit(
        self,
        epoch: Epoch,
        order: np.ndarray,
        schedule: Schedule,
        hold_out: HoldOut | None,
        report: Report,
        n_observations: float,
    ) -> None:
        """Run the epochs. With `hold_out`, a step that can overfit first finds its best epoch."""
        step, rows = self.step, order[: len(order) - schedule.n_held]
        if not schedule.streaming:
            if hold_out and step.overfits(len(rows)):
                trial, (split, n_held) = (
                    Learner(self.new_step, self.loss),
                    hold_out(order, TRIAL_SHARE),
                )
                trial.step.load(step.save())
                trial.fit(epoch, split, schedule._replace(n_held=n_held), None, len, n_observations)
                step.heads["epoch_limit"] = trial.step.heads["best_epoch"]
            step.begin_fit(
                partial(self._survey, epoch, rows), len(rows), n_observations / len(order)
            )
        epochs = (batch for _ in itertools.count() for batch in epoch(order, schedule.n_held))
        self._train(epochs, schedule, report)
        step.end_fit()
        unstoppable = step.tallies["epoch"][0] > 1 and not step.heads["last_loss"].max() < math.inf
        if step.is_out_of_range() or unstoppable:
            raise OutOfRange

    def learn(self, batch: Batch) -> None:
        """One pass, or else nothing. The undoing costs no more than a sparse X's non-zeros."""
        step, X = self.step, batch.X
        if isinstance(X, np.ndarray) or (step.layout.average and not step.local):
            undo = step.checkpoint(None)
        else:
            undo = step.checkpoint(X.indices[: X.indptr[-1]])
        try:
            self._train((batch,), self.one_pass, None)
            if step.is_out_of_range():
                raise OutOfRange
        except BaseException:
            undo()
            raise

    def assign(self, coef: np.ndarray, intercepts: np.ndarray) -> None:
        self.step.assign(coef, intercepts)
        self.step.table["averaging"][...] = self.step.heads["averaged_steps"] = 0
        self._linear = None

    def shift(self, changes: np.ndarray) -> None:
        """Add to the intercepts."""
        self.step.heads["intercept"] += changes
        self.step.heads["mean_intercept"] += changes
        self._linear = None

    def linear(self) -> Linear:
        """The model as it predicts now. Its arrays may change with further training."""
        if self._linear is None:
            self._linear = self._linear_at(_ALL)
        return self._linear

    def scores(self, X: Matrix) -> tuple[np.ndarray, bool]:
        at_hand = self._linear is not None or self.step.stores_weights
        if at_hand or isinstance(X, np.ndarray) or 8 * (nnz := X.nnz) >= X.shape[1]:
            scores, finite = self.linear().scores(X)
        else:  # work out only the weights that X needs
            narrow = sparse.csr_array((X.data[:nnz], np.arange(nnz), X.indptr), (X.shape[0], nnz))
            scores, finite = self._linear_at(X.indices[:nnz]).scores(narrow)
        return self.loss.shown(scores), finite

    def _linear_at(self, columns: Columns) -> Linear:
        step = self.step
        if step.layout.average and step.heads["averaged_steps"].all():
            weights = partial(averaging.mean_weights, step)
            return step.linear(weights, columns, step.heads["mean_intercept"])
        return step.linear(step.weights, columns, step.heads["intercept"])

    def _arguments(self, bound: Bound) -> tuple:
        return (self._kind, bound.kind), *bound[1:], self._outputs, self.step.tallies

    def _budget(self, X: Matrix) -> int:
        step, (n_rows, width) = self.step, X.shape
        if type(X) is not np.ndarray and (step.local or not step.layout.average):
            width = len(X.data) // n_rows
        return int(WORK_PER_CALL / step.work(width)) + 1

    def _survey(self, epoch: Epoch, rows: np.ndarray) -> None:
        for X, y, order, *_ in epoch(rows, 0):
            arguments, budget = self._arguments(self.step.bind(X, order)), self._budget(X)
            for start in range(0, len(order), budget):
                loop.survey.trusting(*arguments, y, order[start : start + budget])

    def _train(self, batches: Iterable[Batch], schedule: Schedule, report: Report | None) -> None:
        """`report` receives the mean losses of the epochs as they finish."""
        history, tallies, reported, status = self._history, self.step.tallies, 0, loop.START
        self._linear = None
        for batch in batches:
            bound = self.step.bind(batch.X, batch.order if schedule.streaming else None)
            arguments, budget = self._arguments(bound), self._budget(batch.X)
            while True:
                status = loop.train.trusting(
                    *arguments, *batch[1:], self.loss, schedule, history, budget, status
                )
                if status == loop.BAD_INPUT:
                    raise NonFiniteInput
                if status == loop.OVERFLOW:
                    raise Diverged
                if status == loop.LOSS_GREW:
                    status = self._confirm_growth(batch, schedule)
                if report:
                    finished = int(tallies["epoch"][0])
                    report(history[reported % len(history) :][: finished - reported])
                    reported = finished
                if status == loop.DONE:
                    return
                if not tallies["position"][0]:
                    break

    def _confirm_growth(self, batch: Batch, schedule: Schedule) -> int:
        """Raise, unless the loss only looked large because the untrained learner's is large."""
        if not self.loss.is_regression():
            raise Diverged  # an untrained classifier's loss is never large
        heads, tally, (X, y, order, weights, before, _) = (
            self.step.heads,
            self.step.tallies[0],
            batch,
        )
        with np.errstate(all="ignore"):
            squares = (Learner(self.new_step, self.loss).scores(X)[0] - y)[order] ** 2
            loss = np.average(squares, axis=0, weights=weights[order] if len(weights) else None)
        heads["start_loss"] = np.maximum(heads["start_loss"], loss)
        done = bool(heads["stopped"].all() or tally["epoch"] >= schedule.max_epochs)
        if any(
            has_grown(head, tally, before + len(order) - schedule.n_held, done) for head in heads
        ):
            raise Diverged
        return loop.DONE if done else loop.PAUSED
