"""The selector's false share over losses and options, crossed, and its lists on subsamples."""

import itertools

import numpy as np
import table_data
from joblib import Parallel, delayed
from outcome_data import survival_times
from report import heading, row
from scipy import signal

from sklearn_spindly import SpindlyClassifierCV, SpindlyCoxCV, SpindlyRegressorCV, SpindlySelector

RATES, N_DRAWS, N_PLANTED = (0.05, 0.1), 100, 5
LOSSES = "squared_error", "poisson", "classes", "cox"
OPTIONS = [
    (),
    ("groups", "covariates"),
    ("offset", "weights"),
    ("groups", "covariates", "offset", "weights"),
]


def rows_of(selector, rate):
    """Each discovery's features: a cluster's members, or one alone."""
    table = selector.results_
    rows = zip(table["feature"], table["substitutes"], table["cluster"], table["fdr"], strict=True)
    return [
        {own, *others[: None if cluster else 0]}
        for own, others, cluster, fdr in rows
        if fdr <= rate
    ]


def draw(X, loss, options, seed):
    """The false shares and the powers at each rate. Cox's covariates come with strata."""
    rng = np.random.default_rng(seed)
    X = signal.lfilter([0.75**0.5], [1, -0.5], rng.normal(size=(200, 400))) if X is None else X
    (n, d), params, rows = X.shape, {}, {}
    true = rng.choice(np.arange(4, d), N_PLANTED, replace=False)
    columns = (X - X.mean(axis=0)) / X.std(axis=0)
    scores = columns[:, true] @ rng.choice([-1, 1], N_PLANTED)
    scores *= {"poisson": 0.8, "classes": 3, "cox": 1.5}.get(loss, 2) / scores.std()
    if "groups" in options:
        params["feature_groups"], true = np.arange(d) // 2, true // 2
    if "covariates" in options:
        params["always_include"], scores = [0, 1], scores + columns[:, 0].clip(-3, 3) / 2
        if loss == "cox":
            rows["strata"] = np.argsort(np.argsort(X[:, 2])) * 8 // n
            scores += rows["strata"] / 3
    if "offset" in options:
        rows["offset"] = 0.7 * columns[:, 3].clip(-3, 3)
    if "weights" in options:
        rows["sample_weight"] = rng.lognormal(0, 0.5, n)
    scores, noise = (
        scores + rows.get("offset", 0),
        np.exp(columns[:, 3].clip(-2, 2) / 2 * bool(options)),
    )
    if loss == "cox":
        time, event = survival_times(scores, rng).T
        model, y = SpindlyCoxCV(**params), np.rec.fromarrays([event, time], names="event,time")
    elif loss == "classes":
        model, y = SpindlyClassifierCV(**params), scores > rng.logistic(size=n)
    else:
        model = SpindlyRegressorCV(loss=loss, **params)
        y = (
            rng.poisson(np.exp(1 + scores))
            if loss == "poisson"
            else scores + noise * rng.normal(size=n)
        )
    results = []
    for rate in RATES:
        hits = [
            each & set(true)
            for each in rows_of(SpindlySelector(model, rate).fit(X, y, **rows), rate)
        ]
        results += [hits.count(set()) / max(len(hits), 1), len(set().union(*hits)) / len(set(true))]
    return results


def crossed(options):
    matrices = {"Gaussian": None}
    for name in ["colon", "riboflavin", "eyedata"] if options.data else []:
        matrices[name] = table_data.load(options.data, name)[0][:, :1000]
    title = (
        f"The worst of {len(LOSSES)} losses by {len(OPTIONS)} sets of options, in {N_DRAWS} draws"
    )
    columns = [f"{what} at {rate}" for rate in RATES for what in ("False share", "Mean power")]
    heading(title, "Columns", *columns, "Cells over the rate by two standard errors")
    for name, X in matrices.items():
        cells = list(itertools.product(LOSSES, OPTIONS))
        tasks = (delayed(draw)(X, *cell, seed) for cell in cells for seed in range(N_DRAWS))
        results = np.reshape(Parallel(-1)(tasks), (len(cells), N_DRAWS, -1))
        means, errors = results.mean(axis=1), results.std(axis=1) / np.sqrt(N_DRAWS - 1)
        over = ((means - 2 * errors)[:, ::2] > RATES).any(axis=1)
        summary = np.ravel([means[:, ::2].max(axis=0), means[:, 1::2].mean(axis=0)], "F")
        row(name, *summary, "; ".join(str(cells[i]) for i in np.flatnonzero(over)) or "None")


def subsamples(options):
    heading(
        "Lists at a rate of 0.1 on 30 subsamples of 90%",
        "Data",
        "Empty",
        "Rows that meet",
        "Shuffled: not empty",
    )
    for name in ["colon", "riboflavin", "golub"] if options.data else []:
        (X, y), rng = table_data.load(options.data, name), np.random.default_rng(0)
        selector = SpindlySelector(SpindlyClassifierCV() if name != "riboflavin" else None)
        parts = [rng.permutation(len(y))[: int(0.9 * len(y))] for _ in range(30)]
        lists = [rows_of(selector.fit(X[rows], y[rows]), 0.1) for rows in parts]
        pairs = [(a, set().union(*b)) for a, b in itertools.permutations(lists, 2) if a]
        meeting = np.mean([np.mean([bool(each & other) for each in a]) for a, other in pairs])
        alarms = np.mean([selector.fit(X, rng.permutation(y)).support_.any() for _ in range(100)])
        row(name, lists.count([]) / 30, meeting, alarms)
