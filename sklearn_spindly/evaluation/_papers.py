"""The five learners of the papers, with the papers' settings."""

from sklearn.base import BaseEstimator

from .._estimators.closed_form.kernel_ridge import KernelRidgeBaseline
from .._estimators.online.egu import EGURegressor
from .._estimators.online.gd import GDLinearNeuron
from .._estimators.online.networks import TwoLayerLinearGD
from .._estimators.online.spindly import SpindlyRegressor


def paper_learners() -> dict[str, BaseEstimator]:
    """Make the five learners as the papers define them, for rows and labels in [-1, 1].

    None has an intercept. The four online ones make one pass over the rows as given, at a fixed
    rate, and predict with their last weights. The spindly network and EGU keep their weights
    positive, start them at 1/d, and clip their predictions to [-1, 1]; without clipping they can
    diverge at large d. The kernel method is least squares with the linear kernel.

    Returns
    -------
    dict of str to estimator
        New, unfitted estimators by class name: the three that the lower bounds hold back, then the
        two that escape them.

    Examples
    --------
    >>> from sklearn_spindly.evaluation import loss_curve, paper_learners
    >>> curves = loss_curve(paper_learners(), "sign_flipped", n_features=128, train_sizes=[64],
    ...                     random_state=0)
    >>> for name, curve in curves.items():
    ...     print(name, curve.mean.round(1))
    GDLinearNeuron [0.5]
    TwoLayerLinearGD [0.5]
    KernelRidgeBaseline [0.5]
    SpindlyRegressor [0.]
    EGURegressor [0.]
    """
    one_pass: dict = {"fit_intercept": False, "max_iter": 1, "shuffle": False}
    clipped: dict = {"positive": True, "clip": (-1, 1), **one_pass}
    learners = [
        GDLinearNeuron(learning_rate="1/d", **one_pass),
        TwoLayerLinearGD(learning_rate="1/d", hidden_size=128, **one_pass),
        KernelRidgeBaseline(fit_intercept=False),
        SpindlyRegressor(learning_rate=1 / 3, **clipped),
        EGURegressor(learning_rate=1 / 3, **clipped),
    ]
    return {type(learner).__name__: learner for learner in learners}
