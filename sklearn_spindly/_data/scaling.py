"""The solver's columns: the intercept, any others that are fitted freely, and then the rest."""

import numpy as np

from .._families import Units
from .columns import Columns
from .statistics import ColumnStatistics

FARTHEST = 3.3  # a column's scale is at least its largest deviation over this, as if Gaussian


class Scaling:
    """Solver column i is (X[:, columns[i]] - means[i]) · factors[i]. Constant ones are left out.

    With `each=False` the columns that are not free get one scale, `shared`, so that those which
    vary more count for more. `seen` is the share of each column's variance that the loss sees.
    """

    def __init__(
        self,
        statistics: ColumnStatistics,
        roles: Columns,
        fit_intercept: bool,
        each: bool,
        seen: np.ndarray | float = 1.0,
    ) -> None:
        means = statistics.means * fit_intercept
        variances = statistics.variances + (statistics.means - means) ** 2
        self.spreads = np.sqrt(variances)  # of all X's columns
        # The standard deviation alone would blow up a nearly constant column.
        farthest = np.maximum(statistics.high - means, means - statistics.low)
        scales, usable = np.maximum(farthest / FARTHEST, self.spreads), self.spreads > 1e-150
        scales *= np.sqrt(seen)
        if not (fit_intercept or usable.any()) and len(usable):  # the solver needs a column
            usable[0], scales[0], variances[0] = True, 1.0, 1.0
        first, rest = np.flatnonzero(usable & roles.free), np.flatnonzero(usable & ~roles.free)
        self.shared = None
        if not each and len(rest):
            scales[rest] = self.shared = float(np.sqrt(np.mean(variances[rest])))
        rest = rest[np.argsort(roles.features[rest], kind="stable")]
        self.columns, self.fit_intercept = np.concatenate([first, rest]), int(fit_intercept)
        self.in_order = np.array_equal(self.columns, np.arange(len(self.columns)))
        self.means, self.factors = means[self.columns], 1 / scales[self.columns]
        self.counts, self.n_free = statistics.counts[self.columns], fit_intercept + len(first)

        # These cover the solver's columns. Each free column is a group of its own.
        self.squares = self._after(1.0, (np.sqrt(variances[self.columns]) * self.factors) ** 2)
        self.variances = self.squares * self._after(1.0, (seen + 0 * means)[self.columns])
        self.reaches = self._after(1.0, farthest[self.columns] * self.factors)
        self.signs = self._after(0.0, roles.signs[self.columns])
        self.groups = np.r_[np.arange(self.n_free), self.n_free + roles.features[rest]]
        # And these the groups after the free ones.
        self.group_starts = np.flatnonzero(np.diff(roles.features[rest], prepend=-1))
        self.group_widths = np.diff(self.group_starts, append=len(rest))

    def _after(self, of_intercept: float, values: np.ndarray) -> np.ndarray:
        return np.concatenate([[of_intercept] * self.fit_intercept, values]).astype(float)

    def in_user_units(self, weights: np.ndarray, units: Units) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients of `columns` and the intercepts, from weights [..., output, column]."""
        coef = weights[..., self.fit_intercept :] * (self.factors * units.scale[:, None])
        intercepts = weights[..., : self.fit_intercept].sum(axis=-1) * units.scale + units.origin
        return coef, intercepts - coef @ self.means
