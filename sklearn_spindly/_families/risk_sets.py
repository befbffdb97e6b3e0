"""Who is at risk at each event, in a form whose size is linear in the rows."""

from typing import NamedTuple

import numpy as np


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
    def of(cls, events: np.ndarray, times: np.ndarray, strata: np.ndarray) -> "RiskSets":
        """A moment's parent is its stratum's next, and a row is linked to the last that it sees."""
        n, ranks = len(times), np.unique(-times, return_inverse=True)[1]
        keys = strata * n + ranks
        moments = np.unique(keys[events])
        nodes, owners = np.searchsorted(moments, keys), moments // n
        seen = np.append(owners, -1)[nodes] == strata
        rows = np.r_[np.flatnonzero(events), np.flatnonzero(seen & ~events)]
        parents = np.arange(len(moments)) - (np.diff(owners, prepend=-1) == 0)
        rows, nodes, parents = (each.astype(np.uint32) for each in (rows, nodes[rows], parents))
        return cls(rows, nodes, int(events.sum()), parents)
