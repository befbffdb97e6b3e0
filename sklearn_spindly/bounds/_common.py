"""The argument checks and the straight line that most bounds share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._validation.params import Range, check_param
from .._validation.problems import check_sizes

Values = Any  # a float for one k, and an array of k's shape for several


def checked_k(k: ArrayLike, n_features: int, min_features: int = 1) -> NDArray[np.int64]:
    """Check the two arguments of every closed-form bound and return k as an array."""
    check_param("n_features", n_features, Range(min_features, integer=True))
    return check_sizes("k", k)


def share_left(used: Any, total: float) -> Values:
    """Return 1 - used/total, or 0 once nothing is left."""
    return np.maximum(0.0, 1 - used / total)
