"""The score: immutable, with exact time and spelled pitch."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm

import numpy as np

from contrafact.score.markings import CLOSING, Kind, Marking, Part
from contrafact.score.metre import Metre
from contrafact.score.numbering import BarSelection, assign_numberings, resolve_bars
from contrafact.score.pitch import Key, interval_of
from contrafact.score.tables import Bars, Notes
from contrafact.support.arrays import Ints, expand_ranges, run_starts
from contrafact.support.errors import RequestError


@dataclass(frozen=True, repr=False)
class Score:
    """Notes, bars and markings on one timeline of `resolution` ticks a crotchet.

    The first full bar starts at 0, so a pickup has negative times. Repeats are not expanded, and
    pitches are as they sound. `key` and `tempo` (crotchets a minute) are None unless stated;
    `tempo_text` is a heading such as Allegro. `work` names the larger work that this is a
    movement of, `name` is the stem of the file it came from, and `rights` is its copyright line.
    `partial` is set on an excerpt that stops before the end of its piece.
    """

    notes: Notes
    bars: Bars
    resolution: int
    parts: tuple[Part, ...] = (Part(),)
    markings: tuple[Marking, ...] = ()
    key: Key | None = None
    tempo: float | None = None
    tempo_text: str = ""
    title: str = ""
    composer: str = ""
    rights: str = ""
    work: str = ""
    name: str = ""
    partial: bool = False

    @property
    def start(self) -> int:
        """The first tick: negative if there is a pickup."""
        return int(self.bars.start[0])

    @property
    def end(self) -> int:
        """The tick of the last barline."""
        return int(self.bars.start[-1] + self.bars.length[-1])

    @property
    def label(self) -> str:
        """What to call this score in a message."""
        return self.name or self.title or "the score"

    @cached_property
    def metre(self) -> Metre:
        """The time signature of most bars."""
        code = self.bars.top * 1024 + self.bars.bottom
        if (code == code[0]).all():
            return self.bars.metre(0)
        _, first, counts = np.unique(code, return_index=True, return_counts=True)
        return self.bars.metre(int(first[counts.argmax()]))

    @property
    def bar_count(self) -> int:
        """The number of bars, without the pickup and counting a split bar once."""
        return int((self.bars.offset == 0).sum())

    def require_notes(self, purpose: str) -> None:
        """Refuse a score of rests. `purpose` is a verb, such as `analyse`."""
        if not len(self.notes):
            raise RequestError(
                f"{self.label} has no notes to {purpose}. Choose other bars or another score."
            )

    def crotchets(self, ticks: int) -> Fraction:
        """A time or a length in crotchets."""
        return Fraction(int(ticks), self.resolution)

    def ticks(self, crotchets: Fraction | int) -> int:
        """A time or a length in ticks, rounded down. Bars and beats always come out whole."""
        return int(crotchets * self.resolution // 1)

    def beats(self) -> Ints:
        """The start of every beat, and of every bar that begins between beats."""
        bars = self.bars
        beat = 4 * self.resolution * np.where((bars.top % 3 == 0) & (bars.top > 3), 3, 1)
        beat //= bars.bottom
        bar, count = expand_ranges(bars.offset // beat, -(-(bars.offset + bars.length) // beat))
        starts: Ints = bars.start[bar] + np.maximum(count * beat[bar] - bars.offset[bar], 0)
        return starts

    def marked(self, *kinds: Kind) -> tuple[Marking, ...]:
        """The markings of some kinds."""
        return tuple(marking for marking in self.markings if marking.kind in kinds)

    @cached_property
    def numberings(self) -> Ints:
        """For each bar, 1 plus the number of times that the bar numbers have restarted."""
        return assign_numberings(self.bars, self.marked("ending"))

    @property
    def numbering_count(self) -> int:
        """The number of runs of bar numbers: 1 unless they restart."""
        return int(self.numberings[-1])

    def bar_range(
        self, first: int, last: int, numbering: int | None = None, last_numbering: int | None = None
    ) -> tuple[int, int]:
        """The indices `[i, j)` of the bars that `excerpt` selects."""
        selection = BarSelection(first, last, numbering, last_numbering)
        return resolve_bars(selection, self.bars.number, self.numberings, self.label)

    def excerpt(
        self, first: int, last: int, numbering: int | None = None, last_numbering: int | None = None
    ) -> Score:
        """The printed bars `first` to `last`, with time started again; bar 1 brings the pickup.

        Where bar numbers restart, `numbering` selects a run of them, from 1, and is required if
        `first` is ambiguous. `last_numbering` is the run of `last`, if that is a later one.
        """
        return self.cut(*self.bar_range(first, last, numbering, last_numbering))

    def opening(self, count: int) -> Score:
        """The pickup and the first `count` bars, whatever their numbers; all, if it has fewer."""
        downbeats = np.flatnonzero(self.bars.offset == 0)
        return self.cut(0, int(downbeats[count])) if len(downbeats) > count else self

    def cut(self, begin: int, stop: int) -> Score:
        """The bars with indices `[begin, stop)`. Notes held across either end are cut there."""
        bars = self.bars[begin:stop]
        start, end = int(bars.start[0]), int(bars.end[-1])
        origin = int(bars.end[0]) if bars.offset[0] else start
        parts, tempo, markings = list(self.parts), self.tempo, []
        for mark in self.markings:
            inside = (
                start < mark.onset <= end if mark.kind in CLOSING else start <= mark.onset < end
            )
            if mark.kind == "clef" and mark.onset <= start:
                parts[mark.part] = parts[mark.part]._replace(clef=mark.text)
            elif mark.kind == "tempo" and mark.onset <= start:
                tempo = mark.number
            elif inside and not (mark.kind == "slur" and mark.onset + mark.length >= end):
                length = min(mark.length, end - mark.onset)
                markings.append(mark._replace(onset=mark.onset - origin, length=length))
        return replace(
            self,
            notes=self.notes.clipped(start, end).shifted(-origin),
            bars=bars.replace(start=bars.start - origin),
            parts=tuple(parts),
            markings=tuple(markings),
            key=self.key if bars.signature[0] == self.bars.signature[0] else None,
            tempo=tempo,
            partial=self.partial or stop < len(self.bars),
        )

    def with_notes(self, notes: Notes) -> Score:
        """The same frame and markings around other notes."""
        return replace(self, notes=notes)

    def renumbered(self) -> Score:
        """The score with its first full bar numbered 1."""
        return replace(self, bars=self.bars.replace(number=np.cumsum(self.bars.offset == 0)))

    def at_resolution(self, resolution: int) -> Score:
        """The same music in other ticks, which must be able to hold its times exactly."""
        if resolution == self.resolution:
            return self
        common, notes, bars = gcd(resolution, self.resolution), self.notes, self.bars
        new, old = resolution // common, self.resolution // common
        note_columns, bar_columns = notes.columns.copy(), bars.columns.copy()
        for columns, times in ((note_columns, [0, 1]), (bar_columns, [0, 1, 3])):
            columns[times], remainder = np.divmod(columns[times] * new, old)
            if remainder.any():
                raise ValueError(
                    f"{resolution} ticks a crotchet cannot hold the times of {self.label}"
                )
        markings = tuple(
            mark._replace(onset=mark.onset * new // old, length=mark.length * new // old)
            for mark in self.markings
        )
        return replace(
            self,
            notes=Notes(note_columns),
            bars=Bars(bar_columns),
            markings=markings,
            resolution=resolution,
        )

    def transposed(self, semitones: int, steps: int) -> Score:
        """The score moved by a spelled interval, with its key signatures."""
        shift = 7 * semitones - 12 * steps
        markings = tuple(
            mark._replace(midi=mark.midi + semitones, step=mark.step + steps)
            if mark.kind == "grace"
            else mark
            for mark in self.markings
            if mark.kind != "chord" or not shift
        )
        moved = replace(
            self,
            notes=self.notes.shifted(0, semitones, steps),
            bars=self.bars.replace(signature=self.bars.signature + shift),
            key=self.key and Key(self.key.tonic + shift, self.key.mode),
            markings=markings,
        )
        return moved._with_writable_signatures()

    def moved_by_fifths(self, shift: int) -> Score:
        """The score in the key `shift` fifths sharper, moved as little as possible."""
        return self.transposed(*interval_of(shift))

    def _with_writable_signatures(self) -> Score:
        """Respell the passages whose signature has more than seven sharps or flats."""
        signature = self.bars.signature
        turns = np.sign(signature) * ((np.abs(signature) + 4) // 12)
        if not turns.any():
            return self
        step = self.notes.step + turns[self.bars.index_at(self.notes.onset)]
        markings = tuple(
            mark._replace(step=mark.step + int(turns[self.bars.index_at(np.array(mark.onset))]))
            if mark.kind == "grace"
            else mark
            for mark in self.markings
        )
        return replace(
            self,
            notes=self.notes.replace(step=step),
            markings=markings,
            bars=self.bars.replace(signature=signature - 12 * turns),
            key=self.key and Key(self.key.tonic - 12 * int(turns[0]), self.key.mode),
        )

    def whole_bars(self) -> Bars:
        """The bars with the halves of each split bar joined again."""
        bars = self.bars
        opens = run_starts(bars.start - bars.offset)
        return bars[opens].replace(length=np.add.reduceat(bars.length, np.flatnonzero(opens)))

    def __repr__(self) -> str:
        return (
            f"<Score {self.label}: {self.bar_count} bars of {self.metre}, "
            f"{len(self.parts)} parts, {len(self.notes)} notes>"
        )

    def _repr_html_(self) -> str:
        from contrafact.render.notebook import notebook_html

        return notebook_html(self)


def common_resolution(*scores: Score) -> int:
    """The coarsest resolution that holds the times of all the scores."""
    return lcm(*(score.resolution for score in scores))
