"""Problems with independent random entries, whose rows and columns need no shuffling."""

import numpy as np

from .._validation.params import COUNT, check_memory, check_param
from ._sampling import Pair, Seed, add_noise, make_rng, random_signs


def make_gaussian(
    n_features: int,
    *,
    n_samples: int | None = None,
    target: str = "feature",
    noise: float = 0.0,
    random_state: Seed = None,
) -> Pair:
    """Make standard normal rows, labelled by a weight vector of length one.

    Parameters
    ----------
    n_features : int
        Number of columns.
    n_samples : int, default=None
        Number of rows; None gives a square matrix.
    target : {"feature", "dense"}, default="feature"
        Whether the label is one random feature, or the projection on a uniformly random
        direction. A rotation-invariant learner cannot tell the two apart.
    noise : float, default=0.0
        Standard deviation of Gaussian noise added to the labels.
    random_state : int, RandomState or None, default=None
        Source of the entries, the target and the noise.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        The rows.
    y : ndarray of shape (n_samples,)
        The labels.

    Examples
    --------
    >>> from sklearn_spindly.datasets import make_gaussian
    >>> X, y = make_gaussian(16, n_samples=40, random_state=0)
    >>> X.shape, y.shape
    ((40, 16), (40,))
    """
    shape = _checked_shape(n_samples, n_features)
    check_param("target", target, "feature", "dense")
    rng = make_rng(random_state)
    X = rng.standard_normal(shape)
    if target == "feature":
        return X, add_noise(X[:, rng.randint(n_features)], noise, rng)
    direction = rng.standard_normal(n_features)
    return X, add_noise(X @ direction / np.linalg.norm(direction), noise, rng)


def make_random_signs(
    n_features: int,
    *,
    n_samples: int | None = None,
    target: str = "all",
    binary: bool = False,
    noise: float = 0.0,
    random_state: Seed = None,
) -> Pair:
    """Make rows of independent ±1 entries, with features as labels.

    Parameters
    ----------
    n_features : int
        Number of columns.
    n_samples : int, default=None
        Number of rows; None gives a square matrix.
    target : {"all", "feature"}, default="all"
        Whether every feature is a target, or one random feature is.
    binary : bool, default=False
        Whether the entries are 0 and 1 instead of ±1.
    noise : float, default=0.0
        Standard deviation of Gaussian noise added to the labels.
    random_state : int, RandomState or None, default=None
        Source of the entries, the target and the noise.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        The rows.
    y : ndarray of shape (n_samples, n_features) or (n_samples,)
        The labels.

    Examples
    --------
    >>> from sklearn_spindly.datasets import make_random_signs
    >>> X, Y = make_random_signs(16, random_state=0)
    >>> bool((X == Y).all())
    True
    """
    shape = _checked_shape(n_samples, n_features)
    check_param("target", target, "all", "feature")
    check_param("binary", binary, bool)
    rng = make_rng(random_state)
    X = random_signs(rng, *shape).clip(min=0 if binary else -1).astype(np.float64)
    return X, add_noise(X if target == "all" else X[:, rng.randint(n_features)], noise, rng)


def _checked_shape(n_samples: int | None, n_features: int) -> tuple[int, int]:
    check_param("n_features", n_features, COUNT)
    check_param("n_samples", n_samples, None, COUNT)
    shape = (n_samples or n_features, n_features)
    check_memory("The random matrix", *shape)
    return shape
