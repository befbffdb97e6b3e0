"""The rows that an estimator needs, against the number of features."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor

from .._learners import draw_seeds, learner_name
from .._validation.params import COUNT, POSITIVE, check_param
from ..datasets._sampling import Seed, make_rng
from ._loss_curve import TooFewRows, checked_estimators, loss_curve
from ._results import LossCurve

if TYPE_CHECKING:
    from pandas import DataFrame

RESOLUTION = 0.02  # of the number of rows
MOST_PASSES = 16  # over the problem's rows, when they are drawn with replacement
PER_ROUND = 3  # sizes that share one drawing of the problems


@dataclass(frozen=True, eq=False)
class SampleComplexity:
    """The rows that one estimator needs to reach a loss, for each number of features.

    Attributes
    ----------
    name : str
        The estimator's key in the dictionary given to :func:`sample_complexity`, or `learner`.
    learner : str
        The class name of the estimator, or of a pipeline's last step.
    n_features : ndarray of shape (n_sizes,)
        The numbers of features, in the order given.
    n_rows : ndarray of shape (n_sizes,)
        The rows needed; NaN where all the problem's rows are too few, or 16 times as many when
        they are drawn with replacement.
    lower_bound : ndarray of shape (n_sizes,)
        The rows at which the problem's lower bound reaches the loss; NaN where none is known.
    bound_applies_to : str
        The class of learners that cannot do with fewer.
    loss : float
        The mean squared error that was asked for.
    """

    __module__ = "sklearn_spindly.evaluation"

    name: str
    learner: str = field(repr=False)
    n_features: np.ndarray
    n_rows: np.ndarray
    lower_bound: np.ndarray
    bound_applies_to: str
    loss: float

    def to_frame(self) -> "DataFrame":
        """Tabulate the result. Needs pandas.

        Returns
        -------
        pandas.DataFrame
            The columns estimator, n_features, n_rows and lower_bound.
        """
        import pandas as pd

        columns = {name: getattr(self, name) for name in ("n_features", "n_rows", "lower_bound")}
        return pd.DataFrame({"estimator": self.name} | columns)


class SampleComplexities(dict[str, SampleComplexity]):
    """A dictionary from names to the :class:`SampleComplexity` of each."""

    __module__ = "sklearn_spindly.evaluation"

    def to_frame(self) -> "DataFrame":
        """Tabulate all the results. Needs pandas.

        Returns
        -------
        pandas.DataFrame
            The tables of :meth:`SampleComplexity.to_frame`, one under the other.
        """
        import pandas as pd

        return pd.concat([each.to_frame() for each in self.values()], ignore_index=True)


def sample_complexity(
    estimators: BaseEstimator | Mapping[str, BaseEstimator],
    problem: str | Callable[[int, np.random.RandomState], tuple[np.ndarray, np.ndarray]],
    n_features: Sequence[int] = (16, 64, 256),
    loss: float = 0.1,
    *,
    random_state: Seed = None,
    **curve_params: Any,
) -> SampleComplexity | SampleComplexities:
    """Find how many training rows each estimator needs, for each number of features.

    It doubles the rows until the mean of :func:`loss_curve` is down to `loss`, and then narrows
    the last step to one row or 2%. A curve that crosses `loss` twice may give either crossing.

    Parameters
    ----------
    estimators : estimator or dict of str to estimator
        Any regressor or pipeline, or several by name.
    problem : str or callable
        A name that :func:`loss_curve` takes, or a function from the number of features and a
        ``RandomState`` to a pair ``(X, Y)``.
    n_features : sequence of int, default=(16, 64, 256)
        The numbers of features.
    loss : float, default=0.1
        The mean squared error to reach.
    random_state : int, RandomState or None, default=None
        Fixes the draws, which all estimators share.
    **curve_params : dict
        Passed to :func:`loss_curve`, such as `n_draws`, `noise`, `problem_params` or `n_jobs`.

    Returns
    -------
    SampleComplexity or SampleComplexities
        The result, or a dictionary of them if `estimators` is a dictionary.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from sklearn_spindly.evaluation import sample_complexity
    >>> least_squares = LinearRegression(fit_intercept=False)
    >>> sample_complexity(least_squares, "sign_flipped", [8, 32], loss=0.25).n_rows
    array([ 6., 24.])
    """
    check_param("problem", problem, str, Callable)
    check_param("loss", loss, POSITIVE)
    sizes = np.ravel(n_features).tolist() or [None]
    for d in sizes:
        check_param("Each of n_features", d, COUNT)
    if "train_sizes" in curve_params:
        raise ValueError("sample_complexity chooses train_sizes itself. Leave it out.")
    named, seed = checked_estimators(estimators, False), draw_seeds(make_rng(random_state))
    needed: dict[str, list[float]] = {name: [] for name in named}
    bounds = []
    for d in sizes:
        posed = (
            {"problem": problem, "n_features": d}
            if isinstance(problem, str)
            else {"problem": partial(problem, d)}
        )
        curve = partial(loss_curve, random_state=seed, **posed, **curve_params)
        guess = partial(curve, DummyRegressor(), independent_targets=True, online=False)
        whole = guess(train_sizes=[1.0], n_draws=1)
        passes = MOST_PASSES if curve_params.get("sampling") == "with_replacement" else 1
        search = partial(_least_rows, loss=loss, most=passes * int(whole.train_sizes[0]))
        bounds.append(search(guess, "lower_bound"))
        for name, estimator in named.items():
            needed[name].append(search(partial(_named_curve, curve, name, estimator), "mean"))
    shared = np.array(bounds), whole.bound_applies_to, loss
    results = SampleComplexities(
        (
            name,
            SampleComplexity(
                name, learner_name(each), np.array(sizes), np.array(needed[name]), *shared
            ),
        )
        for name, each in named.items()
    )
    return results if isinstance(estimators, Mapping) else results[learner_name(estimators)]


def _named_curve(
    curve: Callable[..., Mapping[str, LossCurve]],
    name: str,
    estimator: BaseEstimator,
    train_sizes: np.ndarray,
) -> LossCurve:
    return curve({name: estimator}, train_sizes=train_sizes)[name]


def _least_rows(curve: Callable[..., LossCurve], field: str, loss: float, most: int) -> float:
    too_few, enough = -1, most + 1
    while enough - too_few > max(1, RESOLUTION * enough * (enough <= most)):
        if enough > most:
            sizes = np.minimum(max(too_few, 1) * 2 ** np.arange(1, PER_ROUND + 1), most)
        else:
            sizes = np.linspace(too_few + 1, enough, PER_ROUND + 1, endpoint=False).astype(int)
            sizes = sizes[int(enough - too_few > PER_ROUND + 2) :]
        try:
            values = getattr(curve(train_sizes=(sizes := np.unique(sizes))), field)
        except TooFewRows as error:
            too_few = error.least - 1
            continue
        enough = sizes[values <= loss * (1 + 1e-9)].min(initial=enough)
        too_few = sizes[sizes < enough].max(initial=too_few)
    return float(enough) if enough <= most else np.nan
