"""Adding staves to a score, and the other hand to a tune or an accompaniment."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from contrafact.analysis.separation import is_single_line
from contrafact.score import Notes, Part, Score
from contrafact.score.lines import skyline
from contrafact.score.markings import ON_BARLINES
from contrafact.support.errors import RequestError

#: How high each name puts the given part, from 0 at the top to 1 at the bottom.
ROLES = {
    "melody": 0.0, "soprano": 0.0, "alto": 0.34, "tenor": 0.66, "bass": 1.0, "accompaniment": 1.0,
}  # fmt: skip

#: On a keyboard, a line is a bass if it centres below A3, and chords if their tops do below F4.
_LOWEST_TUNE, _LOWEST_TUNE_IN_CHORDS = 57, 65
#: A staff holds both hands if this share of its notes is below middle C, under a tune.
_MIDDLE_C, _LEFT_HAND_SHARE = 60, 0.15
_OF_ALL_STAVES = ON_BARLINES | {"tempo", "rehearsal"}
_KEYBOARD_NAMES = ("", "piano", "pianoforte", "keyboard", "harpsichord")


class Seating(NamedTuple):
    """The staves of a result, and the place among them of each of the score's own."""

    parts: Sequence[Part]
    places: Sequence[int]

    def applied(self, score: Score) -> Score:
        """The score on these staves."""
        marks = (
            mark if mark.kind in _OF_ALL_STAVES else mark._replace(part=self.places[mark.part])
            for mark in score.markings
        )
        notes = score.notes.replace(part=np.array(self.places)[score.notes.part])
        return replace(score, notes=notes, parts=tuple(self.parts), markings=tuple(marks))


def place_named(given: str, count: int) -> int:
    """The place from the top, among `count`, of a part given by its role or number."""
    word = given.strip().lower()
    if word in ROLES:
        return round(ROLES[word] * (count - 1))
    if word in [str(number + 1) for number in range(count)]:
        return int(word) - 1
    raise RequestError(
        f"--given takes {', '.join(ROLES)} or a number from 1 to {count}, not {given!r}."
    )


def hand_of(notes: Notes) -> int | None:
    """0 if a staff is a tune, 1 if it is an accompaniment, and None if it holds both."""
    top, single = np.median(notes.midi[skyline(notes)]), is_single_line(notes)
    if top < (_LOWEST_TUNE if single else _LOWEST_TUNE_IN_CHORDS):
        return 1
    return 0 if single or (notes.midi < _MIDDLE_C).mean() < _LEFT_HAND_SHARE else None


def with_other_hand(score: Score, hand: int) -> Seating:
    """Two staves, with the score's one as the upper (0) or the lower (1).

    They are one keyboard, unless the given staff is a singer's or another instrument's.
    """
    own = score.parts[0]
    if own.name.lower() in _KEYBOARD_NAMES and not score.marked("lyric"):
        parts = [Part(own.name, program=own.program), Part(own.name, "", True, own.program)]
        parts[hand] = own._replace(joined=bool(hand))
    else:
        parts = [Part("Piano"), Part("Piano")]
        parts[hand] = own
    return Seating(parts, [hand])
