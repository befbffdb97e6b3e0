"""The same numbers in any container give the same model."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from estimators import (
    ALL,
    ONLINE,
    REGRESSORS,
    assert_same_model,
    data,
    feed,
    make,
    over,
    scores,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_spindly import spindly_path
from sklearn_spindly._jit import linear
from sklearn_spindly._online import loop

pytestmark = pytest.mark.filterwarnings("error")


def counts(kind):
    """Small integers, which every dtype holds exactly; half zeros, and an empty row."""
    X, y = data(kind, noise=0.5)
    X = np.round(2 * X) * (np.abs(X) > 0.6)
    X[5] = 0
    return X, y


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def untidy(X):
    """Every entry as two halves, zeros included, in reverse order."""
    n, d = X.shape
    values = np.tile(X[:, ::-1] / 2, 2).ravel()
    return sparse.csr_matrix(
        (values, np.tile(np.arange(d)[::-1], 2 * n), np.arange(n + 1) * 2 * d), X.shape
    )


def wide_indices(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


LAYOUTS = {
    "int": lambda X: X.astype(np.int8),
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "big-endian": lambda X: X.astype(">f8"),
    "read-only": read_only,
    "list": np.ndarray.tolist,
    "pandas": lambda X: pd.DataFrame(X, columns=list("abcd")),
    "nullable": lambda X: pd.DataFrame(X).astype("Int64"),
    "polars": lambda X: pl.DataFrame(X, orient="row"),
}
SPARSE = {
    "csr_array": sparse.csr_array,
    "csc_matrix": sparse.csc_matrix,
    "coo of int": lambda X: sparse.coo_array(X.astype(int)),
    "untidy": untidy,
    "int64 indices": wide_indices,
}
FORMS = {"float32": lambda X: X.astype(np.float32), **LAYOUTS, **SPARSE}


@over(ALL)
@pytest.mark.parametrize("form", FORMS)
def test_same_model_from_any_container(kind, form):
    X, y = counts(kind)
    plain, held = make(kind).fit(X, y), FORMS[form](X)
    model = make(kind).fit(held, y)
    assert_same_model(plain, model)
    assert_allclose(scores(model, held), scores(plain, X), atol=1e-6)
    if kind in ONLINE:
        assert_same_model(feed(make(kind), X, y), feed(make(kind), held, y))


@over(ALL)
def test_sparse_with_a_column_of_years(kind):
    X, y = counts(kind)
    X[:, 1] += 2000
    assert_same_model(make(kind).fit(X, y), make(kind).fit(sparse.csr_array(X), y), 1e-6)


@over(ALL)
def test_booleans_memory_maps_and_series(kind, tmp_path):
    X, y = data(kind, noise=0.5)
    plain = make(kind).fit((X > 0).astype(float), y)
    assert_same_model(plain, make(kind).fit(X > 0, pd.Series(y).convert_dtypes()))
    np.save(tmp_path / "X.npy", (X > 0).astype(float))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_same_model(plain, make(kind).fit(mapped, pl.Series(y)))


@over(ONLINE)
def test_a_memory_layout_needs_no_new_compilation(kind):
    X, y = counts(kind)
    make(kind).fit(X, y).predict(X)
    kernels = loop.train, loop.survey, linear._dense_scores
    before = [len(kernel) for kernel in kernels]
    for form in LAYOUTS.values():
        make(kind).fit(form(X), read_only(y)).predict(form(X))
    assert [len(kernel) for kernel in kernels] == before


@over(ALL)
def test_the_callers_matrix_is_untouched(kind):
    X, y = counts(kind)
    held, copy = untidy(X), untidy(X)
    make(kind).fit(held, y).predict(held)
    for name in ("data", "indices", "indptr"):
        assert_array_equal(getattr(held, name), getattr(copy, name))


def peak_bytes(call):
    call()  # compiling allocates too
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@over(ONLINE)
@pytest.mark.parametrize("form", [np.float64, np.float32, sparse.csr_array])
def test_online_learners_do_not_copy_x(kind, form):
    X = np.random.default_rng(0).standard_normal((4000, 500))
    y, X = (X[:, 0] > 0).astype(int), form(X)
    model = make(kind, max_iter=2, tol=None)
    assert peak_bytes(lambda: model.fit(X, y).predict(X)) < 4000 * 500  # a quarter of float32


@over(ALL)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_sparse_input_is_never_densified(kind):
    X = sparse.random_array((1000, 20_000), density=5e-4, format="csr", rng=0)
    y = np.arange(1000) % 2
    assert peak_bytes(lambda: make(kind).fit(X, y).predict(X)) < 1000 * 20_000


@over(ALL)
@pytest.mark.parametrize("columns", ["bacd", "abce"])
def test_columns_reordered_or_renamed(kind, columns):
    X, y = data(kind)
    model = make(kind).fit(pd.DataFrame(X, columns=list("abcd")), y)
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(pd.DataFrame(X, columns=list(columns)))


@over([kind for kind in REGRESSORS if kind.independent_targets])
def test_each_target_is_fitted_on_its_own(kind):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((80, 30))
    Y = np.column_stack([X[:, 0], 1e3 * rng.standard_normal(80), X.sum(axis=1) + X[::-1, 0]])
    together = make(kind).fit(X, Y).predict(X)
    for k in range(3):
        assert_allclose(together[:, k], make(kind).fit(X, Y[:, k]).predict(X), atol=1e-7)
    assert make(kind).fit(X, Y[:, :1]).predict(X).shape == (80, 1)


def damage(how):
    X = sparse.csr_array(data()[0])
    if how == "index past the end":
        X.indices[7] = 4
    elif how == "negative index":
        X.indices[7] = -1
    elif how == "decreasing indptr":
        X.indptr[3] = X.indptr[5]
    else:
        X.indptr[-1] += 10**6
    return X


@over(ALL)
@pytest.mark.parametrize(
    "how", ["index past the end", "negative index", "decreasing indptr", "long indptr"]
)
def test_a_malformed_matrix_is_an_error(kind, how):
    X, y = data(kind)
    model = make(kind).fit(X, y)
    calls = [model.predict, lambda X: model.fit(X, y), lambda X: spindly_path(X, y)]
    for call in calls + [lambda X: model.partial_fit(X, y)] * (kind in ONLINE):
        with pytest.raises(ValueError, match="malformed"):
            call(damage(how))
