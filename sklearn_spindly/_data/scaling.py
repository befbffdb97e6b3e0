"""The solver's columns: the intercept, any others that are fitted freely, and then the rest."""

import numpy as np

from .._families import Units
from .._solver.tuning import FARTHEST
from .statistics import ColumnStatistics


class Scaling:
    """Solver column i is (X[:, columns[i]] - means[i]) · factors[i]. Constant ones are left out.

    `extremes` are statistics without the outsized rows. With `each=False` all columns get one
    scale, so that those which vary more count for more.
    """

    def __init__(
        self,
        statistics: ColumnStatistics,
        extremes: ColumnStatistics,
        fit_intercept: bool,
        each: bool,
        free: np.ndarray,
        groups: np.ndarray | None,
    ) -> None:
        means = statistics.means * fit_intercept
        variances = statistics.variances + (statistics.means - means) ** 2
        self.spreads = np.sqrt(variances)  # of all X's columns
        # The standard deviation alone would blow up a nearly constant column.
        scales = np.maximum(
            np.maximum(extremes.high - means, means - extremes.low) / FARTHEST, self.spreads
        )
        usable, is_free = self.spreads > 1e-150, np.zeros(len(means), bool)
        is_free[free] = True
        first, rest = np.flatnonzero(usable & is_free), np.flatnonzero(usable & ~is_free)
        if not each and len(rest):
            scales[rest] = np.sqrt(np.mean(variances[rest]))
        labels = np.arange(len(means)) if groups is None else groups
        rest = rest[np.argsort(labels[rest], kind="stable")]
        self.columns = np.concatenate([first, rest])
        self.in_order = np.array_equal(self.columns, np.arange(len(self.columns)))
        self.means, self.factors = means[self.columns], 1 / scales[self.columns]
        self.counts, self.fit_intercept = statistics.counts[self.columns], int(fit_intercept)
        self.n_free = self.fit_intercept + len(first)
        # Of the solver's columns, in rising order. Each free column is a group of its own.
        self.groups = np.r_[np.arange(self.n_free), self.n_free + labels[rest]]
        self.group_starts = np.flatnonzero(np.diff(labels[rest], prepend=-1))  # after the free ones
        self.group_widths = np.diff(self.group_starts, append=len(rest))

    @property
    def variances(self) -> np.ndarray:
        """Of the solver's columns, the intercept's included."""
        return np.r_[[1.0] * self.fit_intercept, (self.spreads[self.columns] * self.factors) ** 2]

    def in_user_units(self, weights: np.ndarray, units: Units) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients of `columns` and the intercepts, from weights [..., output, column]."""
        coef = weights[..., self.fit_intercept :] * (self.factors * units.scale[:, None])
        intercepts = weights[..., : self.fit_intercept].sum(axis=-1) * units.scale + units.origin
        return coef, intercepts - coef @ self.means
