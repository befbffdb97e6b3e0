"""The second-order step's quadratic models, from Python."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import linalg, special

from ..._jit.memory import zeros
from ..model import State
from ..tuning import SHARPENING_ROUNDS
from .quadratic import (
    ANCHOR,
    INVERSE_SCALE,
    ORIGIN,
    PULL,
    RECORD,
    RIDGE,
    VECTORS,
    WAITING,
    Quadratics,
)

_MEDIAN_SQUARE = 2 * special.erfinv(0.5) ** 2  # of a standard normal value
_MATRICES = "hessian", "inverse_hessian_factor", "waiting_rows"


class Block:
    """`inherited` is how many rows' worth to believe the weights that it starts from."""

    def __init__(self, n_outputs: int, n_features: int, inherited: float) -> None:
        size = n_features + 1
        arrays = [zeros(n_outputs, height, size) for height in (size, size, WAITING, len(VECTORS))]
        self.models = Quadratics(RECORD.zeros(n_outputs), *arrays)
        self.models.records["inherited"] = inherited
        self._arrays = [self.models.records.view(float), *arrays]
        self._copies: list[np.ndarray] = []

    def move_to(self, weights: np.ndarray, intercepts: np.ndarray) -> None:
        """Let the rows so far vouch for these weights instead."""
        self.models.vectors[:, ANCHOR], self.models.vectors[:, PULL] = np.c_[weights, intercepts], 0

    def sharpen(self, k: int, weights: np.ndarray) -> float:
        """Shrink the weights that cannot be told from noise; return the change of the intercept.

        The prior variance of a weight becomes its own square, plus what the median weight has in
        excess of noise. So many weak effects survive, and so do a few strong ones.
        """
        records, hessians, inverses, _, vectors = self.models
        varies, noise = np.flatnonzero(vectors[k, INVERSE_SCALE]), records["dispersion"][k]
        if not (len(varies) and noise > 0):
            return 0.0
        units, at = vectors[k, INVERSE_SCALE, varies] * noise, np.append(varies, -1)
        pivots, below = inverses[k].diagonal(), np.tril(inverses[k], -1)
        start, variances = weights[varies] / units, (pivots + pivots @ below**2)[varies]
        excess = max(np.median(start**2 / variances) / _MEDIAN_SQUARE - 1, RIDGE)
        hessian, step = hessians[k][np.ix_(at, at)], np.zeros(len(at))
        ridge = 100 * RIDGE * (hessian.diagonal() + 1)
        for _ in range(SHARPENING_ROUNDS):
            precisions = np.append(1 / ((start + step[:-1]) ** 2 + excess * variances), 0)
            pull = vectors[k, PULL, at] / noise - precisions * np.append(start, 0)
            _, step, failed = linalg.lapack.dposv(hessian + np.diag(precisions + ridge), pull, 1)
            if failed:  # too ill-conditioned to tell anything from noise
                return 0.0
        weights[varies] += step[:-1] * units
        return step[-1] * noise - (step[:-1] * units) @ vectors[k, ORIGIN, varies]

    def checkpoint(self) -> Callable[[], None]:
        """The copies are reused, as allocating them would cost more than a row."""
        self._copies = self._copies or [np.empty_like(array) for array in self._arrays]
        _copy(self._arrays, self._copies)
        return lambda: _copy(self._copies, self._arrays)

    def save(self) -> State:
        vectors = dict(zip(VECTORS, self.models.vectors.transpose(1, 0, 2).copy(), strict=True))
        matrices = dict(zip(_MATRICES, self.models[1:4], strict=True))
        return RECORD.save(self.models.records) | vectors | matrices

    def load(self, state: Mapping) -> None:
        RECORD.load(self.models.records, state)
        vectors = np.stack([state[name] for name in VECTORS], axis=1)
        _copy([*(state[name] for name in _MATRICES), vectors], self.models[1:])


def _copy(sources: Sequence[np.ndarray], targets: Sequence[np.ndarray]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target[...] = source
