"""The papers' experiment for any estimator: train on k rows, score on all of them."""

from ._loss_curve import loss_curve
from ._papers import paper_learners
from ._results import LossCurve, LossCurves
from ._sample_complexity import SampleComplexities, SampleComplexity, sample_complexity

__all__ = [
    "LossCurve",
    "LossCurves",
    "SampleComplexities",
    "SampleComplexity",
    "loss_curve",
    "paper_learners",
    "sample_complexity",
]
