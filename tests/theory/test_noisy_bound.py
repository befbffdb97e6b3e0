"""The lower bound under label noise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special
from sklearn.linear_model import Ridge

from sklearn_spindly import SpindlyRegressor, SpindlyRegressorCV
from sklearn_spindly.bounds import noisy_lower_bound
from sklearn_spindly.evaluation import loss_curve


@pytest.mark.parametrize(
    ("d", "copies", "expected"),
    [(2, 1, 0.4671), (8, 1, 0.4900), (64, 1, 0.4987), (64, 4, 0.1982), (256, 2, 0.3329)],
)
def test_the_noisy_bound_has_its_known_values(d, copies, expected):
    assert noisy_lower_bound(copies * d, d) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("d", "k", "noise"), [(1, 2, 1), (2, 2, 0.3), (5, 10, 2), (32, 320, 1)])
def test_the_noisy_bound_is_the_bayes_risk(d, k, noise):
    rng, variance = np.random.default_rng(0), noise**2 / k
    target = np.eye(d)[0]
    estimates = target + variance**0.5 * rng.standard_normal((200_000, d))
    lengths = np.linalg.norm(estimates, axis=1, keepdims=True)
    shrunk = special.ive(d / 2, lengths / variance) / special.ive(d / 2 - 1, lengths / variance)
    losses = np.sum((shrunk * estimates / lengths - target) ** 2, axis=1)
    assert noisy_lower_bound(k, d, noise) == pytest.approx(
        losses.mean(), abs=4 * losses.std() / 200_000**0.5
    )


@pytest.mark.parametrize("d", [10**3, 10**6])
@pytest.mark.parametrize("noise", [1e-3, 1, 1e3])
def test_in_many_dimensions_it_is_just_below_ridge(d, noise):
    copies = np.array([1, 7, 1000])
    bound, ridge = noisy_lower_bound(copies * d, d, noise), noise**2 / (noise**2 + copies)
    assert_allclose(bound, ridge, rtol=2 / d)


def test_no_rows_and_no_noise():
    assert_allclose(noisy_lower_bound([0, 8], 8, noise=0), [1, 0], atol=1e-12)


@pytest.mark.parametrize("sampling", ["in_order", "with_replacement"])
def test_ridge_is_on_the_noisy_bound_and_spindly_far_below(sampling):
    learners = {
        "ridge": Ridge(64, fit_intercept=False),
        "online": SpindlyRegressor(fit_intercept=False),
        "table": SpindlyRegressorCV(fit_intercept=False),
    }
    options = {"n_features": 64, "train_sizes": [256, 1024], "noise": 1, "random_state": 0}
    ridge, *spindly = loss_curve(learners, "sign_flipped", sampling=sampling, **options).values()
    assert_allclose(ridge.lower_bound, noisy_lower_bound([256, 1024], 64))
    assert (ridge.mean > ridge.lower_bound - 4 * ridge.stderr).all()
    if sampling == "in_order":
        assert (ridge.mean < ridge.lower_bound + 4 * ridge.stderr).all()
    assert all((curve.mean < curve.lower_bound / 2).all() for curve in spindly)


def test_rounding_the_labels_escapes_the_noisy_bound():
    """Each row is predicted from its own four copies, which no rotation changes."""
    means = 1 + np.random.default_rng(0).standard_normal(100_000) / 2
    assert np.mean((np.tanh(4 * means) - 1) ** 2) < noisy_lower_bound(4 * 64, 64) / 2
