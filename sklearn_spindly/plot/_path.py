"""Draw the weights along a gradient-flow path."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator
from scipy.optimize import isotonic_regression
from sklearn.base import BaseEstimator, is_classifier

from .._validation.frames import column_names
from .._validation.params import Range, check_param
from ._fitted import FITTING, as_typed, axes_for, fitted_results, log_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_FAINT_LINES = 300
POINTS_PER_STEP = 12
OVERGROWN = 3.0  # times the chosen model's largest weight; more would dwarf that model
COLORS = [f"C{i}" for i in range(10) if i != 7]  # grey is for the rest
VISIBLE = 0.02  # of the largest weight: a smaller one looks like zero, and is not counted


class PathDisplay:
    """The weights as the fit goes on, with the largest of those that were kept marked and named.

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
    kept : array-like of shape (n_features,), default=None
        The final model's weights, if they are not those at `chosen_time`. Zeros are not named.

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
        times: ArrayLike,
        coefs: ArrayLike,
        *,
        feature_names: ArrayLike | None = None,
        chosen_time: float | None = None,
        ylabel: str = "Weight",
        kept: ArrayLike | None = None,
    ) -> None:
        self.times, self.coefs, self.feature_names = times, coefs, feature_names
        self.chosen_time, self.ylabel, self.kept = chosen_time, ylabel, kept

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        *,
        output: int | None = None,
        n_labels: int = 8,
        x_axis: str = "fitting",
        ax: "Axes | None" = None,
    ) -> Self:
        """Draw the path of a fitted estimator, with weights per standard deviation of a column.

        Parameters
        ----------
        estimator : estimator
            Any of the cross-validated estimators, fitted.
        output : int, default=None
            Which target, or which of three or more classes. None is the first.
        n_labels : int, default=8
            How many features to label.
        x_axis : {"fitting", "n_features"}, default="fitting"
            See `plot`.
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.

        Returns
        -------
        PathDisplay
            The display.
        """
        names = "path_times_", "coef_path_", "feature_scales_", "time_"
        times, coefs, scales, time = fitted_results(estimator, output, *names)
        starts, start, steps = fitted_results(
            estimator, output, "init_scales_", "init_scale_", "times_"
        )
        first = steps[starts.tolist().index(start)][1:2].sum() or 1.0  # as in CVErrorDisplay
        times, time, ylabel = times / first, time / first, "Weight × s.d. of the column"
        if coefs.ndim == 3:
            coefs = coefs[output or 0]
            named = (
                f"class {as_typed(estimator.classes_[output or 0])}"
                if is_classifier(estimator)
                else f"target {output or 0}"
            )
            ylabel += f", {named}"
        coefs = coefs * scales[:, None]
        heights, at = np.abs(coefs).max(axis=0), np.abs(times - time).argmin()
        shown = (
            at + 2 + np.logical_and.accumulate(heights[at + 2 :] < OVERGROWN * heights[at]).sum()
        )
        display = cls(
            times[:shown],
            coefs[:, :shown],
            feature_names=column_names(estimator),
            chosen_time=time,
            ylabel=ylabel,
            kept=np.atleast_2d(estimator.coef_)[output or 0] * scales,
        )
        return display.plot(ax, n_labels=n_labels, x_axis=x_axis)

    def plot(self, ax: "Axes | None" = None, *, n_labels: int = 8, x_axis: str = "fitting") -> Self:
        """Draw the path.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; None makes a new figure.
        n_labels : int, default=8
            How many features to label, at most 20; fewer if the axes are too low for them.
        x_axis : {"fitting", "n_features"}, default="fitting"
            The path's time, or how many weights have grown to 2% of the largest.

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
        check_param("x_axis", x_axis, "fitting", "n_features")
        at = np.abs(times - (times[-1] if self.chosen_time is None else self.chosen_time)).argmin()
        sizes = np.abs(coefs[:, at] if self.kept is None else np.asarray(self.kept))
        ax = self.ax_ = axes_for(ax)
        self.figure_ = ax.figure
        gap = 13 / (ax.get_window_extent().height * 72 / ax.figure.dpi)  # a line of text
        top = np.argsort(-sizes)[: min(n_labels, np.count_nonzero(sizes), int(1 / gap))]
        faint = np.setdiff1d(np.argsort(-np.abs(coefs).max(axis=1))[:MAX_FAINT_LINES], top)
        x, curves, chosen = _curves(times, coefs, np.r_[top, faint], at, x_axis == "n_features")
        ax.plot(x, curves[len(top) :].T, color="0.8", linewidth=0.6)
        self.lines_ = [
            ax.plot(x, curves[i], color=COLORS[i % len(COLORS)])[0] for i in range(len(top))
        ]
        if self.chosen_time:
            label = f"Chosen model: {np.count_nonzero(sizes):,} kept"
            ax.axvline(x[chosen], color="0.3", linestyle=":", label=label)
            colors = [line.get_color() for line in self.lines_]
            ax.scatter(x[[chosen] * len(top)], curves[: len(top), chosen], 25, colors, zorder=3)
            ax.legend(fontsize="small", loc="upper left")
            ax.set_ylim(top=ax.get_ylim()[1] + 1.5 * gap * np.ptp(ax.get_ylim()))
        ax.set(ylabel=self.ylabel, xmargin=0.02)
        if x_axis == "fitting":
            log_axis(ax, FITTING)
        else:
            ax.set_xlabel("Number of features with a visible weight")
            ax.locator_params("x", integer=True)
        names = None if self.feature_names is None else np.asarray(self.feature_names)
        low, high = ax.get_ylim()
        heights = _spread((curves[: len(top), -1] - low) / (high - low), gap)
        self.labels_ = [
            ax.annotate(
                f"x{j}" if names is None else str(names[j]),
                tuple(np.asarray(line.get_xydata())[-1]),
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


def _curves(
    times: np.ndarray, coefs: np.ndarray, drawn: np.ndarray, at: np.integer, by_count: bool
) -> tuple[np.ndarray, np.ndarray, int]:
    """Smooth lines through the solver's few steps, and the place of step `at` along them."""
    if by_count:
        visible = np.abs(coefs) > VISIBLE * np.abs(coefs).max()
        places = np.logical_or.accumulate(visible, axis=1).sum(axis=0)
    else:
        places = np.log(times.clip(times[times > 0].min()))
    steps = np.flatnonzero(np.diff(places, append=np.inf))  # the last at each place
    knots = places[steps]
    x = np.interp(
        np.arange(POINTS_PER_STEP * (len(knots) - 1) + 1) / POINTS_PER_STEP,
        range(len(knots)),
        knots,
    )
    values = coefs[drawn][:, steps]
    curves = PchipInterpolator(knots, values, axis=1)(x) if len(knots) > 1 else values
    return x if by_count else np.exp(x), curves, int(np.abs(x - places[at]).argmin())


def _spread(wanted: np.ndarray, gap: float) -> np.ndarray:
    """The heights in [0, 1] nearest to those wanted that keep their order and are `gap` apart."""
    if not len(wanted):
        return wanted
    order, ladder = np.argsort(wanted), gap * np.arange(len(wanted))
    heights = np.empty(len(wanted))
    heights[order] = ladder + isotonic_regression(wanted[order] - ladder).x.clip(0, 1 - ladder[-1])
    return heights
