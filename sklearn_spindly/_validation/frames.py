"""What scikit-learn lets through in a data frame: dates, and column labels that are not text."""

import re
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

# In the name of a type of NumPy, pandas, polars or pyarrow.
_TEMPORAL = re.compile("date|time|duration|period", re.IGNORECASE)


def refuse_dates(X: Any) -> None:
    """A date would be read as a count of its own unit, which differs from frame to frame."""
    if hasattr(X, "columns"):
        types = X.schema.types if hasattr(X, "column_names") else getattr(X, "dtypes", [])
        if not (dates := set(filter(_is_temporal, set(types)))):
            return
        names = [name for name, kind in zip(_labels(X), types, strict=True) if kind in dates]
        where = f"column {', '.join(map(repr, names[:5]))}"
    elif isinstance(X, np.ndarray | list | tuple) and np.iterable(X) and len(X) and _holds_dates(X):
        where = "a column"
    else:
        return
    raise ValueError(
        f"X has dates, times or durations in {where}. Convert them to numbers in a unit of your "
        'choice, for example with (dates - pd.Timestamp("2020-01-01")) / pd.Timedelta(days=1).'
    )


def _is_temporal(dtype: object) -> bool:
    categories = getattr(dtype, "categories", None)
    return bool(_TEMPORAL.search(str(getattr(categories, "dtype", dtype))))


def _holds_dates(X: Any) -> bool:
    first = X[0] if isinstance(X[0], list | tuple) else np.ravel(X[0])
    cells = first[:1] if getattr(first, "dtype", object) != np.dtype(object) else first
    return any(_is_temporal(kind.__name__) for kind in set(map(type, cells)))


def _labels(frame: Any) -> Any:
    return frame.column_names if hasattr(frame, "column_names") else frame.columns


def other_labels(X: Any) -> np.ndarray | None:
    """A frame's column labels if they are not text, such as wavelengths or gene numbers."""
    labels: Any = _labels(X) if hasattr(X, "columns") else []
    if not len(labels) or isinstance(labels[0], str):
        return None
    numeric = labels.dtype.kind in "iuf"
    return np.array(labels) if numeric else np.array(list(map(str, labels)), object)


def check_same_labels(X: Any, labels: np.ndarray | None, names: np.ndarray | None) -> None:
    """Compare X's columns with those at `fit`, unless both are text: scikit-learn does that."""
    before, now = names if labels is None else labels, other_labels(X)
    if now is None and labels is not None and hasattr(X, "columns"):
        now = np.array(_labels(X), object)
    if before is None or now is None or np.array_equal(before, now):
        return
    old, new = before.astype(str).tolist(), now.astype(str).tolist()
    unnamed = _are_positions(before) or _are_positions(now)
    if old != new and (sorted(old) == sorted(new) or not unnamed):
        raise _mismatch(old, new)


def check_names(estimator: BaseEstimator, X: Any, reset: bool) -> None:
    """For frames other than pandas', whose names scikit-learn may not see."""
    names, before = np.array(_labels(X), object), getattr(estimator, "feature_names_in_", None)
    if reset:
        estimator.feature_names_in_, estimator.n_features_in_ = names, len(names)
    elif before is not None and not np.array_equal(before, names):
        raise _mismatch(before.tolist(), names.tolist())
    elif len(names) != estimator.n_features_in_:
        raise ValueError(
            f"X has {len(names)} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input."
        )


def _mismatch(old: list[str], new: list[str]) -> ValueError:
    pairs = enumerate(zip(old, new, strict=False))
    at = next((j for j, (a, b) in pairs if a != b), min(len(old), len(new)))
    return ValueError(
        "The feature names should match those that were passed during fit, in the same order. "
        f"From column {at} on they were {old[at : at + 5]} then, and are {new[at : at + 5]} now."
    )


def _are_positions(labels: np.ndarray) -> bool:
    """pandas numbers the columns of a frame that was given no names."""
    return np.array_equal(labels, np.arange(len(labels)))


def labels_of(X: Any) -> np.ndarray | None:
    """A frame's column labels, if it has any."""
    if not len(getattr(X, "columns", ())):
        return None
    labels = other_labels(X)
    if labels is None:
        return np.array(_labels(X), object)
    return None if _are_positions(labels) else labels


def column_names(estimator: BaseEstimator) -> np.ndarray | None:
    """The labels of the columns that the estimator was fitted on, if they had any."""
    names = getattr(estimator, "feature_names_in_", getattr(estimator, "_column_labels", None))
    return None if names is None or _are_positions(names) else names
