"""Learners confined to a span: their predictions have low rank, whatever the embedding."""

from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from theory_tools import EXACT, H4, H8, H16, LEAST_SQUARES, ONE_PASS, errors, loss, rank

from sklearn_spindly import (
    EGRegressor,
    GDLinearNeuron,
    KernelRidgeBaseline,
    MinNormRegressor,
    SpindlyRegressor,
    bounds,
)
from sklearn_spindly.datasets import (
    hadamard_matrix,
    make_bit_patterns,
    make_hadamard,
    make_parity,
    make_random_signs,
)
from sklearn_spindly.embeddings import (
    FirstColumns,
    ParityExpansion,
    memorising_kernel,
    product_kernel,
)
from sklearn_spindly.evaluation import loss_curve

MEMORISER = KernelRidgeBaseline(kernel=memorising_kernel, alpha=0.0, fit_intercept=False)
IN_ORDER = {"shuffle_rows": False, "shuffle_columns": False}


def test_the_tail_is_the_error_of_the_truncated_svd():
    Y = np.random.default_rng(0).normal(size=(7, 5))
    left, values, right = np.linalg.svd(Y, full_matrices=False)
    truncated = [np.mean((Y - left[:, :k] * values[:k] @ right[:k]) ** 2) for k in range(6)]
    assert_allclose(bounds.svd_tail_lower_bound(range(6), Y), truncated, **EXACT)
    assert_allclose(64 * bounds.svd_tail_lower_bound(range(9), H8), 8 * (8 - np.arange(9)))


def test_the_tail_is_divided_by_the_number_of_labels_and_not_by_their_norm():
    measured = [loss(LEAST_SQUARES, H8, H8 / 2, k) for k in range(9)]
    assert_allclose(measured, np.linspace(1, 0, 9) / 4, **EXACT)
    assert_allclose(measured, bounds.svd_tail_lower_bound(range(9), H8 / 2), **EXACT)


def test_least_squares_on_every_subset_of_rows_for_every_target():
    for k in range(1, 9):
        for rows in combinations(range(8), k):
            per_target = np.mean(errors(LEAST_SQUARES, H8, H8, rows) ** 2, axis=0)
            distances = np.linalg.norm(LEAST_SQUARES.coef_ - np.eye(8), axis=1)
            assert_allclose(per_target, bounds.span_lower_bound(k, 8), **EXACT)
            assert_allclose(distances, bounds.span_distance_lower_bound(k, 8), **EXACT)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "laplacian", "sigmoid"])
@pytest.mark.parametrize("alpha", [0.0, 0.5])
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_no_kernel_on_any_embedding_beats_the_span_bound(kernel, alpha, fit_intercept):
    learner = KernelRidgeBaseline(kernel=kernel, alpha=alpha, fit_intercept=fit_intercept)
    bound = bounds.shifted_span_lower_bound if fit_intercept else bounds.span_lower_bound
    embedded = np.random.default_rng(0).normal(size=(8, 5))
    for rows, k in product([H8, embedded], [1, 3, 6]):
        squares = errors(learner, rows, H8, k) ** 2
        assert squares.mean() >= bound(k, 8) - 1e-9
        assert fit_intercept or squares[k:].mean() >= bounds.unseen_rows_lower_bound(k, 8) - 1e-9


def test_a_bias_that_knows_the_target_attains_the_shifted_bound():
    predictions = np.vstack([H8[:3], np.tile(H8[3:].mean(axis=0), (5, 1))])
    assert_allclose([np.mean((predictions - H8) ** 2), bounds.shifted_span_lower_bound(3, 8)], 0.5)


def test_memorising_attains_the_bound_over_all_subsets():
    losses = [loss(MEMORISER, H8, H8, rows) for rows in combinations(range(8), 3)]
    assert_allclose(losses, bounds.span_lower_bound(3, 8), **EXACT)


@pytest.mark.parametrize("learner", [LEAST_SQUARES, MEMORISER])
def test_sampling_with_replacement_over_all_sequences(learner):
    sequences = list(product(range(4), repeat=3))
    losses = [loss(learner, H4, H4, rows) for rows in sequences]
    assert_allclose(losses, [1 - len(set(rows)) / 4 for rows in sequences], **EXACT)
    assert_allclose([np.mean(losses), bounds.with_replacement_lower_bound(3, 4)], 27 / 64)


@pytest.mark.parametrize(
    ("variant", "bound", "best_start", "attained", "from_zero"),
    [
        ("doubled", bounds.span_lower_bound, np.zeros(8), 0.625, 0.625),
        ("doubled_binary", bounds.doubled_binary_lower_bound, np.eye(8)[0] / 2, 0.15625, 0.3125),
    ],
)
def test_doubling_the_targets_cancels_any_start(variant, bound, best_start, attained, from_zero):
    X, Y = make_hadamard(8, variant, **IN_ORDER)

    def score(rows, start, rate):
        return loss(GDLinearNeuron(init=start, learning_rate=rate, **ONE_PASS), rows, Y, 3)

    assert_allclose([score(X, best_start, 1 / 8), bound(3, 8)], attained)
    assert_allclose(score(X, np.zeros(8), 1 / 8), from_zero)
    rng = np.random.default_rng(0)
    for spread in np.geomspace(0.001, 0.5, 100):
        nudged = X + rng.normal(0, spread, (8, 8)), best_start + rng.normal(0, spread, 8)
        assert score(*nudged, 0.12) >= attained - 1e-9


@pytest.mark.parametrize("seed", range(5))
def test_the_tail_binds_each_random_matrix(seed):
    X, Y = make_random_signs(16, random_state=seed)
    k = np.arange(17)
    tail = bounds.svd_tail_lower_bound(k, Y)
    floor = bounds.top_singular_value_lower_bound(k, 16, singular_value=np.linalg.norm(Y, 2))
    assert np.all([loss(LEAST_SQUARES, X, Y, size) for size in k] >= tail - 1e-9)
    assert np.all(tail >= floor - 1e-9)
    assert floor[1] == pytest.approx(tail[1])


def test_parity_is_the_hadamard_problem_in_disguise():
    bits, Y = make_parity(4, **IN_ORDER)
    assert_array_equal(ParityExpansion().fit_transform(bits), H16)
    assert_array_equal(product_kernel(bits, bits), 16 * np.eye(16))
    kernel = KernelRidgeBaseline(kernel=product_kernel, alpha=0.0, fit_intercept=False)
    assert_allclose(loss(kernel, bits, Y, 5), bounds.span_lower_bound(5, 16))


@pytest.mark.parametrize("noise", [0.0, 0.1])
def test_spindly_learns_parities_on_the_expansion(noise):
    pipeline = make_pipeline(ParityExpansion(), SpindlyRegressor(fit_intercept=False))
    options = {"train_sizes": [24], "n_draws": 10, "independent_targets": True, "random_state": 0}
    curve = loss_curve(pipeline, "parity", n_features=6, noise=noise, **options)
    assert curve.mean[0] < curve.lower_bound[0] / 5


@pytest.mark.parametrize("n_bits", [3, 4, 6])
def test_spindly_weights_reach_full_rank_from_log_d_rows(n_bits):
    rows = hadamard_matrix(2**n_bits)[2 ** np.arange(n_bits)]
    spindly = SpindlyRegressor(positive=True, learning_rate=1 / 3, **ONE_PASS)
    assert rank(spindly.fit(rows, rows).coef_) == 2**n_bits


def test_the_simplex_constraint_leaves_the_span():
    X, Y = make_bit_patterns(8, **IN_ORDER)
    simplex = MinNormRegressor(simplex=True, fit_intercept=False)
    greedy = EGRegressor(positive=True, learning_rate=20.0, **ONE_PASS)
    for k in (1, 2, 3):
        matches = (X[:k, :, None] == X[:k, None, :]).all(axis=0)
        uniform = matches / matches.sum(axis=1, keepdims=True)
        assert rank(uniform) == 2**k
        assert_allclose(simplex.fit(X[:k], Y[:k]).coef_, uniform, atol=1e-7)
        assert_allclose(greedy.fit(X[:k], Y[:k]).coef_, uniform, atol=1e-7)
    assert_array_equal(uniform, np.eye(8))
    assert rank(LEAST_SQUARES.fit(X, Y).coef_) == 3


def test_the_span_bound_does_not_hold_target_by_target():
    learner = make_pipeline(FirstColumns(), LEAST_SQUARES)
    curve = loss_curve(learner, (H8, H8), train_sizes=range(1, 9), sampling="in_order", n_draws=1)
    assert_allclose(curve.mean, [1.75, 1.5, 1.75, 1, 1.5, 1, 1, 0], **EXACT)
    assert_allclose(np.tril(curve.target_losses), 0, **EXACT)


def test_sylvesters_order_holds_back_every_learner():
    assert_allclose(bounds.sylvester_order_lower_bound([5, 6, 7, 8], 16), 0.5)
    for k in range(1, 17):
        # The best any learner can do is the mean of the targets that look alike so far.
        alike = (H16[:k, :, None] == H16[:k, None, :]).all(axis=0)
        best = np.mean((H16 @ alike / alike.sum(axis=0) - H16) ** 2)
        assert_allclose(best, bounds.sylvester_order_lower_bound(k, 16), **EXACT)


def test_chance_that_independent_rows_tell_all_targets_apart():
    sequences = product(range(8), repeat=4)
    distinct = [len(set(map(tuple, H8[list(rows)].T))) == 8 for rows in sequences]
    assert np.mean(distinct) == pytest.approx(np.prod(1 - 2.0 ** (np.arange(3) - 4)))
