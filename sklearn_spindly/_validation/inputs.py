"""Turn what users hold into what the kernels take, or say what is wrong with it."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.validation import validate_data

from .._jit.memory import LARGEST
from .._jit.rows import MALFORMED, SOUND, as_rows, find_defect
from .frames import check_names, check_same_labels, other_labels, refuse_dates
from .params import check_memory

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_CSR = (sparse.csr_array, sparse.csr_matrix)
_PREPARE = (
    "\nFor missing values or text columns, put a SimpleImputer and a OneHotEncoder before this "
    'estimator. The guide\'s page "Missing values and categories" (docs/mixed_tables.md) shows how.'
)


class InputError(ValueError, TypeError):
    """scikit-learn raises either of the two for data that is not numeric."""


class NoColumns(np.ndarray):
    """What a selector passes on for an empty list. Any other array without columns is an error."""


def check_features(estimator: BaseEstimator, X: Any, reset: bool, min_rows: int = 1) -> Any:
    """Return X as a matrix for the kernels, and record or compare its columns.

    NaN and infinity pass: see `as_matrix`.
    """
    matrix = as_matrix(X, min_rows)
    check_columns(estimator, X if len(getattr(X, "columns", ())) else matrix, reset)
    return matrix


def check_columns(estimator: BaseEstimator, X: Any, reset: bool) -> None:
    """Record or compare the number and the labels of the columns of a frame or a matrix."""
    known = estimator.__dict__
    if reset:
        known.pop("_column_labels", None)
    if not hasattr(X, "columns") and "feature_names_in_" not in known:  # no names on either side
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if X.shape[1] == known["n_features_in_"]:
            return
    if not reset:
        check_same_labels(X, known.get("_column_labels"), known.get("feature_names_in_"))
    elif (labels := other_labels(X)) is not None:
        known["_column_labels"] = labels
    if hasattr(X, "columns") and not hasattr(X, "iloc"):
        check_names(estimator, X, reset)
    else:
        validate_data(estimator, X, reset=reset, skip_check_array=True)


def sample_row(X: Any) -> Any:
    """Zeros that have the columns of a matrix or a frame, which need not be in memory."""
    if not hasattr(X, "columns"):
        return np.zeros((1, X.shape[1]))
    import pandas as pd

    return pd.DataFrame(0.0, [0], X.columns)


def as_matrix(X: Any, min_rows: int = 1) -> Any:
    """A C-ordered array or canonical CSR matrix of float32 or float64; X itself if it is one.

    The values are not scanned here. The online kernels notice NaN and infinity for free; other
    callers use `check_finite`.
    """
    if type(X) is NoColumns or (hasattr(X, "columns") and not len(X.columns)):
        return np.zeros((len(X), 1))
    if type(X) is np.ndarray:
        flags = X.flags
        if X.ndim == 2 and X.size and X.dtype in _FLOATS and flags.c_contiguous and flags.aligned:
            return X
    elif hasattr(X, "to_scipy_sparse") and X.ndim == 2:  # from the package `sparse`
        if X.fill_value != 0:
            raise ValueError(f"A sparse X must have a fill_value of 0; got {X.fill_value}.")
        return as_matrix(X.to_scipy_sparse(), min_rows)
    elif sparse.issparse(X) and X.ndim == 2:
        check_memory("A weight for each column of X", X.shape[1])
        if _sparse_defect(X) == SOUND and type(X) in _CSR and X.dtype in _FLOATS and min(X.shape):
            return X
        X = X.astype(X.dtype if X.dtype in _FLOATS else np.result_type(X.dtype, float), copy=True)
        X = X.tocsr()
        X.sum_duplicates()
    refuse_dates(X)
    try:
        X = check_array(
            X,
            accept_sparse="csr",
            dtype=_FLOATS,
            order="C",
            ensure_all_finite=False,
            ensure_min_samples=min_rows,
            input_name="X",
        )
    except (ValueError, TypeError) as error:
        raise InputError(
            f"X must be a numeric matrix without missing values: {error}{_PREPARE}"
        ) from error
    return X if sparse.issparse(X) else np.require(X, requirements=["C", "A", "E"])


def _sparse_defect(X: Any) -> int | None:
    """SOUND if the kernels can take the index arrays as they are. scipy would trust bad ones."""
    defect = None
    if X.format in ("csr", "csc"):
        n_major, n_minor = X.shape if X.format == "csr" else X.shape[::-1]
        rows, kind = as_rows(X)
        data, indices, indptr = rows
        contiguous = (
            data.flags.c_contiguous and indices.flags.c_contiguous and indptr.flags.c_contiguous
        )
        if not contiguous or X.dtype not in _FLOATS:
            rows = rows._make([np.empty(len(data)), indices.copy(), indptr.copy()])
            kind, contiguous = (_FLOATS[0], *kind[1:]), False
        defect = (
            find_defect.trusting(kind, rows, n_minor) if len(indptr) == n_major + 1 else MALFORMED
        )
        if defect == SOUND and not contiguous:
            return None
    elif X.format == "coo" and X.nnz:
        inside = [at.min() >= 0 and at.max() < n for at, n in zip(X.coords, X.shape, strict=True)]
        defect = None if all(inside) else MALFORMED
    if defect == MALFORMED:
        raise ValueError(
            f"X is a malformed {X.format.upper()} matrix: an index lies outside its shape "
            f"{X.shape}, or indptr does not rise from 0 to the number of stored values."
        )
    return defect


def check_finite(X: Any) -> None:
    """Even under scikit-learn's assume_finite, as a NaN would silently cost its column."""
    try:
        with np.errstate(all="ignore"), config_context(assume_finite=False):
            assert_all_finite(X, input_name="X")
    except ValueError as error:
        raise ValueError(f"{error}{_PREPARE}") from None


def check_targets(y: Any, n_rows: int, name: str = "y") -> np.ndarray:
    """Finite float64 values, one or one row of them for each row of X."""
    if not (type(y) is np.ndarray and y.dtype == np.float64):
        y = _as_floats(y, name)
    if not 1 <= y.ndim <= 2 or (y.ndim == 2 and not y.shape[1]):
        raise ValueError(f"{name} must have shape (n_samples,) or (n_samples, n); got {y.shape}.")
    check_length(y, n_rows, name)
    if not (y.item() - y.item() == 0 if y.size == 1 else np.isfinite(y).all()):
        raise ValueError(f"Input {name} contains NaN, infinity or a missing value.")
    return np.ascontiguousarray(y)


def check_length(values: Any, n_rows: int, name: str) -> None:
    if len(values) != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} and {name} has {len(values)}."
        )


def require_target(y: object) -> None:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")


def _as_floats(values: Any, name: str) -> np.ndarray:
    require_target(values)
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        if array.dtype.names:
            raise ValueError("found named fields. For survival times, use SpindlyCoxCV")
        strings = array.dtype == object and any(isinstance(v, str | bytes) for v in array.flat)
        if strings or array.dtype.kind not in "biufO":
            raise ValueError("found text or dates")
        return array.astype(np.float64)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must hold numbers, with none missing: {error}") from error


def check_weights(sample_weight: Any, n_rows: int, allow_all_zero: bool = False) -> Any:
    """None, or one non-negative float64 for each row."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_targets(sample_weight, n_rows, "sample_weight")
    if weights.ndim != 1:
        raise ValueError(f"sample_weight must have shape (n_samples,); got {weights.shape}.")
    if (weights < 0).any():
        raise ValueError(f"sample_weight must not be negative; got {weights.min()}.")
    if not (allow_all_zero or weights.any()):
        raise ValueError("sample_weight is zero for every row, so there is nothing to fit.")
    return weights


def check_offset(offset: Any, n_rows: int, n_outputs: int) -> np.ndarray | None:
    """[row, output]. A vector serves every output, and a number every row."""
    if offset is None:
        return None
    offset = np.full(n_rows, offset) if np.isscalar(offset) else offset
    values = check_targets(offset, n_rows, "offset").reshape(n_rows, -1)
    if values.shape[1] not in (1, n_outputs):
        raise ValueError(f"offset must have 1 or {n_outputs} columns; got {values.shape[1]}.")
    check_magnitude(np.append(values, 1), "offset")
    return np.broadcast_to(values, (n_rows, n_outputs))


def check_shape(name: str, values: Any, shape: tuple[int, ...]) -> np.ndarray:
    """A parameter that holds weights, as a finite float64 array of its own."""
    array = _as_floats(values, name)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite and of shape {shape}; got shape {array.shape}.")
    return np.ascontiguousarray(array)


def check_magnitude(values: np.ndarray, name: str) -> None:
    """For solvers that square their input."""
    largest = max(float(values.max()), -float(values.min())) if values.size else 0.0
    if largest > LARGEST or 0 < largest < 1 / LARGEST:
        raise ValueError(
            f"The largest value in {name} has size {largest:.3g}, whose square leaves the range "
            f"of float64. Rescale {name} to within {1 / LARGEST:g} to {LARGEST:g}."
        )


def drop_weightless(X: Any, weights: np.ndarray | None) -> tuple[Any, np.ndarray, np.ndarray]:
    """X without its rows of weight zero, the weights of the others, and a mask of those."""
    weights = np.ones(X.shape[0]) if weights is None else weights
    kept = weights > 0
    if not kept.any():
        raise ValueError("Every row has weight zero, so there is nothing to fit.")
    check_finite(X)
    if not kept.all():
        X = X[kept]
    check_magnitude(X.data if sparse.issparse(X) else X, "X")
    return X, weights[kept], kept
