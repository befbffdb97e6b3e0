"""From a dataset to the solver's problems, in standard units."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from .._data.columns import widen
from .._data.dataset import Dataset
from .._data.outsized import far_ends, has_far_cells
from .._data.scaling import Scaling
from .._data.splits import Folds, Splits
from .._data.storage import standardised_rows
from .._data.strata import share_within
from .._families import Family, Outcomes, Units
from .._jit.memory import padded
from .._solver.loss import Loss
from .._solver.matrices import Stored
from . import plan, quadratic
from .expansion import ExpansionTable, Origin
from .rotation import effective_rank
from .tables import Basis, RowTable, Table

N_SAMPLED = 64  # rows, which show how collinear X is


class Settings(NamedTuple):
    fit_intercept: bool = True
    standardize: bool = True
    n_threads: int = 1


class Target(NamedTuple):
    design: "Design"
    family: Family
    units: Units
    loss: Loss
    table: Table

    def raw_units(self) -> tuple[float, float]:
        """Factors on a start and on a time. Without `standardize`, users' are for the raw data."""
        if (shared := self.design.scaling.shared) is None:
            return 1.0, 1.0
        scale = self.units.scale.item() if len(self.units.scale) == 1 else 1.0
        return scale / shared, scale / (shared * self.units.of_loss)


class Design:
    """X in standard units, with its folds. Targets that weigh the rows alike share one."""

    def __init__(
        self,
        data: Dataset,
        shares: np.ndarray,
        settings: Settings,
        splits: Splits | None = None,
        scaling: Scaling | None = None,
    ) -> None:
        self.data, self.settings, self._matrices = data, settings, dict[bool, Stored]()
        # An observation that outweighed all the others ten to one would be the only test.
        splits, heavy = splits or Splits.of([], len(shares)), shares > 0.9 * data.observations
        if scaling is None:
            statistics, roles = data.X.statistics(shares), data.columns.take(data.used)
            centred = settings.fit_intercept or data.family.ignores_shifts
            sets = data.family.compared(data.rows)
            seen = share_within(data.X, sets, shares) if sets else 1.0
            scaling = Scaling(statistics, roles, centred, settings.standardize, seen)
            # No step shrinks an included column, so its extrapolation says nothing about a path.
            if splits.held_out.nnz and roles.free.any():
                heavy = heavy | far_ends(data.X, statistics, roles.free)
        self.scaling, self.folds = scaling, Folds(splits.always_training_on(heavy), shares)
        self._bases: dict[plan.Plan, Basis] = {}

    def targets(
        self,
        family: Family,
        outcomes: Sequence[Outcomes],
        may_expand: bool = False,
        units: Units | None = None,
    ) -> list[Target]:
        """For outcomes whose offsets have been absorbed."""
        every = [units or family.units(rows, bool(self.scaling.fit_intercept)) for rows in outcomes]
        losses = list(map(family.loss, outcomes, every))
        if family.is_quadratic and (chosen := self._plan(family, losses[0])).route == "quadratic":
            tables = self._least_squares(losses, chosen)
        else:
            tables = [self._table(family, loss, may_expand) for loss in losses]
        return list(map(partial(Target, self, family), every, losses, tables))

    def in_user_units(self, weights: np.ndarray, units: Units) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients over all the dataset's columns, and intercepts."""
        coefs, intercepts = self.scaling.in_user_units(weights, units)
        return widen(coefs, self.scaling.columns, self.data.X.shape[1]), intercepts

    def matrix(self, is_sparse: bool) -> Stored:
        if is_sparse not in self._matrices:
            stored = self.data.X.for_solver(self.scaling, is_sparse, self.settings.n_threads)
            self._matrices[is_sparse] = stored
        return self._matrices[is_sparse]

    def _plan(self, family: Family, loss: Loss, may_expand: bool = False) -> plan.Plan:
        (n_outputs, n), scaling, y = loss.targets.shape, self.scaling, loss.targets
        n_events = min(np.sum(y != end, axis=1).min() for end in (0, y.max())) if may_expand else n
        n_non_zeros = int(scaling.counts.sum()) + n * (not len(scaling.counts))
        far = may_expand and self._has_far_cells
        shape = plan.Shape(n, len(scaling.variances), n_non_zeros, n_outputs, int(n_events), far)
        chosen = plan.plan(shape, family, self.data.X.in_memory, may_expand)
        if chosen.below_rank < math.inf and self._effective_rank >= chosen.below_rank:
            return chosen._replace(rotation="none")
        return chosen

    @cached_property
    def _has_far_cells(self) -> bool:
        return has_far_cells(self.data.X)

    @property
    def may_hide(self) -> bool:
        """Whether a column's scale may be far from that of the part which matters."""
        scaling = self.scaling
        return scaling.n_free > scaling.fit_intercept or bool(scaling.shared) or self._has_far_cells

    @cached_property
    def _effective_rank(self) -> float:
        n = len(self.folds.shares)
        rows = self.data.X.take(np.arange(0, n, max(n // N_SAMPLED, 1)))
        values = standardised_rows(rows, np.arange(rows.shape[0]), self.scaling)
        return effective_rank(values[:, self.scaling.n_free :])

    def _basis(self, chosen: plan.Plan, matrix: Stored) -> Basis:
        scaling, by_rows = self.scaling, chosen.route == "rows"
        shares = padded(self.folds.shares) if by_rows else np.ones(matrix.n_rows())
        columns = scaling.variances, scaling.signs, scaling.groups, scaling.n_free
        return Basis(
            matrix, shares, *columns, self.data.n_features, self.settings.n_threads, chosen
        )

    def _table(self, family: Family, loss: Loss, may_expand: bool) -> Table:
        if (chosen := self._plan(family, loss, may_expand)).route == "quadratic":
            makers = partial(self._basis, chosen), partial(self._table, family, loss, False)
            origin = Origin(self.data.X, self.scaling, self.folds, loss, *makers)
            return ExpansionTable(
                origin, np.zeros((len(loss.targets), len(self.scaling.variances)))
            )
        if chosen not in self._bases:
            self._bases[chosen] = self._basis(chosen, self.matrix(chosen.is_sparse))
        span = len(loss.targets) if family.kind == "numbers" else 1
        return RowTable(self._bases[chosen], self.folds, loss, span)

    def _least_squares(self, losses: list[Loss], chosen: plan.Plan) -> list[Table]:
        y, span = np.hstack([loss.targets.T for loss in losses]), len(losses[0].targets)
        training, tests = quadratic.least_squares_sums(self.data.X, self.scaling, self.folds, y)
        matrix, targets = quadratic.factored(training)
        basis = self._basis(chosen, matrix)
        return [
            quadratic.QuadraticTable(basis, self.folds, targets, tests, slice(k, k + span))
            for k in range(0, y.shape[1], span)
        ]
