"""Scores, labels and probabilities, for both classifiers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from .._data.chunks.lazy import lazy_for_dask
from .._data.dataset import Given

CLASS_WEIGHT = """
class_weight : dict, "balanced" or None, default=None
    A weight for each label, which multiplies `sample_weight`. "balanced" gives every class the
    same total weight.
"""
CLASSES = """
classes_ : ndarray of shape (n_classes,)
    The labels, sorted. With two, the scores are those of the second.
"""


class LinearClassifierMixin(ClassifierMixin):
    """Two classes have one score, for the second; more have one each."""

    classes_: np.ndarray
    class_weight: dict | str | None
    _scores: Any
    _scored: Any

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

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Compute the share of labels that are predicted right.

        Parameters
        ----------
        X, y, sample_weight : array-like
            As in `fit`.

        Returns
        -------
        float
            The accuracy.
        """
        return self._accuracy(*self._scored(X, Given(y, sample_weight)))

    def _accuracy(self, scores: np.ndarray, given: Given) -> float:
        return accuracy_score(given.y, self._predict(scores), sample_weight=given.sample_weight)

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
