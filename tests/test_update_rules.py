"""The fixed-rate rules against published vectors and against plain NumPy twins."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special
from sklearn.linear_model import SGDRegressor

from sklearn_spindly import (
    DeepLinearGD,
    EGRegressor,
    EGURegressor,
    GDLinearNeuron,
    MinNormRegressor,
    PNormRegressor,
    SpindlyClassifier,
    SpindlyRegressor,
    TwoLayerLinearGD,
)

QUARTER = {"learning_rate": 0.25, "fit_intercept": False}
ROWS, LABELS = np.array([[1, -1, 1, -1], [1, 1, -1, -1]]), np.array([1, -1])
TIED = np.array([25, 9, 25, 9]) / 64, np.array([225, 81, 625, 225]) / 1024


@pytest.mark.parametrize(
    ("kind", "params", "first", "second"),
    [
        (GDLinearNeuron, {}, ROWS[0] / 4, [0, -0.5, 0.5, 0]),
        (SpindlyRegressor, {"positive": True}, *TIED),
        (SpindlyRegressor, {"edges": (0.5, 0.5)}, *TIED),
        (SpindlyRegressor, {}, ROWS[0] / 8, [0, -17 / 64, 17 / 64, 0]),
        (EGURegressor, {"positive": True}, [0.412180, 0.151633] * 2, np.exp([0, -1, 1, 0]) / 4),
        (
            EGURegressor,
            {"positive": True, "approximate": True},
            [3 / 8, 1 / 8] * 2,
            np.array([3, 1, 9, 3]) / 16,
        ),
        (
            EGRegressor,
            {"positive": True},
            [0.365529, 0.134471] * 2,
            [0.196612, 0.072329, 0.534447, 0.196612],
        ),
        (EGRegressor, {}, 0.115529 * ROWS[0], [0, -0.231059, 0.231059, 0]),
        (GDLinearNeuron, {"average": True}, np.zeros(4), ROWS[0] / 8),
    ],
)
def test_two_steps(kind, params, first, second):
    model = kind(**QUARTER, **params)
    assert_allclose(model.partial_fit(ROWS[:1], LABELS[:1]).coef_, first, atol=1e-6)
    assert_allclose(model.partial_fit(ROWS[1:], LABELS[1:]).coef_, second, atol=1e-6)


@pytest.mark.parametrize(
    ("simplex", "first", "second"),
    [(False, ROWS[0] / 4, [0, -0.5, 0.5, 0]), (True, [0.5, 0, 0.5, 0], [0, 0, 1, 0])],
)
def test_two_rows_in_closed_form(simplex, first, second):
    model = MinNormRegressor(simplex=simplex, fit_intercept=False)
    assert_allclose(model.fit(ROWS[:1], LABELS[:1]).coef_, first, atol=1e-9)
    assert_allclose(model.fit(ROWS, LABELS).coef_, second, atol=1e-9)


def test_network_steps():
    two = TwoLayerLinearGD(init=[[[1, 0], [1, 1]], [1, 1]], **QUARTER).partial_fit([[1, -2]], [-1])
    assert_allclose(two.layers_[0], [[1.5, 0.5], [0, 0]])
    assert_allclose(two.layers_[1], [0.5, 0])
    assert_allclose(two.coef_, [0.75, 0])
    three = DeepLinearGD(init=[[[1]], [[2]], [1]], **QUARTER).partial_fit([[1]], [1])
    assert [layer.item() for layer in three.layers_] == [0.5, 1.75, 0.5]


@pytest.mark.parametrize(
    ("kind", "clip", "expected"),
    [
        (SpindlyRegressor, (None, 1), 9 / 16),
        (EGURegressor, (None, 1), np.exp(-0.5)),
        (SpindlyRegressor, None, 1 / 4),
        (EGURegressor, None, np.exp(-1)),
    ],
)
def test_clipping(kind, clip, expected):
    model = kind(positive=True, init_scale=2, clip=clip, **QUARTER).partial_fit([[1, 1]], [0])
    assert_allclose(model.coef_, expected)
    assert_allclose(model.predict([[5, 5]]), 1 if clip else 10 * expected)


def test_p_norm_and_radius():
    model = PNormRegressor(p=4, **QUARTER)
    assert_allclose(model.partial_fit([[1, 2]], [1]).coef_, [0.060634, 0.485071], atol=1e-6)
    assert_allclose(model.partial_fit([[1, 0]], [1]).coef_, [0.332126, 0.364262], atol=1e-6)
    model = EGRegressor(radius=2, **QUARTER).partial_fit(ROWS[:1], LABELS[:1])
    assert_allclose(model.coef_, 0.231059 * ROWS[0], atol=1e-6)


D = 12
SIGNS = np.array([[1], [-1]])


def normalised(parts, total):
    return total * parts / parts.sum()


def p_link(theta, p):
    return np.sign(theta) * np.abs(theta) ** (p - 1) / (np.linalg.norm(theta, p) ** (p - 2) or 1)


def difference(parts):
    return parts[0] - parts[1]


# name: estimator, start, weights from the state, state after a step s = -ηδx
TWINS = {
    "gd": (GDLinearNeuron(init=np.ones(D)), np.ones(D), lambda w: w, lambda w, s: w + s),
    "tied": (
        SpindlyRegressor(positive=True),
        np.full(D, D**-0.5),
        np.square,
        lambda u, s: u * (1 + s),
    ),
    "signed": (
        SpindlyRegressor(),
        np.full((2, D), (2 * D) ** -0.5),
        lambda u: difference(u**2),
        lambda u, s: u * (1 + SIGNS * s),
    ),
    "edges": (
        SpindlyRegressor(edges=(0, np.full(D, 0.3))),
        np.tile([[0], [0.3]], D),
        lambda e: e[0] * e[1],
        lambda e, s: e + s * e[::-1],
    ),
    "egu": (
        EGURegressor(positive=True),
        np.full(D, 1 / D),
        lambda w: w,
        lambda w, s: w * np.exp(2 * s),
    ),
    "egu±": (
        EGURegressor(),
        np.full((2, D), 0.5 / D),
        difference,
        lambda w, s: w * np.exp(2 * SIGNS * s),
    ),
    "approximate": (
        EGURegressor(approximate=True),
        np.full((2, D), 0.5 / D),
        difference,
        lambda w, s: w * (1 + 2 * SIGNS * s),
    ),
    "eg": (
        EGRegressor(positive=True, radius=1),
        np.full(D, 1 / D),
        lambda w: w,
        lambda w, s: normalised(w * np.exp(2 * s), 1),
    ),
    "eg±": (
        EGRegressor(radius=1.5),
        np.full((2, D), 0.75 / D),
        difference,
        lambda w, s: normalised(w * np.exp(2 * SIGNS * s), 1.5),
    ),
    "p-norm": (PNormRegressor(p=6.5), np.zeros(D), lambda t: p_link(t, 6.5), lambda t, s: t + s),
}


def stream(n=1500):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, D)) * (rng.random((n, D)) < 0.4)
    return X, 2 * X[:, 0] - X[:, 1] + 1 + 0.1 * rng.standard_normal(n), rng.uniform(0, 2, n)


@pytest.mark.parametrize("name", TWINS)
@pytest.mark.parametrize(
    ("form", "average"), [(np.asarray, False), (sparse.csr_array, False), (sparse.csr_array, True)]
)
def test_rule_matches_its_twin(name, form, average):
    (model, state, weights_of, stepped), rate = TWINS[name], 0.02
    X, y, sample_weight = stream()
    intercept, history, losses = 0.0, [], []
    for x, label, weight in zip(X, y, sample_weight, strict=True):
        history.append([*weights_of(state), intercept])
        delta = weights_of(state) @ x + intercept - label
        losses.append(delta**2)
        state, intercept = (
            stepped(state, -rate * weight * delta * x),
            intercept - rate * weight * delta,
        )
    expected = np.mean(history, axis=0) if average else [*weights_of(state), intercept]
    model.set_params(learning_rate=rate, average=average, max_iter=1, shuffle=False)
    model.fit(form(X), y, sample_weight)
    assert_allclose([*model.coef_, model.intercept_], expected, atol=1e-9)
    assert_allclose(model.progressive_loss_, np.average(losses, weights=sample_weight))
    assert_allclose(model.loss_curve_, [model.progressive_loss_])


@pytest.mark.parametrize("batch", ["online", "full"])
def test_deep_network_matches_its_twin(batch):
    rng, (X, y, _), rate = np.random.default_rng(1), stream(30), 0.004
    start = [0.4 * rng.standard_normal(shape) for shape in [(D, 3), (3, 3), (3, 3), 3]]
    (A, B, C, v), intercept = start, 0.0
    for rows in ([slice(None)] if batch == "full" else np.arange(30)[:, None].tolist()) * 20:
        delta = X[rows] @ A @ B @ C @ v + intercept - y[rows]
        g = rate * delta @ X[rows]
        A, B, C, v = (
            A - np.outer(g, B @ C @ v),
            B - np.outer(g @ A, C @ v),
            C - np.outer(g @ A @ B, v),
            v - g @ A @ B @ C,
        )
        intercept -= rate * delta.sum()
    model = DeepLinearGD(
        depth=4, init=start, batch=batch, learning_rate=rate, max_iter=20, tol=None, shuffle=False
    )
    for layer, expected in zip(model.fit(X, y).layers_, (A, B, C, v), strict=True):
        assert_allclose(layer, expected, atol=1e-12)
    assert_allclose(model.predict(X), X @ A @ B @ C @ v + intercept, atol=1e-12)


@pytest.mark.parametrize("loss", ["squared_error", "huber"])
def test_the_neuron_is_scikit_learns_sgd(loss):
    X, y, weights = stream(200)
    shared = {"loss": loss, "max_iter": 3, "tol": None, "shuffle": False}
    theirs = SGDRegressor(learning_rate="constant", eta0=0.02, penalty=None, **shared).fit(
        X, y, sample_weight=weights
    )
    ours = GDLinearNeuron(learning_rate=0.02, **shared).fit(X, y, weights)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-10)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_classifier_matches_its_twin(n_classes):
    X, y, _ = stream(300)
    labels, outputs = np.digitize(y, [0, 2][: n_classes - 1]), 1 if n_classes == 2 else 3
    (u, v), intercept, loss = np.full((2, outputs, D), (2 * D) ** -0.5), np.zeros(outputs), 0
    for x, label in zip(X, labels, strict=True):
        scores = (u**2 - v**2) @ x + intercept
        probabilities = special.softmax(np.r_[np.zeros(n_classes - outputs), scores])
        loss -= np.log(probabilities[label]) / 300
        step = 0.1 * (probabilities - np.eye(n_classes)[label])[-outputs:]
        u, v, intercept = u * (1 - np.outer(step, x)), v * (1 + np.outer(step, x)), intercept - step
    model = SpindlyClassifier(learning_rate=0.1).partial_fit(X, labels, classes=range(n_classes))
    assert_allclose(
        model.decision_function(X).reshape(300, -1), X @ (u**2 - v**2).T + intercept, atol=1e-10
    )
    assert_allclose(model.progressive_loss_, loss)


def test_the_default_radius_does_not_underfit_in_silence():
    X, y, _ = stream()
    assert EGRegressor(random_state=0).fit(X, 100 * y).score(X, 100 * y) > 0.98
    for max_iter in (1, 1000):
        with pytest.warns(UserWarning, match="radius"):
            EGRegressor(learning_rate=0.02, max_iter=max_iter, random_state=0).fit(X, y)


def test_an_ordinary_loss_is_not_divergence():
    model = SpindlyClassifier(learning_rate=0.1).partial_fit([[1.0]], [0], classes=[0, 1])
    assert model.progressive_loss_ == pytest.approx(np.log(2))
    clipped = GDLinearNeuron(learning_rate=0.1, clip=(1, 2)).partial_fit([[1.0]], [0])
    assert clipped.progressive_loss_ == 1
