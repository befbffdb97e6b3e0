"""Printed statements and conjectures that turn out to be false."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from theory_tools import (
    EXACT,
    H4,
    H8,
    H16,
    LEAST_SQUARES,
    errors,
    full_batch,
    loss,
    rank,
    sign_patterns,
)

from sklearn_spindly import EGRegressor, SpindlyRegressor, TwoLayerLinearGD, bounds
from sklearn_spindly.datasets import make_hadamard, make_parity, sample_rows

Z = np.array([1, 1, 1, -1])


@pytest.mark.parametrize(("rate", "steps", "value"), [(0.02, 400, 0.183849), (0.001, 8000, 0.1836)])
def test_two_layers_beat_the_conjectured_bound(rate, steps, value):
    Q = np.array([[1, 1], [0, -0.5], [-1, -2], [1, -1]])
    start = [H4.T @ Q / 4, np.array([0.5, 1])]
    network = TwoLayerLinearGD(hidden_size=2, init=start, **full_batch(steps, rate))
    misses = errors(network, H4, H4, [1, 2])
    assert_allclose(misses[[1, 2]], 0, atol=1e-4)
    assert np.mean(misses**2) == pytest.approx(value, abs=1e-6 if rate == 0.02 else 1e-4)
    assert np.mean(misses**2) < bounds.shifted_span_lower_bound(2, 4)


def test_a_fitted_embedding_attains_the_two_layer_bound():
    seen, options = [1, 2, 4, 8], {"hidden_size": 16, "init_scale": 0.25, "random_state": 0}
    network = TwoLayerLinearGD(**options, **full_batch(3000, 0.01)).fit(H16[seen], H16[seen])
    embedded = H16 @ np.linalg.pinv(network.coef_.T, rtol=1e-9)
    embedded[seen] = H16[seen]
    measured = loss(network, embedded, H16, seen)
    assert_allclose([measured, bounds.two_layer_lower_bound(4, 16)], 7 / 16, atol=1e-6)


def test_the_gaussian_bound_fails_on_random_signs():
    # Flipping a row or a non-target column changes nothing for an invariant learner, so the
    # three training labels and the first training row can be all ones.
    training = np.ones((1024, 3, 6))
    training[:, 1:, 1:] = sign_patterns(10).reshape(-1, 2, 5)
    tests = sign_patterns(6)
    grams = (training @ training.transpose(0, 2, 1)).reshape(-1, 9).repeat(64, axis=0)
    products = (tests @ training.transpose(0, 2, 1)).reshape(-1, 3)
    labels = np.tile(tests[:, 0], 1024)
    _, group = np.unique(np.hstack([grams, products]), axis=0, return_inverse=True)
    best_guess = (np.bincount(group, labels) / np.bincount(group))[group]
    best = np.mean((best_guess - labels) ** 2) / 2
    assert best == pytest.approx(12137 / 49152, abs=1e-12)
    assert best < bounds.gaussian_lower_bound(3, 6)

    least_squares = [
        errors(LEAST_SQUARES, np.vstack([X, tests]), np.r_[X[:, 0], tests[:, 0]], 3)[3:]
        for X in training
    ]
    assert np.mean(np.square(least_squares)) / 2 == pytest.approx(0.257731, abs=1e-6)


@pytest.mark.parametrize("p", [2.5, 3, 10])
def test_the_span_bound_fails_for_powers_above_two(p):
    predictions = H4 - np.outer(Z, Z) / 2
    measured = np.mean(abs(predictions - H4) ** p)
    assert rank(predictions) == 3
    assert measured < bounds.span_lower_bound(3, 4)
    assert measured == pytest.approx(bounds.power_loss_lower_bound(3, 4, p=p))


def test_the_span_bound_fails_for_powers_below_two_and_for_signs():
    predictions = np.outer(Z, Z) / 2
    assert np.mean(abs(predictions - H4) ** 1.5) == pytest.approx(0.7244, abs=1e-4)
    assert np.mean(np.sign(predictions) != H4) == 1 / 4 < bounds.span_lower_bound(1, 4) / 2


def test_the_rotation_in_the_complemented_proof_hides_the_labels():
    X, y = make_hadamard(8, "complemented", shuffle_rows=False, shuffle_columns=False)
    U = np.r_[1, 2 * y - 1][:, None] * H8 / np.sqrt(8)
    assert_allclose(X @ U.T, np.sqrt(8) / 2 * np.c_[np.ones(7), np.eye(7)], **EXACT)


def test_the_singular_values_of_the_bit_matrix_are_root_d():
    for matrix in make_parity(4, random_state=0):
        assert_allclose(np.linalg.svdvals(matrix), 4)


@pytest.mark.parametrize(
    ("learner", "variant", "k", "constant"),
    [
        (EGRegressor(learning_rate=1 / 2), "permuted", 16, 1.69),
        (
            SpindlyRegressor(positive=True, learning_rate=1 / 3, clip=(None, 1)),
            "complemented",
            64,
            1.38,
        ),
    ],
)
def test_log_d_over_k_needs_a_constant_above_one(learner, variant, k, constant):
    rng, losses = np.random.RandomState(0), []
    learner.set_params(average=True, fit_intercept=False, max_iter=1, tol=None, shuffle=False)
    for _ in range(60):
        X, y = make_hadamard(1024, variant, shuffle_columns=False, random_state=rng)
        losses.append(loss(learner, X, y, sample_rows(len(X), k, replace=True, random_state=rng)))
    assert np.mean(losses) * k / np.log(1024) == pytest.approx(constant, rel=0.1)
