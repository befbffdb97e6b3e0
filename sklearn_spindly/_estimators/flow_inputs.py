"""What `spindly_path` and the cross-validated estimators both hand to the path solver."""

import numpy as np

from .._core.flow.link import Link
from .._params import Range

INIT_SCALE = Range(1e-100, 1e12)


def indicators(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """[output, row]. Two classes need only the second's."""
    outputs = np.arange(n_classes) if n_classes > 2 else np.array([1])
    return (codes == outputs[:, None]).astype(float)


def link_for(init_scale: float, n_features: int, positive: bool) -> Link:
    return Link(init_scale / n_features, bool(positive))
