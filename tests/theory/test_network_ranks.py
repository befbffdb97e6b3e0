"""What gradient descent can reach with fully connected linear layers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from theory_tools import EXACT, H16, assert_mean_at_least, full_batch, rank

from sklearn_spindly import DeepLinearGD, TwoLayerLinearGD, bounds
from sklearn_spindly.datasets import hadamard_matrix
from sklearn_spindly.diagnostics import prediction_rank
from sklearn_spindly.evaluation import loss_curve

SEEN = [1, 2, 4, 8]
UNSEEN = np.setdiff1d(range(16), SEEN)
REORDERED = H16[[*SEEN, *UNSEEN]]


@pytest.mark.parametrize(
    ("init", "hidden_size", "expected"),
    [
        ("gaussian", 16, 9),
        ("gaussian", 2, 6),
        ("zero_input", 16, 4),
        ("orthogonal", 16, 5),
        ("orthogonal", 32, 5),
        ("zero_output", 16, 8),
    ],
)
def test_rank_of_two_layers_by_start(init, hidden_size, expected):
    network = TwoLayerLinearGD(
        init=init, hidden_size=hidden_size, init_scale=0.25, **full_batch(3000, 0.01)
    )
    report = prediction_rank(network, REORDERED, REORDERED, 4, random_state=0)
    start = "any" if init == "gaussian" else init
    bound = bounds.two_layer_lower_bound(4, 16, init=start, hidden_size=hidden_size)
    assert report.rank == expected
    assert report.lower_bound == pytest.approx(bound)
    assert report.loss >= bound - 1e-9
    assert init != "zero_input" or report.loss == pytest.approx(bound)


def test_orthonormal_columns_in_a_narrow_layer_do_not_lower_the_rank():
    rng = np.random.default_rng(0)
    start = [np.linalg.qr(rng.normal(size=(16, 8)))[0], rng.normal(0, 0.25, 8)]
    network = TwoLayerLinearGD(init=start, hidden_size=8, **full_batch(3000, 0.01))
    assert prediction_rank(network, REORDERED, REORDERED, 4).rank == 9


@pytest.mark.parametrize("batch", ["online", "full"])
def test_the_form_of_the_trained_layers(batch):
    rng = np.random.default_rng(0)
    W0, v0, X = rng.normal(0, 0.25, (16, 16)), rng.normal(0, 0.25, 16), H16[SEEN]
    options = full_batch(200, 0.01) | {"batch": batch}
    network = TwoLayerLinearGD(init=[W0, v0], hidden_size=16, **options).fit(X, X[:, 5])
    W, v = network.layers_
    assert not np.allclose(W, W0)
    assert rank(np.vstack([v0, X @ W0, v, W - W0])) == rank(np.vstack([v0, X @ W0])) == 5
    assert_allclose(H16[UNSEEN] @ (W - W0), 0, **EXACT)
    span = np.vstack([W0 @ v0, X @ W0 @ W0.T, X])
    assert rank(np.vstack([span, network.coef_])) == rank(span) == 9


@pytest.mark.parametrize(("scale", "expected", "within"), [(0.01, 0.5, 0.01), (0.25, 1.0, 0.15)])
def test_a_large_start_adds_noise_on_unseen_rows(scale, expected, within):
    network = TwoLayerLinearGD(hidden_size=16, init_scale=scale, **full_batch(500, 0.01))
    options = {"n_features": 16, "train_sizes": [8], "n_draws": 60, "random_state": 0}
    curve = loss_curve(network, "sign_flipped", **options)
    assert curve.mean[0] == pytest.approx(expected, abs=within)
    assert_mean_at_least(curve.draw_losses[0], curve.lower_bound[0])


@pytest.mark.parametrize(
    ("init", "depth", "expected", "within"),
    [
        ("gaussian", 2, 13, 0),
        ("gaussian", 3, 30, 6),
        ("gaussian", 4, 53, 11),
        *[("orthogonal", depth, 7, 0) for depth in (2, 3, 4)],
    ],
)
def test_depth_defeats_the_rank_argument(init, depth, expected, within):
    rows = hadamard_matrix(64)[2 ** np.arange(6)]
    options = {"hidden_size": 64, "init_scale": 1 / 8, "random_state": 0}
    network = DeepLinearGD(depth=depth, init=init, **options, **full_batch(30, 0.002))
    assert rank(network.fit(rows, rows).coef_) == pytest.approx(expected, abs=within)


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_a_random_start_obeys_the_span_bound_at_any_depth_under_an_embedding(depth):
    embedded = np.random.default_rng(0).normal(size=(16, 16))
    network = DeepLinearGD(depth=depth, hidden_size=8, init_scale=0.2, **full_batch(100, 0.005))
    curve = loss_curve(network, (embedded, H16), train_sizes=[4], n_draws=20, random_state=0)
    assert_mean_at_least(curve.draw_losses[0], bounds.span_lower_bound(4, 16))
