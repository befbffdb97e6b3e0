"""Features as the selector sees them: each an orthonormal basis of a column or a group."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from .._reduce.design import Target
from .tuning import ROWS_PER_COMPONENT


class Test(NamedTuple):
    """Turns the share of some residuals that a feature explains into evidence.

    Evidence is minus the logarithm of Chernoff's bound on the χ² tail, so that features of all
    widths can be compared. The decoys, and not this formula, say how much of it is chance.
    """

    n_rows: float  # less the dimensions that are already fitted
    n_outputs: float  # worth so many independent ones

    def evidence(self, shares: np.ndarray, widths: np.ndarray) -> np.ndarray:
        ratios = np.maximum(-self.n_rows * np.log1p(-np.minimum(shares, 1 - 1e-12)) / widths, 1)
        return self.n_outputs * widths * (ratios - 1 - np.log(ratios)) / 2

    def share(self, evidence: float, widths: np.ndarray) -> np.ndarray:
        """The inverse."""
        distinct, places = np.unique(widths, return_inverse=True)
        least = 1 + 2 * evidence / (self.n_outputs * distinct)
        ratios = 2 * least
        for _ in range(8):
            ratios -= (ratios - np.log(ratios) - least) / (1 - 1 / ratios)
        return -np.expm1(-ratios * distinct / self.n_rows)[places]


class Features:
    """A *direction* is one vector of a basis. Those of the free columns come first.

    Vectors over the rows carry the roots of the rows' weights, so their plain dot products count.
    """

    def __init__(self, target: Target) -> None:
        self.target, scaling = target, target.design.scaling
        self.roots, self.n_free = np.sqrt(target.design.folds.shares), scaling.n_free
        self.counts = target.design.data.observations  # copies have been merged
        self.n_rows = float(self.counts.sum())
        self._matrix = target.design.matrix(target.table.basis.plan.is_sparse)
        self.bases, self.widths = self._bases()  # [direction, solver column], [feature]
        self._rough_bases = self.bases.astype(np.float32)
        self.starts = self.n_free + np.cumsum(self.widths) - self.widths

    def _bases(self) -> tuple[sparse.csr_array, np.ndarray]:
        scaling, most = self.target.design.scaling, max(int(self.n_rows // ROWS_PER_COMPONENT), 1)
        if scaling.group_widths.max(initial=1) == 1:
            return sparse.diags_array(scaling.squares**-0.5, format="csr"), scaling.group_widths
        blocks = []
        for start, width in zip(scaling.group_starts, scaling.group_widths, strict=True):
            columns = self._columns(self.n_free + start + np.arange(width)) * self.roots
            vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
            vectors *= np.sign(vectors) if width == 1 else 1  # a lone column keeps its sign
            blocks.append((vectors / sizes.clip(1e-30)).T[sizes > 1e-5 * sizes[0]][:most])
        free = np.diag(scaling.squares[: self.n_free] ** -0.5)
        return sparse.csr_array(sparse.block_diag([free, *blocks])), np.array(
            list(map(len, blocks))
        )

    def test(self, residuals: np.ndarray, n_fitted: float) -> Test:
        """Unequal weights make the rows worth fewer, by as much as the residuals show."""
        dots, weighted = residuals @ residuals.T, residuals * self.roots / np.sqrt(self.counts)
        spread = np.sum(weighted**2)
        worth = np.trace(dots) / (spread + 1e-300) * (1 - n_fitted / self.n_rows)
        return Test(worth, np.trace(dots) ** 2 / np.sum(dots**2))

    def _columns(self, chosen: np.ndarray) -> np.ndarray:
        return self._matrix.take_columns(chosen)[:, : len(self.roots)]

    def directions_of(self, features: np.ndarray) -> np.ndarray:
        """The numbers of the free directions, and then of these features'."""
        widths = self.widths[features]
        shifts = self.starts[features] - (np.cumsum(widths) - widths)
        return np.r_[np.arange(self.n_free), shifts.repeat(widths) + np.arange(widths.sum())]

    def values(self, directions: np.ndarray) -> np.ndarray:
        """[direction, row], without the roots."""
        bases = self.bases[directions]
        used = np.unique(bases.indices)
        return bases[:, used] @ self._columns(used)

    def products(self, vectors: np.ndarray) -> np.ndarray:
        """[direction, vector]"""
        return self.bases @ self._matrix.products(vectors * self.roots)

    def rough_products(self, vectors: np.ndarray) -> np.ndarray:
        """[direction, vector, copy], from vectors [vector, copy, row]."""
        products = self._matrix.rough_products(
            vectors.reshape(-1, len(self.roots)) * np.float32(self.roots)
        )
        return (self._rough_bases @ products).reshape(-1, *vectors.shape[:2])

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Over each feature's directions, along the first axis."""
        if len(values) == self.n_free + len(self.widths):
            return values[self.n_free :]
        return np.add.reduceat(values, self.starts)


def cholesky(gram: np.ndarray) -> np.ndarray:
    """The lower factor. A direction that repeats earlier ones is left with almost no size."""
    return linalg.cholesky(gram + 1e-11 * np.eye(len(gram)), lower=True, check_finite=False)
