"""A matrix whose products are shared out among threads. Each sum is as one thread would make it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..._jit.compiler import remote
from . import Divisible


class Threaded:
    def __init__(self, matrix: Divisible, n_threads: int) -> None:
        self._pool = ThreadPoolExecutor(n_threads)
        self._parts = [remote(matrix.for_one_thread()) for _ in range(n_threads)]

    def multiply(self, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
        self._share([part.multiply_part for part in self._parts], chosen, packed, out)

    def correlate(self, chosen: np.ndarray, vectors: np.ndarray, packed: np.ndarray) -> None:
        self._share([part.correlate_part for part in self._parts], chosen, vectors, packed)

    def _share(self, methods: list[Callable[..., None]], *arrays: np.ndarray) -> None:
        tasks = [
            self._pool.submit(method, *arrays, i, len(methods)) for i, method in enumerate(methods)
        ]
        for task in tasks:
            task.result()
