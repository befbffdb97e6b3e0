"""The three ways to give a problem (a name, a pair, a callable), and the bound of each."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import bounds, datasets
from .._learners import Matrix
from .._validation.params import COUNT, check_param
from .._validation.problems import check_pair
from ..bounds._common import Values

ROTATION = "rotation-invariant learners"
SPAN = "kernel methods"
LINEAR = "rotation-invariant learners that are linear in y"
NEURON = "gradient descent on a neuron"


@dataclass(frozen=True)
class Problem:
    """A source of (X, Y) pairs, and what is known about the least loss on them."""

    load: Callable[..., Any]
    # The least squared loss after k distinct rows; None takes the SVD tail of each draw.
    bound: Callable[..., Any] | None = None
    binds: str = SPAN
    # The two label values, where the bound extends to every loss.
    labels: tuple[int, int] | None = None
    # Copies of each row and of its negation, where the rows are not all different.
    n_copies: int | None = None
    # The least squared loss of LINEAR learners after k rows with noisy labels.
    noisy_bound: Callable[..., Values] | None = None

    def draw(self, seed: int) -> tuple[Any, Matrix]:
        pair = self.load(np.random.RandomState(seed))
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ValueError(f"problem must return a pair (X, Y); got {type(pair).__name__}.")
        return check_pair(*pair)


def _hadamard(variant: str) -> Callable[..., Any]:
    return partial(datasets.make_hadamard, variant=variant)


def _parity_bound(k: Any, n_features: int) -> Any:
    return bounds.span_lower_bound(k, 2**n_features)


NAMED = {
    "hadamard": Problem(_hadamard("plain"), bounds.span_lower_bound),
    "sign_flipped": Problem(
        _hadamard("sign_flipped"),
        bounds.sign_flipped_lower_bound,
        ROTATION,
        (-1, 1),
        noisy_bound=bounds.noisy_lower_bound,
    ),
    "complemented": Problem(
        _hadamard("complemented"), bounds.complemented_lower_bound, ROTATION, (0, 1)
    ),
    "permuted": Problem(_hadamard("permuted"), bounds.permuted_lower_bound, ROTATION),
    "gaussian": Problem(datasets.make_gaussian, bounds.gaussian_lower_bound, ROTATION),
    "random_signs": Problem(datasets.make_random_signs),
    "doubled": Problem(_hadamard("doubled"), bounds.span_lower_bound),
    "doubled_constant": Problem(_hadamard("doubled_constant"), bounds.span_lower_bound, NEURON),
    "doubled_binary": Problem(_hadamard("doubled_binary"), bounds.doubled_binary_lower_bound),
    "duplicated": Problem(datasets.make_duplicated_hadamard, bounds.sawtooth_lower_bound, ROTATION),
    "bit_patterns": Problem(datasets.make_bit_patterns),
    "parity": Problem(datasets.make_parity, _parity_bound),
}

# The evaluator sets these itself; the bounds would not survive noise in the scored labels.
_RESERVED = {"n_features", "variant", "noise", "shuffle_rows", "random_state"}


def resolve_problem(problem: Any, n_features: int | None, params: Mapping | None) -> Problem:
    """Turn the arguments of `loss_curve` into a `Problem` that is cheap to send to workers."""
    check_param("problem_params", params, None, Mapping)
    if isinstance(problem, str):
        check_param("problem", problem, *NAMED)
        check_param("n_features", n_features, COUNT)
        return _configure(NAMED[problem], {"n_features": n_features}, params or {})
    if n_features is not None or params:
        raise ValueError("n_features and problem_params apply only to a problem given by name.")
    if callable(problem):
        return Problem(problem)
    if not isinstance(problem, tuple | list) or len(problem) != 2:
        raise ValueError(
            f"problem must be a name, a pair (X, Y) or a callable; got {type(problem).__name__}."
        )
    X, Y = check_pair(*problem)
    return Problem(partial(_same_pair, X, Y), partial(bounds.svd_tail_lower_bound, Y=Y))


def _configure(problem: Problem, size: dict[str, Any], params: Mapping) -> Problem:
    accepted = inspect.signature(problem.load).parameters
    allowed = sorted(set(accepted) - _RESERVED)
    if unknown := [name for name in params if name not in allowed]:
        raise ValueError(f"problem_params takes {allowed} for this problem; got {unknown}.")
    settings = {name: accepted[name].default for name in allowed} | size | dict(params)
    bound = problem.bound
    if bound is not None:
        shared = inspect.signature(bound).parameters.keys() & settings.keys()
        bound = partial(bound, **{name: settings[name] for name in shared})
    if "shuffle_rows" in accepted:
        settings["shuffle_rows"] = False  # `sampling` decides the order
    load = partial(_call_loader, problem.load, settings)
    return replace(problem, load=load, bound=bound, n_copies=settings.get("n_copies"))


def _call_loader(loader: Callable[..., Any], settings: dict[str, Any], rng: Any) -> Any:
    return loader(**settings, random_state=rng)


def _same_pair(X: Any, Y: Matrix, rng: Any) -> tuple[Any, Matrix]:
    return X, Y
