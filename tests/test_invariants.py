"""Properties that hold for any data."""

import numpy as np
import pytest
from estimators import (
    ALL,
    CLASSIFIERS,
    ONLINE,
    REGRESSORS,
    ROTATION_INVARIANT,
    SELF_SCALING,
    assert_same_model,
    feed,
    make,
    over,
    scores,
    snapshot,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import sparse, stats

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
NETWORKS = [kind for kind in ALL if "hidden_size" in kind().get_params()]


@st.composite
def problems(draw):
    """Rows, targets and a generator for whatever else the test needs."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, d = draw(st.integers(10, 70)), draw(st.integers(2, 30))
    X = rng.standard_normal((n, d)) + draw(st.sampled_from([0, 3]))
    X *= rng.random((n, d)) < draw(st.sampled_from([0.3, 1]))
    return X, X[:, 0] - X[:, 1] + 0.3 * rng.standard_normal(n), rng


def target(kind, y):
    return (y > np.median(y)).astype(int) if kind in CLASSIFIERS else y


def invariant(kind):
    """A drawn input layer is invariant only on average over seeds; a zero one is exactly."""
    return make(kind, **({"init": "zero_input"} if kind in NETWORKS else {}))


def assert_close(a, b):
    assert_allclose(a, b, rtol=0, atol=1e-5 * np.abs(b).max() + 1e-12)


@over(ALL)
@given(problems())
def test_dense_equals_sparse(kind, problem):
    X, y = problem[0], target(kind, problem[1])
    assert_same_model(make(kind).fit(X, y), make(kind).fit(sparse.csr_array(X), y), 1e-5)


@over(ONLINE)
@given(
    problems(), st.lists(st.integers(0, 70), max_size=6), st.sampled_from([None, 10]), st.booleans()
)
def test_any_split_into_batches(kind, problem, cuts, half_life, average):
    X, y = problem[0], target(kind, problem[1])
    whole, split = (make(kind, half_life=half_life, average=average) for _ in range(2))
    for rows in np.split(np.arange(len(y)), sorted(cuts)):
        feed(split, X[rows], y[rows])
    assert_same_model(feed(whole, X, y), split, 1e-12)


@over(ALL)
@given(problems())
def test_permuting_columns_permutes_the_weights(kind, problem):
    X, y, order = problem[0], target(kind, problem[1]), problem[2].permutation(problem[0].shape[1])
    assert_close(
        invariant(kind).fit(X[:, order], y).coef_, invariant(kind).fit(X, y).coef_[..., order]
    )


@over(SELF_SCALING)
@given(problems())
def test_rescaling_columns_changes_only_the_units(kind, problem):
    X, y = problem[0], target(kind, problem[1])
    scales = 10 ** problem[2].uniform(-6, 6, X.shape[1])
    assert_close(make(kind).fit(X * scales, y).coef_ * scales, make(kind).fit(X, y).coef_)
    if kind in ONLINE:
        assert_close(feed(make(kind), X * scales, y).coef_ * scales, feed(make(kind), X, y).coef_)


@over(REGRESSORS)
@given(problems(), st.floats(-9, 9))
def test_rescaling_the_target_changes_only_the_units(kind, problem, exponent):
    X, y, _ = problem
    assert_close(
        make(kind).fit(X, y * 10**exponent).coef_ / 10**exponent, make(kind).fit(X, y).coef_
    )


@over(ROTATION_INVARIANT)
@given(problems())
def test_rotation_leaves_predictions_alone(kind, problem):
    X, y, rng = problem
    U, new = stats.ortho_group.rvs(X.shape[1], random_state=rng), rng.standard_normal(X.shape)
    assert_close(
        invariant(kind).fit(X @ U, y).predict(new @ U), invariant(kind).fit(X, y).predict(new)
    )


FINITE = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-3, 3)


@over(ALL)
@settings(max_examples=100)
@given(
    st.tuples(st.integers(1, 12), st.integers(2, 5)).flatmap(
        lambda s: arrays(float, s, elements=FINITE)
    )
)
def test_any_finite_input_gives_a_finite_model_or_a_clear_error(kind, table):
    X, y = table[:, 1:], (table[:, 0] > 0).astype(int) if kind in CLASSIFIERS else table[:, 0]
    for train in [kind.fit] + [feed] * (kind in ONLINE):
        try:
            model = train(make(kind), X, y)
        except ValueError as error:
            assert "range of float64" in str(error)
        else:
            assert np.isfinite(model.coef_).all()
            assert np.isfinite(model.intercept_).all()


@over(ALL)
@given(problems(), st.integers(0, 9), st.booleans())
def test_a_failed_call_changes_nothing(kind, problem, where, as_sparse):
    X, y = problem[0], target(kind, problem[1])
    form = sparse.csr_array if as_sparse else np.asarray
    model = make(kind).fit(form(X), y)
    before, predictions, broken = snapshot(model), scores(model, X), X.copy()
    broken[where, 1] = np.inf
    for call in [model.fit] + [getattr(model, "partial_fit", None)] * (kind in ONLINE):
        with pytest.raises(ValueError, match="infinity"):
            call(form(broken), y)
        assert snapshot(model) == before
        assert_allclose(scores(model, X), predictions, rtol=1e-12, atol=1e-12)
