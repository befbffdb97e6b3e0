"""The invariants of the diagonal step, which rows of more than 256 columns take."""

import pickle

import numpy as np
import pytest
from estimators import (
    COLUMN_SCALED,
    assert_fits,
    assert_same_model,
    data,
    feed,
    make,
    over,
    snapshot,
)
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import log_loss

from sklearn_spindly import SpindlyClassifier, SpindlyRegressor

both = over([SpindlyRegressor, SpindlyClassifier])


def mixed(kind, n=300):
    """Rare columns, a year that is sometimes 0, and columns that are in about half the rows."""
    rng = np.random.default_rng(0)
    shares = np.r_[0.99, np.linspace(0.4, 0.6, 9), np.full(290, 0.02)]
    X = rng.normal(np.r_[2000, np.ones(299)], 1, (n, 300)) * (rng.random((n, 300)) < shares)
    y = X[:, 1] - X[:, 2] + 0.3 * rng.normal(size=n)
    return X, (y > 0).astype(int) if kind is SpindlyClassifier else y


@both
@pytest.mark.parametrize("params", [{}, {"average": True}, {"half_life": 20}], ids=str)
def test_any_batches_of_any_form_with_pickling_between(kind, params):
    (X, y), model = mixed(kind), make(kind, **params)
    for i, rows in enumerate(np.split(np.arange(300), [1, 2, 3, 10, 11, 50, 100, 101, 200])):
        feed(model, (sparse.csr_array if i % 3 else np.asarray)(X[rows]), y[rows])
        model = pickle.loads(pickle.dumps(model)) if i % 2 else model
    assert_same_model(model, feed(make(kind, **params), X, y), 1e-8)


@both
def test_sparse_equals_dense_and_units_do_not_matter_in_fit(kind):
    (X, y), units = mixed(kind), 10 ** np.linspace(-6, 6, 300)
    plain, other = make(kind).fit(X, y), make(kind).fit(sparse.csr_array(X * units), y)
    assert_allclose(other.coef_ * units, plain.coef_, atol=1e-5 * np.abs(plain.coef_).max())


@both
def test_a_failed_sparse_batch_changes_nothing(kind):
    X, y = mixed(kind)
    model, twin = (feed(make(kind), sparse.csr_array(X[:100]), y[:100]) for _ in range(2))
    broken = X[100:103].copy()
    broken[-1, 20] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        feed(model, sparse.csr_array(broken), y[100:103])
    for each in (model, twin):
        feed(each, sparse.csr_array(X[100:]), y[100:])
    assert snapshot(model) == snapshot(twin)


@over(COLUMN_SCALED)
@pytest.mark.parametrize("factor", [1e4, 1e300])
@pytest.mark.parametrize("where", [0, 1, 2, 100])
def test_recovery_from_one_wild_row(kind, factor, where):
    X, y = data(n=3000)
    X = np.hstack([X, np.random.default_rng(1).normal(size=(3000, 260))])
    wild_X, wild_y = X.copy(), y.copy()
    wild_X[where], wild_y[where] = factor * X[where], factor * y[where]
    assert_fits(kind().partial_fit(wild_X, wild_y), X, y)


def test_huber_beside_gross_outliers():
    X, clean = data(n=2000)
    X, y = np.hstack([X, np.random.default_rng(1).normal(size=(2000, 260))]), clean.copy()
    y[7::20] = 1e4
    assert_fits(SpindlyRegressor(loss="huber").partial_fit(X, y), X, clean)


def test_a_classifiers_warm_start_after_the_columns_have_shifted():
    X, y = data(SpindlyClassifier, n=1000)
    X = np.hstack([X, np.random.default_rng(1).normal(size=(1000, 260))])
    assert_fits(make(SpindlyClassifier, warm_start=True).fit(X, y).fit(X + 2000, y), X + 2000, y)


def test_columns_whose_first_values_are_tiny():
    rng, losses = np.random.default_rng(0), []
    for _ in range(10):
        X = rng.normal(size=(400, 300))
        X[:8, 100:] *= 1e-14
        y = X[:, 0] > rng.logistic(size=400) / 3
        model = SpindlyClassifier().partial_fit(X[:300], y[:300], [False, True])
        losses.append(log_loss(y[300:], model.predict_proba(X[300:])))
    assert max(losses) < np.log(2)
