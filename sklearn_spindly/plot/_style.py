"""One colour per learner, and a look for bounds that no measurement has."""

import zlib
from typing import Any

from sklearn.base import BaseEstimator

from .._learners import learner_name

#: Colours by class name. Ours are cool if a bound holds them back, and warm if not. All other
#: estimators get colours far from those.
LEARNER_COLORS = {
    "GDLinearNeuron": "#0072B2",
    "TwoLayerLinearGD": "#56B4E9",
    "DeepLinearGD": "#332288",
    "KernelRidgeBaseline": "#009E73",
    "MinNormRegressor": "#117733",
    "SpindlyRegressor": "#D55E00",
    "SpindlyRegressorCV": "#D55E00",
    "SpindlyClassifier": "#D55E00",
    "SpindlyClassifierCV": "#D55E00",
    "NeuralNetworkGD": "#44AA99",
    "EGURegressor": "#E69F00",
    "EGRegressor": "#CC79A7",
    "PNormRegressor": "#882255",
    "Lasso": "#DD77FF",
    "LassoCV": "#DD77FF",
    "Ridge": "#77BB00",
    "RidgeCV": "#77BB00",
    "SGDRegressor": "#225555",
    "SGDClassifier": "#225555",
    "MLPRegressor": "#FF1166",
    "RandomForestRegressor": "#AAAA99",
}

#: Keyword arguments of ``Axes.plot`` for a bound: thin, black, dashed and on top.
BOUND_STYLE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.1, "zorder": 3}

_OTHER_COLORS = ("#DD0099", "#0077FF", "#881111", "#664411")
SPARE_COLORS = ("#999900", "#AA22CC", "#666666", "#00BBBB", *_OTHER_COLORS)


def learner_color(learner: BaseEstimator | str) -> str:
    """Return the colour that a learner has in every figure.

    Parameters
    ----------
    learner : estimator or str
        An estimator, a pipeline (its last step counts) or a class name. A name that is not
        in ``LEARNER_COLORS`` gets a spare colour, the same in every run.

    Returns
    -------
    str
        The colour in hexadecimal form.

    Examples
    --------
    >>> from sklearn_spindly.plot import learner_color
    >>> learner_color("SpindlyRegressor")
    '#D55E00'
    """
    name = learner if isinstance(learner, str) else learner_name(learner)
    return LEARNER_COLORS.get(name, _OTHER_COLORS[zlib.crc32(name.encode()) % len(_OTHER_COLORS)])
