"""A score's sections as the studio and the web page show them."""

from typing import NamedTuple

from contrafact.patterns.bars import bar_repeats
from contrafact.render.marks import PALETTE
from contrafact.score import Score


class ColouredSection(NamedTuple):
    """A name such as `A′`, its letter's colour, and the indices `[begin, stop)` of its bars."""

    name: str
    colour: str
    begin: int
    stop: int


def coloured_sections(score: Score) -> list[ColouredSection]:
    """The sections in order, with a colour for each letter."""
    colours: dict[str, str] = {}
    return [
        ColouredSection(
            section.letter + "′" * section.varied,
            colours.setdefault(section.letter, PALETTE[len(colours) % len(PALETTE)]),
            section.begin,
            section.stop,
        )
        for section in bar_repeats(score).sections
    ]
