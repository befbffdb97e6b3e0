"""Laws of the cross-validated estimators, crossed over losses, options, containers and routes.

Each test runs a seeded sample of the crossing. Set LAW_CASES to a larger number for more.
"""

import itertools
import os
from typing import NamedTuple

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, sparse, special
from sklearn.metrics import d2_tweedie_score, log_loss, mean_tweedie_deviance
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from statsmodels.duration.hazard_regression import PHReg

from sklearn_spindly import (
    MultiTaskSpindlyRegressorCV,
    SpindlyClassifierCV,
    SpindlyCoxCV,
    SpindlyRegressorCV,
    spindly_path,
)
from sklearn_spindly._data.chunks import shards
from sklearn_spindly._reduce import plan

pytestmark = pytest.mark.filterwarnings("error")
N_CASES, D = int(os.environ.get("LAW_CASES", 40)), 8
POWERS = {"squared_error": 0, "poisson": 1, "tweedie": 1.5, "gamma": 2}
LOSSES = [*POWERS, "huber", "two classes", "three classes", "shared", "cox"]
GROUPS = np.array([0, 0, 1, 2, 2, 3, 4, 5])
OPTIONS = {
    "weights": {},
    "offset": {},
    "list": {"selection": "sparse"},
    "longest": {"max_features": 2},
    "positive": {"positive": True},
    "signs": {"monotonic_cst": {0: -1, 2: 1}},
    "included": {"always_include": [2, 5]},
    "groups": {"feature_groups": GROUPS},
    "one scale": {"standardize": False},
    "folds": {"cv": 3},
}
CONTAINERS = {
    "array": np.asarray,
    "frame": lambda X: pd.DataFrame(X).add_prefix("x"),
    "csc": sparse.csc_array,
    "chunks": lambda X: da.from_array(X, (len(X) // 2 + 1, -1)),
}
ROUTES = {
    "rows": ("rows", False, "none"),
    "sparse": ("rows", True, "none"),
    "rotated by rows": ("rows", False, "rows"),
    "leading axes": ("rows", True, "leading"),
    "quadratic": ("quadratic", False, "none"),
    "rotated quadratic": ("quadratic", False, "columns"),
    "quadratic, leading axes": ("quadratic", False, "leading"),
}


class Case(NamedTuple):
    loss: str
    options: tuple
    container: str
    route: str

    def __str__(self):
        return "-".join([self.loss, *self.options, self.container, self.route])


def crossed(seed, losses=LOSSES, options=OPTIONS):
    """Every loss in turn, with a pair of options, a container and a route."""
    rng, pairs = np.random.default_rng(seed), list(itertools.combinations(options, 2))
    pairs = [pair for pair in pairs if set(pair) != {"positive", "signs"}]
    cases = []
    for loss in itertools.islice(itertools.cycle(losses), N_CASES):
        allowed = [pair for pair in pairs if loss != "three classes" or "signs" not in pair]
        container = rng.choice(list(CONTAINERS), p=[0.3, 0.3, 0.3, 0.1])  # passes are slow
        cases.append(
            Case(loss, allowed[rng.integers(len(allowed))], container, rng.choice([*ROUTES]))
        )
    return pytest.mark.parametrize("case, seed", list(zip(cases, itertools.count())), ids=str)


def outcome(loss, scores, rng):
    n, means = len(scores), np.exp(scores)
    noisy, waits = scores + rng.normal(size=n), rng.exponential(1 / means)
    return {
        "squared_error": noisy,
        "huber": scores + rng.standard_t(2, n),
        "poisson": rng.poisson(means),
        "gamma": rng.gamma(3, means / 3),
        "tweedie": rng.gamma(rng.poisson(2 * np.sqrt(means)), np.sqrt(means) / 2),
        "two classes": (scores > rng.logistic(size=n)).astype(int),
        "three classes": (np.outer(scores, [-1, 0, 1]) + rng.gumbel(size=(n, 3))).argmax(axis=1),
        "shared": np.c_[noisy, 100 * (rng.normal(size=n) + scores)],
        "cox": np.rec.fromarrays([waits < 2, waits.clip(max=2)], names="event,time"),
    }[loss]


def estimator(loss, **params):
    kinds = {"shared": MultiTaskSpindlyRegressorCV, "cox": SpindlyCoxCV}
    kind = SpindlyClassifierCV if "classes" in loss else kinds.get(loss)
    return kind(**params) if kind else SpindlyRegressorCV(loss=loss, **params)


class Study:
    """Column 1 is skewed, and column 5 marks a small group."""

    def __init__(self, case, seed, monkeypatch, n=400):
        rng, self.case, self._patch = np.random.default_rng(seed), case, monkeypatch
        self.X = rng.normal(size=(n, D))
        self.X[:, 1], self.X[:, 5] = np.exp(0.7 * self.X[:, 1]), rng.random(n) < 0.1
        self.offset = rng.normal(size=n) / 3 if "offset" in case.options else None
        self.weights = rng.uniform(0.3, 3, n) if "weights" in case.options else None
        scores = self.X[:, :6] @ [0.6, 0.2, -0.4, 0.3, 0, 0.7]
        self.y = outcome(case.loss, scores + (0 if self.offset is None else self.offset), rng)
        if case.loss == "three classes" and self.offset is not None:
            self.offset = np.outer(self.offset, [-1, 0, 1])
        self.params = {k: v for name in case.options for k, v in OPTIONS[name].items()}
        monkeypatch.setattr(shards, "COLLECTED", 0)

    def fit(self, container=None, route=None, data=None, **params):
        """`data` replaces some of X, y, sample_weight and offset."""
        name, is_sparse, rotation = ROUTES[route or self.case.route]

        def forced(shape, family, in_memory, may_expand):
            reduces = family.is_quadratic or (may_expand and family.is_sum_over_rows)
            if name == "rows" or reduces:
                return plan.Plan(name, is_sparse, rotation, n_leading=3)
            return plan.Plan("rows", False)

        data = {"X": self.X, "y": self.y, "sample_weight": self.weights, "offset": self.offset} | (
            data or {}
        )
        data["X"] = CONTAINERS[container or self.case.container](data["X"])
        with self._patch.context() as patch:
            patch.setattr(plan, "plan", forced)
            return estimator(self.case.loss, **self.params | params).fit(**data)

    def scores(self, model):
        known = 0 if self.offset is None else self.offset.reshape(len(self.X), -1)
        return self.X @ np.atleast_2d(model.coef_).T + model.intercept_ + known

    def slopes(self, model):
        """[row, output]: of the weighted loss, in plain NumPy."""
        loss, y, scores = self.case.loss, self.y, self.scores(model)
        weights = np.ones(len(y)) if self.weights is None else self.weights
        if loss == "cox":  # events do not tie
            at_risk = (y.time >= y.time[:, None]) * weights * np.exp(scores[:, 0])
            expected = (weights * y.event) @ (at_risk / at_risk.sum(axis=1, keepdims=True))
            return (expected - weights * y.event)[:, None]
        if loss == "three classes":
            slopes = special.softmax(scores, axis=1) - np.eye(3)[y]
        elif loss == "two classes":
            slopes = special.expit(scores) - y[:, None]
        elif power := POWERS.get(loss):
            slopes = (np.exp(scores) - y[:, None]) * np.exp((1 - power) * scores)
        else:
            limit = model.epsilon_ if loss == "huber" else np.inf
            slopes = (scores - y.reshape(scores.shape)).clip(-limit, limit)
        return slopes * weights[:, None]

    def z_scores(self, model):
        """[intercept or column, output]: each score equation, over its standard error."""
        slopes, X = self.slopes(model), np.c_[np.ones(len(self.X)), self.X - self.X.mean(axis=0)]
        return X.T @ slopes / np.sqrt(X.T**2 @ slopes**2)

    def assert_near(self, a, b, errors):
        """Their scores differ by less than so many times the error of sampling."""
        scale = self.y.std(axis=0) if self.case.loss == "shared" else 1
        gap = np.mean(((self.scores(a) - self.scores(b)) / scale) ** 2)
        assert gap <= errors**2 * D / len(self.X)


@crossed(0)
def test_the_free_columns_balance_and_every_option_holds(case, seed, monkeypatch):
    study = Study(case, seed, monkeypatch)
    model, options = study.fit(), case.options
    z, coef, signs = study.z_scores(model), np.atleast_2d(model.coef_), np.zeros(D)
    signs[:] = "positive" in options
    signs[[0, 2]] += np.array([-1, 1]) * ("signs" in options)
    assert (coef * signs >= 0).all()
    assert_allclose(z[0], 0, atol=1e-4)
    included = study.params.get("always_include", [])
    for j in included:  # one that is stopped at 0 must be pushed against it
        assert ((np.abs(z[1 + j]) < 1e-4) | ((coef[:, j] == 0) & (signs[j] * z[1 + j] > 0))).all()

    used, features = coef.any(axis=0), GROUPS if "groups" in options else np.arange(D)
    used[included] = False
    assert len(set(features[used])) <= study.params.get("max_features", D)
    if not signs.any():
        assert used[0]
        assert "groups" not in options or (used[1] and used[3] == used[4])


@crossed(
    1,
    [*POWERS, "huber", "two classes", "three classes", "cox"],
    ["weights", "offset", "groups", "folds"],
)
def test_with_every_column_included_the_fit_is_that_of_statsmodels(case, seed, monkeypatch):
    study = Study(case, seed, monkeypatch)
    X, y, offset, counts = study.X, study.y, study.offset, None
    if study.weights is not None and case.loss != "cox":  # repeated events would be ties
        counts = np.ceil(study.weights).astype(int)
        X, y, offset = (v if v is None else v.repeat(counts, axis=0) for v in (X, y, offset))
    model, design = (
        study.fit(data={"sample_weight": counts}, always_include=range(D)),
        sm.add_constant(X),
    )
    found = np.c_[model.intercept_, np.atleast_2d(model.coef_)]
    if case.loss == "three classes" and offset is not None:  # which statsmodels cannot take
        study.weights = counts
        return assert_allclose(study.z_scores(model), 0, atol=1e-4)
    if case.loss == "cox":
        found, expected = found[:, 1:], PHReg(y.time, X, y.event, offset=offset).fit().params
    elif case.loss == "three classes":
        found, expected = found[1:] - found[0], sm.MNLogit(y, design).fit(disp=0).params.T
    elif case.loss == "huber":
        errors = lambda w: design @ w - y + (0 if offset is None else offset)  # noqa: E731
        tight = {"xtol": 1e-14, "ftol": 1e-14, "gtol": 1e-14, "f_scale": model.epsilon_}
        expected = optimize.least_squares(errors, np.zeros(D + 1), loss="huber", **tight).x
    else:
        families = {"squared_error": sm.families.Gaussian(), "two classes": sm.families.Binomial()}
        families["poisson"] = sm.families.Poisson()
        family = families.get(case.loss) or sm.families.Tweedie(var_power=POWERS[case.loss])
        expected = sm.GLM(y, design, family, offset).fit(tol=1e-11).params
    assert_allclose(found, np.atleast_2d(expected), atol=2e-5)


@pytest.mark.parametrize("loss", [each for each in LOSSES if each != "cox"])
@pytest.mark.parametrize("route", ["rows", "rotated quadratic"])
def test_with_many_rows_the_fit_is_unpenalised_for_small_groups_too(loss, route, monkeypatch):
    study, rng = (
        Study(Case(loss, (), "array", route), 0, monkeypatch, 60_000),
        np.random.default_rng(1),
    )
    study.X[:, 5] = np.arange(60_000) < 400
    study.y = outcome(loss, study.X[:, :6] @ [0.6, 0.2, -0.4, 0.3, 0, -1.5], rng)
    assert np.abs(study.z_scores(study.fit())[[1, 2, 6]]).max() < 3  # untrained, they are 10 to 100


@crossed(2)
def test_routes_and_containers_agree(case, seed, monkeypatch):
    study = Study(case, seed, monkeypatch, 1200)
    model = study.fit()
    if not (case.container == "chunks" and {"list", "longest"} & set(case.options)):
        study.assert_near(model, study.fit("array"), 0.01)
    study.assert_near(model, study.fit("array", "rows"), 1)


@crossed(3, options=[name for name in OPTIONS if name != "weights"])
def test_counts_are_repeated_rows(case, seed, monkeypatch):
    study = Study(case, seed, monkeypatch)
    counts = np.random.default_rng(seed).integers(4, size=len(study.y))
    if case.loss == "cox":  # repeated events would be ties
        counts[study.y.event] = 1
    data = {"X": study.X, "y": study.y, "offset": study.offset}
    repeated = {name: v if v is None else v.repeat(counts, axis=0) for name, v in data.items()}
    study.assert_near(study.fit(data={"sample_weight": counts}), study.fit(data=repeated), 0.05)


@crossed(4, options=[name for name in OPTIONS if name not in ("offset", "one scale")])
def test_units_and_a_constant_in_the_offset_change_nothing(case, seed, monkeypatch):
    study = Study(case._replace(options=(*case.options, "offset")), seed, monkeypatch)
    units, weights = np.logspace(-6, 8, D), 1e6 if study.weights is None else 1e-6 * study.weights
    moved = study.fit(
        data={"X": study.X * units, "offset": study.offset + 25, "sample_weight": weights}
    )
    moved.coef_, moved.intercept_ = (
        moved.coef_ * units,
        moved.intercept_ + 25 * (case.loss != "cox"),
    )
    expected = study.fit()
    if case.loss == "three classes":  # where adding to every score changes nothing
        moved.intercept_ += expected.intercept_.mean() - moved.intercept_.mean()
    study.assert_near(moved, expected, 0.05)


@crossed(5, ["poisson", "tweedie", "gamma"], [name for name in OPTIONS if name != "offset"])
def test_an_amount_with_an_offset_is_a_rate_with_a_weight(case, seed, monkeypatch):
    study = Study(case._replace(options=(*case.options, "offset")), seed, monkeypatch)
    exposure = np.exp(study.offset)
    weights = exposure ** (2 - POWERS[case.loss]) * (1 if study.weights is None else study.weights)
    rate = study.fit(data={"y": study.y / exposure, "offset": None, "sample_weight": weights})
    study.assert_near(rate, study.fit(), 0.01)


@crossed(
    6,
    [each for each in LOSSES if each != "three classes"],
    [name for name in OPTIONS if name != "offset"],
)
def test_an_offset_column_is_an_offset(case, seed, monkeypatch):
    study = Study(case._replace(options=(*case.options, "offset")), seed, monkeypatch)
    groups = {"feature_groups": [*GROUPS, 9]} if "groups" in case.options else {}
    data, expected = {"X": np.c_[study.X, study.offset], "offset": None}, study.fit()
    model = study.fit(data=data, offset_column=-1, **groups)
    assert (model.coef_[..., -1] == 1).all() and not model.feature_importances_[-1]
    assert model.selected_features_.tolist() == expected.selected_features_.tolist()
    assert_allclose(model.coef_[..., :-1], expected.coef_, atol=1e-6)


@crossed(
    7,
    [*POWERS, "two classes", "three classes"],
    ["weights", "list", "groups", "positive", "one scale"],
)
def test_the_reported_errors_are_true(case, seed, monkeypatch):
    study = Study(case, seed, monkeypatch, 3000)
    y, weights = study.y, np.ones(3000) if study.weights is None else study.weights
    splits, untrained = list(KFold(3).split(y)), []
    for train, test in splits:
        if "classes" in case.loss:
            chances = np.bincount(y[train], weights[train]) / weights[train].sum()
            untrained.append(log_loss(y[test], [chances] * len(test), sample_weight=weights[test]))
        else:
            means = np.full(len(test), np.average(y[train], weights=weights[train]))
            options = {"sample_weight": weights[test], "power": POWERS[case.loss]}
            untrained.append(mean_tweedie_deviance(y[test], means, **options))
    model, by_rows = study.fit(cv=splits), study.fit("array", "rows", cv=splits)
    for errors in [*model.cv_errors_, *[model.list_errors_] * ("list" in case.options)]:
        assert_allclose(errors[0], untrained, rtol=1e-3)
    least = [min(errors.mean(axis=1).min() for errors in m.cv_errors_) for m in (model, by_rows)]
    assert least[0] == pytest.approx(least[1], rel=0.01)


def table_of_counts(loss, levels, n, seed):
    """Categories and a coarse y, as the distinct rows and their counts."""
    rng = np.random.default_rng(seed)
    X = np.hstack([np.eye(k)[rng.integers(k, size=n)] for k in levels])
    y = outcome(loss, X[:, 0] - 0.5 * X[:, -1], rng)
    fields = np.c_[y.event, np.ceil(2 * y.time)] if loss == "cox" else y.round()
    cells, counts = np.unique(np.c_[X, fields], axis=0, return_counts=True)
    X, y = np.split(cells, [X.shape[1]], axis=1)
    return X, np.rec.fromarrays(y.T, names="event,time") if loss == "cox" else y[:, 0], counts


@pytest.mark.parametrize(
    "loss", ["squared_error", "poisson", "two classes", "three classes", "cox"]
)
@pytest.mark.parametrize("levels", [[2], [6], [4, 2, 2], [3, 3, 4, 5]], ids=str)
@pytest.mark.parametrize("params", [{}, {"selection": "sparse"}], ids=str)
def test_a_table_of_counts_is_the_rows_that_it_counts(loss, levels, params):
    X, y, counts = table_of_counts(loss, levels, 2000, len(levels))
    expected = estimator(loss, **params).fit(X.repeat(counts, axis=0), y.repeat(counts))
    for factor in (1, 1e6, 1 / counts.sum()):
        model = estimator(loss, **params).fit(X, y, factor * counts)
        assert_allclose(model.coef_, expected.coef_, atol=0.03)
    assert np.ptp(model.coef_) > 0.5


@pytest.mark.parametrize("loss", ["squared_error", "poisson", "two classes", "cox"])
@pytest.mark.parametrize("shape", [(300, 30), (300, 4), (1000, 10)], ids=str)
@pytest.mark.parametrize("coarse", [False, True])
def test_survey_weights_on_noise_are_not_more_rows(loss, shape, coarse):
    rng, n_lists = np.random.default_rng(0), 0
    for _ in range(12):
        X, y = rng.normal(size=shape), outcome(loss, np.zeros(shape[0]), rng)
        weights = np.ceil(rng.lognormal(6, 0.8, shape[0]))
        model = estimator(loss, selection="sparse").fit(X > 0 if coarse else X, y, weights)
        n_lists += bool(len(model.selected_features_))
    assert n_lists <= 4


@pytest.mark.parametrize("n_batches", [33, 60, 400])
@pytest.mark.parametrize("trials", [6, 200])
@pytest.mark.parametrize("cv", [None, KFold(4)])
def test_successes_and_failures_in_batches_are_counts(n_batches, trials, cv):
    rng, dose = np.random.default_rng(0), np.arange(n_batches) % 4
    successes = rng.binomial(trials, special.expit(0.8 * dose - 1.2))
    X, y = np.tile(dose, 2)[:, None], np.arange(2 * n_batches) < n_batches
    counts = np.r_[successes, trials - successes]
    expected = sm.GLM(y, sm.add_constant(X), sm.families.Binomial(), freq_weights=counts).fit()
    model = SpindlyClassifierCV(selection="sparse", cv=cv).fit(X, y, counts)
    assert model.coef_.item() == pytest.approx(expected.params[1], abs=expected.bse[1])


@pytest.mark.parametrize("loss", ["squared_error", "huber", "two classes", "cox"])
@pytest.mark.parametrize(
    ("n", "far"), [(300, "cell"), (5000, "cell"), (70_000, "cell"), (70_000, "tail")]
)
def test_a_column_with_far_values_that_follow_the_model(loss, n, far):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, D))
    X[0, 0] = 1e4
    X[:, 0] = X[:, 0] if far == "cell" else np.exp(3 * rng.normal(size=n))
    scores = X[:, :2] @ [1, -1]
    y = scores + rng.normal(size=n) if loss in ("squared_error", "huber") else None
    if loss == "cox":
        y = np.rec.fromarrays(
            [np.ones(n), np.argsort(np.argsort(-scores - rng.gumbel(size=n)))], names="event,time"
        )
    y = scores > rng.logistic(size=n) if y is None else y
    assert_allclose(np.ravel(estimator(loss).fit(X, y).coef_)[:2], [1, -1], atol=0.03 + 6 / n**0.5)


@pytest.mark.parametrize("loss", ["squared_error", "poisson", "two classes"])
def test_a_signal_beside_an_included_column_that_is_nearly_the_same(loss):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, D))
    y, X[:, 1] = outcome(loss, X[:, 1:3] @ [0.5, 0.4], rng), X[:, 0] + X[:, 1] / 100
    assert np.ravel(estimator(loss, always_include=[0]).fit(X, y).coef_)[1] == pytest.approx(
        50, abs=12
    )


@pytest.mark.parametrize("seed", range(4))
def test_hubers_threshold_is_not_that_of_one_heavy_row(seed):
    rng, weights = np.random.default_rng(seed), np.r_[1e4, np.ones(499)]
    X = rng.normal(size=(500, 4))
    model = estimator("huber").fit(X, 2 * X[:, 0] + rng.normal(size=500) / weights**0.5, weights)
    assert model.coef_[0] == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("loss", LOSSES[:-1])
@pytest.mark.parametrize("params", [{"fit_intercept": False}, {"offset_column": 0}], ids=str)
def test_no_feature_at_all(loss, params):
    y = outcome(loss, np.zeros(50), np.random.default_rng(0))
    if loss != "three classes" or "offset_column" not in params:
        model = estimator(loss, **params).fit(sparse.csr_array((50, 1)), y)
        assert not len(model.selected_features_)
        assert np.isfinite(model.predict(np.zeros((1, 1)))).all()


@pytest.mark.parametrize("oversampled", [1, 5])
def test_a_large_survey_with_a_rare_answer_is_no_table_of_counts(oversampled):
    rng, n_lists = np.random.default_rng(0), 0
    for _ in range(20):
        X, y = rng.random((2000, 6)) < np.linspace(0.05, 0.5, 6), rng.random(2000) < 0.18
        weights = np.ceil(rng.lognormal(7, 0.7, 2000) / np.where(y, oversampled, 1))
        n_lists += SpindlyClassifierCV(selection="sparse").fit(X, y, weights).coef_.any()
    assert n_lists <= 4


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_flag_with_a_huge_rate_on_tall_counts(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(70_000, D))
    X[:, 1] = rng.random(70_000) < 0.002
    model = estimator("poisson").fit(X, rng.poisson(np.exp(0.3 * X[:, 0] + 8 * X[:, 1] - 3)))
    assert_allclose([model.intercept_, *model.coef_[:2]], [-3, 0.3, 8], atol=0.08)


@pytest.mark.parametrize("loss", ["cox", "two classes", "poisson"])
def test_one_clear_effect_is_hardly_shrunk(loss):
    rng, ratios = np.random.default_rng(0), []
    for _ in range(10):
        X = rng.normal(size=(200, 1))
        y = outcome(loss, X[:, 0], rng)
        ratios.append(
            estimator(loss).fit(X, y).coef_ / estimator(loss, always_include=0).fit(X, y).coef_
        )
    assert np.mean(ratios) > 0.85


def test_huber_on_mostly_zeros_does_not_follow_the_size_of_the_errors():
    rng = np.random.default_rng(0)
    X, wrong = rng.normal(size=(2000, 3)), np.arange(2000) % 50 == 0
    y = rng.poisson(np.exp(X[:, 0] - 1.5))
    small, large = (estimator("huber").fit(X, np.where(wrong, size, y)) for size in (99, 1e12))
    assert_allclose(small.coef_, large.coef_, atol=1e-3)
    assert small.coef_[0] > 0.1


def test_precisions_find_what_the_precise_rows_show():
    rng, n_found = np.random.default_rng(0), 0
    for _ in range(10):
        X, noise = rng.normal(size=(400, 30)), rng.lognormal(0, 1, 400)
        y = X[:, :3] @ [5, 0.15, 0.15] + noise * rng.normal(size=400)
        listed = SpindlyRegressorCV(selection="sparse").fit(X, y, noise**-2).selected_features_
        n_found += set(listed) >= {0, 1, 2}
    assert n_found >= 7


@pytest.mark.parametrize(
    "loss", ["squared_error", "huber", "poisson", "gamma", "two classes", "cox"]
)
@pytest.mark.parametrize("factor", [30, -30, 1e4, -1e4])
def test_an_outsized_row_is_fitted_like_any_other(loss, factor, monkeypatch):
    study = Study(Case(loss, (), "array", "rows"), 0, monkeypatch, 2000)
    study.X[7] *= factor
    params = {"epsilon": 1.5} if loss == "huber" else {}
    model, best = study.fit(**params), study.fit(always_include=range(D), **params)
    ordinary = np.delete(study.X, 7, axis=0)
    gap = np.var(ordinary @ np.ravel(model.coef_ - best.coef_))
    assert gap < 2 * D / 2000 / (0.2 if "classes" in loss else 1)  # over the curvature


def test_a_row_beside_which_rounding_would_lose_the_others_is_refused():
    X = np.random.default_rng(0).normal(size=(100, 3))
    X[7] = 999_999_999
    with pytest.raises(ValueError, match=r"999999999.*missing"):
        SpindlyRegressorCV().fit(X, X[::-1, 0])


def test_an_offset_column_needs_no_routing():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 4)), columns=["a", "log years", "b", "c"])
    y, model = (
        rng.poisson(np.exp(X["a"] / 2 + X["log years"])),
        SpindlyRegressorCV(loss="poisson", offset_column="log years"),
    )
    truth = d2_tweedie_score(y, np.exp(X["a"] / 2 + X["log years"]), power=1)
    assert d2_tweedie_score(y, cross_val_predict(model, X, y), power=1) > truth - 0.01
    assert cross_val_score(model, X, y).mean() == pytest.approx(truth, abs=0.05)
    search = GridSearchCV(model, {"max_features": [0, 1]}, scoring="neg_mean_poisson_deviance")
    assert search.fit(X, y).best_estimator_.selected_features_.tolist() == ["a"]
    assert model.fit(X, y).score(X, y) == pytest.approx(
        d2_tweedie_score(y, model.predict(X), power=1)
    )
    assert_allclose(model.fit(X, y, offset=2.0).predict(X, 2.0).sum(), y.sum())


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
@pytest.mark.parametrize("standardize", [True, False])
def test_a_start_and_a_time_mean_the_same_in_the_path(loss, standardize):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 20)) * np.geomspace(100, 1000, 20)
    y = 50 * outcome(loss, X[:, 0] / 200 + X[:, 19] / 2000, rng)
    model = SpindlyRegressorCV(loss=loss, standardize=standardize).fit(X, y)
    options = {"loss": loss, "standardize": standardize, "init_scale": model.init_scale_}
    coefs, at = (
        spindly_path(X, y, times=model.path_times_, **options)[1],
        model.path_times_ == model.time_,
    )
    assert np.var(X @ (coefs - model.coef_path_)[:, at]) < 0.05 * np.var(X @ model.coef_)
    assert np.var(X @ coefs[:, 1]) < 0.5 * np.var(X @ model.coef_)


@pytest.mark.parametrize("shape", [(300, 2000), (700, 1500), (2600, 2800), (5000, 600)], ids=str)
def test_smooth_spectra_reach_the_accuracy_of_ridge(shape):
    (n, d), rng = shape, np.random.default_rng(0)
    peaks = np.exp(-(((np.linspace(0, 1, d) - rng.random((25, 1))) / 0.06) ** 2))
    amounts = rng.normal(size=(n + 500, 25))
    X = amounts @ peaks + 1e-3 * rng.normal(size=(n + 500, d))
    y = amounts[:, :10].sum(axis=1) + 0.05 * rng.normal(size=n + 500)
    gram, products = X[:n].T @ X[:n], X[:n].T @ y[:n]
    ridges = [np.linalg.solve(gram + alpha * np.eye(d), products) for alpha in (1e-3, 1e-2, 1e-1)]
    ours = SpindlyRegressorCV(init_scales=[1e6]).fit(X[:n], y[:n]).predict(X[n:])
    assert np.var(ours - y[n:]) < 1.3 * min(np.var(X[n:] @ w - y[n:]) for w in ridges)


@pytest.mark.parametrize(
    ("loss", "params", "words"),
    [
        ("poisson", {"power": 1.2}, "power"),
        ("squared_error", {"epsilon": 1.0}, "epsilon"),
        ("poisson", {"positive": True, "monotonic_cst": {0: -1}}, "positive.*monotonic_cst"),
        ("poisson", {"monotonic_cst": [1, 0]}, "monotonic_cst"),
        ("poisson", {"monotonic_cst": {"age": 1}}, "monotonic_cst.*age"),
        ("poisson", {"offset_column": 0, "always_include": [0]}, "offset_column"),
        ("poisson", {"always_include": [0, 1, 0, 0, 1, 0, 0, 0]}, "mask"),
        ("three classes", {"monotonic_cst": {0: 1}}, "monotonic_cst"),
        ("three classes", {"offset_column": 0}, "offset_column"),
    ],
)
def test_options_that_do_not_combine_are_refused_by_name(loss, params, words, monkeypatch):
    with pytest.raises(ValueError, match=words):
        Study(Case(loss, (), "array", "rows"), 0, monkeypatch).fit(**params)


@pytest.mark.parametrize("loss", ["poisson", "tweedie"])
def test_an_included_skewed_column_leaves_the_others_their_effects(loss):
    rng = np.random.default_rng(0)
    for _ in range(12):
        X = rng.normal(size=(1000, D))
        X[:, 1] = rng.lognormal(0, 2, 1000)
        y = rng.poisson(np.exp(0.5 * X[:, 0] + 0.4 * np.log(X[:, 1])))
        assert estimator(loss, always_include=[1]).fit(X, y).coef_[0] > 0.3


def test_totals_of_survey_weights_need_no_rounding():
    X, y, totals = [[0], [0], [1], [1]], [0, 1, 0, 1], np.sqrt([8e7, 3e7, 5e6, 7e3])
    given, whole = (estimator("two classes").fit(X, y, each) for each in (totals, totals.round()))
    assert_allclose(given.predict_proba(X), whole.predict_proba(X), atol=1e-3)


def test_positive_binds_an_included_column_of_three_classes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, D))
    y = np.digitize(X[:, 0] + rng.normal(size=300), [-1, 1])
    coef = estimator("three classes", positive=True, always_include=[0]).fit(X, y).coef_
    assert coef.min() >= 0
    assert coef[2, 0] > coef[1, 0] > coef[0, 0]
