"""The textbook step: a constant rate on the data as given."""

from typing import NamedTuple

import numpy as np

from ...rows import Matrix, Row, as_rows
from ..losses import Loss
from ..model import Model
from ..rules import Rule, RuleState, output
from . import Bound, Layout, Phase
from .defaults import stepper
from .rule_driven import RuleDriven


@stepper
class _Stepper(NamedTuple):
    rule: Rule
    state: RuleState
    fit_intercept: bool
    rate: float

    def can_diverge(self) -> bool:
        return True

    def weight_of(self, model: Model, k: int, j: int) -> float:
        return self.rule.weight(output(model, self.state, k), j)

    def score(self, model: Model, row: Row) -> None:
        for k in range(len(model.heads)):
            head = model.heads[k]
            if not head.stopped:
                head.score = self.rule.predict(output(model, self.state, k), row) + head.intercept

    def advance(
        self, model: Model, loss: Loss, row: Row, y: np.ndarray, weight: float, phase: Phase
    ) -> None:
        for k in range(len(model.heads)):
            head = model.heads[k]
            if not head.stopped:
                out, step = output(model, self.state, k), -self.rate * weight * head.slope
                self.rule.learn(out, row, step)
                if self.fit_intercept:
                    self.rule.shift(out, step)

    def end_epoch(self, model: Model, loss: Loss, streaming: bool) -> None:
        for k in range(len(model.heads)):
            if not model.heads[k].stopped:
                self.rule.apply_batch(output(model, self.state, k))


class FixedRate(RuleDriven):
    def __init__(self, layout: Layout, rule: Rule, fit_intercept: bool, rate: float) -> None:
        super().__init__(layout, rule)
        self._stepper = _Stepper(rule, self.rule_state, fit_intercept, rate)

    def bind(self, X: Matrix, fresh: np.ndarray | None) -> Bound:
        rows, kind = as_rows(X)
        table = self.table.for_kernel(type(X) is np.ndarray)
        return Bound((_Stepper, type(self.rule), kind), self._stepper, table, rows)
