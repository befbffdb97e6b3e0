"""What an online learner remembers. These records are part of the pickle format."""

from typing import Any, NamedTuple

import numpy as np

from .jit import compiled, paste


def _record(*names: str) -> np.dtype:
    return np.dtype([(name, np.float64) for name in names], align=True)


# One head per output: a target, or a class of a softmax.
HEAD = _record(
    "intercept",
    "mean_intercept",
    "averaged_steps",  # the steps that the mean weights and intercept cover
    "gain",  # predictions are gain * (w @ x) + shown_intercept
    "shown_intercept",
    "pivot",  # the mean score, about which the gain stretches
    "gain_evidence",
    "centre",  # of the target
    "inverse_scale",  # of the target; 0 until it has varied
    "noise",  # root mean square of the loss's slope
    "total",  # these three belong to rules that normalise their weights
    "offset",
    "largest_total",
    "seen_loss",  # weighted sum of the predict-then-learn losses
    "seen_squares",  # weighted sum of the squared targets: the loss of predicting 0
    "start_loss",  # of the starting weights, once divergence has been suspected
    "raw_score",  # the rest lasts for one row or one fit only
    "score",
    "loss",
    "slope",
    "bend",
    "epoch_loss",
    "last_loss",
    "held_out_loss",
    "first_root",
    "best_root",
    "stalls",
    "first_held_out",
    "best_held_out",
    "best_epoch",
    "epoch_limit",  # 0 for none
    "stopped",
)

# One tally for all outputs.
TALLY = _record(
    "rows",  # observed for their scales
    "steps",  # learned from, repeats included
    "skipped",  # too large or small to compute with
    "seen_weight",
    "mean_log_weight",
    "row_size",  # mean count of non-zeros
    "inverse_norm",  # of a typical row
    "norms",  # non-zero rows behind inverse_norm
    "second_sightings",  # of uncentred columns
    "surprises",  # second sightings of quite another size than the first
    "position",  # the rest is the loop's place within one call
    "epoch",
    "next_refresh",
    "epoch_weight",
    "held_out_weight",
)


@compiled
class OneHead(NamedTuple):
    """Tells the compiler that there is one output, which removes every loop over the heads."""

    heads: np.ndarray

    def unwrap(self) -> tuple[np.ndarray]:
        if len(self.heads) != 1:
            raise AssertionError
        return (self.heads,)


@compiled
class ManyHeads(NamedTuple):
    heads: np.ndarray

    def unwrap(self) -> tuple[np.ndarray]:
        return (self.heads,)


class Model(NamedTuple):
    """The state as the loop sees it."""

    planes: np.ndarray  # [quantity, column]
    heads: Any
    tally: Any
    layers: np.ndarray  # [output, vector, unit]: what a network holds above its input layer
    scratch: np.ndarray


class Output(NamedTuple):
    """One output's share of the state: all that an update rule sees."""

    planes: np.ndarray
    head: Any
    layers: np.ndarray


@paste
def output(model: Model, k: int, n_planes: int) -> Output:
    planes = model.planes[k * n_planes : (k + 1) * n_planes]
    return Output(planes, model.heads[k], model.layers[k])
