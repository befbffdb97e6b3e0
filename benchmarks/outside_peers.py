"""adelie and abess, which need an environment of their own. `batch_methods.py` runs this in it.

Usage: python outside_peers.py METHOD FOLDER. For each split in FOLDER it writes the seconds that
fitting took, whether it warned, and the test predictions.
"""

import sys
import time
import warnings
from pathlib import Path

import abess
import adelie
import numpy as np
from scipy import io, sparse


def adelie_lasso(X, y, X_test, groups=None):
    """Timed on 20 penalties. While the last is the best, it gets a longer path off the clock."""
    dense = not sparse.issparse(X)
    matrix = np.asfortranarray(X) if dense else adelie.matrix.sparse(sparse.csc_matrix(X))
    glm, quiet, seconds = adelie.glm.gaussian(y), {"progress_bar": False, "groups": groups}, []
    for decades in (2, 4, 6):
        path = {"min_ratio": 10.0**-decades, "lmda_path_size": 10 * decades}
        start = time.perf_counter()
        search = adelie.cv_grpnet(matrix, glm, n_folds=5, seed=0, **path, **quiet)
        state = search.fit(matrix, glm, lmda_path_size=max(search.best_idx + 1, 2), **quiet)
        seconds.append(time.perf_counter() - start)
        if search.best_idx < len(search.lmdas) - 1:
            break
    return seconds[0], X_test @ state.betas[-1].toarray()[0] + state.intercepts[-1]


def best_subset(X, y, X_test):
    varies = X.std(axis=0) > 1e-9  # abess refuses constant columns
    X, start = X[:, varies], time.perf_counter()
    model = abess.LinearRegression(cv=5).fit(X, y)
    return time.perf_counter() - start, model.predict(X_test[:, varies])


def read(path):
    if not path.exists():
        return io.mmread(path.with_suffix(".mtx")).tocsr()
    return np.fromfile(path).reshape(-1, int(np.fromfile(path.with_name("width"))[0]))


if __name__ == "__main__":
    method, folder = {"adelie": adelie_lasso, "abess": best_subset}[sys.argv[1]], Path(sys.argv[2])
    warm_up = np.random.default_rng(0).standard_normal((30, 5))
    adelie.logger.logger.addFilter(lambda record: warnings.warn(record.msg, stacklevel=1))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", FutureWarning)
        method(warm_up, warm_up[:, 0] + warm_up[::-1, 1], warm_up)
        for split in sorted(folder.iterdir()):
            caught.clear()
            data = read(split / "X"), np.fromfile(split / "y"), read(split / "X_test")
            if (split / "groups").exists():  # where each one starts
                data += (np.fromfile(split / "groups").astype(int),)
            seconds, predictions = method(*data)
            np.r_[seconds, bool(caught), predictions].tofile(split / "result")
