"""w = a sinh(r) θ / r, with r the root mean square of θ in a group, so a group grows as one."""

import math
from typing import Self

import numpy as np

from ..._jit.elementary import exp, sinh_and_cosh
from ..._jit.memory import zeros
from ..workspace import Workspace
from . import Mirror
from .signed import Signed


class Grouped(Mirror):
    """Each column repeats its group's arithmetic, which lets the loops run on whole vectors."""

    groups: np.ndarray  # of each column; a group's columns are neighbours
    span: int  # so many outputs share their groups: 1, or all of them
    radial: Signed
    shares: np.ndarray  # of each column in its group; empty if each is alone
    reliefs: np.ndarray  # [vector / span, place]: what `evaluate_at` leaves for `couple`
    means: np.ndarray  # scratch [2, place]

    @classmethod
    def of(cls, radial: Signed, groups: np.ndarray, span: int, n_vectors: int) -> Self:
        shares = 1 / np.bincount(groups)[groups] if not np.diff(groups).all() else np.empty(0)
        scratch = zeros(n_vectors // span, len(groups)), zeros(2, len(groups))
        return cls(radial.a, groups, span, radial, shares, *scratch)

    def pooled(self, variances: np.ndarray) -> np.ndarray:
        return (np.bincount(self.groups, variances) / np.bincount(self.groups).clip(1))[self.groups]

    def theta_of(self, weights: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if not len(columns):
            return weights
        starts = np.flatnonzero(np.diff(self.groups[columns], prepend=-1))
        sizes = np.diff(starts, append=len(columns))
        squares = np.add.reduceat(weights**2, starts, -1)
        squares = squares.mean(axis=1, keepdims=True) if self.span > 1 else squares
        norms = np.sqrt(squares / sizes).repeat(sizes, -1) + 1e-300
        return weights / norms * np.arcsinh(norms / self.a)

    def mean_products(
        self, left: np.ndarray, right: np.ndarray, v: int, columns: np.ndarray, out: np.ndarray
    ) -> None:
        """Over each place's group, in the vectors from `v` on."""
        m, share = len(columns), 1 / self.span
        for i in range(m):
            out[i] = 0.0
        for k in range(v, v + self.span):
            one, other = left[k], right[k]
            for i in range(m):
                out[i] += share * one[i] * other[i]
        self.average(columns, out)

    def average(self, columns: np.ndarray, values: np.ndarray) -> None:
        first, m = 0, len(columns) if len(self.shares) else 0
        while first < m:
            last, total, group = first, 0.0, self.groups[columns[first]]
            while last < m and self.groups[columns[last]] == group:
                last, total = last + 1, total + values[np.uintp(last)]
            total *= self.shares[columns[first]]
            while first < last:
                values[np.uintp(first)], first = total, first + 1

    def foresee(self, work: Workspace, reach: float) -> None:
        largest, now, then = work.mobilities, self.means[0], self.means[1]
        for j in range(len(largest)):
            largest[j] = 0.0
        for v in range(0, len(work.theta), self.span):
            for j in range(len(largest)):
                now[j] = then[j] = 0.0
            for k in range(v, v + self.span):
                theta, gradient = work.theta[k], work.gradient[k]
                for j in range(len(largest)):
                    now[j] += theta[j] ** 2
                    then[j] += (theta[j] - reach * gradient[j]) ** 2
            self.average(work.every, now)
            self.average(work.every, then)
            for j in range(len(largest)):
                square = now[j] if now[j] > then[j] else then[j]
                largest[j] = square if square > largest[j] else largest[j]
        for j in range(len(largest)):
            largest[j] = self.a * exp(min(math.sqrt(largest[j] / self.span), 600.0))

    def evaluate_at(self, work: Workspace, m: int, h: float) -> None:
        packed, columns, own = work.packed, work.chosen[:m], slice(work.n_free, m)
        ratios, overlaps = self.means[0][own], self.means[1][own]
        for v in range(0, len(packed.theta), self.span):
            self.mean_products(packed.theta, packed.theta, v, columns, self.means[0])
            self.mean_products(packed.theta, packed.start, v, columns, self.means[1])
            reliefs, total = self.reliefs[v // self.span][own], 0.0
            for i in range(len(ratios)):
                square = ratios[i] + 1e-300
                r = math.sqrt(square)
                value, slope = sinh_and_cosh(r)
                ratios[i] = ratio = value / r
                total += ratio * (square - overlaps[i]) - value * (value / (slope + 1))
                overlaps[i] = inverse = 1 / (h * self.a * ratio + 1e-150)
                reliefs[i] = inverse * (ratio / slope - 1) / square if square > 1e-8 else 0.0
            for k in range(v, v + self.span):
                theta, weights = packed.theta[k][own], packed.product[k][own]
                inverses, work.distances[k] = packed.inverse_mobility[k][own], total * self.a / h
                for i in range(len(ratios)):
                    weights[i], inverses[i] = self.a * ratios[i] * theta[i], overlaps[i]

    def couple(self, work: Workspace, m: int, vector: np.ndarray, out: np.ndarray) -> None:
        """Along its own θ a group's mobility is cosh r, not sinh(r) / r."""
        own = slice(work.n_free, m)
        for v in range(0, len(out), self.span):
            self.mean_products(work.packed.theta, vector, v, work.chosen[:m], self.means[0])
            reliefs, along = self.reliefs[v // self.span][own], self.means[0][own]
            for k in range(v, v + self.span):
                theta, into = work.packed.theta[k][own], out[k][own]
                for i in range(len(along)):
                    into[i] += reliefs[i] * along[i] * theta[i]

    def settle(self, work: Workspace, m: int, h: float) -> None:
        packed, own = work.packed, slice(work.n_free, m)
        factors, variances = self.means[0][own], packed.variances[own]
        for v in range(0, len(packed.theta), self.span):
            self.mean_products(packed.theta, packed.theta, v, work.chosen[:m], self.means[0])
            stiffness = h * self.a * work.curvatures[v]
            for i in range(len(factors)):
                r = math.sqrt(factors[i]) + 1e-150
                factors[i] = self.radial.root(r, stiffness * variances[i] + 1e-250) / r
            for k in range(v, v + self.span):
                theta = packed.theta[k][own]
                for i in range(len(factors)):
                    theta[i] *= factors[i]
