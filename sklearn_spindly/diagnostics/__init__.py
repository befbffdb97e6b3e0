"""Find out which of the papers' bounds an estimator or pipeline is subject to."""

from ._rank import RankReport, prediction_rank
from ._rotation import RotationReport, check_rotation_invariance
from ._span import span_distance

__all__ = [
    "RankReport",
    "RotationReport",
    "check_rotation_invariance",
    "prediction_rank",
    "span_distance",
]
