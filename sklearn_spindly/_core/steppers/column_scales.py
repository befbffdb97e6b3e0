"""Each column's count of non-zeros, centre and scale, kept at the cost of a row's non-zeros."""

from typing import Any

import numpy as np

from ..jit import inline, subroutine
from ..model import Model
from ..rows import Row
from ..scales import blend, is_false_start, reach, recency_of, track

COUNT, CENTRE, INVERSE_SCALE, WEIGHTS = range(4)  # planes; one of weights for each output
YOUNG = 8  # sightings during which a column's scale is not yet trusted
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
def observe_columns(model: Model, row: Row, window: float, centring: bool, surveying: bool) -> None:
    tally, planes = model.tally, model.planes
    counts, centres, inverses = planes[COUNT], planes[CENTRE], planes[INVERSE_SCALE]
    share, recency = min(window / tally.rows, 1.0), recency_of(surveying)
    always = tally.rows if centring else -1.0  # the count of a column that has never been zero
    size = n_far = n_unusual = 0
    for k in range(len(row.values)):
        j, x = row.column(k), row.values[k]
        count, centre, inverse = counts[j] + 1, centres[j], inverses[j]
        far = ((x - centre) * inverse) ** 2 > reach(_recent(count, share))
        changing = ((inverse == 0) & (x != centre)) | ((centre != 0) & (count != always))
        size += x != 0
        n_far += (x != 0) & far
        n_unusual += (x != 0) & (far | changing | (count <= YOUNG))
    tally.row_size += (size - tally.row_size) / min(tally.rows, window)
    if n_unusual:
        # A wild row says nothing of the scales. A spike in one column does: left out, it would
        # give a nearly constant column an enormous weight. A stream could never undo a false one.
        _observe_with_care(model, row, share, always, recency, surveying and 2 * n_far < size)
        return
    rate = recency / (_recent(tally.rows, share) + recency - 1)
    for k in range(len(row.values)):  # the common case, in a form that vectorises
        j, x = row.column(k), row.values[k]
        count, centre, inverse = counts[j] + 1, centres[j], inverses[j]
        blended = blend(inverse, ((x - centre) * inverse) ** 2, _recent(count, share), recency)
        counts[j], inverses[j] = count - (x == 0), blended if x != 0 else inverse
        centres[j] = centre + (x - centre) * rate if (x != 0) & (count == always) else centre


@subroutine
def _observe_with_care(
    model: Model, row: Row, share: float, always: float, recency: float, believe: bool
) -> None:
    planes = model.planes
    counts, centres, inverses = planes[COUNT], planes[CENTRE], planes[INVERSE_SCALE]
    for k in range(len(row.values)):
        j, x = row.column(k), np.float64(row.values[k])
        if x == 0:
            continue
        count, centre, inverse = counts[j] + 1, centres[j], inverses[j]
        centred = count == always
        if centre != 0 and not centred:
            centre, inverse = 0.0, _inverse_about_zero(centre, inverse)
        if count <= YOUNG and inverse > 0:
            _distrust(model, j, x, centre, inverse, count == 2 and not centred)
        if not centred and is_false_start(x, centre, inverse, count, centred):
            count = 1.0  # so that its scale is on trust again
        recent = _recent(count, share)
        limit = LONE_SPIKE if believe and count > YOUNG else reach(recent)
        counts[j] = count
        centres[j], inverses[j] = track(x, centre, inverse, recent, recency, centred, limit)


@inline
def _distrust(model: Model, j: int, x: float, centre: float, inverse: float, second: bool) -> None:
    """Shrink the weights of a young column whose scale turns out to have been too small."""
    distance = abs(x - centre) * inverse
    if second:
        model.tally.second_sightings += 1
        model.tally.surprises += not 1 / 8 < distance < 8
    if distance > 3:
        for k in range(len(model.heads)):
            change = model.planes[WEIGHTS + k, j] * (3 / distance - 1)
            model.planes[WEIGHTS + k, j] += change
            model.heads[k].intercept -= change * centre
            model.heads[k].raw_score += change * (x - centre)


@inline
def trust_in_first_sighting(tally: Any) -> float:
    """One value fixes the scale of a count, but not of a continuous column.

    Which kind the data has shows in how often a column's second value is far from its first.
    """
    surprise_rate = (tally.surprises + 0.5) / (tally.second_sightings + 1)
    return 1 / (1 + (surprise_rate / 0.02) ** 4)
