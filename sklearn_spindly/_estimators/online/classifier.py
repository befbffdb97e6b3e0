"""What an online classifier adds to the loop: labels that arrive in batches."""

from typing import Any, ClassVar, Self

import numpy as np

from ..._data.chunks.shards import Shards
from ..._jit.rows import Matrix
from ..._online.balance import balancing_shift
from ..._online.batches import Epoch
from ..._online.losses import Softmax
from ..._validation.inputs import check_length
from ..._validation.labels import check_labels, class_factors, number_classes
from ..base import fill_docstring, parameters
from ..classification import CLASS_WEIGHT, CLASSES, LinearClassifierMixin
from . import model, training

document = fill_docstring(
    parameters=CLASS_WEIGHT.rstrip() + model.PARAMETERS,
    attributes=CLASSES.rstrip() + model.ATTRIBUTES,
)


@parameters
class OnlineClassifier(LinearClassifierMixin, training.OnlineEstimator):
    class_weight: dict | str | None = None

    _accepts: ClassVar[dict[str, tuple]] = {"class_weight": (None, "balanced", dict)}

    def _loss(self) -> Softmax:
        return Softmax()

    def _n_outputs(self, y: np.ndarray) -> int:
        return len(self.classes_) if len(self.classes_) > 2 else 1

    def _encode(self, y: Any, n_rows: int, weights: Any, first: bool) -> tuple[np.ndarray, Any]:
        codes: np.ndarray | list[int]
        if first:
            self.classes_, codes = number_classes(check_labels(y, n_rows), weights)
        else:
            codes = self._known_codes(y, n_rows, weights)
        if self.class_weight is not None:
            factors = class_factors(self.class_weight, self.classes_, np.array(codes, int), weights)
            weights = factors if weights is None else factors * weights
        return np.array(codes, np.float64)[:, None], weights

    def _run_epochs(
        self,
        X: Matrix | Shards,
        y: np.ndarray,
        order: np.ndarray,
        weights: np.ndarray,
        seed: int,
        epoch: Epoch,
    ) -> None:
        """A rare class seldom moves the intercept, so that is solved for, first and last."""
        solves = self._is_auto and self.fit_intercept and self.max_iter > 1
        if solves and not self.t_:
            masses = np.bincount(y[:, 0].astype(int), weights if len(weights) else None)
            logs = np.log(masses / masses.max() + 1e-9)
            self._learner.shift(logs[1:] - logs[0] if len(logs) == 2 else logs - logs.mean())
        super()._run_epochs(X, y, order, weights, seed, epoch)
        if solves:
            self._learner.shift(balancing_shift(self._learner, epoch(order, 0)))

    def _batch(self, X: Any, y: Any, sample_weight: Any, first: bool) -> tuple[Any, Any, Any]:
        return super()._batch(X, y, sample_weight, False)  # the classes were declared

    @property
    def classes_(self) -> np.ndarray:
        """The labels, sorted."""
        return self._classes

    @classes_.setter
    def classes_(self, classes: np.ndarray) -> None:
        self._classes = np.asarray(classes)
        self._codes = {label: code for code, label in enumerate(self._classes.tolist())}

    def _migrate(self, state: dict[str, Any], saved_format: int) -> None:
        if "classes_" in state:
            state["_classes"] = state.pop("classes_")

    def _known_codes(self, y: Any, n_rows: int, weights: Any) -> list[int]:
        try:
            codes = [self._codes[label] for label in (y.tolist() if type(y) is np.ndarray else y)]
            if type(y) in (np.ndarray, list):
                check_length(codes, n_rows, "y")
                return codes
        except (KeyError, TypeError):
            pass
        labels = check_labels(y, n_rows).tolist()
        counted = labels if weights is None else [labels[i] for i in np.flatnonzero(weights)]
        if unknown := sorted(set(counted) - self._codes.keys()):
            raise ValueError(f"y has labels {unknown} outside the classes {list(self._codes)}.")
        return [self._codes.get(label, 0) for label in labels]

    def _hold_out(self, y: np.ndarray, n_held: int, rng: np.random.Generator) -> np.ndarray:
        """Evenly spaced among the rows sorted by class, so that each class gives its share."""
        by_class = np.lexsort([rng.random(len(y)), y[:, 0]])
        return by_class[((np.arange(n_held) + 0.5) * len(y) / n_held).astype(int)]

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from each row once, in order. How rows are split into calls makes no difference.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows; there may be none.
        y : array-like of shape (n_samples,)
            The labels.
        classes : array-like of shape (n_classes,), default=None
            Every label that the stream can hold. The first call needs it.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. Rows of weight 0 are left out.

        Returns
        -------
        self : object
            The updated estimator.
        """
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            raise ValueError(
                'class_weight="balanced" needs all of y, which partial_fit never has. Pass a dict, '
                "for example from sklearn.utils.class_weight.compute_class_weight on a sample."
            )
        if "_classes" in self.__dict__:
            if classes is not None:
                given = set(classes.tolist() if type(classes) is np.ndarray else classes)
                if given != self._codes.keys():
                    raise ValueError(
                        f"classes={classes!r} differs from {list(self._codes)} before."
                    )
            self._partial_fit(X, y, sample_weight)
            return self
        if classes is None or not len(classes):
            raise ValueError("classes must be passed on the first call to partial_fit.")
        distinct = np.unique(check_labels(list(classes), len(classes), "classes"))
        self._partial_fit(X, y, sample_weight, classes_=distinct)
        return self
