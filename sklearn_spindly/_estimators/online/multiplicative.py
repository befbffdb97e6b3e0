"""What the learners with a scale for each column share under learning_rate="auto"."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from ..._online.steps import Layout, Step
from ..._online.steps.column_scaled import ColumnScaled, Settings
from ..._online.steps.geometries import Geometry
from ..._validation.params import POSITIVE
from ..base import parameters
from .model import check_state
from .training import OnlineEstimator

PARAMETERS = """
positive : bool, default=False
    Keep the weights non-negative, as the papers do.
init_scale : "auto" or float, default="auto"
    The total starting weight, shared equally by the columns. Small values favour a few large
    weights and large values many small ones. "auto" is 1, the papers' start, except that
    under learning_rate="auto" `fit` lowers it on wide data, and more so the fewer rows there
    are, since only a sparse answer can then be learned.
"""


class ColumnScaledEstimator(OnlineEstimator):
    def _column_scaled(
        self, layout: Layout, geometry: Geometry, positive: bool = False, start: float | None = None
    ) -> Callable[[], Step]:
        flags = bool(self.fit_intercept), self._loss().is_regression(), bool(positive)
        settings, d = Settings(geometry, *flags, self._window, start), layout.n_features
        matrices = 4 * d * settings.is_narrow(d)
        check_state(layout, 4 + settings.n_factors(d) + layout.n_outputs * (1 + matrices))
        return partial(ColumnScaled, layout, settings)


@parameters
class Multiplicative(ColumnScaledEstimator):
    positive: bool = False
    init_scale: float | str = "auto"

    _accepts: ClassVar[dict[str, tuple]] = {"positive": (bool,), "init_scale": ("auto", POSITIVE)}
    _structure: ClassVar[tuple[str, ...]] = (
        *ColumnScaledEstimator._structure,
        "positive",
        "init_scale",
    )

    def _geometry(self) -> Geometry:
        raise NotImplementedError

    def _automatic_step(self, layout: Layout, seed: int) -> Callable[[], Step]:
        start = None if self.init_scale == "auto" else float(self.init_scale)
        return self._column_scaled(layout, self._geometry(), self.positive, start)

    def _start_per_part(self, n_features: int) -> float:
        """The starting weight of each positive or negative part."""
        total = 1.0 if self.init_scale == "auto" else float(self.init_scale)
        return total / (n_features * (1 if self.positive else 2))
