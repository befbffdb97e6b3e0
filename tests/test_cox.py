"""Survival times, against statsmodels and against counting pairs."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from estimators import assert_same_model, snapshot
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.utils import estimator_checks
from statsmodels.duration.hazard_regression import PHReg

from sklearn_spindly import SpindlyCoxCV, spindly_path
from sklearn_spindly.plot import CVErrorDisplay, PathDisplay

pytestmark = pytest.mark.filterwarnings("error")


def study(n=200, d=4, seed=0):
    """Whole months, so there are ties and times of zero."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    event, censoring = rng.exponential(12 * np.exp(X[:, 1] - X[:, 0])), rng.exponential(25, n)
    return X, pd.DataFrame({"time": np.minimum(event, censoring) // 1, "event": event < censoring})


def test_with_every_column_included_the_fit_is_efrons():
    (X, y), strata = study(), np.array(list("ab") * 100)
    offset = np.sin(np.arange(200))
    expected = PHReg(y["time"], X, y["event"], strata=strata, offset=offset, ties="efron").fit()
    model = SpindlyCoxCV(always_include=range(4)).fit(X, y, offset=offset, strata=strata)
    assert_allclose(model.coef_, expected.params, rtol=1e-5, atol=1e-7)  # two are about 0
    _, coefs, _ = spindly_path(X, y, loss="cox", offset=offset, strata=strata)
    assert_allclose(coefs[:, -1], expected.params, atol=0.03)


def test_a_weight_repeats_a_row_that_is_censored_or_drops_any():
    X, y = study()
    weights = np.where(y["event"], np.arange(200) % 5 > 0, 1 + np.arange(200) % 3)
    rows, model = np.repeat(np.arange(200), weights), SpindlyCoxCV(always_include=range(4))
    assert_same_model(clone(model).fit(X, y, weights), model.fit(X[rows], y.iloc[rows]), 1e-5)


def test_a_few_effects_among_many_columns():
    X, y = study(1200, 1000)
    model = SpindlyCoxCV().fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.76
    for display in (CVErrorDisplay, PathDisplay):
        display.from_estimator(model).figure_.canvas.draw()


def test_the_short_list_has_the_effects_and_seldom_more():
    model = SpindlyCoxCV(selection="sparse")
    lists = [set(model.fit(*study(200, 1000, seed)).selected_features_) for seed in range(20)]
    assert all(each >= {0, 1} for each in lists)
    assert lists.count({0, 1}) >= 15


def test_containers_and_units_do_not_matter():
    X, y = study(d=30)
    plain, units = SpindlyCoxCV().fit(X, y), 10 ** np.linspace(-6, 6, 30)
    records = np.rec.fromarrays([y["event"], 86400 * y["time"]], names="dead,seconds")
    assert_same_model(SpindlyCoxCV().fit(sparse.csr_array(X), records), plain, 1e-6)
    moved = SpindlyCoxCV().fit((X + 2000) * units, pl.DataFrame(y.to_dict("list")))
    assert_allclose(moved.predict((X + 2000) * units), plain.predict(X), atol=1e-5)


def test_the_score_counts_pairs():
    X, y = study()
    X, weights = X.round(), np.linspace(1, 2, 200)
    model = SpindlyCoxCV().fit(X, y)
    risk, time, event = model.predict(X), y["time"].to_numpy(), y["event"].to_numpy()
    pairs = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    right = (np.sign(risk[:, None] - risk) + 1) / 2
    expected = np.average(right, weights=pairs * np.outer(weights, weights))
    assert model.score(X, y, weights) == pytest.approx(expected)
    assert cross_val_score(SpindlyCoxCV(), X, y, error_score="raise").mean() > 0.7


def test_survival_curves_are_breslows():
    (X, y), strata = study(), np.arange(200) % 2
    model = SpindlyCoxCV().fit(X, y, strata=strata)
    risks, curves = np.exp(model.predict(X)), model.predict_survival_function(X[:2], strata=[0, 1])
    for stratum, curve in enumerate(curves):
        own = strata == stratum
        times = y["time"][own & y["event"] & (y["time"] <= 10.5)]
        hazard = sum(1 / risks[own & (y["time"] >= time)].sum() for time in times)
        assert_allclose(curve([-1, 10.5]), [1, np.exp(-hazard * risks[stratum])])
    hazards = model.predict_cumulative_hazard_function(X[:2], return_array=True, strata=[0, 1])
    assert_allclose(np.exp(-hazards), [curve.y for curve in curves])
    for bad in (None, [0, 2]):
        with pytest.raises(ValueError, match="strata"):
            model.predict_survival_function(X[:2], strata=bad)


@pytest.mark.parametrize("n_events", [1, 2, 200])
def test_any_number_of_events(n_events):
    X, y = study()
    assert np.isfinite(SpindlyCoxCV().fit(X, y.assign(event=np.arange(200) < n_events)).coef_).all()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda y: y.assign(time=y["time"] - 1), "time must not be negative"),
        (lambda y: y.assign(time=np.nan), "time contains NaN"),
        (lambda y: y.assign(event=False), "no events"),
        (lambda y: y.assign(event=y["event"] + 1), "event must be"),
        (lambda y: y.to_numpy(float), "plain array"),
        (lambda y: y[:5], "inconsistent"),
    ],
)
def test_bad_y_is_named_and_changes_nothing(spoil, words):
    X, y = study()
    model = SpindlyCoxCV().fit(X, y)
    before = snapshot(model)
    with pytest.raises(ValueError, match=words):
        model.fit(X[:, :2], spoil(y))
    assert snapshot(model) == before


@pytest.mark.parametrize(
    "name",
    [
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "get_params_invariance",
        "set_params",
        "estimators_unfitted",
    ],
)
def test_the_checks_of_scikit_learn_that_need_no_y(name):
    getattr(estimator_checks, f"check_{name}")("SpindlyCoxCV", SpindlyCoxCV())
