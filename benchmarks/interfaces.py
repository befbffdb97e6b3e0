"""Every estimator and function beside its nearest peer, through each way of calling it."""

import warnings

import numpy as np
import pandas as pd
from report import heading, row, seconds
from scipy import linalg, sparse
from sklearn.base import is_classifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import (
    LassoCV,
    LinearRegression,
    LogisticRegressionCV,
    SGDClassifier,
    SGDRegressor,
    lasso_path,
)
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, PolynomialFeatures

import sklearn_spindly as ours
from sklearn_spindly import bounds, datasets, diagnostics, embeddings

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
    yield ours.SpindlyRegressorCV(), LassoCV()
    lasso = {"l1_ratios": [1], "solver": "liblinear", "use_legacy_attributes": False}
    yield ours.SpindlyClassifierCV(), LogisticRegressionCV(scoring="neg_log_loss", **lasso)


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


def functions(options):
    heading("Functions", "Function", "Size", "Our ms", "Peer", "Speed")
    warnings.simplefilter("ignore")
    for size, (n, d) in SIZES.items():
        (X, y), order = problem(n, d), 2 ** n.bit_length()
        bits = datasets.make_parity(n.bit_length() - 2)[0]
        for name, call, peer_name, peer in _function_cases(X, y, order, bits):
            times = seconds(call, *[peer] * bool(peer), budget=0.1)
            row(name, size, 1e3 * times[0], peer_name, times[1] / times[0] if peer else np.nan)


def _function_cases(X, y, order, bits):
    neuron, sizes = ours.GDLinearNeuron(fit_intercept=False, **EPOCHS), np.arange(order)
    products = PolynomialFeatures(bits.shape[1], interaction_only=True)
    return [
        ("spindly_path", lambda: ours.spindly_path(X, y), "lasso_path", lambda: lasso_path(X, y)),
        (
            "spindly_path, step=0.3",
            lambda: ours.spindly_path(X, y, step=0.3),
            "lasso_path",
            lambda: lasso_path(X, y),
        ),
        (
            "hadamard_matrix",
            lambda: datasets.hadamard_matrix(order),
            "scipy's hadamard",
            lambda: linalg.hadamard(order, float),
        ),
        ("make_hadamard", lambda: datasets.make_hadamard(order, variant="sign_flipped"), "–", None),
        ("make_gaussian", lambda: datasets.make_gaussian(order), "–", None),
        (
            "ParityExpansion",
            lambda: embeddings.ParityExpansion().fit_transform(bits),
            "PolynomialFeatures",
            lambda: products.fit_transform(bits),
        ),
        (
            "svd_tail_lower_bound",
            lambda: bounds.svd_tail_lower_bound([1, 2], X),
            "scipy's svd",
            lambda: linalg.svd(X, full_matrices=False),
        ),
        ("span_lower_bound", lambda: bounds.span_lower_bound(sizes, order), "–", None),
        (
            "check_rotation_invariance",
            lambda: diagnostics.check_rotation_invariance(neuron),
            "–",
            None,
        ),
    ]
