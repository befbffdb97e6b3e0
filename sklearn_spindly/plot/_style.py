"""One colour per learner, and a look for bounds that no measurement has."""

import zlib
from typing import Any

from .._learners import learner_name

#: Colours by class name: cool for learners that a bound holds back, warm for those it does not.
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
    "EGURegressor": "#E69F00",
    "EGRegressor": "#CC79A7",
    "PNormRegressor": "#882255",
    "Lasso": "#AA4499",
    "LassoCV": "#AA4499",
    "Ridge": "#44AA99",
    "RidgeCV": "#44AA99",
    "SGDRegressor": "#6699CC",
    "SGDClassifier": "#6699CC",
    "MLPRegressor": "#5D3A9B",
    "RandomForestRegressor": "#999933",
}

#: Keyword arguments of ``Axes.plot`` for a bound: thin, black, dashed and on top.
BOUND_STYLE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.1, "zorder": 3}

_OTHER_COLORS = ("#8C564B", "#7F7F7F", "#17BECF", "#BCBD22", "#E7298A", "#666699", "#A6761D")


def learner_color(learner: Any) -> str:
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
