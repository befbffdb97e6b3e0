"""The parts of `Stepper` that a step may leave out."""

from typing import TypeVar

import numpy as np

from ...jit import with_defaults
from ...rows import Row, dot
from ..losses import Loss
from ..model import Model
from .columns import WEIGHTS

T = TypeVar("T")


class _Defaults:
    def begin_epoch(self, model: Model, loss: Loss, streaming: bool) -> None:
        pass

    def present(self, planes: np.ndarray, row: Row) -> tuple[np.ndarray, Row]:
        return planes, row

    def observe(self, model: Model, row: Row, y: np.ndarray, recency: float) -> None:
        pass

    def put_back(self, model: Model, planes: np.ndarray, row: Row) -> None:
        pass

    def end_epoch(self, model: Model, loss: Loss, streaming: bool) -> None:
        pass

    def can_diverge(self) -> bool:
        return False


def stepper(cls: type[T]) -> type[T]:
    """Give a stepper the defaults that it does not override, and let kernels call it."""
    return with_defaults(cls, dict(vars(_Defaults)))


class _StoredWeights:
    def weight_of(self, model: Model, k: int, j: int) -> float:
        return model.planes[WEIGHTS + k, j]

    def score(self, model: Model, row: Row) -> None:
        for k in range(len(model.heads)):
            head = model.heads[k]
            if not head.stopped:
                head.score = dot(model.planes[WEIGHTS + k], row) + head.intercept


def stores_weights(cls: type[T]) -> type[T]:
    """`stepper`, for one whose table holds the weights themselves."""
    return with_defaults(cls, {**vars(_Defaults), **vars(_StoredWeights)})
