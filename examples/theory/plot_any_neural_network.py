"""
Any network with a fully connected input layer
==============================================

The first paper's bound does not stop at linear networks. It holds for any depth and any activation,
provided that the input layer is fully connected, starts Gaussian, and is trained by gradient
descent. Here is such a network of ReLU units. Its twin differs only by one more edge at each input.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from sklearn_spindly import NeuralNetworkGD
from sklearn_spindly.plot import LossCurveDisplay

networks = {
    "Dense input layer": NeuralNetworkGD(input_layer="dense"),
    "Spindly input layer": NeuralNetworkGD(input_layer="spindly"),
}
sizes = [0, 4, 8, 12, 16, 24, 32, 48, 64]
display = LossCurveDisplay.from_estimator(
    networks, "sign_flipped", n_features=64, train_sizes=sizes, n_draws=10, random_state=0
)
display.ax_.set_title("32 ReLU units; the label is one of 64 features")
plt.show()

# %%
# The advantage carries over to labels that are non-linear in a few features. The table gives the
# error on new rows, over the variance of the label, as the mean of three draws. All three fail
# on a product, since neither of its factors is correlated with it.


def friedman(X):
    return 10 * np.sin(np.pi * X[0] * X[1]) + 20 * (X[2] - 0.5) ** 2 + 10 * X[3] + 5 * X[4]


# The label, the training rows, and how the 500 columns are drawn.
problems = {
    "x0": (lambda X: X[0], 40, "normal"),
    "max(x0, x1)": (lambda X: X[:2].max(axis=0), 200, "normal"),
    "x0 * x1": (lambda X: X[0] * X[1], 400, "normal"),
    "Friedman 1": (friedman, 400, "uniform"),
}
networks["MLPRegressor"] = MLPRegressor()
warnings.simplefilter("ignore", ConvergenceWarning)
print(f"{'Label':12} {'Rows':>4}", *(f"{name:>20}" for name in networks))
for title, (label, n, law) in problems.items():
    errors = np.zeros(len(networks))
    for seed in range(3):
        X = getattr(np.random.default_rng(seed), law)(size=(n + 1000, 500))
        y = label(X.T)
        for i, network in enumerate(networks.values()):
            network.set_params(random_state=seed).fit(X[:n], y[:n])
            errors[i] += (1 - network.score(X[n:], y[n:])) / 3
    print(f"{title:12} {n:4}", *(f"{error:20.2f}" for error in errors))
