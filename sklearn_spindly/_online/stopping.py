"""What happens between epochs: shuffling, and deciding to stop."""

import math
from typing import NamedTuple

import numpy as np

from .._jit.compiler import inline
from .model import Record
from .tuning import FINAL_GROWTH, GROWTH


class Schedule(NamedTuple):
    n_held: int  # so many rows at the end of `order` are held out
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
def review(head: Record, tally: Record, schedule: Schedule) -> None:
    """Decide, after an epoch, whether this output stops."""
    head.last_loss = watched = head.epoch_loss / max(tally.epoch_weight, 1e-300)
    if tally.held_out_weight > 0:
        watched = head.held_out_loss / tally.held_out_weight
    root = math.sqrt(watched)
    if tally.epoch == 0:
        head.first_root, head.best_root = root, math.inf
    if root < head.best_root - schedule.tol * head.first_root:
        head.best_root, head.best_epoch, head.stalls = root, tally.epoch + 1, 0
    else:
        head.stalls += 1
    converged = schedule.tol >= 0 and head.stalls >= schedule.patience
    head.stopped = converged or 0 < head.epoch_limit <= tally.epoch + 1


@inline
def untrained_loss(head: Record, tally: Record) -> float:
    return max(head["seen_squares"] / tally["seen_weight"], head["start_loss"])


@inline
def has_grown(head: Record, tally: Record, n_train: int, done: bool) -> bool:
    """Whether the last epoch's loss, or what its last step left, shows divergence."""
    growth = FINAL_GROWTH if done and tally["epoch"] > 1 else GROWTH
    worst = max(head["last_loss"], head["loss"] / n_train)
    return not worst / growth <= untrained_loss(head, tally)
