"""Exponentiated gradient: EG on a simplex, and EG± on an L1 ball."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..elementary import exp
from ..model import Output
from ..rows import Row, largest_entry
from . import rule


@rule(local=False)
class ExponentiatedGradient(NamedTuple):
    """The state is the exponents. A running total lets a sparse row cost only its non-zeros."""

    radius: float
    signed: bool

    def start(self, out: Output) -> None:
        out.head["offset"] = math.log(out.planes.shape[1] * (1 + self.signed))
        out.head["total"] = 1.0

    def masses(self, exponent: Any, offset: float) -> tuple[Any, Any]:
        """The unnormalised weight, and the sum of its positive and negative parts."""
        if not self.signed:
            mass = exp(exponent - offset)
            return mass, mass
        larger = exp(np.abs(exponent) - offset)
        smaller = exp(-offset) * (exp(-offset) / (larger + 1e-300))
        return np.copysign(larger - smaller, exponent), larger + smaller

    def weight(self, out: Output, j: Any) -> Any:
        mass = self.masses(out.planes[0, j], out.head["offset"])[0]
        return mass * (self.radius / out.head["total"])

    def learn(self, out: Output, row: Row, step: float) -> None:
        exponents, head = out.planes[0], out.head
        offset, before, after = head.offset, 0.0, 0.0
        whole = len(row.values) == len(exponents)
        if whole:
            before = head.total
        else:
            for k in range(len(row.values)):
                before += self.masses(exponents[row.column(k)], offset)[1]
        for k in range(len(row.values)):
            exponent = exponents[row.column(k)] + 2 * step * row.values[k]
            exponents[row.column(k)] = exponent
            after += self.masses(exponent, offset)[1]
        head.total = after if whole else head.total + (after - before)
        if not 1e-3 < head.total < 1e3:  # a total that moves further loses digits
            self.recount(out)

    def recount(self, out: Output) -> None:
        exponents, top, total = out.planes[0], -math.inf, 0.0
        for j in range(len(exponents)):
            top = max(top, abs(exponents[j]) if self.signed else exponents[j])
        for j in range(len(exponents)):
            total += self.masses(exponents[j], top)[1]
        out.head.offset = top + math.log(total)
        out.head.total = total * math.exp(top - out.head.offset)

    def curvature(self, out: Output, row: Row, squared_norm: float) -> float:
        return 2 * self.radius * largest_entry(row) ** 2
