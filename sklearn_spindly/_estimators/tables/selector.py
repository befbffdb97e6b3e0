"""A feature selector with a false discovery rate."""

import math
from dataclasses import field
from functools import partial
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from ..._data.chunks.readers import computed
from ..._data.splits import Splits
from ..._families import Loss
from ..._progress import run_in_threads
from ..._reduce.targets import Sample, prepare
from ..._selection import decoys
from ..._selection.features import Features
from ..._selection.ranking import rank
from ..._selection.report import report
from ..._selection.tuning import HIGHEST_RATE, N_DECOYS
from ..._validation.frames import column_names
from ..._validation.params import N_JOBS, SEED, VERBOSE, Range, Seed, check_memory
from ..base import Estimator, draw_seed, parameters
from .cv import FlowCV
from .inputs import widen
from .regressors import SpindlyRegressorCV

_NAMES = "n_features_in_", "feature_names_in_", "_column_labels"


@parameters
class SpindlySelector(SelectorMixin, MetaEstimatorMixin, Estimator):
    """Select features so that, on average, at most a given share of them are false.

    A feature is false if it says nothing about y beyond what the other features say. The selector
    ranks the features, and sees how far shuffled copies of them would get in that ranking. It needs
    no threshold and no scaler. The rows must be independent.

    Parameters
    ----------
    estimator : cross-validated estimator or None, default=None
        `SpindlyRegressorCV` (for None), `SpindlyClassifierCV`, `SpindlyCoxCV` or
        `MultiTaskSpindlyRegressorCV`. Its loss, `always_include`, `feature_groups`, `max_features`
        and `class_weight` apply. An intercept is always fitted.
    fdr : float, default=0.1
        The false discovery rate.
    random_state : int, RandomState or None, default=0
        Seeds the shuffled copies. The ranking does not depend on it.
    n_jobs : int or None, default=None
        How many threads share the copies. The result does not depend on it.
    verbose : bool or int, default=False
        Show a progress bar.

    Attributes
    ----------
    selected_features_ : ndarray
        The features or groups that were selected, the strongest first, as labels if X had them.
        Those that are always included are not tested, and not listed here.
    results_ : dict of arrays
        A table of the selected features and the runners-up, for ``pandas.DataFrame``. "feature" is
        the label, and "selected" says which kind it is. "effect" is the change in the score for one
        standard deviation of the feature, and has no sign for a group or for several outputs.
        "evidence" is about the log-likelihood that it adds to the features above it. "fdr" is the
        lowest rate at which it is selected. "substitutes" lists correlated features that would do
        about as well in its place.
    support_ : ndarray of shape (n_features,)
        Which columns `transform` keeps: the selected ones, and those always included.
    coef_ : ndarray of shape (n_features,) or (n_outputs, n_features)
        The weights of a model on those columns, in the units of the data.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The column names, if X had them.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_spindly import SpindlySelector
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 2000))
    >>> y = 3 * X[:, 5] - 2 * X[:, 50] + X[:, 500] + rng.standard_normal(100)
    >>> SpindlySelector().fit(X, y).selected_features_[:3]
    array([  5,  50, 500])
    """

    estimator: FlowCV | None = field(default=None, kw_only=False)
    fdr: float = field(default=0.1, kw_only=False)
    random_state: Seed = 0
    n_jobs: int | None = None
    verbose: bool | int = False

    _accepts: ClassVar[dict[str, tuple]] = {
        "fdr": (Range(0, 1, strict=True),),
        "random_state": SEED,
        "n_jobs": N_JOBS,
        "verbose": VERBOSE,
    }

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> Self:
        """Select the features.

        Parameters
        ----------
        X, y, sample_weight, offset, strata : array-like
            As in the estimator's `fit`.

        Returns
        -------
        self : object
            The fitted selector.
        """
        self._check_params()
        if not isinstance(self.estimator, FlowCV | None):
            raise ValueError(
                "estimator must be one of the cross-validated estimators, such as "
                f"SpindlyClassifierCV() or SpindlyCoxCV(); got {self.estimator!r}."
            )
        y = computed(y)
        sample_weight, offset, strata = map(computed, (sample_weight, offset, strata))
        model = clone(SpindlyRegressorCV() if self.estimator is None else self.estimator)
        sample, loss = model._problem(X, y, sample_weight, offset, strata)
        if (copies := sample.originals != np.arange(len(sample.originals))).any():
            weights = np.ones(len(sample.kept)) * (
                1 if sample_weight is None else np.asarray(sample_weight)
            )
            weights[np.flatnonzero(sample.kept)[copies]] = 0  # they are no further evidence
            sample, loss = model._problem(X, y, weights, offset, strata)
        found = self._select(model, sample, loss)
        known = {name: value for name, value in vars(self).items() if name not in _NAMES}
        self.__dict__ = known | found | {k: v for k, v in vars(model).items() if k in _NAMES}
        return self

    def _select(self, model: FlowCV, sample: Sample, loss: Loss) -> dict[str, object]:
        n_copies, n_rows = max(N_DECOYS, math.ceil(2 / self.fdr)), len(sample.weights)
        check_memory(
            "The shuffled copies that this fdr needs", n_copies, n_rows + len(sample.columns)
        )
        alone = sample._replace(splits=Splits.of([], n_rows))
        _, target = next(prepare(alone, [loss], model._design(sample)._replace(fit_intercept=True)))
        features = Features(sample.X, target)
        ranking = rank(features, bool(model.positive))
        orders = decoys.shuffles(~target.folds.restrained, n_copies, draw_seed(self.random_state))
        with tqdm(total=0, unit="batch", disable=not self.verbose) as bar:
            run = partial(run_in_threads, bar, self.n_jobs)
            chance = decoys.count(ranking, orders, max(self.fdr, HIGHEST_RATE), run)
        wider = report(ranking, len(chance.counts))
        rates = chance.lowest_rates(wider.mix_ups)
        length = int(np.sum(rates[: model.max_features] <= self.fdr))
        chosen = report(ranking, length)

        d, scaling = model.n_features_in_, target.scaling
        columns = sample.columns[scaling.columns]
        labels, codes = model._groups or (column_names(model), np.arange(d))
        feature_codes = codes[columns[scaling.n_free - 1 + scaling.group_starts]]
        names = feature_codes if labels is None else labels[feature_codes]
        members, support = ranking.pool.members[: len(rates)], np.zeros(d, bool)
        support[np.isin(codes, feature_codes[members[:length]])] = support[model._free] = True
        substitutes = chosen.substitutes + wider.substitutes[length:]
        coef = widen(scaling.in_user_units(chosen.weights, target.units)[0], columns, d)
        return {
            "selected_features_": names[members[:length]],
            "support_": support,
            "coef_": coef[0] if len(coef) == 1 else coef,
            "results_": {
                "feature": names[members],
                "selected": np.arange(len(rates)) < length,
                "effect": np.r_[chosen.effects, wider.effects[length:]],
                "evidence": ranking.evidence[: len(rates)],
                "fdr": rates,
                "substitutes": [names[each].tolist() for each in substitutes],
            },
        }

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
