"""Gradient descent on a single neuron."""

from typing import Any

import numpy as np

from ..._online.rules.gd import GradientDescent
from ..._validation.inputs import check_shape
from ..base import parameters
from .regressor import OnlineRegressor, document


@document
@parameters
class GDLinearNeuron(OnlineRegressor):
    """Online gradient descent on a linear neuron: w ← w − ηδx, where δ = ŷ − y.

    This is plain SGD, as a baseline. It treats all directions alike (it is *rotation invariant*),
    so it needs about d examples to learn a label that is one of d features. For the same reason
    "auto" gives all columns one common scale.

    Parameters
    ----------
    init : array-like of shape (n_features,) or None, default=None
        The starting weights; None is zero. Any other start breaks rotation invariance.
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> from sklearn_spindly import GDLinearNeuron
    >>> neuron = GDLinearNeuron(learning_rate=0.25, fit_intercept=False)
    >>> neuron.partial_fit([[1, -1, 1, -1], [1, 1, -1, -1]], [1, -1]).coef_
    array([ 0. , -0.5,  0.5,  0. ])
    """

    init: Any = None

    def _rule(self, n_features: int, seed: int) -> GradientDescent:
        if self.init is None:
            return GradientDescent(np.empty(0))
        return GradientDescent(check_shape("init", self.init, (n_features,)))
