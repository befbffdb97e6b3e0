"""The textbook step: a constant rate on the data as given."""

import numpy as np

from ..._jit.rows import Matrix, Row, as_rows
from ..losses import Loss
from ..model import Model
from ..rules import Rule, output
from . import Bound, Layout, Phase
from .rule_driven import RuleDriven, RuleStepper


class _Stepper(RuleStepper):
    fit_intercept: bool
    rate: float

    def can_diverge(self) -> bool:
        return True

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


class FixedRate(RuleDriven):
    def __init__(self, layout: Layout, rule: Rule, fit_intercept: bool, rate: float) -> None:
        super().__init__(layout, rule)
        self._stepper = _Stepper(rule, self.rule_state, fit_intercept, rate)

    def bind(self, X: Matrix, fresh: np.ndarray | None) -> Bound:
        rows, kind = as_rows(X)
        table = self.table.for_kernel(type(X) is np.ndarray)
        return Bound((_Stepper, type(self.rule), kind), self._stepper, table, rows)
