"""Seating the given lines among the singers of a style in voices.

Importing this module loads the `voices` engine, which is slow to start.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from contrafact.analysis.separation import find_singers, is_single_line
from contrafact.methods.sketching.choosing import line_index, lines_of, voices_of
from contrafact.methods.sketching.staves import Seating, place_named
from contrafact.methods.style import Style
from contrafact.methods.voices.cross_fitting import get_model
from contrafact.methods.voices.ensemble import choose_voices, name_parts
from contrafact.score import Notes, Score
from contrafact.score.pitch import pitch_name
from contrafact.support.errors import RequestError

_USUAL_VOICES = 4
#: In a hymn, a given line is an outer voice unless an inner one is this many semitones nearer.
_OUTER_PREFERENCE = 7
#: A given line may centre this many semitones from the style's voice.
_FURTHEST_CENTRE = 14


class Choir(NamedTuple):
    """The middle pitch of each singer from the top, and whether they sing hymns."""

    centres: tuple[int, ...]
    hymnal: bool

    @classmethod
    def of(cls, style: Style, count: int | None, held_out: Sequence[Score]) -> Choir:
        """The singers of `style` without the `held_out` works: `count`, or its usual number."""
        model = get_model(style, count or _USUAL_VOICES, held_out)
        centres = model.tables["compasses"][:, 1]
        chosen = centres[choose_voices(len(centres), count or len(centres))]
        return cls(tuple(chosen[::-1].tolist()), bool(model.hymnal))

    def seat(self, score: Score, given: str | None) -> Seating:
        """A staff for each singer that the score lacks. Its own keep their order."""
        widths = [len(voices_of(score, part)) for part in range(len(score.parts))]
        if sum(widths) > len(self.centres):
            raise RequestError(
                f"{score.label} has {sum(widths)} voices, and they all stay. "
                f"Ask for --voices {sum(widths)} or more."
            )
        if sum(widths) == len(self.centres):
            return Seating(score.parts, range(len(widths)))
        places, singers = self._places(score, widths, given), name_parts(self.centres)
        parts = {place: part for place, part in enumerate(singers) if place not in places}
        firsts = [places[line] for line in np.cumsum([0, *widths[:-1]])]
        for first, width, part in zip(firsts, widths, score.parts, strict=True):
            named = singers[first]._replace(clef=part.clef or singers[first].clef)
            parts[first] = named if width == 1 and not part.name else part._replace(joined=False)
        order = sorted(parts)
        return Seating([parts[place] for place in order], [order.index(f) for f in firsts])

    def _places(self, score: Score, widths: list[int], given: str | None) -> list[int]:
        """Which singer each of the score's voices is: those whose ranges suit them best."""
        count, voices = len(self.centres), _voices(score)
        missing = count - len(voices)
        # For each way to seat them, how many new voices lie above each of the score's staves.
        above = np.array(list(combinations_with_replacement(range(missing + 1), len(widths))))
        if given is not None:
            above = above[above[:, 0] == min(place_named(given, count), missing)]
        ways = np.repeat(above, widths, axis=1) + np.arange(len(voices))
        own = [np.median(voice.midi) if len(voice) else np.nan for voice in voices]
        higher = own - np.array(self.centres)[ways]
        inner = self.hymnal & (ways > 0) & (ways < count - 1)
        best = int(np.nansum(np.abs(higher) + _OUTER_PREFERENCE * inner, axis=1).argmin())
        for voice, place, excess in zip(voices, ways[best], higher[best], strict=True):
            if abs(excess) > _FURTHEST_CENTRE:
                singer = name_parts(self.centres)[place].name
                raise _out_of_range(score, voice, singer, high=excess > 0)
        places: list[int] = ways[best].tolist()
        return places


def _voices(score: Score) -> list[Notes]:
    lines = lines_of(score, range(len(score.parts)))
    index = line_index(score.notes, lines)
    return [score.notes[index == line] for line in range(len(lines))]


def _out_of_range(score: Score, notes: Notes, singer: str, *, high: bool) -> RequestError:
    ends = (int(notes.midi.argmin()), int(notes.midi.argmax()))
    lowest, highest = (pitch_name(int(notes.midi[end]), int(notes.step[end])) for end in ends)
    return RequestError(
        f"Part {notes.part[0] + 1} of {score.label} runs from {lowest} to {highest}, which is too "
        f"{'high' if high else 'low'} for the {singer}. Move it "
        f"{'down' if high else 'up'} an octave, or name another voice with --given."
    )


def in_single_lines(score: Score) -> Score:
    """The score with the chords of each staff shared out among its voices."""
    notes, voice = score.notes, score.notes.voice.copy()
    for line in _voices(score):
        if len(line) and not is_single_line(line):
            staff = notes.part == line.part[0]
            singers = find_singers(notes[staff])
            if singers is None:
                raise RequestError(
                    f"Part {line.part[0] + 1} of {score.label} has chords that do not divide into "
                    "singers' lines. Give each voice a staff, or use a keyboard style."
                )
            voice[staff] = singers
    return (
        score if (voice == notes.voice).all() else replace(score, notes=notes.replace(voice=voice))
    )
