"""scikit-learn's own checks, and its meta-estimators."""

import inspect

import numpy as np
import pytest
from estimators import ALL, CLASSIFIERS, ONLINE, REGRESSORS, data, make, over
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, cross_val_score, learning_curve
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_spindly import (
    KernelRidgeBaseline,
    NeuralNetworkGD,
    SpindlyClassifierCV,
    SpindlyRegressorCV,
    SpindlySelector,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:No features were selected"
)


def expected_failures(estimator):
    if get_tags(estimator).target_tags.positive_only:
        return {"check_regressor_multioutput": "It passes negative targets, against the tag."}
    reason = "An online learner depends on the order of the rows."
    checks = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    return dict.fromkeys(checks, reason) if type(estimator) in ONLINE else {}


@parametrize_with_checks(
    [
        *(kind() for kind in ALL),
        KernelRidgeBaseline(kernel="rbf", alpha=0.1),
        SpindlyRegressorCV(selection="sparse"),
        NeuralNetworkGD(),
        NeuralNetworkGD(input_layer="spindly"),
        SpindlySelector(),
        SpindlySelector(SpindlyClassifierCV()),
        *(SpindlyRegressorCV(loss=loss) for loss in ("huber", "poisson", "gamma", "tweedie")),
    ],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@over(ALL)
def test_pipeline_search_and_curves(kind):
    X, y = data(kind)
    pipeline = make_pipeline(PolynomialFeatures(1, include_bias=False), make(kind))
    assert cross_val_score(pipeline, X, y, error_score="raise").mean() > 0.94
    search = GridSearchCV(make(kind), {"fit_intercept": [False, True]}, cv=3, error_score="raise")
    assert search.fit(X + 1, y).best_params_ == {"fit_intercept": True}
    *_, held_out = learning_curve(
        make(kind), X, y, train_sizes=[1, 3, 100], cv=2, error_score="raise"
    )
    assert np.isfinite(held_out).all()
    assert held_out[-1].mean() > 0.9


@over(REGRESSORS)
def test_select_from_model(kind):
    X, _ = data()
    selector = SelectFromModel(make(kind)).fit(X, X[:, 1] - X[:, 3])
    assert selector.get_support(indices=True).tolist() == [1, 3]


@over(CLASSIFIERS)
@pytest.mark.parametrize("wrap", [CalibratedClassifierCV, OneVsRestClassifier])
def test_classifier_wrappers(kind, wrap):
    X, y = load_iris(return_X_y=True)
    model = wrap(make(kind)).fit(X, y)
    assert model.score(X, y) > 0.9
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


@over(ALL)
def test_docstring_describes_every_parameter_and_attribute(kind):
    model = make(kind).fit(*data(kind))
    fitted = [name for name in dir(model) if name.endswith("_") and not name.startswith("_")]
    assert [
        name
        for name in [*model.get_params(), *fitted]
        if f"\n{name} : " not in inspect.getdoc(kind)
    ] == []


@over(ALL)
def test_the_source_can_be_inspected(kind):
    assert f"class {kind.__name__}(" in inspect.getsource(kind)
