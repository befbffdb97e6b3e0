"""Spindly networks and multiplicative updates as scikit-learn estimators."""

from . import bounds, datasets, diagnostics, embeddings, evaluation, plot  # noqa: F401
from ._estimators.base import _blank  # noqa: F401
from ._estimators.closed_form.kernel_ridge import KernelRidgeBaseline
from ._estimators.closed_form.min_norm import MinNormRegressor
from ._estimators.neural_network import NeuralNetworkGD
from ._estimators.online.eg import EGRegressor
from ._estimators.online.egu import EGURegressor
from ._estimators.online.gd import GDLinearNeuron
from ._estimators.online.networks import DeepLinearGD, TwoLayerLinearGD
from ._estimators.online.pnorm import PNormRegressor
from ._estimators.online.spindly import SpindlyClassifier, SpindlyRegressor
from ._estimators.tables.classifier import SpindlyClassifierCV
from ._estimators.tables.cox import SpindlyCoxCV
from ._estimators.tables.path import spindly_path  # noqa: F401
from ._estimators.tables.regressors import MultiTaskSpindlyRegressorCV, SpindlyRegressorCV
from ._estimators.tables.selector import SpindlySelector

__version__ = "0.1.0"

# The estimators. `spindly_path` and the modules above are public too.
__all__ = [
    "DeepLinearGD",
    "EGRegressor",
    "EGURegressor",
    "GDLinearNeuron",
    "KernelRidgeBaseline",
    "MinNormRegressor",
    "MultiTaskSpindlyRegressorCV",
    "NeuralNetworkGD",
    "PNormRegressor",
    "SpindlyClassifier",
    "SpindlyClassifierCV",
    "SpindlyCoxCV",
    "SpindlyRegressor",
    "SpindlyRegressorCV",
    "SpindlySelector",
    "TwoLayerLinearGD",
]
