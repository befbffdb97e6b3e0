"""A quadratic model of the loss, summed over the rows, for each output.

It is in standard units, which stay fixed between solutions. The intercept comes last.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._jit.compiler import compiled
from ..model import Fields
from . import symmetric

WAITING = 8  # rows that are added to the Hessian together
RIDGE = 1e-12  # of the Hessian's diagonal: what rounding could have taken from it

RECORD = Fields(
    saved=(
        "n_waiting",
        "count",  # of the rows in the model
        "error",  # the model's weighted squared error at the anchor,
        "solved_error",  # and just after the last solution
        "solved_at",  # the step of that solution
        "squares",  # of the slopes since then,
        "n_squares",  # and their number
        "behind_noise",  # how many earlier slopes the head's noise stands for
        "dispersion",  # the size of the noise, as the prior sees it
        "breadth",  # of the prior
        "inherited",  # rows' worth of belief in weights that came without a model
        *("n_seen", "n_positive", "weight_sum", "weight_squares"),  # of a classifier's rows
    ),
    scratch=("last_loss",),
)
VECTORS = (
    "origin",
    "inverse_scale",  # 0 until the column has varied
    "counted",  # each column's count of non-zeros at the last solution
    "anchor",  # the weights and intercept of that solution, in the user's units
    "earlier_anchor",
    "pull",  # minus the gradient at the anchor
    "doubt",  # the precision that the prior gains, as the weight may well be zero
)
ORIGIN, INVERSE_SCALE, COUNTED, ANCHOR, EARLIER_ANCHOR, PULL, DOUBT = range(len(VECTORS))


@compiled
class Quadratics(NamedTuple):
    records: np.ndarray
    hessians: np.ndarray
    inverses: np.ndarray  # of the Hessian with the prior, factored
    waiting: np.ndarray  # rows, times the root of their curvature
    vectors: np.ndarray

    def add_curvature(self, k: int, values: np.ndarray, curvature: float) -> None:
        record, root = self.records[k], math.sqrt(curvature)
        place = self.waiting[k, int(record.n_waiting)]
        for j in range(len(place)):
            place[j] = root * values[j]
        record.n_waiting += 1
        if record.n_waiting == WAITING:
            self.flush(k)

    def flush(self, k: int) -> None:
        symmetric.add_outers(self.hessians[k], self.waiting[k], int(self.records[k].n_waiting))
        self.records[k].n_waiting = 0

    def clear(self, k: int, keep_hessian: bool) -> None:
        record, hessian, pull = self.records[k], self.hessians[k], self.vectors[k, PULL]
        record.squares = record.n_squares = record.behind_noise = record.count = record.error = 0
        for i in range(len(pull)):
            pull[i] = 0.0
            for j in range(0 if keep_hessian else i + 1):
                hessian[i, j] = 0.0

    def discount(self, k: int, roots: np.ndarray) -> None:
        """Keep the share roots[j]² of what is known about each weight.

        It scales the past rows' columns and residuals, so the sums stay those of some rows.
        """
        record, hessian, pull = self.records[k], self.hessians[k], self.vectors[k, PULL]
        record.count *= roots[-1] ** 2
        record.error *= roots[-1] ** 2
        for i in range(len(roots)):
            line, root = hessian[i], roots[i]
            pull[i] *= root * roots[-1]
            for j in range(i + 1):
                line[j] *= root * roots[j]

    def restandardise(self, k: int, ratios: np.ndarray, offsets: np.ndarray) -> None:
        """Express the model in new units, in which u becomes ratio · u + offset."""
        hessian, pull, d = self.hessians[k], self.vectors[k, PULL], len(ratios) - 1
        sums, mass = hessian[d], hessian[d, d]
        for j in range(d):
            pull[j] = ratios[j] * pull[j] + offsets[j] * pull[d]
            sums[j] = ratios[j] * sums[j] + mass * offsets[j] / 2
        for i in range(d):
            line, ratio, offset, total = hessian[i], ratios[i], offsets[i], sums[i]
            # This grows with the rounding errors, if the column's scale keeps shrinking.
            rounding = RIDGE / 10 * (ratio * ratio * line[i] + mass * offset * offset)
            for j in range(i + 1):
                line[j] = ratio * ratios[j] * line[j] + offset * sums[j] + total * offsets[j]
            line[i] += rounding
        for j in range(d):
            sums[j] += mass * offsets[j] / 2

    def minimise(self, k: int, precisions: np.ndarray, step: np.ndarray, pull: np.ndarray) -> float:
        """Under a prior about zero, write the step from the anchor and the pull there.

        It also renews the inverse, and returns the error after the step.
        """
        record, vectors, hessian = self.records[k], self.vectors[k], self.hessians[k]
        anchor, before, inverses = vectors[ANCHOR], vectors[PULL], vectors[INVERSE_SCALE]
        for j in range(len(pull)):
            precisions[j] += RIDGE * (hessian[j, j] + 1)
            pull[j] = before[j] - (precisions[j] * anchor[j] / inverses[j] if inverses[j] else 0.0)
            precisions[j] += record.inherited
        symmetric.invert(hessian, precisions, self.inverses[k], step)
        symmetric.apply_inverse(self.inverses[k], pull, step, 0.0)
        for j in range(len(pull)):
            pull[j] = before[j]
        symmetric.subtract_product(hessian, step, pull)
        error = record.error
        for j in range(len(pull)):
            error -= step[j] * (before[j] + pull[j])
        return max(error, 0.0)
