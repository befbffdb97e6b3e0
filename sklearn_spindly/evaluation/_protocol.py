"""One unit of work: a draw of the problem, a block of its targets, every estimator and size."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from joblib import parallel_config
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.model_selection import learning_curve
from sklearn.utils import _safe_indexing
from threadpoolctl import ThreadpoolController

from .._learners import Matrix, as_columns, predict_untrained, seeded, target_groups
from ..bounds import svd_tail_lower_bound
from ..datasets import sample_rows
from ._losses import Loss, squared_error
from ._problems import Problem

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Protocol:
    """Everything about an experiment but its seeds."""

    estimators: dict[str, BaseEstimator]
    together: list[bool]  # for each estimator: may one call fit several targets?
    problem: Problem
    label_shape: tuple[int, ...]
    sizes: Indices  # sorted and distinct
    sampling: str
    noise: float
    loss: Loss
    unseen_only: bool
    online: bool

    def run(self, seeds: list[int], targets: range) -> tuple[Matrix, Matrix | None]:
        """Return losses by estimator, size and target, and the draw's own bound if needed."""
        data_seed, row_seed, noise_seed, estimator_seed = seeds
        with single_threaded():
            X, Y = self.problem.draw(data_seed)
            if Y.shape != self.label_shape:
                raise ValueError(
                    "problem must return labels of one shape in every draw; "
                    f"got {self.label_shape} and {Y.shape}."
                )
            tail = None
            if self.problem.bound is None and self.loss is squared_error and targets.start == 0:
                tail = svd_tail_lower_bound(np.arange(len(Y) + 1), Y)
            Y = Y[:, targets]  # a copy, which lets the other targets be freed
            rows = self._training_rows(row_seed)
            X_train = _safe_indexing(X, rows)
            Y_train = Y[rows] + self._label_noise(noise_seed, targets)

            losses = np.empty((len(self.estimators), len(self.sizes), len(targets)))
            for name, together, out in zip(self.estimators, self.together, losses, strict=True):
                # One seed for all targets: the rank bounds assume that they share a start.
                estimator = seeded(self.estimators[name], estimator_seed)
                for group in target_groups(len(targets), together):
                    labels = Y[:, group].reshape(len(Y), -1)
                    curve = self._curve(
                        name, estimator, X_train, Y_train[:, group], X, labels, rows
                    )
                    out[:, group] = curve.reshape(out[:, group].shape)
        return losses, tail

    def _training_rows(self, seed: int) -> Indices:
        if self.sampling == "in_order":
            return np.arange(self.sizes[-1]) % self.label_shape[0]
        replace = self.sampling == "with_replacement"
        return sample_rows(self.label_shape[0], self.sizes[-1], replace=replace, random_state=seed)

    def _label_noise(self, seed: int, targets: range) -> Any:
        if not self.noise:
            return 0.0
        # A stream per target keeps its noise the same however the targets are split up.
        streams = (np.random.default_rng([seed, target]) for target in targets)
        return np.column_stack([rng.normal(0, self.noise, self.sizes[-1]) for rng in streams])

    def _curve(
        self,
        name: str,
        estimator: BaseEstimator,
        X_train: Any,
        y_train: Matrix,
        X: Any,
        Y: Matrix,
        rows: Indices,
    ) -> Matrix:
        """Return the loss by size and target."""
        by_size = {}

        # A scorer returns one number, and a test fold is copied at every size. So the test
        # fold is empty, and the call for the training score records each target's loss.
        def record(fitted: BaseEstimator, X_fold: Any, y_fold: Matrix) -> float:
            if k := len(y_fold):
                predictions = as_columns(fitted.predict(X), fitted)
                by_size[k] = self._target_losses(Y, predictions, rows[:k])
            return 0.0

        try:
            if self.sizes[0] == 0:  # learning_curve starts at one row
                by_size[0] = self._target_losses(Y, predict_untrained(estimator, X), rows[:0])
            if self.sizes[-1] > 0:
                learning_curve(
                    estimator,
                    X_train,
                    y_train,
                    train_sizes=self.sizes[self.sizes > 0],
                    cv=[(np.arange(len(rows)), np.arange(0))],
                    scoring=record,
                    exploit_incremental_learning=self.online,
                    error_score="raise",
                )
        except Exception as error:
            where = f"{name} failed at k = {self.sizes[min(len(by_size), len(self.sizes) - 1)]}"
            if isinstance(error, ValueError):
                raise ValueError(f"{where}: {error}") from error
            error.add_note(f"{where}.")
            raise
        return np.array([by_size[k] for k in self.sizes])

    def _target_losses(self, Y: Matrix, predictions: Matrix, seen: Indices) -> Matrix:
        losses = self.loss(Y, np.broadcast_to(predictions, Y.shape))
        if np.shape(losses) != Y.shape:
            raise ValueError(
                f"loss must return one value per label, in shape {Y.shape}; "
                f"got shape {np.shape(losses)}."
            )
        if self.unseen_only:
            losses = np.delete(losses, seen, axis=0)
        return losses.mean(axis=0) if len(losses) else np.full(Y.shape[1], np.nan)


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep the work inside on one thread, so that sums round alike wherever they run."""
    with thread_pools().limit(limits=1), parallel_config(backend="sequential"):
        yield


@cache  # looking for the libraries takes longer than a small fit
def thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
