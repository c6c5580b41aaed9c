"""Writing out a staff: its layers, bar by bar, as chords and rests with everything they need."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from contrafact.formats.notation.accidentals import mark_accidentals
from contrafact.formats.notation.beams import beam_line, point_stems
from contrafact.formats.notation.clefs import Clef, choose_clefs
from contrafact.formats.notation.layers import Note, share_out
from contrafact.formats.notation.rests import hide_spare_rests, steady_layers
from contrafact.formats.notation.rhythm import Tuplet, beam_groups, write_rhythm
from contrafact.formats.notation.signs import attach_signs
from contrafact.formats.notation.written import Event, Head, Line, Staff
from contrafact.score import Marking, Metre, Score
from contrafact.score.markings import ON_NOTES


class Bar(NamedTuple):
    """What writing needs to know of a bar. `downbeat` is before `start` in a pickup."""

    start: int
    end: int
    downbeat: int
    metre: Metre
    signature: int
    resolution: int

    @property
    def full(self) -> bool:
        """Whether it is as long as its metre says."""
        return (self.end - self.start) * self.metre.bottom == 4 * self.resolution * self.metre.top


def bars_of(score: Score) -> list[Bar]:
    """The score's bars, for loops."""
    return [
        Bar(start, start + length, start - offset, Metre(top, bottom), sharps, score.resolution)
        for start, length, _, offset, top, bottom, sharps in score.bars.rows()
    ]


def write_staff(score: Score, part: int) -> Staff:
    """Notate one staff of a score."""
    bars, clefs = bars_of(score), choose_clefs(score, part)
    places = np.flatnonzero(score.notes.part == part)
    notes = [
        Note(onset, onset + duration, midi, step, voice, place)
        for (onset, duration, midi, step, _, voice), place in zip(
            score.notes[places].rows(), places.tolist(), strict=True
        )
        if duration > 0
    ]
    markings = [mark for mark in score.markings if mark.part == part and mark.kind in ON_NOTES]
    layers = share_out(notes, [bar.start for bar in bars]) or {0: []}
    cuts = _needed_cuts(markings, notes, clefs)
    lines: list[list[Line]] = [[] for _ in bars]
    for number, layer in sorted(layers.items()):
        own = sorted(tick for tick, voice in cuts if voice == number)
        for index, events in _write_layer(layer, bars, own):
            lines[index].append(Line(number, events))
    steady = steady_layers(lines)
    every_cut = sorted({tick for tick, _ in cuts})
    for bar, bar_lines in zip(bars, lines, strict=True):
        if not bar_lines:
            bar_lines.append(Line(min(layers), _write_bar([], bar, every_cut, Counter())))
        elif len(bar_lines) > 1:
            beats = [bar.downbeat + tick for tick in beam_groups(bar.metre, bar.resolution)]
            hide_spare_rests(bar_lines, beats, steady)
    attach_signs(lines, markings)
    _finish_bars(bars, lines, clefs)
    return Staff(lines, clefs)


def _needed_cuts(
    markings: Sequence[Marking], notes: Sequence[Note], clefs: Iterable[int]
) -> set[tuple[int, int]]:
    """The (tick, voice) of signs that fall within a note or a rest, which is cut there."""
    onsets = {note.onset for note in notes}
    struck = {(note.onset, note.voice) for note in notes}
    cuts = {
        (tick, mark.voice) for mark in markings for tick in (mark.onset, mark.onset + mark.length)
    }
    voices = {note.voice for note in notes} or {0}
    return cuts - struck | {(tick, voice) for tick in set(clefs) - onsets for voice in voices}


def _write_layer(
    notes: Sequence[Note], bars: Sequence[Bar], cuts: Sequence[int]
) -> Iterator[tuple[int, list[Event]]]:
    """The events of each bar in which the layer has notes."""
    onsets = [note.onset for note in notes]
    heads_so_far: Counter[int] = Counter()
    sounding: list[Note] = []
    taken = 0
    for index, bar in enumerate(bars):
        reached = bisect_left(onsets, bar.end)
        sounding = [note for note in (*sounding, *notes[taken:reached]) if note.end > bar.start]
        taken = reached
        if sounding:
            yield index, _write_bar(sounding, bar, cuts, heads_so_far, bars[-1].end)


def _write_bar(
    notes: Sequence[Note], bar: Bar, cuts: Sequence[int], heads_so_far: Counter[int], last: int = 0
) -> list[Event]:
    """One layer through one bar. Nothing is tied beyond `last`."""
    times = {bar.start, bar.end, *cuts[bisect_left(cuts, bar.start) : bisect_left(cuts, bar.end)]}
    if not notes and len(times) == 2 and bar.full:
        return [Event(bar.start, bar.end - bar.start, None, [])]
    spans = [(max(note.onset, bar.start), min(note.end, bar.end)) for note in notes]
    edges = sorted(times.union(*spans))
    chords: list[list[Note]] = [[] for _ in edges[1:]]
    for note, (start, end) in zip(notes, spans, strict=True):
        for chord in chords[bisect_left(edges, start) : bisect_left(edges, end)]:
            chord.append(note)
    positions = tuple(edge - bar.downbeat for edge in edges)
    rests = tuple(not chord for chord in chords)
    events = []
    for span, at, length, value, tuplet in write_rhythm(
        bar.metre, bar.resolution, positions, rests
    ):
        onset, heads = bar.downbeat + at, []
        for note in sorted(chords[span], key=lambda note: (note.step, note.midi)):
            tied_on = onset + length < min(note.end, last)
            heads.append(Head(note.midi, note.step, note.place, heads_so_far[note.place], tied_on))
            heads_so_far[note.place] += 1
        events.append(Event(onset, length, value, heads, tuplet))
    return events


def _finish_bars(bars: Sequence[Bar], lines: Sequence[list[Line]], clefs: dict[int, str]) -> None:
    """Add beams, stems and accidentals."""
    changes = sorted(clefs)
    middles = [Clef.parse(clefs[tick]).middle_step for tick in changes]

    def middle_at(tick: int) -> int:
        return middles[bisect_right(changes, tick) - 1]

    for bar, bar_lines in zip(bars, lines, strict=True):
        numbered: set[Tuplet] = set()
        groups = [
            beam_line(line, bar.metre, bar.resolution, bar.downbeat, numbered) for line in bar_lines
        ]
        point_stems(bar_lines, groups, middle_at)
        mark_accidentals(bar_lines, bar.signature)
