"""What the cross-validated estimators choose and report."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from estimators import CROSS_VALIDATED, assert_same_model, data, make, over
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LassoCV, LogisticRegression, RidgeCV
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_validate,
)
from test_input_containers import peak_bytes

from sklearn_spindly import SpindlyClassifierCV, SpindlyRegressorCV

pytestmark = pytest.mark.filterwarnings("error")


def planted(n, d, k, noise, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, d))
    return X, X[:, :k].sum(axis=1) / np.sqrt(k) + noise * rng.standard_normal(n)


@pytest.mark.parametrize(
    ("d", "k", "peer", "is_small"),
    [(1000, 5, LassoCV(max_iter=10_000), True), (150, 150, RidgeCV(np.logspace(-2, 4, 30)), False)],
)
def test_the_start_suits_the_target_and_the_error_matches_the_right_peer(d, k, peer, is_small):
    errors = []
    for seed in range(4):
        X, y = planted(1120, d, k, 0.3, seed)
        ours = SpindlyRegressorCV().fit(X[:120], y[:120])
        assert (ours.init_scale_ < 1e-10) == is_small
        errors.append([1 - m.score(X[120:], y[120:]) for m in (ours, peer.fit(X[:120], y[:120]))])
    assert np.mean(errors, axis=0)[0] < 1.05 * np.mean(errors, axis=0)[1]


def test_time_runs_on_as_long_as_collinear_data_needs():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 1)) + 1e-3 * rng.standard_normal((100, 20))
    y = X[:, 0] - X[:, 1] + 1e-5 * rng.standard_normal(100)
    assert SpindlyRegressorCV().fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.99


def test_the_scales_extend_only_when_the_smallest_clearly_wins():
    assert SpindlyRegressorCV().fit(*planted(100, 1000, 5, 0.3)).init_scales_[0] < 1e-18
    assert SpindlyRegressorCV().fit(*planted(100, 50, 50, 0.3)).init_scales_[0] == 1e-18
    given = SpindlyRegressorCV(init_scales=[1, 1e-5]).fit(*planted(100, 1000, 5, 0.3))
    assert given.init_scales_.tolist() == [1e-5, 1]


def test_pure_noise_gives_a_nearly_empty_model():
    for seed in range(5):
        X, y = planted(2000, 300, 1, 1e3, seed)
        assert SpindlyRegressorCV().fit(X[:200], y[:200]).score(X[200:], y[200:]) > -0.1


def test_the_short_list_recovers_planted_features():
    found = [
        SpindlyRegressorCV(selection="sparse").fit(*planted(150, 2000, 7, 0.4, seed)).coef_ != 0
        for seed in range(8)
    ]
    assert np.mean([f1_score(np.arange(2000) < 7, each) for each in found]) >= 0.85


@over(CROSS_VALIDATED)
def test_the_short_list_by_name(kind):
    X, _ = planted(300, 200, 1, 0)
    y = 2 * X[:, 7] - X[:, 3] + 0.2 * X[::-1, 0]
    X[:, 7] *= 1e3
    frame = pd.DataFrame(X).add_prefix("gene ")
    selector = SelectFromModel(kind(selection="sparse"), importance_getter="feature_importances_")
    model = selector.fit(frame, y > 0 if kind is SpindlyClassifierCV else y).estimator_
    assert model.selected_features_.tolist() == ["gene 7", "gene 3"]
    assert model.selection_frequency_.tolist() == [1, 1]
    assert np.flatnonzero(model.coef_).tolist() == selector.get_support(True).tolist() == [3, 7]


@pytest.mark.parametrize("shape", [(60, 100), (400, 10)], ids=["wide", "tall"])
def test_the_records_describe_the_model(shape):
    X, y = planted(*shape, 3, 0.5)
    y, splits = 100 * y + 50, list(KFold(4).split(X))
    model = SpindlyRegressorCV(cv=splits).fit(X, y)
    at = model.path_times_.tolist().index(model.time_)
    chosen = model.cv_errors_[model.init_scales_.tolist().index(model.init_scale_)]
    alone = SpindlyRegressorCV(cv=splits, init_scales=[model.init_scale_]).fit(X, y)
    errors = alone.cv_errors_[0][: len(alone.path_times_)].mean(axis=1)
    shares = np.exp(-(errors / errors[at] - 1).clip(0) / 0.04)
    assert_allclose(alone.coef_, alone.coef_path_ @ shares / shares.sum(), atol=1e-9)
    assert_allclose(alone.coef_path_[:, at], model.coef_path_[:, at])
    assert chosen[at].mean() == pytest.approx(min(e.mean(axis=1).min() for e in model.cv_errors_))
    assert_allclose(
        chosen[0], [np.mean((y[test] - y[train].mean()) ** 2) for train, test in splits]
    )
    assert chosen[at].mean() == pytest.approx(50**2, rel=0.35)


@over(CROSS_VALIDATED)
@pytest.mark.parametrize(
    "cv",
    [
        2,
        LeaveOneOut(),
        ShuffleSplit(3, train_size=0.5, test_size=0.2, random_state=0),
        TimeSeriesSplit(3),
        PredefinedSplit(np.arange(60) % 3 - 1),
    ],
    ids=lambda cv: type(cv).__name__,
)
def test_any_splitter(kind, cv):
    X, y = data(kind, n=60, noise=0.1)
    model = make(kind, cv=cv).fit(X, y)
    assert model.cv_errors_[0].shape[1] == (cv if cv == 2 else cv.get_n_splits(X))
    assert model.score(X, y) > 0.9


@over(CROSS_VALIDATED)
def test_groups_reach_the_splitter(kind):
    (X, y), groups = data(kind, noise=0.5), np.arange(200) % 7
    expected = make(kind, cv=list(GroupKFold(3).split(X, y, groups))).fit(X, y)
    model = make(kind, cv=GroupKFold(3))
    assert_same_model(model.fit(X, y, groups=groups), expected, 0)
    with sklearn.config_context(enable_metadata_routing=True):
        outer = [(np.arange(200), np.arange(10))]
        result = cross_validate(
            model, X, y, cv=outer, params={"groups": groups}, return_estimator=True
        )
    assert_same_model(result["estimator"][0], expected, 0)
    with pytest.raises(ValueError, match="groups"):
        make(kind).fit(X, y, groups=groups)


@over(CROSS_VALIDATED)
@pytest.mark.parametrize("params", [{}, {"positive": True}, {"fit_intercept": False}], ids=str)
def test_wide_sparse_equals_dense_under_each_constraint(kind, params):
    X, y = planted(80, 300, 2, 0.2)
    X[np.abs(X) < 0.5] = 0
    y = y > 0 if kind is SpindlyClassifierCV else y
    model = make(kind, **params).fit(X, y)
    assert_same_model(model, make(kind, **params).fit(sparse.csr_array(X), y), 1e-6)
    assert model.score(X, y) > 0.8
    assert model.coef_.min() >= 0 or "positive" not in params
    assert np.any(model.intercept_) == ("fit_intercept" not in params)


def test_probabilities_stay_sensible_on_separable_data():
    peer = LogisticRegression()
    losses = []
    for seed in range(6):
        X, y = planted(2100, 20, 3, 0, seed)
        models = [model.fit(X[:100], y[:100] > 0) for model in (SpindlyClassifierCV(), peer)]
        losses.append([log_loss(y[100:] > 0, model.predict_proba(X[100:])) for model in models])
    assert np.mean(losses, axis=0)[0] < np.mean(losses, axis=0)[1]


def test_three_classes():
    X, y = load_wine(return_X_y=True)
    model = SpindlyClassifierCV(selection="sparse").fit(X[::2], y[::2])
    assert model.coef_path_.shape == (3, 13, len(model.path_times_))
    assert_array_equal(np.flatnonzero(model.coef_.any(axis=0)), np.sort(model.selected_features_))
    assert log_loss(y[1::2], model.predict_proba(X[1::2])) < 0.4


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_threads_share_the_products_of_a_large_x_and_change_nothing(form):
    X, y = planted(700, 8000, 5, 0.5)
    X = form(X * (np.abs(X) > (0 if form is np.asarray else 1.7)))
    assert_same_model(SpindlyRegressorCV(n_jobs=3).fit(X, y), SpindlyRegressorCV().fit(X, y), 0)


def test_without_standardizing_columns_that_vary_more_count_for_more():
    X, y = planted(2060, 500, 10, 0.3)
    X[:, 10:] /= 10
    plain, shared = (SpindlyRegressorCV(standardize=s).fit(X[:60], y[:60]) for s in (True, False))
    assert shared.score(X[60:], y[60:]) > max(0.85, plain.score(X[60:], y[60:]))
    rescaled = SpindlyRegressorCV(standardize=False).fit(1e6 * X[:60], y[:60])
    assert_allclose(1e6 * rescaled.coef_, shared.coef_, atol=1e-5)


def test_leaving_one_out_needs_no_memory_for_each_pair_of_rows():
    X, y = planted(2000, 3, 2, 0.5)
    assert peak_bytes(lambda: SpindlyRegressorCV(cv=LeaveOneOut()).fit(X, y)) < 2 * 2000**2


def test_the_progress_bar_counts_the_paths(capsys):
    X, y = planted(100, 5, 5, 1)
    SpindlyRegressorCV(verbose=True, init_scales=[1e-3, 1]).fit(X, np.column_stack([y, -y]))
    assert "4/4" in capsys.readouterr().err


def test_a_single_true_feature_is_seldom_listed_with_another():
    exact = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(200, 300))
        model = SpindlyRegressorCV(selection="sparse").fit(X, 2 * X[:, 7] + rng.normal(size=200))
        exact += model.selected_features_.tolist() == [7]
    assert exact >= 16
