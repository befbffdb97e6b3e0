"""joblib with a progress bar."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

T = TypeVar("T")


class ParallelWithBar(Parallel):
    """Counts finished tasks on `bar`. Unlike a generator of results, every back end allows it."""

    def __init__(self, bar: tqdm, **options: object) -> None:
        super().__init__(**options)
        self._bar, self._counted_before = bar, bar.n

    def print_progress(self) -> None:
        if not self._bar.disable:
            self._bar.update(self._counted_before + self.n_completed_tasks - self._bar.n)


def run_in_turn(functions: Iterable[Callable[[], T]]) -> list[T]:
    return [function() for function in functions]


def run_in_threads(bar: tqdm, n_jobs: int | None, functions: Iterable[Callable[[], T]]) -> list[T]:
    """Call the functions, and lengthen the bar if it has no room for them."""
    tasks = [delayed(function)() for function in functions]
    bar.total = max(bar.total, bar.n + len(tasks))
    return ParallelWithBar(bar, n_jobs=n_jobs, prefer="threads")(tasks)
