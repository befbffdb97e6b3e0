"""The automatic step for narrow rows: recursive least squares, with the mobility as its prior.

The quadratic model is solved exactly each time the stream has grown by a share. In between, each
row takes a Newton step. An epoch of a fit is one Newton step on all the rows.
"""

import math

import numpy as np

from ..._jit.compiler import subroutine
from ..._jit.rows import Row
from ..losses import Loss
from ..model import Model
from ..scales import reach, relative_weight
from ..tuning import (
    BETTER,
    BROADER,
    FEWEST_SPARE_ROWS,
    LEAST_BREADTH,
    LEAST_CURVATURE,
    REFRESH,
    SETTLED,
    SURPRISE,
)
from . import Phase, symmetric
from .columns import COUNT, MEAN, TINY, VARIANCE, WEIGHTS, ScaledStepper
from .quadratic import (
    ANCHOR,
    COUNTED,
    DOUBT,
    EARLIER_ANCHOR,
    INVERSE_SCALE,
    ORIGIN,
    PULL,
    RIDGE,
    WAITING,
    Quadratics,
)


class SecondOrder(ScaledStepper):
    models: Quadratics
    scratch: np.ndarray  # four vectors; the first is the present row in standard units
    fewest_values: float  # for a column to take part; in a stream, one says nothing of its scale

    def observe(self, model: Model, row: Row, y: np.ndarray, recency: float) -> None:
        self.scales.track_targets(model, y, recency)
        self.scales.track_columns(model, row, self.scales.inspect(model, row)[0], recency, math.inf)

    def begin_epoch(self, model: Model, loss: Loss, streaming: bool) -> None:
        for k in range(0 if streaming else len(model.heads)):
            if not model.heads[k].stopped:
                self.models.clear(k, loss.is_quadratic())

    def advance(
        self, model: Model, loss: Loss, row: Row, y: np.ndarray, weight: float, phase: Phase
    ) -> None:
        tally = model.tally
        weight = relative_weight(tally, weight, self.window)
        # Nothing vouches for a stream's first row, but as the origin it can do no harm.
        unproven = phase.streaming and tally.rows == 1 and not self.scales.fit_intercept
        usable = not unproven and self.is_within_reach(model, row)
        for k in range(len(model.heads)):
            head, record = model.heads[k], self.models.records[k]
            if head.stopped or not (usable and self.scales.admits(k, y)):
                head.loss = head.loss if head.stopped else 0.0
                continue
            self.accumulate(model, k, row, weight)
            if phase.streaming or tally.epoch == 0 or not loss.is_quadratic():
                self.models.add_curvature(k, self.scratch[0], weight * head.curvature)
            growth = tally.steps - record.solved_at
            if phase.streaming:
                self.newton_step(model, k, weight)
                surprised = growth >= WAITING and record.error > SURPRISE * record.solved_error
                due = surprised or growth >= REFRESH * min(record.solved_at, self.window)
            else:  # a few early solutions give the first epoch a meaningful loss
                due = tally.epoch == 0 and growth >= WAITING * record.solved_at
            if due:
                _solve(self, model, k, self.memory(model, k, loss) if phase.streaming else 1.0)

    def end_epoch(self, model: Model, loss: Loss, streaming: bool) -> None:
        for k in range(0 if streaming else len(model.heads)):
            head, record = model.heads[k], self.models.records[k]
            if head.stopped or not record.solved_at:
                continue
            worse = model.tally.epoch > 1 and head.epoch_loss > 1.01 * record.last_loss
            if worse and not self.scales.regression:
                self.retreat(model, k)
            elif abs(head.epoch_loss - record.last_loss) > SETTLED * head.epoch_loss:
                record.last_loss = head.epoch_loss
                _solve(self, model, k, 1.0)
            record.solved_at = model.tally.steps

    def is_within_reach(self, model: Model, row: Row) -> bool:
        x, rows, distance = row.values, model.tally.rows, 0.0
        counts, means, variances = model.planes[COUNT], model.planes[MEAN], model.planes[VARIANCE]
        for j in range(len(x)):
            known = variances[j] + (
                means[j] ** 2 if (counts[j] < rows) | (variances[j] == 0) else 0
            )
            distance += (x[j] - means[j]) ** 2 / (known + TINY) if x[j] != 0 else 0.0
        return distance <= reach(rows) * len(x)

    def measure(self, model: Model, j: int) -> tuple[float, float]:
        """A column's centre and inverse scale over all rows."""
        planes, rows, centring = model.planes, model.tally.rows, self.scales.fit_intercept
        mean, zeros = planes[MEAN, j], (rows - planes[COUNT, j]) / rows
        variance = (1 - zeros) * (planes[VARIANCE, j] + (zeros if centring else 1.0) * mean * mean)
        known = variance > TINY and min(planes[COUNT, j], rows - 1) >= self.fewest_values
        return (mean - zeros * mean) * centring, 1 / math.sqrt(variance) if known else 0.0

    def noise(self, k: int) -> float:
        """For classes, unequal weights make the rows worth fewer."""
        record = self.models.records[k]
        unequal = math.sqrt((record.weight_squares + 1) / (record.weight_sum + 1))
        size = record.dispersion if self.scales.regression else unequal
        return size / math.sqrt(self.scales.worth)

    def precision(self, model: Model, k: int, j: int, floor: float) -> float:
        """Of the prior on a weight, over that of the noise."""
        record, unit = self.models.records[k], self.scales.unit(k)
        inverse = self.models.vectors[k, INVERSE_SCALE, j]
        if unit == 0 or inverse == 0:
            return 1.0
        noise = self.noise(k) or unit
        size = abs(model.planes[WEIGHTS + k, j]) / inverse / unit
        variance = record.breadth * self.scales.geometry.mobility(size, floor)
        return (noise / unit) ** 2 / variance

    def accumulate(self, model: Model, k: int, row: Row, weight: float) -> None:
        """Standardise the row, and add all but its curvature to the model."""
        head, record, vectors = model.heads[k], self.models.records[k], self.models.vectors[k]
        x, values, weights, d = (
            row.values,
            self.scratch[0],
            model.planes[WEIGHTS + k],
            len(row.values),
        )
        origin, inverses, anchor, pull = (
            vectors[ORIGIN],
            vectors[INVERSE_SCALE],
            vectors[ANCHOR],
            vectors[PULL],
        )
        new = 0
        for j in range(d):
            new += (inverses[j] == 0) & (x[j] != origin[j])
        if new or not record.solved_at:
            _admit_columns(self, model, k)
        if self.scales.unit(k) == 0:
            anchor[d] = head.intercept  # which follows the target until that varies
        moved, values[d] = head.intercept - anchor[d], self.scales.fit_intercept
        for j in range(d):
            values[j] = (x[j] - origin[j]) * inverses[j]
            moved += (weights[j] - anchor[j]) * x[j]
        force = weight * (head.curvature * moved - head.slope)
        for j in range(d + 1):
            pull[j] += force * values[j]
        record.squares += head.slope**2
        record.error += force * (force / (weight * head.curvature + 1e-300))
        record.n_squares += 1
        record.count += 1
        if model.tally.epoch == 0 and not self.scales.regression:
            capped = min(weight, math.sqrt(model.tally.rows))  # one huge weight fits only its row
            record.n_seen, record.n_positive = (
                record.n_seen + 1,
                record.n_positive + (head.slope < 0),
            )
            record.weight_sum += capped * head.slope**2
            record.weight_squares += (capped * head.slope) ** 2

    def newton_step(self, model: Model, k: int, weight: float) -> None:
        head, inverse, direction = model.heads[k], self.models.inverses[k], self.scratch[1]
        curvature = weight * head.curvature
        leverage = curvature * symmetric.apply_inverse(
            inverse, self.scratch[0], direction, curvature
        )
        self.move_along(model, k, direction, -weight * head.slope / (1 + leverage))

    def move_along(self, model: Model, k: int, direction: np.ndarray, length: float) -> None:
        """The direction is in standard units."""
        vectors, weights, drift = self.models.vectors[k], model.planes[WEIGHTS + k], 0.0
        origin, inverses, d = vectors[ORIGIN], vectors[INVERSE_SCALE], len(weights)
        for j in range(d):
            change = length * direction[j] * inverses[j]
            weights[j] += change
            drift += change * origin[j]
        model.heads[k].intercept += length * direction[d] - drift

    def retreat(self, model: Model, k: int) -> None:
        """Halve a Newton step that raised the loss."""
        vectors, weights = self.models.vectors[k], model.planes[WEIGHTS + k]
        self.models.flush(k)
        for j in range(len(weights) + 1):
            vectors[ANCHOR, j] = (vectors[ANCHOR, j] + vectors[EARLIER_ANCHOR, j]) / 2
            vectors[PULL, j] = 0.0
        self.return_to_anchor(model, k)

    def return_to_anchor(self, model: Model, k: int) -> None:
        anchor, weights = self.models.vectors[k, ANCHOR], model.planes[WEIGHTS + k]
        for j in range(len(weights)):
            weights[j] = anchor[j]
        model.heads[k].intercept = anchor[-1]

    def memory(self, model: Model, k: int, loss: Loss) -> float:
        """The share of the model to keep at a solution."""
        record, steps, noise = self.models.records[k], model.tally.steps, model.heads[k].noise
        kept = math.exp((record.solved_at - steps) / self.window)
        if not loss.is_quadratic():  # the curvature was measured at worse weights
            kept *= record.solved_at / steps
        if self.window < math.inf and record.squares > 0 and noise > 0:  # has the stream changed?
            usual = SURPRISE * noise * noise * record.n_squares / record.squares
            kept *= min(1.0, max(usual, record.n_squares / record.count))
        return kept

    def renew(self, model: Model, k: int, kept: float) -> None:
        """Forget, and change to the present units. A column that was absent forgets nothing."""
        vectors, ratios, offsets = self.models.vectors[k], self.scratch[1], self.scratch[2]
        counts, d = model.planes[COUNT], model.planes.shape[1]
        self.models.flush(k)
        if kept < 1:
            for j in range(d + 1):
                ratios[j] = 1.0 if j < d and counts[j] == vectors[COUNTED, j] else math.sqrt(kept)
            self.models.discount(k, ratios)
        for j in range(d):
            (origin, inverse), before = self.measure(model, j), vectors[INVERSE_SCALE, j]
            ratios[j] = inverse / before if before else 0.0
            offsets[j] = (vectors[ORIGIN, j] - origin) * inverse
            vectors[ORIGIN, j], vectors[INVERSE_SCALE, j], vectors[COUNTED, j] = (
                origin,
                inverse,
                counts[j],
            )
        self.models.restandardise(k, ratios, offsets)

    def reconsider(self, model: Model, k: int, floor: float) -> None:
        """After a solution: MacKay's rule for the prior's breadth, and the noise by GCV."""
        record, weights, unit = (
            self.models.records[k],
            model.planes[WEIGHTS + k],
            self.scales.unit(k),
        )
        inverses, variances, precisions = (
            self.models.vectors[k, INVERSE_SCALE],
            self.scratch[0],
            self.scratch[3],
        )
        fit = freedom = 0.0
        for j in range(len(weights)):
            if inverses[j] > 0 and unit > 0:
                size = abs(weights[j]) / inverses[j] / unit
                fit += size * size / self.scales.geometry.mobility(size, floor)
                freedom += 1 - precisions[j] * variances[j]
        record.breadth = max(fit / max(freedom, 1e-3), LEAST_BREADTH)
        spare = record.count - freedom - 1
        record.dispersion = model.heads[k].noise
        if spare > FEWEST_SPARE_ROWS:
            # Under Huber's loss the model's error counts an outlier in full, and the slopes do not.
            size = min(math.sqrt(record.error / record.count), record.dispersion)
            record.dispersion = size * (record.count / spare)
        self.sharpen(model, k, floor)

    def sharpen(self, model: Model, k: int, floor: float) -> None:
        """Let each weight be either zero or as the prior has it, and learn the share that is zero.

        What the rows say of a weight is its posterior with its own prior divided out. The doubt
        makes a Gaussian prior shrink it just as the mixture would.
        """
        record, vectors, weights = (
            self.models.records[k],
            self.models.vectors[k],
            model.planes[WEIGHTS + k],
        )
        inverses, doubts, ratios = vectors[INVERSE_SCALE], vectors[DOUBT], self.scratch[1]
        variances, precisions, d = self.scratch[0], self.scratch[3], len(weights)
        noise = self.noise(k)
        if not self.scales.regression:  # near separation, the curvature understates the evidence
            share = (record.n_positive + 1) / (record.n_seen + 2)
            unseen = record.weight_sum / (record.n_seen + 1)  # later epochs flatter the model
            brier = unseen if model.tally.epoch else model.heads[k].noise ** 2
            noise *= math.sqrt(min(brier / (share * (1 - share)), 1.0))
        for j in range(d):
            ratios[j], doubts[j] = 1.0, 0.0
            if inverses[j] > 0 and noise > 0 and not record.inherited:
                prior = self.precision(model, k, j, floor) + 1e-300
                doubts[j] = prior + max(1 / variances[j] - precisions[j], 0.0)
                square = (weights[j] / (inverses[j] * variances[j] * noise)) ** 2 / doubts[j]
                ratios[j] = math.exp(-square / 2) * math.sqrt(doubts[j] / prior)
        odds = _odds_of_zero(ratios[:d])
        for j in range(d):
            doubts[j] *= min(odds * ratios[j], 1e6)


@subroutine
def _odds_of_zero(ratios: np.ndarray) -> float:
    """The likeliest, given each weight's likelihood ratio and one more weight that is not zero."""
    low, high = 0.0, 1.0  # the share of zeros
    for _ in range(12):
        share, slope = (low + high) / 2, 0.0
        for j in range(len(ratios)):
            slope += (ratios[j] - 1) / (1 + share * (ratios[j] - 1))
        low, high = (share, high) if slope > 1 / (1 - share) else (low, share)
    return low / (1 - low)


@subroutine
def _admit_columns(step: SecondOrder, model: Model, k: int) -> None:
    """A column that varies for the first time cannot wait for the next solution."""
    vectors, record, inverse = (
        step.models.vectors[k],
        step.models.records[k],
        step.models.inverses[k],
    )
    d, floor, first = model.planes.shape[1], step.scales.floor(k), not record.solved_at
    if first:
        record.solved_at, record.breadth = model.tally.steps, LEAST_BREADTH
        vectors[ANCHOR, d], inverse[d, d] = model.heads[k].intercept, 1 / (record.inherited + 1)
    for j in range(d):
        if vectors[INVERSE_SCALE, j] == 0:
            origin, scale = step.measure(model, j)
            vectors[INVERSE_SCALE, j] = scale
            inverse[j, j] = 1 / (step.precision(model, k, j, floor) + record.inherited)
            if first:
                vectors[ANCHOR, j] = model.planes[WEIGHTS + k, j]
            # The column's past is a single value, which after a false start is best forgotten.
            if (
                first
                or not scale
                or abs(vectors[ORIGIN, j] - origin) * scale > math.sqrt(reach(model.tally.rows))
            ):
                vectors[ORIGIN, j] = origin


@subroutine
def _solve(step: SecondOrder, model: Model, k: int, kept: float) -> None:
    head, record, vectors = model.heads[k], step.models.records[k], step.models.vectors[k]
    change, pull, precisions = step.scratch[1], step.scratch[2], step.scratch[3]
    d, steps, floor = model.planes.shape[1], model.tally.steps, step.scales.floor(k)
    behind, count = record.behind_noise, record.behind_noise + record.n_squares
    head.noise = math.sqrt((head.noise**2 * behind + record.squares) / max(count, 0.5))
    if model.tally.epoch:  # an exact fit must not pass for one whose noise is not yet known
        head.noise = max(head.noise, RIDGE * step.scales.unit(k))
    record.squares, record.n_squares, record.behind_noise = 0, 0, count / 2
    record.dispersion = min(head.noise, record.dispersion or head.noise)
    record.inherited = max(record.inherited - (steps - record.solved_at), 0.0)
    doubled = math.frexp(steps)[1] > math.frexp(record.solved_at)[1] and model.tally.epoch < 2
    stale, record.solved_at = doubled or record.error > SURPRISE * record.solved_error, steps
    step.renew(model, k, kept)

    # A signal in small differences of columns stays hidden from any prior that suits the other
    # weights. So now and then a far broader prior, and none at all, get a turn.
    may_challenge, error = step.scales.regression and not record.inherited, 0.0
    variances = step.scratch[0]
    for turn in range(3):
        is_due = (
            stale and record.count > d + 3 * FEWEST_SPARE_ROWS
            if turn == 0
            else record.count < 4 * d
        )
        if turn < 2 and not (may_challenge and is_due):
            continue
        for j in range(d):
            own = step.precision(model, k, j, floor)
            precisions[j] = own + vectors[DOUBT, j] if turn == 2 else turn * own / BROADER
        precisions[d] = 0.0 if step.scales.regression else LEAST_CURVATURE
        error, spare = step.models.minimise(k, precisions, change, pull), record.count - d - 1
        symmetric.inverse_diagonal(step.models.inverses[k], variances)
        for j in range(d):
            spare += precisions[j] * variances[j]
        cost = (SURPRISE if turn == 0 else BETTER) * error * record.count
        if spare > FEWEST_SPARE_ROWS and cost < (record.dispersion * spare) ** 2:
            break

    step.return_to_anchor(model, k)
    step.move_along(model, k, change, 1.0)
    for j in range(d + 1):
        vectors[EARLIER_ANCHOR, j], vectors[PULL, j] = vectors[ANCHOR, j], pull[j]
        vectors[ANCHOR, j] = model.planes[WEIGHTS + k, j] if j < d else head.intercept
    record.error = record.solved_error = error
    step.reconsider(model, k, floor)
