"""All that differs between losses, beside the derivatives. The defaults suit a number as y."""

import dataclasses
from collections.abc import Callable
from numbers import Real
from typing import ClassVar, Literal, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import r2_score

from .._least_squares import column_means
from .._solver.loss import Loss
from .._validation.inputs import check_magnitude, check_targets
from .._validation.labels import ClassWeight

Kind = Literal["numbers", "classes", "times"]
FAMILIES: dict[str, type["Family"]] = {}


class Outcomes(NamedTuple):
    """What a loss knows of the rows."""

    y: np.ndarray  # [row, field], as the family has read it
    weights: np.ndarray
    offset: np.ndarray | None  # [row, output]
    strata: np.ndarray | None  # numbered from 0
    counts: np.ndarray | None  # of observations, where a row stands for several
    given_weights: np.ndarray | None = None  # if `weights` have absorbed an offset

    def only(self, mask: np.ndarray) -> "Outcomes":
        return self if mask.all() else Outcomes._make(v if v is None else v[mask] for v in self)

    @property
    def shares(self) -> np.ndarray:
        """The floor keeps every row in every count, however its weight has decayed."""
        relative = np.maximum(self.weights / self.weights.max(), 1e-150)
        return relative / relative.sum()


class Units(NamedTuple):
    """A score s in standard units is origin + scale · s in the user's; each is [output]."""

    origin: np.ndarray
    scale: np.ndarray
    of_loss: float = 1.0


class Attempt(Protocol):
    def scores(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's from the fitted model, and from a fold that has not seen it."""


A = TypeVar("A", bound=Attempt)


@dataclasses.dataclass(frozen=True, eq=False)
class Family:
    """A subclass gives its `names`, and its `loss`."""

    name: str
    power: float = 1.5
    epsilon: float | None = None
    class_weight: ClassWeight = None
    classes: np.ndarray | None = None  # once y has been read

    names: ClassVar[tuple[str, ...]] = ()
    kind: ClassVar[Kind] = "numbers"
    error_name: ClassVar[str] = "loss"
    error_factor: ClassVar[float] = 2.0  # of what users see, over the loss
    positive_only: ClassVar[bool] = False
    has_threshold: ClassVar[bool] = False
    is_quadratic: ClassVar[bool] = False
    is_sum_over_rows: ClassVar[bool] = True
    has_dispersion: ClassVar[bool] = True  # the size of the noise is estimated too
    ignores_shifts: ClassVar[bool] = False  # so an intercept only centres the columns

    converged_at: ClassVar[float] = 1e-13  # the share of the untrained loss at which a path ends
    first_progress: ClassVar[float] = 0.1  # the share that the first step aims to remove
    ridge_advantage: ClassVar[float] = 0.0  # the nats that a smaller start must gain

    def __init_subclass__(cls) -> None:
        FAMILIES.update(dict.fromkeys(vars(cls).get("names", ()), cls))

    @property
    def fitted_power(self) -> float | None:
        return None

    def read(self, y: ArrayLike, weights: np.ndarray) -> tuple[Self, np.ndarray, np.ndarray]:
        """The family for this y, y as [row, field], and the rows' weights."""
        values = check_targets(y, len(weights)).reshape(len(weights), -1)
        check_magnitude(values[weights > 0], "y")
        return self, values, weights

    def n_outputs(self, y: np.ndarray) -> int:
        return y.shape[1]

    def labels(self, y: np.ndarray) -> np.ndarray | None:
        """Numbers from 0, of which each fold should get its share."""
        return None

    def can_validate(self, rows: Outcomes) -> bool:
        """If not, only the columns that are always included get a weight."""
        return True

    def compared(self, rows: Outcomes) -> list[np.ndarray]:
        """A sample of the sets of rows that the loss compares, if none of them is all the rows."""
        return []

    def absorb(self, rows: Outcomes) -> Outcomes:
        """The same likelihood, with its offset moved into y and the weights if it can be."""
        return rows if rows.offset is None else rows._replace(y=rows.y - rows.offset, offset=None)

    def units(self, rows: Outcomes, centred: bool) -> Units:
        """Those in which the best constant is about 0, and the loss about 1."""
        origin = column_means(rows.y, shares := rows.shares) * centred
        scale = np.sqrt(shares @ (rows.y - origin) ** 2)
        scale[scale == 0] = 1
        return Units(origin, scale, scale.item() ** 2 if len(scale) == 1 else 1 / len(scale))

    def loss(self, rows: Outcomes, units: Units) -> Loss:
        raise NotImplementedError

    def fit(
        self,
        rows: Outcomes,
        observations: np.ndarray,
        centred: bool,
        attempt: Callable[[Self, Outcomes], A],
    ) -> A:
        """A family that has something of its own to estimate makes several attempts."""
        return attempt(self, rows)

    def means(self, scores: np.ndarray) -> np.ndarray:
        """The inverse link."""
        return scores

    def explained(self, y: ArrayLike, means: np.ndarray, weights: ArrayLike | None) -> float:
        return r2_score(y, means, sample_weight=weights)


def names_for(kind: Kind) -> list[str]:
    return sorted(name for name, family in FAMILIES.items() if family.kind == kind)


def family_named(
    name: str, power: float = 1.5, epsilon: object = None, class_weight: ClassWeight = None
) -> Family:
    """`epsilon` counts only if it is a number."""
    given = float(epsilon) if isinstance(epsilon, Real) else None
    family = FAMILIES[name](name, float(power), given, class_weight)
    if power not in (Family.power, family.fitted_power):
        raise ValueError(f'power={power} needs loss="tweedie"; got loss="{name}".')
    if given is not None and not family.has_threshold:
        raise ValueError(f'epsilon={given} needs loss="huber"; got loss="{name}".')
    return family
