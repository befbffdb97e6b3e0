"""The online totals of the multiplicative learners, which hold on every single run."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import kl_div, xlogy
from theory_tools import ONE_PASS

from sklearn_spindly import EGRegressor, EGURegressor, PNormRegressor, SpindlyRegressor, bounds
from sklearn_spindly.datasets import make_hadamard, make_random_signs, sample_rows
from sklearn_spindly.evaluation import loss_curve

CLIPPED = {
    "spindly": (SpindlyRegressor, {}),
    "egu": (EGURegressor, {}),
    "approximate egu": (EGURegressor, {"approximate": True}),
}


def clipped(name, rate, top=1.0, **options):
    learner, extra = CLIPPED[name]
    return learner(
        positive=True, learning_rate=rate, clip=(None, top), **ONE_PASS, **extra, **options
    )


def total(learner, X, y):
    return learner.fit(X, y).progressive_loss_ * len(X)


def totals(learner, variant, d, n_runs=20):
    """Return the totals on runs of 400 independent rows."""
    rng, found = np.random.RandomState(0), []
    for _ in range(n_runs):
        X, y = make_hadamard(d, variant, random_state=rng)
        rows = sample_rows(len(X), 400, replace=True, random_state=rng)
        found.append(total(learner, X[rows], y[rows]))
    return np.array(found)


def test_the_constants():
    d, log = 64, np.log(64)
    assert_allclose(bounds.spindly_upper_bound([0, 1, 4], d), [np.inf, 2.25 * log, 2.25 * log / 4])
    assert_allclose(bounds.spindly_upper_bound(1, d, learning_rate=0.5), 2 * log)
    assert_allclose(bounds.noisy_spindly_upper_bound(1, d, target_loss=5), 3 * (5 + log))
    assert_allclose(bounds.eg_upper_bound(1, d), 2 * log)
    assert_allclose(bounds.eg_upper_bound(1, d, input_range=1), log / 2)
    assert_allclose(bounds.signed_eg_upper_bound(1, d, radius=3), 18 * np.log(2 * d))
    assert_allclose(bounds.pnorm_upper_bound(1, d), np.e * (2 * log - 1))


@pytest.mark.parametrize("rate", [0.01, 0.1, 0.25, 1 / 3, 0.45, 0.5])
def test_each_step_makes_the_progress_that_the_bound_needs(rate):
    y, guess = np.meshgrid(*[np.linspace(0, 1, 201)] * 2)
    step = rate * (guess - y)
    constant = bounds.spindly_upper_bound(1, 2, learning_rate=rate, divergence=1.0)
    for factor in (np.exp(-2 * step), 1 - 2 * step, (1 - step) ** 2):
        progress = xlogy(y, factor) + guess * (1 - factor)
        assert np.all(constant * progress >= (guess - y) ** 2 - 1e-12)


@pytest.mark.parametrize("name", CLIPPED)
@pytest.mark.parametrize("rate", [1 / 3, 1 / 2])
@pytest.mark.parametrize("d", [64, 256])
def test_clipped_totals_on_an_exact_feature(name, rate, d):
    worst = totals(clipped(name, rate), "complemented", d).max()
    assert worst <= bounds.spindly_upper_bound(1, d, learning_rate=rate)


@pytest.mark.parametrize("name", CLIPPED)
@pytest.mark.parametrize("noise", [0.0, 0.5])
def test_clipped_totals_on_other_scales_targets_and_noise(name, noise):
    rng = np.random.default_rng(0)
    X, target = rng.uniform(0, 2, (500, 32)), np.r_[1.0, 0.5, np.zeros(30)]
    y = np.clip(X @ target + rng.normal(0, noise, 500), 0, 3)
    sizes = {"max_input": 2.0, "max_label": 3.0, "divergence": kl_div(target, 1 / 32).sum()}
    found = total(clipped(name, 1 / 18, top=3.0), X, y)
    target_loss = np.sum((X @ target - y) ** 2)
    assert found <= bounds.noisy_spindly_upper_bound(1, 32, target_loss=target_loss, **sizes)
    assert noise or found <= bounds.spindly_upper_bound(1, 32, learning_rate=1 / 18, **sizes)


@pytest.mark.parametrize("d", [64, 256, 1024])
def test_totals_stay_under_their_bounds_and_near_the_known_values(d):
    p = 2 * np.log(d)
    cases = [
        (clipped("spindly", 1 / 3), "complemented", bounds.spindly_upper_bound(1, d), 1.7),
        (clipped("spindly", 1 / 2), "complemented", 2 * np.log(d), 1.3),
        (
            EGRegressor(positive=True, learning_rate=0.5, **ONE_PASS),
            "permuted",
            bounds.eg_upper_bound(1, d),
            1.7,
        ),
        (
            EGRegressor(positive=True, learning_rate=2.0, **ONE_PASS),
            "complemented",
            bounds.eg_upper_bound(1, d, input_range=1),
            0.42,
        ),
        (
            EGRegressor(learning_rate=0.5, **ONE_PASS),
            "permuted",
            bounds.signed_eg_upper_bound(1, d),
            1.95,
        ),
        (
            PNormRegressor(p=p, learning_rate=1 / ((p - 1) * np.e), **ONE_PASS),
            "permuted",
            bounds.pnorm_upper_bound(1, d),
            2.8,
        ),
    ]
    for learner, variant, bound, per_log in cases:
        found = totals(learner, variant, d)
        assert found.max() <= bound, learner
        assert found.mean() / np.log(d) == pytest.approx(per_log, rel=0.1), learner


def test_signed_eg_on_a_target_with_mixed_signs():
    X, _ = make_random_signs(64, n_samples=600, random_state=0)
    found = total(EGRegressor(radius=3.0, learning_rate=1 / 6, **ONE_PASS), X, X[:, :2] @ [2, -1])
    assert found <= bounds.signed_eg_upper_bound(1, 64, radius=3)


@pytest.mark.parametrize(
    ("learner", "problem", "k", "bound"),
    [
        (
            EGRegressor(learning_rate=0.5, average=True, **ONE_PASS),
            "permuted",
            16,
            bounds.signed_eg_upper_bound,
        ),
        (clipped("spindly", 1 / 3, average=True), "complemented", 64, bounds.spindly_upper_bound),
    ],
)
def test_averaging_turns_the_total_into_a_loss_bound(learner, problem, k, bound):
    options = {"sampling": "with_replacement", "n_draws": 30, "random_state": 0}
    curve = loss_curve(learner, problem, n_features=256, train_sizes=[k], **options)
    assert curve.mean[0] <= bound(k, 256)
