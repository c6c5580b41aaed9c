"""The cheapest path through some states, by Viterbi's algorithm."""

from collections.abc import Sequence

import numpy as np

from contrafact.support.arrays import Floats, Ints


def cheapest_path(costs: Floats, changes: Sequence[Floats]) -> Ints:
    """A state for each row of `costs`. From row `i` to the next costs `changes[i][old, new]`."""
    totals = costs.copy()
    for at, change in enumerate(changes):
        totals[at + 1] += (totals[at][:, None] + change).min(axis=0)
    path = [int(totals[-1].argmin())]
    for earlier, change in zip(totals[:-1][::-1], reversed(changes), strict=True):
        path.append(int((earlier + change[:, path[-1]]).argmin()))
    return np.array(path[::-1])
