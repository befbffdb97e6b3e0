"""
Label noise, with more rows than features
=========================================

Without noise, the lower bounds reach zero at k = d rows. With noisy labels the gap stays open for
ever, which is the case of real data. Ridge has to average the noise out of all d weights, so its
error falls like d/k, and lies on the bound. A learner that favours few features has little more
than one weight to estimate, so its error soon falls to about ln(d)/k.

The rows are copies of one Hadamard matrix, each with new noise. The score uses the clean labels.
The spindly estimators have their default settings, but for the intercept.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import Ridge

from sklearn_spindly import SpindlyRegressor, SpindlyRegressorCV
from sklearn_spindly.plot import LossCurveDisplay

noise = 1.0
_, axes = plt.subplots(1, 2, figsize=(10, 5.4), sharex=True, sharey=True, layout="constrained")
for ax, d in zip(axes, [32, 256], strict=True):
    learners = {
        # The best penalty for a target of length one in a random direction.
        "Ridge, ideal penalty": Ridge(alpha=d * noise**2, fit_intercept=False),
        "SpindlyRegressor": SpindlyRegressor(fit_intercept=False),
        "SpindlyRegressorCV": SpindlyRegressorCV(fit_intercept=False),
    }
    sizes = 256 * 2 ** np.arange(5)
    ax.plot(sizes, noise**2 * np.log(d) / sizes, ":", color="0.3", label="ln(d)/k")
    LossCurveDisplay.from_estimator(
        learners,
        "sign_flipped",
        n_features=d,
        train_sizes=sizes,
        sampling="in_order",
        noise=noise,
        random_state=0,
        ax=ax,
    )
    ax.set_xscale("log", base=2)
    ax.set(yscale="log", ylim=(1e-4, 1), title=f"d = {d}, noise of s.d. {noise:g}")
    ax.label_outer()
plt.show()
