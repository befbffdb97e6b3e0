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

from sklearn_spindly import GDLinearNeuron, MinNormRegressor, bounds
from sklearn_spindly.datasets import hadamard_matrix
from sklearn_spindly.embeddings import FirstColumns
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

_, axes = plt.subplots(1, 2, figsize=(10, 5.2), sharey=True, layout="constrained")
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
# The bound over targets holds on average, and not for each. The paper keeps only the first k
# columns, and gives each of those targets its own column and every other target no weight at all.
# That makes k targets perfect, and the mean is exactly the bound.

k = 4
predictions = FirstColumns().fit(H[:k]).transform(H) @ np.eye(k, d)
losses = np.mean((predictions - H) ** 2, axis=0)
print("Loss by target:", losses)
print(f"Mean {losses.mean():.2f}, bound {bounds.span_lower_bound(k, d):.2f}")
plt.show()
