"""What each guard and tuned constant of the search earns: the fits with it switched off."""

import importlib
import time
from functools import partial
from unittest import mock

import numpy as np
import outcome_data
import real_glms
import table_data
from report import geometric_mean, heading, row
from sklearn.metrics import f1_score, log_loss, mean_squared_error

from sklearn_spindly import SpindlyClassifierCV, SpindlyCoxCV, SpindlyRegressorCV

N_SPLITS = 6
# Module, name, and the value that switches it off.
SWITCHES = {
    "Scaling by the largest deviation": ("_data.scaling", "FARTHEST", np.inf),
    "Outsized rows": ("_data.outsized", "ORDINARY", np.inf),
    "A ceiling on a fold": ("_search.trace", "SWAY", 1e200),
    "The leap to the unpenalised fit": ("_search.trace", "TALL", np.inf),
    "Occam's factor": ("_solver.flow", "Flow.cancellation", lambda *_: 1.0),
    "The squared start": ("_search.search", "CLEARLY", 0.0),
    "Averaging over starts": ("_search.search", "TEMPERATURE", 1e-9),
    "Averaging over times": ("_search.search", "NEAR", 1e-9),
    "NEAR_NATS": ("_search.search", "NEAR_NATS", np.inf),
    "LEAST_SHARE": ("_search.search", "LEAST_SHARE", 0.0),
    "IMPROVED": ("_search.trace", "IMPROVED", 0.0),
    "SPENT": ("_search.trace", "SPENT", 0.0),
    "INTERPOLATING": ("_search.trace", "INTERPOLATING", 0.0),
    "MUCH_WORSE": ("_search.trace", "MUCH_WORSE", np.inf),
    "FINE_BELOW": ("_search.clock", "FINE_BELOW", 0.0),
    "SPARE": ("_search.clock", "SPARE", 0.0),
    "SOON": ("_search.clock", "SOON", 1e12),
    "LENGTH_TEMPERATURE": ("_search.short_list", "LENGTH_TEMPERATURE", 1e-9),
    "SEARCH_NEWTON": ("_search.trace", "SEARCH_NEWTON", 12),
    "LEFT_OUT_AFTER": ("_solver.flow", "LEFT_OUT_AFTER", np.inf),
    "NEGLIGIBLE": ("_solver.flow", "NEGLIGIBLE", 0.0),
    "Cox's ridge_advantage": ("_families.cox", "CoxFamily.ridge_advantage", 0.0),
    "Cox's first_progress": ("_families.cox", "CoxFamily.first_progress", 0.1),
    "Tweedie's first_progress": ("_families.tweedie", "TweedieFamily.first_progress", 0.1),
}


def mean_error(model, metric, make, n_splits=N_SPLITS):
    splits = map(make, range(n_splits))
    return np.mean([metric(model.fit(X, y), X_test, y_test) for X, y, X_test, y_test in splits])


def survival_split(make, seed):
    X, y, X_test, y_test = make(seed)
    y, y_test = (np.rec.fromarrays([t[:, 1] > 0, t[:, 0]], names="event,time") for t in (y, y_test))
    return X, y, X_test, y_test


def list_split(n, d, k, snr, seed):
    X, y, _, _, weights = table_data.planted(n, d, np.linspace(1, 2, k), snr, seed, n_test=0)
    return X, y, None, weights != 0


def table_error(loss, table):
    """Separable classes have a deviance of about 0, whose ratios mean nothing."""
    return np.median(real_glms.assess(real_glms.ours(loss), loss, table)[0]) + 1e-2 * (
        loss == "log_loss"
    )


def problems(folder):
    """Kind -> name -> a function that gives the error."""
    kinds = {
        "Wide": (SpindlyRegressorCV(), lambda m, X, y: mean_squared_error(y, m.predict(X))),
        "Classes": (SpindlyClassifierCV(), lambda m, X, y: log_loss(y, m.predict_proba(X))),
        "Survival": (SpindlyCoxCV(), lambda m, X, y: 1 - m.score(X, y)),
        "Lists": (
            SpindlyRegressorCV(selection="sparse"),
            lambda m, _, y: 2 - f1_score(y, m.coef_ != 0),
        ),
    }
    survival = outcome_data.real_survival(folder)
    makers = {
        "Wide": table_data.real(folder, table_data.REGRESSION[:-1]) | table_data.synthetic(),
        "Classes": table_data.real(folder, table_data.CLASSIFICATION),
        "Survival": {name: partial(survival_split, make) for name, make in survival.items()},
        "Lists": {
            str(each): partial(list_split, *each)
            for each in [(100, 1000, 5, 5), (100, 1000, 10, 10), (200, 300, 10, 1)]
        },
    }
    found = {
        kind: {name: partial(mean_error, *kinds[kind], make) for name, make in each.items()}
        for kind, each in makers.items()
        if each
    }
    tables = real_glms.tables().items()
    found["Tables"] = {
        t.name: partial(table_error, loss, t) for loss, each in tables for t in each[::2]
    }
    return found


def measure(kinds):
    start = time.process_time()
    errors = {kind: np.array([error() for error in each.values()]) for kind, each in kinds.items()}
    return errors, time.process_time() - start


def ablation(options):
    kinds = problems(options.data)
    (plain, seconds), names = (
        [measure(kinds) for _ in range(2)][1],
        [n for k in kinds.values() for n in k],
    )
    heading(
        "Error and time without it, over those with it",
        "Without",
        *kinds,
        "Hurts / helps",
        "Worst",
        "Time",
    )
    for title, (module, name, value) in SWITCHES.items():
        importlib.import_module(f"sklearn_spindly.{module}")
        with mock.patch(f"sklearn_spindly.{module}.{name}", value):
            errors, own = measure(kinds)
        ratios = [errors[kind] / plain[kind] for kind in kinds]
        every = np.concatenate(ratios)
        moved, worst = f"{np.sum(every > 1.03)} / {np.sum(every < 1 / 1.03)}", every.argmax()
        means = (f"{geometric_mean(each.clip(0.1, 10)):.3f}" for each in ratios)
        row(title, *means, moved, f"{names[worst]} ({every[worst]:.3g})", own / seconds)
