"""The cheapest way to the model. Every choice between routes is made here, from sizes alone."""

import math
from typing import Literal, NamedTuple

from .._families import Family

SPARSE_BELOW = 0.12  # the share of non-zeros at which sparse and dense products cost the same
GRAM_PASSES = 5000  # multiplications for a Gram matrix, over those in a product with X
ROWS_PER_WEIGHT = 100  # from which a loss is near enough to its quadratic expansion,
EVENTS_PER_WEIGHT = 10  # if the rarest class, or the non-zero targets, are this many;
FEWEST_EXPANDED = 2**19  # and rows times weights, from which that is faster
CHEAP = 2**29  # multiplications, up to which a rotation costs less than it can save
NARROW = 128  # dimensions that are always worth rotating
WIDEST = 2500  # rows, up to which they can stand for the columns


class Shape(NamedTuple):
    """Of the solver's problem. It goes by the values, so every container has the same."""

    n_rows: int
    n_columns: int
    n_non_zeros: int
    n_outputs: int
    n_events: int
    has_far_cells: bool  # whose curvature is nothing like the same at any two models


class Plan(NamedTuple):
    route: Literal["rows", "quadratic"]
    is_sparse: bool
    rotation: Literal["none", "rows", "columns", "leading"] = "none"  # for a linear flow,
    below_rank: float = math.inf  # if X's effective rank is less than this
    n_leading: int = 0


def plan(shape: Shape, family: Family, in_memory: bool, may_expand: bool) -> Plan:
    """`may_expand` allows a quadratic to stand for a loss that is not one."""
    n, d, n_non_zeros, n_outputs, n_events, has_far_cells = shape
    is_sparse = n_non_zeros < SPARSE_BELOW * n * d
    product = 8 * n_non_zeros if is_sparse else n * d
    if family.is_quadratic:
        reduces = 4 * d * d < product and n * d * d < GRAM_PASSES * product
    else:
        size = n_outputs * d
        tall = n >= ROWS_PER_WEIGHT * size and n_events >= EVENTS_PER_WEIGHT * d
        pays = n * size >= FEWEST_EXPANDED and 3 * n * size * d < GRAM_PASSES * product
        reduces = may_expand and family.is_sum_over_rows and tall and pays and not has_far_cells
    if reduces:
        n = d = d if family.is_quadratic else n_outputs * d
        product = d * d
    found = Plan("quadratic" if reduces else "rows", is_sparse)

    cheap, is_dense = min(n, d) * n * d <= CHEAP, reduces or not is_sparse
    if is_dense and n < d and n <= WIDEST:
        return found._replace(rotation="rows", below_rank=math.inf if cheap else n / 2)
    if is_dense and (reduces or in_memory) and (d <= NARROW or cheap):
        return found._replace(rotation="columns", below_rank=math.inf if d <= NARROW else d / 2)
    # The leading directions must cost little beside X itself.
    n_leading = min(NARROW, min(n, d) // 2, product // (8 * d))
    if n_leading < (NARROW if is_sparse else 1):
        return found
    return found._replace(rotation="leading", below_rank=n_leading, n_leading=n_leading)
