"""Sample weights, labels and folds, for every estimator."""

import numpy as np
import pytest
from estimators import (
    ALL,
    CLASSIFIERS,
    CROSS_VALIDATED,
    ONLINE,
    REGRESSORS,
    assert_fits,
    assert_same_model,
    data,
    feed,
    make,
    over,
    snapshot,
)
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.model_selection import KFold

from sklearn_spindly import SpindlyClassifier, SpindlyClassifierCV

pytestmark = pytest.mark.filterwarnings("error")
UNEVEN = np.random.default_rng(1).uniform(0.2, 3, 200)


@over(ALL)
@pytest.mark.parametrize("factor", [1e6, 1e-6])
def test_only_relative_weights_matter(kind, factor):
    X, y = data(kind, noise=0.5)
    assert_same_model(make(kind).fit(X, y, UNEVEN), make(kind).fit(X, y, UNEVEN * factor))
    if kind in ONLINE:
        a, b = (feed(make(kind), X, y, sample_weight=UNEVEN * f) for f in (1, factor))
        assert_same_model(a, b)


@over(REGRESSORS)
def test_weights_decide_between_rows_that_disagree(kind):
    X, _ = data(n=2000)
    heavy = np.arange(2000) % 2
    model = make(kind).fit(X, X[:, 0] * heavy, 1 + 3 * heavy)
    assert model.coef_[0] == pytest.approx(0.8, abs=0.08)


@over(ALL)
@pytest.mark.parametrize("seed", range(4))
def test_one_huge_weight(kind, seed):
    X, y = data(kind, seed=seed)
    weights = np.ones(200)
    weights[50] = 1e6
    model = make(kind).fit(X, y, weights)
    assert model.predict(X[50:51])[0] == pytest.approx(y[50], abs=0.05)
    assert np.abs(model.coef_).max() < 100
    if kind in REGRESSORS:
        assert_fits(model, X, y)


def with_ghosts(kind):
    X, y = data(kind, noise=0.5)
    at = [0, 0, 77, 200]
    ghosts = np.insert(X, at, 1e6, axis=0), np.insert(y, at, 10**9), np.insert(UNEVEN, at, 0)
    return (X, y, UNEVEN), ghosts


@over(ALL)
def test_rows_of_weight_zero_have_no_effect(kind):
    plain, haunted = with_ghosts(kind)
    assert snapshot(make(kind).fit(*plain)) == snapshot(make(kind).fit(*haunted))
    if kind in ONLINE:
        a, b = (feed(make(kind), X, y, sample_weight=w) for X, y, w in (plain, haunted))
        assert snapshot(a) == snapshot(b)


@over(CROSS_VALIDATED)
@pytest.mark.parametrize("cv", [3, KFold(4)])
def test_rows_of_weight_zero_do_not_move_the_folds(kind, cv):
    plain, haunted = with_ghosts(kind)
    assert_same_model(make(kind, cv=cv).fit(*plain), make(kind, cv=cv).fit(*haunted), 0)


@over(ALL)
def test_all_zero_and_negative_weights(kind):
    X, y = data(kind)
    for weights in (np.zeros(200), -UNEVEN, UNEVEN[:5], UNEVEN * np.nan):
        with pytest.raises(ValueError, match="sample_weight"):
            make(kind).fit(X, y, weights)
    if kind in ONLINE:
        model = feed(make(kind), X, y)
        before = snapshot(model)
        assert snapshot(feed(model, X, y, sample_weight=np.zeros(200))) == before


@over(CLASSIFIERS)
@pytest.mark.parametrize("names", [["no", "yes"], ["a", "b", "c"], [False, True], [-5, 2, 40]])
def test_labels_come_back_and_extreme_scores_give_probabilities(kind, names):
    X, y = load_wine(return_X_y=True)
    labels = np.array(names)[y % len(names)]
    model = make(kind).fit(X, labels.tolist())
    assert_array_equal(model.classes_, names)
    assert model.predict(X).dtype == labels.dtype
    assert_fits(model, X, labels)
    far = np.vstack([1e4 * X[:5], -1e4 * X[:5]])
    assert np.abs(model.decision_function(far)).max() > 1000
    assert_allclose(model.predict_proba(far).sum(axis=1), 1)
    assert np.isfinite(model.predict_log_proba(far)).all()


def test_a_label_outside_the_classes_is_named():
    X, _ = data(n=2)
    with pytest.raises(ValueError, match="bird"):
        SpindlyClassifier().partial_fit(X, ["cat", "bird"], classes=["cat", "dog"])
    model = SpindlyClassifier().partial_fit(X, ["cat", "dog"], classes=["cat", "dog"])
    with pytest.raises(ValueError, match="bird"):
        model.partial_fit(X, np.array(["cat", "bird"]))
    with pytest.raises(ValueError, match="classes"):
        model.partial_fit(X, ["cat", "dog"], classes=["cat", "dog", "bird"])


@over(CLASSIFIERS)
def test_class_weight_is_a_sample_weight(kind):
    X, y = data(kind, noise=2)
    weighted = make(kind).fit(X, y, np.where(y, 5.0, 1.0))
    assert_same_model(make(kind, class_weight={1: 5}).fit(X, y), weighted)
    assert weighted.predict(X).mean() > make(kind).fit(X, y).predict(X).mean() + 0.05
    balanced = make(kind).fit(X, y, 1 / np.bincount(y)[y])
    assert_same_model(make(kind, class_weight="balanced").fit(X, y), balanced)


@over(CROSS_VALIDATED)
@pytest.mark.parametrize("y", [[0, 1], [0, 1, 1], [0, 0, 0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1, 2]])
def test_the_default_folds_shrink_to_fit(kind, y):
    X = np.array(y)[:, None] + 0.01 * data(n=len(y))[0]
    model = make(kind).fit(X, y)
    assert np.isfinite(model.coef_).all()
    assert model.cv_errors_[0].shape[1] <= len(y)
    if len(y) == 8:
        assert_fits(model, X, y)


@over(CLASSIFIERS)
def test_an_id_column_as_y_is_refused(kind):
    with pytest.raises(ValueError, match="ID column"):
        make(kind).fit(np.ones((40_000, 2)), np.arange(40_000))


def test_too_many_classes_for_memory_are_refused():
    with pytest.raises(ValueError, match="GiB"):
        SpindlyClassifierCV().fit(np.ones((40_000, 2)), np.arange(40_000) // 2)
