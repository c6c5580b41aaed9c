"""The order in which Racchmaninof fills intervals and copies them (section 3.6).

Patterns are addressed from the most nested outwards. For each, whatever its occurrences already
hold is shared among them, the rest is generated once and copied, and at the end the gaps that
belong to no pattern are filled. The plan depends on the template alone.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from contrafact.patterns.form import Pattern
from contrafact.score import Score


class Place(NamedTuple):
    """The ticks `[start, end)` of an occurrence, and its transposition from the first."""

    start: int
    end: int
    semitones: int
    steps: int


class Fill(NamedTuple):
    """Generate the ticks `[start, end)`."""

    start: int
    end: int


class Copy(NamedTuple):
    """Place the music of `[start, end)` again, moved in time and pitch."""

    start: int
    end: int
    ticks: int
    semitones: int
    steps: int


def places_of(template: Score, patterns: Sequence[Pattern]) -> list[list[Place]]:
    """Where each pattern occurs, from its first onset to its last, rounded outwards to beats."""
    beats = [*template.beats().tolist(), template.end]
    found = []
    for pattern in patterns:
        first = pattern.occurrences[0]
        start = beats[bisect_right(beats, first.start) - 1] - first.start
        end = beats[bisect_left(beats, int(first.notes.onset[-1]))] - first.start
        found.append(
            [
                Place(o.start + start, o.start + end, o.semitones, o.steps)
                for o in pattern.occurrences
            ]
        )
    return found


def make_plan(
    start: int, end: int, places: Sequence[Sequence[Place]], scores: Sequence[Sequence[int]]
) -> list[Fill | Copy]:
    """The steps that cover `[start, end)`, given patterns by rank and their subset scores."""
    plan = _Plan(start, end)
    for rank in sorted(range(len(places)), key=lambda rank: -max(scores[rank])):
        chosen = places[rank][scores[rank].index(max(scores[rank]))]
        others = [place for place in places[rank] if place != chosen]
        for other in others:
            plan.copy(other, chosen)
        plan.fill(chosen.start, chosen.end)
        for other in others:
            plan.copy(chosen, other)
    plan.fill(start, end)
    return plan.steps


class _Plan:
    def __init__(self, start: int, end: int) -> None:
        self.steps: list[Fill | Copy] = []
        self.start, self.end = start, end
        self.edges: list[int] = []  # Where covered stretches begin and end, by turns.

    def stretches(self, start: int, end: int, *, covered: bool) -> list[tuple[int, int]]:
        start, end = max(start, self.start), min(end, self.end)
        first, stop = bisect_right(self.edges, start), bisect_left(self.edges, end)
        spans = list(pairwise([start, *self.edges[first:stop], end])) if start < end else []
        return spans[(first + covered) % 2 :: 2]

    def cover(self, start: int, end: int) -> None:
        first, stop = bisect_left(self.edges, start), bisect_right(self.edges, end)
        self.edges[first:stop] = [start] * (first % 2 == 0) + [end] * (stop % 2 == 0)

    def fill(self, start: int, end: int) -> None:
        for gap in self.stretches(start, end, covered=False):
            self.steps.append(Fill(*gap))
            self.cover(*gap)

    def copy(self, source: Place, target: Place) -> None:
        ticks = target.start - source.start
        move = ticks, target.semitones - source.semitones, target.steps - source.steps
        for begin, stop in self.stretches(target.start, target.end, covered=False):
            for start, end in self.stretches(begin - ticks, stop - ticks, covered=True):
                self.steps.append(Copy(start, end, *move))
                self.cover(start + ticks, end + ticks)
