"""Everyday tables on which cross-validation is easily misled."""

import numpy as np
import pandas as pd
import pytest
from estimators import CROSS_VALIDATED, SELF_SCALING, assert_same_model, data, make, over
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, check_cv

from sklearn_spindly import SpindlyClassifierCV, SpindlyRegressorCV

pytestmark = pytest.mark.filterwarnings("error")
seeds = pytest.mark.parametrize("seed", range(3))


def target(kind, y):
    return y > np.median(y) if is_classifier(kind()) else y


@over(CROSS_VALIDATED)
@pytest.mark.parametrize("selection", ["best", "sparse"])
@pytest.mark.parametrize(
    ("n", "n_noise", "span"), [(2000, 20, 365), (600, 100, 365), (500, 3, 3e4), (3000, 150, 3e3)]
)
def test_a_signal_in_the_difference_of_two_columns(kind, selection, n, n_noise, span):
    rng = np.random.default_rng(n)
    arrival, stay = rng.uniform(0, span, 2 * n), rng.uniform(1, 15, 2 * n)
    X = np.column_stack([arrival, arrival + stay, rng.normal(size=(2 * n, n_noise))])
    y = target(kind, stay / 4 + 0.3 * rng.normal(size=2 * n))
    assert kind(selection=selection).fit(X[:n], y[:n]).score(X[n:], y[n:]) > 0.85


@pytest.mark.parametrize("factors", [[30], [10], [1e4], [30, -20, 50], [1e4, 1e4]], ids=str)
@seeds
def test_large_rows_that_follow_the_model(factors, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1150, 400))
    y = X[:, :4].sum(axis=1) + 0.5 * rng.normal(size=1150)
    for i, factor in enumerate(factors):
        X[i], y[i] = factor * X[i], factor * y[i]
    assert SpindlyRegressorCV().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.88


@seeds
def test_a_wild_cell_costs_no_other_column(seed):
    X, y = data(n=300, noise=0.5, seed=seed)
    X[0, 2] = 9999
    assert SpindlyRegressorCV().fit(X, y).score(X[1:], y[1:]) > 0.9


def test_a_rare_group_with_large_targets_counts_in_full():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.arange(1000) < 15, rng.normal(size=1000)])
    y = 50 * X[:, 0] * rng.random(1000) + X[:, 1] + rng.normal(size=1000)
    expected = LinearRegression().fit(X, y).coef_[0]
    assert SpindlyRegressorCV().fit(X, y).coef_[0] == pytest.approx(expected, rel=0.1)


@over(CROSS_VALIDATED)
@pytest.mark.parametrize("jitter", [0, 1e-3])
def test_a_total_beside_its_parts(kind, jitter):
    rng = np.random.default_rng(0)
    for _ in range(30):
        parts = rng.integers([700, 0], [1100, 140], (300, 2))
        total = parts.sum(axis=1) + jitter * rng.normal(size=300)
        X = np.column_stack([parts, total, rng.normal(size=(300, 2))])
        y = target(kind, X[:, 3] + parts @ [0.003, 0.0075] + rng.normal(size=300))
        model = kind().fit(X, y)
        assert np.abs(model.coef_[..., :3]).max() < 0.1
        assert np.abs(model.coef_path_[:3]).max() < 0.3


@over(CROSS_VALIDATED)
@pytest.mark.parametrize("selection", ["best", "sparse"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_copies_of_rows_are_weights(kind, selection, form):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(80, 300)).astype(float)
    y, counts = target(kind, X[:, :3].sum(axis=1) + rng.normal(size=80)), rng.integers(1, 4, 80)
    rows = np.repeat(np.arange(80), counts)
    copied = kind(selection=selection).fit(form(X[rows]), y[rows])
    assert_same_model(copied, kind(selection=selection).fit(X, y, counts), 1e-5)


@over(CROSS_VALIDATED)
def test_equal_rows_of_a_few_categories_are_not_copies(kind):
    levels = np.random.default_rng(0).integers(6, size=300)
    X, y = np.eye(6)[levels], levels % 2
    assert kind().fit(X, y).score(X, y) > 0.99


@pytest.mark.parametrize("wild", [100, -1e3, 1e6])
@seeds
def test_the_short_list_with_one_wild_target(wild, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 20))
    y = X[:, :3].sum(axis=1) + rng.normal(size=1000)
    y[0] = wild
    selected = set(SpindlyRegressorCV(selection="sparse").fit(X, y).selected_features_)
    assert selected >= {0, 1, 2}
    assert len(selected) <= 5


@over(CROSS_VALIDATED)
def test_the_short_list_on_noise_is_nearly_always_empty(kind):
    rng, model = np.random.default_rng(0), kind(selection="sparse")
    lengths = [
        len(model.fit(rng.normal(size=(60, 500)), np.arange(60) % 2).selected_features_)
        for _ in range(30)
    ]
    assert np.count_nonzero(lengths) <= 4
    assert max(lengths) <= 5


def test_the_short_list_hardly_depends_on_the_seed():
    X, y = load_breast_cancer(return_X_y=True)
    models = [SpindlyClassifierCV(selection="sparse", random_state=seed) for seed in range(6)]
    lengths = [len(model.fit(X[::4], y[::4]).selected_features_) for model in models]
    assert 0 < min(lengths) >= max(lengths) - 5


@over(SELF_SCALING)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_column_that_is_constant_up_to_rounding(kind, dtype):
    X, y = data(kind, noise=0.5)
    total = np.random.default_rng(0).dirichlet(np.ones(5), 200).astype(dtype).sum(axis=1)
    assert np.ptp(total) > 0
    model = make(kind).fit(np.column_stack([X.astype(dtype), total]), y)
    assert np.abs(model.coef_[..., -1]) < 1e-3


@pytest.mark.parametrize("n_folds", [2, 3])
def test_folds_that_cannot_be_scored_are_refused(n_folds):
    with pytest.raises(ValueError, match=r"\bcv\b.*sorted by class"):
        SpindlyClassifierCV(cv=KFold(n_folds)).fit(*load_iris(return_X_y=True))


def test_no_error_is_reported_when_nothing_can_be_held_out():
    assert np.isnan(SpindlyClassifierCV().fit([[0], [1]], [0, 1]).cv_errors_[0]).all()


class ByIndex:
    """Holds out the rows of a frame whose index is 130 to 144."""

    def split(self, X, y):
        yield np.flatnonzero(X.index < 130), np.flatnonzero((X.index >= 130) & (X.index < 145))


@over(CROSS_VALIDATED)
def test_a_splitters_indices_refer_to_the_callers_rows(kind):
    (X, y), weights = data(kind, n=60, noise=1), np.arange(60) >= 10
    X, splits = pd.DataFrame(X, index=range(100, 160)), [(np.arange(30), np.arange(30, 45))]
    expected = kind(cv=splits).fit(X, y, weights).cv_errors_[0]
    for cv in (check_cv(splits), ByIndex()):
        assert_array_equal(kind(cv=cv).fit(X, y, weights).cv_errors_[0], expected)


@over(CROSS_VALIDATED)
def test_too_few_rows_with_weight_for_the_folds(kind):
    X, y = data(kind)
    with pytest.raises(ValueError, match=r"cv.* 196 rows of weight zero"):
        kind(cv=5).fit(X, y, np.arange(200) < 4)


def test_hashed_text_with_twenty_classes():
    y = np.arange(2000) % 20
    columns = 251 * (100 * y + np.random.default_rng(0).integers(5, size=2000))
    X = sparse.csr_array((np.ones(2000), columns, np.arange(2001)), (2000, 2**20))
    model = SpindlyClassifierCV().fit(X, y)
    assert model.score(X, y) == 1
    assert set(model.selected_features_) == set(columns)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_empty_columns_keep_their_places(form):
    X, y = data(noise=0.5)
    X = np.insert(X, [0, 2, 2, 2, 4, 4], 0, axis=1)
    model = SpindlyRegressorCV().fit(form(X), y)
    assert model.selected_features_.tolist() == [2, 7, 1, 6]
    assert_allclose(model.feature_scales_, X.std(axis=0))
    for values in (model.coef_, model.feature_importances_, model.coef_path_[:, -1]):
        assert np.flatnonzero(values).tolist() == [1, 2, 6, 7]


@pytest.mark.parametrize("selection", ["best", "sparse"])
def test_separable_classes_with_collinear_columns_overflow_nothing(selection):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        shares = rng.dirichlet([9, 9, 1], 600).round(3)
        party = shares[:, 0] > shares[:, 1]
        X, y = (
            np.c_[shares, party, ~party, rng.random(600) < 0.02],
            party ^ (rng.random(600) < 0.1 * (seed % 2)),
        )
        assert (
            SpindlyClassifierCV(selection=selection).fit(X[:300], y[:300]).score(X[300:], y[300:])
            > 0.8
        )
