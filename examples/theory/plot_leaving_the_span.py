"""
A constraint leaves the span
============================

Three rows can tell eight features apart. Least squares still cannot recover the eight
targets, because its weights are combinations of three rows. Ask for the shortest weights
that are also non-negative and sum to one, and all eight come out exactly. The bit matrix
is figure 2 of *Leaving the span*.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_spindly import MinNormRegressor
from sklearn_spindly.datasets import make_bit_patterns, make_random_signs
from sklearn_spindly.diagnostics import span_distance
from sklearn_spindly.plot import learner_color

learners = {
    "Least squares": MinNormRegressor(fit_intercept=False),
    "On the simplex": MinNormRegressor(simplex=True, fit_intercept=False),
}
X, Y = make_bit_patterns(8, shuffle_rows=False, shuffle_columns=False)

figure, axes = plt.subplots(1, 3, figsize=(9.5, 3.1), layout="constrained")
colors = {"cmap": "RdBu_r", "vmin": -1, "vmax": 1}
figure.colorbar(axes[0].imshow(X, **colors), ax=axes)
axes[0].set(title="The rows", xlabel="Feature", ylabel="Row", yticks=range(3))
for ax, (name, learner) in zip(axes[1:], learners.items(), strict=True):
    weights = learner.fit(X, Y).coef_
    ax.imshow(weights, **colors)
    rank = np.linalg.matrix_rank(weights, rtol=1e-6)
    ax.set(title=f"{name}: rank {rank}", xlabel="Weight of feature", ylabel="Target")
    print(f"{name}: relative distance from the span {span_distance(learner, X, Y[:, 0]):.2f}")

# %%
# The same happens on a random ±1 matrix (figure 3 of that paper). On the simplex the weight
# is shared equally by the columns that match every label so far, and each row rules out
# half of the rivals.

X, _ = make_random_signs(128, random_state=0)
sizes = np.r_[1:16, 16:129:8]

_, axes = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
for ax, (name, learner) in zip(axes, learners.items(), strict=True):
    weights = np.array([learner.fit(X[:k], X[:k, 0]).coef_ for k in sizes])
    others = ax.plot(sizes, weights[:, 1:], color="0.75", linewidth=0.6)
    target = ax.plot(sizes, weights[:, 0], color=learner_color(learner), linewidth=2)
    ax.set(title=name, xlabel="Training rows k", xscale="log")
axes[0].set_ylabel("Weight")
axes[0].legend([target[0], others[0]], ["The label's feature", "The other 127"])
plt.show()
