"""SpindlySelector, on planted features and on noise."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from estimators import snapshot
from numpy.testing import assert_allclose
from scipy import signal, sparse, stats
from sklearn.linear_model import Lasso
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from sklearn_spindly import (
    MultiTaskSpindlyRegressorCV,
    SpindlyClassifierCV,
    SpindlyCoxCV,
    SpindlyRegressorCV,
    SpindlySelector,
)

pytestmark = pytest.mark.filterwarnings("error")
TRUE = [5, 40, 41, 90]


def survival(scores, rng):
    waits = rng.exponential(np.exp(-scores))
    return np.rec.fromarrays([waits < 3, waits.clip(max=3)], names="event,time")


OUTCOMES = {
    "squared": (None, lambda s, rng: s + rng.standard_normal(len(s))),
    "huber": (SpindlyRegressorCV(loss="huber"), lambda s, rng: s + rng.standard_cauchy(len(s)) / 2),
    "poisson": (SpindlyRegressorCV(loss="poisson"), lambda s, rng: rng.poisson(np.exp(s / 2 + 1))),
    "classes": (SpindlyClassifierCV(), lambda s, rng: 2 * s > rng.logistic(size=len(s))),
    "three classes": (
        SpindlyClassifierCV(),
        lambda s, rng: np.digitize(s + rng.standard_normal(len(s)) / 2, [-1, 1]),
    ),
    "survival": (SpindlyCoxCV(), survival),
    "targets": (
        MultiTaskSpindlyRegressorCV(),
        lambda s, rng: np.outer(s, [1, -1, 0]) + rng.standard_normal((len(s), 3)),
    ),
}


def planted(seed, outcome="squared", size=0.7, n=200):
    rng = np.random.default_rng(seed)
    X = signal.lfilter([0.75**0.5], [1, -0.5], rng.standard_normal((n, 150)))
    return X, OUTCOMES[outcome][1](size * X[:, TRUE] @ [1, -1, -1, 1], rng)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_the_false_share_is_held_and_the_features_are_found(outcome):
    selector = SpindlySelector(OUTCOMES[outcome][0], fdr=0.2)
    lists = [selector.fit(*planted(seed, outcome)).selected_features_ for seed in range(40)]
    assert np.mean([np.mean(~np.isin(each, TRUE)) for each in lists]) <= 0.2
    assert np.mean([np.isin(TRUE, each) for each in lists]) >= 0.9


@pytest.mark.parametrize("outcome", ["squared", "classes", "survival"])
def test_noise_gives_a_list_no_more_often_than_the_rate(outcome):
    selector, alarms = SpindlySelector(OUTCOMES[outcome][0]), 0
    for seed in range(100):
        X, y = planted(seed, outcome, size=0, n=50)
        alarms += selector.fit(np.exp(X + X[:, :1]), y).support_.any()  # skewed and correlated
    assert stats.binomtest(int(alarms), 100, 0.1, "greater").pvalue > 0.05


def test_the_table_gives_the_list_at_any_rate_and_least_squares_effects():
    X, y = planted(0, size=0.3)
    table = pd.DataFrame(SpindlySelector().fit(X, y).results_)
    for rate in (0.02, 0.1, 0.25):
        selector = SpindlySelector(fdr=rate).fit(X, y)
        chosen = selector.selected_features_
        assert chosen.tolist() == table.feature[table.fdr <= rate].tolist()
        weights = sm.OLS(y, sm.add_constant(X[:, chosen])).fit().params[1:]
        assert_allclose(selector.coef_[chosen], weights, rtol=1e-5)
        assert_allclose(
            selector.results_["effect"][: len(chosen)],
            weights * X[:, chosen].std(axis=0),
            rtol=1e-5,
        )
    assert table.selected.any() and not table.selected.all()


def test_twins_are_listed_once_and_name_each_other():
    X, y = planted(1)
    X[:, 100], X[:, 120] = -3 * X[:, 5], X[:, 90] + 0.05 * X[:, 120]
    table = pd.DataFrame(SpindlySelector().fit(X, y).results_).query("selected")
    families = [{row.feature, *row.substitutes} for row in table.itertuples()]
    assert families.count({5, 100}) == families.count({90, 120}) == 1


def test_units_containers_threads_and_copies_change_nothing():
    X, y = planted(2)
    X[np.abs(X) < 1.7] = 0
    expected = SpindlySelector().fit(X, y).results_
    for params, rows, targets in [
        ({}, X * np.logspace(-6, 9, 150), 1e6 * y + 1e9),
        ({}, sparse.csr_array(X), y),
        ({"n_jobs": 2}, X, y),
        ({}, np.tile(X, (3, 1)), np.tile(y, 3)),
    ]:
        found = SpindlySelector(**params).fit(rows, targets).results_
        assert found["feature"].tolist() == expected["feature"].tolist()
        assert_allclose(found["fdr"], expected["fdr"], atol=1e-4)


def test_a_covariate_is_kept_and_explains_its_proxies_away():
    rng = np.random.default_rng(0)
    age = rng.standard_normal(200)
    X = (
        pd.DataFrame(age[:, None] + rng.standard_normal((200, 60)))
        .add_prefix("gene")
        .assign(age=age)
    )
    y = survival(X.age.to_numpy() + X.gene7.to_numpy(), rng)
    selector = SpindlySelector(SpindlyCoxCV(always_include=["age"]), fdr=0.02)
    kept = selector.set_output(transform="pandas").fit_transform(X, y, strata=np.arange(200) % 2)
    assert kept.columns.tolist() == ["gene7", "age"]
    assert selector.selected_features_.tolist() == ["gene7"]


def test_groups_of_any_width_are_selected_whole():
    rng = np.random.default_rng(0)
    widths = np.tile([1, 3, 8, 40], 10)
    labels, X = np.arange(40).repeat(widths), rng.standard_normal((240, widths.sum()))
    X[:, labels == 5] = np.eye(3)[rng.integers(3, size=240)]
    y = X[:, 0] + X[:, labels == 5] @ [2, 0, -1] + X[:, labels == 10].sum(axis=1) / 3
    selector = SpindlySelector(SpindlyRegressorCV(feature_groups=labels), fdr=0.02)
    selector.fit(X, y + rng.standard_normal(240))
    assert np.array_equal(selector.get_support(), np.isin(labels, [0, 5, 10]))


@pytest.mark.parametrize("case", ["exact", "wild row", "wild target", "separable"])
def test_awkward_data(case):
    X, y = planted(3)
    exact = X[:, TRUE] @ [1, -1, -1, 1]
    X[7] *= 1e4 if case == "wild row" else 1
    y[7] *= 1e6 if case == "wild target" else 1
    selector = SpindlySelector(SpindlyClassifierCV() if case == "separable" else None, fdr=0.02)
    selector.fit(X, {"exact": exact, "separable": exact > 0}.get(case, y))
    assert sorted(selector.selected_features_) == TRUE


@pytest.mark.parametrize("n", [1, 2, 5, 200])
@pytest.mark.parametrize("constant", ["X", "y"])
def test_nothing_to_find(n, constant):
    X, y = planted(0, n=n)
    selector = SpindlySelector().fit(X * (constant != "X"), y * (constant != "y") + 3)
    assert not selector.support_.any()
    assert pd.DataFrame(selector.results_).empty


def test_in_a_pipeline_with_a_longest_list():
    X, y = planted(4)
    pipeline = make_pipeline(
        SpindlySelector(SpindlyRegressorCV(max_features=3)), SpindlyRegressorCV()
    )
    assert cross_val_score(pipeline, X, y).mean() > 0.45
    assert pipeline.fit(X, y)[-1].n_features_in_ == 3


@pytest.mark.parametrize(
    ("params", "spoil", "words"),
    [
        ({"fdr": 0}, np.asarray, "fdr"),
        ({"fdr": 1e-12}, np.asarray, "shuffled copies"),
        ({"estimator": Lasso()}, np.asarray, "cross-validated"),
        ({}, lambda y: np.c_[y, y], "MultiTask"),
        ({}, lambda y: y * np.nan, "NaN"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(params, spoil, words):
    X, y = planted(0)
    selector = SpindlySelector().fit(X[:, :50], y).set_params(**params)
    before = snapshot(selector)
    with pytest.raises(ValueError, match=words):
        selector.fit(X, spoil(y))
    assert snapshot(selector) == before


def test_rare_words_do_not_win_by_the_few_rows_that_are_left_to_explain():
    shares = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = np.c_[rng.standard_normal((2000, 3)), rng.random((2000, 1000)) < 0.001]
        y = 8 * X[:, :3].sum(axis=1) > rng.logistic(size=2000)
        shares.append(
            np.mean(SpindlySelector(SpindlyClassifierCV()).fit(X, y).selected_features_ > 2)
        )
    assert np.mean(shares) <= 0.1


def test_noise_that_grows_with_a_column_is_no_effect_of_it():
    rng, alarms = np.random.default_rng(0), []
    for _ in range(60):
        X = rng.standard_normal((200, 5))
        y = np.exp(X[:, 0]) * rng.standard_normal(200)
        alarms.append(SpindlySelector().fit(X, y).support_.any())
    assert sum(alarms) <= stats.binom.ppf(0.99, 60, 0.1)


def test_collinear_groups_lend_no_evidence_to_noise():
    rng = np.random.default_rng(0)
    missing = rng.random(400) < 0.2
    levels = [np.eye(4)[np.where(missing, 3, rng.integers(3, size=400))] for _ in range(2)]
    X = np.hstack([*levels, rng.standard_normal((400, 20))])
    y = 2 * missing + X[:, 0] + rng.standard_normal(400)
    model = SpindlyRegressorCV(feature_groups=[0] * 4 + [1] * 4 + list(range(2, 22)))
    selected = SpindlySelector(model, fdr=0.05).fit(X, y).selected_features_
    assert 0 in selected
    assert np.sum(selected > 1) <= 1


def test_a_single_column_keeps_its_sign_beside_a_group():
    X, y = planted(0)
    model = SpindlyRegressorCV(feature_groups=np.r_[np.arange(90), [90] * 2, np.arange(91, 149)])
    table = pd.DataFrame(SpindlySelector(model).fit(X, y).results_).set_index("feature").loc[TRUE]
    assert np.sign(table["effect"]).tolist() == [1, -1, -1, 1]
    assert table["signed"].tolist() == [True, True, True, False]


def test_near_duplicates_are_one_row_for_a_cluster():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((80, 100))
    X[:, 1:6] = X[:, :1] + 0.05 * X[:, 1:6]
    selector = SpindlySelector().fit(X, X[:, 0] + rng.standard_normal(80))
    first = pd.DataFrame(selector.results_).iloc[0]
    assert first["selected"] and first["cluster"]
    assert {first["feature"], *first["substitutes"]} == set(range(6))
    assert selector.p_value_ <= 0.01


@pytest.mark.parametrize("option", [{"cv": 3}, {"init_scales": [1.0]}, {"fit_intercept": False}])
def test_an_option_that_cannot_be_obeyed_is_refused_by_name(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        SpindlySelector(SpindlyRegressorCV(**option)).fit(*planted(0))


def test_positive_lists_no_negative_effect():
    selector = SpindlySelector(SpindlyRegressorCV(positive=True)).fit(*planted(0))
    assert {5, 90} <= set(selector.selected_features_)
    assert selector.coef_.min() == 0


def test_an_empty_list_leads_to_a_constant_prediction():
    X, y = planted(0, size=0)
    pipeline = make_pipeline(SpindlySelector(fdr=0.01), SpindlyRegressorCV())
    with pytest.warns(UserWarning, match="No features were selected"):
        assert_allclose(pipeline.fit(X, y).predict(X), y.mean())


def test_columns_that_follow_a_covariate_are_listed_no_more_often_than_the_rate():
    rng, selector = (
        np.random.default_rng(0),
        SpindlySelector(SpindlyRegressorCV(always_include=[0])),
    )
    alarms = 0
    for _ in range(60):
        X = rng.standard_normal((300, 20))
        X[:, 1:] += 5 * X[:, [0]]
        alarms += len(selector.fit(X, X[:, 0] + rng.standard_normal(300)).selected_features_) > 0
    assert alarms <= stats.binom.ppf(0.99, 60, 0.1)


def test_a_column_on_noisy_rows_does_not_hide_another():
    rng = np.random.default_rng(0)
    X, noise = rng.standard_normal((3000, 3)), rng.standard_normal(3000)
    X[:, 2] = np.arange(3000) < 10
    noise[:10] = 10 * (-1) ** np.arange(10)
    selector = SpindlySelector().fit(X, 0.12 * X[:, 0] + noise)
    assert selector.selected_features_.tolist() == [0]
    assert selector.p_value_ < 0.02


def test_the_effect_of_a_rare_flag_is_the_log_of_its_rate_ratio():
    rng = np.random.default_rng(0)
    X = np.c_[rng.random(20_000) < 0.05, rng.standard_normal((20_000, 3))]
    y = rng.poisson(np.exp(-3 * X[:, 0]))
    found = SpindlySelector(SpindlyRegressorCV(loss="poisson"), 0.02).fit(X, y).results_["effect"]
    ratio = y[X[:, 0] == 1].mean() / y[X[:, 0] == 0].mean()
    assert found[0] / X[:, 0].std() == pytest.approx(np.log(ratio), rel=0.01)


def test_an_included_column_that_its_sign_holds_at_zero_adjusts_for_nothing():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 5))
    X[:, 1] += X[:, 0]
    y = X[:, 1] - 4 * X[:, 0] + rng.standard_normal(500)
    bound = SpindlyRegressorCV(always_include=[0], monotonic_cst={0: 1})
    found, expected = SpindlySelector(bound).fit(X, y), SpindlySelector().fit(X[:, 1:], y)
    assert_allclose(found.coef_, [0, *expected.coef_], atol=1e-6)
    assert_allclose(found.results_["effect"], expected.results_["effect"], atol=1e-6)


def test_a_proxy_is_not_taken_for_certain_within_small_strata():
    rng, shares = np.random.default_rng(0), []
    for _ in range(40):
        X = rng.standard_normal((64, 6)) @ rng.standard_normal((6, 300)) / 2
        X += rng.standard_normal(X.shape)
        scores = X[:, :5].sum(axis=1)
        times = rng.exponential(np.exp(-1.5 * scores / scores.std()))
        y = pd.DataFrame({"event": True, "time": times})
        selector = SpindlySelector(SpindlyCoxCV()).fit(X, y, strata=np.arange(64) // 4)
        rows = pd.DataFrame(selector.results_).query("selected").itertuples()
        false = [min([row.feature, *row.substitutes]) >= 5 for row in rows]
        shares.append(np.mean(false or 0))
    assert np.mean(shares) <= 0.1 + 2 * stats.sem(shares)


def test_huber_finds_features_beside_a_far_larger_effect():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 10))
    y = X[:, 0] - X[:, 1] + 1e5 * X[:, 3] + rng.standard_normal(300)
    selector = SpindlySelector(SpindlyRegressorCV(loss="huber", always_include=[3])).fit(X, y)
    assert_allclose(selector.coef_[[0, 1, 3]], [1, -1, 1e5], atol=0.2)


def test_a_sign_within_a_group_is_refused():
    estimator = SpindlyRegressorCV(positive=True, feature_groups=np.arange(150) // 2)
    with pytest.raises(ValueError, match="positive"):
        SpindlySelector(estimator).fit(*planted(2))
