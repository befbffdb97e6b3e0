"""SpindlySelector: the share of false discoveries, power and time, beside two other selectors."""

import contextlib
import time
import warnings
from functools import partial

import numpy as np
import outcome_data
import selection_data
import table_data
from knockpy import knockoff_stats, knockoffs, smatrix
from outcomes import as_survival
from report import heading, row, seconds
from scipy import linalg
from sklearn.linear_model import lars_path

from sklearn_spindly import SpindlyClassifierCV, SpindlyCoxCV, SpindlyRegressorCV, SpindlySelector

FDR, N_DRAWS = 0.1, 100
ESTIMATORS = {
    "regression": SpindlyRegressorCV(),
    "classes": SpindlyClassifierCV(),
    "survival": SpindlyCoxCV(),
}


def ours(kind, X, y):
    y = as_survival(y)["y"] if kind == "survival" else y
    return SpindlySelector(ESTIMATORS[kind], FDR).fit(X, y)


def as_number(y):
    """The peers have no Cox model, so they get martingale residuals."""
    if y.ndim == 2:
        at_risk = y[:, :1] <= y[:, 0]
        y = y[:, 1] - (y[:, 1] / at_risk.sum(axis=1)) @ at_risk
    return (y - y.mean()) / y.std()


def knockoff_lists(sampler, X, y):
    """With the +1 that the guarantee needs, and without it."""
    sampler.X = X
    evidence = knockoff_stats.LassoStatistic().fit(
        X, sampler.sample_knockoffs(), y, y_dist="gaussian", max_iter=300
    )
    thresholds = [knockoff_stats.data_dependent_threshhold(evidence, FDR, plus) for plus in (1, 0)]
    return [np.flatnonzero(evidence >= threshold) for threshold in thresholds]


def stability_lists(n_true, X, y):
    """100 half-samples, with Meinshausen and Bühlmann's bound set to the false count allowed."""
    rng, votes = np.random.default_rng(0), np.zeros(X.shape[1])
    length = int(np.sqrt((2 * 0.6 - 1) * X.shape[1] * max(FDR * n_true, 1)))
    for _ in range(100):
        half = rng.permutation(len(y))[: len(y) // 2]
        votes[lars_path(X[half], y[half] - y[half].mean(), method="lasso", max_iter=length)[1]] += 1
    return [np.flatnonzero(votes >= 60)]


def false_share_and_power(found, true):
    hits = np.isin(found, true).sum()
    return (len(found) - hits) / max(len(found), 1), hits / len(true)


def planted(options):
    methods = ["Ours", "Knockoffs", "Knockoffs without +1", "Stability"]
    title = f"Gaussian columns: false share / power at a rate of {FDR}, over {N_DRAWS} draws"
    heading(
        title,
        "Outcome",
        "Size",
        "Planted",
        "SNR",
        "Correlation",
        *methods,
        "Our ms",
        "Speed: knockoffs",
        "Speed: stability",
    )
    for kind, n, d, k, snr, correlation in selection_data.SETTINGS:
        covariance = linalg.toeplitz(correlation ** np.arange(d))  # given to them, off the clock
        with contextlib.redirect_stdout(None):
            spread = smatrix.compute_smatrix(covariance, method="mvr")
        sampler = knockoffs.GaussianSampler(np.zeros((n, d)), np.zeros(d), covariance, S=spread)
        runs = [
            lambda X, y, kind=kind: [ours(kind, X, y).selected_features_],
            lambda X, y, sampler=sampler: knockoff_lists(sampler, X, as_number(y)),
            lambda X, y, k=k: stability_lists(k, X, as_number(y)),
        ]
        scores, times = [], []
        for seed in range(N_DRAWS):
            X, y, true = selection_data.gaussian(kind, n, d, k, snr, correlation, seed)
            np.random.seed(seed)  # noqa: NPY002, for knockpy
            for run in runs:
                with warnings.catch_warnings(action="ignore"):  # knockpy's lasso stops early
                    start, lists = time.perf_counter(), run(X, y)
                times.append(time.perf_counter() - start)
                scores += [false_share_and_power(found, true) for found in lists]
        means = np.reshape(scores, (N_DRAWS, -1, 2)).mean(axis=0)
        own, *theirs = np.median(np.reshape(times, (N_DRAWS, -1)), axis=0)
        cells = [f"{false:.3f} / {power:.2f}" for false, power in means]
        row(kind, f"{n} × {d:,}", k, snr, correlation, *cells, 1e3 * own, *theirs / own)


def _real_sets(folder):
    for name in table_data.REGRESSION + table_data.CLASSIFICATION if folder else []:
        kind = "classes" if name in table_data.CLASSIFICATION else "regression"
        yield name, kind, *table_data.load(folder, name)
    for name, make in outcome_data.real_survival(folder).items():
        yield name, "survival", *make.args[:2]


def _planted_in(X):
    """A discovery is true if it or one of its substitutes was planted."""
    scores = []
    for seed in range(N_DRAWS):
        _, y, true = selection_data.in_real(X, 5, 5, seed)
        table = ours("regression", X, y).results_
        rows = zip(table["feature"], table["substitutes"], table["selected"], strict=True)
        hits = [{feature, *others} & set(true) for feature, others, chosen in rows if chosen]
        scores.append([hits.count(set()) / max(len(hits), 1), len(set().union(*hits)) / len(true)])
    return np.mean(scores, axis=0)


def real(options):
    columns = "Selected", "Overlap of seeds", "Time over a CV fit", "Shuffled: any selected"
    title = f"Real columns, at a rate of {FDR} over {N_DRAWS} draws"
    heading(title, "Data", *columns, "5 planted: false share", "Power")
    for name, kind, X, y in _real_sets(options.data):
        target = as_survival(y)["y"] if kind == "survival" else y
        selectors = [SpindlySelector(ESTIMATORS[kind], FDR, random_state=s) for s in range(5)]
        first, *others = [set(each.fit(X, target).selected_features_) for each in selectors]
        overlaps = [len(first & each) / len(first | each) for each in others if first | each]
        own, fit = seconds(*(partial(m.fit, X, target) for m in (selectors[0], ESTIMATORS[kind])))
        shuffled = (np.random.default_rng(seed).permutation(y) for seed in range(N_DRAWS))
        alarms = np.mean([ours(kind, X, each).support_.any() for each in shuffled])
        recovered = _planted_in(X) if isinstance(X, np.ndarray) else [np.nan] * 2
        row(name, len(first), np.mean(overlaps or np.nan), own / fit, alarms, *recovered)
