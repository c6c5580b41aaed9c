"""General metric weights, from Volk's (2008) inner metric analysis. Barlines play no part in them.

A local metre is an evenly spaced set of k + 1 onsets, k >= 2, that lies within no other. An
onset's weight is the sum of k squared over the local metres that hold it.
"""

from typing import NamedTuple

import numpy as np

from contrafact.score import Score
from contrafact.support.arrays import Ints, expand_ranges

#: The work grows with the square of the onsets, so a score is weighed in passages of this size.
PASSAGE_BARS = 16
_MOST_ONSETS = 1024


class MetricWeights(NamedTuple):
    """Each distinct onset of a score, and its weight within its passage."""

    onset: Ints
    weight: Ints


def metric_weights(onsets: Ints) -> Ints:
    """The weight of each of some distinct, rising onsets."""
    count = len(onsets)
    if count < 3:
        return np.zeros(count, dtype=np.int64)
    reach = np.searchsorted(onsets, onsets + (onsets[-1] - onsets[0]) // 2, side="right")
    left, right = expand_ranges(np.arange(1, count + 1), reach)
    period = onsets[right] - onsets[left]
    # In this order, the steps of each evenly spaced run lie end to end.
    order = np.lexsort((onsets[left] % period, period))
    left, right, period = left[order], right[order], period[order]
    opens = np.ones(len(left), dtype=bool)
    opens[1:] = (period[1:] != period[:-1]) | (left[1:] != right[:-1])
    first = np.flatnonzero(opens)
    steps = np.diff(first, append=len(left))
    first, steps = first[steps >= 2], steps[steps >= 2]

    def names(start: Ints, second: Ints, length: Ints) -> Ints:
        return (left[start] * count + right[second]) * count + length

    # A run lies within another if it is every `stride`th onset of it, from some `phase`.
    run, stride = expand_ranges(np.full(len(first), 2), steps // 2 + 1)
    which, phase = expand_ranges(np.zeros_like(stride), stride)
    start, stride = first[run[which]] + phase, stride[which]
    inner = names(start, start + stride - 1, (steps[run[which]] - phase) // stride)
    kept = ~np.isin(names(first, first, steps), inner)
    first, steps = first[kept], steps[kept]
    run, step = expand_ranges(first, first + steps)
    members, squares = np.append(left[first], right[step]), np.append(steps, steps[run]) ** 2
    return np.bincount(members, squares, count).astype(np.int64)


def score_weights(score: Score) -> MetricWeights:
    """The weights of a score's onsets, sixteen bars at a time; the last passage takes the rest."""
    onsets = np.unique(score.notes.onset)
    downbeats = score.bars.start[score.bars.offset == 0]
    edges = downbeats[PASSAGE_BARS : max(len(downbeats) - PASSAGE_BARS // 2, 0) : PASSAGE_BARS]
    weights = [
        metric_weights(part)
        for passage in np.split(onsets, np.searchsorted(onsets, edges))
        for part in np.array_split(passage, len(passage) // _MOST_ONSETS + 1)
    ]
    return MetricWeights(onsets, np.concatenate(weights))
