"""Rotation-invariant learners: who they are, and what they cannot learn."""

from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import hypergeom, ortho_group
from sklearn.linear_model import HuberRegressor
from sklearn.neural_network import MLPRegressor
from theory_tools import (
    EXACT,
    H4,
    H8,
    H16,
    LEAST_SQUARES,
    ONE_PASS,
    all_balanced_orders,
    all_sign_flips,
    assert_mean_at_least,
    errors,
    full_batch,
    loss,
    sign_patterns,
)

from sklearn_spindly import (
    DeepLinearGD,
    GDLinearNeuron,
    KernelRidgeBaseline,
    TwoLayerLinearGD,
    bounds,
)
from sklearn_spindly.datasets import make_duplicated_hadamard, make_gaussian, make_hadamard
from sklearn_spindly.diagnostics import span_distance
from sklearn_spindly.evaluation import loss_curve

FLIPS = all_sign_flips(H8)


@pytest.mark.parametrize("batch", ["online", "full"])
@pytest.mark.parametrize("depth", [2, 3])
def test_rotating_data_and_start_rotates_only_the_input_layer(depth, batch):
    rng = np.random.default_rng(0)
    X, y, U = rng.normal(size=(5, 6)), rng.normal(size=5), ortho_group.rvs(6, random_state=rng)
    shapes = [(6, 4), *[(4, 4)] * (depth - 2), (4,)]
    first, *rest = (rng.normal(0, 0.3, shape) for shape in shapes)
    options = full_batch(20, 0.01) | {"batch": batch, "depth": depth, "hidden_size": 4}
    plain = DeepLinearGD(init=[first, *rest], **options).fit(X, y).layers_
    turned = DeepLinearGD(init=[U @ first, *rest], **options).fit(X @ U.T, y).layers_
    assert not np.allclose(plain[0], first)
    for expected, layer in zip([U @ plain[0], *plain[1:]], turned, strict=True):
        assert_allclose(layer, expected, atol=1e-12)


def test_the_same_holds_with_a_nonlinear_activation():
    X, y = make_gaussian(6, random_state=0)
    U = ortho_group.rvs(6, random_state=1)

    def train(rotation):
        network = MLPRegressor(
            hidden_layer_sizes=(4, 3), activation="tanh", solver="sgd", momentum=0, random_state=0
        )
        network.partial_fit(X, y)  # only to create the layers
        network.coefs_[0][:] = rotation @ network.coefs_[0]
        for _ in range(10):
            network.partial_fit(X @ rotation.T, y)
        return network.coefs_

    plain, turned = train(np.eye(6)), train(U)
    for expected, layer in zip([U @ plain[0], *plain[1:]], turned, strict=True):
        assert_allclose(layer, expected, atol=1e-12)


def test_least_squares_attains_the_sign_flipped_bound_for_every_pattern_and_loss():
    misses = np.array([[errors(LEAST_SQUARES, X, y, k) for k in range(9)] for X, y in FLIPS])
    bound = bounds.sign_flipped_lower_bound(np.arange(9), 8)
    assert_allclose(bound, np.linspace(1, 0, 9))
    assert_allclose(np.mean(misses**2, axis=2), [bound] * 256, **EXACT)
    assert_allclose(np.mean(abs(misses), axis=2), [bound] * 256, **EXACT)


@pytest.mark.parametrize(
    "learner",
    [
        GDLinearNeuron(learning_rate=0.2, **ONE_PASS),
        GDLinearNeuron(fit_intercept=False, random_state=0),
        TwoLayerLinearGD(init="zero_input", hidden_size=4, random_state=0, **full_batch(20, 0.02)),
        KernelRidgeBaseline(kernel="rbf", alpha=0.1, fit_intercept=False),
        KernelRidgeBaseline(kernel="poly", fit_intercept=False),
    ],
    ids=["neuron", "default neuron", "two layers", "rbf", "poly"],
)
@pytest.mark.parametrize("k", [3, 6])
def test_sign_flipped_bound_over_all_patterns(learner, k):
    mean = np.mean([loss(learner, X, y, k) for X, y in FLIPS])
    assert mean >= bounds.sign_flipped_lower_bound(k, 8) - 1e-9


@pytest.mark.parametrize(
    ("function", "labels", "expected"),
    [
        (np.square, (-1, 1), 1),
        (np.square, (0, 1), 1 / 4),
        (np.abs, (-1, 1), 1),
        (lambda error: np.sqrt(abs(error)), (-1, 1), np.sqrt(2) / 2),
    ],
)
def test_the_constant_for_other_losses(function, labels, expected):
    guess_loss = bounds.best_guess_loss(lambda y, guess: function(y - guess), labels)
    assert guess_loss == pytest.approx(expected, abs=1e-9)


def test_a_concave_loss_and_a_randomised_learner_obey_the_scaled_bound():
    network = TwoLayerLinearGD(hidden_size=4, init_scale=0.5, **full_batch(100, 0.01))
    options = {"n_features": 8, "train_sizes": [3], "n_draws": 100, "random_state": 0}
    curve = loss_curve(network, "sign_flipped", loss=lambda y, p: abs(y - p) ** 0.5, **options)
    assert_allclose(curve.lower_bound, np.sqrt(2) / 2 * 5 / 8)
    assert_mean_at_least(curve.draw_losses[0], curve.lower_bound[0])


@pytest.mark.parametrize("k", [1, 3, 7])
def test_complemented_bound_over_all_patterns(k):
    pairs = [((s[:, None] * H8[1:] + 1) / 2, (s + 1) / 2) for s in sign_patterns(7)]
    bound = bounds.complemented_lower_bound(k, 8)
    memoriser = [np.mean((np.where(np.arange(7) < k, y, 0.5) - y) ** 2) for _, y in pairs]
    least_squares = [loss(LEAST_SQUARES, X, y, k) for X, y in pairs]
    assert_allclose(np.mean(memoriser), bound, **EXACT)
    assert_allclose(np.mean(least_squares), bound * (k + 2) / (k + 1), **EXACT)


@pytest.mark.parametrize("k", [1, 3, 7])
def test_permuted_bound_over_all_balanced_labels(k):
    pairs = all_balanced_orders(H8)
    assert len(pairs) == 70
    labels = np.array([y for _, y in pairs])
    balance_guess = -labels[:, :k].sum(axis=1, keepdims=True) / (8 - k)
    totals = ((labels[:, k:] - balance_guess) ** 2).sum(axis=1)
    assert_allclose(totals.mean() / 8, bounds.permuted_lower_bound(k, 8), **EXACT)
    assert_allclose([loss(LEAST_SQUARES, X, y, k) for X, y in pairs], 1 - k / 8, **EXACT)

    # The lemma behind it: the count of unseen positive labels is hypergeometric.
    count = (labels[:, k:] > 0).sum(axis=1)
    assert_allclose(np.bincount(count, minlength=5) / 70, hypergeom.pmf(range(5), 8, 4, 8 - k))
    assert_allclose([count.mean(), count.var()], [(8 - k) / 2, k * (8 - k) / 28])
    assert_allclose(totals, 4 * count * (8 - k - count) / (8 - k), **EXACT)


@pytest.mark.parametrize("target", ["feature", "dense"])
def test_least_squares_attains_the_gaussian_bound(target):
    rng = np.random.RandomState(0)
    pairs = (make_gaussian(8, target=target, random_state=rng) for _ in range(1500))
    losses = np.array([loss(LEAST_SQUARES, X, y, 4) for X, y in pairs])
    assert bounds.gaussian_lower_bound(4, 8) == 0.25
    assert losses.mean() == pytest.approx(0.25, abs=4 * 0.22 / np.sqrt(1500))
    assert losses.std() == pytest.approx(0.22, abs=0.03)


def test_one_gaussian_row_identifies_the_feature():
    X, y = make_gaussian(64, random_state=0)
    (feature,) = np.flatnonzero(X[0] == y[0])
    assert_allclose(X[:, feature], y)


@pytest.mark.parametrize(("start", "expected"), [(np.eye(8)[0], 1.25), (H8[1] / 3, 0.625)])
def test_a_fixed_start_cannot_help_with_both_constant_targets(start, expected):
    X, Y = make_hadamard(8, "doubled_constant", shuffle_rows=False, shuffle_columns=False)
    neuron = GDLinearNeuron(init=start, learning_rate=1 / 8, **ONE_PASS)
    assert_allclose(loss(neuron, X, Y, 3), expected, **EXACT)
    assert_allclose(bounds.span_lower_bound(3, 8) + np.sum((X[3:] @ start) ** 2) / 8, expected)


def test_sawtooth():
    X, y = make_duplicated_hadamard(4, shuffle_rows=False, random_state=0)
    expected = [1, *np.repeat([0.75, 0.5, 0.25, 0], 4)]
    assert_allclose([loss(LEAST_SQUARES, X, y, k) for k in range(17)], expected, **EXACT)
    assert_allclose(bounds.sawtooth_lower_bound(np.arange(17), 4), expected)


def test_sawtooth_binds_a_network_over_all_swaps():
    X, y = make_duplicated_hadamard(4, shuffle_rows=False, shuffle_columns=False)
    network = TwoLayerLinearGD(init="zero_input", random_state=0, **full_batch(50, 0.01))
    swaps = sign_patterns(4).repeat(4, axis=1)
    for k in (1, 5, 8, 11):
        mean = np.mean([loss(network, swap[:, None] * X, swap * y, k) for swap in swaps])
        assert mean >= bounds.sawtooth_lower_bound(k, 4) - 1e-9


def test_duplicates_sampled_with_and_without_replacement():
    X, y = make_duplicated_hadamard(4, shuffle_rows=False, random_state=0)
    shuffled = np.mean([loss(LEAST_SQUARES, X, y, rows) for rows in combinations(range(16), 3)])
    assert_allclose([shuffled, bounds.shuffled_duplicates_lower_bound(3, 4)], 11 / 28)
    # Copies are equally likely, so one of each stands for all.
    repeated = np.mean([loss(LEAST_SQUARES, X, y, r) for r in product(range(0, 16, 2), repeat=3)])
    assert_allclose([repeated, bounds.with_replacement_lower_bound(3, 4)], 27 / 64)


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_start_that_is_only_sign_symmetric_escapes(sign):
    start = [sign * np.eye(4)[:, :1], np.zeros(1)]
    network = TwoLayerLinearGD(hidden_size=1, init=start, learning_rate=1.0, **ONE_PASS)
    assert_allclose([loss(network, X, y, 1) for X, y in all_sign_flips(H4)], 0, **EXACT)


def test_a_start_at_the_target_or_a_tailored_embedding_escapes():
    X, y = make_hadamard(16, "sign_flipped", shuffle_columns=False, random_state=0)
    assert_allclose(GDLinearNeuron(init=np.eye(16)[0], fit_intercept=False).predict_untrained(X), y)
    embedded = (X @ H16.T).sum(axis=1, keepdims=True) / 16  # sends ±h to ±1 for every row h
    assert_allclose(loss(LEAST_SQUARES, embedded, y, 1), 0, **EXACT)


@pytest.mark.parametrize(
    "learner",
    [KernelRidgeBaseline(alpha=2.0, fit_intercept=False), HuberRegressor(fit_intercept=False)],
)
def test_a_euclidean_penalty_keeps_the_weights_in_the_span(learner):
    X, y = make_gaussian(12, n_samples=5, random_state=0)
    assert span_distance(learner, X, y) < 1e-6


def test_invariant_weights_rotate_along_but_being_in_the_span_is_weaker():
    X, y = make_gaussian(6, n_samples=3, random_state=0)
    U = ortho_group.rvs(6, random_state=1)
    plain, turned = (LEAST_SQUARES.fit(rows, y).coef_ for rows in (X, X @ U.T))
    assert_allclose(turned, U @ plain, **EXACT)

    def in_span_only(rows):
        return 0 * rows[0] if rows[0, 0] > 0 else rows[0]

    rows, probe = np.eye(2)[:1], np.ones(2)
    assert in_span_only(rows) @ probe != in_span_only(-rows) @ -probe
