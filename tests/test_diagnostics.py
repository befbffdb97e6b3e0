"""The diagnostics' verdicts on learners whose class is known."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import load_iris
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, SGDRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sklearn_spindly import GDLinearNeuron, NeuralNetworkGD, SpindlyRegressor, TwoLayerLinearGD
from sklearn_spindly.datasets import make_gaussian, make_hadamard
from sklearn_spindly.diagnostics import check_rotation_invariance, prediction_rank, span_distance

H, _ = make_hadamard(16, random_state=0)
X, y = make_gaussian(16, n_samples=8, random_state=0)


class FixedWeights(RegressorMixin, BaseEstimator):
    def __init__(self, weights):
        self.weights = weights

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X @ self.weights + 7


@pytest.mark.parametrize(
    ("estimator", "verdict"),
    [
        (Ridge(), "invariant"),
        (KernelRidge(kernel="rbf"), "invariant"),
        (GDLinearNeuron(), "invariant"),
        (LogisticRegression(solver="newton-cholesky", tol=1e-10), "invariant"),
        (SpindlyRegressor(), "not_invariant"),
        (Lasso(0.01), "not_invariant"),
        (make_pipeline(StandardScaler(), Ridge()), "not_invariant"),
        (RandomForestRegressor(20, random_state=0), "not_invariant"),
        (DecisionTreeClassifier(), "not_invariant"),
        (DummyRegressor(), "inconclusive"),
        (DummyRegressor(strategy="constant", constant=0), "inconclusive"),
        (Lasso(10), "inconclusive"),
        # Invariant over seeds, but for no single seed.
        (make_pipeline(GaussianRandomProjection(20, random_state=0), Ridge()), "invariant"),
        (TwoLayerLinearGD(), "invariant"),
        (NeuralNetworkGD(max_iter=30, tol=None), "invariant"),
        (NeuralNetworkGD(input_layer="spindly", max_iter=30, tol=None), "not_invariant"),
        (
            MLPRegressor(hidden_layer_sizes=[32], learning_rate_init=0.01, max_iter=100),
            "not_invariant",
        ),
    ],
    ids=lambda value: str(value)[:40],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", [0, 1])
def test_rotation_verdicts(estimator, verdict, seed):
    assert check_rotation_invariance(estimator, random_state=seed).verdict == verdict


def test_ties_and_divergence_decide_nothing():
    rows, labels = load_iris(return_X_y=True)
    for estimator, scale in [(KNeighborsRegressor(), 1), (SGDRegressor(penalty="l1"), 1e3)]:
        report = check_rotation_invariance(estimator, scale * rows, labels, random_state=0)
        assert report.verdict == "inconclusive"


def test_few_seeds_confirm_nothing():
    report = check_rotation_invariance(TwoLayerLinearGD(), n_seeds=10, random_state=0)
    assert report.verdict == "inconclusive"


def test_a_tiny_change_is_not_called_either_way():
    stretch = FunctionTransformer(lambda X: X * np.linspace(1, 1.001, X.shape[1]))
    report = check_rotation_invariance(make_pipeline(stretch, Ridge()), random_state=0)
    assert report.verdict == "inconclusive"
    assert "tolerance" in report.reason


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e9, 0), (1, 1e6)])
def test_rotation_verdicts_on_own_data_in_any_units(scale, offset):
    for estimator, verdict in [(Ridge(), "invariant"), (Lasso(0.1 * scale), "not_invariant")]:
        report = check_rotation_invariance(estimator, X, y * scale + offset, random_state=0)
        assert report.verdict == verdict


@pytest.mark.parametrize(("weights", "distance"), [([3, 0, 4], 0.8), ([1, 2, 0], 0), ([0] * 3, 0)])
def test_span_distance_of_known_weights(weights, distance):
    rows = [[1, 0, 0], [0, 2, 0], [1, 2, 0]]
    assert span_distance(FixedWeights(weights), rows, [0, 0, 0]) == pytest.approx(distance)


def test_span_distance_by_learner():
    assert_allclose(span_distance(Ridge(), H[:5], H[:5]), np.zeros(16), atol=1e-12)
    assert span_distance(KernelRidge(), X, y) < 1e-12
    assert span_distance(make_pipeline(StandardScaler(), Ridge()), X, y) > 0.1
    assert span_distance(make_pipeline(Lasso(0.01)), X, y) == pytest.approx(
        span_distance(Lasso(0.01), X, y)
    )


def test_prediction_rank_and_its_bound():
    report = prediction_rank(Ridge(alpha=16, fit_intercept=False), H, H, 4)
    assert (report.rank, report.lower_bound, report.loss) == pytest.approx((4, 0.75, 0.8125))
    assert prediction_rank(DecisionTreeRegressor(), H, H, 8, random_state=0).rank > 8
    assert prediction_rank(DummyRegressor(strategy="constant", constant=0), H, H, 4).rank == 0


def test_every_target_gets_the_same_seed():
    projected = make_pipeline(GaussianRandomProjection(3), Ridge(fit_intercept=False))
    assert prediction_rank(projected, H, H, 8).rank == 3


def test_reports_pickle_under_public_names():
    reports = check_rotation_invariance(Ridge()), prediction_rank(Ridge(), H, H, 4)
    stored = pickle.dumps(reports)
    assert b"sklearn_spindly.diagnostics._" not in stored
    assert repr(pickle.loads(stored)) == repr(reports)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: check_rotation_invariance(Ridge), "estimator must be"),
        (lambda: check_rotation_invariance(Ridge(), X), "given together"),
        (lambda: check_rotation_invariance(Ridge(), H, H), "single target"),
        (lambda: check_rotation_invariance(Ridge(), X[:, :1], y), "minimum of 2"),
        (lambda: check_rotation_invariance(Ridge(), n_seeds=2), "n_seeds must be"),
        (lambda: check_rotation_invariance(Ridge(), n_rotations=0), "n_rotations must be"),
        (lambda: span_distance(KernelRidge(kernel="rbf"), X, y), "must be linear"),
        (lambda: span_distance(Ridge(), X, y * np.nan), "y contains NaN"),
        (lambda: span_distance(Ridge(), X, y[1:]), "8 rows but y has 7"),
        (lambda: prediction_rank(Ridge(), H, H, 17), "train_size must be"),
        (lambda: prediction_rank(Ridge(), H, H, 4, rtol=np.nan), "rtol must be"),
        (lambda: prediction_rank(Ridge(), H, H, 4, random_state="a"), "random_state must be"),
    ],
)
def test_bad_arguments_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
