"""The p-norm algorithm: w = sign(θ) |θ|^(p-1) / ‖θ‖_p^(p-2)."""

from typing import Any, NamedTuple

import numpy as np

from ..elementary import power
from ..model import Output
from ..rows import Row, largest_entry
from . import rule


@rule(n_planes=2, local=False)
class PNorm(NamedTuple):
    """θ is kept in units of its first step (`offset`), so that its powers stay in range."""

    p: float

    def weight(self, out: Output, j: Any) -> Any:
        total = max(out.head["total"], 1e-300)
        return out.planes[1, j] * (out.head["offset"] * power(total, 2 / self.p - 1))

    def learn(self, out: Output, row: Row, step: float) -> None:
        theta, link, head = out.planes[0], out.planes[1], out.head
        if head.offset == 0:
            head.offset = abs(step) * largest_entry(row)
            if head.offset == 0:
                return
        step, change = step / head.offset, 0.0
        for k in range(len(row.values)):
            j = row.column(k)
            moved = theta[j] + step * row.values[k]
            linked = np.copysign(power(abs(moved), self.p - 1), moved)
            change += moved * linked - theta[j] * link[j]
            theta[j], link[j] = moved, linked
        head.total += change
        head.largest_total = max(head.largest_total, head.total)
        if head.total < 1e-3 * head.largest_total:  # cancellation has cost the total digits
            total = 0.0
            for column in range(len(theta)):
                total += theta[column] * link[column]
            head.total = head.largest_total = total
