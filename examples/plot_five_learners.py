"""
The five learners in scikit-learn
=================================

The label is one of 128 features, on the rows of a Hadamard matrix. Three of the papers' learners
need nearly all 128 rows to find it, and two need about 20. All five are ordinary scikit-learn
estimators, here with the papers' own settings: one pass, a fixed rate and no intercept.
"""

# %%
# ``learning_curve``
# ------------------
# The papers train on the first k rows and score on all of them, so the one split has every row on
# both sides. The line 1 - k/d is the proven limit for the first three.

import matplotlib.pyplot as plt
import numpy as np
from sklearn.feature_selection import VarianceThreshold
from sklearn.model_selection import GridSearchCV, cross_val_score, learning_curve
from sklearn.pipeline import Pipeline

from sklearn_spindly.datasets import make_hadamard
from sklearn_spindly.evaluation import paper_learners
from sklearn_spindly.plot import BOUND_STYLE, learner_color

d, learners, scoring = 128, paper_learners(), "neg_mean_squared_error"
X, y = make_hadamard(d, "sign_flipped", random_state=0)
rows, sizes = np.arange(d), [1, 4, 8, 12, 16, 24, 32, 64, 96, 128]

_, ax = plt.subplots(layout="constrained")
for (name, learner), marker in zip(learners.items(), "os^Dv", strict=True):
    *_, scores = learning_curve(
        learner, X, y, train_sizes=sizes, cv=[(rows, rows)], scoring=scoring
    )
    ax.plot(sizes, -scores, marker=marker, mfc="none", color=learner_color(learner), label=name)
ax.plot([0, d], [1, 0], label="1 − k/d", **BOUND_STYLE)
ax.set(xlabel="Training rows k", ylabel="Mean squared error on all rows")
ax.legend()
plt.show()

# %%
# ``Pipeline`` and ``cross_val_score``
# ------------------------------------
# On held-out rows the first three have learned nothing at all: predicting 0 also scores 1.

for name, learner in learners.items():
    pipeline = Pipeline([("varying", VarianceThreshold()), ("learner", learner)])
    print(f"{name:20} {-cross_val_score(pipeline, X, y, scoring=scoring).mean():.2f}")

# %%
# ``GridSearchCV``
# ----------------
# No learning rate helps the neuron. The spindly network only needs one that is large enough.

for name, rates in {
    "GDLinearNeuron": [1e-3, 3e-3, 1e-2],
    "SpindlyRegressor": [0.01, 0.1, 0.3],
}.items():
    search = GridSearchCV(learners[name], {"learning_rate": rates}, scoring=scoring).fit(X, y)
    print(f"{name:20} rates {rates}: errors {-search.cv_results_['mean_test_score'].round(2)}")
