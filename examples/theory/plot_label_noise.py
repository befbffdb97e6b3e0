"""
Label noise, with more rows than features
=========================================

Without noise, the lower bounds reach zero at k = d rows. With noisy labels the gap stays open for
ever, which is the case of real data. Ridge has to average the noise out of all d weights, so its
error falls like d/k, and lies on the bound. A learner that favours few features has little more
than one weight to estimate.

The rows are copies of one Hadamard matrix, each with new noise. The score uses the clean labels.
The spindly estimators have their default settings, but for the intercept.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import Ridge

from sklearn_spindly import SpindlyRegressor, SpindlyRegressorCV
from sklearn_spindly.plot import LossCurveDisplay

d, noise = 128, 1.0
learners = {
    # The best penalty for a target of length one in a random direction.
    "Ridge, ideal penalty": Ridge(alpha=d * noise**2, fit_intercept=False),
    "SpindlyRegressor": SpindlyRegressor(fit_intercept=False),
    "SpindlyRegressorCV": SpindlyRegressorCV(fit_intercept=False),
}
display = LossCurveDisplay.from_estimator(
    learners,
    "sign_flipped",
    n_features=d,
    train_sizes=d * 2 ** np.arange(6),
    sampling="in_order",
    noise=noise,
    random_state=0,
)
display.ax_.set_xscale("log", base=2)
display.ax_.set(yscale="log", ylim=(1e-5, 1), title=f"d = {d}, noise of s.d. {noise:g}")
plt.show()
