"""Awkward values, for every estimator under default settings."""

import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from estimators import (
    ALL,
    ONLINE,
    ONLINE_REGRESSORS,
    REGRESSORS,
    ROTATION_INVARIANT,
    WEIGHTS,
    assert_fits,
    data,
    feed,
    make,
    over,
    scores,
)
from numpy.testing import assert_allclose

from sklearn_spindly import GDLinearNeuron, SpindlyRegressor

pytestmark = pytest.mark.filterwarnings("error")


@over(ALL)
@pytest.mark.parametrize("factor", [1e-6, 1e9])
def test_units_of_x(kind, factor):
    X, y = data(kind, noise=0.2)
    plain = make(kind).fit(X, y).score(X, y)
    assert make(kind).fit(X * factor, y).score(X * factor, y) == pytest.approx(plain, abs=1e-6)


@over(REGRESSORS)
@pytest.mark.parametrize(("factor", "offset"), [(1e-6, 0), (1e9, 0), (1, 1e9)])
def test_units_of_y(kind, factor, offset):
    X, y = data(noise=0.2)
    plain, moved = make(kind).fit(X, y).score(X, y), y * factor + offset
    assert plain > 0.98
    assert make(kind).fit(X, moved).score(X, moved) == pytest.approx(plain, abs=1e-4)


@over(ALL)
@pytest.mark.parametrize(
    ("scales", "offsets"), [([1e-6, 1, 1e3, 1e9], 0), ([1, 1, 1, 1e4], [0, 0, 0, 1.7e9])]
)
def test_columns_on_different_scales_fit_or_warn(kind, scales, offsets):
    X, y = data(kind)
    X = X * scales + offsets
    if kind in ROTATION_INVARIANT and (kind in ONLINE or not np.any(offsets)):
        with pytest.warns(UserWarning, match="scaling"):
            make(kind).fit(X, y)
    else:
        assert_fits(make(kind).fit(X, y), X, y)


@over(ALL)
def test_a_year_column(kind):
    X, y = data(kind, n=1000)
    X[:, 1] += 2000
    assert_fits(make(kind).fit(X[:200], y[:200]), X[:200], y[:200])
    if kind in ONLINE:
        assert_fits(feed(make(kind), X, y), X, y)


@over(REGRESSORS)
def test_slope_on_four_timestamps(kind):
    model = make(kind).fit(1.7e9 + np.arange(4.0)[:, None], [0, 2, 4, 6])
    assert model.coef_[0] == pytest.approx(2, abs=2e-3)


@over(ALL)
def test_constant_duplicate_and_zero_columns(kind):
    X, y = data(kind)
    X = np.column_stack([X, X[:, 0], np.full(200, 0.1), np.zeros(200)])
    model = make(kind).fit(X, y)
    assert_fits(model, X, y)
    assert np.abs(np.atleast_2d(model.coef_)[:, -2:]).max() < 0.01


@over(ALL)
@pytest.mark.parametrize("n", [1, 2, 50])
def test_a_constant_target_is_predicted(kind, n):
    X, _ = data(n=n)
    assert_allclose(make(kind).fit(X, np.full(n, 7)).predict(X), 7)


@over(ALL)
def test_nothing_varies(kind):
    y = np.arange(20) % 2
    predictions = scores(make(kind).fit(np.ones((20, 3)), y), np.ones((1, 3)))
    assert predictions[0] == pytest.approx(0.5 if kind in REGRESSORS else 0, abs=0.1)


@over([kind for kind in REGRESSORS if kind not in ROTATION_INVARIANT])
def test_a_nearly_constant_column_gets_no_enormous_weight(kind):
    X, y = data(noise=0.5)
    rare = 5 + 1e-6 * np.random.default_rng(1).standard_normal(200)
    rare[17] = 6
    model = make(kind).fit(np.column_stack([X, rare]), y)
    assert abs(model.coef_[-1]) < 3


@over(ONLINE)
@pytest.mark.parametrize("factor", [1e4, 1e300])
@pytest.mark.parametrize("where", [0, 1, 2, 100])
@pytest.mark.parametrize("part", ["X", "y", "both"])
def test_a_stream_recovers_from_one_wild_row(kind, factor, where, part):
    X, y = data(kind, n=2000)
    wild_X, wild_y = X.copy(), y.copy()
    if part != "y":
        wild_X[where] *= factor
    if part != "X" and kind in REGRESSORS:
        wild_y[where] *= factor
    model = make(kind)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The columns of X vary")
        for rows in np.split(np.arange(2000), 20):
            feed(model, wild_X[rows], wild_y[rows])
            assert np.isfinite(model.coef_).all()
    assert_fits(model, X, y)


@over(ONLINE_REGRESSORS)
def test_a_feature_that_appears_late_is_learned_without_a_spike(kind):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((24_000, 5))
    X[:20_000, 4] = 0
    X[20_000, 4] = 1e-4  # a misleading first impression
    y = X @ [*WEIGHTS, 2] + 3 + 0.1 * rng.standard_normal(len(X))
    model = feed(make(kind), X[:20_000], y[:20_000])
    for i in range(20_000, 20_300):
        assert abs(model.predict(X[i : i + 1])[0] - y[i]) < 2 * abs(X[i, 4]) + 2
        feed(model, X[i : i + 1], y[i : i + 1])
    assert_fits(feed(model, X[20_300:], y[20_300:]), X[20_000:], y[20_000:])


@over([kind for kind in ONLINE_REGRESSORS if "radius" not in kind().get_params()])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_diverging_rate_is_an_error(kind, method):
    with pytest.raises(ValueError, match=r'learning_rate.*"auto"'):
        getattr(make(kind, learning_rate=5.0), method)(*data())


def test_slow_divergence_is_an_error_before_anything_overflows():
    model = GDLinearNeuron(learning_rate=2.02, fit_intercept=False, max_iter=200)
    with pytest.raises(ValueError, match="diverged"):
        model.fit(np.eye(8), np.ones(8))


def test_a_large_starting_loss_is_not_divergence():
    X, _ = data()
    model = SpindlyRegressor(learning_rate=0.01, positive=True, max_iter=2, tol=None)
    assert np.abs(model.fit(X, np.zeros(200)).coef_).max() < 0.25


def entry_points(kind):
    yield lambda X, y: make(kind).fit(X, y)
    if kind in ONLINE:
        yield lambda X, y: feed(make(kind), X, y)
        yield feed(make(kind), *data(kind)).partial_fit


@over(ALL)
@pytest.mark.parametrize("bad", [np.nan, np.inf, pd.NA, None, "three"], ids=repr)
def test_bad_values_are_named(kind, bad):
    X, y = data(kind)
    dtype = float if isinstance(bad, float) else object
    bad_X, bad_y = X.astype(dtype), y.astype(dtype)
    bad_X[150, 2] = bad_y[150] = bad
    for call in entry_points(kind):
        with pytest.raises(ValueError, match=r"\bX\b"):
            call(bad_X, y)
        with pytest.raises(ValueError, match=r"\by\b"):
            call(X, bad_y)
    with pytest.raises(ValueError, match=r"\bX\b"):
        make(kind).fit(X, y).predict(bad_X)


@over(REGRESSORS)
def test_numbers_written_as_text_are_refused(kind):
    X, y = data()
    with pytest.raises(ValueError, match="y must hold numbers"):
        make(kind).fit(X, y.astype(str))


@over(ALL)
@pytest.mark.parametrize(
    "bad", [np.nan, -7.5, "nonsense", object()], ids=["nan", "negative", "text", "object"]
)
def test_every_bad_parameter_is_named(kind, bad):
    for name in kind().get_params():
        if (name, bad) != ("coef0", -7.5):
            with pytest.raises(ValueError, match=name):
                make(kind, **{name: bad}).fit(*data(kind))


@over(REGRESSORS)
def test_zeros_and_ones_are_targets_not_classes(kind):
    assert_allclose(make(kind).fit(np.zeros((3, 1)), [0, 1, 0]).predict([[0]]), 1 / 3, atol=0.1)


@over(REGRESSORS)
def test_rare_events_are_not_taken_for_outliers(kind):
    X = np.ones((5000, 1))
    X[::500] = 2
    assert make(kind).fit(X, X[:, 0] - 1).coef_[0] == pytest.approx(1, abs=0.02)


@over(ONLINE_REGRESSORS)
@pytest.mark.parametrize("factor", [1e4, 1e300])
def test_fit_survives_one_wild_row(kind, factor):
    X, y = data()
    wild_X, wild_y = X.copy(), y.copy()
    wild_X[100], wild_y[100] = X[100] * factor, y[100] * factor
    assert_fits(make(kind).fit(wild_X, wild_y), X, y)


@over([kind for kind in ONLINE_REGRESSORS if kind not in ROTATION_INVARIANT])
def test_one_corrupt_cell_does_not_cost_its_column(kind):
    X, y = data()
    corrupt = X.copy()
    corrupt[100, 1] = 1e300
    assert_fits(make(kind).fit(corrupt, y), X, y)


@over(ALL)
def test_nan_is_refused_even_if_scikit_learn_assumes_none(kind):
    X, y = data(kind)
    model = make(kind).fit(X, y)
    X[7, 1] = np.nan
    with sklearn.config_context(assume_finite=True):
        for call in (model.predict, lambda X: model.fit(X, y)):
            with pytest.raises(ValueError, match="NaN"):
                call(X)
