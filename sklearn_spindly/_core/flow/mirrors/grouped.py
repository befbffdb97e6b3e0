"""w = a sinh(r) θ / r, with r the root mean square of θ in a group, so a group grows as one."""

import math

import numpy as np

from ...elementary import exp, sinh_and_cosh
from ..workspace import Workspace
from . import Mirror
from .signed import Signed


class Grouped(Mirror):
    groups: np.ndarray  # of each column; a group's columns are neighbours
    span: int  # so many outputs share their groups: 1, or all of them
    radial: Signed

    def pooled(self, variances: np.ndarray) -> np.ndarray:
        return (np.bincount(self.groups, variances) / np.bincount(self.groups).clip(1))[self.groups]

    def theta_of(self, weights: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if not len(columns):
            return weights
        starts = np.flatnonzero(np.diff(self.groups[columns], prepend=-1))
        sizes, squares = (
            np.diff(starts, append=len(columns)),
            np.add.reduceat(weights**2, starts, -1),
        )
        squares = squares.mean(axis=1, keepdims=True) if self.span > 1 else squares
        norms = np.sqrt(squares / sizes).repeat(sizes, -1) + 1e-300
        return weights / norms * np.arcsinh(norms / self.a)

    def end_of_group(self, chosen: np.ndarray, first: int, m: int) -> int:
        last = first + 1
        while last < m and self.groups[chosen[last]] == self.groups[chosen[first]]:
            last += 1
        return last

    def mean_product(
        self, left: np.ndarray, right: np.ndarray, v: int, first: int, last: int
    ) -> float:
        total = 0.0
        for k in range(v, v + self.span):
            for i in range(first, last):
                total += left[k, i] * right[k, i]
        return total / (self.span * (last - first))

    def foresee(self, work: Workspace, reach: float) -> None:
        first, d, theta, gradient = 0, len(self.groups), work.theta, work.gradient
        while first < d:
            last, largest = first + 1, 0.0
            while last < d and self.groups[last] == self.groups[first]:
                last += 1
            for v in range(0, len(theta), self.span):
                now = then = 0.0
                for k in range(v, v + self.span):
                    for j in range(first, last):
                        now += theta[k, j] ** 2
                        then += (theta[k, j] - reach * gradient[k, j]) ** 2
                largest = max(largest, now, then)
            mobility = self.a * exp(min(math.sqrt(largest / (self.span * (last - first))), 600.0))
            for j in range(first, last):
                work.mobilities[j] = mobility
            first = last

    def evaluate_at(self, work: Workspace, m: int, h: float) -> None:
        packed, theta = work.packed, work.packed.theta
        for v in range(len(theta)):
            work.distances[v] = 0.0
        first = work.n_free
        while first < m:
            last = self.end_of_group(work.chosen, first, m)
            for v in range(0, len(theta), self.span):
                r = math.sqrt(self.mean_product(theta, theta, v, first, last)) + 1e-150
                value, _, potential = self.radial.shape_at(r)
                ratio = self.a * value / r
                inverse, moved = (
                    1 / (h * ratio + 1e-150),
                    r * r - self.mean_product(theta, packed.start, v, first, last),
                )
                work.distances[v] += (ratio * moved - self.a * potential) * (
                    self.span * (last - first) / h
                )
                for k in range(v, v + self.span):
                    for i in range(first, last):
                        packed.product[k, i], packed.inverse_mobility[k, i] = (
                            ratio * theta[k, i],
                            inverse,
                        )
            first = last

    def couple(self, work: Workspace, m: int, vector: np.ndarray, out: np.ndarray) -> None:
        """Along its own θ a group's mobility is cosh r, not sinh(r) / r."""
        theta, first = work.packed.theta, work.n_free
        while first < m:
            last = self.end_of_group(work.chosen, first, m)
            for v in range(0, len(theta), self.span):
                square = self.mean_product(theta, theta, v, first, last)
                if square > 1e-8:
                    value, slope = sinh_and_cosh(math.sqrt(square))
                    relief = value / (math.sqrt(square) * slope) - 1
                    along = self.mean_product(theta, vector, v, first, last) / square
                    factor = work.packed.inverse_mobility[v, first] * relief * along
                    for k in range(v, v + self.span):
                        for i in range(first, last):
                            out[k, i] += factor * theta[k, i]
            first = last

    def settle(self, work: Workspace, m: int, h: float) -> None:
        theta, first = work.packed.theta, work.n_free
        while first < m:
            last = self.end_of_group(work.chosen, first, m)
            for v in range(0, len(theta), self.span):
                r = math.sqrt(self.mean_product(theta, theta, v, first, last)) + 1e-150
                stiffness = h * self.a * work.curvatures[v] * work.packed.variances[first]
                factor = self.radial.root(r, stiffness + 1e-250) / r
                for k in range(v, v + self.span):
                    for i in range(first, last):
                        theta[k, i] *= factor
            first = last
