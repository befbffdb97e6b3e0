"""
Label noise, with more rows than features
=========================================

The lower bounds reach zero at k = d, but with noisy labels the gap stays open beyond that.
Ridge has to average the noise out of all d weights, so its error falls like d/k. A learner
that favours few features has little more than one weight to estimate. It has to stop early,
though: trained to convergence, the spindly network ends at least squares too.

Rows are drawn with replacement, each with new noise, and the score uses the clean labels.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import Ridge

from sklearn_spindly import EGRegressor, SpindlyRegressor
from sklearn_spindly.plot import LossCurveDisplay

d, noise = 64, 0.5
one_pass = {"fit_intercept": False, "max_iter": 1, "tol": None}
learners = {
    # The best penalty for a target of length one in a random direction.
    "Ridge, ideal penalty": Ridge(alpha=d * noise**2, fit_intercept=False),
    "Spindly, one pass, averaged": SpindlyRegressor(
        positive=True, learning_rate=0.1, average=True, **one_pass
    ),
    "EG±, one pass": EGRegressor(learning_rate=0.05, **one_pass),
}
display = LossCurveDisplay.from_estimator(
    learners,
    "sign_flipped",
    n_features=d,
    train_sizes=2 ** np.arange(3, 12),
    sampling="with_replacement",
    noise=noise,
    show_bound=False,  # it takes no account of the noise
    random_state=0,
)
display.ax_.set_xscale("log", base=2)
display.ax_.set(yscale="log", ylim=(1e-5, 2), title=f"d = {d}, noise of s.d. {noise}")
plt.show()
