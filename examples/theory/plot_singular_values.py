"""
A flat spectrum makes a problem hard
====================================

Stack a kernel method's predictions for all targets into a matrix. After k rows it has rank
k at most, so its error is at least the sum of the label matrix's squared singular values
past the first k. A Hadamard matrix has them all equal, which is the worst case. The left
panel is figure 1 of *Leaving the span*, with 5 random matrices in place of 500.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_spindly import MinNormRegressor, bounds
from sklearn_spindly.datasets import hadamard_matrix, make_random_signs
from sklearn_spindly.evaluation import loss_curve
from sklearn_spindly.plot import BOUND_STYLE, LossCurveDisplay

d = 1024
index = np.arange(1, d + 1)
_, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
left.plot(index, np.linalg.svdvals(hadamard_matrix(d)), color="black", label="Hadamard")
for seed in range(5):
    values = np.linalg.svdvals(make_random_signs(d, random_state=seed)[0])
    left.plot(index, values, color="0.55", label=None if seed else "Random ±1, 5 matrices")
left.set(xlabel="Index", ylabel="Singular value", title=f"Spectra at d = {d}")
left.legend()

sizes = np.arange(0, d + 1, 128)
least_squares = {"Least squares": MinNormRegressor(fit_intercept=False)}
curves = loss_curve(
    least_squares, "random_signs", n_features=d, train_sizes=sizes, n_draws=1, random_state=0
)
hadamard_style = BOUND_STYLE | {"linestyle": ":", "label": "The same bound on Hadamard rows"}
LossCurveDisplay(curves).plot(right)
right.plot(sizes, bounds.span_lower_bound(sizes, d), **hadamard_style)
right.set_title("Random ±1 rows")
right.legend(fontsize="small")
plt.show()

# %%
# The random spectra are too alike to tell apart: they follow the quarter-circle law. The
# paper puts the bound at about 1/4 for k = d/2. That is what least squares scores; the bound
# itself is lower.

halfway = curves["Least squares"]
print(f"Least squares:       {halfway.mean[4]:.3f}")
print(f"Bound, this matrix:  {halfway.lower_bound[4]:.3f}")
print(f"Bound, for large d:  {bounds.quarter_circle_tail(d // 2, d):.3f}")
