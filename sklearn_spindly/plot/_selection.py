"""Draw what a selector found."""

from typing import TYPE_CHECKING, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._estimators.tables.selector import SpindlySelector
from .._validation.params import COUNT, check_param
from ._fitted import as_typed, axes_for
from ._style import LEARNER_COLORS

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SelectionDisplay:
    """A bar for each feature's effect, beside the false discovery rate at which it is selected.

    Parameters
    ----------
    results : dict of arrays
        As `SpindlySelector.results_`.
    fdr : float
        The rate that was asked for.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    bars_ : matplotlib BarContainer
        The bars, the strongest evidence first.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn_spindly import SpindlySelector
    >>> from sklearn_spindly.plot import SelectionDisplay
    >>> selector = SpindlySelector().fit(*load_diabetes(return_X_y=True, as_frame=True))
    >>> len(SelectionDisplay.from_estimator(selector, n_features=4).bars_)
    4
    """

    def __init__(self, results: dict, fdr: float) -> None:
        self.results, self.fdr = results, fdr

    @classmethod
    def from_estimator(
        cls, estimator: SpindlySelector, *, n_features: int = 20, ax: "Axes | None" = None
    ) -> Self:
        """Draw the table of a fitted selector.

        Parameters
        ----------
        estimator : SpindlySelector
            The fitted selector.
        n_features : int, default=20
            The most rows to draw.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.

        Returns
        -------
        SelectionDisplay
            The display.
        """
        check_param("estimator", estimator, SpindlySelector)
        check_is_fitted(estimator)
        return cls(estimator.results_, estimator.fdr).plot(ax, n_features=n_features)

    def plot(self, ax: "Axes | None" = None, *, n_features: int = 20) -> Self:
        """Draw the table.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        n_features : int, default=20
            The most rows to draw.

        Returns
        -------
        SelectionDisplay
            This display.
        """
        check_param("n_features", n_features, COUNT)
        table = {name: column[:n_features] for name, column in self.results.items()}
        ax = self.ax_ = axes_for(ax)
        self.figure_, rows = ax.figure, np.arange(len(table["feature"]))
        colors = np.where(table["selected"], LEARNER_COLORS["SpindlyRegressorCV"], "0.8")
        self.bars_ = ax.barh(rows, table["effect"], height=0.6, color=colors)
        for bar in np.array(self.bars_)[~table["signed"]]:
            bar.set(hatch="///", edgecolor="white")
        ax.axvline(0, color="0.3", linewidth=0.8)
        ax.set_yticks(
            rows, list(map(_label, table["feature"], table["substitutes"], table["cluster"]))
        )
        ax.set_ylim(max(len(rows), 5) - 0.5, -0.5)
        rates = ax.secondary_yaxis("right")
        rates.set_ticks(rows, [f"{rate:.0%}" if rate >= 0.01 else "<1%" for rate in table["fdr"]])
        rates.set_ylabel("Lowest false discovery rate that selects it")
        key = "grey: not selected" + "; hatched: a size, with no sign" * (not table["signed"].all())
        ax.set_xlabel(f"Effect of one standard deviation\n({key})")
        n_selected = np.count_nonzero(self.results["selected"])
        ax.set_title(f"{n_selected} selected at a false discovery rate of {100 * self.fdr:g}%")
        return self


def _label(feature: object, substitutes: list, is_cluster: bool) -> str:
    name = as_typed(f"x{feature}" if isinstance(feature, np.integer) else feature)
    if is_cluster:
        return f"Cluster of {1 + len(substitutes)} around {name}"
    return f"{name} (or {len(substitutes)} alike)" if substitutes else name
