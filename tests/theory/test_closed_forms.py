"""Loss curves that are known exactly."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from theory_tools import (
    EXACT,
    H8,
    ONE_PASS,
    all_balanced_orders,
    all_sign_flips,
    loss,
)

from sklearn_spindly import GDLinearNeuron, KernelRidgeBaseline, MinNormRegressor

K = np.arange(1, 9)
SEEN = K / 8


def curve(learner):
    return np.array([loss(learner, H8, H8, k) for k in K])


@pytest.mark.parametrize(("rate", "passes"), [(0.05, 2), (1 / 8, 1), (0.24, 30)])
def test_neuron_on_orthogonal_rows(rate, passes):
    neuron = GDLinearNeuron(learning_rate=rate, **ONE_PASS | {"max_iter": passes})
    assert_allclose(curve(neuron), 1 - SEEN + SEEN * (1 - 8 * rate) ** (2 * passes), **EXACT)


def test_neuron_diverges_past_two_over_d():
    with pytest.raises(ValueError, match="learning_rate"):
        GDLinearNeuron(learning_rate=0.26, **ONE_PASS | {"max_iter": 500}).fit(H8, H8[:, 1])


def test_linear_kernel_ridge():
    losses = curve(KernelRidgeBaseline(kernel="linear", alpha=2.0, fit_intercept=False))
    assert_allclose(losses, 1 - SEEN + SEEN * (2 / (8 + 2)) ** 2, **EXACT)
    assert losses[2] == pytest.approx(0.64)


def test_rbf_kernel():
    losses = curve(KernelRidgeBaseline(kernel="rbf", gamma=0.05, alpha=0.0, fit_intercept=False))
    rho = np.exp(-2 * 0.05 * 8)
    assert_allclose(losses, (1 - SEEN) * (1 + K * rho**2 / (1 + (K - 1) * rho) ** 2), **EXACT)
    assert losses[2] == pytest.approx(0.730011, abs=1e-6)


def test_an_intercept_moves_least_squares_off_the_bound():
    learner = MinNormRegressor(fit_intercept=True)
    assert_allclose(curve(learner), (1 - SEEN) * (1 + 1 / K), **EXACT)
    for pairs, factor in [(all_sign_flips(H8), 1), (all_balanced_orders(H8), 8 / 7)]:
        assert_allclose(np.mean([loss(learner, X, y, 3) for X, y in pairs]), 5 / 6 * factor)
