"""From a dataset to a list with a false discovery rate."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from .._data.dataset import Dataset
from .._families.huber import FAR
from .._reduce.design import Design, Settings
from .._search.final import balance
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
    are_clusters: np.ndarray
    are_signed: np.ndarray
    p_value: float
    coef: np.ndarray  # [output, column of the dataset]


def select(
    data: Dataset, settings: Settings, fdr: float, longest: int | None, seed: int, run: Run
) -> Selection:
    n_copies, family, whole = max(N_DECOYS, math.ceil(4 / fdr)), data.family, data
    check_memory("The shuffled copies that this fdr needs", n_copies, sum(data.X.shape))
    owners, n_outputs = data.columns.features, family.n_outputs(data.rows.y)
    is_shared = (np.bincount(owners)[owners] > 1) | (n_outputs > 1)
    if (data.columns.signs * is_shared).any():
        raise ValueError(
            "SpindlySelector cannot obey positive or monotonic_cst within feature_groups, or with "
            "several targets or over two classes: it tests all of a feature's weights together."
        )
    if data.has_copies:  # which add weight, but no evidence
        sums = np.bincount(data.units, data.rows.weights, data.X.shape[0])
        data = dataclasses.replace(data, rows=data.rows._replace(weights=sums)).only(sums > 0)
    data = data.only(ordinary_rows(data, [family.absorb(data.rows)], True)[0])
    rows, settings = family.absorb(data.rows), settings._replace(fit_intercept=True)
    if family.has_threshold:  # which comes from held-out errors
        model = default_model(data, settings)
        family, fitted = model.choice.target.family, model.scores()[0][:, None]
        far = FAR * float(family.epsilon or 0)
        rows = rows._replace(y=rows.y.clip(fitted - far, fitted + far))
    design = Design(data, rows.shares, settings)
    [target] = design.targets(family, [rows])
    ranking = rank(features := Features(target))
    chance = decoys.count(
        ranking, decoys.draw(features, n_copies, seed), max(fdr, HIGHEST_RATE), run
    )
    wider = report(ranking, len(chance.counts))
    rates = chance.lowest_rates(wider.mix_ups)
    chosen = report(ranking, length := int(np.sum(rates[:longest] <= fdr)))

    scaling = design.scaling
    firsts = scaling.columns[scaling.n_free - 1 + scaling.group_starts]
    numbers = data.columns.features[data.used[firsts]]
    members, outputs = ranking.pool.members[: len(rates)], len(chosen.weights)
    coef, intercept = design.in_user_units(chosen.weights, target.units)
    signs = data.columns.signs[data.used]
    wrong = (coef * signs).min(axis=0) * scaling.spreads * data.columns.free[data.used]
    if (
        wrong.min() < 0 < len(wrong) - 1
    ):  # an included column stays at zero, so it adjusts for nothing
        found = select(
            whole.without(place := int(wrong.argmin())), settings, fdr, longest, seed, run
        )
        return found._replace(coef=np.insert(found.coef, place, 0, axis=1))
    if (coef * signs < 0).any() or (
        data.X.shape[0] < whole.X.shape[0] and not family.has_threshold
    ):
        listed = np.isin(whole.columns.features, numbers[members[:length]])
        whole = dataclasses.replace(
            whole, columns=whole.columns._replace(free=listed | whole.columns.free)
        )
        coef[coef * signs < 0] = 0
        balance(target, whole, family.absorb(whole.rows), coef, intercept)
    return Selection(
        numbers[members],
        length,
        np.r_[chosen.effects, wider.effects[length:]],
        ranking.evidence[: len(rates)],
        rates,
        [numbers[each] for each in chosen.substitutes + wider.substitutes[length:]],
        np.r_[chosen.are_clusters, wider.are_clusters[length:]],
        (scaling.group_widths[members] == 1) & (outputs == 1),
        float(chance.p_value),
        coef,
    )
