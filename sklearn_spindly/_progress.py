"""joblib with a progress bar."""

from typing import Any

from sklearn.utils.parallel import Parallel
from tqdm import tqdm


class ParallelWithBar(Parallel):
    """Counts finished tasks on `bar`. Unlike a generator of results, every back end allows it."""

    def __init__(self, bar: tqdm, **options: Any) -> None:
        super().__init__(**options)
        self._bar, self._counted_before = bar, bar.n

    def print_progress(self) -> None:
        if not self._bar.disable:
            self._bar.update(self._counted_before + self.n_completed_tasks - self._bar.n)
