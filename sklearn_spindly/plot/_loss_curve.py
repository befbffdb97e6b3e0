"""Draw loss curves with their error bands and their bound."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._validation.params import check_param
from ..evaluation import LossCurve, loss_curve
from ._fitted import axes_for, draw_band
from ._style import BOUND_STYLE, learner_color

# Curves often coincide on the bound, so markers are hollow and differ in shape and size.
_MARKERS = "os^Dvx+"
_REPEAT_LINESTYLES = ("-", ":", "-.")
_CURVE = "loss curve"  # marks our lines, on axes that several displays share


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
        The bounds; one that several curves share is drawn once.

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
            self._draw_curve(name, curve)
        for curve in curves.values():
            if show_bound and not np.isnan(curve.lower_bound).all():
                self._draw_bound(curve)
        self.ax_.set(xlabel="Training rows k", ylabel=curve.loss_name)
        self._draw_legend()
        return self

    def _draw_legend(self) -> None:
        """Show names as typed. Matplotlib hides `_mine`, and reads `$a$` as a formula."""
        curves = [line for line in self.ax_.lines if line.get_gid() == _CURVE]
        others = [each for each in self.ax_.get_legend_handles_labels()[0] if each not in curves]
        handles = curves + others
        legend = self.ax_.legend(handles, ["-"] * len(handles), fontsize="small")
        for text, handle in zip(legend.get_texts(), handles, strict=True):
            text.set(text=handle.get_label(), parse_math=handle in others)

    def _named_curves(self) -> Mapping[str, LossCurve]:
        curves = self.curves
        if isinstance(curves, LossCurve):
            return {curves.name: curves}
        values = list(curves.values()) if isinstance(curves, Mapping) else []
        if not values or not all(isinstance(curve, LossCurve) for curve in values):
            raise ValueError(f"curves must be a result of loss_curve; got {curves!r}.")
        return curves

    def _draw_curve(self, name: str, curve: LossCurve) -> None:
        order = np.argsort(curve.train_sizes)
        sizes, mean, margin = curve.train_sizes[order], curve.mean[order], 2 * curve.stderr[order]
        color = learner_color(curve.learner)
        drawn = [line.get_color() for line in self.ax_.lines if line.get_marker() != "None"]
        self.lines_ += self.ax_.plot(
            sizes,
            mean,
            label=name,
            gid=_CURVE,
            color=color,
            linestyle=_REPEAT_LINESTYLES[drawn.count(color) % len(_REPEAT_LINESTYLES)],
            marker=_MARKERS[len(drawn) % len(_MARKERS)],
            markersize=max(5, 7 - len(drawn)),
            markerfacecolor="none",
        )
        self.bands_.append(draw_band(self.ax_, sizes, mean, margin, color))

    def _draw_bound(self, curve: LossCurve) -> None:
        points = np.column_stack([curve.train_sizes, curve.lower_bound])
        points = points[np.argsort(curve.train_sizes)]
        label = f"Lower bound for {curve.bound_applies_to}"
        same_label = [line for line in self.ax_.lines if line.get_label() == label]
        if not any(np.array_equal(line.get_xydata(), points) for line in same_label):
            self.bound_lines_ += self.ax_.plot(*points.T, label=label, **BOUND_STYLE)
