"""`fit` and `partial_fit` for every estimator on the online loop."""

import math
import tempfile
import warnings
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from ..._data.chunks.readers import is_lazy, unwrapped
from ..._data.chunks.shards import Shards
from ..._data.dataset import Given
from ..._data.repeats import find_repeats
from ..._data.source import InMemory
from ..._families import Outcomes
from ..._jit.rows import Matrix
from ..._online.batches import Batch, Epoch, InChunks, in_memory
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
                with tempfile.TemporaryFile() as spill:
                    epoch = InChunks(X, y, weights, seed if self.shuffle else None, spill)
                    self._run_epochs(X, y, order, weights, seed, epoch)
            else:
                self._run_epochs(X, y, order, weights, seed, in_memory(X, y, weights))
        return self

    def _run_epochs(
        self,
        X: Matrix | Shards,
        y: np.ndarray,
        order: np.ndarray,
        weights: np.ndarray,
        seed: int,
        epoch: Epoch,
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
        n_observations = _n_observations(X, y, order, weights) if self._is_auto else len(order)
        guarded, curve = self.early_stopping == "auto" and self.tol is not None, []
        hold_out = (lambda rows, share: self._split(rows, y, seed, share)) if guarded else None
        bar = tqdm(total=self.max_iter, unit="epoch") if self.verbose else None

        def report(losses: np.ndarray) -> None:
            curve.extend(losses.tolist())
            if bar is not None and len(losses):
                bar.set_postfix(loss=f"{losses[-1]:.4g}", refresh=False)
                bar.update(len(losses))

        try:
            learner.fit(epoch, order, schedule, hold_out, report, n_observations)
        except _FAILURES:
            raise self._explain_failure(X) from None
        finally:
            if bar is not None:
                bar.close()
        self.__dict__["loss_curve_"] = curve
        if learner.step.treats_columns_alike:
            warn_if_badly_scaled(self, X, unshuffled)
        if self.tol is not None and self.max_iter > 1 and not learner.step.heads["stopped"].all():
            warnings.warn(
                f"The loss was still falling after max_iter={self.max_iter} epochs. "
                "Raise max_iter, or set tol=None to run exactly that many.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _explain_failure(self, X: Any) -> ValueError:
        if not isinstance(X, Shards):  # whose first pass has checked it
            check_finite(X)
        if self._is_auto:
            return ValueError(_OUT_OF_RANGE)
        return ValueError(
            f"Training diverged at learning_rate={self.learning_rate}. Lower learning_rate, or "
            'use learning_rate="auto", which cannot diverge.'
        )

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, **declared: object) -> None:
        """`declared` are attributes that the first call sets."""
        if not declared and self._is_prepared():
            X = check_features(self, X, False, 0)
            self._learn_batch(X, *self._batch(X, y, sample_weight, False))
            return
        with self._all_or_nothing():
            self._check_params()
            first = not self.__sklearn_is_fitted__()
            for name, value in declared.items():
                setattr(self, name, value)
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
            self._learner.learn(Batch(X, y, order, weights))
        except _FAILURES:
            raise self._explain_failure(X) from None


def _n_observations(
    X: Matrix | Shards, y: np.ndarray, order: np.ndarray, weights: np.ndarray
) -> float:
    """The number of rows, unless their weights are plainly counts."""
    if not len(weights):
        return len(order)
    source, kept = X if isinstance(X, Shards) else InMemory(X), weights > 0
    rows = Outcomes(y, weights, None, None, None).only(kept)
    counts = find_repeats(source if kept.all() else source.only(kept), rows)[1]
    return len(order) if counts is None else counts.sum()


def _rows_with_weight(X: Any, weights: Any) -> tuple[np.ndarray, np.ndarray]:
    if weights is None:
        return np.arange(X.shape[0]), NO_WEIGHTS
    order = np.flatnonzero(weights)
    if len(order) < len(weights) and not isinstance(X, Shards):
        check_finite(X)  # the loop will not come to the other rows
    return order, weights
