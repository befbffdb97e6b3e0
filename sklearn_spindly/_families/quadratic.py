"""A quadratic function of the scores, with its own coefficients on each path."""

import numpy as np

from . import Loss


class Quadratic(Loss):
    """constant + gradient · s + s · hessian · s / 2, where s joins the outputs' scores."""

    constants: np.ndarray  # [path]
    gradients: np.ndarray  # [vector, row]
    hessians: np.ndarray  # [vector, row, output, row]
    spare: np.ndarray  # [output, row]

    def evaluate_rows(self, scores: np.ndarray, slopes: np.ndarray, totals: np.ndarray) -> None:
        for v in range(len(scores)):
            for i in range(scores.shape[1]):
                slopes[v, i] = scores[v, i]
        self.hessian_product(slopes)
        for p in range(len(self.constants)):
            total = self.constants[p]
            for v in range(p * len(self.spare), (p + 1) * len(self.spare)):
                for i in range(scores.shape[1]):
                    total += scores[v, i] * (self.gradients[v, i] + slopes[v, i] / 2)
                    slopes[v, i] += self.gradients[v, i]
                totals[2, v] = self.curvatures[v, 0]
            totals[0, p] = max(total, 0.0)

    def hessian_product(self, change: np.ndarray) -> None:
        n_outputs, n = self.spare.shape
        for first in range(0, len(change), n_outputs):
            for k in range(n_outputs):
                for i in range(n):
                    self.spare[k, i] = change[first + k, i]
            for v in range(first, first + n_outputs):
                for i in range(n):
                    total = 0.0
                    for k in range(n_outputs):
                        row, given = self.hessians[v, i, k], self.spare[k]
                        for j in range(n):
                            total += row[j] * given[j]
                    change[v, i] = total
