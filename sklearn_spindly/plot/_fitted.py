"""What the displays share: their axes, and reading a fitted cross-validated estimator."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._validation.params import Range, check_param

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.typing import ColorType

FITTING = "Amount of fitting (simple model → complex)"


def axes_for(ax: "Axes | None") -> "Axes":
    import matplotlib.pyplot as plt

    check_param("ax", ax, None, plt.Axes)
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def as_typed(name: object) -> str:
    """Matplotlib would read the text between two dollar signs as a formula."""
    return str(name).replace("$", r"\$")


def draw_band(
    ax: "Axes", x: np.ndarray, mean: np.ndarray, margin: np.ndarray, color: "ColorType"
) -> "Artist":
    """A loss cannot be negative, so the band stops short of zero."""
    low = np.maximum(mean - margin, mean / 10)
    return ax.fill_between(x, low, mean + margin, color=color, alpha=0.2, lw=0)


def log_axis(ax: "Axes", label: str) -> None:
    """Matplotlib's own labels collide on an axis that spans only a decade or two."""
    from matplotlib import ticker

    ax.set(xscale="log", xlabel=label)
    low, high = ax.get_xlim()
    ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    if high < 50 * low:
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter("{x:g}")


def fitted_results(estimator: BaseEstimator, output: int | None, *names: str) -> list[Any]:
    """These attributes, for one target if the estimator has a list of them."""
    check_is_fitted(estimator)
    if not hasattr(estimator, "cv_errors_"):
        raise ValueError(
            "estimator must be cross-validated, like SpindlyRegressorCV; "
            f"got {type(estimator).__name__}."
        )
    n_outputs = len(estimator.coef_) if estimator.coef_.ndim == 2 else 1
    check_param("output", output, None, Range(0, n_outputs - 1, integer=True))
    values = [getattr(estimator, name) for name in names]
    return [each[output or 0] for each in values] if isinstance(estimator.time_, list) else values
