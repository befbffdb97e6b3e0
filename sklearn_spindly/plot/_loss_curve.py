"""Draw loss curves with their error bands and their bound."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._validation.params import check_param
from ..evaluation import LossCurve, loss_curve
from ._fitted import axes_for, draw_band
from ._learner_lines import draw_bound, draw_learner, draw_legend


class LossCurveDisplay:
    """Loss against the number of training rows, with an error band and the lower bound.

    Parameters
    ----------
    curves : LossCurve or dict of str to LossCurve
        The result of :func:`~sklearn_spindly.evaluation.loss_curve`.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    lines_ : list of matplotlib Line2D
        The mean of each curve.
    bands_ : list of matplotlib PolyCollection
        Two standard errors on either side of each mean.
    bound_lines_ : list of matplotlib Line2D
        The bounds; one that several curves share is drawn once, and one that is 0 not at all.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_spindly.plot import LossCurveDisplay
    >>> display = LossCurveDisplay.from_estimator(
    ...     Ridge(fit_intercept=False), "hadamard", n_features=16, n_draws=2, random_state=0)
    >>> display.ax_.get_ylabel()
    'Mean squared error on all rows'
    """

    def __init__(self, curves: LossCurve | Mapping[str, LossCurve]) -> None:
        self.curves = curves

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        problem: Any,
        *,
        ax: Any = None,
        show_bound: bool = True,
        **curve_params: Any,
    ) -> Self:
        """Compute the curves and draw them.

        Parameters
        ----------
        estimator : estimator or dict of str to estimator
            Any regressor or pipeline, or several by name.
        problem : str, pair or callable
            As in :func:`~sklearn_spindly.evaluation.loss_curve`.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        show_bound : bool, default=True
            Whether to draw the problem's lower bound.
        **curve_params : dict
            Passed to :func:`~sklearn_spindly.evaluation.loss_curve`.

        Returns
        -------
        LossCurveDisplay
            The display, with the results in its ``curves``.
        """
        return cls(loss_curve(estimator, problem, **curve_params)).plot(ax, show_bound=show_bound)

    def plot(self, ax: Any = None, *, show_bound: bool = True) -> Self:
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        show_bound : bool, default=True
            Whether to draw the problem's lower bound.

        Returns
        -------
        LossCurveDisplay
            This display.
        """
        check_param("show_bound", show_bound, bool)
        self.ax_ = axes_for(ax)
        curves = self._named_curves()
        self.figure_ = self.ax_.figure
        self.lines_: list[Any] = []
        self.bands_: list[Any] = []
        self.bound_lines_: list[Any] = []
        for name, curve in curves.items():
            order = np.argsort(curve.train_sizes)
            sizes, mean, margin = (
                curve.train_sizes[order],
                curve.mean[order],
                2 * curve.stderr[order],
            )
            self.lines_.append(line := draw_learner(self.ax_, sizes, mean, name, curve.learner))
            self.bands_.append(draw_band(self.ax_, sizes, mean, margin, line.get_color()))
            if show_bound:
                bound = curve.lower_bound[order]
                self.bound_lines_ += draw_bound(self.ax_, sizes, bound, curve.bound_applies_to)
        self.ax_.set(xlabel="Training rows k", ylabel=curve.loss_name)
        draw_legend(self.ax_)
        return self

    def _named_curves(self) -> Mapping[str, LossCurve]:
        curves = self.curves
        if isinstance(curves, LossCurve):
            return {curves.name: curves}
        values = list(curves.values()) if isinstance(curves, Mapping) else []
        if not values or not all(isinstance(curve, LossCurve) for curve in values):
            raise ValueError(f"curves must be a result of loss_curve; got {curves!r}.")
        return curves
