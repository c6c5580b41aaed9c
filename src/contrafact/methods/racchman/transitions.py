"""The transition lists and the lists of first states that one template may draw on.

They are a view of the style's segments with the template's work masked, in the ticks of the piece
being composed.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from contrafact.methods.racchman.segments import (
    Pitch,
    Segments,
    bar_ticks,
    state_codes,
    style_segments,
)
from contrafact.methods.style import Style
from contrafact.score import Notes, Score
from contrafact.score.slices import slice_notes
from contrafact.support.arrays import Bools, Ints


@dataclass(slots=True)
class Segment:
    """One occurrence of a state, with its context. The fields are those of `Segments`.

    Its tones are given in columns: `semitones` and `steps` above the origin, the ticks `remaining`
    to sound, and `lines`, each a part and a voice. Plain tuples cost the garbage collector least.
    For speed it also has the semitones modulo 256 as a `chord`, their `mean`, the `longest` that
    a tone has still to sound, and the `flattest` and `sharpest` in fifths from the origin.
    """

    state: int
    piece: int
    bar: int
    position: int
    length: int
    rise: Pitch
    fall: Pitch
    semitones: tuple[int, ...]
    steps: tuple[int, ...]
    remaining: tuple[int, ...]
    lines: tuple[tuple[int, int], ...]
    chord: bytes
    mean: float
    longest: int
    flattest: int
    sharpest: int


class Layout(NamedTuple):
    """What segments are fitted to: a bar of some ticks, staves, and voices if `in_voices`."""

    bar: int
    staves: int
    in_voices: bool = False


class _Unpacked(dict[int, Segment]):
    """Segments as Python objects, each made when it is first asked for."""

    def __init__(self, table: Segments, pieces: Sequence[Score], layout: Layout) -> None:
        self.table, self.layout = table, layout
        self.stretch = np.array([layout.bar // bar_ticks(piece) for piece in pieces])
        self.parts = [len(piece.parts) for piece in pieces]
        self.first_tone = np.cumsum(table.sizes) - table.sizes

    def __missing__(self, index: int) -> Segment:
        table, piece, (_, staves, in_voices) = self.table, self.table.piece.item(index), self.layout
        stretch, first = self.stretch.item(piece), self.first_tone.item(index)
        tones = table.tones[first : first + table.sizes.item(index)]
        semitones, steps, left, parts, voices = map(tuple, tones.T.tolist())
        remaining = tuple([ticks * stretch for ticks in left])
        lines = [
            (part * staves // self.parts[piece], voice * in_voices)
            for part, voice in zip(parts, voices, strict=True)
        ]
        places = [7 * y - 12 * m for y, m in zip(semitones, steps, strict=True)] or [0]
        segment = self[index] = Segment(
            table.state.item(index),
            piece,
            table.bar.item(index),
            table.position.item(index) * stretch,
            table.length.item(index) * stretch,
            tuple(table.rise[index].tolist()),
            tuple(table.fall[index].tolist()),
            semitones,
            steps,
            remaining,
            tuple(lines),
            bytes([interval % 256 for interval in semitones]),
            sum(semitones) / max(len(semitones), 1),
            max(remaining, default=0),
            min(places),
            max(places),
        )
        return segment


class Transitions:
    """The segments of the style's `allowed` pieces, which are all in `segments` by index.

    `tonic` is the origin of every state if they are key states, and None if they are spacings.
    """

    def __init__(
        self, style: Style, allowed: Bools, layout: Layout, tonic: Pitch | None = None
    ) -> None:
        by_key = tonic is not None
        self.bar, self.in_voices, self.tonic = layout.bar, layout.in_voices, tonic
        self._table = table = style_segments(style, by_key=by_key)
        self._pieces = style.pieces
        self.segments = style.derived(
            ("racchman", by_key, layout), lambda: _Unpacked(table, style.pieces, layout)
        )
        order = style.derived(
            ("racchman order", by_key), lambda: table.state.argsort(kind="stable")
        )
        usable = table.usable & allowed[table.piece]
        self._by_state: Ints = order[usable[order]]
        self._states = table.state[self._by_state]
        self._sounding = np.flatnonzero(usable & (table.sizes > 0))
        self._positions = (table.position * self.segments.stretch[table.piece])[self._sounding]
        self._places = np.unique(self._positions)
        self._neighbours: list[dict[int, tuple[tuple[int, ...], int]]] = [{}, {}]

    def occurrences(self, state: int) -> Ints:
        """The segments that have this state."""
        begin, stop = self._states.searchsorted((state, state + 1)).tolist()
        return self._by_state[begin:stop]

    def neighbours(self, state: int, backward: bool) -> tuple[tuple[int, ...], int]:
        """The segments that follow a state, or lead to it, and how many different ones they are.

        A piece that repeats itself is listed as often, but always by its first occurrence.
        """
        found = self._neighbours[backward].get(state)
        if found is None:
            states, linked = self._linked[backward]
            listed = tuple(linked[bisect_left(states, state) : bisect_right(states, state)])
            found = self._neighbours[backward][state] = listed, len(set(listed))
        return found

    @cached_property
    def _linked(self) -> list[tuple[memoryview, memoryview]]:
        """For each direction, the states in order, and the segment that each is linked to."""
        table, at, found = self._table, self._by_state, []
        for way, linked in ((1, table.linked[at]), (-1, table.linked[at - 1])):
            other = at[linked] + way
            found.append((self._states[linked].data, (other - table.twin[other]).data))
        return found

    def knows(self, states: Ints) -> Bools:
        """Mark the states that occur in the style."""
        known: Bools = self._states.take(self._states.searchsorted(states), mode="clip") == states
        return known

    def like(self, chord: Notes, position: int) -> list[int]:
        """The segments whose state is that of these notes, struck together at `position`."""
        slices = slice_notes(chord, np.array([chord.onset[0], chord.onset[0] + 1]))
        state = state_codes(chord, slices, np.array([position / self.bar]), self.tonic)
        found: list[int] = self.occurrences(int(state[0])).tolist()
        return found

    def lateness(self, position: int) -> int:
        """How far `position` lies after the last place in the bar at which some chord begins."""
        place = self._places[self._places.searchsorted(position, "right") - 1]
        return int(position - place) % self.bar

    def starts(self, position: int) -> Ints:
        """All the sounding segments at one place in the bar."""
        starts: Ints = self._sounding[self._positions == position]
        return starts

    def listed(self, among: Ints, *, final: bool, external: bool, phrases: int) -> Ints:
        """Those of some segments that open or close a piece, or one of its first inner phrases."""
        table = self._table
        if external:
            beyond = among + (1 if final else -1)
            other = table.piece.take(beyond, mode="clip") != table.piece[among]
            wanted: Bools = other | (beyond < 0) | (beyond == len(table.piece))
        else:
            number = (table.ends if final else table.begins)[among]
            wanted = (number > 0) & (number <= phrases)
        return among[wanted]

    def leaves_piece(self, segment: Segment, backward: bool) -> bool:
        """Whether a walk can go from this segment's state straight into another piece."""
        pieces = self._table.piece[list(self.neighbours(segment.state, backward)[0])]
        return bool((pieces != segment.piece).any())

    def source(self, segment: Segment) -> Score:
        """The piece that a segment is from."""
        return self._pieces[segment.piece]
