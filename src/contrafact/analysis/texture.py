"""Music in voices as a grid of which note each voice holds in each slice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contrafact.score import Notes, Score
from contrafact.score.lines import voice_index
from contrafact.score.slices import cuts_of
from contrafact.support.arrays import Bools, Ints, expand_ranges, last_marked, run_starts

NONE = -1


@dataclass(frozen=True)
class Texture:
    """A score seen as single lines. Per-note arrays follow the order of `score.notes`."""

    score: Score

    @property
    def notes(self) -> Notes:
        """The score's notes."""
        return self.score.notes

    @cached_property
    def line(self) -> Ints:
        """Each note's line, from 0 at the top. The lower notes of chords make further lines."""
        notes, voice = self.notes, voice_index(self.notes)
        order = np.lexsort((-notes.midi, notes.onset, voice))
        opens = run_starts(voice[order]) | run_starts(notes.onset[order])
        if opens.all():
            return voice
        depth = np.empty_like(order)
        depth[order] = np.arange(len(order)) - last_marked(opens)
        keys: Ints = voice * len(order) + depth
        return np.unique(keys, return_inverse=True)[1]

    @cached_property
    def _neighbours(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.line, kind="stable")
        first, second = order[:-1], order[1:]
        touch = self.line[first] == self.line[second]
        touch &= self.notes.end[first] >= self.notes.onset[second]
        before, after = np.full((2, len(order)), NONE)
        before[second[touch]], after[first[touch]] = first[touch], second[touch]
        return before, after

    @property
    def before(self) -> Ints:
        """The previous note of the line, or `NONE` after a rest."""
        return self._neighbours[0]

    @property
    def after(self) -> Ints:
        """The next note of the line, or `NONE` before a rest."""
        return self._neighbours[1]

    @cached_property
    def next_pitch(self) -> Ints:
        """The next note of another pitch, or `NONE` if a rest comes first."""
        midi, found = self.notes.midi, self.after.copy()
        waiting = np.flatnonzero((found != NONE) & (midi[found] == midi))
        while len(waiting):
            found[waiting] = found[found[waiting]]
            waiting = waiting[(found[waiting] != NONE) & (midi[found[waiting]] == midi[waiting])]
        return found

    @cached_property
    def cuts(self) -> Ints:
        """When each slice starts, and when the last one ends."""
        return cuts_of(self.notes)

    @cached_property
    def grid(self) -> Ints:
        """The note of each [line, slice], or `NONE`."""
        shape = int(self.line.max(initial=-1)) + 1, max(len(self.cuts) - 1, 0)
        grid = np.full(shape, NONE)
        note, at = expand_ranges(*np.searchsorted(self.cuts, [self.notes.onset, self.notes.end]))
        grid[self.line[note], at] = note
        return grid

    @property
    def slice_count(self) -> int:
        """The number of slices in which something sounds."""
        return int((self.grid != NONE).any(axis=0).sum())

    @cached_property
    def lowest(self) -> Ints:
        """The lowest note of each slice, or `NONE`."""
        height = np.where(self.grid == NONE, np.iinfo(np.int64).max, self.notes.midi[self.grid])
        lowest: Ints = self.grid[height.argmin(axis=0), np.arange(height.shape[1])]
        return lowest

    @cached_property
    def paused(self) -> Bools:
        """Mark the notes that sound under a fermata in any voice, and end with it."""
        notes, paused = self.notes, np.zeros(len(self.notes), dtype=bool)
        times = np.array([mark.onset for mark in self.score.marked("fermata")], dtype=np.int64)
        at = np.searchsorted(self.cuts, times, side="right") - 1
        for column in self.grid.T[np.unique(at[(at >= 0) & (at < self.grid.shape[1])])]:
            sounding = column[column != NONE]
            paused |= notes.end == notes.end[sounding].max(initial=self.score.start)
        return paused

    def metre_at(self, ticks: Ints) -> tuple[Ints, Bools, Bools]:
        """For some times: the length of the beat, which are strong, and which can suspend.

        The first beat of the bar is strong, and in duple time every other one after it. A
        suspension falls on a strong beat, or on any beat in triple time.
        """
        bars = self.score.bars
        index, position = bars.index_at(ticks), bars.position(ticks)
        top = bars.top[index]
        grouped = np.where((top % 3 == 0) & (top > 3), 3, 1)
        beat = 4 * self.score.resolution * grouped // bars.bottom[index]
        triple = top // grouped % 3 == 0
        strong = position % (beat * np.where(triple, 3, 2)) == 0
        return beat, strong, strong | (triple & (position % beat == 0))
