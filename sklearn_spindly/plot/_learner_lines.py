"""Lines for several learners and their bound, on axes that displays may share."""

from typing import TYPE_CHECKING

import numpy as np

from ._style import BOUND_STYLE, SPARE_COLORS, learner_color

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

# Curves often coincide on the bound, so markers are hollow and differ in shape and size.
_MARKERS = "os^Dvx+"
_LEARNER = "learner"  # marks our lines


def draw_learner(ax: "Axes", x: np.ndarray, y: np.ndarray, name: str, learner: str) -> "Line2D":
    """A second learner of one class gets a spare colour."""
    drawn = [line.get_color() for line in ax.lines if line.get_gid() == _LEARNER]
    color = min([learner_color(learner), *SPARE_COLORS], key=drawn.count)
    marker, size = _MARKERS[len(drawn) % len(_MARKERS)], max(5, 7 - len(drawn))
    return ax.plot(x, y, label=name, gid=_LEARNER, color=color, marker=marker, ms=size, mfc="none")[
        0
    ]


def draw_bound(ax: "Axes", x: np.ndarray, y: np.ndarray, binds: str) -> list["Line2D"]:
    """Unless it is there already, or says nothing."""
    points, label = np.column_stack([x, y]), f"Lower bound for {binds}"
    same = (line.get_xydata() for line in ax.lines if line.get_label() == label)
    if not (y[x > 0] > 1e-12).any() or any(np.array_equal(each, points, True) for each in same):
        return []
    return ax.plot(x, y, label=label, **BOUND_STYLE)


def draw_legend(ax: "Axes") -> None:
    """Under the axes, with names as typed: Matplotlib hides `_mine` and reads `$a$` as maths."""
    from matplotlib.transforms import offset_copy

    figure, ours = (
        ax.get_figure(root=True),
        [each for each in ax.lines if each.get_gid() == _LEARNER],
    )
    assert figure
    others = [each for each in ax.get_legend_handles_labels()[0] if each not in ours]
    handles = [*ours, *others]
    legend = ax.legend(
        handles,
        ["-"] * len(handles),
        fontsize="small",
        frameon=False,
        loc="upper center",
        ncols=1 + (ax.get_window_extent().width > 4.5 * figure.dpi),
        bbox_to_anchor=(0.5, 0),
        bbox_transform=offset_copy(ax.transAxes, figure, y=-0.45),
    )
    for text, handle in zip(legend.get_texts(), handles, strict=True):
        text.set(text=handle.get_label(), parse_math=handle in others)
    if figure.get_layout_engine() is None:  # or the legend could fall off the figure
        figure.set_layout_engine("tight")
