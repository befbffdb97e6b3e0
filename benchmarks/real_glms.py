"""Counts, amounts and classes on real tables, with their skewed columns as they are."""

import warnings

import numpy as np
from joblib import Parallel, delayed
from real_tables import ROWS, Table, frames, suits
from report import heading, row
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression, TweedieRegressor
from sklearn.metrics import log_loss, make_scorer, mean_tweedie_deviance
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from table_data import split

from sklearn_spindly import SpindlyClassifierCV, SpindlyRegressorCV

N_SPLITS, N_TABLES, WIDEST = 5, 100, 100
NEAR = 1.05
POWERS = {"poisson": 1, "gamma": 2}
SUITS = {
    "poisson": lambda y: y.min() == 0 and not (y % 1).any() and y.nunique() > 5 and y.skew() > 0.5,
    "gamma": lambda y: y.min() > 0 and y.nunique() > 50 and y.skew() > 1,
    "log_loss": lambda y: suits(y, True),
}


def tables():
    """For each loss, up to N_TABLES tables spread evenly over the collection."""
    found = {loss: {} for loss in SUITS}
    for title, frame in frames():
        if len(frame) >= ROWS[0] and 3 <= frame.shape[1] <= WIDEST:
            for loss, fits in SUITS.items():
                if target := next((name for name in frame.columns[::-1] if fits(frame[name])), 0):
                    X, y = frame.drop(columns=target).to_numpy(), frame[target].to_numpy()
                    y = y == y.max() if loss == "log_loss" else y
                    # Several packages ship the same table.
                    found[loss][y.tobytes()] = Table(f"{title}: {target}", X, y)
    every = {loss: list(each.values()) for loss, each in found.items()}
    return {
        loss: [each[i] for i in np.unique(np.linspace(0, len(each) - 1, N_TABLES, dtype=int))]
        for loss, each in every.items()
    }


def ours(loss):
    return SpindlyClassifierCV() if loss == "log_loss" else SpindlyRegressorCV(loss=loss)


def peers(loss):
    """The unpenalised fit, and ridge with its penalty chosen by the same deviance."""
    if loss == "log_loss":
        plain = LogisticRegression(C=1e12, solver="newton-cholesky")
        grid, scoring = {"C": np.logspace(-4, 6, 21)}, "neg_log_loss"
    else:
        plain = TweedieRegressor(power=POWERS[loss], alpha=1e-12, solver="newton-cholesky")
        grid = {"alpha": np.logspace(-6, 4, 21)}
        scoring = make_scorer(mean_tweedie_deviance, greater_is_better=False, power=POWERS[loss])
    tuned = GridSearchCV(plain, grid, scoring=scoring)
    return [make_pipeline(StandardScaler(), model) for model in (plain, tuned)]


def assess(estimator, loss, table):
    """[split]: the held-out deviance, how far the totals are from balance, and any warning."""
    results = []
    for seed in range(N_SPLITS):
        X, y, X_test, y_test = split(table.X, table.y, loss == "log_loss", seed)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = clone(estimator).fit(X, y)
        if is_classifier(model):
            means, error = (
                model.predict_proba(X)[:, 1],
                log_loss(y_test, model.predict_proba(X_test)),
            )
        else:
            means, error = model.predict(X), deviance(model, X_test, y_test, POWERS[loss])
        # Under the gamma loss it is the ratios of target to prediction that average to 1.
        balance = np.mean(y / means) if loss == "gamma" else means.sum() / y.sum()
        results.append((error, abs(balance - 1), bool(caught)))
    return np.transpose(results)


def deviance(model, X, y, power):
    try:
        with np.errstate(all="ignore"):
            return mean_tweedie_deviance(y, model.predict(X), power=power)
    except ValueError:  # a prediction has overflowed
        return 1e300


def over_the_better(errors, peers_errors):
    """Each split is paired with the peers'. The median keeps one far-out row from deciding."""
    return np.median(errors / peers_errors, axis=-1).max(axis=0)


def deviances(options):
    columns = f"Within {NEAR}", "Median", "Worst imbalance", "Peer warned", "Worst tables"
    heading("Held-out deviance over the better GLM's", "Loss", "Tables", *columns)
    for loss, chosen in tables().items():
        results = [
            Parallel(-1)(delayed(assess)(model, loss, table) for table in chosen)
            for model in [ours(loss), *peers(loss)]
        ]
        errors, imbalances, warned = np.moveaxis(results, 2, 0)
        ratios = over_the_better(errors[0], errors[1:])
        worst = "; ".join(f"{chosen[i].name} ({ratios[i]:.3g})" for i in np.argsort(-ratios)[:2])
        summary = f"{np.mean(ratios <= NEAR):.0%}", np.median(ratios), imbalances[0].max()
        row(loss, len(chosen), *summary, int(warned[1:].any(axis=(0, 2)).sum()), worst)
