"""The public entry point: check the request, spread the work, gather the curves."""

import bisect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.parallel import delayed
from tqdm import tqdm

from .._learners import Matrix, check_estimator, draw_seeds, has_independent_targets, learner_name
from .._progress import ParallelWithBar
from .._validation.params import COUNT, N_JOBS, NON_NEGATIVE, VERBOSE, check_memory, check_param
from ..datasets._sampling import Seed, make_rng
from ._losses import LOSSES, Loss
from ._lower_bound import lower_bound
from ._problems import resolve_problem
from ._protocol import Protocol, single_threaded, thread_pools
from ._results import LossCurve, LossCurves

LABELS_PER_BLOCK = 2**21  # 16 MiB for each array of predictions, errors or weights
SEPARATE_FITS_PER_BLOCK = 16  # small enough that one draw's targets spread over workers
BATCHES_PER_WORKER = 16  # few messages, yet the workers finish close together


class TooFewRows(ValueError):
    least: int


def loss_curve(
    estimator: Any,
    problem: Any,
    *,
    n_features: int | None = None,
    problem_params: Mapping[str, Any] | None = None,
    train_sizes: ArrayLike | None = None,
    n_draws: int = 20,
    sampling: str = "without_replacement",
    noise: float = 0.0,
    loss: str | Loss = "squared_error",
    score_on: str = "all",
    online: bool = False,
    independent_targets: bool | str = "auto",
    random_state: Seed = None,
    n_jobs: int | None = None,
    verbose: bool | int = False,
) -> Any:
    """Train on k rows, score on all rows, and average over targets and draws.

    This is the experiment that the papers' bounds describe, run with
    :func:`sklearn.model_selection.learning_curve`. Training rows count in the score, and
    the formulas assume ``fit_intercept=False``.

    Parameters
    ----------
    estimator : estimator or dict of str to estimator
        Any regressor or pipeline. The estimators of a dictionary all get the same draws.
    problem : str, pair or callable
        A pair ``(X, Y)`` with one target per column of Y, a function from a
        ``RandomState`` to such a pair, or a name: "hadamard", "sign_flipped",
        "complemented", "permuted", "gaussian", "random_signs", "doubled",
        "doubled_constant", "doubled_binary", "duplicated", "bit_patterns" or "parity".
    n_features : int, default=None
        The number of columns of a named problem.
    problem_params : dict, default=None
        Further arguments for a named problem's loader in :mod:`sklearn_spindly.datasets`.
    train_sizes : array-like of int or float, default=None
        Numbers of training rows; or, as in `learning_curve`, floats up to 1, which are shares of
        the problem's rows. At 0 the prediction is the estimator's
        ``predict_untrained(X)`` if it has that method, and otherwise 0. None takes the
        powers of two and the eighths of the number of rows, less any that are too few for
        the estimator.
    n_draws : int, default=20
        How often the problem, the training rows and the estimator's seed are drawn.
    sampling : str, default="without_replacement"
        How training rows are chosen: "without_replacement", "in_order", or
        "with_replacement", where k may exceed the number of rows. With `noise`, "in_order"
        may too, and goes round the rows again.
    noise : float, default=0.0
        Standard deviation of Gaussian noise on the training labels, new each time a row is
        drawn. The score uses the clean labels. For "sign_flipped" the bound then allows for it.
    loss : {"squared_error", "absolute_error", "sign_error"} or callable, default="squared_error"
        A callable takes ``(y_true, y_pred)`` and returns an array of their shape. The sign
        error counts a prediction of 0 as half a mistake.
    score_on : {"all", "unseen"}, default="all"
        The rows to score. The loss on unseen rows is NaN where a draw leaves none.
    online : bool, default=False
        Whether to follow one pass of ``partial_fit`` instead of refitting at each size.
    independent_targets : bool or "auto", default="auto"
        Whether one call may fit many targets, which is much faster, but is another learner
        if the targets share information, as in a forest or an MLP. "auto" allows it for
        `LinearRegression`, `Ridge`, `KernelRidge` and any estimator whose attribute
        ``independent_targets`` is true.
    random_state : int, RandomState or None, default=None
        Fixes the draws, and every ``random_state`` that is None within the estimator.
    n_jobs : int, default=None
        Number of joblib workers, each on one thread. Neither it nor the back end changes
        the result.
    verbose : bool or int, default=False
        Whether to show a progress bar.

    Returns
    -------
    LossCurve or LossCurves
        The curve, or a dictionary of curves if `estimator` is a dictionary.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from sklearn_spindly.evaluation import loss_curve
    >>> curve = loss_curve(LinearRegression(fit_intercept=False), "sign_flipped",
    ...                    n_features=16, train_sizes=[0, 4, 8], random_state=0)
    >>> curve.mean
    array([1.  , 0.75, 0.5 ])
    >>> curve.lower_bound
    array([1.  , 0.75, 0.5 ])
    """
    check_param("n_draws", n_draws, COUNT)
    check_param("sampling", sampling, "without_replacement", "with_replacement", "in_order")
    check_param("noise", noise, NON_NEGATIVE)
    check_param("loss", loss, *LOSSES, Callable)
    check_param("score_on", score_on, "all", "unseen")
    check_param("online", online, bool)
    check_param("independent_targets", independent_targets, "auto", bool)
    check_param("n_jobs", n_jobs, *N_JOBS)
    check_param("verbose", verbose, *VERBOSE)
    estimators = checked_estimators(estimator, online)
    source = resolve_problem(problem, n_features, problem_params)
    rng = make_rng(random_state)

    first_seeds = draw_seeds(rng, 1, 4)
    X, Y = source.draw(first_seeds[0][0])
    n_columns, label_shape = X.shape[1], Y.shape
    del X, Y  # workers make their own, and at large d a second copy is what breaks the budget
    repeats = sampling == "with_replacement" or (sampling == "in_order" and noise > 0)
    requested = _checked_sizes(train_sizes, label_shape[0], n_columns, repeats)
    sizes, order = np.unique(requested, return_inverse=True)
    check_memory("The table of losses", len(estimators), len(sizes), label_shape[1], n_draws)

    protocol = Protocol(
        estimators=estimators,
        together=[
            has_independent_targets(each)
            if independent_targets == "auto"
            else bool(independent_targets)
            for each in estimators.values()
        ],
        problem=source,
        label_shape=label_shape,
        sizes=sizes,
        sampling=sampling,
        noise=noise,
        loss=LOSSES[loss] if isinstance(loss, str) else loss,
        unseen_only=score_on == "unseen",
        online=online,
    )
    seeds = first_seeds + draw_seeds(rng, n_draws - 1, 4)
    try:
        losses, tails = _run(protocol, seeds, n_jobs, bool(verbose))
    except ValueError as error:
        least = _least_workable_size(protocol, seeds)
        if not np.any((sizes > 0) & (sizes < least)):
            raise
        if train_sizes is not None:
            too_few = TooFewRows(f"train_sizes holds too few rows; {least} would work. {error}")
            too_few.least = least
            raise too_few from error
        requested = sizes[(sizes == 0) | (sizes >= least)]
        protocol, order = replace(protocol, sizes=requested), np.arange(len(requested))
        losses, tails = _run(protocol, seeds, n_jobs, bool(verbose))
    with single_threaded():
        bound, binds = lower_bound(protocol, tails)

    loss_name = loss.replace("_", " ") if isinstance(loss, str) else "loss"
    curves = LossCurves()
    for (name, each), table in zip(estimators.items(), losses, strict=True):
        draw_losses = table.mean(axis=1)[order]
        curves[name] = LossCurve(
            name=name,
            learner=learner_name(each),
            train_sizes=requested,
            mean=draw_losses.mean(axis=1),
            stderr=_standard_error(draw_losses),
            lower_bound=bound[order],
            bound_applies_to=binds,
            draw_losses=draw_losses,
            target_losses=table.mean(axis=2)[order],
            loss_name=f"Mean {loss_name} on {score_on} rows",
        )
    return curves if isinstance(estimator, Mapping) else curves[learner_name(estimator)]


def checked_estimators(estimator: Any, online: bool) -> dict[str, Any]:
    named = (
        dict(estimator) if isinstance(estimator, Mapping) else {learner_name(estimator): estimator}
    )
    if not named:
        raise ValueError("estimator must not be an empty dictionary.")
    for name, each in named.items():
        check_estimator(each)
        if online and not hasattr(each, "partial_fit"):
            raise ValueError(f"online=True needs partial_fit, which {name} does not have.")
    return named


def _checked_sizes(
    train_sizes: ArrayLike | None, n_rows: int, n_columns: int, repeats: bool
) -> NDArray[np.int64]:
    if train_sizes is None:
        return np.union1d(2 ** np.arange(n_rows.bit_length()), np.arange(9) * n_rows // 8)
    sizes = np.asarray(train_sizes)
    if sizes.dtype.kind == "f" and ((sizes >= 0) & (sizes <= 1)).all():
        sizes = np.maximum((sizes * n_rows).astype(int), sizes > 0)
    if sizes.ndim != 1 or not sizes.size or sizes.dtype.kind not in "iu" or sizes.min() < 0:
        raise ValueError(
            "train_sizes must be a list of numbers of rows, or of shares of them from 0.0 to 1.0; "
            f"got {train_sizes!r}."
        )
    sizes = sizes.astype(np.int64)
    if sizes.max() > n_rows:
        if not repeats:
            raise ValueError(
                f"train_sizes reaches {sizes.max()}, but the problem has {n_rows} rows; "
                'use sampling="with_replacement" to draw more.'
            )
        check_memory("The training rows", sizes.max(), n_columns)
    return sizes


def _least_workable_size(protocol: Protocol, seeds: list[list[int]]) -> int:
    """The fewest rows on which every estimator works; 0 if even all are too few."""

    def works(size: int) -> bool:
        with suppress(ValueError):
            for each in seeds:  # few rows may hold only one class
                replace(protocol, sizes=np.array([size])).run(each, range(1))
            return True
        return False

    sizes = np.union1d(protocol.sizes[protocol.sizes > 0], protocol.label_shape[0]).tolist()
    enough = next(filter(works, sizes), 0)
    first = max((size + 1 for size in sizes if size < enough), default=enough)
    return first + bisect.bisect_left(range(first, enough), True, key=works)


def _run(
    protocol: Protocol, seeds: list[list[int]], n_jobs: int | None, verbose: bool
) -> tuple[Matrix, list[Matrix]]:
    """Return losses by estimator, size, target and draw, and the draws' own bounds."""
    n_rows, n_targets = protocol.label_shape
    width = max(1, LABELS_PER_BLOCK // max(n_rows, int(protocol.sizes[-1])))
    if not all(protocol.together):
        width = min(width, SEPARATE_FITS_PER_BLOCK)
    blocks = [range(n_targets)[start : start + width] for start in range(0, n_targets, width)]
    units = [(draw, block) for draw in range(len(seeds)) for block in blocks]

    batch_size = max(1, len(units) // (BATCHES_PER_WORKER * effective_n_jobs(n_jobs)))
    losses = np.empty((len(protocol.estimators), len(protocol.sizes), n_targets, len(seeds)))
    bar = tqdm(total=len(units), desc="loss_curve", disable=not verbose)
    # Worker threads share one limit; without this, the first to finish would lift it.
    with thread_pools().limit(limits=1), bar:
        results = ParallelWithBar(bar, n_jobs=n_jobs, batch_size=batch_size)(
            delayed(protocol.run)(seeds[draw], block) for draw, block in units
        )
    for (block_losses, _), (draw, block) in zip(results, units, strict=True):
        losses[:, :, block.start : block.stop, draw] = block_losses
    return losses, [tail for _, tail in results if tail is not None]


def _standard_error(draw_losses: Matrix) -> Matrix:
    n_sizes, n_draws = draw_losses.shape
    if n_draws == 1:
        return np.full(n_sizes, np.nan)
    return draw_losses.std(axis=1, ddof=1) / np.sqrt(n_draws)
