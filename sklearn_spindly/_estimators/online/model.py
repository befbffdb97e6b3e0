"""An online estimator's parameters, the learner that they describe, and what it exposes."""

import inspect
import math
from collections.abc import Callable
from dataclasses import fields
from functools import cache, partial
from operator import is_
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ..._jit.rows import Matrix
from ..._online import migration
from ..._online.learner import Learner
from ..._online.losses import Loss
from ..._online.rules import Rule
from ..._online.steps import Layout, Step
from ..._online.steps.fixed import FixedRate
from ..._online.steps.isotropic import Isotropic
from ..._validation.inputs import check_shape
from ..._validation.params import (
    COUNT,
    NON_NEGATIVE,
    POSITIVE,
    SEED,
    VERBOSE,
    Range,
    Seed,
    check_memory,
)
from ..base import LinearEstimator, draw_seed, parameters

PARAMETERS = """
learning_rate : "auto", "1/d" or float, default="auto"
    "auto" takes the step and the units from the data and cannot diverge. A float runs the
    textbook update on the data as given, and raises an error if it diverges. So does "1/d",
    at 1 over the number of columns: the rate at which a neuron fits a row of ±1 exactly.
fit_intercept : bool, default=True
    Whether to learn an intercept. Turn it off to reproduce the papers' formulas.
max_iter : int, default=1000
    The most epochs that `fit` runs. With 1, `fit` treats the rows as a stream.
tol : float or None, default=1e-3
    Stop once the square root of the loss has not fallen by `tol` times its first value
    within `n_iter_no_change` epochs. None runs every epoch.
n_iter_no_change : int, default=5
    See `tol`.
early_stopping : "auto" or bool, default="auto"
    True applies `tol` to the loss on held-out rows, not on the training rows. "auto" guards the
    learners that scale each column against overfitting wide data: a trial run holds a quarter
    of the rows out, and the fit on all rows stops at the trial's best epoch. It is off when `tol`
    is None.
validation_fraction : float, default=0.1
    The share of rows that early_stopping=True holds out.
shuffle : bool, default=True
    Shuffle the rows before each epoch of `fit`. `partial_fit` never shuffles.
random_state : int, RandomState or None, default=None
    Seeds the shuffles, the held-out rows and any random start.
warm_start : bool, default=False
    Let `fit` go on from the present model.
average : bool, default=False
    Predict with the mean of the weights before each step (online-to-batch conversion).
half_life : float or None, default=None
    For drifting streams, under "auto": rows lose half their weight after this many more
    rows. None never forgets.
verbose : bool or int, default=False
    Show a progress bar in `fit`.
"""

ATTRIBUTES = """
coef_ : ndarray of shape (n_features,) or (n_outputs, n_features)
    The weights, in the units of the data. Assign a whole array to change them.
intercept_ : float or ndarray of shape (n_outputs,)
    The intercept.
progressive_loss_ : float
    The mean loss on rows when they were first seen, each predicted before it was learned.
    On ordered rows it says little about the final model.
loss_curve_ : list of float
    The mean training loss in each epoch of the last `fit`.
n_iter_ : int
    The epochs that the last call ran.
t_ : int
    The steps taken so far.
n_features_in_ : int
    The number of columns.
feature_names_in_ : ndarray of str
    The column names, if X had them.
"""


@parameters
class OnlineModel(LinearEstimator):
    """A subclass supplies a rule and a loss.

    `_memory` is plain data: the seed and parameters that shaped the learner, from which
    `_learner` is rebuilt after unpickling.
    """

    learning_rate: float | str = "auto"
    fit_intercept: bool = True
    max_iter: int = 1000
    tol: float | None = 1e-3
    n_iter_no_change: int = 5
    early_stopping: bool | str = "auto"
    validation_fraction: float = 0.1
    shuffle: bool = True
    random_state: Seed = None
    warm_start: bool = False
    average: bool = False
    half_life: float | None = None
    verbose: bool | int = False

    _accepts: ClassVar[dict[str, tuple]] = {
        "learning_rate": ("auto", "1/d", POSITIVE),
        "fit_intercept": (bool,),
        "max_iter": (COUNT,),
        "tol": (None, NON_NEGATIVE),
        "n_iter_no_change": (COUNT,),
        "early_stopping": ("auto", bool),
        "validation_fraction": (Range(0, 1, strict=True),),
        "shuffle": (bool,),
        "random_state": SEED,
        "warm_start": (bool,),
        "average": (bool,),
        "half_life": (None, Range(1)),
        "verbose": VERBOSE,
    }
    # These decide what the stored numbers mean, so training cannot go on after they change.
    _structure: ClassVar[tuple[str, ...]] = ("fit_intercept", "average")

    def _rule(self, n_features: int, seed: int) -> Rule:
        """The textbook rule."""
        raise NotImplementedError

    def _automatic_step(self, layout: Layout, seed: int) -> Callable[[], Step]:
        rule = self._checked_rule(layout, seed)
        return partial(Isotropic, layout, rule, bool(self.fit_intercept), self._window)

    def _loss(self) -> Loss:
        raise NotImplementedError

    @property
    def _is_auto(self) -> bool:
        return self.learning_rate == "auto"

    @property
    def _window(self) -> float:
        return math.inf if self.half_life is None else max(self.half_life / math.log(2), 4.0)

    def _check_params(self) -> None:
        super()._check_params()
        if self.half_life is not None and not self._is_auto:
            raise ValueError(
                'half_life needs learning_rate="auto": a constant rate already forgets.'
            )

    def _checked_rule(self, layout: Layout, seed: int) -> Rule:
        rule = self._rule(layout.n_features, seed)
        check_state(layout, rule.n_planes * layout.n_outputs)
        return rule

    def _new_learner(self, shape: tuple[int, int], planar: bool, seed: int) -> Learner:
        """An untrained learner of shape (outputs, features). It is given values alone."""
        layout = Layout(*shape, bool(self.average), planar)
        if self._is_auto:
            return Learner(self._automatic_step(layout, seed), self._loss())
        settings = (
            self._checked_rule(layout, seed),
            bool(self.fit_intercept),
            1 / shape[1] if self.learning_rate == "1/d" else float(self.learning_rate),
        )
        return Learner(partial(FixedRate, layout, *settings), self._loss())

    def _is_prepared(self) -> bool:
        """Whether no parameter has been set since the learner was made."""
        known = self.__dict__
        checked = known.get("_checked")
        return checked is not None and all(map(is_, checked.values(), map(known.get, checked)))

    def _prepare(self, shape: tuple[int, int], planar: bool, first: bool, seed: int) -> None:
        """Set up a learner for the present parameters, without altering the one before."""
        names = _parameter_names(type(self))  # type: ignore[arg-type]
        params: dict = {name: getattr(self, name, None) for name in names}
        if first:
            learner = self._new_learner(shape, planar, seed)
        else:
            old, seed = self._memory["params"], self._memory["seed"]
            changed = [name for name in self._structure if not _same(old[name], params[name])]
            if (old["learning_rate"] == "auto") != self._is_auto:
                changed.append("learning_rate")
            if changed:
                raise ValueError(
                    f"{' and '.join(changed)} changed since this model began training. Set it "
                    "back, or start afresh with fit and warm_start=False."
                )
            learner = self._new_learner(shape, planar, seed)
            learner.step.load(self._learner.step.save())
        self._learner: Learner = learner
        self._memory: dict = {"seed": seed, "params": params | {"random_state": None}}
        self._checked = params
        self.__dict__.pop("intercept_", None)

    def _raw_scores(self, X: Matrix) -> tuple[np.ndarray, bool]:
        return self._learner.scores(X)

    def _fitted_learner(self) -> Learner:
        if "_learner" not in self.__dict__:
            check_is_fitted(self)  # NotFittedError is an AttributeError, as hasattr needs
        return self._learner

    def _in_shape_of_y(self, values: np.ndarray) -> Any:
        return values

    @property
    def coef_(self) -> np.ndarray:
        """The weights, in the units of the data."""
        weights, gains, _ = self._fitted_learner().linear()
        coef = np.multiply(weights, gains[:, None], order="C")
        coef.flags.writeable = False  # it is a copy, so an edit would be lost in silence
        return self._in_shape_of_y(coef)

    @coef_.setter
    def coef_(self, values: ArrayLike) -> None:
        self._assign(values, getattr(self, "intercept_", 0))

    @property
    def intercept_(self) -> Any:
        """The intercept."""
        if "intercept_" in self.__dict__:
            return self.__dict__["intercept_"]
        return self._in_shape_of_y(self._fitted_learner().linear().intercepts.copy())

    @intercept_.setter
    def intercept_(self, values: ArrayLike) -> None:
        if "_learner" in self.__dict__:
            self._assign(self.coef_, values)
        else:  # a plain attribute, until there are weights
            self.__dict__["intercept_"] = values

    def _assign(self, coef: ArrayLike, intercept: ArrayLike) -> None:
        with self._all_or_nothing():
            self._check_params()
            first, given = "_learner" not in self.__dict__, np.atleast_2d(np.asarray(coef))
            shape = given.shape[-2:] if first else self._learner.step.layout[:2]
            intercepts = np.full(shape[0], intercept) if np.size(intercept) == 1 else intercept
            values = (
                check_shape("coef_", given, shape),
                check_shape("intercept_", intercepts, shape[:1]),
            )
            if first:
                self.n_features_in_ = shape[1]
                self._take_shape_of(coef)
            self._prepare(
                shape,
                True if first else self._learner.step.table.planar,
                first,
                draw_seed(self.random_state) if first else 0,
            )
            self._learner.assign(*values)

    def _take_shape_of(self, coef: ArrayLike) -> None:
        """Learn what can be known about y from weights that were assigned before any fit."""

    @property
    def progressive_loss_(self) -> float:
        """The mean predict-then-learn loss."""
        step = self._fitted_learner().step
        weight = float(step.tallies["seen_weight"][0])
        return float(step.heads["seen_loss"].mean()) / weight if weight else math.nan

    @property
    def n_iter_(self) -> int:
        """The epochs that the last call ran."""
        return int(self._fitted_learner().step.tallies["epoch"][0])

    @property
    def t_(self) -> int:
        """The steps taken so far."""
        return int(self._fitted_learner().step.tallies["steps"][0])

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_checked", None)
        if "_learner" in state:
            state["_learner"] = self._learner.step.save()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_learner" in state:
            saved, memory = state["_learner"], self._memory
            old = state["_format"] == 1
            shape = (
                len(saved["heads"] if old else saved["outputs"]["intercept"]),
                self.n_features_in_,
            )
            trained = object.__new__(type(self))  # the parameters may have been set since
            trained.__dict__ = self.__dict__ | memory["params"]
            self._learner = trained._new_learner(shape, False, memory["seed"])
            migration.load(self._learner.step, saved, state["_format"])


@cache
def _parameter_names(kind: type[OnlineModel]) -> list[str]:
    """A subclass may hide some of ours, or add its own."""
    return list(
        dict.fromkeys(
            [*(field.name for field in fields(kind)), *inspect.signature(kind).parameters]
        )
    )


def check_state(layout: Layout, n_planes: int) -> None:
    averages = 2 * layout.n_outputs * layout.average
    check_memory("The model's state", n_planes + averages, layout.n_features)


def _same(a: ArrayLike, b: ArrayLike) -> bool:
    return a is b or bool(np.array_equal(a, b))
