"""Each loss and matrix against plain NumPy, and the solver on parts that it has never seen."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from sklearn_spindly._data.scaling import Scaling
from sklearn_spindly._data.statistics import measure_columns
from sklearn_spindly._data.storage import store
from sklearn_spindly._families import Pointwise
from sklearn_spindly._families.cox import cox_loss
from sklearn_spindly._families.huber import Huber
from sklearn_spindly._families.softmax import log_loss
from sklearn_spindly._families.squared import Squared
from sklearn_spindly._families.tweedie import Tweedie
from sklearn_spindly._jit.compiler import Remote
from sklearn_spindly._solver.flow import Flow, Problem
from sklearn_spindly._solver.mirrors.signed import Signed

N, RNG = 40, np.random.default_rng(0)
LOSSES = {
    "squared": Squared.of(RNG.normal(size=(1, N))),
    "logistic": log_loss(np.arange(N) % 2, 2),
    "softmax": log_loss(np.arange(N) % 4, 4),
    "several targets": Squared.of(RNG.normal(size=(3, N))),
    "huber": Huber.of(RNG.normal(size=(1, N)), 0.7),
    "poisson": Tweedie.of(RNG.poisson(1, (1, N)).astype(float), 1.0, 1.0),
    "tweedie": Tweedie.of(RNG.poisson(1, (1, N)) * 1.7, 1.4, 1.0),
    "gamma": Tweedie.of(RNG.gamma(2, size=(1, N)), 2.0, 1.0),
    "cox": cox_loss(RNG.random(N) < 0.7, RNG.integers(8, size=N), np.arange(N) % 2),
}


@pytest.mark.parametrize("name", LOSSES)
def test_derivatives_match_finite_differences(name):
    rng = np.random.default_rng(1)
    weights = rng.random((2, N)) * (rng.random((2, N)) < 0.8)
    loss = Remote(LOSSES[name].weighted(weights, weights))
    scores, change = rng.normal(size=(2, 2 * len(loss.targets), N))

    def evaluate(scores):
        slopes, totals = np.empty_like(scores), np.zeros((3, len(scores)))
        loss.evaluate_rows(scores, slopes, totals)
        return totals[0, :2], slopes

    (above, rising), (below, falling) = (evaluate(scores + h * change) for h in (1e-6, -1e-6))
    values, slopes = evaluate(scores)
    assert (values > 0).all()
    assert_allclose((above - below) / 2e-6, np.sum((slopes * change).reshape(2, -1), 1), 1e-6)
    if name == "huber":  # beyond the threshold it reports some curvature where there is none
        change *= np.abs(scores - loss.targets) < loss.threshold
    loss.hessian_product(change)
    assert_allclose((rising - falling) / 2e-6, change, atol=1e-6)


@pytest.mark.parametrize("density", [0.05, 0.6])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_vectors", [1, 6, 11])
def test_products_match_numpy(density, form, n_vectors):
    rng = np.random.default_rng(0)
    X = rng.normal(1, 1, (200, 50)) * (rng.random((200, 50)) < density)
    statistics = measure_columns(form(X), np.ones(200))
    scaling = Scaling(statistics, statistics, True, True, np.array([7]), None)
    plain = np.c_[np.ones(200), (X[:, scaling.columns] - scaling.means) * scaling.factors]
    matrix, chosen = Remote(store(form(X), scaling, 1)), np.uint32([0, 1, 5, 6, 7, 20, 41])
    vectors, packed = rng.normal(size=(n_vectors, 200)), np.zeros((n_vectors, 9))
    matrix.correlate(chosen, vectors, packed)
    assert_allclose(packed[:, :7], vectors @ plain[:, chosen], atol=1e-5)
    expected = vectors + packed[:, :7] @ plain[:, chosen].T
    matrix.multiply(chosen, packed, vectors)
    assert_allclose(vectors, expected, atol=1e-4)


class LogCosh(Pointwise):
    def at(self, score, target):
        slope = np.tanh(score - target)
        return np.log(np.cosh(score - target)), slope, 1 - slope * slope


class NumPyColumns:
    def __init__(self, X):
        self.X = X

    def multiply(self, chosen, packed, out):
        out += packed[:, : len(chosen)] @ self.X[:, chosen].T

    def correlate(self, chosen, vectors, packed):
        packed[:, : len(chosen)] = vectors @ self.X[:, chosen]


def test_a_new_loss_and_a_new_matrix_need_no_change_to_the_solver():
    X = np.random.default_rng(0).normal(size=(N, 100))
    weights = np.full((1, N), 1 / N)
    loss = LogCosh.of(X[None, :, 3].copy()).weighted(weights, weights)
    flow = Flow(
        Problem(NumPyColumns(X), loss, np.ones(100), 0, 1, False, loss), Signed(1e-12, False)
    )
    for h in 5 * 1.3 ** np.arange(30):
        flow.advance(h, 0.1)
    assert_allclose(flow.weights[0, 0], np.arange(100) == 3, atol=1e-3)
