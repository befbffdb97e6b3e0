"""The fewest features whose cross-validated loss is within one standard error of the best."""

import numpy as np

from .columns import Problem
from .design import Fold
from .link import Link
from .path import Flow
from .search import Trace, fold_shares


def importances(weights: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """How much each column moves the scores, from weights [output, column]."""
    return np.sqrt(np.sum(weights[:, :-1].astype(float) ** 2, axis=0) * variances)


def ranking(weights: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The columns that have a weight, the most important first."""
    sizes = importances(weights, variances)
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]


def shortest(folds: list[Fold], traces: list[Trace]) -> tuple[int, int]:
    """Which trace to take at its best step, and how many of its largest weights to keep."""
    d, shares = len(folds[0].test.centres), fold_shares(folds)
    sizes = np.unique(np.r_[np.arange(min(d, 30)), np.geomspace(min(d, 30), d, 50).round()]).astype(
        int
    )
    scorer = Flow(folds[0].test, Link(1.0, False))
    losses = np.array(
        [
            [
                _losses_by_size(scorer, f.test, w, sizes)
                for f, w in zip(folds, t.weights, strict=True)
            ]
            for t in traces
        ]
    )  # [trace, fold, size]
    pooled = np.einsum("tfs,f->ts", losses, shares)
    best_trace, best_size = np.unravel_index(pooled.argmin(), pooled.shape)
    variance = shares @ (losses[best_trace, :, best_size] - pooled.min()) ** 2
    # On separable classes the loss and its error both vanish, and every feature would count.
    least = 0.01 * pooled[:, 0].min() if folds[0].test.classify else 1e-12
    limit = pooled.min() + max(np.sqrt(variance / max(len(folds) - 1, 1)), least)
    size = (pooled <= limit).any(axis=0).argmax()
    return int(pooled[:, size].argmin()), int(sizes[size])


def _losses_by_size(
    scorer: Flow, test: Problem, weights: np.ndarray, sizes: np.ndarray
) -> list[float]:
    order, scores = ranking(weights, test.variances), np.zeros(test.targets.shape)
    losses, kept = [], 0
    for size in sizes:
        added = order[kept:size]
        change = weights.take(np.append(added, -1), axis=1).astype(float)
        change[:, -1] *= size == 0  # the intercept goes in once
        losses.append(scorer.add_columns(test, added, change, scores))
        kept = size
    return losses
