"""On Dask, all that belongs to a row stays with it, or the call is refused."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sparse as pydata_sparse
import xarray
from numpy.testing import assert_allclose
from scipy import sparse

from sklearn_spindly import SpindlyClassifierCV, SpindlyRegressor, SpindlyRegressorCV
from sklearn_spindly._data.chunks import shards

pytestmark = pytest.mark.filterwarnings("error")
NAMES = ["a", "b", "c"]
SHUFFLES = {
    "drop_duplicates": lambda frame: frame.drop_duplicates(subset=["id"]),
    "set_index": lambda frame: frame.set_index("shop"),
    "merge": lambda frame: frame.merge(frame[["id"]].assign(z=1), on="id"),
}


@pytest.fixture
def frame(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 4)), columns=[*NAMES, "known"])
    table = table.assign(id=rng.permutation(2000), shop=rng.integers(20, size=2000))
    dd.from_pandas(table.assign(y=2 * table.a - table.b), 6).to_parquet(tmp_path)
    return dd.read_parquet(tmp_path)


@pytest.mark.parametrize("shuffle", SHUFFLES)
@pytest.mark.parametrize("kind", [SpindlyRegressorCV, SpindlyRegressor])
def test_fit_and_score_after_a_shuffle(frame, shuffle, kind):
    frame = SHUFFLES[shuffle](frame)
    model = kind().fit(frame[NAMES], frame.y, frame.c.abs())
    assert_allclose(model.coef_, [2, -1, 0], atol=1e-3)
    assert model.score(frame[NAMES], frame.y) > 0.999


@pytest.mark.parametrize("shuffle", SHUFFLES)
def test_offsets_and_labels_after_a_shuffle(frame, shuffle):
    frame = SHUFFLES[shuffle](frame)
    X, y = frame[NAMES], frame.y + frame.known
    model = SpindlyRegressorCV().fit(X, y, offset=frame.known)
    assert model.score(X, y, offset=frame.known) > 0.999
    with pytest.raises(ValueError, match="Persist"):
        model.predict(X, frame.known)
    assert SpindlyClassifierCV().fit(X, frame.y > 0).score(X, frame.y > 0) > 0.99


@pytest.mark.parametrize("shuffle", SHUFFLES)
def test_rows_that_stay_in_chunks_are_right_or_refused(frame, shuffle, monkeypatch):
    monkeypatch.setattr(shards, "COLLECTED", 0)
    frame = SHUFFLES[shuffle](frame)
    try:
        assert_allclose(
            SpindlyRegressorCV().fit(frame[NAMES], frame.y).coef_, [2, -1, 0], atol=1e-3
        )
    except ValueError as error:
        assert "has changed" in str(error)
    frame = frame.persist()
    assert_allclose(SpindlyRegressorCV().fit(frame[NAMES], frame.y).coef_, [2, -1, 0], atol=1e-3)


@pytest.mark.parametrize(
    "take",
    [
        lambda f: (f[NAMES].persist(), f.y),
        lambda f: (f[NAMES], f.y.compute()),
        lambda f: (f[NAMES].compute(), f.y),
        lambda f: (f[NAMES].persist(), f.y.persist()),
        lambda f: (f[NAMES].to_dask_array(), f.y.to_dask_array()),
    ],
)
def test_x_and_y_that_were_shuffled_apart_are_refused(frame, take):
    with pytest.raises(ValueError, match="X and y"):
        SpindlyRegressorCV().fit(*take(frame.set_index("shop")))


def test_indexes_in_different_orders_are_refused(frame):
    with pytest.raises(ValueError, match="different orders"):
        SpindlyRegressorCV().fit(frame[NAMES], frame.y.compute()[::-1])
    frame = frame.repartition(npartitions=4)
    assert SpindlyRegressorCV().fit(frame[NAMES].persist(), frame.y).coef_[0] == pytest.approx(2)


def test_a_sparse_chunk_whose_indices_change_is_noticed():
    rng = np.random.default_rng(0)
    one_hot = dask.delayed(lambda: sparse.csr_array(np.eye(5)[rng.integers(5, size=50)]))()
    X = da.from_delayed(one_hot, (50, 5), meta=sparse.csr_array((0, 0)))
    with pytest.raises(ValueError, match="has changed"):
        SpindlyRegressorCV().fit(X, np.arange(50))


@pytest.mark.parametrize(
    "form",
    [
        xarray.DataArray,
        lambda X: xarray.DataArray(X).chunk(40),
        pydata_sparse.GCXS,
        lambda X: da.from_array(X, (40, -1)).map_blocks(pydata_sparse.GCXS),
        lambda X: da.from_array(X, (40, -1)).map_blocks(pydata_sparse.COO.from_numpy),
    ],
)
def test_other_arrays(form):
    X = np.random.default_rng(0).normal(size=(100, 5)).clip(0)
    model = SpindlyRegressorCV().fit(form(X), xarray.DataArray(X[:, 0]))
    assert_allclose(np.asarray(model.predict(form(X))), X[:, 0], atol=1e-5)


@pytest.mark.parametrize("kind", [SpindlyRegressorCV, SpindlyRegressor])
def test_too_many_sparse_columns_are_refused_at_once(kind):
    X = sparse.csr_array((np.ones(2), [0, 2**31 - 1], [0, 1, 2]), (2, 2**31))
    with pytest.raises(ValueError, match="GiB"):
        kind().fit(X, [0, 1])
