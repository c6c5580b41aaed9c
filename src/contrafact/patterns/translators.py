"""Every place where each pattern occurs: its translational equivalence class (TEC).

A pattern can start only at a point that the vector from its first to its last point moves onto
another. Those few candidates are found once for each such vector, and checked in a hash table.
"""

from typing import NamedTuple

import numpy as np

from contrafact.patterns.compiling import Kernel
from contrafact.patterns.limits import TooRepetitiveError
from contrafact.patterns.points import SCATTER, Groups
from contrafact.support.arrays import Array, Floats, Ints
from contrafact.support.progress import track

_STEPS_A_BATCH = 20_000_000
_SLOTS_A_POINT = 64
_LOOKUPS_A_MEMBER = 32
_MOST_LOOKUPS = 1_500_000_000


class Classes(NamedTuple):
    """Patterns; for each, the points where it starts and how many points all those cover."""

    patterns: Groups
    anchors: Groups
    covered: Ints

    @property
    def compression(self) -> Floats:
        """Points covered, over the points and vectors that it takes to write them down."""
        return self.covered / (self.patterns.sizes + self.anchors.sizes - 1)

    @property
    def spans(self) -> Ints:
        """How many points lie from each pattern's first to its last."""
        spans: Ints = self.patterns.tails - self.patterns.heads + np.int64(1)
        return spans


def find_classes(codes: Ints, patterns: Groups) -> Classes:
    """Find all the occurrences of the patterns."""
    reach = codes[patterns.tails] - codes[patterns.heads]
    order = np.argsort(reach, kind="stable")
    steps = len(order) * len(codes)
    match = _match.suited_to(steps + _LOOKUPS_A_MEMBER * len(patterns.members))
    batches = np.array_split(order, steps // _STEPS_A_BATCH + 1)
    covered, found = np.zeros(len(order), dtype=np.int64), []
    allowance = _MOST_LOOKUPS
    for batch in track(batches, "Finding occurrences", len(batches)):
        first, anchors, covered[batch], allowance = match(codes, *patterns, batch, allowance)
        if allowance < 0:
            raise TooRepetitiveError
        found.append(Groups(first, anchors))
    return Classes(patterns, Groups.join(found).picked(np.argsort(order)), covered)


@Kernel
def _match(
    codes: Ints, first: Ints, members: Array, batch: Ints, allowance: int
) -> tuple[Ints, Array, Ints, int]:
    """The anchors of the patterns in `batch`, as (first, anchors, points covered, lookups left)."""
    count, mask = len(codes), 1
    while mask < _SLOTS_A_POINT * count:
        mask = 2 * mask + 1
    table = np.full(mask + 1, -1, np.int32)
    for point in range(count):
        slot = (codes[point] * SCATTER >> 32) & mask
        while table[slot] >= 0:
            slot = (slot + 1) & mask
        table[slot] = point

    anchors = np.empty(len(batch) * count, np.int32)  # Only the part that is used is paged in.
    anchor_first, covered = np.zeros(len(batch) + 1, np.int64), np.zeros(len(batch), np.int64)
    candidates, hits = np.empty(count, np.int64), np.empty(count, np.int64)
    covered_by = np.full(count, -1, np.int64)
    last_reach, tries, total = -1, 0, 0
    for index, which in enumerate(batch):
        pattern = members[first[which] : first[which + 1]]
        origin = codes[pattern[0]]
        reach = codes[pattern[-1]] - origin
        if reach != last_reach:
            last_reach, tries = reach, 0
            for point in range(np.searchsorted(codes, codes[-1] - reach, side="right")):
                candidates[tries] = point  # Kept only if its far end may be a point.
                tries += int(table[((codes[point] + reach) * SCATTER >> 32) & mask] >= 0)
        for anchor in candidates[:tries]:
            shift, matched = codes[anchor] - origin, 0
            for member in pattern[::-1]:
                wanted = codes[member] + shift
                slot = (wanted * SCATTER >> 32) & mask
                while table[slot] >= 0 and codes[table[slot]] != wanted:
                    slot = (slot + 1) & mask
                if table[slot] < 0:
                    break
                hits[matched] = table[slot]
                matched += 1
            allowance -= matched
            if matched == len(pattern):
                anchors[total] = anchor
                total += 1
                for hit in hits[:matched]:
                    covered[index] += covered_by[hit] != index
                    covered_by[hit] = index
        anchor_first[index + 1] = total
        if allowance < 0:
            break
    return anchor_first, anchors[:total].copy(), covered, allowance
