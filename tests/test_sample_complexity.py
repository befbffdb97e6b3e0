"""The papers' five learners, and the rows that learners need."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LassoCV, LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor

from sklearn_spindly import TwoLayerLinearGD
from sklearn_spindly.datasets import make_hadamard
from sklearn_spindly.evaluation import loss_curve, paper_learners, sample_complexity
from sklearn_spindly.plot import LossCurveDisplay, SampleComplexityDisplay

LEAST_SQUARES = LinearRegression(fit_intercept=False)


@pytest.mark.parametrize("name", ["SpindlyRegressor", "EGURegressor"])
def test_one_feature_in_16384_from_40_rows(name):
    rng, losses = np.random.default_rng(0), []
    for _ in range(20):
        X = rng.choice([-1.0, 1.0], (140, 16384))
        model = paper_learners()[name].fit(X[:40], X[:40, 0])
        losses.append(np.mean((model.predict(X[40:]) - X[40:, 0]) ** 2))
    assert np.mean(losses) < 0.1


def test_the_other_three_stay_on_their_bound():
    slow = dict(list(paper_learners().items())[:3])
    for curve in loss_curve(slow, "sign_flipped", n_features=64, random_state=0).values():
        assert_allclose(curve.mean, curve.lower_bound, atol=0.03)


@pytest.mark.parametrize("loss", [1.0, 0.9, 0.5, 0.1, 1e-6])
def test_least_squares_needs_what_the_bound_says(loss):
    sizes = np.array([32, 4, 16])
    found = sample_complexity(LEAST_SQUARES, "sign_flipped", sizes, loss, n_draws=1)
    assert_array_equal(found.n_rows, np.ceil((1 - loss) * sizes))
    assert_array_equal(found.lower_bound, found.n_rows)


def test_learners_that_need_several_rows_or_never_get_there():
    def problem(d, rng):
        return make_hadamard(d, "sign_flipped", random_state=rng)

    learners = {"lasso": LassoCV(alphas=5), "mean": DummyRegressor()}
    display = SampleComplexityDisplay.from_estimator(
        learners, problem, n_features=[32], n_draws=1, random_state=0
    )
    assert 5 <= display.results["lasso"].n_rows[0] < 20
    assert display.results.to_frame()["n_rows"].isna().tolist() == [False, True]
    assert "never" in display.lines_[1].get_label()
    display.figure_.canvas.draw()


def test_shares_are_read_as_in_learning_curve():
    curve = loss_curve(LEAST_SQUARES, "sign_flipped", n_features=16, train_sizes=[0, 0.01, 0.3, 1])
    assert curve.train_sizes.tolist() == [0, 1, 4, 16]


def test_a_failure_names_the_learner_the_size_and_the_least_that_works():
    learners = {"fine": LEAST_SQUARES, "near": KNeighborsRegressor(7)}
    with pytest.raises(ValueError, match=r"7 would work\. near failed at k = 2"):
        loss_curve(learners, "sign_flipped", n_features=16, train_sizes=[0, 2, 12])


def test_variants_differ_in_colour_and_nothing_covers_them():
    variants = {str(size): TwoLayerLinearGD(hidden_size=size) for size in (2, 3, 4)}
    pair = make_hadamard(8, "sign_flipped", random_state=0)
    display = LossCurveDisplay.from_estimator(variants, pair, n_draws=2, random_state=0)
    display.figure_.canvas.draw()
    assert len({line.get_color() for line in display.lines_}) == 3
    assert not display.bound_lines_  # one target has rank 1
    legend = display.ax_.get_legend().get_window_extent()
    assert legend.y0 >= 0 and not legend.overlaps(display.ax_.get_window_extent())


def test_an_orthogonal_start_has_its_scale():
    X, norms = np.eye(4), []
    for scale in "auto", 0.1:
        network = TwoLayerLinearGD(
            init="orthogonal", init_scale=scale, learning_rate=0.1, random_state=0
        )
        norms.append(network.predict_untrained(X))
    assert_allclose(norms[1], 0.1 * norms[0])


def test_drawing_with_replacement_may_take_more_rows_than_there_are():
    found = sample_complexity(
        LEAST_SQUARES, "sign_flipped", [16], sampling="with_replacement", random_state=0
    )
    assert found.lower_bound[0] == np.ceil(np.log(0.1) / np.log(15 / 16))
    assert 16 < found.n_rows[0] < 50


@pytest.mark.parametrize("seed", range(3))
def test_default_sizes_leave_out_those_that_any_draw_finds_too_few(seed):
    curve = loss_curve(LogisticRegression(), "sign_flipped", n_features=16, random_state=seed)
    assert curve.train_sizes[1] > 2
