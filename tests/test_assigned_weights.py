"""`coef_` and `intercept_` can be set, as in SGDRegressor."""

import numpy as np
import pytest
from estimators import ONLINE, ONLINE_REGRESSORS, WEIGHTS, data, feed, make, over, scores, snapshot
from numpy.testing import assert_allclose

from sklearn_spindly import EGRegressor, SpindlyClassifier, SpindlyRegressor


def model_for(kind, **params):
    return make(kind, **params, **({"radius": 10} if kind is EGRegressor and params else {}))


@over(ONLINE)
@pytest.mark.parametrize("params", [{}, {"learning_rate": 0.01, "average": True}], ids=str)
def test_assigned_weights_predict_and_are_learned_from(kind, params):
    X, y = data(kind, noise=0.3)
    model, offset = (
        feed(model_for(kind, **params), X[::-1], y),
        0 if kind is SpindlyClassifier else 3,
    )
    model.coef_ = WEIGHTS.reshape(model.coef_.shape)
    model.intercept_ = offset
    assert_allclose(scores(model, X), X @ WEIGHTS + offset, atol=1e-8)
    assert feed(model, X[:20], y[:20]).score(X, y) > 0.9


@over(ONLINE_REGRESSORS)
def test_weights_assigned_before_any_fit(kind):
    (X, y), model = data(noise=0.3), make(kind)
    model.intercept_, model.coef_ = 3, WEIGHTS
    assert_allclose(model.predict(X), X @ WEIGHTS + 3)
    assert model.partial_fit(X[:5], y[:5]).score(X, y) > 0.9


def test_a_classifier_from_its_attributes():
    (X, y), model = data(SpindlyClassifier), SpindlyClassifier()
    model.classes_, model.coef_, model.intercept_ = np.array([0, 1]), WEIGHTS[None], np.zeros(1)
    assert model.score(X, y) == 1
    assert model.partial_fit(X[:5], y[:5]).score(X, y) > 0.9


@pytest.mark.parametrize(
    ("model", "coef", "words"),
    [
        (SpindlyRegressor(), np.ones(3), "coef_"),
        (SpindlyRegressor(), WEIGHTS * np.nan, "coef_"),
        (SpindlyRegressor(positive=True), WEIGHTS, "negative"),
        (EGRegressor(radius=1), WEIGHTS, "radius"),
    ],
)
def test_impossible_weights_are_refused_and_change_nothing(model, coef, words):
    before = snapshot(model.fit(*data()))
    with pytest.raises(ValueError, match=words):
        model.coef_ = coef
    assert snapshot(model) == before
