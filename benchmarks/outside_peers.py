"""adelie and abess, which need an environment of their own. `batch.py` runs this file in it.

Usage: python outside_peers.py METHOD FOLDER. It reads the split in FOLDER and writes the test
predictions and the seconds that fitting took.
"""

import sys
import time
import warnings
from pathlib import Path

import abess
import adelie
import numpy as np
from scipy import sparse


def adelie_lasso(X, y, X_test):
    if sparse.issparse(X):
        matrix = adelie.matrix.sparse(sparse.csc_matrix(X))
    else:
        matrix = np.asfortranarray(X)
    glm, quiet = adelie.glm.gaussian(y), {"progress_bar": False}
    search = adelie.cv_grpnet(matrix, glm, n_folds=5, seed=0, min_ratio=1e-2, **quiet)
    state = search.fit(matrix, glm, **quiet)
    return X_test @ state.betas[-1].toarray()[0] + state.intercepts[-1]


def best_subset(X, y, X_test):
    varies = X.std(axis=0) > 1e-9  # abess refuses constant columns
    return abess.LinearRegression(cv=5).fit(X[:, varies], y).predict(X_test[:, varies])


def read(path):
    dense = path.with_suffix(".npy")
    return np.load(dense) if dense.exists() else sparse.load_npz(path.with_suffix(".npz"))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    method, folder = {"adelie": adelie_lasso, "abess": best_subset}[sys.argv[1]], Path(sys.argv[2])
    warm_up = np.random.default_rng(0).standard_normal((30, 5))
    method(warm_up, warm_up[:, 0] + warm_up[::-1, 1], warm_up)
    for split in sorted(folder.iterdir()):
        data = [read(split / name) for name in ("X", "y", "X_test")]
        start = time.perf_counter()
        predictions = method(*data)
        np.savez(split / "result", predictions=predictions, seconds=time.perf_counter() - start)
