"""The calling conventions of the bounds. That they hold is tested under theory/."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_spindly import bounds

VALID = {
    "k": 3,
    "n_features": 8,
    "Y": np.eye(8),
    "p": 3,
    "singular_value": 3.0,
    "target_loss": 1.0,
}
BOUNDS = [getattr(bounds, name) for name in bounds.__all__ if name != "best_guess_loss"]


def call(bound, **changes):
    names = inspect.signature(bound).parameters
    return bound(**{name: VALID[name] for name in names if name in VALID} | changes)


@pytest.mark.parametrize("bound", BOUNDS)
def test_bounds_are_vectorised_and_fall_but_not_below_zero(bound):
    k = np.arange(40, dtype=np.uint8)
    values = call(bound, k=k.reshape(4, 10))
    assert values.shape == (4, 10)
    one_by_one = [call(bound, k=int(size)) for size in k]
    assert all(isinstance(value, float) for value in one_by_one)
    assert_allclose(values.ravel(), one_by_one)
    assert values[0, 0] > values[-1, -1] >= 0
    assert (np.diff(one_by_one) <= 0).all()


@pytest.mark.parametrize("bound", BOUNDS)
@pytest.mark.parametrize("bad", [-1, np.nan, "3"])
def test_every_bad_argument_is_named(bound, bad):
    for name in inspect.signature(bound).parameters:
        with pytest.raises(ValueError, match=f"^{name} must"):
            call(bound, **{name: bad})


@pytest.mark.parametrize("k", [0.5, [1, 2.5], True, None])
def test_fractions_are_not_sizes(k):
    with pytest.raises(ValueError, match="k must hold numbers of rows"):
        bounds.span_lower_bound(k, 8)


@pytest.mark.parametrize("entry", [np.nan, np.inf, None, pd.NA, "1", 1j])
def test_bad_labels_are_named(entry):
    with pytest.raises(ValueError, match=r"\bY\b"):
        bounds.svd_tail_lower_bound(1, [[1, 0], [0, entry]])


def test_svd_tail_takes_vectors_frames_and_extra_rank():
    assert_allclose(bounds.svd_tail_lower_bound([0, 1], [3, 4]), [12.5, 0])
    frame = pd.DataFrame(np.diag([3, 2, 1])).astype("Int64")
    assert_allclose(bounds.svd_tail_lower_bound([0, 1], frame, extra_rank=1), [5 / 9, 1 / 9])


def test_conditions_of_a_theorem_are_enforced():
    with pytest.raises(ValueError, match=r"hidden_size must be .*\[8, inf\)"):
        bounds.two_layer_lower_bound(1, 8, init="orthogonal", hidden_size=4)
    with pytest.raises(ValueError, match=r"learning_rate must be a number in \[0, 0.25\]"):
        bounds.spindly_upper_bound(1, 8, max_input=2)
    with pytest.raises(ValueError, match="p must be"):
        bounds.power_loss_lower_bound(1, 8, p=1.5)
    with pytest.raises(ValueError, match="power of two"):
        bounds.sylvester_order_lower_bound(1, 12)


def test_best_guess_for_losses_that_are_lopsided_or_partly_undefined():
    def lopsided(y, guess):
        return np.where(y > 0, 4, 1) * (y - guess) ** 2

    def logarithmic(y, guess):
        return -y * np.log(guess) - (1 - y) * np.log(1 - guess)

    assert bounds.best_guess_loss(lopsided) == pytest.approx(1.6, abs=1e-9)
    assert bounds.best_guess_loss(logarithmic, (0, 1)) == pytest.approx(np.log(2))
