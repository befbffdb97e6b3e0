"""The whole fit, from a dataset to a model in the user's units."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._data.dataset import Dataset
from .._data.folds import make_splits
from .._data.outsized import far_in_some_column, outsized_rows, outsized_targets
from .._data.splits import Splits
from .._families import Family, Outcomes
from .._progress import run_in_turn
from .._reduce.design import Design, Settings, Target
from .._solver.matrices import Run
from . import final
from .search import Choice, Options, search


class Model(NamedTuple):
    """Arrays over columns cover the dataset's."""

    data: Dataset
    choice: Choice
    coefs: np.ndarray  # [path, output, column]; the last is the model, and the others the folds'
    intercepts: np.ndarray  # [path, output]

    def scores(self) -> tuple[np.ndarray, np.ndarray]:
        design = self.choice.target.design
        paths = np.full((self.data.X.shape[0], 2), len(self.coefs) - 1)
        paths[design.data.kept[self.data.kept], 1] = design.folds.unseen_by()
        fitted, unseen = (self.data.X.scores(self.coefs, paths) + self.intercepts[paths])[..., 0].T
        return fitted, unseen


def fit_models(
    data: Dataset,
    targets: Sequence[Outcomes],
    splits: Splits,
    settings: Settings,
    options: Options,
    run: Run,
) -> list[Model]:
    """Targets that weigh the rows alike share their design, and under least squares their sums."""
    absorbed, models = list(map(data.family.absorb, targets)), dict[int, Model]()
    if not data.family.can_validate(data.rows):
        options = options._replace(max_features=0)
    masks, alike = ordinary_rows(data, absorbed, options.makes_a_list), dict[int, list[int]]()
    for k, (rows, mask) in enumerate(zip(absorbed, masks, strict=True)):
        alike.setdefault(hash((rows.weights * mask).tobytes()), []).append(k)
    for places in alike.values():
        mask, every = masks[places[0]], [absorbed[k] for k in places]
        design = Design(data.only(mask), every[0].only(mask).shares, settings, splits.only(mask))
        finish = partial(_finish, data, options, run)
        if data.family.is_quadratic:
            shared = design.targets(data.family, [rows.only(mask) for rows in every])
            found = list(map(finish, shared, every))
        else:
            # An expansion holds near one length of list, but no other way takes few passes.
            may_expand = design.folds.n_folds > 0 and not (
                options.makes_a_list and data.X.in_memory
            )
            attempt = partial(_attempt, finish, design, mask, may_expand)
            found = [
                data.family.fit(rows, data.observations, settings.fit_intercept, attempt)
                for rows in every
            ]
        models.update(zip(places, found, strict=True))
    return [models[k] for k in range(len(targets))]


def default_model(data: Dataset, settings: Settings) -> Model:
    splits = make_splits(None, data, None, seed=0, repeat=False)
    return fit_models(data, [data.rows], splits, settings, Options(), run_in_turn)[0]


def ordinary_rows(data: Dataset, targets: Sequence[Outcomes], lists: bool) -> list[np.ndarray]:
    """For each target, the rows that may choose the model.

    A wild target may not decide a list. Otherwise it stays, so that the search knows not to follow
    it, unless a cell of X may explain it.
    """
    if data.columns.free[data.used].all():
        return [np.ones(data.X.shape[0], bool)] * len(targets)
    far = outsized_rows(data.X, mass := data.observations)
    if data.family.kind != "numbers" or data.family.positive_only:
        return [~far] * len(targets)
    lists &= data.family.is_quadratic
    wild = [outsized_targets(rows.y, mass) & ~far for rows in targets]
    return [~(far | (each if lists else far_in_some_column(data.X, mass, each))) for each in wild]


def _attempt(
    finish: Callable[[Target, Outcomes], Model],
    design: Design,
    mask: np.ndarray,
    may_expand: bool,
    family: Family,
    rows: Outcomes,
) -> Model:
    return finish(design.targets(family, [rows.only(mask)], may_expand)[0], rows)


def _finish(data: Dataset, options: Options, run: Run, target: Target, rows: Outcomes) -> Model:
    choice, saw_all = search(target, options, run), target.design.data is data
    weights = choice.weights.copy()
    if not saw_all:
        weights[-1] = final.with_all_rows(choice, data, rows)
    coefs, intercepts = target.design.in_user_units(weights, target.units)
    # Centred least squares is balanced already, and Cox's model has no intercept.
    is_balanced = data.family.ignores_shifts or (data.family.is_quadratic and saw_all)
    if data.columns.free.any() or not is_balanced:
        final.balance(target, data, rows, coefs[-1], intercepts[-1])
    return Model(data, choice, coefs, intercepts)
