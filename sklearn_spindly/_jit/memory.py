"""Arrays for kernels to write to, and the limits of the numbers in them."""

import math
import os

import numpy as np
import psutil

LARGEST = 1e140  # sums of squares must not overflow
# By the bytes in a float: values that differ by no more than this share are one value, rounded.
ROUNDING = {8: 1e-13, 4: 1e-6}
LINE = 8  # doubles in a cache line
# A vectorised loop falls back to scalar code, which sums in another order, when it finds its output
# within four vectors of an input. A margin keeps the allocator's luck out of the results.
MARGIN = 4 * LINE
LIMIT_VARIABLE = "SKLEARN_SPINDLY_MEMORY_LIMIT"
_HALF_THE_MEMORY = psutil.virtual_memory().total / 2


def memory_limit() -> float:
    """The bytes that one array may take."""
    if (text := os.environ.get(LIMIT_VARIABLE)) is None:
        return _HALF_THE_MEMORY
    if not text.replace(".", "", 1).isdigit():
        raise ValueError(f"{LIMIT_VARIABLE} must be a number of GiB; got {text!r}.")
    return float(text) * 2**30


def zeros(*shape: int) -> np.ndarray:
    """Doubles that start on a cache line and have no other array close by."""
    size = math.prod(shape)
    memory = np.zeros(size + 2 * MARGIN + LINE)
    start = MARGIN + -memory.__array_interface__["data"][0] // 8 % LINE
    return memory[start : start + size].reshape(shape)


def padded(array: np.ndarray) -> np.ndarray:
    """With zeros added to each row, up to whole vectors, which spare each loop its scalar tail."""
    n = array.shape[-1]
    result = zeros(*array.shape[:-1], whole_lines(n))
    result[..., :n] = array
    return result


def whole_lines(n: int) -> int:
    return max(n + -n % LINE, LINE)
