"""Data in chunks, on clusters of this machine: time beside one pass, dask-ml and memory."""

import contextlib
import tempfile
import threading
import timeit
import warnings
from functools import partial

import dask.array as da
import dask.dataframe as dd
import numpy as np
import psutil
import table_data
from dask_ml.linear_model import LogisticRegression
from distributed import Client, LocalCluster
from report import heading, row, seconds
from sklearn.metrics import log_loss

from sklearn_spindly import SpindlyClassifierCV, SpindlyRegressorCV

N_COLUMNS, CHUNK_ROWS = 250, 20_000  # 40 MB


@contextlib.contextmanager
def cluster(n_workers, memory="1GB"):
    local = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": memory}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=n_workers, threads_per_worker=1, **local) as workers,
        Client(workers),
    ):
        X = da.random.default_rng(0).standard_normal((400_000, 25), chunks=(50_000, -1))
        for model, y in [
            (SpindlyRegressorCV(), X[:, 0]),
            (SpindlyClassifierCV(), X[:, 0] > X[::-1, 1]),
        ]:
            model.fit(X, y)  # each worker loads its kernels
        yield


def timed(function):
    """The best of three times, and the peak megabytes of this process and of its largest child."""
    own, peaks, done = psutil.Process(), np.zeros(2), threading.Event()
    children = own.children(recursive=True)

    def watch():
        while not done.wait(0.1):
            sizes = own.memory_info().rss, max(each.memory_info().rss for each in children)
            np.maximum(peaks, sizes, out=peaks)

    threading.Thread(target=watch).start()
    try:
        return min(timeit.repeat(function, number=1, repeat=3)), *peaks / 1e6
    finally:
        done.set()


def gram(X):
    """One pass that only reads the data and forms X'X."""
    X = X.to_dask_array() if hasattr(X, "columns") else X
    shape = {"chunks": (1, N_COLUMNS, N_COLUMNS), "new_axis": 2, "dtype": float}
    return X.map_blocks(lambda block: (block.T @ block)[None], **shape).sum(axis=0).compute()


def tall(options):
    rng, weights = (
        np.random.default_rng(0),
        np.r_[np.linspace(-0.5, 0.5, 30), np.zeros(N_COLUMNS - 30)],
    )
    X = da.random.default_rng(0).standard_normal((4_000_000, N_COLUMNS), chunks=(CHUNK_ROWS, -1))
    with tempfile.TemporaryDirectory() as folder:
        X.to_zarr(f"{folder}/zarr", compressors=None)
        X = da.from_zarr(f"{folder}/zarr")
        scores, names = (X @ weights).compute(), [f"x{j}" for j in range(N_COLUMNS)]
        y, labels = (
            scores + rng.standard_normal(len(scores)),
            scores > rng.logistic(size=len(scores)),
        )
        dd.from_dask_array(X[:400_000], names).to_parquet(f"{folder}/parquet", use_dictionary=False)
        sources = {
            "Zarr, 0.8 GB": X[:400_000],
            "Parquet, 0.8 GB": dd.read_parquet(f"{folder}/parquet"),
            "Zarr, 8 GB": X,
        }
        columns = "Workers", "Our seconds", "Over one pass for X'X", "Client MB", "Worker MB"
        heading(f"Least squares on {N_COLUMNS} columns, 1 GB a worker", "Source", *columns)
        for n_workers, used in [(2, list(sources)), (1, ["Zarr, 8 GB"])]:
            with cluster(n_workers):
                for name in used:
                    source = sources[name]
                    one_pass, *_ = timed(partial(gram, source))
                    own, *peaks = timed(partial(SpindlyRegressorCV().fit, source, y[: len(source)]))
                    row(name, n_workers, own, own / one_pass, *peaks)
        _logistic(X, labels)


def _logistic(X, labels):
    heading(
        "Logistic regression on 0.8 GB of Zarr, two workers",
        "Method",
        "Seconds",
        "Held-out log loss",
    )
    train, test = slice(400_000), slice(400_000, 600_000)
    models = {"Ours": SpindlyClassifierCV()}
    models |= {f"dask-ml, {name}": LogisticRegression(solver=name) for name in ("lbfgs", "newton")}
    y, held_out = da.from_array(labels[train], CHUNK_ROWS), X[test].compute()
    with cluster(2):
        for name, model in models.items():
            with warnings.catch_warnings(record=True) as caught:
                elapsed, *_ = timed(partial(model.fit, X[train], y))
            scores = held_out @ np.ravel(model.coef_) + model.intercept_
            loss = log_loss(labels[test], 1 / (1 + np.exp(-scores)))
            row(name + "*" * bool(caught), elapsed, f"{loss:.5f}")


def wide(options):
    heading(
        "Wide regression in 8 chunks: time over the fit in memory",
        "Size",
        "Seconds in memory",
        "Local threads",
        "Two workers",
    )
    for n, d in [(2000, 10_000), (2000, 40_000)]:
        X, y, *_ = table_data.planted(n, d, np.linspace(1, 2, 50), 5, 0, n_test=0)
        fit, chunked = SpindlyRegressorCV().fit, da.from_array(X, (n // 8, -1))
        whole, local = seconds(partial(fit, X, y), partial(fit, chunked, y))
        with (
            cluster(2, "4GB"),
            warnings.catch_warnings(action="ignore"),
        ):  # of the graph that holds X
            [spread] = seconds(partial(fit, chunked.persist(), y))
        row(f"{n:,} × {d:,}", whole, local / whole, spread / whole)
