"""What `loss_curve` returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class LossCurve:
    """The loss of one estimator against the number of training rows.

    Attributes
    ----------
    name : str
        The estimator's key in the dictionary given to :func:`loss_curve`, or `learner`.
    learner : str
        The class name of the estimator, or of a pipeline's last step.
    train_sizes : ndarray of shape (n_sizes,)
        The numbers of training rows, in the order given.
    mean : ndarray of shape (n_sizes,)
        The loss, averaged over rows, targets and draws.
    stderr : ndarray of shape (n_sizes,)
        The standard error of `mean` over the draws; NaN if there is only one.
    lower_bound : ndarray of shape (n_sizes,)
        The problem's bound on `mean`; NaN where none is known. It applies to the learners
        named in `bound_applies_to`, which need not include this one.
    bound_applies_to : str
        The class of learners that cannot go below `lower_bound`.
    draw_losses : ndarray of shape (n_sizes, n_draws)
        The loss of each draw, averaged over targets.
    target_losses : ndarray of shape (n_sizes, n_targets)
        The loss of each target, averaged over draws.
    loss_name : str
        What was measured, as an axis label.
    """

    __module__ = "sklearn_spindly.evaluation"

    name: str
    learner: str = field(repr=False)
    train_sizes: NDArray[np.int64]
    mean: NDArray[np.float64]
    stderr: NDArray[np.float64]
    lower_bound: NDArray[np.float64]
    bound_applies_to: str
    draw_losses: NDArray[np.float64] = field(repr=False)
    target_losses: NDArray[np.float64] = field(repr=False)
    loss_name: str = field(repr=False)

    def to_frame(self) -> Any:
        """Tabulate the curve. Needs pandas.

        Returns
        -------
        pandas.DataFrame
            One row per size, with the columns estimator, train_size, mean, stderr and
            lower_bound.
        """
        import pandas as pd

        return pd.DataFrame(
            {
                "estimator": self.name,
                "train_size": self.train_sizes,
                "mean": self.mean,
                "stderr": self.stderr,
                "lower_bound": self.lower_bound,
            }
        )


class LossCurves(dict[str, LossCurve]):
    """A dictionary from names to the :class:`LossCurve` of each, all on the same draws."""

    __module__ = "sklearn_spindly.evaluation"

    def to_frame(self) -> Any:
        """Tabulate all the curves. Needs pandas.

        Returns
        -------
        pandas.DataFrame
            The tables of :meth:`LossCurve.to_frame`, one under the other.
        """
        import pandas as pd

        return pd.concat([curve.to_frame() for curve in self.values()], ignore_index=True)
