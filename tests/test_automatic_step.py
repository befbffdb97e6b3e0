"""What learning_rate="auto" promises, in streams and in fits."""

import numpy as np
import pytest
from estimators import ONLINE, ONLINE_REGRESSORS, WEIGHTS, data, feed, make, over
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss

from sklearn_spindly import (
    DeepLinearGD,
    EGRegressor,
    SpindlyClassifier,
    SpindlyRegressor,
    TwoLayerLinearGD,
)


def planted(n, d, columns, noise, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, d))
    return X, X[:, columns].sum(axis=1) / np.sqrt(len(columns)) + noise * rng.standard_normal(n)


@over(ONLINE_REGRESSORS)
def test_fit_comes_close_to_least_squares_on_tall_noisy_data(kind):
    X, y = data(n=1000, noise=2)
    assert make(kind).fit(X, y).score(X, y) > LinearRegression().fit(X, y).score(X, y) - 0.005


@over(ONLINE)
def test_progressive_loss_is_predict_then_learn(kind):
    X, y = data(kind, n=100, noise=0.5)
    model, losses = feed(make(kind), X[:0], y[:0]), []
    for x, label in zip(X[:, None], y[:, None], strict=True):
        if kind is SpindlyClassifier:
            losses.append(log_loss(label, model.predict_proba(x), labels=[0, 1]))
        else:
            losses.append((model.predict(x) - label).item() ** 2)
        model.partial_fit(x, label)
    assert model.progressive_loss_ == pytest.approx(np.mean(losses))


def test_one_pass_finds_five_weights_among_a_thousand():
    X, y = planted(3000, 1000, range(5), 0.3)
    assert SpindlyRegressor().partial_fit(X, y).progressive_loss_ < 2 * 0.3**2


def test_sparse_continuous_features_cause_no_spikes():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = sparse.random_array(
            (5000, 5000), density=0.004, rng=rng, data_sampler=rng.standard_normal
        )
        assert SpindlyRegressor().partial_fit(X, rng.standard_normal(5000)).progressive_loss_ < 1.25


def test_half_life_follows_drift():
    (X, y), (later, changed) = (
        planted(10_000, 100, range(5), 0.3),
        planted(2000, 100, range(5, 10), 0.3, 1),
    )
    errors = []
    for half_life in (None, 300):
        model = SpindlyRegressor(half_life=half_life).partial_fit(X, y)
        model.partial_fit(later[:1000], changed[:1000])
        errors.append(np.mean((model.predict(later[1000:]) - changed[1000:]) ** 2))
    assert errors[1] < 2 * 0.3**2 < errors[0]


def test_fit_does_not_overfit_noisy_wide_data():
    X, y = planted(2400, 600, range(10), 1.5)
    guarded, converged = (
        SpindlyRegressor(early_stopping=setting, random_state=0).fit(X[:400], y[:400])
        for setting in ("auto", False)
    )
    assert guarded.score(X[400:], y[400:]) > 0 > converged.score(X[400:], y[400:])


@over(ONLINE)
def test_early_stopping_and_the_loss_history(kind):
    X, y = planted(300, 280, range(3), 2)
    y = y > 0 if kind is SpindlyClassifier else y
    early, late = (make(kind, early_stopping=flag).fit(X, y) for flag in (True, False))
    assert early.n_iter_ < late.n_iter_ == len(late.loss_curve_)
    assert early.t_ == 270 * early.n_iter_
    assert late.loss_curve_[-1] < late.loss_curve_[0]


def test_max_iter_tol_and_the_progress_bar(capsys):
    X, y = data(noise=1)
    model = SpindlyRegressor(max_iter=2500, tol=None, verbose=True).fit(X, y)
    assert model.n_iter_ == len(model.loss_curve_) == 2500
    assert "2500/2500" in capsys.readouterr().err
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        SpindlyRegressor(max_iter=2).fit(X, y)


def test_warm_start_goes_on():
    X, y = data()
    model = SpindlyRegressor(max_iter=2, tol=None, warm_start=True, random_state=0)
    first = model.fit(X, y).loss_curve_
    assert model.fit(X, y).loss_curve_[0] < first[0] / 10
    assert model.t_ == 800


@over(ONLINE_REGRESSORS)
def test_huber_resists_outliers(kind):
    X, y = data(n=1000, noise=0.1)
    y[::10] += 30
    assert_allclose(make(kind, loss="huber").fit(X, y).coef_, WEIGHTS, atol=0.05)
    assert make(kind, loss="huber").fit(X, y).intercept_ == pytest.approx(3, abs=0.5)


@over(ONLINE_REGRESSORS)
def test_averaged_weights_fit(kind):
    X, y = data(n=3000, noise=1)
    model = feed(make(kind, average=True), X + 10, y)
    assert_allclose(model.coef_, WEIGHTS, atol=0.1)
    assert model.score(X + 10, y) > 0.85


@pytest.mark.parametrize("kind", [TwoLayerLinearGD, DeepLinearGD])
@pytest.mark.parametrize("init", ["gaussian", "zero_input", "zero_output", "orthogonal"])
@pytest.mark.parametrize("batch", ["online", "full"])
def test_networks_fit_from_every_start(kind, init, batch):
    X, y = data()
    model = kind(init=init, batch=batch, random_state=0).fit(1e3 * X, y)
    assert model.score(1e3 * X, y) > 0.99
    assert_allclose(np.linalg.multi_dot(model.layers_), model.coef_)


def test_constraints_hold():
    X, y = data()
    assert_allclose(
        SpindlyRegressor(positive=True, random_state=0).fit(X, y).coef_, WEIGHTS.clip(0), atol=0.3
    )
    assert SpindlyRegressor(positive=True).fit(X, y).coef_.min() >= 0
    assert np.abs(EGRegressor(radius=2).fit(X, y).coef_).sum() <= 2 + 1e-9
    assert EGRegressor(radius=8, random_state=0).fit(X, y).score(X, y) > 0.99


def test_ten_classes():
    X, y = load_digits(return_X_y=True)
    model = SpindlyClassifier(random_state=0).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.93
    assert log_loss(y[1::2], model.predict_proba(X[1::2])) < 0.3
