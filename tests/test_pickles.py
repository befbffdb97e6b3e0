"""Pickles hold plain data, and those of each release still open.

`python tests/test_pickles.py` writes the fixtures for a new format. Old ones are never rewritten.
"""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from estimators import ALL, ONLINE, data, feed, make, scores
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import is_classifier

import sklearn_spindly
from sklearn_spindly._estimators.base import PICKLE_FORMAT

FIXTURES = Path(__file__).with_name("pickles")


def examples():
    """One model for each layout of the state."""
    for kind in ALL:
        yield kind.__name__, make(kind).fit(*data(kind, 40, 0.5))
    for kind in ONLINE:
        X, y = data(kind, 40, 0.5)
        model = make(kind, learning_rate=0.01, average=True)
        yield f"{kind.__name__}-fixed-rate", feed(model, sparse.csr_array(X), y)
    spindly, (X, y) = sklearn_spindly.SpindlyRegressor, data(n=40, noise=0.5)
    yield "SpindlyRegressor-stream", make(spindly).partial_fit(X, y)
    yield "SpindlyRegressor-averaged", make(spindly, average=True).partial_fit(X, y)
    yield "SpindlyRegressor-diagonal", make(spindly, positive=True).partial_fit(X, y)
    records = np.rec.fromarrays([X[:, 1] < 1, np.exp(y)], names="event,time")
    yield "SpindlyCoxCV", sklearn_spindly.SpindlyCoxCV().fit(X, records)
    yield "SpindlySelector", sklearn_spindly.SpindlySelector().fit(X, y)
    yield "NeuralNetworkGD", sklearn_spindly.NeuralNetworkGD(random_state=0).fit(X, y)
    kernel = sklearn_spindly.KernelRidgeBaseline(kernel="rbf", alpha=0.1)
    yield "KernelRidgeBaseline-rbf", kernel.fit(*data(n=20))


class PlainUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        assert module.split(".")[0] == "numpy" or module == "sklearn_spindly", (module, name)
        return super().find_class(module, name)


def test_pickles_name_only_numpy_and_the_public_classes():
    for _, model in examples():
        assert type(PlainUnpickler(io.BytesIO(pickle.dumps(model))).load()) is type(model)


def test_the_present_format_has_fixtures():
    stored = {path.stem for path in (FIXTURES / f"format-{PICKLE_FORMAT}").iterdir()}
    assert stored >= {kind.__name__ for kind in ALL}


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("*/*.pickle")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_a_stored_model_opens_predicts_and_learns_on(path):
    model, X, y, expected = pickle.loads(path.read_bytes())
    assert_allclose(scores(model, X), expected, atol=1e-12)
    assert all(hasattr(model, name) for name in type(model)().get_params())
    if hasattr(model, "partial_fit"):
        steps, before = model.t_, model.score(X, y)
        assert model.partial_fit(X, y).t_ == steps + len(y)
        assert model.score(X, y) > before - (0.1 if is_classifier(model) else 0.02)


def test_a_newer_format_is_refused():
    model = sklearn_spindly.SpindlyRegressor()
    with pytest.raises(ValueError, match="newer"):
        model.__setstate__(model.__getstate__() | {"_format": PICKLE_FORMAT + 1})


if __name__ == "__main__":
    folder = FIXTURES / f"format-{PICKLE_FORMAT}"
    folder.mkdir(parents=True)
    for name, fitted in examples():
        rows, targets = data(type(fitted), 30, 0.5, seed=1)
        record = fitted, rows, targets, np.array(scores(fitted, rows))
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(record, protocol=5))
