"""Closed sequential patterns under a gap limit, after gap-BIDE (Li and Wang 2008).

A pattern occurs at a place of a sequence if its first item is there and each next item follows
with at most `gap` others between. It is *closed* if no pattern with one more item, anywhere in it,
keeps every occurrence. Patterns grow an item at a time, and a branch is cut as soon as an item
that could stand before it, or before its last item, shows that nothing in it can be closed.

A pattern must occur twice. With gaps, two occurrences must also not overlap: otherwise a doubled
item would make everything after it a repeat of itself. Gaps also let exponentially many patterns
start and end at the very same places. Those are grown as one, and only the longest few are kept.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from contrafact.support.errors import RequestError

MAX_GAP = 8
#: Mining stops with an error after looking at this many occurrences, which takes some seconds.
_MOST_STEPS = 20_000_000
#: What listing one item of one occurrence counts for. This bounds the memory of an ostinato.
_STEPS_TO_LIST = 2
_BOUNDARY = -1

type _Items = tuple[int, ...]
#: For each place where a pattern starts, in order, a bit for each distance at which it can end.
type _Ends = dict[int, int]


class Found(NamedTuple):
    """A pattern, and each occurrence as (sequence, first item, earliest last item)."""

    items: _Items
    occurrences: list[tuple[int, int, int]]


def closed_patterns(
    sequences: Sequence[Sequence[int]], gap: int = 0, shortest: int = 1, most_alike: int = 1
) -> list[Found]:
    """The closed patterns of sequences of non-negative items, in lexicographic order.

    Of patterns that start and end at the same places, the `most_alike` longest are considered.
    """
    if not 0 <= gap <= MAX_GAP:
        raise RequestError(f"The gap runs from 0 to {MAX_GAP}, not {gap}.")
    text = _Text(sequences, gap)
    found = []
    for items, ends in text.candidates(most_alike):
        if len(items) >= shortest and not (gap and text.admits_insertion(items, ends)):
            text.spend(_STEPS_TO_LIST * len(items) * len(ends))
            occurrences = [
                (*text.places[start], text.places[start][1] + _earliest(bits))
                for start, bits in ends.items()
            ]
            found.append(Found(items, occurrences))
    return sorted(found)


class _Queue:
    """Groups of patterns with the same ends, each served after all that can grow into it."""

    def __init__(self) -> None:
        self.order: list[tuple[int, int, tuple[tuple[int, int], ...]]] = []
        self.groups: dict[tuple[tuple[int, int], ...], list[_Items]] = {}

    def add(self, ends: _Ends, patterns: list[_Items]) -> None:
        key = tuple(ends.items())
        if key not in self.groups:
            self.groups[key] = []
            heappush(self.order, (-len(key), _earliest(key[0][1]), key))
        self.groups[key] += patterns

    def __iter__(self) -> Iterator[tuple[_Ends, list[_Items]]]:
        while self.order:
            key = heappop(self.order)[2]
            yield dict(key), self.groups.pop(key)


class _Text:
    """The sequences end to end, kept apart by more boundaries than a gap can skip."""

    def __init__(self, sequences: Sequence[Sequence[int]], gap: int) -> None:
        self.gap = gap
        self.items = [_BOUNDARY] * (gap + 1)
        self.places: dict[int, tuple[int, int]] = {}
        for index, sequence in enumerate(sequences):
            self.places |= {len(self.items) + at: (index, at) for at in range(len(sequence))}
            self.items += [*sequence, *[_BOUNDARY] * (gap + 1)]
        self.steps = 0
        self._masks: dict[int, int] = defaultdict(int)  # A bit for each place of each item.
        for start in self.places if gap else ():
            self._masks[self.items[start]] |= 1 << start
        self._before = {
            start: set(self.items[start - gap - 1 : start]) - {_BOUNDARY} for start in self.places
        }

    def candidates(self, most_alike: int) -> Iterator[tuple[_Items, _Ends]]:
        """Repeated patterns that no item before or after them extends."""
        singles: dict[int, _Ends] = defaultdict(dict)
        for start in self.places:
            singles[self.items[start]][start] = 1
        queue = _Queue()
        for item, ends in singles.items():
            if self._promising(ends):
                queue.add(ends, [(item,)])
        for ends, group in queue:
            patterns = sorted(group, key=len, reverse=True)[:most_alike]
            children = self._grown(ends)
            if all(len(child) < len(ends) for child in children.values()):
                yield from ((items, ends) for items in patterns)
            onward = {item: child for item, child in children.items() if self._promising(child)}
            detours = [self._grown(child) for child in onward.values()] if self.gap else []
            for item, child in onward.items():
                if not any(_covers(detour.get(item, {}), child) for detour in detours):
                    queue.add(child, [(*items, item) for items in patterns])

    def _promising(self, ends: _Ends) -> bool:
        """Whether a pattern repeats, and no one item stands before all its occurrences."""
        first = next(iter(ends))
        if next(reversed(ends)) <= first + (_earliest(ends[first]) if self.gap else 0):
            return False
        return not any(
            all(item in self._before[start] for start in ends) for item in self._before[first]
        )

    def _grown(self, ends: _Ends) -> dict[int, _Ends]:
        """The ends of the pattern with each item added."""
        self.spend(sum(map(int.bit_count, ends.values())) + len(ends) * self.gap)
        grown: dict[int, _Ends] = defaultdict(dict)
        for start, bits in ends.items():
            reach = self._spread(bits) if self.gap else bits << 1
            while reach:
                distance = reach.bit_length() - 1
                reach ^= 1 << distance
                child = grown[self.items[start + distance]]
                child[start] = child.get(start, 0) | 1 << distance
        grown.pop(_BOUNDARY, None)
        return grown

    def admits_insertion(self, items: _Items, ends: _Ends) -> bool:
        """Whether an item can go between two of the pattern's and keep every occurrence."""
        self.spend(len(items) * len(self._masks))
        leads: list[int] = []  # Before each item but the first, where the rest can follow from.
        rest = self._masks[items[-1]]
        for item in items[-2::-1]:
            leads.insert(0, self._spread(rest) >> (self.gap + 2))
            rest = leads[0] & self._masks[item]
        options = [
            (at, mask & lead) for at, lead in enumerate(leads) for mask in self._masks.values()
        ]
        for start in ends:
            reach = [self._spread(1 << start)]
            for item in items[1:-1]:
                reach.append(self._spread(reach[-1] & self._masks[item]))
            if not (options := [(at, mask) for at, mask in options if mask & reach[at]]):
                return False
        return True

    def _spread(self, bits: int) -> int:
        """The places where an item may follow one at any of the given places."""
        reach = 0
        for skip in range(1, self.gap + 2):
            reach |= bits << skip
        return reach

    def spend(self, steps: int) -> None:
        """Count some work, and give up once there has been too much."""
        self.steps += steps
        if self.steps > _MOST_STEPS:
            remedy = "a smaller gap or fewer bars" if self.gap else "fewer bars"
            raise RequestError(f"There are too many sequential patterns to list. Try {remedy}.")


def _covers(wider: _Ends, ends: _Ends) -> bool:
    return all(not bits & ~wider.get(start, 0) for start, bits in ends.items())


def _earliest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1
