"""Fits on some of a pool of candidates."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from .._jit.memory import padded, whole_lines
from .._search.tuning import TOLERANCE
from .._solver.flow import Flow, Problem
from .._solver.matrices.dense import DenseColumns
from .._solver.mirrors.signed import Signed
from .features import Features, cholesky
from .tuning import PRIOR_VARIANCE


class Fit(NamedTuple):
    weights: np.ndarray  # [output, place]
    residuals: np.ndarray  # [output, row]: scaled slopes, with the places' directions taken out
    factor: np.ndarray  # Cholesky's, of the places' Gram matrix
    curvature: float  # the residuals grow by this times the scores that are taken away


class Pool:
    """A *place* numbers a direction within the pool. The free ones come first."""

    def __init__(self, features: Features, members: np.ndarray) -> None:
        self.features, self.members, self.widths = features, members, features.widths[members]
        self.directions = features.directions_of(members)
        shares = features.target.design.folds.shares
        self._owners = np.r_[[-1] * features.n_free, np.arange(len(members)).repeat(self.widths)]
        values = features.values(self.directions)
        matrix = DenseColumns(np.zeros((1, len(values), whole_lines(len(shares))), np.float32))
        matrix.data[0, :, : len(shares)] = values
        self.vectors = np.multiply(values, features.roots, out=values)
        self.gram = self.vectors @ self.vectors.T
        loss = features.target.loss.weighted(padded(shares[None]), padded(0 * shares[None]))
        problem = Problem(matrix, loss, np.ones(len(values)), features.n_free, 1)
        self._flow, self._time = Flow(problem, Signed(1.0, True)), PRIOR_VARIANCE * features.n_rows

    def places_of(self, order: np.ndarray) -> np.ndarray:
        """Of the free directions, and then of these members, given by their numbers in the pool."""
        ranks = np.full(len(self.members) + 1, len(order))
        ranks[order], ranks[-1] = np.arange(len(order)), -1
        count = self.features.n_free + self.widths[order].sum()
        return np.argsort(ranks[self._owners], kind="stable")[:count]

    def against_its_sign(self, order: np.ndarray, weights: np.ndarray) -> int | None:
        """The place in `order` of the member that most breaks its required sign, if any."""
        signs, n_free = self.features.target.design.scaling.signs, self.features.n_free
        if not signs[n_free:].any():
            return None
        bases = self.features.bases[self.directions[self.places_of(order)]]
        columns = n_free + self.features.target.design.scaling.group_starts[self.members[order]]
        margins = ((weights @ bases)[0] * signs)[columns]
        return int(margins.argmin()) if margins.min() < 0 else None

    def axes(self, end: int) -> np.ndarray:
        """[place, row]: the first places' directions, made orthonormal."""
        return linalg.solve_triangular(
            cholesky(self.gram[:end, :end]), self.vectors[:end], lower=True
        )

    def fit(self, places: np.ndarray, tolerance: float = TOLERANCE / 5) -> Fit:
        """A lightly penalised fit, and then one step without the penalty: exact least squares."""
        flow, roots, kept = self._flow, self.features.roots, np.zeros((1, len(self.gram)), bool)
        kept[0, places] = True
        factor, steps = cholesky(self.gram[np.ix_(places, places)]), np.zeros_like(flow.weights[0])
        family, start = self.features.target.family, np.zeros_like(flow.weights)
        if family.has_threshold:  # far from its optimum, such a loss has no curvature to go by
            pulls = self.vectors[places] @ (flow.problem.loss.targets[0, : len(roots)] * roots)
            start[..., places] = linalg.cho_solve((factor, True), pulls)
        if not family.is_quadratic:
            flow.keep_only(start, kept, self._time, tolerance)
        residuals = -flow.work.slopes[:, : len(roots)] / roots
        pulls = (self.vectors[: places.max() + 1] @ residuals.T)[places]
        steps[:, places] = linalg.cho_solve((factor, True), pulls, check_finite=False).T
        residuals -= steps[:, : places.max() + 1] @ self.vectors[: places.max() + 1]
        weights = flow.weights[0] + steps / flow.curvature
        return Fit(weights[:, places], residuals, factor, flow.curvature)
