"""Draw the cross-validated error over starting scale and time."""

from typing import Any, Self

import numpy as np

from ._fitted import axes_for, fitted_results, log_time_axis


class CVErrorDisplay:
    """Held-out error against time, one curve for each starting scale.

    The starts run on very different clocks, so each curve's time is divided by its first step.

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
        init_scales: Any,
        times: list[np.ndarray],
        errors: list[np.ndarray],
        *,
        chosen: tuple[float, float] | None = None,
        ylabel: str = "Held-out error",
    ) -> None:
        self.init_scales, self.times, self.errors = init_scales, times, errors
        self.chosen, self.ylabel = chosen, ylabel

    @classmethod
    def from_estimator(cls, estimator: Any, *, output: int | None = None, ax: Any = None) -> Self:
        """Draw the errors of a fitted estimator.

        Parameters
        ----------
        estimator : SpindlyRegressorCV or SpindlyClassifierCV
            The fitted estimator.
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
        return cls(scales, times, errors, chosen=(scale, time), ylabel=ylabel).plot(ax)

    def plot(self, ax: Any = None) -> Self:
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
        from matplotlib import colormaps

        ax = self.ax_ = axes_for(ax)
        self.figure_, self.lines_ = ax.figure, []
        colors = colormaps["plasma"](np.linspace(0.75, 0.05, len(self.times)))
        for scale, times, errors, color in zip(
            self.init_scales, self.times, self.errors, colors, strict=True
        ):
            x, mean = times[1:] / times[1], errors[1:].mean(axis=1)
            margin = errors[1:].std(axis=1) / np.sqrt(max(errors.shape[1] - 1, 1))
            self.lines_ += ax.plot(x, mean, ".-", color=color, label=f"Start {scale:g}")
            ax.fill_between(x, mean - margin, mean + margin, color=color, alpha=0.15, lw=0)
            if self.chosen and self.chosen[0] == scale:
                at = np.abs(times[1:] - self.chosen[1]).argmin()
                ax.plot(x[at], mean[at], "k*", markersize=12, label="Chosen", zorder=3)
        spans_a_decade = (
            self.errors[0].max() > 10 * min(e.mean(axis=1).min() for e in self.errors) > 0
        )
        ax.set(yscale="log" if spans_a_decade else "linear", ylabel=self.ylabel)
        log_time_axis(ax, "Time, in first steps")
        ax.legend(fontsize="small")
        return self
