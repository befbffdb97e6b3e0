"""The gradient-flow path against scipy's ODE solver and against the online learner."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, sparse, special
from sklearn.linear_model import LinearRegression

from sklearn_spindly import SpindlyRegressor, spindly_path


def problem(n=15, d=8):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, d)) * (rng.random((n, d)) < 0.7) + 0.5 * (np.arange(d) == 2)
    return X, 2 * X[:, 0] - X[:, 1] + 0.5 * X[:, 2] + 0.3 * rng.standard_normal(n)


def integrated(gradient, link, shape, times):
    def velocity(_, theta):
        return -gradient(link(theta.reshape(shape))).ravel()

    span, start = (0, times[-1]), np.zeros(shape).ravel()
    theta = integrate.solve_ivp(velocity, span, start, "LSODA", times, rtol=1e-9, atol=1e-11).y
    return link(theta.reshape(*shape, -1))


@pytest.mark.parametrize("shape", [(15, 8), (10, 40), (200, 8)], ids=["small", "wide", "tall"])
@pytest.mark.parametrize(
    ("init_scale", "positive"), [(1e-12, False), (1e-2, False), (10, False), (1e-2, True)]
)
def test_squared_loss_follows_the_ode(shape, init_scale, positive):
    X, y = problem(*shape)
    weights = np.linspace(1, 3, len(y))
    share, a = weights / weights.sum(), init_scale / shape[1]
    centred, times = X - share @ X, np.arcsinh(1 / a) * np.geomspace(0.1, 30, 12)
    expected = integrated(
        lambda w: (share * (centred @ w - y)) @ centred,
        lambda theta: a * (np.exp(theta) if positive else np.sinh(theta)),
        shape[1:],
        times,
    )
    options = {"init_scale": init_scale, "times": times, "positive": positive, "standardize": False}
    for step, error in [(0.02, 0.03), (0.002, 0.001)]:
        _, coefs, intercepts = spindly_path(X, y, sample_weight=weights, step=step, **options)
        assert_allclose(coefs, expected, atol=error)
        assert_allclose(intercepts, share @ y - share @ X @ coefs, atol=error)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_log_loss_follows_the_ode(n_classes):
    X, y = problem(40)
    labels, times = np.digitize(y, [0, 1][: n_classes - 1]), np.geomspace(1, 300, 10)
    outputs = 1 if n_classes == 2 else 3

    def slopes(scores):
        padded = np.column_stack([np.zeros((40, n_classes - outputs)), scores])
        return (special.softmax(padded, axis=1) - np.eye(n_classes)[labels])[:, -outputs:]

    def gradient(w):
        best = optimize.least_squares(
            lambda b: slopes(X @ w.T + b).mean(axis=0), np.zeros(outputs), gtol=1e-13
        )
        return slopes(X @ w.T + best.x).T @ X / 40

    expected = integrated(gradient, lambda theta: 1e-2 / 8 * np.sinh(theta), (outputs, 8), times)
    _, coefs, _ = spindly_path(
        X, labels, loss="log_loss", times=times, standardize=False, step=0.001
    )
    assert_allclose(coefs, expected.squeeze(), atol=0.01)


@pytest.mark.parametrize("positive", [False, True])
def test_the_online_learner_follows_the_path_at_a_tiny_rate(positive):
    X, y = problem()
    shared, rate = {"init_scale": 0.1, "fit_intercept": False, "positive": positive}, 2e-5
    for epochs in (2000, 10_000):
        online = SpindlyRegressor(
            learning_rate=rate, max_iter=epochs, tol=None, random_state=0, **shared
        )
        times = [2 * rate * len(y) * epochs]
        _, coefs, _ = spindly_path(X, y, times=times, standardize=False, step=0.001, **shared)
        assert_allclose(coefs[:, 0], online.fit(X, y).coef_, atol=3e-3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_the_default_path_runs_from_the_mean_to_least_squares(form):
    X, y = problem()
    X *= 10.0 ** np.arange(-4, 4)
    times, coefs, intercepts = spindly_path(form(X), y)
    assert times[0] == 0 < np.diff(times).min()
    assert_allclose(X @ coefs[:, 0] + intercepts[0], y.mean())
    assert_allclose(
        X @ coefs[:, -1] + intercepts[-1],
        LinearRegression(tol=0).fit(X / X.std(0), y).predict(X / X.std(0)),
        atol=1e-3,
    )
    losses = np.mean((X @ coefs + intercepts - y[:, None]) ** 2, axis=0)
    assert (np.diff(losses) <= 1e-9).all()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("init_scale", 0),
        ("times", [2, 1]),
        ("times", [np.nan]),
        ("times", []),
        ("loss", "hinge"),
        ("step", np.nan),
        ("positive", "yes"),
        ("sample_weight", -np.ones(15)),
        ("y", np.ones((15, 2))),
        ("y", [None] * 15),
        ("X", np.full((15, 2), np.inf)),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=rf"\b{name}\b"):
        spindly_path(**dict(zip("Xy", problem(), strict=True)) | {name: value})
