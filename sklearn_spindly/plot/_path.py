"""Draw the weights along a gradient-flow path."""

from typing import Any, Self

import numpy as np
from scipy.optimize import isotonic_regression
from sklearn.base import is_classifier

from .._validation.frames import column_names
from .._validation.params import Range, check_param
from ._fitted import as_typed, axes_for, fitted_results, log_time_axis

MAX_FAINT_LINES = 300


class PathDisplay:
    """Weights against time, with the largest labelled.

    Parameters
    ----------
    times : array-like of shape (n_times,)
        The times, as `spindly_path` returns them.
    coefs : array-like of shape (n_features, n_times)
        The weights at those times.
    feature_names : array-like of shape (n_features,), default=None
        Labels for the lines; None numbers them.
    chosen_time : float, default=None
        A time to mark, and at which to rank the weights. None ranks them at the end.
    ylabel : str, default="Weight"
        What `coefs` holds.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    lines_ : list of matplotlib Line2D
        The labelled lines, the largest weight first.
    labels_ : list of matplotlib Annotation
        Their labels.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn_spindly import SpindlyRegressorCV
    >>> from sklearn_spindly.plot import PathDisplay
    >>> model = SpindlyRegressorCV().fit(*load_diabetes(return_X_y=True, as_frame=True))
    >>> sorted(label.get_text() for label in PathDisplay.from_estimator(model, n_labels=2).labels_)
    ['bmi', 's5']
    """

    def __init__(
        self,
        times: Any,
        coefs: Any,
        *,
        feature_names: Any = None,
        chosen_time: float | None = None,
        ylabel: str = "Weight",
    ) -> None:
        self.times, self.coefs, self.feature_names = times, coefs, feature_names
        self.chosen_time, self.ylabel = chosen_time, ylabel

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, output: int | None = None, n_labels: int = 8, ax: Any = None
    ) -> Self:
        """Draw the path of a fitted estimator, with weights per standard deviation of a column.

        Parameters
        ----------
        estimator : SpindlyRegressorCV or SpindlyClassifierCV
            The fitted estimator.
        output : int, default=None
            Which target, or which of three or more classes. None is the first.
        n_labels : int, default=8
            How many features to label.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.

        Returns
        -------
        PathDisplay
            The display.
        """
        names = "path_times_", "coef_path_", "feature_scales_", "time_"
        times, coefs, scales, time = fitted_results(estimator, output, *names)
        ylabel = "Weight × s.d. of the column"
        if coefs.ndim == 3:
            coefs = coefs[output or 0]
            named = (
                f"class {as_typed(estimator.classes_[output or 0])}"
                if is_classifier(estimator)
                else f"target {output or 0}"
            )
            ylabel += f", {named}"
        features = column_names(estimator)
        display = cls(
            times, coefs * scales[:, None], feature_names=features, chosen_time=time, ylabel=ylabel
        )
        return display.plot(ax, n_labels=n_labels)

    def plot(self, ax: Any = None, *, n_labels: int = 8) -> Self:
        """Draw the path.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        n_labels : int, default=8
            How many features to label, at most 20; fewer if the axes are too low for them.

        Returns
        -------
        PathDisplay
            This display.
        """
        check_param("n_labels", n_labels, Range(0, 20, integer=True))
        times, coefs = np.asarray(self.times, float), np.asarray(self.coefs, float)
        if coefs.ndim != 2 or times.shape != coefs.shape[1:] or not (times > 0).any():
            raise ValueError(
                "coefs must have shape (n_features, n_times), with some time above 0; "
                f"got {coefs.shape} for times of shape {times.shape}."
            )
        times, coefs = times[times > 0], coefs[:, times > 0]
        ax = self.ax_ = axes_for(ax)
        self.figure_ = ax.figure
        at = -1 if self.chosen_time is None else np.abs(times - self.chosen_time).argmin()
        sizes = np.abs(coefs[:, at])
        gap = 13 / (ax.get_window_extent().height * 72 / ax.figure.dpi)  # a line of text
        top = np.argsort(-sizes)[: min(n_labels, np.count_nonzero(sizes), int(1 / gap))]
        faint = np.setdiff1d(np.argsort(-np.abs(coefs).max(axis=1))[:MAX_FAINT_LINES], top)
        ax.plot(times, coefs[faint].T, color="0.8", linewidth=0.6)
        self.lines_ = [ax.plot(times, coefs[j], color=f"C{i}")[0] for i, j in enumerate(top)]
        if self.chosen_time:
            ax.axvline(self.chosen_time, color="0.3", linestyle=":", label="Chosen time")
            ax.legend(fontsize="small", loc="upper left")
        ax.set(ylabel=self.ylabel, xmargin=0)
        log_time_axis(ax, "Time")
        low, high = ax.get_ylim()
        heights = _spread((coefs[top, -1] - low) / (high - low), gap)
        self.labels_ = [
            ax.annotate(
                f"x{j}" if self.feature_names is None else str(self.feature_names[j]),
                (times[-1], coefs[j, -1]),
                (1.04, height),
                textcoords="axes fraction",
                color=line.get_color(),
                fontsize=9,
                parse_math=False,
                va="center",
                arrowprops={
                    "arrowstyle": "-",
                    "color": line.get_color(),
                    "lw": 0.6,
                    "relpos": (0, 0.5),
                },
            )
            for j, line, height in zip(top, self.lines_, heights, strict=True)
        ]
        return self


def _spread(wanted: np.ndarray, gap: float) -> np.ndarray:
    """The heights in [0, 1] nearest to those wanted that keep their order and are `gap` apart."""
    if not len(wanted):
        return wanted
    order, ladder = np.argsort(wanted), gap * np.arange(len(wanted))
    heights = np.empty(len(wanted))
    heights[order] = ladder + isotonic_regression(wanted[order] - ladder).x.clip(0, 1 - ladder[-1])
    return heights
