"""How much of a score is found in a corpus, in any transposition.

The *overlap* of a window of four bars is the largest share of its (onset, MIDI number) points that
one corpus piece holds under one shift in time and pitch. Shifts in time are whole numbers of the
corpus metre's note value, and a piece in a related metre is also tried with its bars stretched to
fit. For textures the search is exact. For lines it is exact among the shifts under which three
notes in a row match; up to six, in a corpus where shorter runs are everywhere.

A *quotation* is a run of a line's notes with the intervals and rhythm of a run in a corpus line.
Notes that are not `counted` match nothing.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from contrafact.analysis.overlap_index import (
    PITCHES,
    Lines,
    Roll,
    fine_times,
    line_notes,
)
from contrafact.analysis.overlap_kernels import extend_seeds, scan_roll
from contrafact.score import Metre, Score
from contrafact.support.arrays import Bools, Ints, run_starts

NOWHERE = -1
WINDOW_BARS = 4


class _Size(NamedTuple):
    """A window of few notes is found somewhere by chance, so it takes in further bars."""

    least_notes: int
    most_bars: int


#: By whether the corpus is in voices, whose lines and chords are far less various.
_TEXTURE_SIZE = {False: _Size(16, WINDOW_BARS), True: _Size(40, 8)}
_LINE_SIZE = {False: _Size(16, 12), True: _Size(24, 16)}
_MOST_NOTES = 255
#: A plain figure goes round this few distinct moves from pitch to pitch, twice or more.
_FIGURE_MOVES = 12
#: A run of fewer distinct (interval, length) pairs is a scale, a trill or an arpeggio.
_LEAST_QUOTED_VARIETY = 4


class Match(NamedTuple):
    """A window or a quotation from `start` to `end` in the score's ticks, and its closest source.

    `notes` are its indices into the score's notes, of which `found` lie in the corpus `piece`,
    `semitones` lower there. `time` is where `start` falls in that piece, in its `fine_times`,
    and `stretch` how much longer its note values are. A `plain` window holds only an accompaniment
    figure or a few notes, which are common property.
    """

    start: int
    end: int
    notes: Ints
    found: int = 0
    piece: int = NOWHERE
    time: int = 0
    semitones: int = 0
    stretch: Fraction = Fraction(1)
    plain: bool = False

    @property
    def share(self) -> float:
        """The overlap."""
        return self.found / len(self.notes)

    def from_tick(self, score: Score, tick: int) -> Match:
        """The match with `start` moved to another tick of its score, and `time` to suit."""
        old, new = fine_times(score, np.array([self.start, tick]), self.stretch).tolist()
        return self._replace(start=tick, time=self.time + new - old)


class LineMatches(NamedTuple):
    """The windows of one melody or voice, and its quotations from the longest down."""

    part: int
    voice: int
    windows: list[Match]
    quotations: list[Match]


def most_notes(share: float, window: Match) -> int:
    """The most notes of a window that are no more than a share of it."""
    return int(share * len(window.notes) + 1e-9)


def _windows(score: Score, notes: Ints, size: _Size) -> list[Match]:
    """A window from each bar, over some of the score's notes."""
    bars = score.whole_bars()
    edges = np.append(bars.start, score.end)
    if len(bars) > 1 and bars.offset[0]:
        edges = np.delete(edges, 1)  # The pickup goes with the first bar.
    first = np.searchsorted(score.notes.onset[notes], edges)
    midi, count = score.notes.midi[notes], len(edges) - 1
    moves = (midi[:-1] * PITCHES + midi[1:]).tolist()
    begins = np.arange(max(count - WINDOW_BARS, 0) + 1)
    stops = np.searchsorted(first, first[begins] + size.least_notes)
    stops = np.where(stops > count, 0, stops).clip(begins + WINDOW_BARS, begins + size.most_bars)
    windows = []
    for begin, stop in zip(begins.tolist(), stops.tolist(), strict=True):
        stop = min(stop, count)
        a, b = int(first[begin]), min(int(first[stop]), int(first[begin]) + _MOST_NOTES)
        if a < first[min(begin + WINDOW_BARS, count)]:
            figure = len(set(moves[a : b - 1])) <= min(_FIGURE_MOVES, (b - a) // 2)
            plain = figure or b - a < size.least_notes
            windows.append(Match(int(edges[begin]), int(edges[stop]), notes[a:b], plain=plain))
    return windows


def _ranges(windows: Sequence[Match], notes: Ints) -> Ints:
    """For each window, the range of the rising indices `notes` that lies within it."""
    ends = [[window.notes[0], window.notes[-1] + 1] for window in windows]
    ranges: Ints = np.searchsorted(notes, np.array(ends, dtype=np.int64).reshape(-1, 2).T)
    return np.ascontiguousarray(ranges)


class Library:
    """Some pieces to search. With `in_voices`, every voice is a line; otherwise only melodies."""

    def __init__(self, pieces: Sequence[Score], in_voices: bool) -> None:
        self.pieces, self.in_voices = pieces, in_voices

    @cached_property
    def _by_metre(self) -> dict[Metre, list[int]]:
        members: dict[Metre, list[int]] = {}
        for index, piece in enumerate(self.pieces):
            members.setdefault(piece.metre, []).append(index)
        return members

    @cached_property
    def _rolls(self) -> list[Roll]:
        gap = _TEXTURE_SIZE[self.in_voices].most_bars
        groups = self._by_metre.values()
        sounding = (group for group in groups if any(len(self.pieces[i].notes) for i in group))
        return [Roll(self.pieces, members, gap) for members in sounding]

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.pieces, self.in_voices)

    def _readings(self, score: Score, allowed: Bools | None) -> Iterator[tuple[Fraction, Bools]]:
        """Each stretch to try, with the pieces to try it on."""
        allowed = np.ones(len(self.pieces), dtype=bool) if allowed is None else allowed
        readings = {Fraction(1): allowed}
        for metre, members in self._by_metre.items():
            stretch = metre.crotchets / score.metre.crotchets
            if stretch != 1 and metre.related(score.metre):
                readings.setdefault(stretch, np.zeros_like(allowed))[members] = allowed[members]
        yield from readings.items()

    def texture(
        self,
        score: Score,
        allowed: Bools | None = None,
        *,
        counted: Bools | None = None,
        part: int | None = None,
        above: float = 0.0,
    ) -> list[Match]:
        """Each window of the texture, or of one staff, with its closest `allowed` piece.

        A window with no overlap `above` that share is left with no source, which is quicker.
        """
        notes = score.notes
        points = np.arange(len(notes)) if part is None else np.flatnonzero(notes.part == part)
        points = points[run_starts((notes.onset * 2 * PITCHES + notes.midi)[points])]
        windows = _windows(score, points, _TEXTURE_SIZE[self.in_voices])
        searched = points if counted is None else points[counted[points]]
        for stretch, pieces in self._readings(score, allowed):
            for roll in self._rolls:
                if pieces[roll.members].any():
                    _search_roll(roll, pieces, score, stretch, searched, windows, above)
        return windows

    def lines(
        self,
        score: Score,
        allowed: Bools | None = None,
        *,
        counted: Bools | None = None,
        in_voices: bool = False,
    ) -> list[LineMatches]:
        """The windows and quotations of the melody or, if either side is in voices, each voice."""
        in_voices = in_voices or self.in_voices
        counted = np.ones(len(score.notes), dtype=bool) if counted is None else counted
        readings = list(self._readings(score, allowed))
        found = []
        for line in line_notes(score, in_voices):
            if counted[line].any():
                windows, runs = _windows(score, line, _LINE_SIZE[self.in_voices]), []
                for stretch, pieces in readings:
                    runs += _search_lines(
                        self._lines, pieces, score, stretch, line, counted[line], windows
                    )
                part, voice = score.notes.columns[4:, line[0]].tolist()
                found.append(LineMatches(part, voice, windows, _distinct(runs)))
        return found

    def bar_of(self, match: Match) -> int:
        """The printed number of the bar where a match begins in its source."""
        piece = self.pieces[match.piece]
        starts = fine_times(piece, piece.bars.start)
        index = np.searchsorted(starts, match.time, side="right") - 1
        return int(piece.bars.number[max(int(index), 0)])

    def found_notes(self, score: Score, match: Match) -> Ints:
        """Those of a match's notes that its source has."""
        if match.found == len(match.notes):
            return match.notes
        notes, source = score.notes, self.pieces[match.piece]
        time = fine_times(score, np.append(notes.onset[match.notes], match.start), match.stretch)
        moved = (time[:-1] - time[-1] + match.time) * 2 * PITCHES + notes.midi[match.notes]
        there = fine_times(source, source.notes.onset) * 2 * PITCHES + source.notes.midi
        return match.notes[np.isin(moved - match.semitones, there)]


def _search_roll(
    roll: Roll,
    pieces: Bools,
    score: Score,
    stretch: Fraction,
    notes: Ints,
    windows: list[Match],
    above: float,
) -> None:
    """Replace the windows for which the roll holds something closer."""
    floor = np.array([max(w.found, most_notes(above, w)) for w in windows], np.int64)
    chosen = np.flatnonzero(np.diff(_ranges(windows, notes), axis=0)[0] > floor)
    if not len(chosen):
        return
    hopeful = [windows[index] for index in chosen]
    cuts, bounds = np.unique(_ranges(hopeful, notes), return_inverse=True)
    notes, cuts = notes[cuts[0] : cuts[-1]], cuts - cuts[0]
    cell, phase = np.divmod(fine_times(score, score.notes.onset[notes], stretch), roll.unit)
    start = fine_times(score, np.array([window.start for window in hopeful]), stretch)
    midi = score.notes.midi[notes].clip(0, PITCHES - 1)
    heard = np.flatnonzero(roll.row_of.any(axis=0)) - PITCHES
    shifts = np.arange(heard[0] - midi.max(), heard[-1] - midi.min() + 1)
    shifts = shifts[np.argsort(np.abs(shifts), kind="stable")]
    best = np.array([floor[chosen], *np.full((2, len(chosen)), NOWHERE)])
    scan_roll(
        roll.cells,
        roll.row_of[phase, midi + PITCHES + shifts[:, None]],
        cell,
        cuts,
        np.vstack([bounds.reshape(2, -1), start // roll.unit]),
        pieces[roll.members][roll.owner],
        best,
    )
    for index, offset, (found, at, shift) in zip(chosen, start, best.T.tolist(), strict=True):
        if at != NOWHERE:
            place = roll.owner[at]
            windows[index] = windows[index]._replace(
                found=found,
                piece=int(roll.members[place]),
                time=int((at - roll.origins[place]) * roll.unit + offset % roll.unit),
                semitones=-int(shifts[shift]),
                stretch=stretch,
            )


def _search_lines(
    corpus: Lines,
    pieces: Bools,
    score: Score,
    stretch: Fraction,
    line: Ints,
    counted: Bools,
    windows: list[Match],
) -> list[Match]:
    """Replace the windows for which a corpus line is closer, and return the quotations."""
    notes = score.notes[line]
    query = np.stack([fine_times(score, notes.onset, stretch), notes.midi, counted], axis=1)
    best = np.full((3, len(windows)), NOWHERE)
    best[0] = [window.found for window in windows]
    runs = np.zeros((3, len(line)), dtype=np.int64)
    hits = corpus.hits(query) * counted[:, None]
    extend_seeds(
        query, corpus.notes, hits, corpus.order, _ranges(windows, line), pieces, best, runs
    )

    def traced(matches: Sequence[Match], columns: Ints) -> Iterator[Match]:
        found, hit, own = columns
        starts = fine_times(score, np.array([m.start for m in matches], dtype=np.int64), stretch)
        time = corpus.times(hit) - query[own, 0] + starts
        rows = np.array([found, corpus.notes[hit, 2], time, query[own, 1] - corpus.notes[hit, 1]])
        for match, (count, piece, when, semitones) in zip(matches, rows.T.tolist(), strict=True):
            yield Match(*match[:3], count, piece, when, semitones, stretch, match.plain)

    closer = np.flatnonzero(best[1] != NOWHERE)
    improved = traced([windows[index] for index in closer], best[:, closer])
    for index, window in zip(closer, improved, strict=True):
        windows[index] = window
    figures = (np.diff(query[:, 0]) * 2 * PITCHES + np.diff(query[:, 1])).tolist()
    onset, end = notes.onset.tolist(), notes.end.tolist()
    quoted = {
        first: Match(onset[first], end[first + length - 1], line[first : first + length])
        for first, length in enumerate(runs[0].tolist())
        if len(set(figures[first : first + max(length - 1, 0)])) >= _LEAST_QUOTED_VARIETY
    }
    return list(traced(list(quoted.values()), runs[:, list(quoted)]))


def _distinct(quotations: list[Match]) -> list[Match]:
    """The quotations that lie within no other, from the longest down."""
    kept, reached = [], -1
    for quotation in sorted(quotations, key=lambda match: (match.start, -match.found)):
        if quotation.notes[-1] > reached:
            kept.append(quotation)
            reached = quotation.notes[-1]
    return sorted(kept, key=lambda match: -match.found)
