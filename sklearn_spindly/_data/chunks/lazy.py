"""Predictions for a Dask collection, as a Dask array."""

import copy
import functools
import inspect
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from ..._validation.inputs import check_length, sample_row
from .partners import Partners
from .readers import Collection, Columns, is_lazy, naming_chunk, row_chunks, unwrapped

if TYPE_CHECKING:
    import dask.array

F = TypeVar("F", bound=Callable[..., np.ndarray])


def lazy_for_dask(method: F) -> F:
    """For a method of X, and perhaps of an `offset` for each row."""

    @functools.wraps(method)
    def wrapper(self: object, X: object, *args: object, **kwargs: object) -> object:
        if not is_lazy(X := X if type(X) is np.ndarray else unwrapped(X)):
            return method(self, X, *args, **kwargs)
        offset = inspect.signature(method).bind(self, X, *args, **kwargs).arguments.get("offset")
        offset = _in_step(X, offset)
        return _predict(self, method.__name__, X, offset)

    return cast(F, wrapper)


def _in_step(X: Collection, offset: ArrayLike | None) -> ArrayLike | None:
    import dask

    if (partners := Partners(X, {"offset": offset})).shuffled:
        raise ValueError(
            "Dask shuffles the rows of X anew each time, so predictions could not be matched with "
            "them. Persist the whole table first, or predict within its map_partitions."
        )
    return partners.loaded(dask.compute(partners.beside)[0])["offset"]


def _predict(model: object, name: str, X: Collection, offset: object) -> "dask.array.Array":
    import dask
    import dask.array

    columns, chunks = Columns.of(X), row_chunks(X)
    sizes = [math.nan] * len(chunks) if columns.labels else X.chunks[0]
    extras: list[list] = [[]] * len(chunks)
    if np.isscalar(offset):
        extras = [[offset]] * len(chunks)
    elif offset is not None:
        if np.isnan(sizes).any():
            sizes = dask.compute(*(chunk.shape[0] for chunk in chunks))
        check_length(offset, int(sum(sizes)), "offset")
        extras = [[part] for part in np.split(np.asarray(offset), np.cumsum(sizes)[:-1])]
    # This finds the result's type, and a wrong column or a missing offset, before any work is done.
    example = getattr(model, name)(
        sample_row(X), *([] if offset is None else [np.atleast_1d(np.asarray(offset))[:1]])
    )
    frozen = copy.deepcopy(model)
    for label in ("feature_names_in_", "_column_labels"):  # `columns` compares them
        vars(frozen).pop(label, None)
    shared = dask.delayed([frozen, name, columns, example[:0]], traverse=False)
    parts = [
        dask.array.from_delayed(
            dask.delayed(_on_chunk)(shared, chunk, number, *extras[number]),
            (size, *example.shape[1:]),
            meta=example[:0],
        )
        for number, (chunk, size) in enumerate(zip(chunks, sizes, strict=True))
    ]
    return dask.array.concatenate(parts)


def _on_chunk(shared: list, chunk: object, number: int, *extras: np.ndarray) -> np.ndarray:
    model, name, columns, nothing = shared
    matrix = columns.read(chunk, number)
    with naming_chunk(number):
        return getattr(model, name)(matrix, *extras) if matrix.shape[0] else nothing
