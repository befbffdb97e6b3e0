"""The cross-validated estimators beside their peers: error, time and size."""

import tracemalloc
from functools import partial

import numpy as np
import table_data
from batch_methods import classification_peers, in_process, raw, regression_peers
from report import geometric_mean, heading, row, seconds
from scipy import sparse
from sklearn.linear_model import LassoCV, RidgeCV, SGDRegressor
from sklearn.metrics import log_loss, mean_squared_error

from sklearn_spindly import SpindlyClassifierCV, SpindlyRegressor, SpindlyRegressorCV

FASTEST_LASSOS = ["glmnet", "adelie"]


def measure(method, splits, metric):
    """Mean held-out error, median seconds, and whether any fit warned."""
    if not method:
        return np.nan, np.nan, False
    results = method(splits)
    errors = [
        metric(split[3], each.predictions) for split, each in zip(splits, results, strict=True)
    ]
    median = np.median([each.seconds for each in results])
    return float(np.mean(errors)), float(median), any(each.warned for each in results)


def ours_on(estimator, splits, metric):
    raw(estimator)(splits[:1])  # compile
    return measure(raw(estimator), splits, metric)


def marked(ratio, warned):
    return f"{ratio:.3g}*" if warned else ratio


def compare(title, problems, estimator, peers_for, metric, n_splits):
    results = {}
    for name, make in problems.items():
        splits = [make(seed) for seed in range(n_splits)]
        peers = peers_for(*splits[0][:2])
        theirs = [measure(peer, splits, metric) for peer in peers.values()]
        results[name] = np.transpose([ours_on(estimator, splits, metric), *theirs])
    if not results:
        return
    errors, times, warned = np.moveaxis(list(results.values()), 1, 0)
    errors /= np.fmin.reduce(errors[:, 1:], axis=1, keepdims=True)
    heading(f"{title}: error over the best peer's", "Data", "Ours", *peers)
    for name, ratios, flags in zip(results, errors, warned, strict=True):
        row(name, *map(marked, ratios, flags))
    row("**Geometric mean**", *map(geometric_mean, errors.T))

    speeds, lassos = times[:, 1:] / times[:, :1], np.isin(list(peers), FASTEST_LASSOS)
    speeds = np.column_stack([np.fmin.reduce(speeds[:, lassos], axis=1), speeds])
    heading(f"{title}: speed over each peer", "Data", "Our ms", "Fastest lasso", *peers)
    for name, own, ratios in zip(results, times[:, 0], speeds, strict=True):
        row(name, 1e3 * own, *ratios)
    row("**Geometric mean**", "", *map(geometric_mean, speeds.T))


def regression(options):
    def peers_for(X, y):
        return regression_peers(options, X)

    problems = table_data.real(options.data, table_data.REGRESSION) | table_data.synthetic()
    compare("SpindlyRegressorCV", problems, SpindlyRegressorCV(), peers_for, mean_squared_error, 6)


def classification(options):
    def peers_for(X, y):
        return classification_peers(options, len(set(y)))

    problems = table_data.real(options.data, table_data.CLASSIFICATION)
    compare("SpindlyClassifierCV", problems, SpindlyClassifierCV(), peers_for, log_loss, 8)


def many_targets(options):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((20_000, 200))
    Y = X @ (rng.standard_normal((200, 100)) * (rng.random((200, 100)) < 0.1))
    Y += rng.standard_normal(Y.shape)
    grids = [(0.1, 1, 10), np.logspace(-3, 3, 20)]
    models = [SpindlyRegressorCV(), *(RidgeCV(grid, alpha_per_target=True) for grid in grids)]
    ours, *theirs = seconds(*[partial(model.fit, X, Y) for model in models], budget=3)
    title = "100 targets on 20,000 × 200: speed over RidgeCV with a penalty for each"
    heading(title, "Our seconds", "3 penalties", "20 penalties")
    row(ours, *np.array(theirs) / ours)


def tall(options):
    heading("Tall tables", "Data", "Our seconds", "Peer", "Our error over its", "Speed")
    for name, (make, classify) in table_data.tall().items():
        splits = [table_data.split(*make(), classify, 0)]
        if classify:
            estimator, metric, peer_name = SpindlyClassifierCV(), log_loss, "LogisticRegressionCV"
            peer = classification_peers(options, 2)["L2"]
        else:
            estimator, metric, peer_name = SpindlyRegressorCV(), mean_squared_error, "LassoCV"
            peer = partial(in_process, LassoCV())
        error, own, _ = ours_on(estimator, splits, metric)
        its_error, its_seconds, warned = measure(peer, splits, metric)
        row(name, own, peer_name, marked(error / its_error, warned), its_seconds / own)


def scale(options):
    columns = [f"{peer} {what}" for peer in FASTEST_LASSOS for what in ("error", "time")]
    heading("Large fits: peers over ours", "Data", "Our seconds", "Memory / X", *columns)
    for name, make in table_data.large().items():
        splits = [make()]
        X = splits[0][0]
        own = np.array(ours_on(SpindlyRegressorCV(), splits, mean_squared_error)[:2])
        tracemalloc.start()
        model = SpindlyRegressorCV().fit(*splits[0][:2])
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        del model
        size = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
        peers = [regression_peers(options, X)[peer] for peer in FASTEST_LASSOS]
        theirs = [measure(peer, splits, mean_squared_error)[:2] / own for peer in peers]
        row(name, own[1], (peak - kept) / size, *np.ravel(theirs))


def untuned(options):
    """The online regressor on raw tables, against SGD with a scaler and its best rate."""
    problems = table_data.real(options.data, table_data.REGRESSION)
    if problems:
        title = "SpindlyRegressor on raw tables: held-out error over the variance"
        heading(title, "Data", "Ours", "StandardScaler + SGDRegressor, tuned")
    for name, make in problems.items():
        splits = [make(seed) for seed in range(6)]
        variance = np.mean([split[3].var() for split in splits])
        rates = np.array([0.01, 0.1, 1]) / splits[0][0].shape[1]
        methods = [raw(SpindlyRegressor(random_state=0))]
        methods += [partial(in_process, SGDRegressor(eta0=rate, random_state=0)) for rate in rates]
        ours, *theirs = [
            measure(each, splits, mean_squared_error)[0] / variance for each in methods
        ]
        row(name, ours, min(theirs))
