"""
Parity: the same features, with and without the kernel trick
============================================================

The label is the product of some of 7 signs. Expanding a row into all 128 products makes the
label one feature, and makes the data a Hadamard matrix. The product kernel computes dot
products of these expansions in 7 steps, yet can only memorise. The spindly network pays for
all 128 features at each row, and needs far fewer rows.
"""

import matplotlib.pyplot as plt
from sklearn.pipeline import make_pipeline

from sklearn_spindly import KernelRidgeBaseline, SpindlyRegressor
from sklearn_spindly.datasets import make_parity
from sklearn_spindly.embeddings import ParityExpansion, product_kernel
from sklearn_spindly.plot import LossCurveDisplay

spindly = make_pipeline(ParityExpansion(), SpindlyRegressor(fit_intercept=False, random_state=0))
learners = {
    "Product kernel": KernelRidgeBaseline(kernel=product_kernel, alpha=0.0, fit_intercept=False),
    "Spindly on the expansion": spindly,
}
LossCurveDisplay.from_estimator(
    learners,
    "parity",
    n_features=7,
    train_sizes=[0, 4, 8, 12, 16, 24, 40],
    n_draws=8,
    independent_targets=True,  # the expansion ignores the labels, so one fit can serve them all
    random_state=0,
).ax_.set_title("All 128 parities of 7 bits")
plt.show()

# %%
# The largest weight names the subset, even when the labels are noisy.

X, Y = make_parity(7, noise=0.2, random_state=0)
spindly.fit(X[:24], Y[:24, 0b0101001])  # the product of bits 0, 3 and 5
print(spindly[0].get_feature_names_out()[spindly[-1].coef_.argmax()])
