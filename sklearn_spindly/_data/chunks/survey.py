"""The first pass, which checks the chunks and learns their sizes."""

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from tqdm import tqdm

from ..._jit.rows import Matrix
from ..._validation.inputs import check_features, check_finite, check_magnitude
from ..influence import hash_rows
from ..statistics import Moments, merge, moments
from .readers import Collection, DaskReader, MappedReader, is_lazy, naming_chunk
from .shards import COLLECTED, Job, Shards, Source, fingerprint


class Survey(NamedTuple):
    hashes: list[np.ndarray]  # of each chunk's rows
    fingerprints: list[int]
    n_stored: int
    moments: Moments | None


def _survey(chunk: Matrix, number: int) -> Survey:
    found = moments(chunk, np.ones(chunk.shape[0]))
    if found is not None and not np.isfinite(found.means).all():
        with naming_chunk(number):
            check_finite(chunk)
    n_stored = chunk.size  # of a sparse matrix, its non-zeros
    return Survey([hash_rows(chunk)], [fingerprint(chunk)], n_stored, found)


def _join(a: Survey, b: Survey) -> Survey:
    lists = a.hashes + b.hashes, a.fingerprints + b.fingerprints
    return Survey(*lists, a.n_stored + b.n_stored, merge(a.moments, b.moments))


def sample_row(X: "Collection | np.ndarray") -> ArrayLike:
    """A row of zeros, with X's column labels."""
    if not hasattr(X, "columns"):
        return np.zeros((1, X.shape[1]))
    import pandas as pd

    return pd.DataFrame(0.0, [0], X.columns)


def open_features(
    estimator: BaseEstimator,
    X: "ArrayLike | Collection",
    reset: bool,
    verbose: bool | int,
    n_threads: int = 1,
) -> Source:
    """`check_features`, except that a large X in chunks stays in them."""
    if not (is_lazy(X) or (isinstance(X, np.memmap) and X.size > COLLECTED)):
        return check_features(estimator, X, reset)
    X = cast("Collection | np.memmap", X)
    bar = tqdm(desc="Passes over X", unit="pass", disable=not verbose)
    reader = MappedReader(X, bar, n_threads) if isinstance(X, np.memmap) else DaskReader(X, bar)
    check_features(estimator, sample_row(X), reset)
    survey = reader.reduce(_survey, [Job(i, (i,)) for i in range(len(reader.chunks))], _join)
    if survey.moments is None:
        raise ValueError("X has no rows.")
    check_magnitude(np.r_[survey.moments.low, survey.moments.high], "X")
    sizes = np.array(list(map(len, survey.hashes)))
    known: dict[object, object] = {
        moments: survey.moments,
        hash_rows: np.concatenate(survey.hashes),
    }
    shards = Shards(
        reader, sizes, survey.fingerprints, reader.columns.count, survey.n_stored, known
    )
    return shards if survey.n_stored > COLLECTED else shards.collect()
