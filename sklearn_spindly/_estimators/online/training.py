"""`fit` and `partial_fit` for every estimator on the online loop."""

import math
import warnings
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from ..._data.chunks.readers import is_lazy, unwrapped
from ..._data.chunks.shards import Shards
from ..._data.dataset import Given
from ..._online.learner import NO_WEIGHTS, Diverged, NonFiniteInput, OutOfRange
from ..._validation.inputs import (
    check_columns,
    check_features,
    check_finite,
    check_weights,
    sample_row,
)
from ..base import draw_seed
from ..scaling import warn_if_badly_scaled
from . import chunks
from .model import OnlineModel

_FAILURES = NonFiniteInput, Diverged, OutOfRange
_FIRST_ROW = np.zeros(1, np.intp)
_OUT_OF_RANGE = (
    "X or y holds values too large or too small to compute with: the weights or the squared "
    "errors would leave the range of float64. Bring the magnitudes within 1e-140 to 1e140."
)


class OnlineEstimator(OnlineModel):
    """A subclass supplies the handling of y."""

    def _encode(self, y: Any, n_rows: int, weights: Any, first: bool) -> tuple[np.ndarray, Any]:
        """y as a float64 matrix, and the rows' weights."""
        raise NotImplementedError

    def _n_outputs(self, y: np.ndarray) -> int:
        return y.shape[1]

    def _split(self, order: np.ndarray, y: np.ndarray, seed: int, share: float) -> tuple[Any, int]:
        """Move the held-out rows to the end; also return their number."""
        n_held = min(math.ceil(share * len(order)), len(order) - 1)
        held = np.zeros(len(order), bool)
        rng = np.random.default_rng(seed if self.shuffle else 0)
        held[self._hold_out(y[order], n_held, rng)] = True
        return np.concatenate([order[~held], order[held]]), n_held

    def _hold_out(self, y: np.ndarray, n_held: int, rng: np.random.Generator) -> np.ndarray:
        return rng.choice(len(y), n_held, replace=False)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows in several epochs.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,) or, for a regressor, (n_samples, n_targets)
            The targets. Several targets are fitted each on its own.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. Rows of weight 0 are left out.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with self._all_or_nothing():
            self._check_params()
            first = not (self.warm_start and self.__sklearn_is_fitted__())
            matrix, (y, sample_weight, *_) = Given(y, sample_weight).beside(X, maps=False)
            if is_lazy(X := unwrapped(X)):
                check_columns(self, sample_row(X), first)
            X = matrix if is_lazy(X) else check_features(self, X, first)
            weights = check_weights(sample_weight, X.shape[0])
            y, weights = self._encode(y, X.shape[0], weights, first)
            order, weights = _rows_with_weight(X, weights)
            if not len(order):
                raise ValueError("Every row has weight zero, so there is nothing to fit.")
            seed = draw_seed(self.random_state)
            dense = (
                X.n_stored == math.prod(X.shape) if isinstance(X, Shards) else type(X) is np.ndarray
            )
            self._prepare((self._n_outputs(y), X.shape[1]), dense, first, seed)
            if isinstance(X, Shards):
                self._stream_epochs(X, y, weights, seed)
            else:
                self._run_epochs(X, y, order, weights, seed)
        return self

    def _run_epochs(
        self, X: Any, y: np.ndarray, order: np.ndarray, weights: Any, seed: int
    ) -> None:
        learner, n_held = self._learner, 0
        if self.early_stopping and self.early_stopping != "auto":
            order, n_held = self._split(order, y, seed, self.validation_fraction)
        unshuffled = order[: len(order) - n_held].copy()
        schedule = learner.one_pass._replace(
            n_held=n_held,
            max_epochs=min(int(self.max_iter), 2**62),
            tol=-1.0 if self.tol is None else float(self.tol),
            patience=min(int(self.n_iter_no_change), 2**62),
            seed=seed if self.shuffle else -1,
            streaming=self.max_iter == 1,
        )
        guarded, curve = self.early_stopping == "auto" and self.tol is not None, []
        hold_out = (lambda rows, share: self._split(rows, y, seed, share)) if guarded else None
        bar = tqdm(total=self.max_iter, unit="epoch") if self.verbose else None

        def report(losses: np.ndarray) -> None:
            curve.extend(losses.tolist())
            if bar is not None and len(losses):
                bar.set_postfix(loss=f"{losses[-1]:.4g}", refresh=False)
                bar.update(len(losses))

        try:
            learner.fit(X, y, order, weights, schedule, hold_out, report)
        except _FAILURES:
            raise self._explain_failure(X) from None
        finally:
            if bar is not None:
                bar.close()
        self.__dict__["loss_curve_"] = curve
        if learner.step.treats_columns_alike:
            warn_if_badly_scaled(self, X, unshuffled)
        self._warn_unless(learner.step.heads["stopped"].all())

    def _stream_epochs(self, X: Shards, y: np.ndarray, weights: np.ndarray, seed: int) -> None:
        """One chunk at a time. Without held-out rows, a step that can overfit gets one epoch."""
        if self.early_stopping != "auto" and self.early_stopping:
            raise ValueError('early_stopping=True needs X in memory. Use "auto" for a Dask X.')
        step, tol = self._learner.step, self.tol
        once = self.early_stopping and tol is not None and step.overfits(len(y))
        losses = chunks.epochs(
            X, y, weights, seed if self.shuffle else None, step, self._learn_batch
        )
        curve: list[float] = []
        for _ in tqdm(range(self.max_iter), unit="epoch", disable=not self.verbose):
            curve.append(next(losses))
            if stopped := once or (
                tol is not None and chunks.has_stalled(curve, tol, self.n_iter_no_change)
            ):
                break
        self.__dict__["loss_curve_"], step.tallies["epoch"] = curve, len(curve)
        if step.treats_columns_alike:
            warn_if_badly_scaled(self, X, np.arange(X.shape[0]))
        self._warn_unless(stopped)

    def _warn_unless(self, stopped: object) -> None:
        if self.tol is not None and self.max_iter > 1 and not stopped:
            warnings.warn(
                f"The loss was still falling after max_iter={self.max_iter} epochs. "
                "Raise max_iter, or set tol=None to run exactly that many.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _explain_failure(self, X: Any) -> ValueError:
        check_finite(X)
        if self._is_auto:
            return ValueError(_OUT_OF_RANGE)
        return ValueError(
            f"Training diverged at learning_rate={self.learning_rate}. Lower learning_rate, or "
            'use learning_rate="auto", which cannot diverge.'
        )

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        if "_ready" in self.__dict__:
            X = check_features(self, X, False, 0)
            self._learn_batch(X, *self._batch(X, y, sample_weight, False))
            return
        with self._all_or_nothing():
            self._check_params()
            first = not self.__sklearn_is_fitted__()
            X = check_features(self, X, first, 0)
            y, order, weights = self._batch(X, y, sample_weight, first)
            seed = draw_seed(self.random_state) if first else 0
            self._prepare((self._n_outputs(y), X.shape[1]), type(X) is np.ndarray, first, seed)
            self._learn_batch(X, y, order, weights)
            if first and self._learner.step.treats_columns_alike:
                warn_if_badly_scaled(self, X, order)

    def _batch(self, X: Any, y: Any, sample_weight: Any, first: bool) -> tuple[Any, Any, Any]:
        n_rows = X.shape[0]
        weights = None if sample_weight is None else check_weights(sample_weight, n_rows, True)
        y, weights = self._encode(y, n_rows, weights, first)
        if weights is None and n_rows == 1:
            return y, _FIRST_ROW, NO_WEIGHTS
        return y, *_rows_with_weight(X, weights)

    def _learn_batch(self, X: Any, y: np.ndarray, order: np.ndarray, weights: np.ndarray) -> None:
        if not len(order):
            return
        try:
            self._learner.learn(X, y, order, weights)
        except _FAILURES:
            raise self._explain_failure(X) from None


def _rows_with_weight(X: Any, weights: Any) -> tuple[np.ndarray, np.ndarray]:
    if weights is None:
        return np.arange(X.shape[0]), NO_WEIGHTS
    order = np.flatnonzero(weights)
    if len(order) < len(weights) and not isinstance(X, Shards):
        check_finite(X)  # the loop will not come to the other rows
    return order, weights
