"""Does rotating the features, in training and prediction alike, change the predictions?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group, permutation_test
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import check_array

from .._learners import Matrix, as_columns, check_estimator, draw_seeds, seeded
from .._validation.params import COUNT, Range, check_memory, check_param
from .._validation.problems import check_pair
from ..datasets._sampling import Seed, make_rng

ROUNDING = 1e-6  # a relative change that rounding can explain
SOLVER_TOLERANCE = 1e-2  # one that an iterative solver's stopping rule could explain
DIVERGED = 1e3  # the spread of the predictions over the largest label
SIGNIFICANCE, UNREMARKABLE = 1e-3, 0.02  # p-values
ENOUGH_SEEDS = 50  # to see what Adam does to a small network


@dataclass(frozen=True)
class RotationReport:
    """The outcome of :func:`check_rotation_invariance`.

    Changes are root mean squares, relative to the standard deviation of the predictions.

    Attributes
    ----------
    verdict : {"invariant", "not_invariant", "inconclusive"}
        What the experiment supports.
    reason : str
        Why, in one sentence.
    rotation_change : float
        The largest change in the predictions under a rotation, with the seed held fixed.
    seed_change : float
        Their change under a new seed, with no rotation.
    p_value : float
        Of the hypothesis that rotation leaves the distribution over seeds unchanged; NaN
        if that test was not needed.
    """

    __module__ = "sklearn_spindly.diagnostics"

    verdict: str
    reason: str
    rotation_change: float = np.nan
    seed_change: float = np.nan
    p_value: float = np.nan


def check_rotation_invariance(
    estimator: BaseEstimator,
    X: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    n_rotations: int = 3,
    n_seeds: int = ENOUGH_SEEDS,
    random_state: Seed = None,
) -> RotationReport:
    """Test whether an estimator predicts the same after its features are rotated.

    A rotation-invariant learner needs about d examples to learn a single feature out of d.

    The verdict is "invariant" if every rotation tried leaves the predictions unchanged to
    1e-6, and "not_invariant" if they change by over 1% while a new seed changes nothing. A
    randomised estimator is fitted from many seeds, with and without a rotation. It is
    "not_invariant" if a permutation test tells the two distributions apart at the level 0.001,
    and "invariant", in distribution, if at least 50 seeds show no sign of a difference. All else
    is "inconclusive". "invariant" is evidence, and not proof.

    The theorem covers plain gradient descent from a Gaussian start. Adam divides each weight's
    step by the size of its own gradients, so it prefers the axes and is outside the theorem.

    Parameters
    ----------
    estimator : estimator
        Any regressor, classifier or pipeline. It is cloned, and its seeds are replaced.
    X : array-like of shape (n_samples, n_features), default=None
        Dense rows: three quarters to train on, and all to predict. None makes 64 Gaussian
        rows with 64 features of unequal scale and a sparse target.
    y : array-like of shape (n_samples,), default=None
        Numeric labels for `X`.
    n_rotations : int, default=3
        Number of random rotations.
    n_seeds : int, default=50
        Fits with and without rotation for a randomised estimator, at least 8. A doubtful
        result is tried again with four times as many.
    random_state : int, RandomState or None, default=None
        Source of the data, the rotations and the estimator's seeds.

    Returns
    -------
    RotationReport
        The verdict, its reason and the measurements.

    Examples
    --------
    >>> from sklearn.linear_model import Lasso, Ridge
    >>> from sklearn_spindly.diagnostics import check_rotation_invariance
    >>> check_rotation_invariance(Ridge(), random_state=0).verdict
    'invariant'
    >>> check_rotation_invariance(Lasso(0.01), random_state=0).verdict
    'not_invariant'
    """
    check_estimator(estimator)
    check_param("n_rotations", n_rotations, COUNT)
    check_param("n_seeds", n_seeds, Range(8, integer=True))
    rng = make_rng(random_state)
    rows, labels = _checked_data(X, y, is_classifier(estimator), rng)
    n_train = 3 * len(rows) // 4

    def respond(features: Matrix, seed: int) -> Matrix:
        fitted = seeded(estimator, seed, override=True).fit(features[:n_train], labels[:n_train])
        return _response(fitted, features)

    seed = draw_seeds(rng)
    plain = respond(rows, seed)
    runs = [plain]
    for _ in range(n_rotations):
        rotated_rows = rows @ ortho_group.rvs(rows.shape[1], random_state=rng)
        runs.append(respond(rotated_rows, seed))
    spread = max(float(run.std(axis=0).max()) for run in runs)
    if spread <= 1e-12 * np.abs(runs).max():
        return RotationReport("inconclusive", "The predictions are constant on this data.")
    if not is_classifier(estimator) and spread > DIVERGED * np.abs(labels).max():
        return RotationReport("inconclusive", "The fit diverges on this data.")

    def change(run: Matrix) -> float:
        return float(np.sqrt(np.mean(((run - plain) / spread) ** 2)))

    moved, reseeded = max(map(change, runs)), change(respond(rows, draw_seeds(rng)))
    p_value, shaken = np.nan, rows * (1 + 1e-14 * np.random.default_rng(0).normal(size=rows.shape))
    if moved <= ROUNDING:
        verdict, reason = "invariant", "No rotation changed the predictions."
    elif reseeded <= ROUNDING and moved <= SOLVER_TOLERANCE:
        verdict, reason = "inconclusive", "The change is small enough to be a solver's tolerance."
    elif reseeded <= ROUNDING and 10 * change(respond(shaken, seed)) > moved:
        verdict, reason = (
            "inconclusive",
            "Rounding alone does as much, through ties or a cut-off solver.",
        )
    elif reseeded <= ROUNDING:
        verdict, reason = "not_invariant", "Rotation changed the predictions, and a seed does not."
    else:
        for count in n_seeds, 4 * n_seeds:
            samples = [
                respond(features, each).ravel() / spread
                for features in (rows, rotated_rows)
                for each in draw_seeds(rng, count)
            ]
            p_value = _same_distribution_p_value(np.array(samples), rng)
            if not SIGNIFICANCE < p_value <= 10 * UNREMARKABLE:
                break
        if p_value <= SIGNIFICANCE:
            verdict, reason = "not_invariant", "Rotation changed the distribution over seeds."
        elif p_value > UNREMARKABLE and count >= ENOUGH_SEEDS:
            verdict, reason = "invariant", "In distribution: a rotation acts like a new seed."
        else:
            verdict, reason = "inconclusive", "These seeds are too few to tell; raise n_seeds."
    return RotationReport(verdict, reason, moved, reseeded, p_value)


def _checked_data(X: Any, y: Any, classes: bool, rng: np.random.RandomState) -> tuple[Matrix, Any]:
    if X is None and y is None:
        # Fewer rows than features, so that the learner's bias decides the predictions, and
        # unequal scales, so that a scaler makes a difference.
        rows = rng.standard_normal((64, 64)) * rng.permutation(np.geomspace(0.25, 1.5, 64))
        labels = rows[:, :3] @ (1 / rows[:, :3].std(axis=0)) / np.sqrt(3)
        return rows, (labels > np.median(labels)).astype(int) if classes else labels
    if X is None or y is None:
        raise ValueError("X and y must be given together.")
    rows = check_array(
        X, dtype=np.float64, ensure_min_samples=4, ensure_min_features=2, input_name="X"
    )
    check_memory("The rotation", rows.shape[1], rows.shape[1])
    columns = check_pair(rows, y, "y")[1]
    if columns.shape[1] != 1:
        raise ValueError(f"y must be a single target; got {columns.shape[1]} columns.")
    order = rng.permutation(len(rows))  # sorted data could leave a class out of training
    return rows[order], columns[order, 0]


def _response(fitted: BaseEstimator, X: Matrix) -> Matrix:
    """Return the finest output that the estimator has: class labels would hide small changes."""
    methods = ("decision_function", "predict_proba", "predict")
    values = next(getattr(fitted, name) for name in methods if hasattr(fitted, name))(X)
    return as_columns(values, fitted)


def _same_distribution_p_value(samples: Matrix, rng: np.random.RandomState) -> float:
    """Compare the two halves of `samples` by a permutation test of their energy distance."""
    distances = cdist(samples, samples)

    # All distances have a fixed sum, so the energy distance rises with this part of it.
    def across(first: np.ndarray, second: np.ndarray, axis: int) -> np.ndarray:
        sides = np.zeros((*first.shape[:-1], len(samples)))
        np.put_along_axis(sides, first.astype(int), 1, axis)
        return np.sum(sides @ distances * (1 - sides), axis)

    halves = np.split(np.arange(len(samples)), 2)
    test = permutation_test(
        halves, across, vectorized=True, batch=500, alternative="greater", rng=draw_seeds(rng)
    )
    return float(test.pvalue)
