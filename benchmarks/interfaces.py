"""Every estimator beside its nearest peer, through each way of calling it."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from report import heading, row, seconds
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import (
    LinearRegression,
    SGDClassifier,
    SGDRegressor,
    lasso_path,
)
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

import sklearn_spindly as ours

SIZES = {"tiny": (50, 10), "usual": (500, 200), "ten times": (2500, 400)}
EPOCHS = {"max_iter": 10, "tol": None, "random_state": 0}


def pairs():
    """Learners that run in epochs get ten each. The others run to their own end."""
    sgd = SGDRegressor(penalty=None, eta0=1e-3, **EPOCHS)
    for kind in (
        "GDLinearNeuron",
        "SpindlyRegressor",
        "EGURegressor",
        "EGRegressor",
        "PNormRegressor",
    ):
        yield getattr(ours, kind)(**EPOCHS), sgd
    yield ours.SpindlyClassifier(**EPOCHS), SGDClassifier("log_loss", penalty=None, **EPOCHS)
    for kind, widths in [(ours.TwoLayerLinearGD, (16,)), (ours.DeepLinearGD, (16, 16))]:
        yield (
            kind(**EPOCHS),
            MLPRegressor(
                hidden_layer_sizes=widths,
                activation="identity",
                solver="sgd",
                max_iter=10,
                random_state=0,
            ),
        )
    for kernel in ("linear", "rbf"):
        yield ours.KernelRidgeBaseline(alpha=1.0, kernel=kernel), KernelRidge(kernel=kernel)
    yield ours.MinNormRegressor(), LinearRegression()


def calls(model, X, y):
    first = {"classes": [0, 1]} if is_classifier(model) else {}
    yield lambda: model.fit(X, y)
    yield lambda: model.predict(X)
    yield (lambda: model.partial_fit(X, y, **first)) if hasattr(model, "partial_fit") else None
    yield lambda: make_pipeline(MaxAbsScaler(), model).fit(X, y)
    yield lambda: cross_val_score(model, X, y, cv=3)


def problem(n, d):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, d)) * (rng.random((n, d)) < 0.2)
    return X, X[:, :8].sum(axis=1) + 0.5 * rng.standard_normal(n)


def estimators(options):
    title = "Speed over the peer: lowest and highest of array, data frame and CSR"
    heading(
        title,
        "Estimator",
        "Peer",
        "Size",
        "fit",
        "predict",
        "partial_fit",
        "Pipeline",
        "cross_val_score",
    )
    warnings.simplefilter("ignore")
    for model, peer in pairs():
        for size, shape in SIZES.items():
            X, y = problem(*shape)
            y, speeds = (y > 0).astype(int) if is_classifier(model) else y, []
            for form in (np.asarray, pd.DataFrame, sparse.csr_array):
                held = form(X)
                both = zip(calls(model, held, y), calls(peer, held, y), strict=True)
                speeds.append(
                    [np.divide(*seconds(b, a, budget=0.03)) if a else np.nan for a, b in both]
                )
            ranges = zip(np.min(speeds, axis=0), np.max(speeds, axis=0), strict=True)
            name = type(model).__name__ + (f", {model.kernel}" if hasattr(model, "kernel") else "")
            row(
                name,
                type(peer).__name__,
                size,
                *[f"{a:.1f}–{b:.1f}" if a > 0 else "–" for a, b in ranges],
            )


def path(options):
    heading("spindly_path: speed over lasso_path", "Size", "Our ms", "Speed", "With step=0.3")
    warnings.simplefilter("ignore")
    for n, d in SIZES.values():
        X, y = problem(n, d)
        calls = ours.spindly_path, partial(ours.spindly_path, step=0.3), lasso_path
        fine, coarse, theirs = seconds(*(partial(call, X, y) for call in calls))
        row(f"{n:,} × {d}", 1e3 * fine, theirs / fine, theirs / coarse)
