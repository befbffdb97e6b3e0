"""The mean of the weights before each step, kept so that a sparse row costs its non-zeros.

Each output has two planes at the end of the table: the sum of a column's weight over the steps,
and the step up to which that sum is complete.
"""

import numpy as np

from .._jit.compiler import inline
from .._jit.rows import Row
from .model import Model
from .steps import Columns, Step, Stepper


@inline
def _settle(stepper: Stepper, model: Model, k: int, j: int) -> None:
    sums, marks = model.planes[-2 * k - 2], model.planes[-2 * k - 1]
    steps = model.heads[k].averaged_steps
    sums[j] += stepper.weight_of(model, k, j) * (steps - marks[j])
    marks[j] = steps


@inline
def record(stepper: Stepper, model: Model, row: Row, local: bool) -> None:
    """Count the present weights once more, before `row` changes them."""
    for k in range(len(model.heads)):
        head = model.heads[k]
        if head.stopped:
            continue
        head.averaged_steps += 1
        head.mean_intercept += (head.intercept - head.mean_intercept) / head.averaged_steps
        if local:
            for i in range(len(row.values)):
                _settle(stepper, model, k, row.column(i))
        else:
            for j in range(model.planes.shape[1]):
                _settle(stepper, model, k, j)


def mean_weights(step: Step, columns: Columns) -> np.ndarray:
    planes, steps = step.table["averaging"][::-1, columns], step.heads["averaged_steps"][:, None]
    return (planes[1::2] + step.weights(columns) * (steps - planes[::2])) / steps
