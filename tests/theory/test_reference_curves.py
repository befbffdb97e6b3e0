"""The values behind the papers' loss curves, and the separation under default settings."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from theory_tools import LEAST_SQUARES, ONE_PASS, loss, one_pass_losses

from sklearn_spindly import EGRegressor, EGURegressor, GDLinearNeuron, SpindlyRegressor, bounds
from sklearn_spindly.datasets import make_hadamard, make_random_signs
from sklearn_spindly.evaluation import loss_curve

SIZES = [4, 8, 16, 32, 64]
PERMUTED = partial(make_hadamard, variant="permuted")
COMPLEMENTED = partial(make_hadamard, variant="complemented")
RANDOM = partial(make_random_signs, target="feature")


def spindly(rate, positive=True, **options):
    return SpindlyRegressor(positive=positive, learning_rate=rate, **ONE_PASS, **options)


def egu(rate):
    return EGURegressor(positive=True, learning_rate=rate, **ONE_PASS)


def eg(positive):
    return EGRegressor(positive=positive, learning_rate=1 / 2, **ONE_PASS)


def draws(family, d, count):
    rng = np.random.RandomState(0)
    return (family(d, random_state=rng) for _ in range(count))


def mean_curve(learner, family, d, sizes, count):
    return np.mean([one_pass_losses(learner, *pair, sizes) for pair in draws(family, d, count)], 0)


@pytest.mark.parametrize("d", [128, 1024, 4096])
def test_defaults_show_the_separation(d):
    k = 3 * int(np.log2(d))
    learners = {
        kind.__name__: kind(fit_intercept=False)
        for kind in (GDLinearNeuron, SpindlyRegressor, EGURegressor)
    }
    options = {"n_features": d, "random_state": 0}
    curves = loss_curve(learners, "sign_flipped", train_sizes=[k], n_draws=20, **options)
    assert curves["GDLinearNeuron"].mean[0] == pytest.approx(1 - k / d, abs=0.01)
    assert curves["SpindlyRegressor"].mean[0] <= 0.05
    assert curves["EGURegressor"].mean[0] <= 0.05
    neuron, sizes = learners["GDLinearNeuron"], [0, d // 4, d // 2, d]
    curve = loss_curve(neuron, "sign_flipped", train_sizes=sizes, n_draws=1, **options)
    assert_allclose(curve.mean, [1, 0.75, 0.5, 0], atol=0.01)


@pytest.mark.parametrize("kind", [SpindlyRegressor, EGURegressor])
def test_defaults_fit_exact_labels_when_given_every_row(kind):
    options = {"n_features": 64, "train_sizes": [64], "random_state": 0}
    assert loss_curve(kind(fit_intercept=False), "sign_flipped", **options).draw_losses.max() < 0.01


@pytest.mark.parametrize(
    ("family", "learner", "expected"),
    [
        (PERMUTED, spindly(1 / 3), [0.91, 0.39, 0.12, 0.061, 0.026]),
        (PERMUTED, spindly(1 / 3, positive=False), [0.95, 0.57, 0.13, 0.079, 0.051]),
        (PERMUTED, egu(1 / 6), [0.96, 0.83, 0.14, 0.053, 0.035]),
        (PERMUTED, eg(positive=True), [0.90, 0.37, 0.015, 0.0015, 0.00026]),
        (PERMUTED, eg(positive=False), [0.95, 0.56, 0.021, 0.0017, 0.00027]),
        (RANDOM, spindly(1 / 3), [0.88, 0.42, 0.15, 0.058, 0.018]),
        (COMPLEMENTED, spindly(1 / 3), [0.26, 0.26, 0.23, 0.083, 0.008]),
    ],
)
def test_fast_learners(family, learner, expected):
    assert_allclose(mean_curve(learner, family, 128, SIZES, 1000), expected, rtol=0.3)


def test_slow_learners():
    k = np.array(SIZES)
    neuron = GDLinearNeuron(learning_rate=1 / 128, **ONE_PASS)
    assert_allclose(mean_curve(neuron, PERMUTED, 128, SIZES, 2), 1 - k / 128)
    expected = [0.94, 0.88, 0.78, 0.60, 0.37]
    assert_allclose(mean_curve(neuron, RANDOM, 128, SIZES, 200), expected, atol=0.01)

    options = {"n_features": 128, "train_sizes": SIZES, "random_state": 0}
    curve = loss_curve(LEAST_SQUARES, "random_signs", n_draws=10, **options)
    assert_allclose(curve.mean, [0.94, 0.88, 0.77, 0.56, 0.25], atol=0.01)
    exact = bounds.complemented_lower_bound(k, 128) * (k + 2) / (k + 1)
    assert_allclose(exact, [0.291, 0.260, 0.231, 0.193, 0.126], atol=5e-4)
    curve = loss_curve(LEAST_SQUARES, "complemented", n_draws=60, **options)
    assert np.all(abs(curve.mean - exact) <= 4 * curve.stderr)


@pytest.mark.parametrize(
    ("d", "for_eg", "for_spindly"), [(16, 8, 12), (64, 11, 18), (256, 14, 22), (1024, 17, 26)]
)
def test_rows_needed_grow_with_log_d(d, for_eg, for_spindly):
    cases = [(eg(positive=True), for_eg), (spindly(1 / 6), for_spindly)]
    losses = [
        [one_pass_losses(learner, X, y, [k - 3, k + 3]) for learner, k in cases]
        for X, y in draws(partial(PERMUTED, shuffle_columns=False), d, 150)
    ]
    before, after = np.mean(losses, axis=0).T
    assert np.all(before > 0.05) and np.all(after < 0.05)


@pytest.mark.parametrize(
    ("learner", "d", "low", "high"),
    [
        (spindly(1 / 3), 256, 0, 0),
        (spindly(1 / 3, positive=False), 256, 0, 0),
        (egu(1 / 6), 256, 0, 0),
        (spindly(1 / 2), 256, 0.8, 1),
        (egu(1 / 3), 256, 0.8, 1),
    ],
)
@pytest.mark.parametrize("family", [PERMUTED, RANDOM], ids=["permuted", "random"])
def test_the_safe_rate_on_signs_is_small(learner, d, low, high, family):
    def fails(X, y):
        try:
            return loss(learner, X, y, d) > 1
        except ValueError as error:
            assert "learning_rate" in str(error)
            return True

    assert low <= np.mean([fails(X, y) for X, y in draws(family, d, 40)]) <= high
