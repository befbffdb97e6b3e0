"""The displays of the path and of the cross-validated error."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes, load_wine
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

from sklearn_spindly import SpindlyClassifierCV, SpindlyRegressorCV, SpindlySelector
from sklearn_spindly.plot import CVErrorDisplay, PathDisplay, SelectionDisplay


@pytest.mark.parametrize("height", [2, 5])
def test_labels_do_not_overlap_even_when_the_lines_do(height):
    times = np.arange(1.0, 6)
    ax = plt.subplots(figsize=(5, height), layout="constrained")[1]
    display = PathDisplay(times, np.tile(times, (30, 1))).plot(ax, n_labels=20)
    display.figure_.canvas.draw()
    boxes = [plt.Text.get_window_extent(label) for label in display.labels_]
    assert len(boxes) >= 8
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_the_displays_draw_the_estimators_records():
    X, y = load_diabetes(return_X_y=True)
    model = SpindlyRegressorCV().fit(X, np.column_stack([y, X[:, 4]]))
    path = PathDisplay.from_estimator(model, output=1, n_labels=1)
    assert path.labels_[0].get_text() == "x4"
    drawn = np.interp(
        model.path_times_[1][1:] / model.path_times_[1][1], *path.lines_[0].get_data()
    )
    assert_allclose(drawn, model.coef_path_[1][4, 1:] * X[:, 4].std(), atol=1e-12)
    errors = CVErrorDisplay.from_estimator(model)
    assert_allclose(errors.lines_[-1].get_ydata(), model.cv_errors_[0][-1][1:].mean(axis=1))
    [star] = [line for line in errors.ax_.lines if line.get_label() == "Chosen"]
    assert star.get_xdata()[0] == pytest.approx(PathDisplay.from_estimator(model).chosen_time)


def test_a_class_can_be_chosen():
    model = SpindlyClassifierCV().fit(*load_wine(return_X_y=True, as_frame=True))
    assert PathDisplay.from_estimator(model, output=2).ax_.get_ylabel().endswith("class 2")
    assert CVErrorDisplay.from_estimator(model).ax_.get_ylabel() == "Held-out log loss"
    with pytest.raises(ValueError, match="output"):
        PathDisplay.from_estimator(model, output=3)


@pytest.mark.parametrize("display", [PathDisplay, CVErrorDisplay])
def test_other_estimators_are_refused(display):
    with pytest.raises(NotFittedError):
        display.from_estimator(SpindlyRegressorCV())
    with pytest.raises(ValueError, match="SpindlyRegressorCV"):
        display.from_estimator(Ridge().fit([[0], [1]], [0, 1]))


def test_names_are_drawn_as_typed():
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = SpindlyClassifierCV().fit(X.add_suffix("_$10k_$20k"), y.map("$_{}_$".format))
    display = PathDisplay.from_estimator(model)
    display.figure_.canvas.draw()
    assert display.labels_[0].get_text().endswith("_$10k_$20k")


@pytest.mark.parametrize("x_axis", ["fitting", "n_features"])
@pytest.mark.parametrize("signal", [0, 1])
def test_a_short_list_is_marked_and_the_lines_stay_inside(x_axis, signal):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((80, 300))
    y = signal * (X[:, 7] - X[:, 9]) + 0.5 * rng.standard_normal(80)
    model = SpindlyRegressorCV(selection="sparse").fit(X, y)
    display = PathDisplay.from_estimator(model, x_axis=x_axis)
    assert {label.get_text() for label in display.labels_} == {
        f"x{j}" for j in model.selected_features_
    }
    assert "time" not in display.ax_.get_xlabel().lower()
    (left, right), (low, high) = display.ax_.get_xlim(), display.ax_.get_ylim()
    points = np.vstack(
        [line.get_xydata() for line in display.ax_.lines if line.get_linestyle() == "-"]
    )
    assert ((points >= [left, low]) & (points <= [right, high])).all()
    errors = CVErrorDisplay.from_estimator(model)
    assert_allclose(
        errors.lines_[0].get_xydata().T, [model.list_lengths_, model.list_errors_.mean(axis=1)]
    )


def test_the_starts_are_named_in_words_and_the_bands_stay_above_zero():
    errors = [np.array([[1.0] * 3, [1e-4, 1e-4, 1], [1e-4, 1e-4, 0.5]])] * 3
    display = CVErrorDisplay([1e-18, 1e-2, 1e6], [np.arange(3.0)] * 3, errors).plot()
    assert [line.get_label() for line in display.lines_] == [
        f"{word} features" for word in ("Few", "Some", "Many")
    ]
    assert min(band.get_paths()[0].vertices[:, 1].min() for band in display.ax_.collections) > 0


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_selectors_table_is_drawn(shuffled):
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    selector = SpindlySelector().fit(X, y.sample(frac=1, random_state=0) if shuffled else y)
    display = SelectionDisplay.from_estimator(selector)
    display.figure_.canvas.draw()
    assert_allclose(display.bars_.datavalues, selector.results_["effect"])
    assert display.ax_.get_title().startswith(f"{len(selector.selected_features_)} selected")
