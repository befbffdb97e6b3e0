"""An online learner's arrays, and the Python that drives the compiled loop over them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from . import anchor as anchors
from . import averaging, epoch
from .allocation import initial_state, new_table
from .linear import Linear
from .losses import Huber, Loss
from .memory import zeros
from .model import ManyHeads, Model, OneHead
from .rows import SparseRow, Spread, as_rows, take_rows
from .scales import ROUNDING
from .steppers.adaptive import Adaptive
from .steppers.column_scales import WEIGHTS, uncentre
from .steppers.isotropic import Isotropic
from .stopping import Schedule, has_grown

WORK_PER_CALL = 2e7  # entries of the state touched; tens of milliseconds
HUGE = 1e145
NO_WEIGHTS = np.empty(0)
_ALL = slice(None)


class NonFiniteInput(Exception):
    """X holds NaN or infinity."""


class Diverged(Exception):
    """The loss grew far past the untrained learner's, or overflowed."""


class Learner:
    """Trains and reads a state. `owned=False` leaves the given arrays untouched."""

    def __init__(self, stepper: Any, loss: Loss, average: bool, state: dict, owned: bool) -> None:
        if type(stepper) is Adaptive:
            stepper = stepper._replace(n_scratch=1 + 2 * len(state["heads"]))
        self.stepper, self.loss, self.average, self.owned = stepper, loss, average, owned
        self.table = np.asarray(state["table"])
        self.heads, self.tallies, self.layers = (
            state[name] if owned else np.array(state[name])
            for name in ("heads", "tallies", "layers")
        )
        self.anchor = SparseRow(np.array(state["anchor_values"]), np.array(state["anchor_columns"]))
        self.anchored = isinstance(stepper, Isotropic)
        self.local = not hasattr(stepper, "rule") or stepper.rule.local
        self._outputs = (OneHead if len(self.heads) == 1 else ManyHeads)(self.heads)
        self.kind = type(stepper), type(stepper[0]), type(loss), type(self._outputs)
        self.one_pass = Schedule(0, False, 1, -1.0, 1, -1, True, average, self.local)
        self._scratch, self._history = np.empty((3, 0)), np.empty(1024)
        self._prepared: tuple = None, None, None  # an anchor, a layout, and the kernels' form
        self._linear: Linear | None = None

    def state(self) -> dict:
        arrays = {name: getattr(self, name) for name in ("table", "heads", "tallies", "layers")}
        return arrays | {"anchor_values": self.anchor.values, "anchor_columns": self.anchor.columns}

    @property
    def model(self) -> Model:
        return Model(self.table, self.heads, self.tallies[0], self.layers, self._scratch)

    def survey(self, X: Any, y: np.ndarray, order: np.ndarray) -> None:
        """Take the data's scales before several epochs over it."""
        kind, args = self._arguments(X, order)
        budget = self._budget(X)
        for start in range(0, len(order), budget):
            epoch.survey(kind, *args, y, order[start : start + budget])
        if isinstance(self.stepper, Adaptive):
            uncentre(self.table, self.tallies["rows"][0])
            self.stepper = self.stepper._replace(
                lazy=8 * self.tallies["row_size"][0] > X.shape[1] + 1e-3
            )

    def train(
        self,
        X: Any,
        y: np.ndarray,
        order: np.ndarray,
        weights: np.ndarray,
        schedule: Schedule,
        report: Callable[[np.ndarray], Any] | None = None,
    ) -> None:
        """Run the schedule; `report` receives the mean losses of the epochs as they finish."""
        kind, args = self._arguments(X, order if schedule.streaming else None)
        history, budget, reported, status = self._history, self._budget(X), 0, epoch.START
        while status != epoch.DONE:
            status = epoch.train(
                kind, *args, y, order, weights, self.loss, schedule, history, budget, status
            )
            if status >= epoch.BAD_INPUT:
                status = self._confirm_failure(status, X, y, order, weights, schedule)
            if report:
                finished = int(self.tallies["epoch"][0])
                report(history[reported % len(history) :][: finished - reported])
                reported = finished

    def is_out_of_range(self, stops_on_loss: bool) -> bool:
        """Whether the data as a whole, not just a wild row, was beyond float64's squares."""
        tally, heads = self.tallies[0], self.heads
        if stops_on_loss and not (
            heads["last_loss"].max() < math.inf and heads["inverse_scale"].max() < HUGE
        ):
            return True
        if 2 * tally["skipped"] > tally["rows"] + 1 and tally["norms"] < 2:
            return True
        return tally["rows"] > 1 and max(anchors.length(self.anchor), heads["gain"].max()) > HUGE

    def copy(self) -> "Learner":
        """A learner whose training leaves this one as it is."""
        return Learner(self.stepper, self.loss, self.average, self.state(), owned=False)

    def checkpoint(self, X: Any) -> Callable[[], None]:
        """Return a function that undoes training on X, at the cost of X's non-zeros."""
        table, anchor, owned = self.table, self.anchor, self.owned
        small = self.heads.tobytes(), self.tallies.tobytes(), self.layers.tobytes()
        columns: Any = _ALL
        if not owned:
            saved = None
        elif (
            type(X) is np.ndarray
            or not table.flags.f_contiguous
            or self._averages_all()
            or 3 * len(X.data) > X.shape[1]
        ):
            saved = table.copy("K").T
        else:
            columns = X.indices[: X.indptr[-1]]
            if self.anchored:
                columns = np.concatenate([columns, anchor.columns])
            saved = np.empty((len(columns), len(table)))
            take_rows(columns.dtype, table.T, columns, saved)

        def undo() -> None:
            if saved is not None:
                table.T[columns] = saved
            for array, content in zip((self.heads, self.tallies, self.layers), small, strict=True):
                array[...] = np.frombuffer(content, array.dtype).reshape(array.shape)
            self.table, self.anchor, self.owned, self._linear = table, anchor, owned, None

        return undo

    def linear(self) -> Linear:
        """The model as it predicts now. Its arrays may change with further training."""
        if self._linear is None:
            self._linear = self._linear_at(_ALL)
        return self._linear

    def scores(self, X: Any) -> tuple[np.ndarray, bool]:
        at_hand = self._linear is not None or self._stores_weights()
        if at_hand or type(X) is np.ndarray or 8 * (nnz := X.nnz) >= X.shape[1]:
            return self.linear().scores(X)
        # Work out only the weights that X needs.
        narrow = sparse.csr_array((X.data[:nnz], np.arange(nnz), X.indptr), (X.shape[0], nnz))
        return self._linear_at(X.indices[:nnz]).scores(narrow)

    def _stores_weights(self) -> bool:
        return type(self.stepper) is Adaptive and not self.average

    def _averages_all(self) -> bool:
        return self.average and not self.local

    def _linear_at(self, columns: Any) -> Linear:
        heads = self.heads
        if self._stores_weights():
            return Linear(self.table[WEIGHTS:], heads["gain"], heads["shown_intercept"])
        averaged = self.average and heads["averaged_steps"].all()
        gains, intercepts = heads["gain"], heads["mean_intercept" if averaged else "intercept"]
        if isinstance(self.stepper, Adaptive):
            gains = np.ones(len(heads))
        model, stepper = self.model, self.stepper

        def weights(at: Any) -> np.ndarray:
            read = averaging.mean_weights if averaged else type(stepper).weight_of
            return np.array([read(stepper, model, k, at) for k in range(len(heads))])

        if len(self.anchor.values):
            intercepts = intercepts - gains * (weights(self.anchor.columns) @ self.anchor.values)
        return Linear(weights(columns), gains, intercepts)

    def _arguments(self, X: Any, fresh: np.ndarray | None) -> tuple[Any, tuple]:
        """The kernels' first arguments, and their kind. `fresh` lists rows not yet observed."""
        rows, kind = as_rows(X)
        dense, table, stepper = type(X) is np.ndarray, self.table, self.stepper
        if not dense and type(stepper) is Adaptive and stepper.lazy:
            dense, rows, kind = True, Spread(rows, np.empty(X.shape[1])), (Spread, kind)
        if not (self.owned and (table.flags.c_contiguous if dense else table.flags.f_contiguous)):
            self.table = new_table(len(table), X.shape[1], dense)
            self.table[...], table = table, self.table
            self.owned, self._linear = True, None
        if not self._stores_weights():
            self._linear = None
        if self.anchored:
            stepper = self._anchored_stepper(rows, fresh, X.shape[1], dense)
        elif type(stepper) is Adaptive:
            stepper = stepper._replace(rounding=ROUNDING[X.dtype.itemsize])
            self._make_room(X.shape[1] if dense else _longest_row(X), dense)
        table = table if dense else table.T
        arrays = table, self._outputs, self.tallies, self.layers, self._scratch
        return (self.kind, kind), (stepper, *arrays, rows)

    def _make_room(self, width: int, dense: bool) -> None:
        height = self.stepper.n_scratch + (0 if dense else 1 + len(self.table))
        if self._scratch.shape[1] < width or len(self._scratch) < height:
            self._scratch = zeros(height, 8 * (width // 8 + 1))

    def _anchored_stepper(self, rows: Any, fresh: Any, n_columns: int, dense: bool) -> Isotropic:
        if fresh is not None and self.stepper.fit_intercept:
            self.anchor = anchors.choose(self.anchor, rows, fresh, int(self.tallies["rows"][0]))
        if self._prepared[0] is not self.anchor or self._prepared[1] != dense:
            self._prepared = self.anchor, dense, anchors.prepare(self.anchor, n_columns, dense)
        return self.stepper._replace(anchor=self._prepared[2])

    def _budget(self, X: Any) -> int:
        n_rows, width = X.shape
        if type(X) is not np.ndarray and not self._averages_all():
            width = len(X.data) // n_rows + len(self.anchor.values)
        return int(WORK_PER_CALL / ((width + 16) * len(self.table) + self.layers.size)) + 1

    def _confirm_failure(
        self,
        status: int,
        X: Any,
        y: np.ndarray,
        order: np.ndarray,
        weights: np.ndarray,
        schedule: Schedule,
    ) -> int:
        """Raise, unless the loss only looked large because the untrained learner's is large."""
        if status == epoch.BAD_INPUT:
            raise NonFiniteInput
        if status == epoch.OVERFLOW:
            raise Diverged
        heads, tally = self.heads, self.tallies[0]
        state = initial_state(self.stepper, (len(heads), X.shape[1]), False, True)
        start = Learner(self.stepper, self.loss, False, state, True).scores(X)[0]
        done = bool(heads["stopped"].all() or tally["epoch"] >= schedule.max_epochs)
        if not isinstance(self.loss, Huber):
            raise Diverged  # an untrained classifier's loss is never large
        with np.errstate(all="ignore"):
            squares = (start.clip(self.loss.low, self.loss.high) - y)[order] ** 2
            loss = np.average(squares, axis=0, weights=weights[order] if len(weights) else None)
        heads["start_loss"] = np.maximum(heads["start_loss"], loss)
        if any(has_grown(head, tally, len(order) - schedule.n_held, done) for head in heads):
            raise Diverged
        return epoch.DONE if done else epoch.PAUSED


def _longest_row(X: Any) -> int:
    return len(X.data) if len(X.data) < 256 else int(np.diff(X.indptr).max())
