"""
What the rotation bound does not say
====================================

The bound 1 - k/d on sign-flipped Hadamard rows is about one target. A learner that has been
told that target, through its start or through its features, beats it easily. Averaging over
all d targets closes both loopholes.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_spindly import GDLinearNeuron, MinNormRegressor
from sklearn_spindly.datasets import hadamard_matrix
from sklearn_spindly.embeddings import FirstColumns
from sklearn_spindly.evaluation import loss_curve
from sklearn_spindly.plot import LossCurveDisplay

d = 16
H = hadamard_matrix(d)
least_squares = MinNormRegressor(fit_intercept=False)
neuron = {"learning_rate": 1 / d, "fit_intercept": False}
# This embedding sends every row h to 1, and -h to -1.
row_sign = FunctionTransformer(lambda X: (X @ H.T).sum(axis=1, keepdims=True) / d)
learners = {
    "Neuron from zero": GDLinearNeuron(**neuron),
    "Neuron from feature 0": GDLinearNeuron(init=np.eye(d)[0], **neuron),
    "Embedding made for feature 0": make_pipeline(row_sign, least_squares),
}

_, axes = plt.subplots(1, 2, figsize=(10, 4.4), sharey=True, layout="constrained")
titles = {"sign_flipped": "The label is feature 0", "hadamard": "Averaged over all targets"}
for ax, (problem, title) in zip(axes, titles.items(), strict=True):
    LossCurveDisplay.from_estimator(
        learners,
        problem,
        n_features=d,
        problem_params={"shuffle_columns": False},
        train_sizes=[0, 1, 2, 4, 8, 12, 16],
        n_draws=3,
        independent_targets=True,
        random_state=0,
        ax=ax,
    )
    ax.set_title(title)
    ax.label_outer()

# %%
# The bound over targets holds on average, and not for each. Keeping only the first k columns
# makes k targets perfect, and the others pay for it.

curve = loss_curve(
    make_pipeline(FirstColumns(), least_squares),
    (H, H),
    train_sizes=[4],
    sampling="in_order",
    n_draws=1,
)
print("Loss by target:", curve.target_losses[0].round(2))
print(f"Mean {curve.mean[0]:.2f}, bound {curve.lower_bound[0]:.2f}")
plt.show()
