"""The batch methods under comparison. Each maps splits to (test predictions, fit seconds) pairs."""

import subprocess
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.linear_model import ElasticNetCV, LassoCV, LogisticRegressionCV, RidgeCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler


def standardised(split):
    """Peers get standardised columns, off the clock."""
    X, y, X_test, y_test = split
    scaler = StandardScaler(with_mean=not sparse.issparse(X)).fit(X)
    return scaler.transform(X), y, scaler.transform(X_test), y_test


def in_process(estimator, splits, prepare=standardised):
    results = []
    for X, y, X_test, _ in map(prepare, splits):
        model, start = clone(estimator), time.perf_counter()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore" if prepare is standardised else "default")
            model.fit(X, y)
        seconds = time.perf_counter() - start
        predict = model.predict_proba if is_classifier(model) else model.predict
        results.append((predict(X_test), seconds))
    return results


def raw(estimator):
    return partial(in_process, estimator, prepare=tuple)


def outside(python, method, splits):
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(i)) for i in range(len(splits))]
        for folder, split in zip(folders, map(standardised, splits), strict=True):
            folder.mkdir()
            for name, array in zip(("X", "y", "X_test"), split, strict=False):
                (sparse.save_npz if sparse.issparse(array) else np.save)(folder / name, array)
        script = Path(__file__).with_name("outside_peers.py")
        subprocess.run([python, script, method, root], check=True)
        results = [np.load(folder / "result.npz") for folder in folders]
        return [(result["predictions"], float(result["seconds"])) for result in results]


def regression_peers(peer_python):
    peers = {
        "LassoCV": partial(in_process, LassoCV(cv=5)),
        "ElasticNetCV": partial(in_process, ElasticNetCV(cv=5)),
        "RidgeCV": partial(in_process, RidgeCV(np.logspace(-6, 6, 49))),
    }
    if peer_python:
        peers |= {name: partial(outside, peer_python, name) for name in ("adelie", "abess")}
    return peers


def classification_peers(n_classes):
    search = partial(
        LogisticRegressionCV, cv=5, scoring="neg_log_loss", use_legacy_attributes=False
    )
    lasso = search(l1_ratios=[1], solver="liblinear", random_state=0)
    return {
        # liblinear, far faster than saga here, takes two classes at a time.
        "L1": partial(in_process, lasso if n_classes == 2 else OneVsRestClassifier(lasso)),
        "L2": partial(in_process, search(l1_ratios=[0])),
    }
