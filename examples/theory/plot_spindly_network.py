"""
The spindly network
===================

A single neuron has one weight per input. A fully connected network joins every input to every
hidden unit. The spindly network gives each input a chain of two edges to itself, so that its weight
is a product. All three compute linear functions. They differ in how gradient descent moves them.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_spindly import GDLinearNeuron, SpindlyRegressor
from sklearn_spindly.datasets import make_hadamard
from sklearn_spindly.plot import learner_color

_, axes = plt.subplots(1, 3, figsize=(9, 2.9), layout="constrained")
node, places = {"marker": "o", "markersize": 11, "markerfacecolor": "white"}, [-1.5, -0.5, 0.5, 1.5]
for j, x in enumerate(places, start=1):
    axes[0].plot([x, 0], [0, 2], color=learner_color("GDLinearNeuron"), **node)
    axes[0].text(0.7 * x + 0.22 * np.sign(x), 0.6, f"$w_{j}$", ha="center")
    for hidden in places:
        axes[1].plot([x, hidden, 0], [0, 1, 2], color=learner_color("TwoLayerLinearGD"), **node)
    axes[2].plot([x, x, 0], [0, 1, 2], color=learner_color("SpindlyRegressor"), **node)
    axes[2].text(x + 0.2 * np.sign(x), 0.45, f"$u_{j}$", ha="center")
    axes[2].text(0.7 * x + 0.22 * np.sign(x), 1.3, f"$u_{j}$", ha="center")
    for ax in axes:
        ax.text(x, -0.35, f"$x_{j}$", ha="center")
for ax, title in zip(axes, ["Single neuron", "Fully connected", "Spindly"], strict=True):
    ax.text(0.25, 2, "prediction", va="center")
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
