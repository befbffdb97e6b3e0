"""Displays, and the style that all figures share. Matplotlib loads at the first drawing."""

from ._loss_curve import LossCurveDisplay
from ._style import BOUND_STYLE, LEARNER_COLORS, learner_color

__all__ = ["BOUND_STYLE", "LEARNER_COLORS", "LossCurveDisplay", "learner_color"]
