"""Draw the cross-validated error, along each path or over the length of a short list."""

from typing import TYPE_CHECKING, Self

import numpy as np
from sklearn.base import BaseEstimator

from ._fitted import FITTING, axes_for, draw_band, fitted_results, log_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D
    from matplotlib.typing import ColorType


class CVErrorDisplay:
    """Held-out error as the fit goes on, for models of few, some and many features.

    Each curve is one start of the path, and the amount of fitting is its time over its first step.
    For a short list there is one curve, over the number of features.

    Parameters
    ----------
    init_scales : array-like of shape (n_scales,)
        The starts.
    times : list of ndarray of shape (n_times,)
        For each start, its times, beginning with 0.
    errors : list of ndarray of shape (n_times, n_folds)
        For each start, the held-out errors.
    chosen : (init_scale, time), default=None
        A point to mark.
    ylabel : str, default="Held-out error"
        What `errors` holds.
    short_list : (lengths, errors, chosen_length), default=None
        If given, these errors of shape (n_lengths, n_folds) are drawn instead.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    lines_ : list of matplotlib Line2D
        The mean over the folds, for each start. The bands are one standard error wide.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn_spindly import SpindlyRegressorCV
    >>> from sklearn_spindly.plot import CVErrorDisplay
    >>> model = SpindlyRegressorCV().fit(*load_diabetes(return_X_y=True))
    >>> len(CVErrorDisplay.from_estimator(model).lines_)
    3
    """

    def __init__(
        self,
        init_scales: np.ndarray,
        times: list[np.ndarray],
        errors: list[np.ndarray],
        *,
        chosen: tuple[float, float] | None = None,
        ylabel: str = "Held-out error",
        short_list: tuple[np.ndarray, np.ndarray, int] | None = None,
    ) -> None:
        self.init_scales, self.times, self.errors = init_scales, times, errors
        self.chosen, self.ylabel, self.short_list = chosen, ylabel, short_list

    @classmethod
    def from_estimator(
        cls, estimator: BaseEstimator, *, output: int | None = None, ax: "Axes | None" = None
    ) -> Self:
        """Draw the errors of a fitted estimator.

        Parameters
        ----------
        estimator : estimator
            Any of the cross-validated estimators, fitted.
        output : int, default=None
            Which target, if there are several. None is the first.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.

        Returns
        -------
        CVErrorDisplay
            The display.
        """
        names = "init_scales_", "times_", "cv_errors_", "init_scale_", "time_"
        scales, times, errors, scale, time = fitted_results(estimator, output, *names)
        ylabel = f"Held-out {estimator._error_name()}"
        lists = fitted_results(estimator, output, "list_lengths_", "list_errors_", "list_length_")
        short_list = None if lists[0] is None else (lists[0], lists[1], lists[2])
        display = cls(
            scales, times, errors, chosen=(scale, time), ylabel=ylabel, short_list=short_list
        )
        return display.plot(ax)

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw the errors.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.

        Returns
        -------
        CVErrorDisplay
            This display.
        """
        ax = self.ax_ = axes_for(ax)
        self.figure_ = ax.figure
        self.lines_: list[Line2D] = []
        if self.short_list is None:
            self._draw_paths()
        else:
            self._draw_lengths(*self.short_list)
        # The ends of a path can be far worse than no fit at all, and are of no interest.
        untrained = self.errors[0][0].mean()
        ceiling = untrained + max(untrained - ax.dataLim.y0, 0.1 * untrained)
        if ax.get_ylim()[1] > ceiling:
            ax.set_ylim(ax.dataLim.y0 - 0.05 * (ceiling - ax.dataLim.y0), ceiling)
        if untrained > 10 * ax.dataLim.y0 > 0:
            ax.set_ylim(bottom=0.8 * ax.dataLim.y0)
            ax.set_yscale("log")
        ax.set_ylabel(self.ylabel)
        ax.legend(fontsize="small")
        return self

    def _draw_paths(self) -> None:
        from matplotlib import colormaps

        colors = colormaps["plasma"](np.linspace(0.75, 0.05, len(self.times)))
        for scale, times, errors, color, label in zip(
            self.init_scales, self.times, self.errors, colors, _kinds(self.init_scales), strict=True
        ):
            x = times[1:] / times[1]
            is_chosen = self.chosen and self.chosen[0] == scale
            at = np.abs(times[1:] - self.chosen[1]).argmin() if self.chosen and is_chosen else None
            self._draw(x, errors[1:], color, label, at)
        log_axis(self.ax_, FITTING)

    def _draw_lengths(self, lengths: np.ndarray, errors: np.ndarray, chosen: int) -> None:
        from matplotlib.ticker import MaxNLocator

        self._draw(
            lengths, errors, "C0", "Best list of each length", np.abs(lengths - chosen).argmin()
        )
        self.ax_.set_xlabel("Length of the list (a group counts as one)")
        self.ax_.xaxis.set_major_locator(MaxNLocator(integer=True))

    def _draw(
        self,
        x: np.ndarray,
        errors: np.ndarray,
        color: "ColorType",
        label: str,
        at: np.integer | None,
    ) -> None:
        mean, margin = errors.mean(axis=1), errors.std(axis=1) / max(errors.shape[1] - 1, 1) ** 0.5
        self.lines_ += self.ax_.plot(x, mean, ".-", color=color, label=label)
        draw_band(self.ax_, x, mean, margin, color)
        if at is not None:
            self.ax_.plot(x[at], mean[at], "k*", markersize=12, label="Chosen", zorder=3)


def _kinds(init_scales: np.ndarray) -> list[str]:
    """In words, with the start itself only where several are of a kind."""
    words = "Fewest", "Few", "Some", "Many"
    kinds = [f"{words[place]} features" for place in np.digitize(init_scales, [1e-20, 1e-6, 0.99])]
    return [
        kind if kinds.count(kind) == 1 else f"{kind} (start {scale:g})"
        for kind, scale in zip(kinds, init_scales, strict=True)
    ]
