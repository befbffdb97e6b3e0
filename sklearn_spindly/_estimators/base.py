"""What all the estimators share: checked parameters, all-or-nothing fits, linear predictions."""

import contextlib
import functools
import inspect
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, SupportsIndex, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from .._data.chunks.lazy import lazy_for_dask
from .._data.chunks.readers import is_lazy, unwrapped
from .._data.dataset import Given
from .._data.source import InMemory, Source
from .._jit.linear import Linear
from .._jit.rows import Matrix
from .._validation.inputs import check_columns, check_features, check_finite, sample_row
from .._validation.params import Seed, check_param

T = TypeVar("T")

PICKLE_FORMAT = 3
_PACKAGE = __name__.partition(".")[0]


@dataclass_transform(kw_only_default=True, eq_default=False)
def parameters(cls: type[T]) -> type[T]:
    """Write `__init__` from the annotated fields of the class and its bases."""
    return dataclass(kw_only=True, repr=False, eq=False)(cls)


def fill_docstring(**sections: str) -> Any:
    """Replace each `{name}` line in a docstring by a shared passage."""

    def fill(cls: type[T]) -> type[T]:
        text = inspect.cleandoc(cls.__doc__ or "")
        for name, passage in sections.items():
            text = text.replace(f"{{{name}}}", textwrap.dedent(passage).strip())
        cls.__doc__ = text
        return cls

    return fill


class Estimator(BaseEstimator):
    """`_accepts` maps each parameter to what it takes; subclasses add to their bases' tables."""

    _accepts: ClassVar[dict[str, tuple]] = {}
    independent_targets: ClassVar[bool] = True

    def _check_params(self) -> None:
        values = self.__dict__
        for name, default, accepted in _parameter_table(type(self)):  # type: ignore[arg-type]
            if values[name] is not default:
                check_param(name, values[name], *accepted)

    @contextlib.contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put the attributes back if the block fails. It must replace arrays, not alter them."""
        before = self.__dict__.copy()
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in self.__dict__

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        """Pickle our own classes by their public names, since the private modules may move."""
        name = type(self).__name__
        if getattr(sys.modules[_PACKAGE], name, None) is type(self):
            return _blank, (name,), self.__getstate__()
        return super().__reduce_ex__(protocol)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format": PICKLE_FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        saved_format = state.pop("_format")
        if saved_format > PICKLE_FORMAT:
            raise ValueError(
                "This estimator was saved by a newer sklearn_spindly; upgrade to load it."
            )
        if saved_format < PICKLE_FORMAT:
            self._migrate(state, saved_format)
        super().__setstate__(state)

    def _migrate(self, state: dict[str, Any], saved_format: int) -> None:
        """Bring a state of an older format up to date, in place."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _blank(name: str) -> Estimator:
    return object.__new__(getattr(sys.modules[_PACKAGE], name))


_blank.__module__ = _PACKAGE  # the one private name in a pickle


@functools.cache
def _parameter_table(kind: type) -> list[tuple[str, Any, tuple]]:
    tables = [vars(cls).get("_accepts", {}) for cls in kind.__mro__]
    return [(name, getattr(kind, name), takes) for table in tables for name, takes in table.items()]


class LinearEstimator(Estimator):
    """Predicts from `coef_` and `intercept_`."""

    coef_: Any
    intercept_: Any

    def _raw_scores(self, X: Any) -> tuple[np.ndarray, bool]:
        return Linear.of(np.atleast_2d(np.asarray(self.coef_, float)), self.intercept_).scores(X)

    def _scores(self, X: ArrayLike) -> np.ndarray:
        """One column of scores for each output."""
        if "n_features_in_" not in self.__dict__:
            check_is_fitted(self)
        if type(X) is not np.ndarray and isinstance(X, Source):
            check_columns(self, X, False)
            return X.map(self._finite_scores)
        return self._finite_scores(check_features(self, X, False))

    def _scored(self, X: ArrayLike, given: Given) -> tuple[np.ndarray, Given]:
        """The scores, and in memory all that belongs to their rows."""
        check_is_fitted(self)
        if not is_lazy(X := unwrapped(X)):
            return LinearEstimator._scores(self, X), given.beside(X, maps=False)[1]
        check_columns(self, sample_row(X), False)
        matrix, given = given.beside(X)
        source = matrix if isinstance(matrix, Source) else InMemory(matrix)
        return source.map(self._finite_scores), given

    def _finite_scores(self, X: Matrix) -> np.ndarray:
        scores, finite = self._raw_scores(X)
        if not finite:
            check_finite(X)
            raise ValueError("X holds values so large that the predictions overflow.")
        return scores


class LinearRegressorMixin(RegressorMixin):
    """Gives results the shape that y had."""

    _flat_y: bool
    _scores: Any
    _scored: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _in_shape_of_y(self, per_target: Any) -> Any:
        return per_target[0] if self._flat_y else per_target

    def _set_weights(self, coef: np.ndarray, intercepts: np.ndarray) -> None:
        self.coef_, self.intercept_ = self._in_shape_of_y(coef), self._in_shape_of_y(intercepts)

    @lazy_for_dask
    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the targets.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets)
            The predictions.
        """
        scores = self._scores(X)
        return scores.ravel() if self._flat_y else scores

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Compute R² of the predictions.

        Parameters
        ----------
        X, y, sample_weight : array-like
            As in `fit`.

        Returns
        -------
        float
            1 at best, and 0 for predicting the mean.
        """
        scores, given = self._scored(X, Given(y, sample_weight))
        return r2_score(given.y, scores, sample_weight=given.sample_weight)


def draw_seed(random_state: Seed) -> int:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**32, dtype=np.uint32))
    return int(random_state)
