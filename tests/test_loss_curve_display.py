"""The loss curve display and the main job that uses it."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.image import imread
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_spindly
from sklearn_spindly.__main__ import main
from sklearn_spindly.evaluation import loss_curve
from sklearn_spindly.plot import LEARNER_COLORS, LossCurveDisplay, learner_color

OPTIONS = {"n_features": 8, "train_sizes": [6, 0, 3], "n_draws": 4, "random_state": 0}


@pytest.fixture
def ax():
    return Figure().subplots()


def test_draws_means_bands_and_one_bound(ax):
    estimators = {"a": Ridge(), "b": Lasso(), "c": make_pipeline(StandardScaler(), Ridge())}
    display = LossCurveDisplay.from_estimator(estimators, "gaussian", ax=ax, **OPTIONS)
    curve, (a, b, c) = display.curves["a"], display.lines_
    assert (display.ax_, display.figure_) == (ax, ax.figure)
    assert_allclose(a.get_data(), [[0, 3, 6], curve.mean[[1, 2, 0]]])
    band_top = display.bands_[0].get_paths()[0].vertices[:, 1].max()
    assert band_top == pytest.approx(np.max(curve.mean + 2 * curve.stderr))
    (bound,) = display.bound_lines_
    assert_allclose(bound.get_ydata(), curve.lower_bound[[1, 2, 0]])
    assert a.get_color() == learner_color(Ridge())
    assert len({line.get_color() for line in (a, b, c, bound)}) == 4


def test_a_second_display_does_not_repeat_the_bound(ax):
    display = LossCurveDisplay(loss_curve(Ridge(), "gaussian", **OPTIONS))
    assert len(display.plot(ax).bound_lines_) == 1
    assert not display.plot(ax).bound_lines_


@pytest.mark.parametrize("options", [{"show_bound": False}, {"loss": "absolute_error"}])
def test_no_bound_is_drawn_if_unwanted_or_unknown(ax, options):
    LossCurveDisplay.from_estimator(Ridge(), "gaussian", ax=ax, **OPTIONS, **options)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["Ridge"]


def test_bad_arguments_are_named(ax):
    with pytest.raises(ValueError, match="curves must be"):
        LossCurveDisplay([1, 2]).plot(ax)
    with pytest.raises(ValueError, match="ax must be"):
        LossCurveDisplay({}).plot("left")


def test_importing_does_not_load_matplotlib():
    script = "import sys, sklearn_spindly.plot; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_main_job_prints_the_separation_and_saves_the_figure(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main([])
    lines = capsys.readouterr().out.splitlines()
    rows = {line[:20].strip(): line[20:].split() for line in lines}
    at_three_logs = rows["Training rows k"].index("21")
    for name in (
        "Lower bound 1 - k/d",
        "GDLinearNeuron",
        "TwoLayerLinearGD",
        "KernelRidgeBaseline",
    ):
        assert float(rows[name][at_three_logs]) >= 1 - 21 / 128 - 0.01
    for name in ("SpindlyRegressor", "EGURegressor"):
        assert float(rows[name][at_three_logs]) <= 0.05
    assert imread(tmp_path / "hadamard.png").std() > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--n-features", "10"], "8 and 12"), (["--output", "absent/a.png"], "no such folder")],
)
def test_main_job_explains_bad_arguments(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main(arguments)
    assert message in capsys.readouterr().err


def test_names_stay_in_the_legend_as_typed():
    names, options = ["_mine", "$5_$10"], {"n_features": 4, "n_draws": 1}
    first = LossCurveDisplay.from_estimator({names[0]: Ridge()}, "hadamard", **options)
    LossCurveDisplay.from_estimator({names[1]: Ridge()}, "hadamard", ax=first.ax_, **options)
    first.figure_.canvas.draw()
    assert [text.get_text() for text in first.ax_.get_legend().get_texts()][:2] == names


def test_no_other_estimator_has_a_colour_near_ours():
    def lab(color):
        linear = ((np.array(to_rgb(color)) + 0.055) / 1.055) ** 2.4
        x, y, z = np.cbrt(
            [[0.434, 0.376, 0.19], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]] @ linear
        )
        return np.array([116 * y, 500 * (x - y), 200 * (y - z)])

    ours = [name for name in LEARNER_COLORS if hasattr(sklearn_spindly, name)]
    others = [*LEARNER_COLORS.keys() - ours, *(f"Mine{i}" for i in range(50))]
    gaps = [lab(learner_color(a)) - lab(learner_color(b)) for a in ours for b in others]
    assert np.linalg.norm(gaps, axis=1).min() > 30
