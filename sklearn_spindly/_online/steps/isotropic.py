"""The automatic step for rules that must treat all directions alike.

It uses dot products of rows only, so a rotation-invariant rule stays so.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np

from ..._jit.linear import Linear
from ..._jit.memory import LARGEST
from ..._jit.rows import Matrix, Row, SparseRow, as_rows, largest_entry, squared_norm
from ..losses import Loss
from ..model import Model, State
from ..rules import Rule, output
from ..scales import (
    SCALE,
    credible_slope,
    is_credible,
    reach,
    relative_weight,
    survey_afresh,
    track,
)
from ..tuning import INTERCEPT_SHARE, MEMORY, NETWORK_UNIT, NEW_UNITS, SETTLING_STEPS
from . import Bound, Columns, Layout, Phase
from . import anchor as anchors
from .rule_driven import RuleDriven, RuleStepper


class _Stepper(RuleStepper):
    anchor: anchors.Anchor
    scales: np.ndarray  # of each target, then of the rows' norms
    gains: np.ndarray
    fit_intercept: bool
    window: float
    needs_units: bool

    def present(self, planes: np.ndarray, row: Row) -> tuple[np.ndarray, Row]:
        return planes, self.anchor.subtract_from(row)

    def gain(self, k: int) -> float:
        return self.gains[k]

    def observe(self, model: Model, row: Row, y: np.ndarray, recency: float) -> None:
        for k in range(len(model.heads)):
            target = self.scales[k]
            track(target, y[k], recency, self.fit_intercept)
            if self.fit_intercept and (target.variance == 0 or model.tally.steps == 0):
                model.heads[k].intercept = model.heads[k].mean_intercept = target.mean
        if model.tally.rows > self.fit_intercept:  # the anchor is settled at the second row
            norm = math.sqrt(squared_norm(row))
            if norm > 0:
                track(self.scales[-1], norm, recency, False)
            elif largest_entry(row) > 0:
                self.scales[-1].skipped += 1

    def advance(
        self, model: Model, loss: Loss, row: Row, y: np.ndarray, weight: float, phase: Phase
    ) -> None:
        tally, usual, square = model.tally, self.scales[-1].variance, squared_norm(row)
        weight = relative_weight(tally, weight, self.window)
        size, steps = square / (usual + 1e-305), min(tally.steps, self.window)
        share = INTERCEPT_SHARE * self.fit_intercept
        memory = min(4 * model.planes.shape[1], MEMORY)
        for k in range(len(model.heads)):
            head, out, target = model.heads[k], output(model, self.state, k), self.scales[k]
            if head.stopped:
                continue
            credible = size <= reach(tally.rows) and is_credible(target, y[k])
            if not credible or target.variance == 0 or (phase.streaming and tally.rows == 1):
                head.loss = 0.0
                continue
            unit = math.sqrt(target.variance)
            settling = tally.steps <= SETTLING_STEPS or self.gains[k] == 0
            if self.needs_units and settling and usual > 0:
                self.gains[k] = NETWORK_UNIT * unit / math.sqrt(usual)
            slope = credible_slope(head, 1.0, unit, tally.rows, steps)
            damping = head.noise / unit * math.sqrt(steps / memory) / phase.cooling
            step = -slope * self.rule.rate(out, weight, size + share, damping)
            self.rule.shift(out, step * share)
            if size > 0:
                curvature = self.gains[k] * self.rule.curvature(out, row, square)
                self.rule.learn(out, row, step * size / curvature)


class Isotropic(RuleDriven):
    treats_columns_alike = True

    def __init__(self, layout: Layout, rule: Rule, fit_intercept: bool, window: float) -> None:
        self._gains, self._scales = np.empty(layout.n_outputs), SCALE.zeros(layout.n_outputs + 1)
        self._fit_intercept, self._window, self._needs_units = (
            fit_intercept,
            window,
            rule.needs_units,
        )
        super().__init__(layout, rule)
        self.small_arrays += [self._gains, self._scales]
        self._bound: tuple[SparseRow, bool, _Stepper] | None = None

    def _start(self) -> None:
        super()._start()
        self._anchor, self._gains[:] = anchors.NO_ANCHOR, not self._needs_units

    def bind(self, X: Matrix, fresh: np.ndarray | None) -> Bound:
        (rows, kind), dense = as_rows(X), type(X) is np.ndarray
        if fresh is not None and self._fit_intercept and self.tallies["rows"][0] < 2:
            self._anchor = anchors.choose(self._anchor, rows, fresh, int(self.tallies["rows"][0]))
        if not self._bound or self._bound[0] is not self._anchor or self._bound[1] != dense:
            arrays = anchors.prepare(self._anchor, X.shape[1], dense), self._scales, self._gains
            settings = self._fit_intercept, self._window, self._needs_units
            self._bound = (
                self._anchor,
                dense,
                _Stepper(self.rule, self.rule_state, *arrays, *settings),
            )
        table = self.table.for_kernel(dense)
        return Bound((_Stepper, type(self.rule), kind), self._bound[2], table, rows)

    def gains(self) -> np.ndarray:
        return self._gains

    def linear(
        self, weights: Callable[[Columns], np.ndarray], at: Columns, intercepts: np.ndarray
    ) -> Linear:
        if len(self._anchor.values):
            at_anchor = weights(self._anchor.columns) @ self._anchor.values
            intercepts = intercepts - self._gains * at_anchor
        return Linear(weights(at), self._gains, intercepts)

    def assign(self, coef: np.ndarray, intercepts: np.ndarray) -> None:
        self._gains[self._gains == 0], self._needs_units, self._bound = 1.0, False, None
        super().assign(coef, intercepts + coef[:, self._anchor.columns] @ self._anchor.values)

    def begin_fit(self, survey: Callable[[], None], n_rows: int, worth: float) -> None:
        before = self._scales["variance"].copy()
        survey_afresh(self._scales, survey)
        now = self._scales["variance"]
        if np.any(
            (np.maximum(before, now) > NEW_UNITS**2 * np.minimum(before, now)) & (before > 0)
        ):
            for array in (self.table.planes, *self.small_arrays):
                array[...] = 0
            self._start()
            survey_afresh(self._scales, survey)

    def is_out_of_range(self) -> bool:
        rows, skipped = self.tallies["rows"][0], self.tallies["skipped"][0]
        lost = 2 * (skipped + self._scales["skipped"].max()) > rows + 1
        return lost or (rows > 1 and max(anchors.length(self._anchor), self._gains.max()) > LARGEST)

    def work(self, width: int) -> int:
        return super().work(width + len(self._anchor.values))

    def checkpoint(self, columns: np.ndarray | None) -> Callable[[], None]:
        anchor = self._anchor
        restore = super().checkpoint(
            None if columns is None else np.append(columns, anchor.columns)
        )

        def undo() -> None:
            restore()
            self._anchor = anchor

        return undo

    def save(self) -> State:
        own: State = {"anchor": self._anchor._asdict(), "scales": SCALE.save(self._scales)}
        return super().save() | own | {"gains": self._gains}

    def load(self, state: Mapping) -> None:
        super().load(state)
        SCALE.load(self._scales, state["scales"])
        self._gains[:] = state["gains"]
        self._anchor = SparseRow(*(np.array(state["anchor"][name]) for name in SparseRow._fields))
