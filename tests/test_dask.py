"""The evaluator and cross-validation on a real cluster of worker processes."""

import os
from contextlib import suppress

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from estimators import snapshot
from joblib import parallel_config
from pandas.testing import assert_frame_equal
from sklearn.tree import ExtraTreeRegressor

from sklearn_spindly import SpindlyClassifierCV, SpindlyRegressor, SpindlyRegressorCV
from sklearn_spindly.datasets import make_gaussian
from sklearn_spindly.evaluation import loss_curve

ESTIMATORS = {"spindly": SpindlyRegressor(tol=None, max_iter=5), "tree": ExtraTreeRegressor()}
OPTIONS = {"train_sizes": [0, 4, 12], "n_draws": 64, "random_state": 0}


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("verbose", [False, True])
def test_dask_gives_the_serial_result_in_batches(client, verbose):
    serial = loss_curve(ESTIMATORS, "gaussian", n_features=16, **OPTIONS)
    before = client.cluster.scheduler.n_tasks
    with parallel_config(backend="dask"):
        spread = loss_curve(ESTIMATORS, "gaussian", n_features=16, verbose=verbose, **OPTIONS)
    assert_frame_equal(spread.to_frame(), serial.to_frame(), check_exact=True)
    assert 1 < client.cluster.scheduler.n_tasks - before < OPTIONS["n_draws"]


@pytest.mark.parametrize("shape", [(60, 2000), (3000, 40)], ids=["wide", "tall"])
def test_cross_validation_on_dask_gives_the_serial_model(client, shape):
    X = np.random.default_rng(0).standard_normal(shape)
    y, before = X[:, 0] + X[::-1, 1], client.cluster.scheduler.n_tasks
    with parallel_config(backend="dask"):
        spread = SpindlyRegressorCV().fit(X, y)
    assert client.cluster.scheduler.n_tasks > before
    assert snapshot(spread) == snapshot(SpindlyRegressorCV().fit(X, y))


def test_losing_a_worker_loses_nothing(client, tmp_path):
    workers, marker = set(client.run(os.getpid).values()), tmp_path / "died"

    def problem(rng):
        # Exactly one of the cluster's own workers dies, in the middle of a task.
        if os.getpid() in workers:
            with suppress(FileExistsError):
                marker.touch(exist_ok=False)
                os._exit(1)
        return make_gaussian(16, random_state=rng)

    serial = loss_curve(ESTIMATORS, problem, **OPTIONS)
    with parallel_config(backend="dask"):
        spread = loss_curve(ESTIMATORS, problem, **OPTIONS)
    assert marker.exists()
    assert_frame_equal(spread.to_frame(), serial.to_frame(), check_exact=True)


def test_a_worker_killed_in_a_chunked_fit_changes_nothing(client, tmp_path):
    def block(seed):
        if seed == 3:
            (tmp_path / str(n_reads := len(list(tmp_path.iterdir())))).touch()
            if n_reads == 1:
                os._exit(1)
        return np.random.default_rng(seed).standard_normal((40_000, 40))

    X = np.vstack([np.random.default_rng(seed).standard_normal((40_000, 40)) for seed in range(6)])
    y = X[:, 0] > np.random.default_rng(9).logistic(size=len(X))
    parts = [da.from_delayed(dask.delayed(block)(seed), (40_000, 40), float) for seed in range(6)]
    model = SpindlyClassifierCV().fit(da.concatenate(parts), y)
    assert len(list(tmp_path.iterdir())) > 3
    np.testing.assert_allclose(model.coef_, SpindlyClassifierCV().fit(X, y).coef_, atol=1e-7)
