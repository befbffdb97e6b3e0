"""
Linear against logarithmic
==========================

The label is one of 128 features. Online gradient descent on a single neuron needs nearly
128 rows to find it; on the spindly network it needs a few times log2(128) = 7. This is
figure 2 of the spindly paper, with one pass over shuffled rows and clipped predictions.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_spindly import EGRegressor, PNormRegressor
from sklearn_spindly.evaluation import paper_learners
from sklearn_spindly.plot import LossCurveDisplay

d = 128
protocol = {"n_features": d, "online": True, "random_state": 0}
neuron, _, _, spindly, egu = paper_learners().values()

_, axes = plt.subplots(2, 2, figsize=(9, 8), sharey=True, layout="constrained")
problems = {"Hadamard rows": "permuted", "Random ±1 rows": "random_signs"}
sizes = [0, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128]
for row, (title, problem) in zip(axes, problems.items(), strict=True):
    for ax, learner in zip(row, [neuron, spindly], strict=True):
        LossCurveDisplay.from_estimator(
            learner, problem, train_sizes=sizes, n_draws=80, ax=ax, **protocol
        )
        ax.set_title(title)

# %%
# The spindly network may cross the dashed lines because it is neither rotation invariant
# nor a kernel method. Its relatives among the multiplicative updates cross them too. On a
# logarithmic axis, the first drop is the steepest, and a slower tail follows.

p = 2 * np.log(d)
relatives = {
    "Spindly": spindly,
    "EGU": egu,
    "EG": EGRegressor(positive=True, learning_rate=1 / 2, fit_intercept=False),
    "EG±": EGRegressor(learning_rate=1 / 2, fit_intercept=False),
    "p-norm": PNormRegressor(p=p, learning_rate=1 / ((p - 1) * np.e), fit_intercept=False),
}
display = LossCurveDisplay.from_estimator(
    relatives, "permuted", train_sizes=sizes[:-2], n_draws=150, **protocol
)
display.ax_.set(yscale="log", ylim=(1e-5, 1.5), title="Multiplicative updates on Hadamard rows")
plt.show()
