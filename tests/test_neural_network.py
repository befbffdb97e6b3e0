"""The non-linear network: its gradient, the theorem, and what a spindly layer gains."""

import numpy as np
import pytest
from estimators import data
from numpy.testing import assert_allclose
from scipy import optimize, sparse, stats
from sklearn.neural_network import MLPRegressor

from sklearn_spindly import NeuralNetworkGD
from sklearn_spindly._network import Network, descend, forward
from sklearn_spindly.evaluation import loss_curve

layers = pytest.mark.parametrize("layer", ["dense", "spindly"])


@pytest.mark.parametrize("activation", ["relu", "tanh", "identity"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_gradient_is_that_of_the_objective(activation, form):
    (X, y), network = data(n=20), Network([4, 3, 2, 1], activation, True, True)
    vector = np.random.default_rng(0).normal(size=len(network.start(np.random.default_rng(0))))
    objective, _ = network.pose(form(X + 2), y, 0.1)
    expected = optimize.approx_fprime(vector, lambda each: objective(each)[0])
    assert_allclose(objective(vector)[1], expected, atol=1e-5)


@pytest.mark.parametrize("rate", [None, 0.1])
def test_rotating_the_rows_and_the_start_changes_no_prediction(rate):
    (X, y), network = data(n=20), Network([4, 5, 1], "tanh", False, True)
    predictions = []
    for rotation in np.eye(4), stats.ortho_group.rvs(4, random_state=0):
        start = network.start(np.random.default_rng(0))
        first = network.unpack(start)[1][0][0]
        first[:] = rotation.T @ first
        objective, in_user_units = network.pose(X @ rotation, y, 0.01)
        found = in_user_units(descend(objective, start, rate, 20, None)[0])
        predictions.append(forward(X @ rotation, found, "tanh")[-1])
    assert_allclose(*predictions, atol=1e-8)


def test_a_dense_layer_obeys_the_bound_and_a_spindly_one_escapes_it():
    networks = {layer: NeuralNetworkGD(input_layer=layer) for layer in ("dense", "spindly")}
    options = {"n_features": 64, "train_sizes": [16, 32], "n_draws": 8, "random_state": 0}
    dense, spindly = loss_curve(networks, "sign_flipped", **options).values()
    assert (dense.mean > dense.lower_bound - 2 * dense.stderr).all()
    assert (spindly.mean < spindly.lower_bound / 4).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("n_relevant", "n", "share"), [(1, 40, 0.1), (2, 200, 0.4)])
def test_the_largest_of_a_few_features_among_500(n_relevant, n, share):
    errors = []
    for seed in range(3):
        X = np.random.default_rng(seed).normal(size=(n + 500, 500))
        y = X[:, :n_relevant].max(axis=1)
        networks = NeuralNetworkGD(input_layer="spindly"), NeuralNetworkGD(), MLPRegressor()
        fitted = [each.set_params(random_state=seed).fit(X[:n], y[:n]) for each in networks]
        errors.append([1 - each.score(X[n:], y[n:]) for each in fitted])
        assert fitted[0].feature_importances_.argmax() < n_relevant
    spindly, *others = np.mean(errors, axis=0)
    assert spindly < share * min(others)


@layers
@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_any_container_and_units(layer, form, unit):
    X, y = data()
    X, y = form((X + 20) * unit), y / unit + 1e3 / unit
    assert NeuralNetworkGD(input_layer=layer, random_state=0).fit(X, y).score(X, y) > 0.98


@layers
def test_each_target_gets_its_own_network_and_a_constant_is_exact(layer):
    (X, y), network = data(), NeuralNetworkGD(input_layer=layer, random_state=0)
    both = network.fit(X, np.c_[y, 0 * y + 7]).predict(X)
    assert_allclose(both, np.c_[network.fit(X, y).predict(X), 0 * y + 7])


@pytest.mark.parametrize(
    "params", [{"learning_rate": 50.0}, {"hidden_layer_sizes": (4, 0)}, {"input_layer": "sparse"}]
)
def test_a_bad_parameter_is_named_and_changes_nothing(params):
    (X, y), network = data(), NeuralNetworkGD(random_state=0)
    before = network.fit(X, y).predict(X)
    with pytest.raises(ValueError, match=next(iter(params))):
        network.set_params(**params).fit(X, y)
    assert_allclose(network.predict(X), before)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
def test_time_stamps(form):
    X, y = data()
    X = form(np.c_[X + np.array([1.7e9, 0, 0, 0]), np.full(200, 1e18 / 3)])
    assert NeuralNetworkGD(random_state=0).fit(X, y).score(X, y) > 0.99


def test_a_narrow_network_does_not_end_in_a_constant():
    (X, y), network = data(), NeuralNetworkGD(input_layer="spindly", hidden_layer_sizes=(4, 4))
    assert min(network.set_params(random_state=s).fit(X, y).score(X, y) for s in range(16)) > 0.5
