"""The one online loop."""

import math

import numpy as np

from .._jit.compiler import Kernel, inline
from .._jit.rows import Rows, largest_entry
from . import averaging
from .losses import Loss
from .model import ManyHeads, Model, OneHead
from .steps import Phase, Stepper
from .stopping import Schedule, has_grown, review, shuffle, untrained_loss
from .tuning import RECENCY

START, DONE, PAUSED, BAD_INPUT, OVERFLOW, LOSS_GREW = range(6)


@Kernel
def survey(
    stepper: Stepper,
    table: np.ndarray,
    X: Rows,
    outputs: OneHead | ManyHeads,
    tallies: np.ndarray,
    y: np.ndarray,
    order: np.ndarray,
) -> None:
    """Take the scales of these rows, without learning from them."""
    whole, heads, tally = X.planes(table)[0], outputs.unwrap()[0], tallies[0]
    for t, i in enumerate(order):
        given = X.visit(table, order, t)
        planes, row = stepper.present(whole, given)
        model = Model(planes, heads, tally)
        tally.rows += 1
        stepper.observe(model, row, y[i], 1.0)
        stepper.put_back(model, whole, given)


@Kernel
def train(
    stepper: Stepper,
    table: np.ndarray,
    X: Rows,
    outputs: OneHead | ManyHeads,
    tallies: np.ndarray,
    y: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    before: int,
    after: int,
    loss: Loss,
    schedule: Schedule,
    history: np.ndarray,
    budget: int,
    status: int,
) -> int:
    """Start or resume the epochs, pausing after `budget` rows or when it needs the next batch.

    An epoch has `before` rows in earlier batches and `after` in later ones.
    Pausing lets Python see Ctrl-C. Each epoch's mean loss goes round the ring `history`.
    """
    heads, tally = outputs.unwrap()[0], tallies[0]
    whole = Model(X.planes(table)[0], heads, tally)
    n_train = before + len(order) + after - schedule.n_held
    end = min(max(n_train - before, 0), len(order))  # of this batch's training rows
    # Steps that die away within each epoch leave little noise in the weights at its end.
    # In a fixed order they would favour the first rows.
    cools = schedule.seed >= 0 and not schedule.streaming
    if status == START:
        tally.position = tally.epoch = 0
    while True:
        start, epoch = int(tally.position), int(tally.epoch)
        if start == before == 0:
            _begin_epoch(whole, epoch)
            stepper.begin_epoch(whole, loss, schedule.streaming)
        if start == 0 and schedule.seed >= 0:
            shuffle(order[:end], schedule.seed + before, epoch)
        stop = min(len(order), start + budget)
        for t in range(start, stop):
            i = order[t]
            weight = weights[i] if len(weights) else 1.0
            given = X.visit(table, order, t)
            planes, row = stepper.present(whole.planes, given)
            model = Model(planes, heads, tally)
            stepper.score(model, row)
            if not _scores_are_finite(heads):
                if math.isnan(largest_entry(given)):
                    return BAD_INPUT
                if stepper.can_diverge():
                    return OVERFLOW
                tally.skipped += 1
                continue
            loss.evaluate(heads, y[i])
            if t >= end:
                tally.held_out_weight += weight
                for k in range(len(heads)):
                    heads[k].held_out_loss += weight * heads[k].loss
                continue
            tally.steps += 1
            if epoch == 0:
                _record_first_sight(model, y[i], weight, loss, stepper.can_diverge())
            if schedule.average:
                averaging.record(stepper, model, row, schedule.local)
            if schedule.streaming:
                tally.rows += 1
                stepper.observe(model, row, y[i], RECENCY)
            phase = Phase(schedule.streaming, 2 * (1 - (before + t) / n_train) if cools else 1.0)
            stepper.advance(model, loss, row, y[i], weight, phase)
            stepper.put_back(model, whole.planes, given)
            tally.epoch_weight += weight
            for k in range(len(heads)):
                heads[k].epoch_loss += weight * heads[k].loss
        budget -= stop - start
        tally.position = stop % len(order)
        if stop < len(order) or after:
            return PAUSED
        stepper.end_epoch(whole, loss, schedule.streaming)
        if stepper.can_diverge():  # no later row will show what the last step did
            i = order[max(end - 1, 0)]
            planes, row = stepper.present(whole.planes, X.row(i))
            stepper.score(Model(planes, heads, tally), row)
            loss.evaluate(heads, y[i])
        status = _end_epoch(stepper, whole, n_train, schedule, history)
        if status != PAUSED or before or budget <= 0 or (epoch + 1) % len(history) == 0:
            return status


@inline
def _scores_are_finite(heads: np.ndarray) -> bool:
    poison = 0.0
    for k in range(len(heads)):
        poison += 0.0 * heads[k].score
    return poison == 0.0


@inline
def _begin_epoch(model: Model, epoch: int) -> None:
    model.tally.epoch_weight = model.tally.held_out_weight = 0.0
    for k in range(len(model.heads)):
        head = model.heads[k]
        head.epoch_loss = head.held_out_loss = 0.0
        if epoch == 0:
            head.stopped = False


@inline
def _record_first_sight(
    model: Model, y: np.ndarray, weight: float, loss: Loss, can_diverge: bool
) -> None:
    model.tally.seen_weight += weight
    for k in range(len(model.heads)):
        model.heads[k].seen_loss += weight * model.heads[k].loss
        if can_diverge:
            model.heads[k].seen_squares += weight * (y[k] ** 2 if loss.is_regression() else 1.0)


@inline
def _end_epoch(
    stepper: Stepper, model: Model, n_train: int, schedule: Schedule, history: np.ndarray
) -> int:
    heads, tally = model.heads, model.tally
    total, running, poison = 0.0, False, 0.0
    for k in range(len(heads)):
        head = heads[k]
        poison += 0.0 * (head.intercept + head.score * stepper.can_diverge())
        if not head.stopped:
            earlier = head.last_loss
            review(head, tally, schedule)
            climbing = head.last_loss > max(earlier, untrained_loss(head, tally))
            if climbing and stepper.can_diverge():
                head.stopped = False  # it runs on, to be reported as divergence
        total += head.last_loss
        running |= not head.stopped
    history[int(tally.epoch) % len(history)] = total / len(heads)
    tally.epoch += 1
    if poison != 0.0:
        return OVERFLOW
    done = not running or tally.epoch >= schedule.max_epochs
    if stepper.can_diverge():
        for k in range(len(heads)):
            if has_grown(heads[k], tally, n_train, done):
                return LOSS_GREW
    return DONE if done else PAUSED
