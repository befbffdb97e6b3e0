"""Failures, batches, pickles and threads leave the model as it should be."""

import gc
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from estimators import (
    ALL,
    CROSS_VALIDATED,
    ONLINE,
    ONLINE_REGRESSORS,
    WEIGHTS,
    assert_same_model,
    data,
    feed,
    make,
    over,
    snapshot,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from test_input_containers import peak_bytes

from sklearn_spindly import SpindlyRegressor, TwoLayerLinearGD
from sklearn_spindly._jit import memory
from sklearn_spindly._online import loop


@over(ALL)
def test_a_failed_fit_changes_nothing(kind):
    X, y = data(kind)
    broken = pd.DataFrame(X[:, :3], columns=list("xyz"))
    broken.iloc[-1, 0] = np.nan
    model = make(kind)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(broken, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    before = snapshot(model.fit(pd.DataFrame(X, columns=list("abcd")), y))
    with pytest.raises(ValueError, match="NaN"):
        model.fit(broken, y)
    assert snapshot(model) == before


@over(ONLINE)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_an_interrupt_just_after_the_kernel_changes_nothing(kind, form, method, monkeypatch):
    X, y = data(kind)
    X[1:, 0] *= X[1:, 0] > 1
    model = feed(make(kind, warm_start=True, average=True), form(X), y)
    before, train = snapshot(model), loop.train.trusting

    def interrupted(*args):
        train(*args)
        raise KeyboardInterrupt

    monkeypatch.setattr(loop.train, "trusting", interrupted)
    with pytest.raises(KeyboardInterrupt):
        getattr(model, method)(form(X[X[:, 0] == 0]), y[X[:, 0] == 0])
    assert snapshot(model) == before


@over(ONLINE)
def test_a_sparse_batch_allocates_nothing_as_wide_as_the_model(kind):
    X = sparse.random_array((30, 2**17), density=1e-4, format="csr", rng=0)
    y, row = np.arange(30) % 2, X[[3]]
    model = feed(make(kind), X, y)
    assert peak_bytes(lambda: model.partial_fit(row, y[:1]).predict(row)) < 2**15


@over(ONLINE)
@pytest.mark.parametrize("n_batches", [2, 20, 200])
def test_batches_of_mixed_types_give_the_same_model(kind, n_batches):
    X, y = data(kind, noise=0.5)
    X = X.astype(np.float32).astype(float)
    model, forms = make(kind), [np.float32, sparse.csr_array, np.float64]
    for i, rows in enumerate(np.split(np.arange(200), n_batches)):
        feed(model, X[:0], y[:0])
        feed(model, forms[i % 3](X[rows]), y[rows])
    whole = feed(make(kind), X, y)
    assert_same_model(whole, model, 1e-10)
    assert model.progressive_loss_ == pytest.approx(whole.progressive_loss_)


@over(ONLINE)
def test_one_unshuffled_epoch_is_the_stream(kind):
    X, y = data(kind, noise=0.5)
    assert_same_model(make(kind, max_iter=1, shuffle=False).fit(X, y), feed(make(kind), X, y), 0)


@over(ONLINE)
@pytest.mark.parametrize("mmap_mode", [None, "r", "r+"])
def test_a_stream_goes_on_exactly_after_saving(kind, mmap_mode, tmp_path):
    X, y = data(kind, noise=0.5)
    model, path = feed(make(kind), X[:100], y[:100]), tmp_path / "model"
    joblib.dump(model, path)
    saved, loaded = path.read_bytes(), joblib.load(path, mmap_mode=mmap_mode)
    kept = loaded.coef_
    copy = kept.copy()
    assert snapshot(feed(loaded, X[100:], y[100:])) == snapshot(feed(model, X[100:], y[100:]))
    assert_array_equal(kept, copy)
    assert path.read_bytes() == saved


def test_new_parameters_apply_from_the_next_call_to_train():
    X, y = data()
    model = SpindlyRegressor(learning_rate=0.01).partial_fit(X, y)
    before = model.predict(X)
    model.set_params(positive=True, clip=(0, 1))
    assert_array_equal(model.predict(X), before)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), before)
    with pytest.raises(ValueError, match="positive changed"):
        model.partial_fit(X, y)
    model.set_params(positive=False, clip=None, learning_rate=1e-12)
    assert_allclose(model.partial_fit(X, y).predict(X), before, atol=1e-8)
    with pytest.raises(ValueError, match="learning_rate"):
        model.set_params(learning_rate=-1).partial_fit(X, y)


@over(ALL)
def test_threads_give_the_serial_result(kind):
    problems = [data(kind, noise=0.5, seed=seed) for seed in range(6)]
    with ThreadPoolExecutor(3) as pool:
        threaded = list(pool.map(lambda problem: make(kind).fit(*problem), problems))
    assert list(map(snapshot, threaded)) == [snapshot(make(kind).fit(*p)) for p in problems]


def test_arrays_for_kernels_keep_their_distance():
    """Closer than four vectors, LLVM's overlap test would choose a loop that rounds otherwise."""
    array = memory.zeros(3, 5)
    before = array.ctypes.data - array.base.ctypes.data
    assert array.ctypes.data % 64 == 0
    assert min(before, array.base.nbytes - before - array.nbytes) >= 4 * 64


@over(CROSS_VALIDATED)
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_any_back_end_gives_the_serial_result(kind, backend):
    X, y = data(kind, noise=0.5)
    with joblib.parallel_config(backend=backend):
        model = make(kind, n_jobs=2).fit(X, y)
    assert snapshot(model.set_params(n_jobs=None)) == snapshot(make(kind).fit(X, y))


def test_a_model_too_large_for_memory_is_refused():
    X = sparse.csr_array(([1.0], [0], [0, 1, 1]), shape=(2, 2**30))
    for kind in ONLINE_REGRESSORS + CROSS_VALIDATED:
        with pytest.raises(ValueError, match=r"GiB; the limit is 8 GiB"):
            make(kind, **({"average": True} if kind in ONLINE else {})).fit(X, [0, 1])
    with pytest.raises(ValueError, match="GiB"):
        TwoLayerLinearGD(hidden_size=2**30).fit(*data())


def test_ten_million_rows_of_float32_stay_accurate():
    rng, model = np.random.default_rng(0), SpindlyRegressor()
    for _ in range(20):
        X = rng.standard_normal((500_000, 4), np.float32)
        y = X @ WEIGHTS.astype(np.float32) + 3 + rng.standard_normal(len(X), np.float32)
        model.partial_fit(X, y)
    assert model.t_ == 10**7
    assert_allclose([*model.coef_, model.intercept_], [*WEIGHTS, 3], atol=3e-3)
    assert model.progressive_loss_ == pytest.approx(1, abs=3e-3)


@pytest.mark.parametrize(("half_life", "rows_to_recover"), [(None, 10**6), (500, 5000)])
def test_a_weight_pushed_down_for_a_million_rows_comes_back(half_life, rows_to_recover):
    X = np.random.default_rng(0).standard_normal((10**6, 2))
    model = SpindlyRegressor(positive=True, half_life=half_life).partial_fit(X, X @ [-1, 1])
    assert model.coef_[0] < 0.01
    X = X[:rows_to_recover]
    assert_allclose(model.partial_fit(X, X @ [1, 1]).coef_, 1, atol=0.1)


@over(ONLINE)
def test_a_longer_stream_needs_no_more_memory(kind):
    X, y = data(kind, noise=0.5)
    model, held = feed(make(kind), X, y), []
    tracemalloc.start()
    for n_batches in (50, 450):
        for _ in range(n_batches):
            feed(model, X, y)
        gc.collect()  # which also empties Python's free lists
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 450 * 8  # less than one pointer a batch


class Scaled(SpindlyRegressor):
    def __init__(self, threshold=1.0):
        super().__init__(loss="huber")
        self.threshold = threshold

    def _loss(self):
        return super()._loss()._replace(threshold=self.threshold)


def test_a_subclass_sees_its_own_parameters():
    X, y = data(noise=1)
    model = pickle.loads(pickle.dumps(Scaled(1e9).partial_fit(X[:100], y[:100])))
    model.set_params(threshold=0.1).partial_fit(X[100:], y[100:])
    assert model.progressive_loss_ < 0.9 * Scaled(1e9).partial_fit(X, y).progressive_loss_
