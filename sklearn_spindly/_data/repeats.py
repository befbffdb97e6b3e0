"""Which rows are independent observations, when rows recur or weights may be counts.

A *cell* is the rows that are equal in X, the offset and the stratum. A *twin* of a row is equal to
it in y as well.
"""

import math
from fractions import Fraction

import numpy as np
from scipy import special

from .._families import Outcomes
from .source import Source
from .statistics import hash_rows

BY_CHANCE = 0.1  # expected twins of a row, from which twins are taken for coincidence
N_PAIRS = 256  # of rows, to estimate how often values agree
SURE = 3.0  # standard deviations by which twins must be too few for rows to be single observations,
TINY = 64  # unless the table has no more rows than this
CHANCE = 0.003  # a p-value, for the same with twins
SURVEY_FROM = 500  # rows, from which weights that depend on y more likely come from oversampling
MOST = 1e9  # the largest count that is inferred
UNITS_FROM = 1000  # a factor this large in all counts is a change of units


def find_repeats(X: Source, rows: Outcomes) -> tuple[np.ndarray, np.ndarray | None]:
    """For each row the first of its copies, and its count of observations if its weight is one."""
    own = np.arange(n := X.shape[0])
    if _all_differ(rows.y[:, 0]) or _all_differ(cells := _with(X.hashes, rows.offset, rows.strata)):
        return own, None
    outcomes = _with(np.zeros(n, np.uint64), rows.y)
    in_cells, twins = _n_pairs(cells), _n_pairs(cells + outcomes)
    agree = _n_pairs(outcomes) / math.comb(n, 2)
    if np.ptp(rows.weights) and 0 < agree < 1:
        # Single observations in one cell would often be twins. If they are not, they were summed.
        expected, counts = in_cells * agree, _as_counts(rows.weights)
        if n <= TINY:
            summed = expected > max(twins, n / 12)
        else:
            summed = expected - twins > max(SURE * math.sqrt(expected * (1 - agree)), twins)
        if summed or (counts is not None and twins and _are_batches(cells, outcomes, counts)):
            # Totals that are not whole are rounded. The least stands for one observation or more.
            rounded = np.round(rows.weights / min(rows.weights.min(), 1))
            return own, rounded.clip(max=MOST) if counts is None else counts

    if not twins:
        return own, None
    recurring = 2 * (in_cells - twins) / (n * (1 - agree)) if agree < 1 else 0.0
    if recurring * agree > BY_CHANCE or n * _chance_of_equal_rows(X, rows) * agree > BY_CHANCE:
        return own, None
    return _firsts(cells + outcomes), None


def _are_batches(cells: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> bool:
    """Whether twins are the counts of several batches, and not the respondents of a survey.

    In a survey, how often a row occurs says how y depends on X, and its weight says nothing. In a
    table of counts it is the other way round.
    """
    cell, outcome = (np.unique(each, return_inverse=True)[1] for each in (cells, outcomes))
    _, firsts, twin, n_twins = np.unique(cells + outcomes, True, True, True)
    sizes, n_outcomes = np.bincount(cell), outcome.max() + 1
    # Pearson's statistic against equally many rows of each outcome, corrected for continuity.
    squares, several = np.bincount(cell[firsts], n_twins**2), sizes > 1
    pearson = ((n_outcomes * squares + (n_outcomes - 1) / 3) / sizes - sizes)[several]
    if special.chdtr(len(pearson) * (n_outcomes - 1), pearson.sum()) < CHANCE:
        return True
    # The F test of whether, within the cells, the weights' logarithms depend on the outcome.
    total, within = (_scatter(np.log(weights), groups) for groups in (cell, twin))
    n_terms, n_spare = len(firsts) - len(sizes), len(weights) - len(firsts)
    if not n_terms or within < 1e-9 or len(weights) > SURVEY_FROM:  # then they are a design's
        return False
    return bool(special.fdtrc(n_terms, n_spare, (total / within - 1) * n_spare / n_terms) < CHANCE)


def _scatter(values: np.ndarray, groups: np.ndarray) -> float:
    return float(
        np.sum((values - (np.bincount(groups, values) / np.bincount(groups))[groups]) ** 2)
    )


def _with(hashes: np.ndarray, *arrays: np.ndarray | None) -> np.ndarray:
    for values in arrays:
        if values is not None:
            more = hash_rows(np.ascontiguousarray(values, float).reshape(len(hashes), -1))
            hashes = (hashes + more) * np.uint64(0x9E3779B97F4A7C15)
    return hashes


def _all_differ(values: np.ndarray) -> bool:
    return bool(np.diff(np.sort(values)).all())


def _n_pairs(hashes: np.ndarray) -> float:
    """That are equal."""
    sizes = np.unique(hashes, return_counts=True)[1]
    return float(sizes @ (sizes - 1.0)) / 2


def _firsts(hashes: np.ndarray) -> np.ndarray:
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[groups]


def _chance_of_equal_rows(X: Source, rows: Outcomes) -> float:
    """If the columns were independent."""
    chosen = np.random.default_rng(0).integers(X.shape[0], size=2 * N_PAIRS)
    parts = (
        X.take(chosen),
        *(each[chosen] for each in (rows.offset, rows.strata) if each is not None),
    )
    differ = np.concatenate([np.ravel((a[:N_PAIRS] != a[N_PAIRS:]).sum(axis=0)) for a in parts])
    return float(np.exp(np.log1p(-differ / (N_PAIRS + 1)).sum()))


def _as_counts(weights: np.ndarray) -> np.ndarray | None:
    """Whole numbers in the weights' ratios, if there are any."""
    counts = weights
    if (weights % 1).any() or weights.max() > 2**53:
        counts = weights / weights.min()
        for ratio in np.unique(counts)[:16]:
            counts = counts * Fraction(ratio * counts.min()).limit_denominator(10**5).denominator
        if counts.max() > MOST or not np.allclose(counts, counts.round(), 1e-13, 0):
            return None
    factor = np.gcd.reduce(counts.round().astype(np.int64))
    return counts.round() / (factor if factor >= UNITS_FROM else 1)
