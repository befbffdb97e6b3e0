"""Each column's count of non-zeros, centre and scale, kept at the cost of a row's non-zeros."""

from typing import Any

import numpy as np

from ..jit import inline, pinned, subroutine
from ..model import Model
from ..rows import BLOCK, Row
from ..scales import blend, is_false_start, mean_rate, reach, recency_of, track

COUNT, CENTRE, INVERSE_SCALE, WEIGHTS = range(4)  # planes; one of weights for each output
YOUNG = 8  # sightings during which a column's scale is not yet trusted
SURPRISE = 8.1  # a ratio of a column's first two values; not whole, like FALSE_START
LONE_SPIKE = 1e24  # the squared deviation, in scales, that a survey believes of a single column


@inline
def offset(count: float, centre: float, inverse: float, rows: float) -> float:
    """What to subtract from a column: its mean, faded out where that is small and so mostly noise.

    A column that has ever been zero is not centred, so that zeros need no work.
    """
    share = min((centre * inverse) ** 2, 1.0)
    return centre * share if count == rows else 0.0


def uncentre(planes: np.ndarray, rows: float) -> None:
    """Bring up to date the columns that have been zero since they were last observed."""
    stale = np.flatnonzero((planes[COUNT] != rows) & (planes[CENTRE] != 0))
    with np.errstate(over="ignore"):
        inverses = _inverse_about_zero(planes[CENTRE, stale], planes[INVERSE_SCALE, stale])
    planes[CENTRE, stale], planes[INVERSE_SCALE, stale] = 0.0, inverses


@inline
def _inverse_about_zero(centre: Any, inverse: Any) -> Any:
    return 1 / np.maximum(np.abs(centre) + 1e-300, (inverse > 0) / (inverse + 1e-300))


@inline
def _recent(count: float, share: float) -> float:
    """The sightings within the window, of which a rare column has had fewer."""
    return min(count, max(count * share, YOUNG))


@inline
def observe_columns(
    model: Model, row: Row, window: float, centring: bool, surveying: bool, rounding: float
) -> None:
    """The loops are free of branches, so that they vectorise."""
    x, tally, planes = row.values, model.tally, model.planes
    counts, centres, inverses = planes[COUNT], planes[CENTRE], planes[INVERSE_SCALE]
    share, recency = pinned(min(window / tally.rows, 1.0)), recency_of(surveying)
    always = tally.rows if centring else -1.0  # the count of a column that has never been zero
    size = n_far = n_amiss = n_unusual = seconds = 0
    for start in range(0, len(x), BLOCK):
        for j in row.block(start, 0):
            count, square = counts[j] + 1, ((x[j] - centres[j]) * inverses[j]) ** 2
            suspect = (count <= YOUNG) & ((square > 8.9) | ((count == 2) & (square < SURPRISE**-2)))
            size += x[j] != 0
            seconds += (x[j] != 0) & (count == 2) & (count != always)
            unsettled = (count <= 2) | ((inverses[j] == 0) & (x[j] != centres[j]))
            n_unusual += (x[j] != 0) & (unsettled | (square > reach(_recent(count, share))))
            n_far += (x[j] != 0) & (square > reach(count))
            n_amiss += (x[j] != 0) & (
                (suspect & (inverses[j] > 0)) | ((centres[j] != 0) & (count != always))
            )
    tally.row_size += (size - tally.row_size) / min(tally.rows, window)
    tally.second_sightings += seconds
    if n_amiss:
        _amend(model, x, always)
    # A wild row says nothing of the scales. A spike in one column does: left out, it would give
    # a nearly constant column an enormous weight. A stream could never undo a false one.
    believed = LONE_SPIKE if surveying and 2 * n_far < size else 0.0
    rate = pinned(mean_rate(_recent(tally.rows, share), recency))
    if not n_unusual:  # the usual case of `track`, at less than half the cost
        for start in range(0, len(x), BLOCK):
            for j in row.block(start, 1):
                count, centre, inverse, seen = counts[j] + 1, centres[j], inverses[j], x[j] != 0
                blended = blend(
                    inverse, ((x[j] - centre) * inverse) ** 2, _recent(count, share), recency
                )
                counts[j], inverses[j] = count - (x[j] == 0), blended if seen else inverse
                centres[j] = centre + (x[j] - centre) * rate if seen & (count == always) else centre
        return
    for start in range(0, len(x), BLOCK):
        for j in row.block(start, 1):
            count, centre, inverse, seen = counts[j] + 1, centres[j], inverses[j], x[j] != 0
            recent, centred = _recent(count, share), count == always
            credible = (count > YOUNG) & (((x[j] - centre) * inverse) ** 2 < believed)
            limit = believed if credible else reach(recent)
            new_centre, new_inverse = track(
                x[j], centre, inverse, recent, recency, rate * centred, limit, rounding
            )
            # After a false start the column's scale is on trust again.
            restarts = is_false_start(x[j], centre, inverse, count, centred) & (count != always)
            counts[j] = count - ((x[j] == 0) | restarts)
            centres[j], inverses[j] = (
                new_centre if seen else centre,
                new_inverse if seen else inverse,
            )


@subroutine
def _amend(model: Model, x: np.ndarray, always: float) -> None:
    """Uncentre columns that have been zero, and shrink weights learned on too small a scale."""
    planes = model.planes
    counts, centres, inverses = planes[COUNT], planes[CENTRE], planes[INVERSE_SCALE]
    for j in range(len(x)):
        count = counts[j] + 1
        if (x[j] != 0) & (centres[j] != 0) & (count != always):
            centres[j], inverses[j] = 0.0, _inverse_about_zero(centres[j], inverses[j])
        distance, young = abs(x[j] - centres[j]) * inverses[j], (x[j] != 0) & (count <= YOUNG)
        surprising = (distance > SURPRISE) | (distance < 1 / SURPRISE)
        model.tally.surprises += young & (count == 2) & (count != always) & surprising
        if young & (distance > 3):
            for k in range(len(model.heads)):
                change = planes[WEIGHTS + k, j] * (3 / distance - 1)
                planes[WEIGHTS + k, j] += change
                model.heads[k].intercept -= change * centres[j]
                model.heads[k].raw_score += change * (x[j] - centres[j])


@inline
def trust_in_first_sighting(tally: Any) -> float:
    """One value fixes the scale of a count, but not of a continuous column.

    Which kind the data has shows in how often a column's second value is far from its first.
    """
    surprise_rate = (tally.surprises + 0.5) / (tally.second_sightings + 1)
    return 1 / (1 + (surprise_rate / 0.02) ** 4)
