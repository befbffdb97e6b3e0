"""The displays of the path and of the cross-validated error."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes, load_wine
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

from sklearn_spindly import SpindlyClassifierCV, SpindlyRegressorCV
from sklearn_spindly.plot import CVErrorDisplay, PathDisplay


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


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
    assert_allclose(path.lines_[0].get_ydata(), model.coef_path_[1][4, 1:] * X[:, 4].std())
    errors = CVErrorDisplay.from_estimator(model)
    assert_allclose(errors.lines_[-1].get_ydata(), model.cv_errors_[0][-1][1:].mean(axis=1))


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
