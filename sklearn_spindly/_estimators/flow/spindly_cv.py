"""The cross-validated spindly regressor and classifier."""

from typing import Any, ClassVar

import numpy as np

from ..._core.flow.losses.squared import Squared
from ..._validation.inputs import check_magnitude, check_targets
from ..base import LinearRegressorMixin, fill_docstring, parameters
from ..classification import CLASS_WEIGHT, CLASSES, LinearClassifierMixin, check_labels
from . import cv
from .inputs import loss_of_classes

_document = fill_docstring(
    parameters=cv.PARAMETERS, attributes=cv.ATTRIBUTES, class_weight=CLASS_WEIGHT, classes=CLASSES
)


@_document
@parameters
class SpindlyRegressorCV(LinearRegressorMixin, cv.FlowCV):
    """A linear model for wide data that needs no tuning and no scaler.

    The gradient flow of the spindly network resembles subset selection from a tiny start, the
    elastic net from a small one and ridge regression from a large one. This estimator chooses
    the start and the stopping time by cross-validation.

    With several targets, each attribute after `intercept_` that describes the fit is a list
    with one entry for each target.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
        The weights, in the units of the data.
    intercept_ : float or ndarray of shape (n_targets,)
        The intercept.
    {attributes}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_spindly import SpindlyRegressorCV
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 2000))
    >>> y = 3 * X[:, 5] - 2 * X[:, 50] + X[:, 500] + 0.5 * rng.standard_normal(100)
    >>> SpindlyRegressorCV(selection="sparse").fit(X, y).selected_features_
    array([  5,  50, 500])
    """

    def _fit_checked(self, request: cv.Request, y: Any, weights: Any) -> None:
        y = check_targets(y, request.X.shape[0])
        (sample, kept), self._flat_y = self._sample(request, y, weights, False), y.ndim == 1
        check_magnitude(y[kept], "y")
        targets = y.reshape(len(y), -1)[kept].T.copy()
        fits = self._search(sample, [Squared.of(target[None]) for target in targets])
        self._set_weights(
            *(np.concatenate([f.pop(name) for f in fits]) for name in ("coef_", "intercept_"))
        )
        for name in fits[0]:
            setattr(self, name, self._in_shape_of_y([fit[name] for fit in fits]))


@_document
@parameters
class SpindlyClassifierCV(LinearClassifierMixin, cv.FlowCV):
    """Logistic or softmax regression for wide data that needs no tuning and no scaler.

    It follows the gradient flow of the spindly network, and chooses the start and the stopping
    time with the lowest cross-validated log loss. That covers the range from L1 to L2 penalties.

    Parameters
    ----------
    {parameters}
    {class_weight}

    Attributes
    ----------
    {classes}
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights, in the units of the data.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The intercepts.
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn_spindly import SpindlyClassifierCV
    >>> X, y = load_wine(return_X_y=True)
    >>> SpindlyClassifierCV().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.94
    True
    """

    class_weight: Any = None

    _accepts: ClassVar[dict[str, tuple]] = {"class_weight": (None, "balanced", dict)}

    def _fit_checked(self, request: cv.Request, y: Any, weights: Any) -> None:
        codes = self._find_classes(check_labels(y, request.X.shape[0]), weights)
        sample, kept = self._sample(request, codes, self._weigh_classes(codes, weights), True)
        self.__dict__.update(
            self._search(sample, [loss_of_classes(codes[kept], len(self.classes_))])[0]
        )
