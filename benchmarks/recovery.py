"""How well the short list finds planted features, beside other ways to make one."""

import warnings

import numpy as np
import table_data
from report import heading, row
from sklearn.linear_model import Lasso, LassoCV, LinearRegression, OrthogonalMatchingPursuitCV
from sklearn.metrics import f1_score
from sklearn.model_selection import RepeatedKFold

from sklearn_spindly import SpindlyRegressorCV

# Rows, columns, planted features, and the signal-to-noise ratio.
SETTINGS = [
    (100, 1000, 5, 5),
    (100, 5000, 5, 10),
    (150, 2000, 8, 5),
    (200, 5000, 10, 5),
    (100, 1000, 10, 10),
]
LONGEST = 25


def cut_lasso(X, y):
    """The cross-validated lasso's largest weights, as many as our own rule would keep."""
    lasso = Lasso(LassoCV(alphas=20, eps=1e-2, max_iter=5000).fit(X, y).alpha_, max_iter=5000)
    errors = np.zeros(LONGEST)
    for train, test in RepeatedKFold(n_repeats=4, random_state=0).split(X):
        order = np.argsort(-np.abs(lasso.fit(X[train], y[train]).coef_))
        for k in range(LONGEST):
            kept = X[:, order[: k + 1]]
            refitted = LinearRegression().fit(kept[train], y[train])
            errors[k] += np.sum((refitted.predict(kept[test]) - y[test]) ** 2)
    length = 1 + np.argmin(len(y) / 2 * np.log(errors) + 2 * np.arange(LONGEST))
    sizes = np.abs(lasso.fit(X, y).coef_)
    return sizes > np.sort(sizes)[-length - 1]


METHODS = {
    "Ours": lambda X, y: SpindlyRegressorCV(selection="sparse").fit(X, y).coef_ != 0,
    "Lasso, cut by our rule": cut_lasso,
    "OrthogonalMatchingPursuitCV": lambda X, y: (
        OrthogonalMatchingPursuitCV(max_iter=LONGEST).fit(X, y).coef_ != 0
    ),
}


def recovery(options):
    title = "Planted features: mean F1 over 20 draws"
    heading(title, "Rows × columns", "Planted", "SNR", *METHODS, "Warnings")
    for n, d, k, snr in SETTINGS:
        scores, sizes = [], np.linspace(1, 2, k)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for seed in range(20):
                X, y, _, _, weights = table_data.planted(n, d, sizes, snr, seed, n_test=0)
                scores.append([f1_score(weights != 0, find(X, y)) for find in METHODS.values()])
        row(f"{n} × {d:,}", k, snr, *np.mean(scores, axis=0), len(caught))
