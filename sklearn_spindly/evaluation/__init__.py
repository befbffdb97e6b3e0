"""The papers' experiment for any estimator: train on k rows, score on all of them."""

from ._loss_curve import loss_curve
from ._results import LossCurve, LossCurves

__all__ = ["LossCurve", "LossCurves", "loss_curve"]
