"""Colours and labels on the notes of a score."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from contrafact.score import Score
from contrafact.support.arrays import Ints
from contrafact.support.errors import RequestError

#: Colours that stay distinct in print and to colour-blind readers.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#B8860B", "#56B4E9", "#7F3C8D", "#666666")


class Mark(NamedTuple):
    """Some notes, as indices into `score.notes`, in a colour and with a label over the first.

    The colour is `#RRGGBB`, `#RGB` or a CSS name. Where marks overlap, the later one shows.
    """

    notes: Sequence[int] | Ints
    colour: str
    label: str = ""


def short_over_long(marks: Iterable[Mark]) -> list[Mark]:
    """The marks in the order that lets those with few notes show."""
    return sorted(marks, key=lambda mark: -len(mark.notes))


def marked_musicxml(score: Score, marks: Iterable[Mark] = ()) -> bytes:
    """The score as MusicXML, with its marks."""
    from contrafact.formats.musicxml_write import Label, musicxml_bytes

    colours: dict[int, str] = {}
    labels = []
    for mark in marks:
        notes, colour = [int(note) for note in mark.notes], _hex_colour(mark.colour)
        if not all(0 <= note < len(score.notes) for note in notes):
            raise RequestError(
                f"A mark names a note that {score.label} lacks. "
                f"Its notes run from 0 to {len(score.notes) - 1}."
            )
        colours |= dict.fromkeys(notes, colour)
        if notes and mark.label:
            first = min(notes, key=lambda note: (score.notes.onset[note], score.notes.part[note]))
            labels.append(Label(first, mark.label, colour))
    return musicxml_bytes(score, colours, list(dict.fromkeys(labels)))


def _hex_colour(colour: str) -> str:
    if re.fullmatch(r"#[0-9A-Fa-f]{6}", colour):
        return colour.upper()
    from matplotlib.colors import to_hex

    try:
        return to_hex(colour).upper()
    except ValueError as error:
        raise RequestError(f"{colour!r} is not a colour. Write it like #D55E00 or red.") from error
