"""What happens between epochs: shuffling, and deciding to stop."""

import math
from typing import Any, NamedTuple

import numpy as np

from .jit import inline

GROWTH = 1e3  # a loss this many times the untrained learner's is divergence,
FINAL_GROWTH = 10.0  # and so is ending a fit of several epochs this far above it


class Schedule(NamedTuple):
    n_held: int  # so many rows at the end of `order` are held out
    trial: bool  # they only watch for overfitting, while tol applies to the training loss
    max_epochs: int
    tol: float  # negative to run every epoch
    patience: int
    seed: int  # negative to keep the order
    streaming: bool  # scales are learned on the way, not beforehand
    average: bool
    local: bool


@inline
def shuffle(order: np.ndarray, seed: int, epoch: int) -> None:
    """Fisher-Yates, on SplitMix64's sequence."""
    state = (np.uint64(seed) << np.uint64(32)) + np.uint64(epoch)
    for i in range(len(order) - 1, 0, -1):
        state += np.uint64(0x9E3779B97F4A7C15)
        bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        j = np.intp(np.int64(bits >> np.uint64(11)) * 2.0**-53 * (i + 1))
        order[i], order[j] = order[j], order[i]


@inline
def review(head: Any, tally: Any, schedule: Schedule) -> None:
    """Decide, after an epoch, whether this output stops."""
    head.last_loss = watched = head.epoch_loss / max(tally.epoch_weight, 1e-300)
    if tally.held_out_weight > 0:
        held_out = head.held_out_loss / tally.held_out_weight
        if schedule.trial:
            _watch_for_overfitting(head, held_out, tally.epoch)
        else:
            watched = held_out
    root = math.sqrt(watched)
    if tally.epoch == 0:
        head.first_root, head.best_root = root, math.inf
    if root < head.best_root - schedule.tol * head.first_root:
        head.best_root, head.stalls = root, 0
    else:
        head.stalls += 1
    converged = schedule.tol >= 0 and head.stalls >= schedule.patience
    head.stopped = converged or 0 < head.epoch_limit <= tally.epoch + 1


@inline
def _watch_for_overfitting(head: Any, held_out: float, epoch: float) -> None:
    """Set the limit to the best epoch once the held-out loss is clearly above its best."""
    if epoch == 0:
        head.first_held_out, head.best_held_out = held_out, math.inf
    if held_out < 0.98 * head.best_held_out:  # in doubt, the earlier epoch
        head.best_held_out, head.best_epoch = held_out, epoch + 1
    rise = held_out - head.best_held_out
    clear = rise > 0.05 * head.best_held_out + 0.01 * head.first_held_out
    # Where the target is nearly explained, a rise is small in absolute terms and mostly chance.
    noisy = not 0 < head.best_held_out * head.inverse_scale < 0.3
    if clear and noisy and epoch + 1 >= 2 * head.best_epoch + 3:
        head.epoch_limit = head.best_epoch


@inline
def untrained_loss(head: Any, tally: Any) -> float:
    return max(head["seen_squares"] / tally["seen_weight"], head["start_loss"])


@inline
def has_grown(head: Any, tally: Any, n_train: int, done: bool) -> bool:
    """Whether the last epoch's loss, or what its last step left, shows divergence."""
    growth = FINAL_GROWTH if done and tally["epoch"] > 1 else GROWTH
    worst = max(head["last_loss"], head["loss"] / n_train)
    return not worst / growth <= untrained_loss(head, tally)
