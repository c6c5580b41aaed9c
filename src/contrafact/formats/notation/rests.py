"""Which rests to print where a staff has several lines.

The voices of a hymn keep all theirs. On a keyboard, lines come and go, and a rest is printed only
if the hand is silent or if it shows when its line comes in.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from contrafact.formats.notation.written import Event, Line

_STEADY_SHARE = 0.7


def _sounding(line: Line) -> int:
    return sum(event.length for event in line.events if event.heads)


def steady_layers(bars: Sequence[Sequence[Line]]) -> set[int]:
    """The layers that sound nearly as long as the busiest does, if there are two or more."""
    sounding: Counter[int] = Counter()
    for lines in bars:
        for line in lines:
            sounding[line.layer] += _sounding(line)
    most = max(sounding.values(), default=0)
    steady = {layer for layer, ticks in sounding.items() if ticks >= _STEADY_SHARE * most}
    return steady if len(steady) > 1 else set()


def hide_spare_rests(lines: Sequence[Line], beats: Sequence[int], steady: set[int]) -> None:
    """Hide the rests of one bar that a player does not need."""
    fullest = max(lines, key=_sounding)
    for line in lines:
        if line.layer in steady:
            continue
        own = [event for event in line.events if event.heads]
        others = [e for other in lines if other is not line for e in other.events if e.heads]
        others.sort(key=lambda event: event.onset)
        for rest in (event for event in line.events if not event.heads):
            silent = line is fullest and not _is_covered(rest, others)
            rest.hidden = not (silent or _shows_entry(rest, own, others, beats))


def _shows_entry(
    rest: Event, own: Sequence[Event], others: Sequence[Event], beats: Sequence[int]
) -> bool:
    """Whether the rest tells when a note of its line is struck, and no other line does."""
    following = next((chord for chord in own if chord.onset >= rest.end), None)
    in_tuplet = rest.tuplet is not None and any(chord.tuplet == rest.tuplet for chord in own)
    if following is None and not in_tuplet:
        return False
    entry = rest.end if following is None else following.onset
    if any(other.end == entry and other.onset >= rest.onset for other in others):
        return False
    in_same_beat = bisect_right(beats, entry) == bisect_right(beats, rest.onset)
    under_held_note = any(other.onset <= rest.onset and other.end > entry for other in others)
    return in_tuplet or in_same_beat or under_held_note


def _is_covered(rest: Event, chords: Sequence[Event]) -> bool:
    reached = rest.onset
    for chord in chords:
        if chord.onset <= reached:
            reached = max(reached, chord.end)
    return reached >= rest.end
