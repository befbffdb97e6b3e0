"""The losses that have names, each computed entry by entry."""

from collections.abc import Callable

import numpy as np

Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]


def squared_error(y_true: np.ndarray, y_pred: np.ndarray) -> np.ndarray:
    return np.square(y_true - y_pred)


def absolute_error(y_true: np.ndarray, y_pred: np.ndarray) -> np.ndarray:
    return np.abs(y_true - y_pred)


def sign_error(y_true: np.ndarray, y_pred: np.ndarray) -> np.ndarray:
    """Count a wrong sign as 1, and a prediction of 0 as a coin toss."""
    return np.abs(np.sign(y_true) - np.sign(y_pred)) / 2


LOSSES: dict[str, Loss] = {f.__name__: f for f in (squared_error, absolute_error, sign_error)}
