"""The state of the learners that scale each column, and the choice between their two steps."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._jit.memory import ROUNDING, zeros
from ..._jit.rows import Matrix, Spread, as_rows
from ..model import State
from ..scales import SCALE, survey_afresh
from ..tuning import (
    CLASS_PACE,
    FEWEST_FOR_TRIAL,
    FIT_START,
    INHERITED,
    MOST_FACTORS,
    MOST_LOADINGS,
    PLAIN_FIT_PACE,
    PLAIN_PACE,
    REGRESSION_PACE,
    WIDEST_BLOCK,
    Pace,
)
from . import Bound, Columns, Layout, Step
from .block import Block
from .columns import SUMMARY, TOTAL, Scales, is_common
from .diagonal import PRIOR, SECOND_VALUES, Diagonal
from .factors import FACTOR, FACTORS, Factors
from .gather import Gathered, InPlace
from .geometries import Geometry, Spindly
from .second_order import SecondOrder

# The fields of each record, and what there is one record for.
_RECORDS = {
    "targets": (SCALE, "output"),
    "total": (TOTAL, "output"),
    "summary": (SUMMARY, "all"),
    "seconds": (SECOND_VALUES, "all"),
    "priors": (PRIOR, "output"),
    "each_factor": (FACTOR, "factor"),
    "factors": (FACTORS, "all"),
}


class Settings(NamedTuple):
    geometry: Geometry
    fit_intercept: bool
    regression: bool
    positive: bool
    window: float
    start: float | None  # None lets `fit` choose

    @property
    def mixes_columns(self) -> bool:
        """Whether the step may leave the geometry's own update."""
        return isinstance(self.geometry, Spindly) and not self.positive

    def is_narrow(self, n_features: int) -> bool:
        return self.mixes_columns and n_features <= WIDEST_BLOCK

    def n_factors(self, n_features: int) -> int:
        return self.mixes_columns * min(MOST_FACTORS, MOST_LOADINGS // n_features)

    def pace(self, fitting: bool) -> Pace:
        if not isinstance(self.geometry, Spindly):
            return PLAIN_FIT_PACE if fitting else PLAIN_PACE
        return REGRESSION_PACE if self.regression else CLASS_PACE


class ColumnScaled(Step):
    def __init__(self, layout: Layout, settings: Settings) -> None:
        (n_outputs, d, *_), scales = layout, {"count": 1, "mean": 1, "variance": 1}
        super().__init__(
            layout, scales | {"weight": n_outputs, "exposure": 1 - settings.regression}
        )
        self.settings, self.stores_weights = settings, not layout.average
        n_factors = settings.n_factors(d)
        self.is_narrow, self._loadings = (
            settings.is_narrow(d),
            zeros(n_factors + (n_factors > 0), d),
        )
        self._records = {
            name: fields.zeros({"output": n_outputs, "all": 1, "factor": n_factors}[each])
            for name, (fields, each) in _RECORDS.items()
        }
        self._targets, self._totals, self._summary = map(
            self._records.__getitem__, ("targets", "total", "summary")
        )
        self.small_arrays += self._records.values()
        self._counts = self.tallies["rows"], self.tallies["skipped"], self._targets["skipped"]
        self._block: Block | None = None
        self._gathered: Gathered | None = None
        self._enter(0, settings.start or 1.0)

    def _enter(self, n_rows: int, start: float, worth: float = 1.0) -> None:
        """Prepare for epochs over so many rows, or with 0 for a stream."""
        self._fitting, self._start, self._uses_block = n_rows > 0, start, self._suits_block(n_rows)
        self._worth = worth
        self._steppers: dict[tuple[bool, bool, int], Diagonal | SecondOrder] = {}

    def _suits_block(self, n_rows: int) -> bool:
        """From fewer rows than columns only a sparse answer can be learned, as epochs do well."""
        return self.is_narrow and not 0 < n_rows <= self.layout.n_features

    def bind(self, X: Matrix, fresh: np.ndarray | None) -> Bound:
        (rows, kind), dense, d = as_rows(X), type(X) is np.ndarray, X.shape[1]
        lazy = fresh is None and bool(8 * self._summary["row_size"][0] > d + 1e-3)
        if not dense and (lazy or self._uses_block):
            dense, rows, kind = True, Spread(rows, zeros(d)), (Spread, kind)
        if dense:
            self._gathered = None
        else:
            self._make_room(X)
        key = dense, fresh is None, X.dtype.itemsize
        if key not in self._steppers:
            self._steppers[key] = self._stepper(fresh is None, lazy, ROUNDING[key[2]])
        stepper = self._steppers[key]
        kind = type(stepper), type(self.settings.geometry), kind
        return Bound(kind, stepper, self.table.for_kernel(dense), rows)

    def _stepper(self, surveyed: bool, lazy: bool, rounding: float) -> Diagonal | SecondOrder:
        geometry, fit_intercept, regression, positive, window, _ = self.settings
        arrays, d = (self._targets, self._summary, self._totals), self.layout.n_features
        scales = Scales(
            geometry, *arrays, fit_intercept, regression, self._start, rounding, self._worth
        )
        if self._uses_block:
            models, fewest_values = self._the_block().models, 1.0 if self._fitting else 2.0
            return SecondOrder(scales, window, models, zeros(4, d + 1), fewest_values)
        width = len(self._gathered.values) if self._gathered else d
        access = self._gathered._replace(surveyed=surveyed) if self._gathered else InPlace()
        width, records, lowest = width + -width % 8, self._records, 0.0 if positive else -math.inf
        own = (
            records["seconds"],
            zeros(len(self.heads), 3, width),
            np.zeros((len(self.heads), 2, width), np.float32),
            self.settings.pace(self._fitting),
            lowest,
            lazy,
        )
        shared = self._loadings, access, zeros(4, width), window
        factors = Factors(records["each_factor"], records["factors"], *shared)
        return Diagonal(scales, window, access, *own, records["priors"], factors)

    def _the_block(self) -> Block:
        if self._block is None:
            self._block = Block(*self.layout[:2], 0 if self._fitting else self.tallies["rows"][0])
        return self._block

    def _common(self) -> np.ndarray:
        if self._gathered is None:
            return np.flatnonzero(is_common(self.table["count"][0], self.tallies["rows"][0]))
        return self._gathered.common[: self._gathered.common[-1]]

    def _make_room(self, X: sparse.csr_array) -> None:
        """There are at most twice as many common columns as an average row has non-zeros."""
        longest = len(X.data) if len(X.data) < 256 else int(np.diff(X.indptr).max())
        width = longest + 2 * max(longest, int(self._summary["row_size"][0]) + 1) + 8
        if self._gathered is None or len(self._gathered.values) < width:
            width, common = 8 * (width // 4), self._common()
            lists, planes = np.zeros((2, width + 1), np.intp), zeros(len(self.table.planes), width)
            lists[1, : len(common)], lists[1, -1] = common, len(common)
            loadings, self._steppers = zeros(len(self._loadings), width), {}
            self._gathered = Gathered(zeros(width), planes, lists[0], lists[1], loadings, False)

    def weights(self, columns: Columns) -> np.ndarray:
        return self.table["weight"][:, columns]

    def assign(self, coef: np.ndarray, intercepts: np.ndarray) -> None:
        if self.settings.positive and (coef < 0).any():
            raise ValueError("With positive=True, no weight can be negative.")
        self.table["weight"][...], self.heads["intercept"] = coef, intercepts
        self._records["priors"]["inherited"] = max(INHERITED - self.tallies["rows"][0], 0)
        if self._block is not None:
            self._block.move_to(coef, intercepts)
        elif self.is_narrow:  # worth at least as much as a model that had been fitted
            self._block = Block(
                len(coef), coef.shape[1], max(self.tallies["rows"][0], 10 * coef.shape[1])
            )

    def radii(self) -> np.ndarray:
        """EG's total of positive and negative parts, in the units of the data."""
        sizes, spreads = np.abs(self.table["weight"]), self._spreads()
        if self.settings.positive:
            return sizes.sum(axis=1)
        free = np.maximum(self._totals["radius"] - self._totals["used"], 0)
        floors = (
            free[:, None]
            / max(self._summary["row_size"][0], 1)
            / np.where(spreads, spreads, np.inf)
        )
        return np.hypot(sizes, floors).sum(axis=1)

    def overfits(self, n_rows: int) -> bool:
        fewest = FEWEST_FOR_TRIAL["regression" if self.settings.regression else "classes"]
        return n_rows >= fewest and not self._suits_block(n_rows)

    def begin_fit(self, survey: Callable[[], None], n_rows: int, worth: float) -> None:
        """A warm start keeps its weights, shrunk where a column's scale has grown."""
        weights, intercepts = self.table["weight"], self.heads["intercept"].copy()
        warm = bool(self.tallies["rows"][0] or weights.any())
        if warm:
            before, kept = self._spreads() if self.tallies["rows"][0] else np.inf, weights.copy()
            earlier = self._means() if self.tallies["rows"][0] else None
            for array in (self.table.planes, self._loadings, *self._records.values()):
                array[...] = 0
            for name in ("rows", "skipped", "mean_log_weight"):
                self.tallies[name] = 0
        self._block, self._gathered, self.heads["noise"] = None, None, 0
        self._enter(n_rows, self._start)
        survey_afresh(self._targets, survey)
        self.heads["intercept"] = self._targets["mean"] if self.settings.regression else intercepts
        if warm:
            spreads = self._spreads()
            weights[...] = kept * np.divide(
                before, spreads, np.ones(spreads.shape), where=spreads > before
            )
            # The mean score stays as it was, however the columns have been shifted.
            means = self._means()
            level = (
                0 if self.settings.regression else kept @ (means if earlier is None else earlier)
            )
            self.heads["intercept"] += (level - weights @ means) * self.settings.fit_intercept
        self.table["averaging"][...] = self.heads["averaged_steps"] = 0
        shortage = min(n_rows / max(self._summary["row_size"][0], 1.0), 1.0)
        start = 1.0 if self._uses_block else FIT_START * shortage**2
        self._enter(n_rows, self.settings.start or start, worth)

    def _means(self) -> np.ndarray:
        return self.table["mean"][0] * self.table["count"][0] / self.tallies["rows"][0]

    def _spreads(self) -> np.ndarray:
        """[output, column]: the scale of a column's non-zeros, over that of the target."""
        has_zeros = self.table["count"][0] < self.tallies["rows"][0]
        uncentred = has_zeros | (not self.settings.fit_intercept)
        spreads = np.sqrt(self.table["variance"][0] + uncentred * self.table["mean"][0] ** 2)
        units = np.sqrt(self._targets["variance"] * self.settings.regression)
        return spreads / np.where(units, units, 1)[:, None]

    def end_fit(self) -> None:
        if self._fitting and self._uses_block:
            # An exact solution needs no averaging: count it for all the steps.
            self.table["averaging"][...], self.heads["mean_intercept"] = 0, self.heads["intercept"]
        self._enter(0, self.settings.start or 1.0)

    def is_out_of_range(self) -> bool:
        rows, skipped, skipped_targets = self._counts
        return 2 * (skipped.item() + max(skipped_targets.tolist())) > rows.item() + 1

    def work(self, width: int) -> int:
        return super().work(width) + self._uses_block * len(self.heads) * self.layout.n_features**2

    def checkpoint(self, columns: np.ndarray | None) -> Callable[[], None]:
        block = self._block
        if columns is not None and not self.is_narrow and len(common := self._common()):
            columns = np.append(columns, common)
        restore = super().checkpoint(None if self.is_narrow else columns)
        restore_block = block.checkpoint() if block else bool
        at = slice(self._n_loaded()), slice(None) if columns is None else columns
        loadings = self._loadings[at].copy() if at[0].stop else None

        def undo() -> None:
            self._loadings[at[0].stop : self._n_loaded()] = 0
            if loadings is not None:
                self._loadings[at] = loadings
            restore()
            restore_block()
            self._block, self._gathered, self._steppers = block, None, {}

        return undo

    def _n_loaded(self) -> int:
        """How many rows of the loadings are in use."""
        count = int(np.count_nonzero(self._records["each_factor"]["count"]))
        return count + (count > 0)

    def save(self) -> State:
        own: State = {name: _RECORDS[name][0].save(each) for name, each in self._records.items()}
        own["loadings"] = self._loadings[: self._n_loaded()].copy()
        return super().save() | own | ({"block": self._block.save()} if self._block else {})

    def load(self, state: Mapping) -> None:
        super().load(state)
        for name, records in self._records.items():
            _RECORDS[name][0].load(records, state[name])
        self._loadings[: self._n_loaded()] = state["loadings"]
        if "block" in state:
            self._the_block().load(state["block"])
