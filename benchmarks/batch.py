"""The cross-validated estimators beside their peers: error, time, size and feature recovery."""

import tracemalloc
from functools import partial

import numpy as np
import table_data
from batch_methods import classification_peers, in_process, raw, regression_peers
from report import geometric_mean, heading, row
from scipy import sparse
from sklearn.linear_model import LassoCV, SGDRegressor
from sklearn.metrics import f1_score, log_loss, mean_squared_error

from sklearn_spindly import SpindlyClassifierCV, SpindlyRegressor, SpindlyRegressorCV


def measure(method, splits, metric):
    """Mean held-out error and median seconds."""
    results = method(splits)
    errors = [metric(split[3], result[0]) for split, result in zip(splits, results, strict=True)]
    return float(np.mean(errors)), float(np.median([result[1] for result in results]))


def compare(title, problems, estimator, peers_for, metric, n_splits):
    ours, rows = raw(estimator), []
    for name, make in problems.items():
        splits = [make(seed) for seed in range(n_splits)]
        peers = peers_for(splits[0])
        if not rows:
            columns = [f"{peer} error" for peer in peers] + [f"{peer} time" for peer in peers]
            heading(title, "Data", "Our ms", "Our error", *columns)
        ours(splits[:1])  # compile
        error, time = measure(ours, splits, metric)
        theirs = [measure(p, splits, metric) if p else (np.nan, np.nan) for p in peers.values()]
        errors, times = np.transpose(theirs)
        best = np.nanmin(errors)
        rows.append([error / best, *errors / best, *times / time])
        row(name, 1e3 * time, *rows[-1])
    if rows:
        row("**Geometric mean**", "", *map(geometric_mean, np.transpose(rows)))


def regression(options):
    def peers_for(split):
        peers = regression_peers(options.peer_python)
        if sparse.issparse(split[0]):  # these two take many minutes a split
            peers |= dict.fromkeys(peers.keys() & {"abess", "ElasticNetCV"})
        return peers

    problems = table_data.real(options.data, table_data.REGRESSION) | table_data.synthetic()
    title = "SpindlyRegressorCV: error over the best peer's, time over ours"
    compare(title, problems, SpindlyRegressorCV(), peers_for, mean_squared_error, 6)


def classification(options):
    def peers_for(split):
        return classification_peers(len(set(split[1])))

    problems = table_data.real(options.data, table_data.CLASSIFICATION)
    title = "SpindlyClassifierCV: log loss over the best peer's, time over ours"
    compare(title, problems, SpindlyClassifierCV(), peers_for, log_loss, 8)


def recovery(options):
    heading(
        "Planted features: mean F1 over 10 draws",
        "Rows × columns",
        "Planted",
        "SNR",
        "Ours",
        "LassoCV",
    )
    for n, d, k, snr in [
        (100, 1000, 5, 5),
        (100, 5000, 5, 10),
        (150, 2000, 8, 5),
        (200, 5000, 10, 5),
        (100, 1000, 10, 10),
    ]:
        scores = []
        for seed in range(10):
            X, y, _, _, weights = table_data.planted(
                n, d, np.linspace(1, 2, k), snr, seed, n_test=0
            )
            models = SpindlyRegressorCV(selection="sparse"), LassoCV(cv=5, max_iter=5000)
            scores.append([f1_score(weights != 0, m.fit(X, y).coef_ != 0) for m in models])
        row(f"{n} × {d:,}", k, snr, *np.mean(scores, axis=0))


def scale(options):
    peers = regression_peers(options.peer_python)
    peers = {name: peers[name] for name in ("LassoCV", "adelie") if name in peers}
    columns = [f"{peer} {what}" for peer in peers for what in ("error", "time")]
    heading("Large fits: peers over ours", "Data", "Our seconds", "Memory / X", *columns)
    ours = raw(SpindlyRegressorCV())
    for name, make in table_data.large().items():
        splits = [make()]
        X = splits[0][0]
        tracemalloc.start()
        path = SpindlyRegressorCV().fit(*splits[0][:2]).coef_path_
        peak = tracemalloc.get_traced_memory()[1] - path.nbytes
        tracemalloc.stop()
        size = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
        own = np.array(measure(ours, splits, mean_squared_error))
        theirs = [measure(peer, splits, mean_squared_error) / own for peer in peers.values()]
        row(name, own[1], peak / size, *np.ravel(theirs))


def untuned(options):
    """The online regressor on raw tables, against SGD with the scaler that it needs."""
    problems = table_data.real(options.data, table_data.REGRESSION)
    if problems:
        heading(
            "SpindlyRegressor on raw tables: held-out error over the variance",
            "Data",
            "Ours",
            "StandardScaler + SGDRegressor",
        )
    for name, make in problems.items():
        splits = [make(seed) for seed in range(12)]
        variance = np.mean([split[3].var() for split in splits])
        methods = (
            raw(SpindlyRegressor(random_state=0)),
            partial(in_process, SGDRegressor(random_state=0)),
        )
        row(name, *[measure(each, splits, mean_squared_error)[0] / variance for each in methods])
