"""Other losses, offsets, columns that must stay, groups and shared features."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
import statsmodels.api as sm
from estimators import CROSS_VALIDATED, assert_same_model, data, over, snapshot
from numpy.testing import assert_allclose
from scipy import integrate, optimize, sparse, special
from sklearn.metrics import mean_poisson_deviance, mean_tweedie_deviance
from sklearn.model_selection import KFold, cross_val_score

from sklearn_spindly import (
    MultiTaskSpindlyRegressorCV,
    SpindlyClassifierCV,
    SpindlyRegressorCV,
    spindly_path,
)

pytestmark = pytest.mark.filterwarnings("error")
FAMILIES = {
    "squared_error": sm.families.Gaussian(),
    "poisson": sm.families.Poisson(),
    "gamma": sm.families.Gamma(sm.families.links.Log()),
    "tweedie": sm.families.Tweedie(var_power=1.5),
}
POWERS = {"poisson": 1, "gamma": 2, "tweedie": 1.5}


def amounts(loss, n, d, seed=0):
    """Three columns matter. Also returns the offsets and the true means."""
    rng = np.random.default_rng(seed)
    X, offset = rng.normal(size=(n, d)), rng.normal(size=n) / 2
    means = np.exp(X[:, :3] @ [0.6, -0.5, 0.4] + offset + 1)
    counts = rng.poisson(means)
    y = {"gamma": rng.gamma(3, means / 3), "tweedie": rng.gamma(2 * counts, 0.5)}.get(loss, counts)
    return X, y, offset, means


@pytest.mark.parametrize("loss", FAMILIES)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_with_every_column_included_the_fit_is_maximum_likelihood(loss, form):
    X, y, offset, _ = amounts(loss, 300, 5)
    X, weights = X * [1e-3, 1, 1e3, 1, 1] + 5, np.linspace(0.5, 2, 300)
    expected = sm.GLM(y, sm.add_constant(X), FAMILIES[loss], offset, var_weights=weights).fit(
        tol=1e-11
    )
    model = SpindlyRegressorCV(loss=loss, always_include=range(5)).fit(form(X), y, weights, offset)
    assert_allclose([model.intercept_, *model.coef_], expected.params, rtol=1e-4)
    assert_allclose(model.predict(X, offset), expected.fittedvalues, rtol=1e-4, atol=1e-5)
    _, coefs, _ = spindly_path(
        X, y, loss=loss, sample_weight=weights, offset=offset, always_include=range(5)
    )
    assert_allclose(coefs[:, -1], expected.params[1:], rtol=1e-4)


def test_the_same_for_classes_with_an_offset():
    X, y, offset, _ = amounts("poisson", 300, 4)
    expected = sm.Logit(y > 2, sm.add_constant(X), offset=offset).fit(disp=0)
    model = SpindlyClassifierCV(always_include=range(4)).fit(X, y > 2, offset=offset)
    assert_allclose(model.coef_[0], expected.params[1:], rtol=1e-4)
    assert_allclose(model.predict_proba(X, offset)[:, 1], expected.predict(), rtol=1e-4)


def test_the_same_for_hubers_loss_at_the_threshold_found():
    X, y = data(noise=1)
    y[::10] += 50
    model = SpindlyRegressorCV(loss="huber", always_include=range(4)).fit(X, y)
    expected = optimize.minimize(
        lambda w: special.huber(model.epsilon_, y - X @ w[1:] - w[0]).sum(), np.zeros(5)
    )
    assert_allclose([model.intercept_, *model.coef_], expected.x, atol=1e-4)
    assert 1 < model.epsilon_ < 2.2


@pytest.mark.parametrize("size", [20, 1e6])
def test_huber_hardly_notices_gross_errors(size):
    errors = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1200, 500))
        y = X[:, :5].sum(axis=1) + rng.normal(size=1200)
        dirty = y[:200] + size * (np.arange(200) < 20) * rng.choice([-1, 1, 1], 200)
        models = (
            SpindlyRegressorCV().fit(X[:200], y[:200]),
            SpindlyRegressorCV(loss="huber").fit(X[:200], dirty),
        )
        errors.append([1 - model.score(X[200:], y[200:]) for model in models])
    assert np.mean(errors, axis=0)[1] < 1.3 * np.mean(errors, axis=0)[0]


@pytest.mark.parametrize("effect", [8, 50, 1e4])
def test_huber_learns_a_rare_group_with_large_targets(effect):
    rng = np.random.default_rng(0)
    X = np.c_[np.arange(400) < 20, rng.standard_normal((400, 50))]
    y = effect * X[:, 0] + X[:, 1] + rng.standard_normal(400)
    model = SpindlyRegressorCV(loss="huber").fit(X, y)
    assert model.coef_[0] == pytest.approx(effect, abs=1)
    assert model.coef_[1] == pytest.approx(1, abs=0.2)


def test_a_single_feature_is_the_best_alone_and_not_the_largest_among_others():
    rng = np.random.default_rng(0)
    size, year = rng.standard_normal((2, 500, 1))
    X = np.c_[size + 0.4 * rng.standard_normal((500, 6)), year]
    y = X[:, :6].mean(axis=1) + 0.5 * X[:, 6] + 0.2 * rng.standard_normal(500)
    assert SpindlyRegressorCV().fit(X, y).selected_features_[0] == 6
    assert SpindlyRegressorCV(max_features=1).fit(X, y).selected_features_[0] < 6


@pytest.mark.parametrize("loss", POWERS)
def test_wide_counts_and_amounts_in_any_units(loss):
    X, y, offset, means = amounts(loss, 1300, 500)
    model = SpindlyRegressorCV(loss=loss).fit(X[:300], y[:300], offset=offset[:300])
    predictions = model.predict(X[300:], offset[300:])
    ours, truth = (
        mean_tweedie_deviance(y[300:], m, power=POWERS[loss]) for m in (predictions, means[300:])
    )
    assert ours < 1.15 * truth
    assert min(each.mean(axis=1).min() for each in model.cv_errors_) == pytest.approx(
        truth, rel=0.3
    )
    model.fit(X[:300], 1e6 * y[:300], offset=offset[:300] + 30)
    assert_allclose(model.predict(X[300:], offset[300:] + 30), 1e6 * predictions, rtol=1e-4)


def test_exposure_as_an_offset_or_as_a_weight():
    X, y, offset, _ = amounts("poisson", 3000, 5)
    exposure, model = np.exp(offset), SpindlyRegressorCV(loss="poisson")
    assert_allclose(
        model.fit(X, y, offset=offset).coef_.copy(),
        model.fit(X, y / exposure, exposure).coef_,
        atol=0.01,
    )


def test_an_offset_is_routed():
    X, y, offset, _ = amounts("poisson", 300, 5)
    with sklearn.config_context(enable_metadata_routing=True):
        model = (
            SpindlyRegressorCV(loss="poisson")
            .set_fit_request(offset=True)
            .set_score_request(offset=True)
        )
        assert (
            cross_val_score(model, X, y, params={"offset": offset}, error_score="raise").mean()
            > 0.6
        )


def test_near_duplicates_take_one_place_in_a_list():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((400, 8))
    X[:, 1] = X[:, 0] + 0.05 * X[:, 1]
    y = X[:, :4] @ [2, 2, 1, 0.7] + rng.standard_normal(400) / 2
    assert set(SpindlyRegressorCV(max_features=3).fit(X, y).selected_features_) > {2, 3}


def test_each_folds_error_is_its_mean_deviance_whatever_its_exposure():
    rng, exposure = np.random.default_rng(0), np.exp(np.linspace(-2, 2, 600))
    X, y, folds = rng.standard_normal((600, 4)), rng.poisson(exposure), KFold(3)
    model = SpindlyRegressorCV(loss="poisson", cv=folds).fit(X, y, offset=np.log(exposure))
    expected = [
        mean_poisson_deviance(y[test], exposure[test] * y[train].sum() / exposure[train].sum())
        for train, test in folds.split(X)
    ]
    assert_allclose(model.cv_errors_[0][0], expected, rtol=1e-5)


@over(CROSS_VALIDATED)
@pytest.mark.parametrize("params", [{"selection": "sparse"}, {"max_features": 1}], ids=str)
def test_a_column_that_is_always_included_is_listed_and_not_shrunk(kind, params):
    rng = np.random.default_rng(0)
    X = (
        pd.DataFrame(rng.normal(size=(200, 300)))
        .add_prefix("gene ")
        .assign(age=rng.normal(50, 9, 200), site=1)
    )
    y = 2 * X["gene 7"] + rng.normal(size=200)
    model = kind(always_include=["age", -1], **params).fit(
        X, y > 0 if kind is SpindlyClassifierCV else y
    )
    assert model.selected_features_.tolist() == ["gene 7", "age", "site"]
    assert model.selection_frequency_.tolist() == [1, 1, 1]
    assert np.flatnonzero(model.coef_).tolist() == [7, 300]
    assert model.coef_path_[300, 0] != 0


@pytest.mark.parametrize("most", [0, 3, 10])
def test_max_features(most):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 100))
    model = SpindlyRegressorCV(max_features=most).fit(
        X, X @ 0.85 ** np.arange(100) + 0.1 * rng.normal(size=300)
    )
    assert np.count_nonzero(model.coef_) == len(model.selected_features_) == most


def grouped(seed, n=100):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n + 1000, 1000))
    y = X[:, :30] @ rng.normal(size=30) / np.sqrt(30) + 0.3 * rng.normal(size=len(X))
    order = rng.permutation(1000)
    return X[:, order], y, order // 10


def test_groups_halve_the_error_and_are_listed_whole():
    errors = []
    for seed in range(4):
        X, y, groups = grouped(seed)
        models = [
            SpindlyRegressorCV(feature_groups=each).fit(X[:100], y[:100]) for each in (groups, None)
        ]
        errors.append([1 - model.score(X[100:], y[100:]) for model in models])
    assert np.mean(errors, axis=0)[0] < 0.5 * np.mean(errors, axis=0)[1]
    model = SpindlyRegressorCV(feature_groups=groups, selection="sparse").fit(X[:150], y[:150])
    assert sorted(model.selected_features_) == [0, 1, 2]
    assert ((model.coef_ != 0) == (groups < 3)).all()


@over(CROSS_VALIDATED)
def test_groups_by_name_of_dense_and_sparse_categories(kind):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(12, size=(400, 8)), columns=list("abcdefgh")).astype(
        "category"
    )
    X, y = pd.get_dummies(table), rng.normal(size=12)[table["c"]] + 0.5 * rng.normal(size=400)
    y = np.digitize(y, np.quantile(y, [0.33, 0.67])) if kind is SpindlyClassifierCV else y
    model = kind(feature_groups=lambda name: name[0], max_features=1).fit(X, y)
    assert model.selected_features_.tolist() == ["c"]
    listed = kind(feature_groups=X.columns.str[0], max_features=1).fit(sparse.csr_array(X), y)
    assert_same_model(model, pickle.loads(pickle.dumps(listed)), 1e-6)


def test_a_group_is_ranked_by_what_it_adds_and_not_by_weights_that_cancel():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((2000, 4))
    small = X[:, 1].copy()
    X[:, 1] = X[:, 0] + 0.05 * small
    y = 0.3 * small + X[:, 2] + X[:, 3] + 0.1 * rng.standard_normal(2000)
    model = SpindlyRegressorCV(feature_groups=[0, 0, 1, 1], max_features=1, init_scales=[1e6])
    assert model.fit(X, y).selected_features_.tolist() == [1]


def test_the_grouped_path_follows_its_ode():
    (X, y), groups, a = data(noise=1), np.array([0, 1, 0, 1]), 1e-4 / 4
    X, times = X - X.mean(axis=0), np.geomspace(1, 50, 8)

    def weights(theta):
        r = np.sqrt(np.bincount(groups, theta**2) / 2)[groups] + 1e-12
        return a * np.sinh(r) * theta / r

    flow = integrate.solve_ivp(
        lambda _, theta: X.T @ (y - X @ weights(theta)) / 200,
        (0, 50),
        np.zeros(4),
        "LSODA",
        times,
        rtol=1e-9,
    )
    options = {"times": times, "feature_groups": groups, "standardize": False, "step": 0.002}
    _, coefs, _ = spindly_path(X, y, init_scale=1e-4, **options)
    assert_allclose(coefs.T, list(map(weights, flow.y.T)), atol=2e-3)


def test_targets_that_share_features_help_one_another():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1050, 500))
    Y = X[:, :10] @ rng.normal(size=(10, 10)) + rng.normal(size=(1050, 10))
    shared, apart = (
        kind().fit(X[:50], Y[:50]) for kind in (MultiTaskSpindlyRegressorCV, SpindlyRegressorCV)
    )
    assert 1 - shared.score(X[50:], Y[50:]) < 0.5 * (1 - apart.score(X[50:], Y[50:]))
    units = 10.0 ** np.arange(-5, 5)
    assert_allclose(
        MultiTaskSpindlyRegressorCV().fit(X[:50], Y[:50] * units).coef_.T / units,
        shared.coef_.T,
        atol=1e-5,
    )


@pytest.mark.parametrize(
    ("params", "arguments", "words"),
    [
        ({"loss": "poisson"}, {"y": -np.ones(200)}, "y must be non-negative"),
        ({"loss": "tweedie"}, {"y": np.zeros(200)}, "not all zero"),
        ({"loss": "gamma"}, {"y": np.arange(200)}, "y must be positive"),
        ({"always_include": ["age"]}, {}, "always_include.*'age'"),
        ({"always_include": [4]}, {}, "always_include"),
        ({"always_include": [True, False, False, True]}, {}, "always_include"),
        ({"feature_groups": [0, 0, 1]}, {}, "feature_groups.*4 columns"),
        ({"feature_groups": [0, 0, None, 1]}, {}, "feature_groups"),
        ({}, {"offset": np.ones(5)}, "offset"),
        ({}, {"offset": np.full(200, np.nan)}, "offset"),
        ({}, {"y": np.zeros(200, "?,f8")}, "SpindlyCoxCV"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(params, arguments, words):
    X, y = data()
    model = SpindlyRegressorCV().fit(X, y).set_params(**params)
    before = snapshot(model)
    with pytest.raises(ValueError, match=words):
        model.fit(**{"X": X, "y": y} | arguments)
    assert snapshot(model) == before
    assert model.score(X, y) > 0.99


@over(CROSS_VALIDATED)
def test_an_offset_in_fit_is_needed_to_predict(kind):
    X, y = data(kind)
    with pytest.raises(ValueError, match="offset"):
        kind().fit(X, y, offset=X[:, 0]).predict(X)
