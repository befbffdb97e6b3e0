"""A step decides how far each row moves the weights.

It has two halves. `Step` owns the state, in Python. For each call it hands the loop a `Stepper`:
a tuple of constants and arrays, whose methods are compiled.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from ..._jit.compiler import Struct
from ..._jit.linear import Linear
from ..._jit.rows import Matrix, Row, Rows
from ..losses import Loss
from ..model import HEAD, TALLY, Model, State
from ..table import Table

Columns = np.ndarray | slice


class Phase(NamedTuple):
    streaming: bool  # the scales come from the rows so far, not from a survey of them all
    cooling: float  # falls from 2 to 0 within a shuffled epoch, and is otherwise 1


class Stepper(Struct):
    """The loop calls these in this order. `model.planes` are those that `present` returned."""

    def begin_epoch(self, model: Model, loss: Loss, streaming: bool) -> None:
        pass

    def present(self, planes: np.ndarray, row: Row) -> tuple[np.ndarray, Row]:
        """The state and the row, as the other methods want them."""
        return planes, row

    def score(self, model: Model, row: Row) -> None:
        """Write the score of each head that has not stopped."""
        raise NotImplementedError

    def weight_of(self, model: Model, k: int, j: int) -> float:
        """The weight of column j for output k."""
        raise NotImplementedError

    def observe(self, model: Model, row: Row, y: np.ndarray, recency: float) -> None:
        """Update the scales. It sees each row of the data once."""

    def advance(
        self, model: Model, loss: Loss, row: Row, y: np.ndarray, weight: float, phase: Phase
    ) -> None:
        """Take the step. A head whose row is not credible gets a loss of 0."""
        raise NotImplementedError

    def put_back(self, model: Model, planes: np.ndarray, row: Row) -> None:
        """Store whatever `present` copied from these planes for this row."""

    def end_epoch(self, model: Model, loss: Loss, streaming: bool) -> None:
        pass

    def can_diverge(self) -> bool:
        return False


class Bound(NamedTuple):
    """A step and a matrix, as the kernels take them."""

    kind: tuple  # tells apart everything that needs other machine code
    stepper: Stepper
    table: np.ndarray
    rows: Rows


class Layout(NamedTuple):
    n_outputs: int
    n_features: int
    average: bool
    planar: bool  # the first rows will be dense


class Step(ABC):
    """The state of a learner. The table's last planes belong to averaging."""

    local: bool = True  # a sparse row changes the weights of few columns besides its own
    stores_weights: bool = False  # so reading all of them costs nothing
    treats_columns_alike: ClassVar[bool] = False  # so badly scaled columns deserve a warning

    def __init__(self, layout: Layout, planes: Mapping[str, int]) -> None:
        heights = {**planes, "averaging": 2 * layout.n_outputs * layout.average}
        self.layout, self.table = layout, Table(heights, layout.n_features, layout.planar)
        self.heads, self.tallies = HEAD.zeros(layout.n_outputs), TALLY.zeros(1)
        # Whatever else a call changes in place.
        self.small_arrays = [self.heads, self.tallies]

    @abstractmethod
    def bind(self, X: Matrix, fresh: np.ndarray | None) -> Bound:
        """`fresh` lists the rows, if they have not been observed yet."""

    @abstractmethod
    def weights(self, columns: Columns) -> np.ndarray:
        """[output, column], as `weight_of` gives them."""

    def linear(
        self, weights: Callable[[Columns], np.ndarray], at: Columns, intercepts: np.ndarray
    ) -> Linear:
        """The predictions that these weights and intercepts stand for."""
        return Linear(weights(at), np.ones(len(intercepts)), intercepts)

    @abstractmethod
    def assign(self, coef: np.ndarray, intercepts: np.ndarray) -> None:
        """Predict with these, and learn on from them."""

    def overfits(self, n_rows: int) -> bool:
        """Whether epochs on so many rows need a trial run to tell them when to stop."""
        return False

    def begin_fit(self, survey: Callable[[], None], n_rows: int, worth: float) -> None:  # noqa: B027
        """Prepare for several epochs; `survey` observes the rows, each `worth` observations."""

    def end_fit(self) -> None:  # noqa: B027
        """Prepare for predictions, and for a stream."""

    def is_out_of_range(self) -> bool:
        """Whether the data as a whole, not just a wild row, was beyond float64's squares."""
        return False

    def work(self, width: int) -> int:
        """About how many numbers a row of so many non-zeros touches."""
        return (width + 16) * len(self.table.planes)

    def checkpoint(self, columns: np.ndarray | None) -> Callable[[], None]:
        """Return a function that undoes training on rows with these columns; None is all."""
        restore_table, arrays = self.table.checkpoint(columns), self.small_arrays
        contents = [array.tobytes() for array in arrays]

        def undo() -> None:
            restore_table()
            for array, content in zip(arrays, contents, strict=True):
                array[...] = np.frombuffer(content, array.dtype).reshape(array.shape)

        return undo

    def save(self) -> State:
        heads, tally = HEAD.save(self.heads), TALLY.save(self.tallies)
        return {"columns": self.table.save(), "outputs": heads, "totals": tally}

    def load(self, state: Mapping) -> None:
        self.table.load(state["columns"])
        HEAD.load(self.heads, state["outputs"])
        TALLY.load(self.tallies, state["totals"])
