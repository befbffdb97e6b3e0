"""Random ±1 matrices: their singular values, and how fast one column stands out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.linalg import svds
from theory_tools import LEAST_SQUARES

from sklearn_spindly import MinNormRegressor, bounds
from sklearn_spindly.datasets import hadamard_matrix, make_random_signs


def matrices(d, count):
    rng = np.random.RandomState(0)
    return (make_random_signs(d, random_state=rng)[0] for _ in range(count))


@pytest.mark.parametrize(
    ("d", "count", "mean"), [(16, 400, 1.80), (64, 100, 1.92), (256, 30, 1.97), (1024, 20, 1.99)]
)
def test_the_top_singular_value_concentrates(d, count, mean):
    options = {"k": 1, "tol": 1e-2, "return_singular_vectors": False, "rng": 0}
    top = np.array([svds(X, **options)[0] for X in matrices(d, count)])
    assert top.mean() / np.sqrt(d) == pytest.approx(mean, abs=0.025)
    assert d < 1024 or top.std(ddof=1) == pytest.approx(0.2, abs=0.1)
    # Stronger than the printed tails, which allow anything within 2.35 of the median.
    assert abs(top - np.median(top)).max() < 2.35


def test_the_quarter_circle_law():
    k, tails = np.array([128, 256, 512, 768]), [0.6241, 0.3771, 0.1063, 0.0130]
    (X,) = matrices(1024, 1)
    assert_allclose(bounds.quarter_circle_tail(k, 1024), tails, atol=5e-5)
    assert_allclose(bounds.quarter_circle_tail([0, 1024], 1024), [1, 0], atol=1e-12)
    assert_allclose(bounds.svd_tail_lower_bound(k, X), tails, atol=0.002)
    assert_allclose(np.linalg.svdvals(X)[k - 1], [49.5, 40.6, 25.9, 12.6], atol=0.3)
    assert_allclose(np.linalg.svdvals(hadamard_matrix(1024)), 32)


def test_least_squares_gives_the_target_its_share_of_the_weight():
    weights = [LEAST_SQUARES.fit(X[:64], X[:64]).coef_.diagonal() for X in matrices(128, 10)]
    assert np.mean(weights) == pytest.approx(0.5)
    assert np.std(weights) == pytest.approx(0.04, abs=0.01)


def test_the_simplex_splits_the_weight_among_the_rivals():
    simplex, sizes = MinNormRegressor(simplex=True, fit_intercept=False), [4, 6, 8, 10, 12]
    shares, first_alone = [], []
    for draw, X in enumerate(matrices(128, 2000)):
        agreeing = np.logical_and.accumulate(X[:, :1] == X, axis=0).sum(axis=1)
        shares.append(1 / agreeing[np.subtract(sizes, 1)])
        first_alone.append(1 + np.argmax(agreeing == 1))
        if draw < 5:
            weights = [simplex.fit(X[:t], X[:t, 0]).coef_[0] for t in sizes]
            assert_allclose(weights, shares[-1], atol=1e-6)
    assert_allclose(np.mean(shares, axis=0), [0.125, 0.433, 0.788, 0.941, 0.985], atol=0.025)
    assert np.mean(first_alone) == pytest.approx(8.33, abs=0.17)
    assert np.isin(first_alone, range(5, 15)).mean() == pytest.approx(0.98, abs=0.015)
