"""Steppers decide how far each row moves the weights.

The loop calls, for each row,

- `present(planes, row, scratch)`: the state and the row, as the stepper wants them;
- `score(model, row)`: write each head's score;
- `observe(model, row, y, surveying)`: update the scales, once for each row of the data;
- `advance(model, loss, row, y, weight, phase)`: take the step;
- `put_back(planes, row, scratch)`: store what `present` copied.

`weight_of(model, k, j)` is the weight of column j for output k.
"""

from typing import NamedTuple


class Phase(NamedTuple):
    streaming: bool  # the scales come from the rows so far, not from a survey of them all
    first_sight: bool  # the row has not been learned from before
    heat: float  # scales an automatic step within an epoch
