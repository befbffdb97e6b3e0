"""X in chunks: Dask collections and memory maps give the model that the whole matrix gives."""

import tracemalloc

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from estimators import assert_same_model, snapshot
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold

from sklearn_spindly import (
    MultiTaskSpindlyRegressorCV,
    SpindlyClassifier,
    SpindlyClassifierCV,
    SpindlyCoxCV,
    SpindlyRegressor,
    SpindlyRegressorCV,
    SpindlySelector,
)
from sklearn_spindly._data.chunks import readers, shards
from sklearn_spindly._reduce import plan
from sklearn_spindly.datasets import make_hadamard

pytestmark = pytest.mark.filterwarnings("error")
TALL, WIDE = (30_000, 20), (120, 900)


@pytest.fixture(autouse=True)
def small_data_stays_in_chunks(monkeypatch):
    monkeypatch.setattr(shards, "COLLECTED", 0)
    monkeypatch.setattr(readers, "MAPPED_CHUNK", 50_000)


def table(shape, outcome="values", density=1.0, common=0.0):
    rng = np.random.default_rng(0)
    X = rng.standard_normal(shape) + common * rng.standard_normal((shape[0], 1))
    X *= rng.random(shape) < density
    scores = X[:, :4] @ [1, -1, 0.5, 0.5]
    noisy = scores + rng.standard_normal(len(X))
    y = {
        "values": noisy,
        "two": noisy > 1,
        "three": np.digitize(noisy, [-1, 1]),
        "counts": rng.poisson(np.exp(scores / 4)),
        "targets": np.c_[noisy, -scores + rng.standard_normal(len(X))],
        "survival": np.rec.fromarrays([X[:, 9] < 1, np.exp(-noisy)], names="event,time"),
    }[outcome]
    X[:, 5], X[:, 6] = 3.0, 1.7e9 + 1e4 * X[:, 6]
    return X, y


def uneven(X):
    n = X.shape[0]
    return da.from_array(X, ((1, n // 2, 0, n - n // 2 - 1), X.shape[1] // 2 + 1))


class Counted:
    """A source that counts the rows read from it."""

    def __init__(self, X):
        self.X, self.shape, self.dtype, self.ndim, self.reads = X, X.shape, X.dtype, 2, []

    def __getitem__(self, index):
        self.reads.append(len(part := self.X[index].copy()))
        return part

    def passes(self, model, y, n_chunks=10):
        model.fit(da.from_array(self, (len(y) // n_chunks, -1), name=False), y)
        return sum(self.reads) / len(y)


@pytest.mark.parametrize(
    ("model", "arguments"),
    [
        (SpindlyRegressorCV(), [TALL]),
        (SpindlyRegressorCV(selection="sparse", always_include=[8]), [TALL]),
        (SpindlyRegressorCV(loss="huber"), [TALL]),
        (SpindlyRegressorCV(loss="poisson"), [TALL, "counts"]),
        (SpindlyClassifierCV(), [TALL, "two"]),
        (SpindlyClassifierCV(), [TALL, "three"]),
        (MultiTaskSpindlyRegressorCV(), [TALL, "targets"]),
        (SpindlyRegressorCV(), [WIDE]),
        (SpindlyRegressorCV(), [(300, 6500), "values", 1, 1]),
        (SpindlyRegressorCV(max_features=2, feature_groups=np.arange(900) // 2), [WIDE]),
        (SpindlyClassifierCV(), [WIDE, "two"]),
        (SpindlyCoxCV(), [WIDE, "survival"]),
    ],
    ids=str,
)
def test_the_same_model_as_in_memory(model, arguments):
    X, y = table(*arguments)
    lazy = clone(model).fit(uneven(X), y)
    assert_same_model(lazy, model.fit(X, y), 1e-5)
    assert_allclose(lazy.coef_, model.coef_, atol=1e-5)


@pytest.mark.parametrize(("shape", "density"), [(TALL, 0.5), (WIDE, 0.5), ((400, 900), 0.05)])
def test_sparse_chunks_with_weights(shape, density):
    X, y = table(shape, density=density)
    weights = np.random.default_rng(1).integers(3, size=len(y)) * (np.arange(len(y)) > 50)
    chunks = da.from_array(X, (40 if shape == WIDE else len(y) // 3, -1)).map_blocks(
        sparse.csr_array
    )
    lazy = SpindlyRegressorCV().fit(chunks, y, da.from_array(weights, 77))
    assert_allclose(lazy.coef_, SpindlyRegressorCV().fit(X, y, weights).coef_, atol=1e-4)


def test_a_filtered_frame_with_names_groups_and_y_chunked_its_own_way():
    X, y = table(TALL)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y, site=np.arange(len(y)) % 7)
    frame.loc[100, "x0":"x4"] *= 1e4
    frame = pd.concat([frame, frame[:500]], ignore_index=True)
    lazy, kept = dd.from_pandas(frame, 9).query("x3 < 1"), frame.query("x3 < 1")
    names, model = frame.columns[:-2].tolist(), SpindlyRegressorCV(cv=GroupKFold(3))
    found = clone(model).fit(lazy[names], lazy.y.repartition(npartitions=2), groups=lazy.site)
    model.fit(kept[names], kept.y, groups=kept.site)
    assert_allclose(found.coef_, model.coef_, atol=1e-6)
    assert found.selected_features_[:4].tolist() == model.selected_features_[:4].tolist()
    assert found.score(lazy[names], lazy.y) == pytest.approx(model.score(kept[names], kept.y), 1e-4)


@pytest.mark.parametrize("shape", [TALL, WIDE])
def test_a_memory_map(shape, tmp_path):
    X, y = table(shape)
    np.save(tmp_path / "X.npy", np.asfortranarray(X))
    mapped = SpindlyRegressorCV(n_jobs=2).fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y)
    assert_allclose(mapped.coef_, SpindlyRegressorCV().fit(X, y).coef_, atol=1e-4)


def test_the_selector():
    X, y = table(WIDE)
    lazy, whole = (SpindlySelector().fit(each, y).results_ for each in (uneven(X), X))
    assert_allclose([lazy["feature"], lazy["fdr"]], [whole["feature"], whole["fdr"]], atol=1e-3)


@pytest.mark.parametrize(
    ("model", "outcome", "most"),
    [(SpindlyRegressorCV(), "values", 2), (SpindlyClassifierCV(), "two", 6)],
)
def test_tall_data_takes_few_passes(model, outcome, most):
    X, y = table(TALL, outcome)
    assert Counted(X).passes(model, y) <= most


def test_the_starts_share_their_passes():
    X, y = table((120, 900))
    starts = [1e-4, 1e-2, 1.0]
    apart = [Counted(X).passes(SpindlyRegressorCV(init_scales=[each]), y, 2) for each in starts]
    assert Counted(X).passes(SpindlyRegressorCV(init_scales=starts), y, 2) <= max(apart) + 1


@pytest.mark.parametrize("shape", [(40_000, 200), (800, 10_000)])
def test_x_is_never_held_whole(shape):
    X, y = table(shape)
    n, d = shape[0] // 10, shape[1] // 10
    Counted(X[:n, :d]).passes(SpindlyRegressorCV(), y[:n])  # imports and compiles
    tracemalloc.start()
    with dask.config.set(scheduler="synchronous"):
        Counted(X).passes(SpindlyRegressorCV(init_scales=[1e-18]), y, 40)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2.5  # even a float32 copy would be a half


@pytest.mark.parametrize("case", ["rare", "too rare", "separable", "nearly", "rare level", "three"])
def test_reweighting_is_as_good_as_following_the_rows(case, monkeypatch):
    X, y = table((60_000, 20), "three")
    rng = np.random.default_rng(1)
    X[:, 7] = rng.random(len(X)) < 0.002
    y = {
        "rare": 2 * X[:, 0] + rng.logistic(size=len(X)) > 6,
        "too rare": 2 * X[:, 0] + rng.logistic(size=len(X)) > 7,
        "separable": X[:, 0] > X[:, 1],
        "nearly": 40 * (X[:, 0] - X[:, 1]) > rng.logistic(size=len(X)),
        "rare level": (y > 1) & (X[:, 7] == 0),
    }.get(case, y)
    losses = []
    for rows_per_weight in (100, np.inf):
        monkeypatch.setattr(plan, "ROWS_PER_WEIGHT", rows_per_weight)
        model = SpindlyClassifierCV().fit(X[::2], y[::2])
        losses.append(log_loss(y[1::2], model.predict_proba(X[1::2])))
    assert (losses[0] == losses[1]) == (case in ("separable", "too rare"))  # these use the rows
    assert losses[0] <= 1.01 * losses[1] + 1e-3


def test_reweighting_reaches_maximum_likelihood():
    rng = np.random.default_rng(0)
    X, offset = rng.standard_normal((60_000, 10)), rng.standard_normal(60_000)
    y = rng.poisson(np.exp(2 * X[:, 0] + offset))
    model = SpindlyRegressorCV(loss="poisson", always_include=range(10)).fit(X, y, offset=offset)
    expected = sm.GLM(y, sm.add_constant(X), sm.families.Poisson(), offset).fit().params
    assert_allclose([model.intercept_, *model.coef_], expected, atol=1e-6)


def test_predictions_are_lazy_and_keep_the_model_of_their_time():
    X, y = table(WIDE, "three")
    labels, source = np.array(["a", "b", "c"])[y], Counted(X)
    for model in (SpindlyClassifierCV(), SpindlyClassifier()):
        source.reads.clear()
        chunks = da.from_array(source, (50, -1), name=False)
        names = "predict", "predict_proba", "predict_log_proba", "decision_function"
        model.fit(X, labels)
        results = [(getattr(model, name)(chunks), getattr(model, name)(X)) for name in names]
        assert not sum(source.reads)
        model.fit(X, labels[::-1])
        for lazy, expected in results:
            assert lazy.shape == expected.shape and np.array_equal(lazy.compute(), expected)


def test_lazy_predictions_for_a_frame_with_an_offset():
    X, y = table(WIDE, "counts")
    frame = pd.DataFrame(X).add_prefix("x")
    model, lazy = (
        SpindlyRegressorCV(loss="poisson").fit(frame, y, offset=X[:, 0]),
        dd.from_pandas(frame, 4),
    )
    assert_allclose(model.predict(lazy, offset=lazy.x0).compute(), model.predict(frame, X[:, 0]))
    with pytest.raises(ValueError, match="same order"):
        model.predict(lazy[frame.columns[::-1].tolist()], lazy.x0)


@pytest.mark.parametrize(
    ("kind", "outcome"), [(SpindlyRegressor, "values"), (SpindlyClassifier, "two")]
)
def test_the_online_estimators_stream_the_chunks(kind, outcome):
    X, y = table((3000, 20), outcome)
    model = kind(max_iter=1, shuffle=False)
    assert_same_model(clone(model).fit(uneven(X), da.from_array(y, 99)), model.fit(X, y))
    order = np.argsort(y, kind="stable")
    model = kind(random_state=0).fit(da.from_array(X[order], (300, -1)), y[order])
    assert model.score(X, y) > kind(random_state=0).fit(X, y).score(X, y) - 0.02
    assert model.n_iter_ == len(model.loss_curve_) < 50


@pytest.mark.parametrize("params", [{}, {"early_stopping": True}], ids=str)
def test_wide_chunks_are_mixed_and_stop_by_the_rule_in_memory(params):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 300))
    y = X[:, 0] + rng.normal(size=4000)
    X, y, model = X[np.argsort(y)], np.sort(y), SpindlyRegressor(random_state=0, **params)
    assert clone(model).fit(da.from_array(X, (500, -1)), y).coef_[0] == pytest.approx(1, abs=0.1)
    in_order = model.set_params(shuffle=False)
    chunked, whole = (clone(in_order).fit(each, y) for each in (da.from_array(X, (500, -1)), X))
    assert chunked.loss_curve_ == pytest.approx(whole.loss_curve_)


@pytest.mark.parametrize("kind", [SpindlyRegressorCV, SpindlyRegressor])
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda part: part.mask(part > 2), "Chunk 2 .* NaN"),
        (lambda part: part.iloc[:, ::-1], "Chunk 2 .* columns begin"),
        (lambda part: part.assign(x1="text"), "Chunk 2 .* numeric"),
        (lambda part: part.sample(frac=1), "Chunk 2 .* changed"),
    ],
)
def test_a_bad_chunk_is_named_and_changes_nothing(kind, spoil, words):
    X, y = table((400, 20))
    frame = pd.DataFrame(X).add_prefix("x")
    parts = [
        dask.delayed(spoil if i == 2 else pd.DataFrame)(frame[100 * i :][:100]) for i in range(4)
    ]
    model = kind().fit(X[:, :3], y)
    before = snapshot(model)
    with pytest.raises(ValueError, match=words):
        model.fit(dd.from_delayed(parts, frame[:0], verify_meta=False), y)
    assert snapshot(model) == before


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failure_in_a_shared_pass_ends_the_fit(error):
    class Failing(Counted):
        def __getitem__(self, index):
            if len(self.reads) > 40:
                raise error
            return super().__getitem__(index)

    X, y = table(WIDE)
    with pytest.raises(error), dask.config.set(scheduler="synchronous"):
        Failing(X).passes(SpindlyRegressorCV(), y, 2)


def test_the_bar_counts_passes(capsys):
    SpindlyRegressorCV(verbose=True).fit(uneven(table(TALL)[0]), table(TALL)[1])
    assert "Passes over X: 2" in capsys.readouterr().err


def test_the_size_limit_can_be_set(monkeypatch):
    monkeypatch.setenv("SKLEARN_SPINDLY_MEMORY_LIMIT", "0.001")
    with pytest.raises(ValueError, match=r"limit is 0.001 GiB.*SKLEARN_SPINDLY_MEMORY_LIMIT"):
        make_hadamard(1024)
    monkeypatch.delenv("SKLEARN_SPINDLY_MEMORY_LIMIT")
    assert make_hadamard(1024)[0].shape == (1024, 1024)
