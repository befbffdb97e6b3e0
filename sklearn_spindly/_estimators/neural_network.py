"""A small non-linear network, whose input layer is fully connected or spindly."""

import warnings
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from .._data.statistics import dense
from .._jit.rows import Matrix
from .._network import ACTIVATIONS, MOST_STARTS, Network, descend, forward
from .._validation.inputs import check_features, check_finite, check_magnitude, check_targets
from .._validation.params import (
    COUNT,
    NON_NEGATIVE,
    POSITIVE,
    SEED,
    Seed,
    check_memory,
    check_param,
)
from .base import LinearEstimator, LinearRegressorMixin, draw_seed, parameters
from .scaling import warn_if_badly_scaled


@parameters
class NeuralNetworkGD(LinearRegressorMixin, LinearEstimator):
    """A non-linear network for regression, trained by plain gradient descent on all the rows.

    With a dense input layer it meets the conditions of the first paper's theorem: the weights
    start Gaussian, each step is a multiple of the gradient, and all columns share one scale. So it
    needs about d rows to learn a label that is one of d features. A spindly input layer first sends
    each input through one edge of its own. Nothing else differs, and it needs about log d.

    It is for small experiments. Several targets get a network each.

    Parameters
    ----------
    input_layer : {"dense", "spindly"}, default="dense"
        Whether each input has an edge of its own before the first hidden layer.
    hidden_layer_sizes : sequence of int, default=(32,)
        The width of each hidden layer.
    activation : {"relu", "tanh", "identity"}, default="relu"
        The function in the hidden units.
    alpha : float, default=0.01
        The weight decay: half of this times the squared weights is added to half the mean squared
        error, with X and y in standard units. On a spindly layer it prunes whole inputs.
    learning_rate : "auto" or float, default="auto"
        The length of a step, in those units. "auto" takes it from the last two gradients, by the
        rule of Barzilai and Borwein, and cannot diverge.
    fit_intercept : bool, default=True
        Whether to centre X and y, and give the output a bias. Hidden units always have one.
    max_iter : int, default=2000
        The most steps.
    tol : float or None, default=1e-3
        Stop once 50 steps have lowered the objective by less than this share. None runs them all.
    random_state : int, RandomState or None, default=None
        Seeds the start, which all targets share. One that ends in a constant is drawn anew, up
        to four times.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features,) or (n_targets, n_features)
        The length of each input's weights into the first hidden layer, as a share of their sum.
    n_iter_ : int
        The steps taken; with several targets, the most.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The column names, if X had them.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_spindly import NeuralNetworkGD
    >>> X = np.random.default_rng(0).normal(size=(1060, 200))
    >>> y = X[:, 7]
    >>> for layer in "dense", "spindly":
    ...     network = NeuralNetworkGD(input_layer=layer, random_state=0).fit(X[:60], y[:60])
    ...     print(layer, network.score(X[60:], y[60:]) > 0.9)
    dense False
    spindly True
    """

    input_layer: str = "dense"
    hidden_layer_sizes: tuple[int, ...] = (32,)
    activation: str = "relu"
    alpha: float = 0.01
    learning_rate: float | str = "auto"
    fit_intercept: bool = True
    max_iter: int = 2000
    tol: float | None = 1e-3
    random_state: Seed = None

    _accepts: ClassVar[dict[str, tuple]] = {
        "input_layer": ("dense", "spindly"),
        "hidden_layer_sizes": (tuple, list, np.ndarray, COUNT),
        "activation": tuple(ACTIVATIONS),
        "alpha": (NON_NEGATIVE,),
        "learning_rate": ("auto", POSITIVE),
        "fit_intercept": (bool,),
        "max_iter": (COUNT,),
        "tol": (None, NON_NEGATIVE),
        "random_state": SEED,
    }

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train from a random start.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The targets.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with self._all_or_nothing():
            self._check_params()
            rows = check_features(self, X, True).astype(float)
            check_finite(rows)
            targets = check_targets(y, rows.shape[0])
            check_magnitude(np.array([rows.min(), rows.max()]), "X")
            check_magnitude(targets, "y")
            # A time stamp would lose its digits in the first product. Such a column has no zeros.
            is_full = np.ravel((rows != 0).sum(axis=0)) == rows.shape[0]
            self._origin = dense(rows[:1])[0] * is_full * self.fit_intercept
            rows = self._shifted(rows)
            network, self._flat_y = self._network(rows), targets.ndim == 1
            seed = draw_seed(self.random_state)
            rate = None if isinstance(self.learning_rate, str) else self.learning_rate
            columns, self._layers, self.n_iter_ = targets.reshape(len(targets), -1).T, [], 0
            for column in columns:
                objective, in_user_units = network.pose(rows, column, self.alpha)
                rng = np.random.default_rng(seed)
                for _ in range(MOST_STARTS):  # the few units of a narrow layer may all die
                    found, n_steps = descend(
                        objective, network.start(rng), rate, self.max_iter, self.tol
                    )
                    untrained = objective(0 * found)[0]
                    if not untrained or abs(objective(found)[0] / untrained - 1) > 1e-3:
                        break
                self._layers.append(in_user_units(found))
                self.n_iter_ = max(self.n_iter_, n_steps)
            self._activation = self.activation
            sizes = np.array([np.linalg.norm(layers[0][0], axis=1) for layers in self._layers])
            shares = sizes / (sizes.sum(axis=1, keepdims=True) + 1e-300)
            self.feature_importances_ = self._in_shape_of_y(shares)
            warn_if_badly_scaled(self, rows, np.arange(rows.shape[0]))
            if self.tol is not None and self.n_iter_ == self.max_iter:
                message = f"The loss was still falling after max_iter={self.max_iter} steps."
                warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _network(self, X: Matrix) -> Network:
        widths = [X.shape[1], *np.ravel(self.hidden_layer_sizes).tolist(), 1]
        for width in widths:
            check_param("Each of hidden_layer_sizes", width, COUNT)
        check_memory("The layers and their values", 8, X.shape[0] + max(widths), sum(widths[1:]))
        return Network(widths, self.activation, self.input_layer == "spindly", self.fit_intercept)

    def _shifted(self, X: Matrix) -> Matrix:
        if isinstance(X, np.ndarray):
            return X - self._origin
        return sparse.csr_array(X) - sparse.csr_array(self._origin[None])[[0] * X.shape[0]]

    def _raw_scores(self, X: Matrix) -> tuple[np.ndarray, bool]:
        check_finite(X)
        X = self._shifted(X)
        with np.errstate(all="ignore"):
            scores = np.hstack([forward(X, each, self._activation)[-1] for each in self._layers])
        return scores, bool(np.isfinite(scores).all())
