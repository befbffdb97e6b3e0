"""
The spindly network
===================

A single neuron has one weight per input. The spindly network gives each input a chain of
two edges, so that its weight is a product. Both compute the same linear functions. They
differ in how gradient descent moves them. This is figure 1 of the spindly paper.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_spindly import GDLinearNeuron, SpindlyRegressor
from sklearn_spindly.datasets import make_hadamard
from sklearn_spindly.plot import learner_color

_, (left, right) = plt.subplots(1, 2, figsize=(8, 3), layout="constrained")
node = {"marker": "o", "markersize": 11, "markerfacecolor": "white"}
for j, x in enumerate([-1.5, -0.5, 0.5, 1.5], start=1):
    left.plot([x, 0], [0, 2], color=learner_color("GDLinearNeuron"), **node)
    left.text(0.7 * x + 0.2 * np.sign(x), 0.6, f"$w_{j}$", ha="center")
    right.plot([x, x, 0], [0, 1, 2], color=learner_color("SpindlyRegressor"), **node)
    right.text(x + 0.16 * np.sign(x), 0.45, f"$u_{j}$", ha="center")
    right.text(0.7 * x + 0.2 * np.sign(x), 1.3, f"$u_{j}$", ha="center")
    for ax in (left, right):
        ax.text(x, -0.35, f"$x_{j}$", ha="center")
for ax, title in [(left, r"$\hat y = \sum_j w_j x_j$"), (right, r"$\hat y = \sum_j u_j^2 x_j$")]:
    ax.set(title=title, xlim=(-2, 2), ylim=(-0.45, 2.2))
    ax.axis("off")

# %%
# The gradient at one edge is proportional to the other edge, so each step *multiplies* a
# weight. A feature that keeps agreeing with the label grows geometrically. The neuron can
# only add multiples of the rows, and each row is worth 1/d to the right weight.

d, n_steps = 64, 24
X, y = make_hadamard(d, "sign_flipped", random_state=0)
is_target = (y == X.T).all(axis=1)
learners = {
    "Single neuron": GDLinearNeuron(learning_rate=1 / d, fit_intercept=False),
    "Spindly network": SpindlyRegressor(positive=True, learning_rate=1 / 3, fit_intercept=False),
}

_, axes = plt.subplots(1, 2, figsize=(8, 3.2), sharey=True, layout="constrained")
steps = np.arange(1, n_steps + 1)
for ax, (name, learner) in zip(axes, learners.items(), strict=True):
    weights = np.array([learner.partial_fit(X[[t]], y[[t]]).coef_ for t in range(n_steps)])
    others = ax.plot(steps, weights[:, ~is_target], color="0.75", linewidth=0.6)
    target = ax.plot(steps, weights[:, is_target], color=learner_color(learner), linewidth=2)
    ax.legend([target[0], others[0]], ["The label's feature", "The other 63"], loc=(0.42, 0.47))
    ax.set(title=name, xlabel="Training rows k")
axes[0].set_ylabel("Weight")
plt.show()
