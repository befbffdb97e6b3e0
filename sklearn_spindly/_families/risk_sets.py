"""Who is at risk at each event, in a form whose size is about that of the rows."""

from typing import NamedTuple

import numpy as np

EVENT, TIME, ENTRY = range(3)  # in y; a row is at risk after its entry, and up to its time


def positions(y: np.ndarray, strata: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, int]:
    """Of each row's time and entry, on a line that runs back in time through each stratum in turn.

    Also returns a stratum's length.
    """
    distinct, ranks = np.unique(-y[:, [TIME, ENTRY]], return_inverse=True)
    places = ranks.reshape(-1, 2) + (0 if strata is None else strata[:, None] * len(distinct))
    return places[:, 0], places[:, 1], len(distinct)


class RiskSets(NamedTuple):
    """A forest with a node for each *moment*: a stratum and a time at which it has events.

    Rows are *linked* to nodes. A moment's set is the rows that are linked to its node or to an
    ancestor, so its total risk is a sum in which nothing is ever subtracted.
    """

    rows: np.ndarray  # [link]; the events come first, each linked to its own moment
    nodes: np.ndarray  # [link]
    n_events: int
    parents: np.ndarray  # [node]: an earlier node, or itself for a root

    @classmethod
    def of(cls, y: np.ndarray, strata: np.ndarray | None) -> "RiskSets":
        (times, entries, length), events = positions(y, strata), y[:, EVENT] > 0
        moments, order = np.unique(times[events]), np.argsort(~events, kind="stable")
        # Each row is at risk from its first moment up to, but not at, its last.
        first, last = (np.searchsorted(moments, each[order]) for each in (times, entries))
        n_events, owners = int(events.sum()), moments // length
        if (last == np.searchsorted(owners, times[order] // length, "right")).all():
            # Without late entry, a moment's set holds that of the one before: they form a chain.
            rows, nodes = order[first < last], first[first < last]
            parents = np.arange(len(moments)) - (np.diff(owners, prepend=-1) == 0)
        else:
            rows, nodes = _cover(order, first + len(moments), last + len(moments), n_events)
            parents = np.arange(2 * len(moments)) // 2
        return cls(rows.astype("u4"), nodes.astype("u4"), n_events, parents.astype("u4"))


def _cover(
    rows: np.ndarray, first: np.ndarray, last: np.ndarray, n_events: int
) -> tuple[np.ndarray, np.ndarray]:
    """Links to the nodes of a binary tree that together have just these spans of its leaves."""
    links = [(rows[:n_events], first[:n_events].copy())]
    first[:n_events] += 1
    while (left := first < last).any():
        rows, first, last = rows[left], first[left], last[left]
        links += [
            (rows[odd], nodes[odd])
            for nodes, odd in [(first, first % 2 > 0), (last - 1, last % 2 > 0)]
        ]
        first, last = (first + 1) // 2, last // 2
    linked, nodes = map(np.concatenate, zip(*links, strict=True))
    return linked, nodes
