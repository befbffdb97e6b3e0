"""Each loss and matrix against plain NumPy, and the solver on parts that it has never seen."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from sklearn_spindly._data.columns import ColumnOptions, Columns
from sklearn_spindly._data.scaling import Scaling
from sklearn_spindly._data.source import InMemory
from sklearn_spindly._families import Outcomes, Units, family_named
from sklearn_spindly._jit.compiler import Kernel, Remote

N, RNG = 40, np.random.default_rng(0)


def loss_of(name, y, strata=None, counts=None, **settings):
    family, values, weights = family_named(name, **settings).read(y, np.ones(N))
    k = family.n_outputs(values)
    return family.loss(
        Outcomes(values, weights, None, strata, counts), Units(np.zeros(k), np.ones(k))
    )


LIVES = np.rec.fromarrays([RNG.random(N) < 0.7, RNG.integers(8, size=N)], names="event,time")
LATE = np.rec.fromarrays(
    [LIVES.event, LIVES.time + 1, RNG.integers(LIVES.time + 1)], names="event,time,entry"
)
LOSSES = {
    "squared": loss_of("squared_error", RNG.normal(size=N)),
    "logistic": loss_of("log_loss", np.arange(N) % 2),
    "softmax": loss_of("log_loss", np.arange(N) % 4),
    "several targets": loss_of("squared_error", RNG.normal(size=(N, 3))),
    "huber": loss_of("huber", RNG.normal(size=N), epsilon=0.7),
    "poisson": loss_of("poisson", RNG.poisson(1, N)),
    "tweedie": loss_of("tweedie", RNG.poisson(1, N) * 1.7, power=1.4),
    "gamma": loss_of("gamma", RNG.gamma(2, size=N)),
    "cox": loss_of("cox", LIVES, np.arange(N) % 2),
    "cox with entry": loss_of("cox", LATE, np.arange(N) % 2),
    "cox with counts": loss_of("cox", LIVES, None, RNG.integers(1, 9, N)),
}


@pytest.mark.parametrize("name", LOSSES)
def test_derivatives_match_finite_differences(name):
    rng = np.random.default_rng(1)
    weights = rng.random((2, N)) * (rng.random((2, N)) < 0.8)
    loss = Remote(LOSSES[name].weighted(weights, weights))
    scores, change = rng.normal(size=(2, 2 * len(loss.targets), N))

    def evaluate(scores):
        slopes, totals = np.empty_like(scores), np.zeros((3, len(scores)))
        loss.evaluate_rows(scores, slopes, totals)
        return totals[0, :2], slopes

    (above, rising), (below, falling) = (evaluate(scores + h * change) for h in (1e-6, -1e-6))
    values, slopes = evaluate(scores)
    assert (values > 0).all()
    assert_allclose((above - below) / 2e-6, np.sum((slopes * change).reshape(2, -1), 1), 1e-6)
    if name == "huber":  # beyond the threshold it reports some curvature where there is none
        change *= np.abs(scores - loss.targets) < loss.threshold
    loss.hessian_product(change)
    assert_allclose((rising - falling) / 2e-6, change, atol=1e-6)


@pytest.mark.parametrize("density", [0.05, 0.6])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_vectors", [1, 6, 11])
def test_products_match_numpy(density, form, n_vectors):
    rng = np.random.default_rng(0)
    X = rng.normal(1, 1, (200, 50)) * (rng.random((200, 50)) < density)
    source, roles = InMemory(form(X)), Columns.of(ColumnOptions(always_include=[7]), None, 50)
    scaling = Scaling(source.statistics(np.ones(200)), roles, True, True)
    plain = np.c_[np.ones(200), (X[:, scaling.columns] - scaling.means) * scaling.factors]
    matrix, chosen = (
        Remote(source.for_solver(scaling, density < 0.1, 1)),
        np.uint32([0, 1, 5, 6, 7, 20, 41]),
    )
    vectors, packed = rng.normal(size=(n_vectors, 200)), np.zeros((n_vectors, 9))
    matrix.correlate(chosen, vectors, packed)
    assert_allclose(packed[:, :7], vectors @ plain[:, chosen], atol=1e-5)
    expected = vectors + packed[:, :7] @ plain[:, chosen].T
    matrix.multiply(chosen, packed, vectors)
    assert_allclose(vectors, expected, atol=1e-4)


def last(values: np.ndarray):
    return values[len(values) - 1]


def test_a_kernel_tells_types_and_layouts_apart():
    kernel, values = Kernel(last), np.arange(10.0)
    assert [kernel(each) for each in (values, values[::2], np.float32(values[:4]))] == [9, 8, 3]


def test_a_misspelt_field_is_refused():
    with pytest.raises(TypeError, match="ofset"):
        LOSSES["squared"].replace(ofset=None)
