"""The evaluator, checked with scikit-learn's estimators against plain loops and formulas."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from packaging.version import parse as parse_version
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LassoCV, LinearRegression, MultiTaskLasso, Ridge, SGDRegressor
from sklearn.model_selection import learning_curve
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from sklearn_spindly import GDLinearNeuron, bounds
from sklearn_spindly.datasets import make_gaussian, make_hadamard
from sklearn_spindly.evaluation import loss_curve

LEAST_SQUARES = LinearRegression(fit_intercept=False)
X, Y = np.split(np.random.default_rng(0).standard_normal((12, 8)), [5], axis=1)
FIXED = {"sampling": "in_order", "n_draws": 1}
SMALL = {"n_features": 8, "train_sizes": [0, 3, 6], "n_draws": 3, "random_state": 0}


def plain_loop(estimator, k, rows=slice(None), loss=np.square):
    fits = (clone(estimator).fit(X[:k], y[:k]) for y in Y.T)
    return [loss(fit.predict(X) - y)[rows].mean() for fit, y in zip(fits, Y.T, strict=True)]


class Constant(RegressorMixin, BaseEstimator):
    def __init__(self, value=0.0):
        self.value = value

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), self.value)

    predict_untrained = predict


@pytest.mark.parametrize(
    "estimator",
    [Ridge(), make_pipeline(StandardScaler(), Ridge()), DecisionTreeRegressor(random_state=0)],
)
def test_equals_a_loop_over_targets(estimator):
    curve = loss_curve(estimator, (X, Y), train_sizes=[9, 0, 4, 9], **FIXED)
    late, early = plain_loop(estimator, 9), plain_loop(estimator, 4)
    expected = np.array([late, (Y**2).mean(axis=0), early, late])
    assert_array_equal(curve.train_sizes, [9, 0, 4, 9])
    assert_allclose(curve.target_losses, expected)
    assert_allclose(curve.mean, expected.mean(axis=1))
    assert_allclose(curve.lower_bound, bounds.svd_tail_lower_bound([9, 0, 4, 9], Y))
    assert np.isnan(curve.stderr).all()


def test_targets_are_fitted_together_only_when_that_is_safe_or_asked_for():
    sharing = MultiTaskLasso(0.2)
    curve = loss_curve(sharing, (X, Y), train_sizes=[9], independent_targets=True, **FIXED)
    assert_allclose(curve.mean, np.mean((sharing.fit(X[:9], Y[:9]).predict(X) - Y) ** 2))
    with pytest.raises(ValueError, match="mono-task"):
        loss_curve(sharing, (X, Y), train_sizes=[9], **FIXED)


def test_independent_targets_take_one_fit_per_size():
    shapes = []

    class Counting(Ridge):
        independent_targets = True

        def fit(self, X, y):
            shapes.append(y.shape)
            return super().fit(X, y)

    loss_curve(Counting(), "hadamard", n_features=64, train_sizes=[0, 4, 8], n_draws=1)
    assert shapes == [(4, 64), (8, 64)]


def test_all_targets_at_once_equal_learning_curve_with_sgd():
    H, _ = make_hadamard(16, random_state=0)
    one_pass = {"fit_intercept": False, "max_iter": 1, "tol": None, "shuffle": False}
    sgd = SGDRegressor(penalty=None, learning_rate="constant", eta0=0.04, **one_pass)
    options = {"cv": [(np.arange(16),) * 2], "scoring": "neg_mean_squared_error"}
    scores = [learning_curve(sgd, H, y, train_sizes=[1, 7, 16], **options)[2] for y in H.T]
    ours = GDLinearNeuron(learning_rate=0.04, **one_pass)
    curve = loss_curve(ours, (H, H), train_sizes=[1, 7, 16], **FIXED)
    assert_allclose(curve.target_losses, -np.hstack(scores))


def test_splitting_targets_into_blocks_changes_nothing():
    options = {"n_features": 32, "train_sizes": [0, 9], "n_draws": 2, "noise": 0.5}
    whole, split = (
        loss_curve(Ridge(), "random_signs", independent_targets=flag, random_state=0, **options)
        for flag in (True, False)
    )
    assert_allclose(whole.target_losses, split.target_losses)
    assert_allclose(whole.lower_bound, split.lower_bound)


def test_no_training_rows_scores_the_untrained_learner():
    curve = loss_curve(Constant(2.0), (X, Y), train_sizes=[0], **FIXED)
    assert_allclose(curve.mean, np.mean((Y - 2) ** 2))


def test_unseen_rows_and_other_losses():
    curve = loss_curve(Ridge(), (X, Y), train_sizes=[4, 12], score_on="unseen", **FIXED)
    assert_allclose(curve.target_losses[0], plain_loop(Ridge(), 4, rows=slice(4, None)))
    assert np.isnan(curve.mean[1])
    for loss in ("absolute_error", lambda y, guess: abs(y - guess)):
        curve = loss_curve(Ridge(), (X, Y), train_sizes=[4], loss=loss, **FIXED)
        assert_allclose(curve.target_losses[0], plain_loop(Ridge(), 4, loss=abs))
        assert np.isnan(curve.lower_bound).all()
    curve = loss_curve(Constant(0.1), (X, Y), train_sizes=[4], loss="sign_error", **FIXED)
    assert_allclose(curve.mean, np.mean(Y < 0))


def test_online_curve_is_one_pass():
    sgd = SGDRegressor(shuffle=False, tol=None, max_iter=20)
    curve = loss_curve(sgd, (X, Y), train_sizes=[4, 9], online=True, **FIXED)
    sgd.set_params(max_iter=1)
    assert_allclose(curve.target_losses, [plain_loop(sgd, 4), plain_loop(sgd, 9)])


def test_noise_reaches_only_the_training_labels():
    options = {"n_features": 16, "train_sizes": [0, 16], "n_draws": 30, "random_state": 0}
    curve = loss_curve(LEAST_SQUARES, "hadamard", noise=0.5, **options)
    assert_allclose(curve.mean, [1, 0.25], atol=0.02)


def test_standard_error_is_over_draws():
    curve = loss_curve(Ridge(), lambda rng: make_gaussian(8, random_state=rng), n_draws=5)
    assert curve.train_sizes.tolist() == list(range(9))
    assert (curve.stderr > 0).all()
    assert_allclose(curve.stderr, pd.DataFrame(curve.draw_losses).sem(axis=1))


@pytest.mark.parametrize(
    ("problem", "options"),
    [
        ("hadamard", {}),
        ("doubled", {}),
        ("doubled_constant", {}),
        ("bit_patterns", {"n_features": 64}),
        ("sign_flipped", {"n_features": 12}),
        ("sign_flipped", {"loss": "absolute_error"}),
        ("sign_flipped", {"loss": lambda y, guess: 3 * (y - guess) ** 4}),
        ("sign_flipped", {"score_on": "unseen"}),
        ("duplicated", {"sampling": "in_order", "problem_params": {"n_copies": 1}}),
    ],
)
def test_least_squares_lies_on_the_bound(problem, options):
    curve = loss_curve(LEAST_SQUARES, problem, **SMALL | options)
    assert_allclose(curve.mean, curve.lower_bound, atol=1e-9)


@pytest.mark.parametrize(
    ("problem", "options", "expected"),
    [
        ("complemented", {}, [1 / 4, 1 / 7, 1 / 28]),
        ("complemented", {"loss": "absolute_error"}, [1 / 2, 2 / 7, 1 / 14]),
        ("permuted", {}, [1, 4 / 7, 1 / 7]),
        ("gaussian", {}, [1, 25 / 64, 4 / 64]),
        ("gaussian", {"problem_params": {"n_samples": 6}}, [1, 5 / 16, 0]),
        ("gaussian", {"score_on": "unseen"}, [1, 5 / 8, 2 / 8]),
        ("doubled_binary", {}, [1 / 4, 5 / 32, 2 / 32]),
        ("parity", {"n_features": 3}, [1, 5 / 8, 2 / 8]),
        ("hadamard", {"score_on": "unseen"}, bounds.unseen_rows_lower_bound([0, 3, 6], 8)),
        ("hadamard", {"sampling": "with_replacement"}, (7 / 8) ** np.array([0, 3, 6])),
        ("hadamard", {"sampling": "with_replacement", "train_sizes": [30]}, (7 / 8) ** 30),
        ("duplicated", {"sampling": "with_replacement"}, (7 / 8) ** np.array([0, 3, 6])),
        ("duplicated", {"n_features": 4, "train_sizes": [3]}, 11 / 28),
        ("duplicated", {"score_on": "unseen"}, np.nan),
    ],
)
def test_the_bound_follows_the_options(problem, options, expected):
    assert_allclose(loss_curve(Ridge(), problem, **SMALL | options).lower_bound, expected)


def test_several_estimators_share_the_draws():
    curves = loss_curve({"ridge": Ridge(), "tree": ExtraTreeRegressor()}, "gaussian", **SMALL)
    alone = loss_curve(ExtraTreeRegressor(), "gaussian", **SMALL)
    assert_array_equal(curves["tree"].draw_losses, alone.draw_losses)
    frame = curves.to_frame()
    assert frame.columns.tolist() == ["estimator", "train_size", "mean", "stderr", "lower_bound"]
    assert frame["estimator"].tolist() == ["ridge"] * 3 + ["tree"] * 3
    assert_array_equal(frame["mean"][3:], alone.mean)


def test_only_unseeded_estimators_get_seeds():
    def spread(tree):
        options = {"train_sizes": [6], "n_draws": 4, "sampling": "in_order", "random_state": 0}
        return np.ptp(loss_curve(make_pipeline(tree), (X, Y), **options).draw_losses)

    unseeded = ExtraTreeRegressor()
    assert spread(unseeded) == spread(unseeded) > 0
    assert unseeded.random_state is None
    assert spread(ExtraTreeRegressor(random_state=1)) == 0


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_any_back_end_gives_the_serial_result(backend):
    estimators = {"ridge": Ridge(), "tree": ExtraTreeRegressor()}
    options = SMALL | {"noise": 0.1, "sampling": "with_replacement"}
    serial = loss_curve(estimators, "random_signs", **options)
    with parallel_config(backend=backend):
        parallel = loss_curve(estimators, "random_signs", n_jobs=2, **options)
    pd.testing.assert_frame_equal(parallel.to_frame(), serial.to_frame(), check_exact=True)


@pytest.mark.parametrize("container", [sparse.coo_array, pd.DataFrame, pl.DataFrame, list])
def test_containers_give_the_same_curve(container):
    options = {"train_sizes": [0, 4], "n_draws": 2, "random_state": 0}
    expected = loss_curve(KernelRidge(), (X, Y), **options).mean
    assert_allclose(loss_curve(KernelRidge(), (container(X), Y), **options).mean, expected)


def test_pipelines_can_pick_columns_by_name():
    frame = pd.DataFrame(X, columns=list("abcde"), index=range(12, 0, -1)).assign(note="text")
    pipeline = make_pipeline(make_column_transformer(("passthrough", list("abcde"))), Ridge())
    curve = loss_curve(pipeline, (frame, Y), train_sizes=[4], **FIXED)
    assert_allclose(curve.target_losses[0], plain_loop(Ridge(), 4))


@pytest.mark.parametrize("verbose", [False, True])
def test_progress_bar(verbose, capsys):
    loss_curve(Ridge(), "gaussian", verbose=verbose, **SMALL)
    assert ("3/3" in capsys.readouterr().err) == verbose


def test_results_pickle_under_public_names():
    curves = loss_curve({"ridge": Ridge()}, "gaussian", **SMALL)
    stored = pickle.dumps(curves)
    assert b"sklearn_spindly.evaluation._" not in stored
    assert_array_equal(pickle.loads(stored)["ridge"].mean, curves["ridge"].mean)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_a_large_curve_stays_under_a_gigabyte():
    # Ten draws that were kept would already take 1.3 GB.
    script = """
from sklearn_spindly import GDLinearNeuron
from sklearn_spindly.evaluation import loss_curve
neuron = GDLinearNeuron(learning_rate=1 / 4096, fit_intercept=False, max_iter=1, tol=None)
loss_curve(neuron, "sign_flipped", n_features=4096, train_sizes=[0, 36, 4096], n_draws=10)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    peak_kib = int(subprocess.check_output([sys.executable, "-c", script]))
    assert peak_kib * 1024 < 1e9


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"estimator": Ridge}, "estimator must be an instance"),
        ({"estimator": StandardScaler()}, "estimator must be an instance"),
        ({"estimator": {}}, "empty dictionary"),
        ({"estimator": KernelRidge(kernel="precomputed")}, "precomputed"),
        ({"estimator": Ridge(alpha=-1)}, "alpha"),
        ({"estimator": Constant(np.nan)}, "Constant predicted NaN"),
        ({"problem": "hadamrd"}, "problem must be 'hadamard' or"),
        ({"problem": (X, Y)}, "only to a problem given by name"),
        ({"problem": X, "n_features": None}, "problem must be a name, a pair"),
        ({"problem": (X, Y[1:]), "n_features": None}, "12 rows but Y has 11"),
        ({"problem": (X * np.nan, Y), "n_features": None}, "X contains NaN"),
        ({"problem": (X, [None] * 12), "n_features": None}, "Y contains .* missing value"),
        ({"problem": lambda rng: X, "n_features": None}, "must return a pair"),
        (
            {"problem": lambda rng: make_gaussian(8, n_samples=rng.randint(9, 999))}
            | {"n_features": None},
            "one shape in every draw",
        ),
        ({"n_features": None}, "n_features must be"),
        ({"n_features": 2**20}, "the limit is"),
        ({"problem_params": {"noise": 1}}, r"problem_params takes \['shuffle_columns'\]"),
        ({"train_sizes": [1.5]}, "train_sizes must"),
        ({"train_sizes": [-1]}, "train_sizes must"),
        ({"train_sizes": []}, "train_sizes must"),
        ({"train_sizes": 4}, "train_sizes must"),
        ({"train_sizes": [9]}, "the problem has 8 rows"),
        ({"train_sizes": [10**10], "sampling": "with_replacement"}, "the limit is"),
        ({"n_draws": 0}, "n_draws must be"),
        ({"n_draws": 10**10}, "the limit is"),
        ({"sampling": "bootstrap"}, "sampling must be"),
        ({"noise": np.nan}, "noise must be"),
        ({"loss": "mse"}, "loss must be"),
        ({"loss": lambda y, guess: 0.0}, "one value per label"),
        ({"score_on": "test"}, "score_on must be"),
        ({"online": True}, "needs partial_fit"),
        ({"independent_targets": "yes"}, "independent_targets must be"),
        ({"random_state": -1}, "random_state must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"verbose": -1}, "verbose must be"),
    ],
)
def test_bad_arguments_are_explained(changes, message):
    with pytest.raises(ValueError, match=message):
        loss_curve(**{"estimator": Ridge(), "problem": "hadamard"} | SMALL | changes)


@pytest.mark.parametrize("estimator", [LassoCV(alphas=[0.1, 1]), KNeighborsRegressor()], ids=repr)
def test_an_estimator_that_needs_five_rows(estimator):
    options = {"n_features": 16, "n_draws": 2}
    curve = loss_curve(estimator, "sign_flipped", **options)
    assert curve.train_sizes.tolist() == [0, 6, 8, 10, 12, 14, 16]
    assert np.isfinite(curve.mean).all()
    with pytest.raises(ValueError, match=r"train_sizes.*5 would work"):
        loss_curve(estimator, "sign_flipped", train_sizes=[2, 8], **options)


@pytest.mark.skipif(parse_version(sklearn.__version__).release < (1, 7), reason="cannot index them")
def test_a_pyarrow_table():
    X = np.random.default_rng(0).standard_normal((20, 3))
    curves = [
        loss_curve(Ridge(), (rows, X[:, 0]), random_state=0)
        for rows in (X, pa.table(list(X.T), names=list("abc")))
    ]
    assert_allclose(curves[1].mean, curves[0].mean)


def test_a_progress_bar_on_the_multiprocessing_back_end(capsys):
    with parallel_config(backend="multiprocessing"):
        loss_curve(Ridge(), "hadamard", n_features=4, n_draws=3, n_jobs=2, verbose=True)
    assert "3/3" in capsys.readouterr().err
