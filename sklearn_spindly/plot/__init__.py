"""Displays, and the style that all figures share. Matplotlib loads at the first drawing."""

from ._cv_error import CVErrorDisplay
from ._loss_curve import LossCurveDisplay
from ._path import PathDisplay
from ._sample_complexity import SampleComplexityDisplay
from ._selection import SelectionDisplay
from ._style import BOUND_STYLE, LEARNER_COLORS, learner_color

__all__ = [
    "BOUND_STYLE",
    "LEARNER_COLORS",
    "CVErrorDisplay",
    "LossCurveDisplay",
    "PathDisplay",
    "SampleComplexityDisplay",
    "SelectionDisplay",
    "learner_color",
]
