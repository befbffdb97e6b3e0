"""Steppers decide how far each row moves the weights.

The loop calls, for each row,

- `present(row)`: the row as the stepper wants it;
- `score(model, row)`: write each head's score;
- `observe(model, row, y, recency)`: update scales, the first time that a row is seen;
- `advance(model, loss, row, y, weight, heat, streaming)`: take the step. `heat` scales an
  automatic step within an epoch.

`weight_of(model, k, j)` is the weight of column j for output k.
"""
