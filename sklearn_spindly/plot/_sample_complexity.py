"""Draw the rows that learners need against the number of features."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from ..evaluation import SampleComplexity, sample_complexity
from ._fitted import axes_for
from ._learner_lines import draw_bound, draw_learner, draw_legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D


class SampleComplexityDisplay:
    """The training rows needed against the number of features, on logarithmic axes.

    A learner that needs about d rows makes a straight line, and one that needs log d a flat curve.

    Parameters
    ----------
    results : SampleComplexity or dict of str to SampleComplexity
        The result of :func:`~sklearn_spindly.evaluation.sample_complexity`.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    lines_ : list of matplotlib Line2D
        One for each estimator. It has a gap where the problem's rows were too few.
    bound_lines_ : list of matplotlib Line2D
        The lower bound, if there is one.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_spindly.plot import SampleComplexityDisplay
    >>> display = SampleComplexityDisplay.from_estimator(
    ...     Ridge(fit_intercept=False), "sign_flipped", n_features=[8, 16], n_draws=2)
    >>> display.ax_.get_ylabel()
    'Rows needed for a loss of 0.1'
    """

    def __init__(self, results: SampleComplexity | Mapping[str, SampleComplexity]) -> None:
        self.results = results

    @classmethod
    def from_estimator(
        cls,
        estimators: BaseEstimator | Mapping[str, BaseEstimator],
        problem: str | Callable[..., tuple[np.ndarray, np.ndarray]],
        *,
        ax: "Axes | None" = None,
        **params: Any,
    ) -> Self:
        """Find the rows needed and draw them.

        Parameters
        ----------
        estimators, problem : object
            As in :func:`~sklearn_spindly.evaluation.sample_complexity`.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        **params : dict
            Passed to :func:`~sklearn_spindly.evaluation.sample_complexity`.

        Returns
        -------
        SampleComplexityDisplay
            The display, with the figures in its ``results``.
        """
        return cls(sample_complexity(estimators, problem, **params)).plot(ax)

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw the results.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.

        Returns
        -------
        SampleComplexityDisplay
            This display.
        """
        given = self.results
        results = list(given.values()) if isinstance(given, Mapping) else [given]
        if not results or not all(isinstance(each, SampleComplexity) for each in results):
            raise ValueError(f"results must come from sample_complexity; got {given!r}.")
        ax = self.ax_ = axes_for(ax)
        self.figure_ = ax.figure
        self.lines_: list[Line2D] = []
        self.bound_lines_: list[Line2D] = []
        for each in results:
            sizes, order = np.unique(each.n_features, return_index=True)
            name = each.name + " (never reached)" * bool(np.isnan(each.n_rows).all())
            self.lines_.append(draw_learner(ax, sizes, each.n_rows[order], name, each.learner))
            self.bound_lines_ += draw_bound(
                ax, sizes, each.lower_bound[order], each.bound_applies_to
            )
        ax.set(xlabel="Features d", ylabel=f"Rows needed for a loss of {each.loss:g}")
        if ax.dataLim.y1 > 0:
            ax.set(xscale="log", yscale="log")
            ax.set_xticks(sizes, [f"{d:,}" for d in sizes])
            ax.set_xticks([], minor=True)
        draw_legend(ax)
        return self
