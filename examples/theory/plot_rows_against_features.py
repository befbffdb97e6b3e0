"""
Rows needed against the number of features
==========================================

This is the thesis of both papers in one figure. When the number of features doubles, gradient
descent on a fully connected layer needs twice the rows, and so does a kernel method. The spindly
network and EGU need one or two rows more.
"""

import matplotlib.pyplot as plt

from sklearn_spindly.evaluation import paper_learners
from sklearn_spindly.plot import SampleComplexityDisplay

display = SampleComplexityDisplay.from_estimator(
    paper_learners(),
    "sign_flipped",
    n_features=[16, 32, 64, 128, 256, 512],
    n_draws=10,
    random_state=0,
)
display.ax_.set_title("The label is one of d features")
plt.show()

# %%
display.results.to_frame().pivot(index="estimator", columns="n_features", values="n_rows")
