"""The textbook step: a constant rate on the data as given."""

from typing import Any, NamedTuple

import numpy as np

from ..jit import compiled, inline
from ..model import Model, output
from ..rows import Row
from . import Phase


@inline
def score_with_rule(stepper: Any, model: Model, row: Row) -> None:
    for k in range(len(model.heads)):
        head = model.heads[k]
        if not head.stopped:
            prediction = stepper.rule.predict(output(model, k, stepper.n_planes), row)
            head.score = head.gain * prediction + head.intercept


@inline
def end_epoch_with_rule(stepper: Any, model: Model) -> None:
    for k in range(len(model.heads)):
        if not model.heads[k].stopped:
            stepper.rule.end_epoch(output(model, k, stepper.n_planes))


@compiled
class FixedRate(NamedTuple):
    rule: Any
    n_planes: int
    fit_intercept: bool
    rate: float

    def can_diverge(self) -> bool:
        return True

    def present(self, planes: np.ndarray, row: Row, scratch: np.ndarray) -> tuple[np.ndarray, Row]:
        return planes, row

    def put_back(self, planes: np.ndarray, row: Row, scratch: np.ndarray) -> None:
        pass

    def weight_of(self, model: Model, k: int, j: Any) -> Any:
        return self.rule.weight(output(model, k, self.n_planes), j)

    def score(self, model: Model, row: Row) -> None:
        score_with_rule(self, model, row)

    def observe(self, model: Model, row: Row, y: np.ndarray, surveying: bool) -> None:
        pass

    def advance(
        self,
        model: Model,
        loss: Any,
        row: Row,
        y: np.ndarray,
        weight: float,
        phase: Phase,
    ) -> None:
        for k in range(len(model.heads)):
            head = model.heads[k]
            if not head.stopped:
                out, step = output(model, k, self.n_planes), -self.rate * weight * head.slope
                self.rule.learn(out, row, step)
                if self.fit_intercept:
                    self.rule.shift(out, step)

    def end_epoch(self, model: Model) -> None:
        end_epoch_with_rule(self, model)
