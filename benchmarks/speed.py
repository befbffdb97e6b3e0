"""How many times as fast as scikit-learn's SGD the online estimators are."""

import subprocess
import sys
import time
from functools import partial

import dask
import numpy as np
from distributed import Client, LocalCluster
from joblib import parallel_config
from report import heading, row, seconds
from scipy import sparse
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.model_selection import learning_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_spindly import EGURegressor, GDLinearNeuron, SpindlyClassifier, SpindlyRegressor
from sklearn_spindly.datasets import make_hadamard
from sklearn_spindly.evaluation import loss_curve

EPOCHS = 10


def sparse_rows(n, d, per_row, dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    columns = np.sort(rng.integers(d, size=(n, per_row), dtype=np.int32)).ravel()
    values = rng.standard_normal(n * per_row).astype(dtype)
    X = sparse.csr_array((values, columns, np.arange(n + 1, dtype=np.int32) * per_row), (n, d))
    X.sum_duplicates()
    return X


def fit(options):
    names = ["GDLinearNeuron", "SpindlyRegressor", "EGURegressor", 'SpindlyRegressor, "auto"']
    heading(
        f"fit, {EPOCHS} shuffled epochs: speed over SGDRegressor", "Data", "dtype", "SGD ms", *names
    )
    rng = np.random.default_rng(0)
    for shape in [(100, 20), (2000, 100), (1000, 1024), (200, 10_000), (20_000, 2000), None]:
        for dtype in (np.float64, np.float32):
            X = rng.standard_normal(shape, dtype) if shape else sparse_rows(10**5, 10**6, 50, dtype)
            y = (X @ (np.arange(X.shape[1]) % 97 == 0) + rng.standard_normal(X.shape[0])).astype(
                dtype
            )
            rate, shared = (
                0.1 / (shape[1] if shape else 50),
                {"max_iter": EPOCHS, "tol": None, "random_state": 0},
            )
            models = [SGDRegressor(learning_rate="constant", eta0=rate, penalty=None, **shared)]
            models += [
                kind(learning_rate=rate, **shared)
                for kind in (GDLinearNeuron, SpindlyRegressor, EGURegressor)
            ]
            models += [SpindlyRegressor(**shared)]
            peer, *ours = seconds(
                *[lambda m=m, X=X, y=y: m.fit(X, y).coef_ for m in models], budget=1
            )
            name = f"{X.shape[0]:,} × {X.shape[1]:,}" + ("" if shape else ", CSR, 50 a row")
            row(name, dtype.__name__, 1e3 * peer, *peer / np.array(ours))


def batches(options):
    columns = [
        f"{method} {what}" for method in ("partial_fit", "predict") for what in ("µs", "speed")
    ]
    heading(
        "Streams: our time, and speed over SGDRegressor or SGDClassifier",
        "Estimator",
        "Batch",
        *columns,
    )
    rng = np.random.default_rng(0)
    pools = {
        "1 dense row of 100": np.split(rng.standard_normal((200, 100)), 200),
        **{
            f"1 sparse row of 2^{bits}": [sparse_rows(1, 2**bits, 50, seed=i) for i in range(200)]
            for bits in (14, 24)
        },
        **{
            f"1,000 sparse rows of 2^{bits}": [
                sparse_rows(1000, 2**bits, 50, seed=i) for i in range(20)
            ]
            for bits in (14, 18, 20)
        },
    }
    for kind, peer, first in [
        (SpindlyRegressor, SGDRegressor, {}),
        (SpindlyClassifier, lambda: SGDClassifier("log_loss"), {"classes": [0, 1]}),
    ]:
        for name, pool in pools.items():
            labelled = [
                (X, rng.integers(2, size=X.shape[0]).astype(int if first else float)) for X in pool
            ]
            models = [each().partial_fit(*labelled[0], **first) for each in (kind, peer)]
            if pool[0].shape[1] > 2**20:  # SGD takes milliseconds a row here
                labelled = labelled[:50]
            learn = seconds(
                *[lambda m=m, b=labelled: [m.partial_fit(X, y) for X, y in b] for m in models]
            )
            predict = seconds(
                *[lambda m=m, b=labelled: [m.predict(X) for X, _ in b] for m in models]
            )
            row(
                kind.__name__,
                name,
                *[v for a, b in (learn, predict) for v in (1e6 * a / len(labelled), b / a)],
            )


def start_up(options):
    def process(module, name):
        code = f"from {module} import {name}; {name}().fit([[0, 1], [1, 0], [2, 2]], [0, 1, 2])"
        return lambda: subprocess.run([sys.executable, "-W", "ignore", "-c", code], check=True)

    heading("Import and first fit, in a second process", "Ours, s", "SGDRegressor, s", "Ratio")
    commands = (
        process("sklearn_spindly", "SpindlyRegressor"),
        process("sklearn.linear_model", "SGDRegressor"),
    )
    ours, peer = seconds(*commands, budget=6)
    row(ours, peer, ours / peer)


def evaluator(options):
    d, sizes = 256, np.arange(16, 257, 16)
    X, Y = make_hadamard(d, random_state=0)
    one_pass = {"fit_intercept": False, "max_iter": 1, "tol": None, "shuffle": False}
    sgd, every = (
        SGDRegressor(learning_rate="constant", eta0=1 / d, penalty=None, **one_pass),
        np.arange(d),
    )

    def ours():
        neuron = GDLinearNeuron(learning_rate=1 / d, **one_pass)
        return loss_curve(
            neuron, "hadamard", n_features=d, train_sizes=sizes, n_draws=1, random_state=0
        ).mean

    def loop():
        settings = {
            "train_sizes": sizes,
            "cv": [(every, every)],
            "scoring": "neg_mean_squared_error",
        }
        return -np.mean([learning_curve(sgd, X, y, **settings)[2][:, 0] for y in Y.T], axis=0)

    np.testing.assert_allclose(ours(), loop(), atol=1e-9)
    heading("The evaluator", "Job", "Seconds", "Against", "Speed")
    fast, slow = seconds(ours, loop)
    row(
        "All 256 Hadamard targets, 16 sizes",
        fast,
        "learning_curve with SGDRegressor, target by target",
        slow / fast,
    )

    def sweep(n_jobs, n_draws):
        start, model = time.perf_counter(), SpindlyRegressor(fit_intercept=False)
        loss_curve(
            model, "sign_flipped", n_features=512, n_draws=n_draws, random_state=0, n_jobs=n_jobs
        )
        return time.perf_counter() - start

    sweep(1, 1)
    n_draws = round(60 * 10 / sweep(1, 10))
    serial = sweep(1, n_draws)
    parallel = sweep(2, n_draws)
    row(f"A sweep of {n_draws} draws, n_jobs=2", parallel, "one job", serial / parallel)
    with (
        dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}),
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster),
        parallel_config(backend="dask"),
    ):
        sweep(None, 8)  # so that the workers have imported the package
        on_dask = sweep(None, n_draws)
    row("The same on two Dask workers", on_dask, "one job", serial / on_dask)


def default_fit(options):
    heading("Default fit: speed over StandardScaler and SGD", "Data", "Regressor", "Classifier")
    rng = np.random.default_rng(0)
    for shape in [
        (200, 10),
        (2000, 100),
        (100_000, 20),
        (20_000, 256),
        (500, 2000),
        (10_000, 1000),
    ]:
        X = rng.standard_normal(shape)
        y, speeds = X[:, :5].sum(axis=1) + rng.standard_normal(len(X)), []
        for ours, peer, target in [
            (SpindlyRegressor(random_state=0), SGDRegressor(random_state=0), y),
            (SpindlyClassifier(random_state=0), SGDClassifier("log_loss", random_state=0), y > 0),
        ]:
            models = ours, make_pipeline(StandardScaler(), peer)
            times = seconds(*[partial(model.fit, X, target) for model in models])
            speeds.append(times[1] / times[0])
        row(f"{shape[0]:,} × {shape[1]:,}", *speeds)
