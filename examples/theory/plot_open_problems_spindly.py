"""
Open problems: how far does the spindly guarantee reach?
========================================================

The spindly network's total squared error over a sequence is at most 2.25 ln d. The proof
needs inputs in [0, 1], clipped predictions and two equal edges per input. The paper asks
whether each condition is necessary. These experiments are evidence, and prove nothing.
"""

# %%
# Signed inputs, and no clipping
# ------------------------------
# Each run is one pass over 300 independent rows. The plot shows the worst of 20 runs. Either
# condition can go without harm, but with both gone the total passes 2.25 ln d.

import matplotlib.pyplot as plt
import numpy as np

from sklearn_spindly import SpindlyRegressor, bounds
from sklearn_spindly.datasets import make_hadamard, make_random_signs, sample_rows
from sklearn_spindly.plot import BOUND_STYLE, LossCurveDisplay, learner_color

one_pass = {"learning_rate": 1 / 3, "fit_intercept": False, "max_iter": 1, "tol": None}
rng, n_rows, dimensions = np.random.RandomState(0), 300, [16, 64, 256, 1024]


def hadamard_run(d, variant):
    X, y = make_hadamard(d, variant, shuffle_columns=False, random_state=rng)
    rows = sample_rows(len(X), n_rows, replace=True, random_state=rng)
    return X[rows], y[rows]


def sparse_run(d):
    X = (rng.uniform(size=(n_rows, d)) < 0.1).astype(float)
    return X, X[:, 0]


def total_error(X, y, clip):
    spindly = SpindlyRegressor(positive=True, clip=clip, shuffle=False, **one_pass)
    return spindly.fit(X, y).progressive_loss_ * len(X)


families = {
    "0/1 Hadamard": lambda d: hadamard_run(d, "complemented"),
    "Sparse 0/1": sparse_run,
    "±1 Hadamard": lambda d: hadamard_run(d, "permuted"),
    "Random ±1": lambda d: make_random_signs(
        d, n_samples=n_rows, target="feature", random_state=rng
    ),
}
_, axes = plt.subplots(1, 4, figsize=(10, 3.2), sharey=True, layout="constrained")
for ax, (title, family) in zip(axes, families.items(), strict=True):
    runs = [[family(d) for _ in range(20)] for d in dimensions]
    for label, clip, style in [("Clipped", (-1, 1), "o-"), ("Unclipped", None, "x:")]:
        worst = [max(total_error(X, y, clip) for X, y in pairs) for pairs in runs]
        ax.plot(dimensions, worst, style, color=learner_color("SpindlyRegressor"), label=label)
    proved = [bounds.spindly_upper_bound(1, d) for d in dimensions]
    ax.plot(dimensions, proved, label="2.25 ln d", **BOUND_STYLE)
    ax.set_xscale("log", base=2)
    ax.set(title=title, xlabel="Features d")
axes[0].set_ylabel("Total squared error")
axes[0].legend()
plt.show()

# %%
# Independent rows need not be the worst case. This adversary keeps the label at 1 and gives the
# other features the ±1 row, among 50 random ones, on which the network is most wrong.

for d in dimensions:
    spindly = SpindlyRegressor(positive=True, clip=(-1, 1), **one_pass)
    weights = np.full(d, 1 / d)
    for _ in range(n_rows):
        candidates = rng.choice([-1.0, 1.0], size=(50, d))
        candidates[:, 0] = 1
        weights = spindly.partial_fit(candidates[[np.argmin(candidates @ weights)]], [1.0]).coef_
    print(f"d = {d:4}: total error {spindly.progressive_loss_ * n_rows / np.log(d):.2f} ln d")

# %%
# Unequal edges
# -------------
# Starting the two edges of an input at different values matters only for the first rows.

d = 128
starts = {
    "Equal edges": (d**-0.5, d**-0.5),
    "Random positive edges": tuple(rng.uniform(0, 2 * d**-0.5, size=(2, d))),
    "One edge at zero": (0.0, d**-0.5),
}
LossCurveDisplay.from_estimator(
    {name: SpindlyRegressor(edges=edges, **one_pass) for name, edges in starts.items()},
    "complemented",
    n_features=d,
    train_sizes=[4, 8, 16, 24, 32, 48, 64],
    n_draws=50,
    online=True,
    random_state=0,
).ax_.set_title("0/1 Hadamard rows, d = 128")
plt.show()
