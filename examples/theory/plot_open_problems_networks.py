"""
Open problems: can any dense network do it?
===========================================

The papers ask how far their lower bounds reach. These experiments are evidence, and prove
nothing. Three more of their questions have the answer no; see
:ref:`sphx_glr_auto_examples_theory_plot_counterexamples.py`.
"""

# %%
# Does depth help a linear network?
# ---------------------------------
# From a Gaussian start it cannot, since the network is then rotation invariant at any depth.

import matplotlib.pyplot as plt
import numpy as np
from sklearn.kernel_approximation import RBFSampler
from sklearn.svm import SVC

from sklearn_spindly import (
    DeepLinearGD,
    GDLinearNeuron,
    KernelRidgeBaseline,
    NeuralNetworkGD,
    bounds,
)
from sklearn_spindly.datasets import hadamard_matrix, make_parity
from sklearn_spindly.diagnostics import prediction_rank
from sklearn_spindly.evaluation import loss_curve
from sklearn_spindly.plot import LossCurveDisplay

d = 16
training = {"learning_rate": 0.01, "max_iter": 300, "tol": None, "fit_intercept": False}
networks = {"1 layer": GDLinearNeuron(**training)} | {
    f"{depth} layers": DeepLinearGD(depth=depth, hidden_size=d, init_scale=0.15, **training)
    for depth in (2, 3, 4)
}
LossCurveDisplay.from_estimator(
    networks, "sign_flipped", n_features=d, train_sizes=range(0, 17, 4), n_draws=100, random_state=0
).ax_.set_title("Linear networks of growing depth")
plt.show()

# %%
# Do nonlinear networks obey a linear bound under every embedding?
# ----------------------------------------------------------------
# This is open. Here plain gradient descent trains tanh and ReLU networks on all 16 Hadamard
# targets, given the rows themselves, random features of them, or their 4 index bits.

H = hadamard_matrix(d)
embeddings = {
    "rows": H,
    "random": RBFSampler(gamma=0.05, n_components=32, random_state=0).fit_transform(H) * 4,
    "bits": make_parity(4, shuffle_rows=False, shuffle_columns=False)[0],
}
descent = {"learning_rate": 0.1, "max_iter": 200, "tol": None, "alpha": 0}
networks = {
    f"{activation}, {depth} layers": NeuralNetworkGD(
        hidden_layer_sizes=[16] * (depth - 1), activation=activation, **descent
    )
    for activation in ("tanh", "relu")
    for depth in (2, 4)
}
results = {
    name: loss_curve(networks, (rows, H), train_sizes=[8], n_draws=1, random_state=0)
    for name, rows in embeddings.items()
}
print(f"Loss at k = 8, where 1 - k/d = {bounds.span_lower_bound(8, d)}")
print(" " * 15 + "".join(f"{name:>8}" for name in results))
for network in networks:
    print(f"{network:15}" + "".join(f"{c[network].mean[0]:8.2f}" for c in results.values()))

# %%
# Is there a bound for the sign of a kernel prediction?
# -----------------------------------------------------
# Guessing on the unseen rows gives an error rate of (1 - k/d)/2. A support vector machine does
# no better, yet this is no bound: a matrix of rank 1 gets 3/4 of the signs of H4 right.

options = {"train_sizes": [16], "n_draws": 5, "loss": "sign_error", "random_state": 0}
H32 = hadamard_matrix(32)
curve = loss_curve(SVC(), (H32, H32[:, 1:]), **options)  # column 0 has only one class
print(f"SVC, d = 32, k = 16: error rate {curve.mean[0]:.2f}, guessing 0.25")
z = np.array([1, 1, 1, -1])
print(f"Rank 1, d = 4: error rate {np.mean(np.outer(z, z) != hadamard_matrix(4))}, guessing 0.375")

# %%
# Does the span bound need a Euclidean embedding?
# -----------------------------------------------
# No. A similarity that is not positive definite still gives predictions of rank k.

indefinite = KernelRidgeBaseline(kernel=lambda x, z: np.cos(x @ z), fit_intercept=False)
rows = np.random.default_rng(0).normal(size=(d, 3))
print("Least eigenvalue:", np.linalg.eigvalsh(np.cos(rows @ rows.T))[0].round(2))
for k in (4, 8, 12):
    report = prediction_rank(indefinite, rows, H, k)
    print(f"k = {k:2}: rank {report.rank:2}, so the loss is at least {report.lower_bound:.2f}")
