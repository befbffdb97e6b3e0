"""Fully connected linear networks."""

import math
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from ..._online.rules import Rule
from ..._online.rules.network import FullBatch, Network
from ..._online.steps.rule_driven import RuleDriven
from ..._validation.inputs import check_shape
from ..._validation.params import COUNT, POSITIVE, Range, check_memory
from ..base import fill_docstring, parameters
from .regressor import OnlineRegressor, document

_DEFAULT_WIDTH = 16

_document = fill_docstring(
    network="""
    hidden_size : int or None, default=None
        The width of the hidden layers. None is 16, or what `init` needs.
    init : str or list of arrays, default="gaussian"
        The start, which all targets of one fit share. "gaussian" draws the input layer with
        standard deviation `init_scale`, and the others with 1/√hidden_size. "zero_input" and
        "zero_output" set the first or last layer to zero instead. "orthogonal" makes the rows
        of every matrix orthonormal, and multiplies the input layer by `init_scale`. It needs
        hidden_size ≥ n_features. A list gives the
        layers themselves: the input matrix, any square matrices, then the output vector.
    init_scale : "auto" or float, default="auto"
        See `init`. "auto" is 1 for "orthogonal", and otherwise adds almost no noise.
    batch : {"online", "full"}, default="online"
        One step for each row, or one for each epoch on the summed gradient. "full" has no
        `partial_fit`.
    """,
    layers="""
    layers_ : list of ndarray
        The trained layers, whose product is `coef_`. With several targets, each has a first
        axis for the target.
    """,
)


@parameters
class _LinearNetwork(OnlineRegressor):
    hidden_size: int | None = None
    init: Any = "gaussian"
    init_scale: float | str = "auto"
    batch: str = "online"

    _accepts: ClassVar[dict[str, tuple]] = {
        "hidden_size": (None, COUNT),
        "init": ("gaussian", "zero_input", "zero_output", "orthogonal", list, tuple),
        "init_scale": ("auto", POSITIVE),
        "batch": ("online", "full"),
    }
    _structure: ClassVar[tuple[str, ...]] = (*OnlineRegressor._structure, "hidden_size", "batch")

    def _n_square(self) -> int:
        return 0

    def _rule(self, n_features: int, seed: int) -> Rule:
        drawn = isinstance(self.init, str)
        first, *square, last = self._draw(n_features, seed) if drawn else self._given(n_features)
        network = Network(first, np.reshape(square, (-1, len(last), len(last))), last)
        return FullBatch(network) if self.batch == "full" else network

    def _shapes(self, n_features: int, width: int) -> list[tuple[int, ...]]:
        check_memory("The layers", n_features + width * self._n_square(), width)
        return [(n_features, width), *[(width, width)] * self._n_square(), (width,)]

    def _given(self, n_features: int) -> list[np.ndarray]:
        if len(self.init) != self._n_square() + 2:
            raise ValueError(f"init must list {self._n_square() + 2} layers; got {len(self.init)}.")
        shapes = self._shapes(n_features, self.hidden_size or max(np.size(self.init[-1]), 1))
        return [check_shape(f"init[{i}]", self.init[i], shape) for i, shape in enumerate(shapes)]

    def _draw(self, n_features: int, seed: int) -> list[np.ndarray]:
        orthogonal = self.init == "orthogonal"
        width = self.hidden_size or (n_features if orthogonal else _DEFAULT_WIDTH)
        if orthogonal and width < n_features:
            raise ValueError(f'init="orthogonal" needs hidden_size >= {n_features}; got {width}.')
        rng = np.random.default_rng(seed)
        layers = [rng.standard_normal(shape) for shape in self._shapes(n_features, width)]
        for layer in layers[1:]:
            layer /= math.sqrt(width)
        if orthogonal:
            layers[:-1] = map(_orthonormal_rows, layers[:-1])
        layers[0] *= self._input_scale(n_features, width)
        if self.init in ("zero_input", "zero_output"):
            layers[0 if self.init == "zero_input" else -1][:] = 0.0
        return layers

    def _input_scale(self, n_features: int, width: int) -> float:
        if self.init_scale != "auto":
            return float(self.init_scale)
        if self.init == "orthogonal":
            return 1.0
        if self.init == "zero_output":  # it adds no noise, and a small one would stall at a saddle
            return 1 / math.sqrt(max(width, 1 if self._is_auto else n_features))
        return 1e-3 if self._is_auto else 1e-2 / math.sqrt(n_features)  # "auto" has unit rows

    @available_if(lambda self: self.batch != "full")
    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        return super().partial_fit(X, y, sample_weight)

    partial_fit.__doc__ = partial_fit.fn.__doc__ = OnlineRegressor.partial_fit.__doc__

    @property
    def layers_(self) -> list[np.ndarray]:
        """The trained layers, whose product is `coef_`."""
        step = cast(RuleDriven, self._fitted_learner().step)
        per_target = [cast(Network, step.rule).unpack(out) for out in step.outputs()]
        layers = [np.array(layer) for layer in zip(*per_target, strict=True)]
        layers[0] *= step.gains()[:, None, None]
        return [self._in_shape_of_y(layer) for layer in layers]


def _orthonormal_rows(gaussian: np.ndarray) -> np.ndarray:
    q, r = np.linalg.qr(gaussian.T)
    return np.ascontiguousarray((q * np.sign(np.diag(r))).T)  # the signs make it uniform


@_document
@document
@parameters
class TwoLayerLinearGD(_LinearNetwork):
    """Gradient descent on a fully connected linear network with one hidden layer, w = Wv.

    The step is W ← W − ηδ·xvᵀ and v ← v − ηδ·Wᵀx. From a Gaussian or zero start it is rotation
    invariant, on average over seeds, so the hidden layer does not save it any examples.

    Parameters
    ----------
    {network}
    {parameters}

    Attributes
    ----------
    {layers}
    {attributes}

    Examples
    --------
    >>> from sklearn_spindly import TwoLayerLinearGD
    >>> start = [[[1, 0], [1, 1]], [1, 1]]
    >>> net = TwoLayerLinearGD(init=start, learning_rate=0.25, fit_intercept=False)
    >>> net.partial_fit([[1, -2]], [-1]).coef_
    array([0.75, 0.  ])
    """


@_document
@document
@parameters
class DeepLinearGD(_LinearNetwork):
    """Gradient descent on a fully connected linear network of any depth, w = W₁W₂…v.

    Parameters
    ----------
    depth : int, default=3
        The number of layers of weights, at least 2.
    {network}
    {parameters}

    Attributes
    ----------
    {layers}
    {attributes}

    Examples
    --------
    >>> from sklearn_spindly import DeepLinearGD
    >>> net = DeepLinearGD(init=[[[1]], [[2]], [1]], learning_rate=0.25, fit_intercept=False)
    >>> [layer.item() for layer in net.partial_fit([[1]], [1]).layers_]
    [0.5, 1.75, 0.5]
    """

    depth: int = 3

    _accepts: ClassVar[dict[str, tuple]] = {"depth": (Range(2, integer=True),)}
    _structure: ClassVar[tuple[str, ...]] = (*_LinearNetwork._structure, "depth")

    def _n_square(self) -> int:
        return self.depth - 2
