"""The kernel baseline and minimum-norm least squares against NumPy and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.preprocessing import PolynomialFeatures

from sklearn_spindly import KernelRidgeBaseline, MinNormRegressor


def problem(n, d, seed=0):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, d)), rng.standard_normal(n), rng.standard_normal((7, d))


@pytest.mark.parametrize("kernel", ["linear", np.dot])
def test_zero_penalty_is_least_squares_on_a_singular_gram_matrix(kernel):
    for seed in range(200):
        X, y, new = problem(5, 4, seed)
        model = KernelRidgeBaseline(kernel=kernel, fit_intercept=False).fit(X, y)
        assert_allclose(model.predict(new), new @ np.linalg.pinv(X) @ y, atol=1e-7)


@pytest.mark.parametrize("shape", [(30, 5), (5, 30), (6, 6)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_weights_and_intercept(shape, form):
    X, y, new = problem(*shape)
    weights = np.linspace(0.5, 2, len(y))
    for kernel in ("linear", "poly"):  # the same kernel, through the weights and through the rows
        model = KernelRidgeBaseline(alpha=0.7, kernel=kernel, degree=1, gamma=1, coef0=0)
        expected = Ridge(0.7).fit(X, y + 1e3, weights).predict(new)
        assert_allclose(model.fit(form(X), y + 1e3, weights).predict(new), expected, atol=1e-8)
    centred = X - X.mean(axis=0)
    assert_allclose(
        MinNormRegressor().fit(form(X), y).coef_, np.linalg.pinv(centred, 1e-10) @ y, atol=1e-8
    )


def test_other_kernels():
    X, y, new = problem(40, 3)
    ours = KernelRidgeBaseline(alpha=0.1, kernel="rbf", fit_intercept=False).fit(X, y)
    assert_allclose(ours.predict(new), KernelRidge(0.1, kernel="rbf").fit(X, y).predict(new))
    expand = PolynomialFeatures(2).fit_transform
    exact = KernelRidgeBaseline(kernel="poly", degree=2).fit(X, y + 1e6)
    assert_allclose(
        exact.predict(new) - 1e6, expand(new) @ np.linalg.pinv(expand(X)) @ y, atol=1e-7
    )


def test_simplex_against_a_general_solver():
    X, _, _ = problem(3, 10)
    y = X @ np.random.default_rng(0).dirichlet(np.full(10, 0.3))
    constraint = optimize.LinearConstraint(np.vstack([X, np.ones(10)]), *[np.append(y, 1)] * 2)
    best = optimize.minimize(
        lambda w: w @ w, np.full(10, 0.1), bounds=[(0, 1)] * 10, constraints=constraint, tol=1e-14
    )
    model = MinNormRegressor(simplex=True, fit_intercept=False)
    assert_allclose(model.fit(X, y).coef_, best.x, atol=1e-6)
    with pytest.warns(UserWarning, match="closest"):
        assert model.fit(X, y + 100).coef_.sum() == pytest.approx(1)


@pytest.mark.parametrize("alpha", [0, 0.7])
@pytest.mark.parametrize("shape", [(3000, 400), (400, 3000)])
def test_a_large_sparse_matrix_gives_the_dense_answer(shape, alpha):
    rng = np.random.default_rng(0)
    X = rng.standard_normal(shape) * (rng.random(shape) < 0.05)
    X[:, 0] = 1.7e9 + rng.standard_normal(len(X))
    y, weights = rng.standard_normal(len(X)), rng.uniform(0.5, 2, len(X))
    dense, thin = (
        KernelRidgeBaseline(alpha=alpha).fit(held, y, weights) for held in (X, sparse.csr_array(X))
    )
    assert_allclose(thin.coef_, dense.coef_, atol=1e-7)
