"""The batch methods under comparison. Each maps a list of splits to a list of results."""

import subprocess
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import io, sparse
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import (
    ElasticNetCV,
    LassoCV,
    LassoLarsCV,
    LogisticRegressionCV,
    MultiTaskLassoCV,
    RidgeCV,
)
from sklearn.model_selection import KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler

HERE = Path(__file__).parent
LARGE = 10**6  # cells, from which scikit-learn's lasso solvers take minutes a split


class Result(NamedTuple):
    predictions: np.ndarray
    seconds: float
    warned: bool


def standardised(split):
    """Peers get standardised columns, off the clock."""
    X, y, X_test, y_test = split
    scaler = StandardScaler(with_mean=not sparse.issparse(X)).fit(X)
    return scaler.transform(X), y, scaler.transform(X_test), y_test


def densified(split):
    X, y, X_test, y_test = split
    if sparse.issparse(X):
        X, X_test = X.toarray(), X_test.toarray()
    return standardised((X, y, X_test, y_test))


def in_process(estimator, splits, prepare=standardised):
    results = []
    for X, y, X_test, _ in map(prepare, splits):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model, start = clone(estimator), time.perf_counter()
            model.fit(X, y)
            seconds = time.perf_counter() - start
            while isinstance(model, LassoCV | ElasticNetCV | MultiTaskLassoCV) and ends_too_soon(
                model
            ):
                model.set_params(eps=model.eps / 100, alphas=model.alphas + 20).fit(X, y)
        predict = model.predict_proba if is_classifier(model) else model.predict
        results.append(Result(predict(X_test), seconds, bool(caught)))
    return results


def ends_too_soon(model):
    return model.eps > 2e-6 and model.alpha_ in model.alphas_[..., -1].ravel()


def raw(estimator):
    return partial(in_process, estimator, prepare=tuple)


def outside(command, splits, **extras):
    """Run a program on a folder of splits, as raw doubles or Matrix Market files."""
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(i)) for i in range(len(splits))]
        for folder, (X, y, X_test, _) in zip(folders, map(standardised, splits), strict=True):
            folder.mkdir()
            y = y if y.dtype.kind == "f" else np.unique(y, return_inverse=True)[1]
            arrays = {"X": X, "y": y, "X_test": X_test, "width": X.shape[1], **extras}
            for name, array in arrays.items():
                if sparse.issparse(array):
                    io.mmwrite(folder / f"{name}.mtx", array)
                else:
                    np.asarray(array, float).tofile(folder / name)
        subprocess.run([*command, root], check=True)
        results = [np.fromfile(folder / "result") for folder in folders]
    return [
        Result(result[2:].reshape(-1, len(split[3])).T.squeeze(), result[0], bool(result[1]))
        for result, split in zip(results, splits, strict=True)
    ]


class PLSCV(BaseEstimator):
    """Partial least squares. One fit a fold gives the errors of every number of components."""

    def fit(self, X, y):
        most = min(30, X.shape[1], len(y) // 2)
        errors = np.zeros(most)
        for train, test in KFold(5).split(X):
            model = PLSRegression(most, scale=False).fit(X[train], y[train])
            predictions = np.cumsum(model.transform(X[test]) * model.y_loadings_, axis=1)
            errors += np.sum((predictions + y[train].mean() - y[test, None]) ** 2, axis=0)
        self.model_ = PLSRegression(errors.argmin() + 1, scale=False).fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def glmnet(options, family, l1_ratio=1):
    command = [options.rscript, HERE / "glmnet.R", family, str(l1_ratio)]
    return options.rscript and partial(outside, command)


def regression_peers(options, X):
    """None stands for a peer that is not installed, or would take too long."""
    python, small = options.peer_python, X.shape[0] * X.shape[1] < LARGE
    script, path = (
        [python, HERE / "outside_peers.py"],
        {"alphas": 20, "eps": 1e-2, "max_iter": 3000},
    )
    return {
        "glmnet": glmnet(options, "gaussian"),
        "adelie": python and partial(outside, [*script, "adelie"]),
        "LassoCV": small and partial(in_process, LassoCV(**path)),
        "LassoLarsCV": small and partial(in_process, LassoLarsCV()),
        "ElasticNetCV": small
        and partial(in_process, ElasticNetCV(l1_ratio=[0.1, 0.5, 0.9], **path)),
        "RidgeCV": partial(in_process, RidgeCV(np.logspace(-6, 6, 49)), prepare=densified),
        "PLS": partial(in_process, PLSCV(), prepare=densified),
        "abess": python and not sparse.issparse(X) and partial(outside, [*script, "abess"]),
    }


def classification_peers(options, n_classes):
    search = partial(
        LogisticRegressionCV, cv=5, scoring="neg_log_loss", use_legacy_attributes=False
    )
    lasso = search(l1_ratios=[1], solver="liblinear", random_state=0)
    return {
        "glmnet": glmnet(options, "binomial" if n_classes == 2 else "multinomial"),
        # liblinear, far faster than saga here, takes two classes at a time.
        "L1": partial(in_process, lasso if n_classes == 2 else OneVsRestClassifier(lasso)),
        "L2": partial(in_process, search(l1_ratios=[0])),
    }
