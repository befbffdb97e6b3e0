"""Exponentiated gradient: EG on a simplex, and EG± on an L1 ball."""

import math

import numpy as np
from scipy import optimize

from ..._jit.elementary import exp
from ..._jit.rows import Row, largest_entry
from . import Index, Output, Rule, Values, Weight, check_positive


class ExponentiatedGradient(Rule):
    """The state is the exponents. A running total lets a sparse row cost only its non-zeros."""

    radius: float
    signed: bool

    planes_name = "exponent"
    local = False
    scalars = ("offset", "total")

    def start(self, out: Output) -> None:
        out.own["offset"] = math.log(out.planes.shape[1] * (1 + self.signed))
        out.own["total"] = 1.0

    def masses(self, exponent: Values, offset: float) -> tuple[Values, Values]:
        """The unnormalised weight, and the sum of its positive and negative parts."""
        if not self.signed:
            mass = exp(exponent - offset)
            return mass, mass
        larger = exp(np.abs(exponent) - offset)
        smaller = exp(-offset) * (exp(-offset) / (larger + 1e-300))
        return np.copysign(larger - smaller, exponent), larger + smaller

    def weight(self, out: Output, j: Index) -> Weight:
        mass = self.masses(out.planes[0, j], out.own["offset"])[0]
        return mass * (self.radius / out.own["total"])

    def learn(self, out: Output, row: Row, step: float) -> None:
        exponents, own = out.planes[0], out.own
        offset, before, after = own.offset, 0.0, 0.0
        whole = len(row.values) == len(exponents)
        if whole:
            before = own.total
        else:
            for k in range(len(row.values)):
                before += self.masses(exponents[row.column(k)], offset)[1]
        for k in range(len(row.values)):
            exponent = exponents[row.column(k)] + 2 * step * row.values[k]
            exponents[row.column(k)] = exponent
            after += self.masses(exponent, offset)[1]
        own.total = after if whole else own.total + (after - before)
        if not 1e-3 < own.total < 1e3:  # a total that moves further loses digits
            self.recount(out)

    def assign(self, out: Output, weights: np.ndarray) -> None:
        shares = (weights if self.signed else check_positive(weights)) / self.radius
        used = np.abs(shares).sum()
        if used > 1 + 1e-9 or (used < 1 - 1e-9 and not self.signed):
            raise ValueError(
                f"The weights' sizes sum to {used * self.radius:g}, but radius is {self.radius:g}."
            )
        offset = 0.0
        if self.signed:  # find the product of the parts that makes up the total
            shares *= min(1, (1 - 1e-13) / (used + 1e-300))
            offset = optimize.brentq(lambda o: np.hypot(shares, 2 * math.exp(-o)).sum() - 1, 0, 200)
        out.planes[0] = np.arcsinh(shares * math.exp(offset) / 2) if self.signed else np.log(shares)
        out.own["offset"], out.own["total"] = offset, 1.0

    def recount(self, out: Output) -> None:
        exponents, top, total = out.planes[0], -math.inf, 0.0
        for j in range(len(exponents)):
            top = max(top, abs(exponents[j]) if self.signed else exponents[j])
        for j in range(len(exponents)):
            total += self.masses(exponents[j], top)[1]
        out.own.offset = top + math.log(total)
        out.own.total = total * math.exp(top - out.own.offset)

    def curvature(self, out: Output, row: Row, squared_norm: float) -> float:
        return 2 * self.radius * largest_entry(row) ** 2
