"""The p-norm algorithm: w = sign(θ) |θ|^(p-1) / ‖θ‖_p^(p-2)."""

import numpy as np

from ..._jit.elementary import power
from ..._jit.rows import Row, largest_entry
from . import Index, Output, Rule, Weight


class PNorm(Rule):
    """θ is kept in units of its first step (`unit`), so that its powers stay in range."""

    p: float

    planes_name = "theta_and_power"
    n_planes = 2
    local = False
    scalars = ("unit", "total", "largest_total")

    def weight(self, out: Output, j: Index) -> Weight:
        total = max(out.own["total"], 1e-300)
        return out.planes[1, j] * (out.own["unit"] * power(total, 2 / self.p - 1))

    def learn(self, out: Output, row: Row, step: float) -> None:
        theta, link, own = out.planes[0], out.planes[1], out.own
        if own.unit == 0:
            own.unit = abs(step) * largest_entry(row)
            if own.unit == 0:
                return
        step, change = step / own.unit, 0.0
        for k in range(len(row.values)):
            j = row.column(k)
            moved = theta[j] + step * row.values[k]
            linked = np.copysign(power(abs(moved), self.p - 1), moved)
            change += moved * linked - theta[j] * link[j]
            theta[j], link[j] = moved, linked
        own.total += change
        own.largest_total = max(own.largest_total, own.total)
        if own.total < 1e-3 * own.largest_total:  # cancellation has cost the total digits
            total = 0.0
            for column in range(len(theta)):
                total += theta[column] * link[column]
            own.total = own.largest_total = total

    def assign(self, out: Output, weights: np.ndarray) -> None:
        largest = np.abs(weights).max()
        link = weights / (largest or 1.0)
        out.planes[:] = np.sign(link) * np.abs(link) ** (1 / (self.p - 1)), link
        total = out.own["total"] = out.own["largest_total"] = out.planes[0] @ link
        out.own["unit"] = largest * total ** (1 - 2 / self.p)
