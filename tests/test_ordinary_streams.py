"""Everyday streams on which running scales go wrong, for both automatic steps."""

import numpy as np
import pytest
from estimators import COLUMN_SCALED, ONLINE_REGRESSORS, WEIGHTS, data, make, over
from numpy.testing import assert_allclose
from scipy import linalg, sparse
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss

from sklearn_spindly import EGRegressor, EGURegressor, SpindlyClassifier, SpindlyRegressor

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["narrow", "wide", "sparse"])
def widen(request):
    """Adds enough noise columns to take the diagonal step, or none."""
    rng = np.random.default_rng(1)

    def add_noise(X):
        if request.param == "sparse":
            shape, values = (len(X), 1000), rng.standard_normal
            noise = sparse.random_array(shape, density=0.005, rng=rng, data_sampler=values)
            return sparse.hstack([sparse.csr_array(X), noise], format="csr")
        return np.hstack([X, rng.standard_normal((len(X), 260 * (request.param == "wide")))])

    return add_noise


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@over(COLUMN_SCALED)
def test_seasonal_columns_from_new_year(kind, widen, rng):
    angle = 2 * np.pi * np.arange(26280) / 8760
    X = np.column_stack([np.sin(angle), np.cos(angle), rng.normal(size=(26280, 3))])
    X, y = widen(X), X[:, :3].sum(axis=1) + 0.3 * rng.normal(size=26280)
    assert kind().partial_fit(X, y).score(X, y) > 0.93


@over(COLUMN_SCALED)
def test_a_time_index_from_zero(kind, widen, rng):
    X = np.column_stack([np.arange(20_000), rng.normal(size=(20_000, 3))])
    X, y = widen(X), X @ [1 / 2000, 1, 1, 1] + 0.3 * rng.normal(size=20_000)
    assert kind().partial_fit(X, y).score(X, y) > 0.98


@over(COLUMN_SCALED)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_one_row_of_zeros(kind, method, widen, rng):
    X = rng.normal(10, 1, (10_000, 10))
    X[5] = 0
    X, y = widen(X), X[:, :3].sum(axis=1) + 0.3 * rng.normal(size=10_000)
    assert getattr(make(kind), method)(X, y).score(X[6:], y[6:]) > 0.96


@pytest.mark.parametrize("half_life", [None, 500, 100])
def test_rare_large_targets(half_life, widen, rng):
    flag = rng.random(50_000) < 0.001
    X = widen(np.column_stack([flag, rng.normal(size=50_000)]))
    model = SpindlyRegressor(half_life=half_life)
    assert 80 < model.partial_fit(X, 150 * flag * rng.lognormal(0, 0.3, 50_000)).coef_[0] < 280


@over(ONLINE_REGRESSORS)
@pytest.mark.parametrize("glitch", [1e4, -1e100])
def test_a_glitch_in_the_first_target_that_is_not_zero(kind, glitch):
    X, y = data(n=2000)
    X[:20], y[:20], y[20] = 0, 0, glitch
    assert make(kind).partial_fit(X, y).score(X[21:], y[21:]) > 0.98


@pytest.mark.parametrize("case", ["skewed", "nearly separable"])
def test_classes_reach_the_loss_of_the_true_model(case, widen, rng):
    if case == "skewed":
        X = rng.lognormal(0, 2, (10_000, 10))
        scores = 3 * (X[:, 0] - X[:, 1])
    else:
        X = rng.integers(-10, 10, (20_000, 2)).astype(float)
        scores = X @ [4, 2]
    X, y = widen(X), rng.logistic(size=len(X)) < scores
    ours = log_loss(y, SpindlyClassifier(random_state=0).fit(X, y).predict_proba(X))
    allowance = 1.01 if X.shape[1] <= 256 else 1.3  # the diagonal step is stopped early
    assert ours < allowance * np.logaddexp(0, np.where(y, -scores, scores)).mean()


def test_negatives_thinned_and_weighted_up(rng):
    X = rng.normal(size=(300_000, 10))
    y = rng.logistic(size=300_000) < X[:, 0] + X[:, 1] - 6.5
    kept = y | (rng.random(300_000) < 0.01)
    X, y, weights = X[kept], y[kept], np.where(y[kept], 1.0, 100.0)
    fitted = SpindlyClassifier(random_state=0).fit(X, y, weights)
    for model in (fitted, SpindlyClassifier().partial_fit(X, y, [False, True], weights)):
        assert model.coef_[0, :2].mean() == pytest.approx(1, abs=0.2)


@over(ONLINE_REGRESSORS)
@pytest.mark.parametrize(("x_unit", "y_unit"), [(100, 1), (0.01, 1), (1, 1000)])
def test_a_warm_start_after_a_change_of_units(kind, x_unit, y_unit):
    X, y = data(n=1000, noise=0.3)
    model = make(kind, warm_start=True).fit(x_unit * (X + 5), y_unit * y)
    assert model.fit(X + 5, y).score(X + 5, y) > 0.98


@pytest.mark.parametrize(("d", "correlation"), [(10, 0.999), (50, 0.99), (150, 0.9)])
def test_correlated_columns_cost_about_what_recursive_least_squares_pays(d, correlation, rng):
    X = np.sqrt(1 - correlation) * rng.normal(size=(2000, d))
    X += np.sqrt(correlation) * rng.normal(size=(2000, 1))
    y = X @ rng.normal(size=d) / np.sqrt(d) + 0.1 * rng.normal(size=2000)
    totals, start = (
        [],
        10,
    )  # the twin is told the centres and scales, which take a few rows to learn
    for penalty in (0.01, 0.1, 1, 10):
        inverse, weights, errors = np.eye(d) / penalty, np.zeros(d), []
        for x, target in zip(X, y, strict=True):
            errors.append(target - weights @ x)
            gain = inverse @ x / (1 + x @ inverse @ x)
            weights, inverse = weights + gain * errors[-1], inverse - np.outer(gain, x @ inverse)
        totals.append(np.sum(np.square(errors[start:])))
    ours = [
        n * SpindlyRegressor().partial_fit(X[:n], y[:n]).progressive_loss_ for n in (start, 2000)
    ]
    assert ours[1] - ours[0] < 1.15 * min(totals)


@pytest.mark.parametrize(
    "params", [{"loss": "huber"}, {"half_life": 500}, {"half_life": 5000}], ids=str
)
def test_a_panel_whose_indicators_arrive_one_by_one(params, rng):
    units, years = np.repeat(np.arange(48), 7), np.tile(np.arange(7), 48)
    traits = rng.lognormal(size=(48, 10))[units] * (1 + 0.02 * rng.normal(size=(336, 10)))
    X = np.column_stack([np.eye(48)[units], np.eye(7)[years], traits])
    y = traits[:, 0] + rng.normal(size=48)[units] + 0.05 * rng.normal(size=336)
    assert SpindlyRegressor(**params).partial_fit(X, y).score(X, y) > 0.8


def test_a_stream_that_forgets_goes_on_smoothly_from_a_fit():
    X, y = data(n=1700, noise=0.3)
    model = make(SpindlyRegressor, half_life=300).fit(X[:1500], y[:1500])
    for rows in np.split(np.arange(1500, 1700), 40):
        assert_allclose(model.partial_fit(X[rows], y[rows]).coef_, WEIGHTS, atol=0.1)


@over(ONLINE_REGRESSORS)
def test_a_glitch_in_the_first_target_stays_out_of_the_average(kind):
    X, y = data(n=2000)
    y[0] = 1e4
    assert make(kind, average=True).partial_fit(X, y).score(X[1:], y[1:]) > 0.98


@pytest.mark.parametrize("where", [2, 4, 11, 30])
def test_a_row_of_missing_codes_beside_a_constant_column(where):
    X, y = data(n=3000, noise=0.1)
    X = np.column_stack([X + 20, np.full(3000, 2013.0)])
    coded = np.where(np.arange(3000)[:, None] == where, -9999, X)
    assert SpindlyRegressor().partial_fit(coded, y).score(X, y) > 0.99


@pytest.mark.parametrize("epsilon", ["auto", 1.0])
def test_huber_fits_beside_gross_outliers(epsilon):
    X, y = data(n=2000, noise=0.3)
    y[::20] = 1e4
    model = make(SpindlyRegressor, loss="huber", epsilon=epsilon).fit(X, y)
    assert_allclose(model.coef_, WEIGHTS, atol=0.05)


def test_rows_sorted_by_the_target_give_least_squares():
    X, y = data(n=2000, noise=1)
    order = np.argsort(y)
    model = SpindlyRegressor().partial_fit(X[order], y[order])
    assert_allclose(model.coef_, LinearRegression().fit(X, y).coef_, atol=0.02)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_signal_in_the_small_difference_of_two_columns(method, rng):
    start, stay = rng.uniform(0, 1e5, 2000), rng.uniform(1, 15, 2000)
    X = np.column_stack([start, start + stay, rng.normal(size=(2000, 20))])
    y = stay / 4 + 0.3 * rng.normal(size=2000)
    assert getattr(SpindlyRegressor(), method)(X, y).score(X, y) > 0.9


@pytest.mark.parametrize(("d", "copies"), [(64, 2), (64, 32), (256, 2), (512, 2), (512, 8)])
def test_noisy_labels_cost_under_half_of_what_ridge_pays(d, copies, rng):
    """Ridge scores 1 / (1 + copies), which is within 1% of the bound for its whole class."""
    rows, losses = linalg.hadamard(d).astype(float), []
    for column in rng.integers(1, d, 5):
        X = np.tile(rows, (copies, 1))
        model = make(SpindlyRegressor, fit_intercept=False)
        model.fit(X, X[:, column] + rng.normal(size=len(X)))
        losses.append(np.mean((model.predict(rows) - rows[:, column]) ** 2))
    assert np.mean(losses) < 0.49 / (1 + copies)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_eg_keeps_a_total_and_is_not_egu(method, widen):
    X, y = data(n=1000, noise=0.1)
    X = widen(X)
    eg, egu = (getattr(make(kind), method)(X, y) for kind in (EGRegressor, EGURegressor))
    assert not np.array_equal(eg.coef_, egu.coef_)
    assert np.abs(eg.coef_).sum() < eg.radius_
    assert eg.score(X, y) > 0.97


def test_the_radius_that_was_asked_for():
    X, y = data()
    assert EGRegressor(radius=3).fit(X, y).radius_ == 3
    assert EGRegressor(learning_rate=0.01).partial_fit(X, y).radius_ == 1
    simplex = EGRegressor(positive=True).fit(X, y)
    assert simplex.radius_ == pytest.approx(simplex.coef_.sum())
