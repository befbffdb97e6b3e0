"""Every public estimator, found from the package's exports, and ways to treat them alike."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import is_classifier

import sklearn_spindly

APART = "SpindlyCoxCV", "SpindlySelector", "NeuralNetworkGD"  # no linear predictions of y
ALL = [getattr(sklearn_spindly, name) for name in sklearn_spindly.__all__ if name not in APART]
REGRESSORS = [kind for kind in ALL if not is_classifier(kind())]
CLASSIFIERS = [kind for kind in ALL if is_classifier(kind())]
ONLINE = [kind for kind in ALL if hasattr(kind(), "partial_fit")]
ONLINE_REGRESSORS = [kind for kind in ONLINE if kind in REGRESSORS]
CROSS_VALIDATED = [kind for kind in ALL if "cv" in kind().get_params()]
ROTATION_INVARIANT = [
    sklearn_spindly.GDLinearNeuron,
    sklearn_spindly.TwoLayerLinearGD,
    sklearn_spindly.DeepLinearGD,
    sklearn_spindly.KernelRidgeBaseline,
    sklearn_spindly.MinNormRegressor,
]
SELF_SCALING = [kind for kind in ALL if kind not in ROTATION_INVARIANT]
COLUMN_SCALED = [kind for kind in ONLINE_REGRESSORS if kind in SELF_SCALING]
WEIGHTS = np.array([1, -2, 0.5, 1.5])


def over(kinds):
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.__name__)


def make(kind, **params):
    seed = {"random_state": 0} if "random_state" in kind().get_params() else {}
    return kind(**seed | params)


def data(kind=None, n=200, noise=0.0, seed=0):
    """y = X (1, -2, 0.5, 1.5) + 3; a classifier gets whether that exceeds 3."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, 4))
    y = X @ WEIGHTS + 3 + noise * rng.standard_normal(n)
    return X, (y > 3).astype(int) if kind in CLASSIFIERS else y


def feed(model, X, y, **params):
    """partial_fit, for a regressor or a classifier of 0 and 1."""
    return model.partial_fit(
        X, y, **({"classes": [0, 1]} if is_classifier(model) else {}), **params
    )


def scores(model, X):
    if hasattr(model, "transform"):
        return model.transform(X)
    return model.decision_function(X) if is_classifier(model) else model.predict(X)


def assert_fits(model, X, y):
    assert model.score(X, y) >= (0.95 if is_classifier(model) else 0.98)


def assert_same_model(a, b, tolerance=1e-7):
    size = max(np.abs(a.coef_).max(), np.abs(a.intercept_).max())
    assert_allclose(a.coef_, b.coef_, rtol=0, atol=tolerance * size)
    assert_allclose(a.intercept_, b.intercept_, rtol=0, atol=tolerance * size)


def snapshot(model):
    """Everything that the estimator holds, in a form that can be compared."""
    state = pickle.loads(pickle.dumps(model)).__getstate__()
    with np.printoptions(threshold=10**9, floatmode="unique"):
        return repr(sorted(state.items())).replace("memmap(", "array(")
