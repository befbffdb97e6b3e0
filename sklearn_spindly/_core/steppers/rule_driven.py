"""What the steppers that leave the weights to a `rule` have in common."""

from typing import Any, TypeVar

import numpy as np

from ..jit import with_defaults
from ..model import Model, output
from ..rows import Row

T = TypeVar("T")


class _Defaults:
    def weight_of(self: Any, model: Model, k: int, j: Any) -> Any:
        return self.rule.weight(output(model, k, self.n_planes), j)

    def score(self: Any, model: Model, row: Row) -> None:
        for k in range(len(model.heads)):
            head = model.heads[k]
            if not head.stopped:
                prediction = self.rule.predict(output(model, k, self.n_planes), row)
                head.score = head.gain * prediction + head.intercept

    def put_back(self, planes: np.ndarray, row: Row, scratch: np.ndarray) -> None:
        pass

    def end_epoch(self: Any, model: Model) -> None:
        for k in range(len(model.heads)):
            if not model.heads[k].stopped:
                self.rule.end_epoch(output(model, k, self.n_planes))


def drives_a_rule(cls: type[T]) -> type[T]:
    return with_defaults(cls, dict(vars(_Defaults)))
