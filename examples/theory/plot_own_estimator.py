"""
Test your own estimator
=======================

The evaluator and the diagnostics take any scikit-learn estimator or pipeline. First ask
whether it is rotation invariant. If so, the lower bound applies and there is nothing to tune.

The theorem is about plain gradient descent. ``MLPRegressor`` trains by Adam, which scales each
weight's step by that weight's own gradients. So it is not invariant, and the theorem says nothing
about it.
"""

import warnings

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_spindly import NeuralNetworkGD, SpindlyRegressor
from sklearn_spindly.datasets import make_hadamard
from sklearn_spindly.diagnostics import check_rotation_invariance, prediction_rank
from sklearn_spindly.plot import LossCurveDisplay

warnings.simplefilter("ignore", ConvergenceWarning)  # the MLP has a fixed budget of steps
estimators = {
    "Ridge": Ridge(fit_intercept=False),
    "Scaler + Ridge": make_pipeline(StandardScaler(), Ridge()),
    "Dense network": NeuralNetworkGD(),
    "MLP with Adam": MLPRegressor(hidden_layer_sizes=[32], learning_rate_init=0.01, max_iter=100),
    "Random forest": RandomForestRegressor(20),
    "Lasso": Lasso(0.01, fit_intercept=False),
    "Spindly": SpindlyRegressor(fit_intercept=False),
}
for name, estimator in estimators.items():
    report = check_rotation_invariance(estimator, random_state=0)
    print(f"{name:15} {report.verdict:14} {report.reason}")

# %%
# Escaping the bound's condition does not make a learner fast. The scaled pipeline and Adam
# are not invariant, and are no faster than Ridge. Lasso and the forest do pick out a single
# feature.

display = LossCurveDisplay.from_estimator(
    estimators,
    "sign_flipped",
    n_features=64,
    train_sizes=[2, 4, 6, 8, 12, 16, 32, 48, 64],
    n_draws=10,
    random_state=0,
)
display.ax_.set(title="The label is one of 64 features", xscale="log")
display.ax_.set_xticks(ticks := [2, 4, 8, 16, 32, 64], map(str, ticks))
display.ax_.minorticks_off()
plt.show()

# %%
# The rank of the predictions over all targets gives a second bound. A high rank is necessary
# for a low loss, and is not enough.

X, Y = make_hadamard(32, random_state=0)
print("After 10 of 32 rows:")
for name, estimator in estimators.items():
    report = prediction_rank(estimator, X, Y, 10, random_state=0)
    print(
        f"{name:15} rank {report.rank:2}, so loss ≥ {report.lower_bound:.2f}; is {report.loss:.2f}"
    )
