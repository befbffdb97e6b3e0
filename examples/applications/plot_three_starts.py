"""
One flow, from subset selection to ridge
========================================

The spindly network's gradient flow has one parameter: the size of its start. From a tiny start,
weights enter one at a time and jump to their least-squares values. From a large one they all
grow together, as ridge regression's do when its penalty falls.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_diabetes

from sklearn_spindly import spindly_path
from sklearn_spindly.plot import PathDisplay

X, y = load_diabetes(return_X_y=True, as_frame=True)
X = X / X.std()

figure, axes = plt.subplots(1, 3, figsize=(10, 3.6), sharey=True, layout="constrained")
for ax, init_scale in zip(axes, [1e-18, 1e-2, 1e6], strict=True):
    times, *_ = spindly_path(X, y, init_scale=init_scale)
    grid = [times[1] * 10 ** (step / 40 - 0.3) for step in range(85)]
    times, coefs, _ = spindly_path(X, y, init_scale=init_scale, times=grid)
    display = PathDisplay(times, coefs, feature_names=X.columns).plot(ax, n_labels=5)
    for line, label in zip(display.lines_, display.labels_, strict=True):
        for artist in line, label, label.arrow_patch:  # one colour for a feature in every panel
            artist.set_color(f"C{X.columns.get_loc(label.get_text())}")
    figure.supxlabel(ax.get_xlabel(), size="medium")
    ax.set(title=f"init_scale={init_scale:g}", xlabel="")
    ax.label_outer()
plt.show()
