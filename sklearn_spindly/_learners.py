"""What the evaluator and the diagnostics need to know about an arbitrary estimator."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

Matrix = NDArray[np.float64]


def check_estimator(estimator: BaseEstimator) -> None:
    """Raise unless `estimator` is an instance that fits and predicts rows of features."""
    methods = ("fit", "predict", "get_params", "__sklearn_tags__")
    if isinstance(estimator, type) or not all(hasattr(estimator, name) for name in methods):
        raise ValueError(
            "estimator must be an instance of a scikit-learn estimator, with fit and predict; "
            f"got {estimator!r}."
        )
    if get_tags(estimator).input_tags.pairwise:
        raise ValueError(
            "estimator must take rows of features; give it a callable kernel or metric "
            "instead of a precomputed one."
        )


def learner_name(estimator: BaseEstimator) -> str:
    """Return the class name of the estimator, or of a pipeline's last step."""
    if isinstance(estimator, Pipeline):
        return learner_name(estimator[-1])
    return type(estimator).__name__


def draw_seeds(rng: np.random.RandomState, *shape: int) -> Any:
    """Draw nested lists of seeds, or one seed if no shape is given."""
    return rng.randint(2**31 - 1, size=shape).tolist()


def seeded(estimator: BaseEstimator, seed: int, *, override: bool = False) -> Any:
    """Clone `estimator` and fill each unset `random_state` in it, or all with `override`."""
    names = [
        name
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and (override or value is None)
    ]
    seeds = np.random.SeedSequence(seed).generate_state(len(names)) // 2  # some C code wants int32
    return clone(estimator).set_params(**dict(zip(names, seeds.tolist(), strict=True)))


def has_independent_targets(estimator: BaseEstimator) -> bool:
    """Tell whether fitting all targets in one call is known to equal fitting each alone."""
    known = type(estimator) in (KernelRidge, LinearRegression, Ridge)
    return known or bool(getattr(estimator, "independent_targets", False))


def target_groups(n_targets: int, together: bool) -> Iterator[int | slice]:
    """Yield the column index of each fit; a lone target is an integer, so that y is 1-D."""
    yield from [slice(None)] if together and n_targets > 1 else range(n_targets)


def fit_each_target(estimator: BaseEstimator, X: Any, Y: Matrix, seed: int) -> Iterator[Any]:
    """Yield fitted clones that cover the targets in order, all from the same seed."""
    for group in target_groups(Y.shape[1], has_independent_targets(estimator)):
        yield seeded(estimator, seed).fit(X, Y[:, group])


def predict_untrained(estimator: BaseEstimator, X: Any) -> Matrix:
    """Return, as one column, what the starting weights predict: 0 unless the estimator says."""
    if hasattr(estimator, "predict_untrained"):
        return as_columns(estimator.predict_untrained(X), estimator)
    return np.zeros((X.shape[0], 1))


def as_columns(predictions: Any, estimator: BaseEstimator) -> Matrix:
    """Return an estimator's output as a matrix, or raise if it is not finite."""
    values = np.asarray(predictions, dtype=np.float64)
    if not np.isfinite(values).all():
        raise ValueError(f"{learner_name(estimator)} predicted NaN or infinity.")
    return values.reshape(len(values), -1)
