"""Mirror maps from θ to the weights, one a file. Each is the gradient of a convex potential.

The solver itself fits the free columns, so a mirror sees only places `work.n_free` to `m`.
"""

import numpy as np

from ..._jit.compiler import Struct
from ..._jit.elementary import exp
from ..workspace import Workspace


class Mirror(Struct):
    a: float  # the size of a weight at the start

    starts_at_zero = True

    def pooled(self, variances: np.ndarray) -> np.ndarray:
        """The columns' variances, made equal where the columns must move together."""
        return variances

    def theta_of(self, weights: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Of weights [path, output, place] in these columns. For Python only."""
        raise NotImplementedError

    def foresee(self, work: Workspace, reach: float) -> None:
        """Write each column's largest dw/dθ, now or after moving `reach` down the gradient."""
        raise NotImplementedError

    def evaluate_at(self, work: Workspace, m: int, h: float) -> None:
        """From the packed θ, write the weights into `product`, and the inverse mobilities over h.

        Also write each path's Bregman distance from `start`, over h and up to a constant.
        """
        raise NotImplementedError

    def couple(self, work: Workspace, m: int, vector: np.ndarray, out: np.ndarray) -> None:
        """Add the product with the part of the inverse mobility that is off the diagonal."""

    def settle(self, work: Workspace, m: int, h: float) -> None:
        """Replace each packed θ by the solution of θ + h · diagonal · w(θ) = that value."""
        raise NotImplementedError


class Elementwise(Mirror):
    """Each weight is a times a function of its own θ."""

    def shape_at(self, theta: float) -> tuple[float, float, float]:
        """That function, its derivative and its integral."""
        raise NotImplementedError

    def height(self, theta: float) -> float:
        """About the logarithm of the derivative."""
        raise NotImplementedError

    def root(self, target: float, stiffness: float) -> float:
        """Solve θ + stiffness · function(θ) = target."""
        raise NotImplementedError

    def refine(self, theta: float, target: float, stiffness: float) -> float:
        """Three of Newton's steps towards that root."""
        for _ in range(3):
            value, slope, _ = self.shape_at(theta)
            theta -= (theta + stiffness * value - target) / (1 + stiffness * slope)
        return theta

    def foresee(self, work: Workspace, reach: float) -> None:
        heights = work.mobilities
        for j in range(len(heights)):
            heights[j] = -600.0
        for v in range(len(work.theta)):
            theta, gradient = work.theta[v], work.gradient[v]
            for j in range(len(heights)):
                now, then = self.height(theta[j]), self.height(theta[j] - reach * gradient[j])
                height = now if now > then else then
                heights[j] = height if height > heights[j] else heights[j]
        for j in range(len(heights)):
            heights[j] = self.a * exp(min(heights[j], 600.0))

    def evaluate_at(self, work: Workspace, m: int, h: float) -> None:
        packed, places = work.packed, slice(work.n_free, m)
        for v in range(len(work.theta)):
            theta, start, total = packed.theta[v][places], packed.start[v][places], 0.0
            weights, inverses = packed.product[v][places], packed.inverse_mobility[v][places]
            for i in range(len(theta)):
                value, slope, potential = self.shape_at(theta[i])
                weights[i], inverses[i] = self.a * value, 1 / (h * self.a * slope + 1e-150)
                total += value * (theta[i] - start[i]) - potential
            work.distances[v] = total * self.a / h

    def settle(self, work: Workspace, m: int, h: float) -> None:
        packed, places = work.packed, slice(work.n_free, m)
        for v in range(len(work.theta)):
            theta, variances = packed.theta[v][places], packed.variances[places]
            factor = h * self.a * work.curvatures[v]
            for i in range(len(theta)):
                theta[i] = self.root(theta[i], factor * variances[i] + 1e-250)
