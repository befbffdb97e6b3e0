"""Labels, class weights and probabilities, for both classifiers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import ClassifierMixin
from sklearn.utils import column_or_1d

from .._data.chunks.lazy import lazy_for_dask
from .._validation.inputs import InputError, check_length, require_target
from .._validation.params import NON_NEGATIVE, check_param

MOST_LONE_CLASSES = 200  # a small sample of many real classes has fewer

CLASS_WEIGHT = """
class_weight : dict, "balanced" or None, default=None
    A weight for each label, which multiplies `sample_weight`. "balanced" gives every class the
    same total weight.
"""
CLASSES = """
classes_ : ndarray of shape (n_classes,)
    The labels, sorted. With two, the scores are those of the second.
"""


def check_labels(y: Any, n_rows: int, name: str = "y") -> np.ndarray:
    """One-dimensional labels of one type, none missing."""
    require_target(y)
    try:
        labels = column_or_1d(y, warn=True)
        if labels.dtype == object:  # such as pandas' nullable integers and booleans
            if len({isinstance(label, str) for label in labels}) > 1:
                raise ValueError("found a missing value, or text mixed with numbers")
            if len(labels) and not isinstance(labels[0], str):
                labels = np.array(labels.tolist())
                if labels.dtype == object:
                    raise ValueError(
                        "found a missing value, or something that is no number or text"
                    )
        if labels.dtype.kind == "f" and not np.isfinite(labels).all():
            raise ValueError(f"Input {name} contains NaN or infinity")
        if labels.dtype.kind == "f" and (labels % 1).any():
            raise ValueError("Unknown label type: continuous. Did you mean a regressor?")
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must hold class labels: {error}") from error
    check_length(labels, n_rows, name)
    return labels


def find_classes(labels: np.ndarray) -> np.ndarray:
    classes, counts = np.unique(labels, return_counts=True)
    alone = np.count_nonzero(counts == 1)
    if alone > max(MOST_LONE_CLASSES, len(labels) / 2):
        raise ValueError(
            f"y has {len(classes):,} classes in {len(labels):,} rows, most with a single row. It "
            "looks like an ID column or a regression target."
        )
    return classes


class LinearClassifierMixin(ClassifierMixin):
    """Two classes have one score, for the second; more have one each."""

    classes_: np.ndarray
    class_weight: dict | str | None
    _scores: Any

    def _find_classes(self, labels: np.ndarray, weights: Any) -> np.ndarray:
        """Set `classes_` from the rows that have weight, and number the rows' labels."""
        self.classes_ = find_classes(labels if weights is None else labels[weights > 0])
        return np.searchsorted(self.classes_, labels).clip(max=len(self.classes_) - 1)

    def _n_scores(self) -> int:
        return len(self.classes_) if len(self.classes_) > 2 else 1

    def _weigh_classes(self, codes: np.ndarray, weights: Any) -> Any:
        if self.class_weight is None:
            return weights
        if isinstance(self.class_weight, str):
            totals = np.bincount(codes, weights, len(self.classes_))
            factors = totals.sum() / (np.count_nonzero(totals) * np.where(totals, totals, 1))
        else:
            labels = self.classes_.tolist()
            unknown = [label for label in self.class_weight if label not in labels]
            if unknown and any(label not in self.class_weight for label in labels):
                raise ValueError(f"class_weight names {unknown}, but the classes are {labels}.")
            for label, weight in self.class_weight.items():
                check_param(f"class_weight[{label!r}]", weight, NON_NEGATIVE)
            factors = np.array([self.class_weight.get(label, 1) for label in labels], float)
        return factors[codes] if weights is None else factors[codes] * weights

    @lazy_for_dask
    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Compute the scores: log odds for two classes, softmax inputs for more.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            The scores.
        """
        return self._decision_function(self._scores(X))

    @lazy_for_dask
    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the most probable labels.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`.
        """
        return self._predict(self._scores(X))

    @lazy_for_dask
    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Compute the logarithms of the class probabilities.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Columns in the order of `classes_`.
        """
        return self._predict_log_proba(self._scores(X))

    @lazy_for_dask
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Compute the class probabilities.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Columns in the order of `classes_`.
        """
        return self._predict_proba(self._scores(X))

    def _decision_function(self, scores: np.ndarray) -> np.ndarray:
        return scores.ravel() if scores.shape[1] == 1 else scores

    def _predict(self, scores: np.ndarray) -> np.ndarray:
        chosen = scores.ravel() > 0.0 if scores.shape[1] == 1 else scores.argmax(axis=1)
        return self.classes_.take(chosen, mode="clip")

    def _predict_log_proba(self, scores: np.ndarray) -> np.ndarray:
        binary = len(self.classes_) == 2
        return special.log_expit(scores * _SIGNS) if binary else special.log_softmax(scores, axis=1)

    def _predict_proba(self, scores: np.ndarray) -> np.ndarray:
        binary = len(self.classes_) == 2
        return special.expit(scores * _SIGNS) if binary else special.softmax(scores, axis=1)


_SIGNS = np.array([-1.0, 1.0])
