"""The piece so far: tiles of finished music, which can be copied to other times and pitches."""

from bisect import bisect_right, insort
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from contrafact.score import Notes

_START = attrgetter("start")


class Credit(NamedTuple):
    """The piece and printed bar that some ticks were drawn from."""

    start: int
    end: int
    piece: str
    bar: int


def credits_within(credits: Iterable[Credit], start: int, end: int) -> list[Credit]:
    """The credits cut to `[start, end)`."""
    return [
        Credit(max(credit.start, start), min(credit.end, end), credit.piece, credit.bar)
        for credit in credits
        if credit.start < end and credit.end > start
    ]


def sounding(notes: Notes, time: int) -> Notes:
    """The chord at a time, as if struck there."""
    return notes.clipped(time, time + 1)


class Tile(NamedTuple):
    """Music for the ticks `[start, end)`, the chord it opens with, and the one it leads to."""

    start: int
    end: int
    notes: Notes
    credits: list[Credit]
    opening: Notes
    closing: Notes

    def part(self, start: int, end: int) -> Tile:
        """What is struck in `[start, end)`, as far as the tile reaches."""
        start, end = max(start, self.start), min(end, self.end)
        return Tile(
            start,
            end,
            self.notes.starting(start, end).clipped(start, end),
            credits_within(self.credits, start, end),
            self.opening if start == self.start else sounding(self.notes, start),
            self.closing if end == self.end else sounding(self.notes, end),
        )

    def shifted(self, ticks: int, semitones: int, steps: int) -> Tile:
        """The tile moved in time and pitch."""
        return Tile(
            self.start + ticks,
            self.end + ticks,
            self.notes.shifted(ticks, semitones, steps),
            [Credit(c.start + ticks, c.end + ticks, c.piece, c.bar) for c in self.credits],
            self.opening.shifted(ticks, semitones, steps),
            self.closing.shifted(ticks, semitones, steps),
        )


class Canvas:
    """Tiles that do not overlap, in order of time."""

    def __init__(self) -> None:
        self.tiles: list[Tile] = []

    def place(self, tile: Tile) -> None:
        """Add a tile where there is none."""
        insort(self.tiles, tile, key=_START)

    def within(self, start: int, end: int) -> list[Tile]:
        """The tiles that reach into `[start, end)`."""
        first = max(bisect_right(self.tiles, start, key=_START) - 1, 0)
        near = self.tiles[first : bisect_right(self.tiles, end - 1, key=_START)]
        return [tile for tile in near if tile.end > start]

    def neighbours(self, start: int, end: int) -> tuple[Notes | None, Notes | None]:
        """The chords that finished music asks for at the two ends of a gap."""
        before, after = self.within(start - 1, start), self.within(end, end + 1)
        return before[0].closing if before else None, after[0].opening if after else None
