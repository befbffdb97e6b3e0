"""The textbook step: a constant rate on the data as given."""

from typing import Any, NamedTuple

import numpy as np

from ..model import Model, output
from ..rows import Row
from . import Phase
from .rule_driven import drives_a_rule


@drives_a_rule
class FixedRate(NamedTuple):
    rule: Any
    n_planes: int
    fit_intercept: bool
    rate: float

    def can_diverge(self) -> bool:
        return True

    def present(self, planes: np.ndarray, row: Row, scratch: np.ndarray) -> tuple[np.ndarray, Row]:
        return planes, row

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
