"""Awkward inputs under each loss but squared error, with and without groups."""

import numpy as np
import pandas as pd
import pytest
from estimators import snapshot
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone

from sklearn_spindly import SpindlyCoxCV, SpindlyRegressorCV
from sklearn_spindly.plot import CVErrorDisplay, PathDisplay

pytestmark = pytest.mark.filterwarnings("error")
EFFECTS = np.array([0.4, -0.8, 0.2, 0.6])


def in_pairs(name):
    return int(name[1:]) // 2


class Study:
    """Four effects, and an outcome for which this loss is right."""

    def __init__(self, loss, params):
        rng = np.random.default_rng(0)
        self.loss, self.X = loss, rng.standard_normal((400, 4))
        self.truth = self.X @ EFFECTS
        means, waits = np.exp(self.truth + 2), rng.exponential(np.exp(-self.truth))
        self.y = {
            "huber": self.truth + 0.2 * rng.standard_t(3, 400),
            "poisson": rng.poisson(means).astype(float),
            "gamma": rng.gamma(10, means / 10),
            "tweedie": rng.gamma(rng.poisson(2 * np.sqrt(means)), np.sqrt(means) / 2),
            "cox": np.rec.fromarrays([waits < 3, waits.clip(max=3)], names="event,time"),
        }[loss]
        self.model = (
            SpindlyCoxCV(**params) if loss == "cox" else SpindlyRegressorCV(loss=loss, **params)
        )

    def fit(self, X, y=None, **arguments):
        return clone(self.model).fit(X, self.y if y is None else y, **arguments)

    def assert_finds_the_effects(self, model, X):
        scores = X @ model.coef_
        assert np.var(scores - self.truth) < 0.04 * np.var(self.truth)


@pytest.fixture(
    params=[{}, {"feature_groups": in_pairs, "always_include": [0]}], ids=["plain", "grouped"]
)
def params(request):
    return request.param


@pytest.fixture(params=["huber", "poisson", "gamma", "tweedie", "cox"])
def study(request, params):
    return Study(request.param, params)


def test_units_and_origins_of_the_columns(study):
    X = study.X * [1e-6, 1, 1e4, 1e9] + [0, 2000, 1.7e9, 0]
    study.assert_finds_the_effects(model := study.fit(X), X)
    assert_allclose(model.predict(X), study.fit(study.X).predict(study.X), rtol=1e-3, atol=1e-3)


def test_constant_duplicate_and_zero_columns(study):
    X = np.c_[study.X, np.full(400, 0.1), study.X[:, :2], np.zeros(400)]
    study.assert_finds_the_effects(study.fit(X), X)


@pytest.mark.parametrize("n", [1, 2, 3, 7])
def test_very_few_rows(study, n):
    assert np.isfinite(study.fit(study.X[:n], study.y[:n]).predict(study.X[:n])).all()


def test_a_constant_target(study):
    y = study.y[:1].repeat(400)
    predictions = study.fit(study.X, y).predict(study.X)
    assert_allclose(predictions, 0 if study.loss == "cox" else y, rtol=1e-6, atol=0.05)


@pytest.mark.parametrize("factor", [1e4, -1e4])
def test_one_wild_cell_costs_no_other_column(study, factor):
    X = study.X.copy()
    X[7, 1] *= factor
    others = study.fit(study.X * [1, 0, 1, 1]).coef_
    assert_allclose(study.fit(X).coef_[[0, 3]], others[[0, 3]], atol=0.1)


def test_a_nearly_constant_column_gets_no_enormous_weight(study):
    X = np.c_[study.X, np.arange(400) == 3]
    assert abs(study.fit(X).coef_[4]) < 2


@pytest.mark.parametrize(
    "form", [sparse.csc_array, np.asfortranarray, np.float32, np.ndarray.tolist]
)
def test_containers(study, form):
    X = np.round(study.X * 64) / 64
    assert_allclose(study.fit(form(X)).coef_, study.fit(X).coef_, atol=1e-6)


def test_weights(study):
    weights = np.random.default_rng(1).uniform(0.5, 2, 400)
    expected = study.fit(study.X, sample_weight=weights).coef_
    X, y = np.vstack([study.X, np.full((50, 4), 1e6)]), np.concatenate([study.y, study.y[:50]])
    with_ghosts = study.fit(X, y, sample_weight=np.r_[1e6 * weights, np.zeros(50)])
    assert_allclose(with_ghosts.coef_, expected, atol=1e-6)
    weights[5] = 1e6
    assert np.abs(study.fit(study.X, sample_weight=weights).coef_).max() < 20


def test_copies_of_rows_teach_nothing_about_noise(study):
    X = np.random.default_rng(2).standard_normal((40, 300))
    model = study.model.set_params(selection="sparse", always_include=None)
    assert len(model.fit(X.repeat(3, axis=0), study.y[:40].repeat(3)).selected_features_) <= 1


def test_a_signal_in_the_difference_of_two_columns(study):
    X = study.X.copy()
    X[:, 1] += 1e3 * X[:, 2]
    study.assert_finds_the_effects(study.fit(X), X)


def test_threads_and_failures_change_nothing(study):
    model = study.fit(study.X)
    assert np.array_equal(
        clone(model).set_params(n_jobs=2).fit(study.X, study.y).coef_, model.coef_
    )
    before = snapshot(model)
    with pytest.raises(ValueError, match="X contains NaN"):
        model.fit(pd.DataFrame(study.X).mask(study.X > 3).add_prefix("x"), study.y)
    assert snapshot(model) == before


def test_the_displays(study):
    model = study.fit(study.X)
    assert len(PathDisplay.from_estimator(model).lines_) == 4
    assert np.isfinite(CVErrorDisplay.from_estimator(model).lines_[0].get_ydata()).all()
