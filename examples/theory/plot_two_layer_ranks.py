"""
A second full layer only doubles the rank
=========================================

Train two fully connected linear layers on each of the 16 Hadamard targets, from one shared
start, and stack the predictions. With k = 4 rows the rank is at most 2k + 1 = 9, and less
for special starts. The spindly network reaches all 16 from the same rows.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_spindly import DeepLinearGD, SpindlyRegressor, TwoLayerLinearGD
from sklearn_spindly.datasets import hadamard_matrix
from sklearn_spindly.diagnostics import prediction_rank
from sklearn_spindly.plot import learner_color


def informative_rows_first(d):
    """Rows 1, 2, 4, ... of Sylvester's matrix are enough to tell all its columns apart."""
    first = 2 ** np.arange(d.bit_length() - 1)
    return hadamard_matrix(d)[np.r_[first, np.setdiff1d(range(d), first)]]


H = informative_rows_first(16)
common = {"fit_intercept": False, "tol": None, "random_state": 0}
two_layers = {"batch": "full", "hidden_size": 16, "learning_rate": 0.01, "max_iter": 3000}
learners = {
    f"Two layers, {init.replace('_', ' ')}": TwoLayerLinearGD(
        init=init, init_scale="auto" if init == "orthogonal" else 0.25, **two_layers, **common
    )
    for init in ("zero_input", "orthogonal", "zero_output", "gaussian")
}
learners["Spindly"] = SpindlyRegressor(positive=True, learning_rate=1 / 6, max_iter=300, **common)
reports = [prediction_rank(learner, H, H, 4) for learner in learners.values()]

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
names, colors = list(learners), [learner_color(learner) for learner in learners.values()]
left.bar_label(left.barh(names, [report.rank for report in reports], color=colors), padding=3)
left.set(xlabel="Rank of the predictions", xlim=(0, 17.5), xticks=range(0, 17, 4))
right.barh(names, [report.loss for report in reports], color=colors)
bound = {"marker": "D", "color": "black", "clip_on": False, "zorder": 3, "label": "1 − rank/d"}
right.scatter([report.lower_bound for report in reports], names, **bound)
right.set_xlabel("Mean squared error on all rows")
right.legend(loc="upper right")
plt.show()

# %%
# The argument does not extend to more layers. From a Gaussian start the rank grows quickly
# with depth, though it buys nothing: the extra directions are random.

H = informative_rows_first(64)
deep = {"batch": "full", "hidden_size": 64, "learning_rate": 0.002, "max_iter": 60}
print("start       depth  rank  loss   (d = 64, k = 6; least squares scores 0.91)")
for init, scale in [("gaussian", 1 / 8), ("orthogonal", 1.0)]:
    for depth in (2, 3, 4):
        network = DeepLinearGD(depth=depth, init=init, init_scale=scale, **deep, **common)
        report = prediction_rank(network, H, H, 6)
        print(f"{init:11} {depth:5} {report.rank:5} {report.loss:5.2f}")
plt.show()
