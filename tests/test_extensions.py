"""A loss and a matrix that the package has never seen, through `fit`. Nothing else is changed."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize
from test_input_containers import peak_bytes

from sklearn_spindly import SpindlyClassifierCV, SpindlyRegressorCV, SpindlySelector, spindly_path
from sklearn_spindly._data.source import Source
from sklearn_spindly._families import Family
from sklearn_spindly._jit.memory import whole_lines
from sklearn_spindly._solver.loss import Pointwise
from sklearn_spindly._solver.matrices import Stored

pytestmark = pytest.mark.filterwarnings("error")


class Expectile(Pointwise):
    """Errors below the target count four times as much as those above."""

    def at(self, score, target):
        weight = 1.6 if score < target else 0.4
        return weight * (score - target) ** 2 / 2, weight * (score - target), weight


class ExpectileFamily(Family):
    names = ("expectile",)

    def loss(self, rows, units):
        return Expectile.of((rows.y - units.origin) / units.scale, None)


@pytest.mark.parametrize("n", [400, 100_000], ids=["rows", "expansion"])
def test_a_new_loss(n):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(n, 6)), rng.uniform(0.5, 2, n)
    y = 100 * (X[:, 0] + (2 + np.tanh(X[:, 1])) * rng.normal(size=n))

    def residuals(w):
        errors = X[:, :2] @ w[1:] + w[0] - y
        return errors * np.sqrt(weights * np.where(errors < 0, 4, 1))

    expected = optimize.least_squares(residuals, np.zeros(3), xtol=1e-14, ftol=1e-14).x
    model = SpindlyRegressorCV(loss="expectile", always_include=[0, 1], max_features=0)
    model.fit(X, y, weights)
    assert_allclose([model.intercept_, *model.coef_[:2]], expected, rtol=1e-5)
    assert_allclose(
        spindly_path(X[:, :2], y, loss="expectile", sample_weight=weights)[1][:, -1],
        expected[1:],
        atol=1,
    )
    assert SpindlyRegressorCV(loss="expectile").fit(X, y).selected_features_[0] == 0
    assert SpindlySelector(SpindlyRegressorCV(loss="expectile")).fit(X, y).support_[0]


class Pairs(Source):
    """The product of every column of A with every column of B, a few rows at a time."""

    def __init__(self, A, B):
        self.A, self.B, self.shape = A, B, (len(A), A.shape[1] * B.shape[1])

    def block(self, rows):
        return np.einsum("ia,ib->iab", self.A[rows], self.B[rows]).reshape(-1, self.shape[1])

    def reduce(self, function, combine, *by_row):
        spans = (slice(start, start + 25) for start in range(0, self.shape[0], 25))
        parts = (function(self.block(rows), *(each[rows] for each in by_row)) for rows in spans)
        return functools.reduce(combine, parts)


class FastPairs(Pairs):
    """The solver's products need no block at all."""

    def for_solver(self, scaling, is_sparse, n_threads):
        return PairProducts(self.A, self.B, scaling)


class PairProducts(Stored):
    def __init__(self, A, B, scaling):
        self.A, self.B, self.means, self.factors = A, B, scaling.means, scaling.factors

    def n_rows(self):
        return whole_lines(len(self.A))

    def n_columns(self):
        return 1 + len(self.means)

    def for_solver(self, n_threads=1):
        return self

    def multiply(self, chosen, packed, out):
        for factors, scores in zip(packed, out, strict=True):
            w = np.bincount(chosen, factors[: len(chosen)], self.n_columns())
            coef = w[1:] * self.factors
            pairs = np.sum(self.A @ coef.reshape(self.A.shape[1], -1) * self.B, axis=1)
            scores[: len(pairs)] += pairs + w[0] - coef @ self.means

    def correlate(self, chosen, vectors, packed):
        for vector, dots in zip(vectors[:, : len(self.A)], packed, strict=True):
            pairs = ((self.A.T * vector) @ self.B).ravel() - vector.sum() * self.means
            dots[: len(chosen)] = np.append(vector.sum(), pairs * self.factors)[chosen]


@pytest.mark.parametrize("source", [Pairs, FastPairs])
@pytest.mark.parametrize("kind", [SpindlyRegressorCV, SpindlyClassifierCV])
def test_a_matrix_that_is_never_built(source, kind):
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=(2, 200, 20))
    y, X = A[:, 3] * B[:, 4] + 0.3 * rng.normal(size=200), source(A, B)
    y, built = y > 0 if kind is SpindlyClassifierCV else y, X.block(slice(None))
    model, expected = kind().fit(X, y), kind().fit(built, y)
    assert model.selected_features_[0] == 3 * 20 + 4
    assert_allclose(model.coef_, expected.coef_, atol=1e-4)
    assert model.score(X, y) == pytest.approx(expected.score(built, y), abs=1e-4)


def test_such_a_matrix_takes_no_memory():
    A, B = np.random.default_rng(0).normal(size=(2, 3000, 100))
    model = SpindlyRegressorCV(init_scales=[1e-18])
    assert peak_bytes(lambda: model.fit(FastPairs(A, B), A[:, 3] * B[:, 4])) < 3000 * 100**2
    assert model.coef_[304] == pytest.approx(1, abs=1e-3)
