"""What the steps that leave the weights to a rule have in common."""

from collections.abc import Mapping

import numpy as np

from ..._jit.rows import Row
from ..losses import Loss
from ..model import Fields, Model, State
from ..rules import Output, Rule, RuleState, output
from . import Columns, Layout, Step, Stepper


class RuleStepper(Stepper):
    rule: Rule
    state: RuleState

    def weight_of(self, model: Model, k: int, j: int) -> float:
        return self.rule.weight(output(model, self.state, k), j)

    def score(self, model: Model, row: Row) -> None:
        for k in range(len(model.heads)):
            head = model.heads[k]
            if not head.stopped:
                prediction = self.rule.predict(output(model, self.state, k), row)
                head.score = self.gain(k) * prediction + head.intercept

    def gain(self, k: int) -> float:
        return 1.0

    def end_epoch(self, model: Model, loss: Loss, streaming: bool) -> None:
        for k in range(len(model.heads)):
            if not model.heads[k].stopped:
                self.rule.apply_batch(output(model, self.state, k))


class RuleDriven(Step):
    def __init__(self, layout: Layout, rule: Rule) -> None:
        super().__init__(layout, {rule.planes_name: rule.n_planes * layout.n_outputs})
        self.rule, self.local, self._fields = rule, rule.local, Fields(rule.scalars)
        scalars, layers = (
            self._fields.zeros(layout.n_outputs),
            np.zeros((layout.n_outputs, *rule.layers_shape)),
        )
        self.rule_state = RuleState(rule.n_planes, scalars, layers)
        self.small_arrays += [array for array in (scalars, layers) if array.nbytes]
        self._start()

    def _start(self) -> None:
        for out in self.outputs():
            self.rule.start(out)

    def outputs(self) -> list[Output]:
        planes, (height, scalars, layers) = self.table.planes, self.rule_state
        return [
            Output(planes[k * height : (k + 1) * height], head, scalars[k], layers[k])
            for k, head in enumerate(self.heads)
        ]

    def gains(self) -> np.ndarray:
        """Each output's factor on the rule's weights."""
        return np.ones(len(self.heads))

    def weights(self, columns: Columns) -> np.ndarray:
        return np.array([self.rule.weight(out, columns) for out in self.outputs()])

    def assign(self, coef: np.ndarray, intercepts: np.ndarray) -> None:
        self.heads["intercept"] = intercepts
        for out, weights, gain in zip(self.outputs(), coef, self.gains(), strict=True):
            self.rule.assign(out, weights / gain)

    def work(self, width: int) -> int:
        return super().work(width) + self.rule_state.layers.size

    def save(self) -> State:
        own = self._fields.save(self.rule_state.scalars) | {"layers": self.rule_state.layers}
        return super().save() | {"rule": own}

    def load(self, state: Mapping) -> None:
        super().load(state)
        self._fields.load(self.rule_state.scalars, state["rule"])
        self.rule_state.layers[...] = state["rule"]["layers"]
