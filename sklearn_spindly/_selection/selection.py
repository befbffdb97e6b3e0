"""From a dataset to a list with a false discovery rate."""

import math
from typing import NamedTuple

import numpy as np

from .._data.dataset import Dataset
from .._families.huber import FAR
from .._reduce.design import Design, Settings
from .._search.model import default_model, ordinary_rows
from .._solver.matrices import Run
from .._validation.params import check_memory
from . import decoys
from .features import Features
from .ranking import rank
from .report import report
from .tuning import HIGHEST_RATE, N_DECOYS


class Selection(NamedTuple):
    """The selected features and then the runners-up, by their numbers in `Columns`."""

    features: np.ndarray
    length: int
    effects: np.ndarray
    evidence: np.ndarray
    rates: np.ndarray
    substitutes: list[np.ndarray]
    coef: np.ndarray  # [output, column of the dataset]


def select(
    data: Dataset, settings: Settings, fdr: float, longest: int | None, seed: int, run: Run
) -> Selection:
    n_copies, family = max(N_DECOYS, math.ceil(2 / fdr)), data.family
    check_memory("The shuffled copies that this fdr needs", n_copies, sum(data.X.shape))
    if data.repeats.are_copies:  # which are no further evidence
        data = data.only(data.repeats.units == np.arange(data.X.shape[0]))
    data = data.only(ordinary_rows(data, [family.absorb(data.rows)], True)[0])
    rows, settings = family.absorb(data.rows), settings._replace(fit_intercept=True)
    if family.has_threshold:  # which comes from held-out errors
        model = default_model(data, settings)
        family, fitted = model.choice.target.family, model.scores()[0][:, None]
        far = FAR * float(family.epsilon or 0)
        rows = rows._replace(y=rows.y.clip(fitted - far, fitted + far))
    design = Design(data, rows.shares, settings)
    [target] = design.targets(family, [rows])
    ranking = rank(Features(target))
    orders = decoys.shuffles(data.X.shape[0], n_copies, seed)
    chance = decoys.count(ranking, orders, max(fdr, HIGHEST_RATE), run)
    wider = report(ranking, len(chance.counts))
    rates = chance.lowest_rates(wider.mix_ups)
    chosen = report(ranking, length := int(np.sum(rates[:longest] <= fdr)))

    scaling = design.scaling
    firsts = scaling.columns[scaling.n_free - 1 + scaling.group_starts]
    numbers = data.columns.features[data.used[firsts]]
    return Selection(
        numbers[ranking.pool.members[: len(rates)]],
        length,
        np.r_[chosen.effects, wider.effects[length:]],
        ranking.evidence[: len(rates)],
        rates,
        [numbers[each] for each in chosen.substitutes + wider.substitutes[length:]],
        design.in_user_units(chosen.weights, target.units)[0],
    )
