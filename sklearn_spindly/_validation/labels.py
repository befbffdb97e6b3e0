"""Class labels and their weights."""

from typing import Any

import numpy as np
from sklearn.utils import column_or_1d

from .inputs import InputError, check_length, require_target
from .params import NON_NEGATIVE, check_param

MOST_LONE_CLASSES = 200  # a small sample of many real classes has fewer
ClassWeight = dict | str | None


def check_labels(y: Any, n_rows: int, name: str = "y") -> np.ndarray:
    """One-dimensional labels of one type, none missing."""
    require_target(y)
    try:
        labels = column_or_1d(y, warn=True)
        if labels.dtype == object:  # such as pandas' nullable integers and booleans
            if len({isinstance(label, str) for label in labels}) > 1:
                raise ValueError("found a missing value, or text mixed with numbers")
            if len(labels) and not isinstance(labels[0], str):
                labels = np.array(labels.tolist())
                if labels.dtype == object:
                    raise ValueError(
                        "found a missing value, or something that is no number or text"
                    )
        if labels.dtype.kind == "f" and not np.isfinite(labels).all():
            raise ValueError(f"Input {name} contains NaN or infinity")
        if labels.dtype.kind == "f" and (labels % 1).any():
            raise ValueError("Unknown label type: continuous. Did you mean a regressor?")
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must hold class labels: {error}") from error
    check_length(labels, n_rows, name)
    return labels


def find_classes(labels: np.ndarray) -> np.ndarray:
    classes, counts = np.unique(labels, return_counts=True)
    alone = np.count_nonzero(counts == 1)
    if alone > max(MOST_LONE_CLASSES, len(labels) / 2):
        raise ValueError(
            f"y has {len(classes):,} classes in {len(labels):,} rows, most with a single row. It "
            "looks like an ID column or a regression target."
        )
    return classes


def number_classes(labels: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The classes of the rows that have weight, and each row's place among them."""
    classes = find_classes(labels if weights is None else labels[weights > 0])
    return classes, np.searchsorted(classes, labels).clip(max=len(classes) - 1)


def class_factors(
    class_weight: dict | str, classes: np.ndarray, codes: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """What `class_weight` multiplies each row's weight by."""
    if isinstance(class_weight, str):
        totals = np.bincount(codes, weights, len(classes))
        return (totals.sum() / (np.count_nonzero(totals) * np.where(totals, totals, 1)))[codes]
    labels = classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    if unknown and any(label not in class_weight for label in labels):
        raise ValueError(f"class_weight names {unknown}, but the classes are {labels}.")
    for label, weight in class_weight.items():
        check_param(f"class_weight[{label!r}]", weight, NON_NEGATIVE)
    return np.array([class_weight.get(label, 1) for label in labels], float)[codes]
