"""The default stream's error grows with the logarithm of the number of columns, at any width."""

import numpy as np
import pytest
from estimators import COLUMN_SCALED, assert_same_model, feed, make, over
from scipy import sparse, special
from sklearn.base import clone

from sklearn_spindly import EGURegressor, SpindlyClassifier, SpindlyRegressor, bounds

N = 4096
methods = pytest.mark.parametrize("method", ["fit", "partial_fit"])


def scaled_error(model, method, d, n_relevant, seed):
    """Rows times the squared error of the weights, under a noise of 1."""
    rng = np.random.default_rng(seed)
    X, weights = rng.standard_normal((N, d)), (np.arange(d) < n_relevant) / np.sqrt(n_relevant)
    getattr(model := clone(model), method)(X, X @ weights + rng.standard_normal(N))
    return N * np.sum((model.coef_ - weights) ** 2)


@methods
@pytest.mark.parametrize(("d", "factor"), [(16, 4), (256, 4), (257, 8), (1024, 8)])
@pytest.mark.parametrize("n_relevant", [1, 10])
def test_under_noise_the_error_grows_with_log_d(method, d, factor, n_relevant):
    errors = [scaled_error(make(SpindlyRegressor), method, d, n_relevant, s) for s in range(3)]
    assert np.mean(errors) < factor * n_relevant * np.log(d)


@methods
def test_with_every_column_relevant_the_error_is_near_that_of_least_squares(method):
    errors = [scaled_error(make(SpindlyRegressor), method, 128, 128, seed) for seed in range(3)]
    assert np.mean(errors) < 1.2 * 128


@methods
def test_egu_is_under_half_the_bound_for_invariant_learners(method):
    errors = [scaled_error(make(EGURegressor), method, 256, 1, seed) / N for seed in range(3)]
    assert np.mean(errors) < bounds.noisy_lower_bound(N, 256, 1.0) / 2


@pytest.mark.parametrize(("d", "papers_rows"), [(64, 11), (256, 13), (260, 13), (1024, 15)])
def test_without_noise_few_rows_suffice(d, papers_rows):
    rng, losses = np.random.default_rng(0), []
    for _ in range(40):
        X = rng.choice([-1.0, 1.0], (int(2.5 * papers_rows), d))
        model = SpindlyRegressor().partial_fit(X, X[:, 0])
        losses.append(np.sum((model.coef_ - (np.arange(d) == 0)) ** 2) + model.intercept_**2)
    assert np.mean(losses) < 0.1


def with_factors(n_factors, n=3000, d=257, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, n_factors)) @ rng.normal(size=(n_factors, d)) / np.sqrt(n_factors)
    X += 0.3 * rng.normal(size=(n, d))
    return X, X[:, :50] @ rng.normal(size=50) / 2 + 0.3 * rng.normal(size=n)


@pytest.mark.parametrize("n_factors", [1, 3])
def test_one_more_correlated_column_makes_no_cliff(n_factors):
    losses = [
        [SpindlyRegressor().partial_fit(X[:, :d], y).progressive_loss_ for d in (256, 257)]
        for X, y in (with_factors(n_factors, seed=seed) for seed in range(4))
    ]
    narrow, wide = np.mean(losses, axis=0)
    assert wide < 1.5 * narrow


@over([SpindlyRegressor, SpindlyClassifier])
def test_factors_are_the_same_in_any_batches_and_survive_a_failure(kind):
    X, y = with_factors(3, n=200)
    X[np.abs(X) < np.linspace(0, 1.2, 257)] = 0  # some columns are common only now and then
    y, model = (y > 0).astype(int) if kind is SpindlyClassifier else y, kind()
    for i, rows in enumerate(np.split(np.arange(200), [1, 4, 10, 11, 50, 100])):
        form = sparse.csr_array if i % 2 else np.asarray
        feed(model, form(X[rows]), y[rows])
        with pytest.raises(ValueError, match="NaN"):
            feed(model, form(np.vstack([X[:20], np.nan * X[0]])), y[:21])
    assert_same_model(model, feed(kind(), X, y), 1e-5)


@pytest.mark.parametrize("d", [20, 250, 260])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_rare_class_gets_its_intercept_and_slope(d, class_weight):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, d))
    y = rng.random(20_000) < special.expit(X[:, 0] - 5)
    model = make(SpindlyClassifier, class_weight=class_weight).fit(X, y)
    weights = 1 / np.where(y, y.mean(), 1 - y.mean()) if class_weight else None
    excess = np.average(model.predict_proba(X)[:, 1] - y, weights=weights)
    assert abs(excess) < 0.01 * np.average(y, weights=weights)
    assert model.coef_[0, 0] == pytest.approx(1, abs=0.3)


def test_counts_as_weights_are_that_many_rows():
    rng = np.random.default_rng(0)
    X = 1.0 * (rng.random((50_000, 3)) < 0.5)
    rows = np.c_[X, rng.random(50_000) < special.expit(X[:, 0] - X[:, 1] / 2 - 1)]
    cells, counts = np.unique(rows, axis=0, return_counts=True)
    for kind in SpindlyRegressor, SpindlyClassifier:
        summed = make(kind).fit(cells[:, :-1], cells[:, -1], counts)
        assert_same_model(summed, make(kind).fit(X, rows[:, -1]), 0.03)


def test_each_multiplicative_learner_takes_its_own_update():
    X, y = with_factors(1, n=200, d=50)
    weights = [kind().partial_fit(X, y).coef_ for kind in COLUMN_SCALED]
    gaps = np.abs(np.array(weights)[:, None] - weights).max(axis=2)
    assert gaps[~np.eye(len(gaps), dtype=bool)].min() > 0.01


@pytest.mark.parametrize("d", [4, 128])
def test_two_rows_teach_nothing_wild(d):
    rng, losses = np.random.default_rng(0), []
    for _ in range(50):
        X = rng.normal(size=(2, d))
        model = make(SpindlyRegressor).fit(X, X[:, 0])
        losses.append(np.sum((model.coef_ - (np.arange(d) == 0)) ** 2) + model.intercept_**2)
    assert np.mean(losses) < 3
