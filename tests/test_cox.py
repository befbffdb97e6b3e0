"""Survival times, against statsmodels and against counting pairs."""

import pickle
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from estimators import assert_same_model, snapshot
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_val_score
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


def test_survival_curves_follow_efrons_rule():
    (X, y), strata = study(), np.arange(200) % 2
    model = SpindlyCoxCV().fit(X, y, strata=strata)
    risks, curves = np.exp(model.predict(X)), model.predict_survival_function(X[:2], strata=[0, 1])
    for stratum, curve in enumerate(curves):
        own = strata == stratum
        times = y["time"][own & y["event"] & (y["time"] <= 10.5)]
        gone = times.groupby(times).transform(lambda tied: np.arange(len(tied)) / len(tied))
        hazard = sum(
            1 / (risks * own @ ((y["time"] >= time) - share * (y["event"] & (y["time"] == time))))
            for time, share in zip(times, gone, strict=True)
        )
        assert_allclose(curve([-1, 10.5]), [1, np.exp(-hazard * risks[stratum])])
    hazards = model.predict_cumulative_hazard_function(X[:2], return_array=True, strata=[0, 1])
    assert_allclose(np.exp(-hazards), [curve.y for curve in curves])
    for bad in (None, [0, 2]):
        with pytest.raises(ValueError, match="strata"):
            model.predict_survival_function(X[:2], strata=bad)


def late_study(seed=0, n=300):
    """With entry times, strata, ties, weights and an offset."""
    X, y = study(n, seed=seed)
    rng = np.random.default_rng(seed + 1)
    y = y.assign(time=y["time"] + 1, entry=rng.integers(y["time"] + 1) * (rng.random(n) < 0.7))
    return (
        X,
        y,
        {
            "sample_weight": rng.uniform(0.5, 2, n),
            "offset": rng.normal(size=n) / 2,
            "strata": rng.choice(list("abc"), n),
        },
    )


def moments(y, strata):
    """The time, the rows that die and the rows at risk, for each stratum and time of an event."""
    time, event, entry = (y[name].to_numpy() for name in ("time", "event", "entry"))
    for label, t in sorted(set(zip(strata[event], time[event], strict=True))):
        own = strata == label
        yield label, t, own & event & (time == t), own & (entry < t) & (time >= t)


@pytest.mark.parametrize("seed", range(3))
def test_coefficients_and_curves_with_everything_at_once(seed):
    X, y, rows = late_study(seed)
    model = SpindlyCoxCV(always_include=range(4)).fit(X, y, **rows)
    weights, offset, strata = rows.values()
    risks, gradient, hazard = weights * np.exp(X @ model.coef_ + offset), np.zeros(4), 0
    for label, time, dying, at_risk in moments(y, strata):
        gradient += weights[dying] @ X[dying]
        for gone in np.arange(dying.sum()) / dying.sum():
            left = risks * (at_risk - gone * dying)
            gradient -= weights[dying].mean() * left @ X / left.sum()
            hazard += (label == strata[0] and time <= 9) * weights[dying].mean() / left.sum()
    assert_allclose(gradient, 0, atol=1e-4)
    expected = 1 - np.exp(-hazard * risks[0] / weights[0])
    assert_allclose(model.predict_risk(X[:1], 9.5, offset[:1], strata[:1]), expected, rtol=1e-6)

    # statsmodels takes no weights, and counts a row as at risk at its time of entry.
    peer = PHReg(y["time"], X, y["event"], y["entry"] + 0.5, strata, offset, "efron").fit()
    assert_allclose(model.fit(X, y, None, offset, strata).coef_, peer.params, atol=1e-6)


def test_the_score_compares_only_rows_that_are_at_risk_together():
    X, y, rows = late_study()
    model, weights = SpindlyCoxCV().fit(X.round(), y, **rows), rows["sample_weight"]
    risk, right, total = model.predict(X.round(), rows["offset"]), 0, 0
    for _, _, dying, at_risk in moments(y, rows["strata"]):
        pairs = np.outer(weights * dying, weights * (at_risk & ~dying))
        right, total = (
            right + np.sum(pairs * (np.sign(risk[:, None] - risk) + 1) / 2),
            total + pairs.sum(),
        )
    assert model.score(X.round(), y, **rows) == pytest.approx(right / total)
    with pytest.raises(ValueError, match="strata_column"):
        model.score(X, y, offset=rows["offset"])


def test_cutting_a_row_into_spells_changes_nothing():
    X, y = study()
    y = y.assign(time=y["time"] + 2, entry=0)
    cut = y["time"] // 2
    spells = pd.concat([y.assign(time=cut, event=False), y.assign(entry=cut)])
    model = SpindlyCoxCV(always_include=range(4))
    assert_allclose(clone(model).fit(np.r_[X, X], spells).coef_, model.fit(X, y).coef_, atol=1e-6)


@pytest.mark.parametrize("entry", [False, True])
def test_a_first_death_at_an_extreme_risk_changes_nothing(entry):
    X, y, _ = late_study()
    y = y.assign(time=y["time"] + 1, entry=(y["entry"] + 1) * entry)
    expected = SpindlyCoxCV(always_include=range(4)).fit(X[1:], y[1:])
    X[0, 0], y.loc[0] = 9999, [0.5, True, 0]
    model = clone(expected).fit(X, y)
    assert_allclose(model.coef_, expected.coef_, atol=1e-4)
    assert_allclose(model.predict_risk(X[1:], 9), expected.predict_risk(X[1:], 9), atol=1e-4)


@pytest.mark.parametrize(
    "form", [pd.DataFrame, pl.from_pandas, pa.table, partial(dd.from_pandas, npartitions=2)]
)
def test_a_strata_column_of_text(form):
    X, y, rows = late_study()
    table = pd.DataFrame(X).add_prefix("x").assign(site=rows["strata"])
    expected, y = SpindlyCoxCV().fit(X, y, strata=rows["strata"]), y.to_records(index=False)
    model = SpindlyCoxCV(strata_column="site").fit(form(table), y)
    assert_allclose(model.coef_, [*expected.coef_, 0], atol=1e-7)
    assert_allclose(np.asarray(model.predict(form(table))), expected.predict(X), atol=1e-6)
    assert model.score(form(table), y) == expected.score(X, y, strata=rows["strata"])
    risks = expected.predict_risk(X, [3, 9], strata=rows["strata"])
    assert_allclose(model.predict_risk(form(table), [3, 9]), risks, atol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_shifts_within_strata_change_nothing(form):
    (X, y), pairs = study(600, 20), np.arange(600) // 2
    shifts = 1e3 * np.random.default_rng(1).normal(size=(300, 20))[pairs]
    model = SpindlyCoxCV(strata_column=-1)
    plain = clone(model).fit(np.c_[X, 0 * pairs, pairs], y)
    assert_allclose(
        model.fit(form(np.c_[X + shifts, pairs / 3, pairs]), y).coef_, plain.coef_, atol=1e-5
    )
    assert model.coef_[0] > 0.3
    assert len(pickle.dumps(model)) < 100 * 600


def test_times_that_differ_by_rounding_are_ties():
    X, y = study()
    born = np.random.default_rng(1).uniform(20, 80, 200)
    years = (born + (y["time"] + 1) / 12) - born
    assert years.nunique() > y["time"].nunique()
    assert_same_model(SpindlyCoxCV().fit(X, y.assign(time=years)), SpindlyCoxCV().fit(X, y))


def test_time_stamps_that_are_close_together_stay_apart():
    X, y = study()
    stamps = y.assign(time=1.7e9 + y["time"] / 100)
    assert_same_model(SpindlyCoxCV().fit(X, stamps), SpindlyCoxCV().fit(X, y))


def test_risks_are_true_when_times_are_whole_periods():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=20_000)
    y = pd.DataFrame({"time": np.ceil(rng.exponential(np.exp(-x) / 0.3)), "event": True})
    risks = SpindlyCoxCV().fit(x[:, None], y).predict_risk([[0], [1]], 1)
    assert_allclose(risks, -np.expm1(-0.3 * np.exp([0, 1])), atol=0.015)


@pytest.mark.parametrize("drift", [10, 100])
def test_a_column_that_drifts_with_time_keeps_its_effect(drift):
    X, y = study(400, 20)
    subjects, starts = np.nonzero(y[["time"]].to_numpy() + 0.5 > 3 * np.arange(10))
    X, y, starts = X[subjects], y.iloc[subjects], 3 * starts
    ends = np.minimum(y["time"] + 0.5, starts + 3)
    y = pd.DataFrame({"entry": starts, "time": ends, "event": y["event"] & (ends > y["time"])})
    model = SpindlyCoxCV(cv=GroupKFold())
    expected = clone(model).fit(X, y, groups=subjects).coef_
    X[:, 0] += drift * starts / 3
    assert_allclose(model.fit(X, y, groups=subjects).coef_, expected, atol=0.06)


def test_risks_at_missing_and_late_times():
    X, y = study()
    model, last = SpindlyCoxCV().fit(X, y), y["time"].max()
    [curve], risks = (
        model.predict_survival_function(X[:1]),
        model.predict_risk(X[:1], [np.nan, 5, last]),
    )
    assert_allclose(risks[0], 1 - curve([np.nan, 5, last]))
    assert np.isnan(risks[0, 0]) and curve.domain == (0, last)
    for call in (curve, partial(model.predict_risk, X)):
        with pytest.raises(ValueError, match="follow-up"):
            call(last + 1)


def test_one_event_teaches_nothing():
    X, y = study()
    assert not SpindlyCoxCV().fit(X, y.assign(event=y["time"].index == 3)).coef_.any()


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
        (lambda y: y.assign(start=0), "also has .'start'"),
        (lambda y: y.assign(entry=y["time"]), "entry must come before"),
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
