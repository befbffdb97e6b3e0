"""
A stream that drifts
====================

Halfway through this stream, five other features out of 200 take over. By default the step keeps
shrinking, which is best while nothing changes and slow once something does. ``half_life`` keeps
the step at the size that suits so many recent rows: a shorter one recovers faster, and pays with
more noise in calm times.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_spindly import SpindlyRegressor
from sklearn_spindly.plot import BOUND_STYLE, learner_color

rng, n, noise, size = np.random.default_rng(0), 20_000, 0.3, 50
X = rng.standard_normal((n, 200))
y = np.r_[X[: n // 2, :5].sum(axis=1), X[n // 2 :, 5:10].sum(axis=1)] / np.sqrt(5)
y += noise * rng.standard_normal(n)

figure, ax = plt.subplots(layout="constrained")
for half_life, style, shade in [(None, "-", 0.35), (2000, ":", 1), (200, "-", 1)]:
    model, errors = SpindlyRegressor(half_life=half_life).partial_fit(X[:size], y[:size]), []
    for start in range(size, n, size):
        rows = slice(start, start + size)
        errors.append(np.mean((model.predict(X[rows]) - y[rows]) ** 2))
        model.partial_fit(X[rows], y[rows])
    smooth = np.convolve(errors, np.ones(5) / 5, "valid")
    seen = size * (np.arange(len(smooth)) + 6)
    ax.plot(
        seen, smooth, style, color=learner_color(model), alpha=shade, label=f"half_life={half_life}"
    )
ax.axhline(noise**2, label="Noise", **BOUND_STYLE)
ax.set(xlabel="Rows seen", ylabel="Squared error on the latest 250 rows", yscale="log")
ax.legend()
plt.show()
