"""
Three conjectures that fail
===========================

The papers conjecture or claim three extensions of their bounds. Each fails on a matrix
small enough to check by enumeration.
"""

# %%
# Two layers can beat 1 - (k + 1)/d
# ---------------------------------
# The proved bound for two linear layers is 1 - (2k + 1)/d, and the factor 2 was conjectured
# to be unnecessary. Here is a start that goes below the conjectured bound at d = 4, k = 2.

from itertools import product

import matplotlib.pyplot as plt
import numpy as np

from sklearn_spindly import TwoLayerLinearGD, bounds
from sklearn_spindly.datasets import hadamard_matrix
from sklearn_spindly.plot import BOUND_STYLE

full_batch = {"batch": "full", "fit_intercept": False, "tol": None}
H4, seen = hadamard_matrix(4), [1, 2]
start = [H4.T @ [[1, 1], [0, -0.5], [-1, -2], [1, -1]] / 4, np.array([0.5, 1])]
network = TwoLayerLinearGD(
    hidden_size=2, init=start, learning_rate=0.02, max_iter=400, **full_batch
)
loss = np.mean((network.fit(H4[seen], H4[seen]).predict(H4) - H4) ** 2)
print(f"Loss {loss:.6f}, conjectured bound {bounds.shifted_span_lower_bound(2, 4)}")

# %%
# With an embedding the proved bound is even attained. Train first, then move each unseen row
# to the point where the trained weights predict its labels best. The training rows stay put,
# so training again gives the same weights.

H16, seen = hadamard_matrix(16), [1, 2, 4, 8]
network = TwoLayerLinearGD(
    hidden_size=16, init_scale=0.25, learning_rate=0.01, max_iter=3000, random_state=0, **full_batch
).fit(H16[seen], H16[seen])
embedded = H16 @ np.linalg.pinv(network.coef_.T, rtol=1e-9)
embedded[seen] = H16[seen]
loss = np.mean((network.predict(embedded) - H16) ** 2)
print(f"Loss {loss:.4f}, proved bound {bounds.two_layer_lower_bound(4, 16)}")

# %%
# The Gaussian bound fails on random ±1 rows
# ------------------------------------------
# A rotation-invariant learner sees only the training labels and the dot products among the
# rows. The best one predicts the mean label given those. Flipping a row, or a column other
# than the target, changes nothing, so the labels and the first row can be all ones.


def signs(count):
    return np.array(list(product([-1, 1], repeat=count)), dtype=np.int8)


def best_invariant_loss(d, k):
    free = signs((k - 1) * (d - 1))
    training = np.ones((len(free), k, d), dtype=np.int8)
    training[:, 1:, 1:] = free.reshape(len(free), k - 1, d - 1)
    grams = (training @ training.mT).reshape(len(free), -1).repeat(2**d, axis=0)
    products = (signs(d) @ training.mT).reshape(-1, k)
    labels = np.tile(signs(d)[:, 0], len(free))
    _, view = np.unique(np.hstack([grams, products]), axis=0, return_inverse=True)
    guess = (np.bincount(view, labels) / np.bincount(view))[view]
    return (1 - k / d) * np.mean((guess - labels) ** 2)


for d in (4, 5, 6):
    best, conjectured = best_invariant_loss(d, 3), bounds.gaussian_lower_bound(3, d)
    print(f"d = {d}, k = 3: best loss {best:.6f}, conjectured bound {conjectured:.6f}")

# %%
# 1 - k/d is special to the squared loss
# --------------------------------------
# It was claimed for the loss abs(error)^p with any p > 1. Any matrix of rank k can be a kernel
# method's predictions, and these two fall below it on either side of p = 2.

z = np.array([1, 1, 1, -1])
cases = [(1, np.outer(z, z) / 2, (1, 2.3)), (3, H4 - np.outer(z, z) / 2, (1.7, 4))]
_, axes = plt.subplots(1, 2, figsize=(8.5, 3.4), layout="constrained")
for ax, (k, predictions, powers) in zip(axes, cases, strict=True):
    p = np.linspace(*powers)
    losses = [np.mean(abs(predictions - H4) ** power) for power in p]
    ax.plot(p, losses, color="0.5", linewidth=2, label=f"Predictions of rank {k}")
    ax.axhline(bounds.span_lower_bound(k, 4), label="Claimed bound 1 − k/d", **BOUND_STYLE)
    ax.set(xlabel="Power p", ylabel="Mean of $|error|^p$", title=f"d = 4, k = {k}")
    ax.legend()
plt.show()
