"""The second-order step's quadratic models, from Python."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..._jit.memory import zeros
from ..model import State
from .quadratic import ANCHOR, DOUBT, PULL, RECORD, VECTORS, WAITING, Quadratics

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
        self.models.vectors[:, DOUBT] = 0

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
