"""Beams, tuplet brackets and stems for the lines of one bar."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from statistics import fmean

from contrafact.formats.notation.rhythm import Tuplet, Value, beam_groups
from contrafact.formats.notation.written import Event, Line
from contrafact.score import Metre

_QUAVER = Value(-1)
_REST_CLEARANCE, _FARTHEST_REST = 4, 12  # In steps.


def beam_line(
    line: Line, metre: Metre, resolution: int, downbeat: int, numbered: set[Tuplet]
) -> list[list[Event]]:
    """Beam a line by the beat, and return its chords in the groups that share a stem direction.

    `numbered` gathers the bar's tuplets, so that one shared between lines is numbered once.
    """
    beats = _beats(line, metre, resolution, downbeat)
    groups = [run for beat in beats for figure in _figures(beat) for run in _runs(figure)]
    for group in groups:
        join(group, lambda event: 2 * (event.onset - downbeat) % resolution == 0)
    for tuplet, members in groupby(line.events, key=lambda event: event.tuplet):
        if tuplet is not None:
            events = list(members)
            events[0].opens_tuplet = events[-1].closes_tuplet = True
            first, last = events[0], events[-1]
            events[0].bracketed = not any(g[0] is first and g[-1] is last for g in groups)
            events[0].numbered = tuplet not in numbered or not any(e.hidden for e in events)
            numbered.add(tuplet)
    return groups


def _beats(line: Line, metre: Metre, resolution: int, downbeat: int) -> list[list[Event]]:
    """The events of each stretch that one beam may cover."""
    breaks, full = beam_groups(metre, resolution), int(metre.crotchets * resolution)

    def place(event: Event) -> int:
        tuplet = event.tuplet
        return int(tuplet.start * resolution) if tuplet else event.onset - downbeat

    def beat(event: Event) -> tuple[int, int]:
        return place(event) // full, bisect_right(breaks, place(event) % full)

    def split(events: Sequence[Event], key: Callable[[Event], object]) -> list[list[Event]]:
        return [list(group) for _, group in groupby(events, key)]

    def plain_quavers(events: Sequence[Event]) -> bool:
        return all(e.value == _QUAVER and e.heads and not e.tuplet for e in events)

    beats = []
    if metre == (4, 4):
        for half in split(line.events, lambda event: place(event) // (2 * resolution)):
            beats += [half] if len(half) == 4 and plain_quavers(half) else split(half, beat)
        return beats
    for events in split(line.events, beat):
        busy = metre.bottom < 4 and any(event.flags > 1 or event.tuplet for event in events)
        beats += split(events, lambda event: place(event) // resolution) if busy else [events]
    return beats


def _figures(beat: list[Event]) -> list[list[Event]]:
    """A beat that is all tuplets has a beam for each, so that they need no brackets."""
    if all(event.tuplet for event in beat):
        return [list(events) for _, events in groupby(beat, key=lambda event: event.tuplet)]
    return [beat]


def _runs(events: Sequence[Event]) -> Iterator[list[Event]]:
    """The chords under each beam, and the others alone. A beam passes over short rests."""
    for short, run in groupby(events, key=lambda event: event.flags > 0 and not event.hidden):
        chords = [event for event in run if event.heads]
        if short and chords:
            yield chords
        else:
            yield from ([chord] for chord in chords)


def join(group: Sequence[Event], on_quaver: Callable[[Event], bool] = lambda _: False) -> None:
    """Put beams on two or more chords. Between quavers' worth of very short ones, only one runs."""
    if len(group) < 2:
        return
    links = [0]
    for first, second in pairwise(group):
        shared = min(first.flags, second.flags)
        links.append(1 if shared > 2 and not second.tuplet and on_quaver(second) else shared)
    for index, (event, (before, after)) in enumerate(
        zip(group, pairwise([*links, 0]), strict=True)
    ):
        for level in range(1, event.flags + 1):
            if before >= level:
                event.beams.append("continue" if after >= level else "end")
            elif after >= level:
                event.beams.append("begin")
            else:
                ends_a_figure = before > after or (
                    index and _completes_dotted(group[index - 1], event)
                )
                event.beams.append("backward hook" if ends_a_figure else "forward hook")


def _completes_dotted(before: Event, event: Event) -> bool:
    return before.end < event.onset or bool(before.value and before.value.dots)


def point_stems(
    lines: Sequence[Line], beamed: Sequence[list[list[Event]]], middle_at: Callable[[int], int]
) -> None:
    """Turn stems away from the other lines of the bar, or else towards the middle of the staff."""
    shown = [[event for event in line.events if not event.hidden] for line in lines]
    sides = _sides(beamed) if len(lines) > 1 else [""]
    for index, groups in enumerate(beamed):
        others = [event for events in shown[:index] + shown[index + 1 :] for event in events]
        crowded = [
            any(other.onset < group[-1].end and group[0].onset < other.end for other in others)
            for group in groups
        ]
        for group, is_crowded in zip(groups, crowded, strict=True):
            stem = sides[index] if is_crowded else _natural_stem(group, middle_at(group[0].onset))
            for event in group:
                event.stem = stem
                for grace in event.graces:
                    grace.stem = stem if is_crowded else "up"
        if others and sides[index] != ("down" if index else "up"):
            for rest in (event for event in shown[index] if not event.heads):
                _move_aside(rest, others, sides[index], middle_at(rest.onset))


def _move_aside(rest: Event, others: Sequence[Event], side: str, middle: int) -> None:
    """Put a rest on its line's side, where programs that go by voice numbers would not."""
    outward = 1 if side == "up" else -1
    beside = [other for other in others if other.onset < rest.end and rest.onset < other.end]
    reach = [outward * (head.step - middle) for other in beside for head in other.heads]
    if reach:
        distance = min(max(*reach, -2) + _REST_CLEARANCE, _FARTHEST_REST)
        rest.rest_step = middle + outward * (distance + distance % 2)


def _sides(lines: Sequence[list[list[Event]]]) -> list[str]:
    """Up for the highest line and down for the lowest; an inner one turns from the nearer."""
    chords = [[event for group in groups for event in group] for groups in lines]

    def height_over(events: list[Event], other: list[Event]) -> float:
        start, end = other[0].onset, other[-1].end
        together = [event for event in events if event.onset < end and start < event.end]
        return fmean(head.step for event in together or events for head in event.heads)

    if len(lines) == 2:
        first, second = chords
        in_order = height_over(first, second) >= height_over(second, first)
        return ["up", "down"] if in_order else ["down", "up"]
    heights = [height_over(events, events) for events in chords]
    order = sorted(range(len(lines)), key=lambda index: -heights[index])
    top, bottom = heights[order[0]], heights[order[-1]]
    sides = ["down" if top - height <= height - bottom else "up" for height in heights]
    sides[order[0]], sides[order[-1]] = "up", "down"
    return sides


def _natural_stem(group: Sequence[Event], middle: int) -> str:
    """The head farthest from the middle line decides, and failing that the majority."""
    steps = [head.step - middle for event in group for head in event.heads]
    return "up" if (max(steps) + min(steps) or sum(steps)) < 0 else "down"
