"""Checks on parameters, shared by the estimators and the public functions."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._jit.memory import LIMIT_VARIABLE, memory_limit


@dataclass(frozen=True)
class Range:
    """The finite numbers from `low` to `high`; `strict` leaves out both ends."""

    low: float = -math.inf
    high: float = math.inf
    strict: bool = False
    integer: bool = False

    def __contains__(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, Integral if self.integer else Real):
            return False
        number: Any = value
        inside = self.low < number < self.high if self.strict else self.low <= number <= self.high
        return bool(inside and abs(number) < math.inf)

    def __str__(self) -> str:
        left = "(" if self.strict or self.low == -math.inf else "["
        right = ")" if self.strict or self.high == math.inf else "]"
        kind = "an integer" if self.integer else "a number"
        return f"{kind} in {left}{self.low}, {self.high}{right}"


POSITIVE = Range(0, strict=True)
NON_NEGATIVE = Range(0)
COUNT = Range(1, integer=True)
SEED = (None, Range(0, 2**32 - 1, integer=True), np.random.RandomState)
Seed = int | np.random.RandomState | None
N_JOBS = (None, COUNT, Range(high=-1, integer=True))
VERBOSE = (bool, Range(0, integer=True))


def check_param(name: str, value: object, *accepted: object) -> None:
    """Raise unless `value` fits one of `accepted`: a `Range`, a type, a string or None."""
    if not any(_fits(value, kind) for kind in accepted):
        takes = " or ".join(_describe(kind) for kind in accepted)
        raise ValueError(f"{name} must be {takes}; got {value!r}.")


def check_memory(what: str, *shape: int) -> None:
    """Refuse, before anything is allocated, a float64 array that is past the size limit."""
    size = 8 * math.prod(int(length) for length in shape)
    if size > (limit := memory_limit()):
        raise ValueError(
            f"{what} ({' x '.join(map(str, shape))}) would take {size / 2**30:,.1f} GiB; "
            f"the limit is {limit / 2**30:.3g} GiB. Ask for less, or set the environment variable "
            f"{LIMIT_VARIABLE} to more GiB if the machine has them."
        )


def _fits(value: object, kind: object) -> bool:
    if isinstance(kind, Range):
        return value in kind
    if isinstance(kind, type):
        return isinstance(value, (bool, np.bool_) if kind is bool else kind)
    return value is kind or (isinstance(value, str) and value == kind)


def _describe(kind: object) -> str:
    if isinstance(kind, type):
        return f"of type {kind.__name__}"
    return str(kind) if isinstance(kind, Range) else repr(kind)
