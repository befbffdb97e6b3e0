"""The spindly network, trained online."""

import math
from typing import Any, ClassVar

import numpy as np

from ..._online.rules import Rule
from ..._online.rules.spindly import Signed, Tied, TwoEdges
from ..._online.steps.geometries import Spindly
from ..._validation.inputs import check_shape
from ..base import fill_docstring, parameters
from . import classifier, multiplicative, regressor
from .multiplicative import Multiplicative

_document = fill_docstring(start=multiplicative.PARAMETERS)


class _SpindlyNetwork(Multiplicative):
    def _geometry(self) -> Spindly:
        return Spindly()

    def _rule(self, n_features: int, seed: int) -> Rule:
        return (Tied if self.positive else Signed)(math.sqrt(self._start_per_part(n_features)))


@_document
@regressor.document
@parameters
class SpindlyRegressor(_SpindlyNetwork, regressor.OnlineRegressor):
    """Linear regression for streams that needs no tuning and no scaler.

    It does the job of `SGDRegressor`, and has `partial_fit`. Each weight moves in proportion to
    its size, so a few relevant columns among many are found from few rows. For a table that you
    can cross-validate, `SpindlyRegressorCV` is more accurate.

    By default it takes an adaptive step, which is not the papers'. With up to 256 columns that is
    recursive least squares, under a prior that learns how many weights are zero. With more, it is
    a multiplicative step on each column's own scale, with a pull towards zero and with common
    factors taken out.

    A number as `learning_rate` gives the papers' update: gradient descent on a *spindly network*,
    whose weights are w = u² − v². The step is u ← u(1 − ηδx), v ← v(1 + ηδx), where δ is the
    prediction less the target. `evaluation.paper_learners` has their settings.

    Parameters
    ----------
    {start}
    edges : pair of floats or arrays, or None, default=None
        Train w = a·b with two separate edges, from this start (a, b). It replaces `positive`
        and `init_scale`, and needs a float `learning_rate`.
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_spindly import SpindlyRegressor
    >>> X = np.random.default_rng(0).choice([-1, 1], (1040, 1000))
    >>> model = SpindlyRegressor(random_state=0).fit(X[:40], X[:40, 7])
    >>> round(model.score(X[40:], X[40:, 7]), 2)
    1.0
    """

    edges: Any = None

    _accepts: ClassVar[dict[str, tuple]] = {"edges": (None, tuple, list, np.ndarray)}
    _structure: ClassVar[tuple[str, ...]] = (*Multiplicative._structure, "edges")

    def _check_params(self) -> None:
        super()._check_params()
        if self.edges is not None and (self._is_auto or len(self.edges) != 2):
            raise ValueError("edges must be a pair (a, b), and needs a float learning_rate.")

    def _rule(self, n_features: int, seed: int) -> Rule:
        if self.edges is None:
            return super()._rule(n_features, seed)
        edges = [[edge] * n_features if np.isscalar(edge) else edge for edge in self.edges]
        return TwoEdges(check_shape("edges", edges, (2, n_features)))


@_document
@classifier.document
@parameters
class SpindlyClassifier(_SpindlyNetwork, classifier.OnlineClassifier):
    """Logistic or softmax regression for streams that needs no tuning and no scaler.

    It does the job of `SGDClassifier` with log loss, and takes the adaptive step of
    `SpindlyRegressor`; a number as `learning_rate` gives the papers' plain update instead. For a
    table that you can cross-validate, `SpindlyClassifierCV` is more accurate and better calibrated.

    Parameters
    ----------
    {start}
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn_spindly import SpindlyClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = SpindlyClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.94
    True
    """
