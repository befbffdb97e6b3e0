"""
Repeated rows and the saw-tooth
===============================

Write each Hadamard row twice, then its negation twice. A rotation-invariant learner gains
1/d from the first row of each group of four and nothing from the other three. Drawing rows
with replacement smooths the steps into (1 - 1/d)^k. This is figure 3 of the spindly paper.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_spindly import MinNormRegressor, bounds
from sklearn_spindly.evaluation import loss_curve
from sklearn_spindly.plot import BOUND_STYLE, learner_color

d = 8
k = np.arange(4 * d + 1)
least_squares = MinNormRegressor(fit_intercept=False)
cases = [
    ("Distinct rows: 1 − k/d", bounds.sign_flipped_lower_bound(k, d), ":"),
    ("Groups of four in order: 1 − ⌈k/4⌉/d", bounds.sawtooth_lower_bound(k, d), "-"),
    ("With replacement: $(1 - 1/d)^k$", bounds.with_replacement_lower_bound(k, d), "-."),
]

_, ax = plt.subplots(figsize=(7, 4.4), layout="constrained")
for label, bound, linestyle in cases:
    ax.plot(k, bound, label=label, **BOUND_STYLE | {"linestyle": linestyle})
for sampling, n_draws, marker in [("in_order", 1, "o"), ("with_replacement", 60, "x")]:
    curve = loss_curve(
        least_squares,
        "duplicated",
        n_features=d,
        train_sizes=k,
        sampling=sampling,
        n_draws=n_draws,
        random_state=0,
    )
    label = f"Least squares, {sampling.replace('_', ' ')}"
    ax.plot(k, curve.mean, marker, color=learner_color(least_squares), label=label)
ax.set(xlabel="Training rows k", ylabel=curve.loss_name, title=f"Duplicated rows, d = {d}")
ax.legend()
plt.show()
