"""The rank of the predictions stacked over targets, and the loss that it forces."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import svdvals
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing

from .._learners import as_columns, check_estimator, draw_seeds, fit_each_target
from .._validation.params import Range, check_param
from .._validation.problems import check_pair
from ..bounds import svd_tail_lower_bound
from ..datasets._sampling import Seed, make_rng


@dataclass(frozen=True, eq=False)
class RankReport:
    """The outcome of :func:`prediction_rank`.

    Attributes
    ----------
    rank : int
        The numerical rank of the matrix of predictions, rows by targets.
    lower_bound : float
        The least mean squared error that any predictions of this rank can have.
    loss : float
        The mean squared error that these predictions have.
    singular_values : ndarray of shape (min(n_rows, n_targets),)
        Those of the predictions, largest first, to judge how clear-cut the rank is.
    """

    __module__ = "sklearn_spindly.diagnostics"

    rank: int
    lower_bound: float
    loss: float
    singular_values: NDArray[np.float64] = field(repr=False)


def prediction_rank(
    estimator: BaseEstimator,
    X: ArrayLike,
    Y: ArrayLike,
    train_size: int,
    *,
    rtol: float = 1e-9,
    random_state: Seed = None,
) -> RankReport:
    """Train on the first rows for each target, predict all rows, and measure the rank.

    With k training rows, a kernel method reaches rank k and two linear layers 2k + 1. The
    spindly network can reach rank d from log2(d) rows.

    Parameters
    ----------
    estimator : estimator
        Any regressor or pipeline. It is cloned, and every target gets the same seed.
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The rows.
    Y : array-like of shape (n_rows, n_targets)
        The labels, with one target per column.
    train_size : int
        The number k of leading rows to train on.
    rtol : float, default=1e-9
        Singular values up to this share of the largest count as zero. Raise it to about
        1e-5 for an estimator that computes in float32.
    random_state : int, RandomState or None, default=None
        Fills every ``random_state`` that is None within the estimator.

    Returns
    -------
    RankReport
        The rank, the bound that it implies, and the loss.

    Examples
    --------
    >>> from sklearn.kernel_ridge import KernelRidge
    >>> from sklearn_spindly.datasets import make_hadamard
    >>> from sklearn_spindly.diagnostics import prediction_rank
    >>> X, Y = make_hadamard(16, random_state=0)
    >>> report = prediction_rank(KernelRidge(kernel="rbf"), X, Y, 4)
    >>> report.rank, round(report.lower_bound, 2)
    (4, 0.75)
    """
    check_estimator(estimator)
    rows, labels = check_pair(X, Y)
    check_param("train_size", train_size, Range(1, len(labels), integer=True))
    check_param("rtol", rtol, Range(0, 1, strict=True))
    seen = np.arange(train_size)
    seed = draw_seeds(make_rng(random_state))
    fits = fit_each_target(estimator, _safe_indexing(rows, seen), labels[seen], seed)
    predictions = np.hstack([as_columns(fitted.predict(rows), fitted) for fitted in fits])
    singular_values = svdvals(predictions)
    rank = int(np.sum(singular_values > rtol * singular_values[0]))
    return RankReport(
        rank=rank,
        lower_bound=float(svd_tail_lower_bound(rank, labels)),
        loss=float(np.mean((predictions - labels) ** 2)),
        singular_values=singular_values,
    )
