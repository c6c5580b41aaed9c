"""A corpus laid out for the overlap search: its textures as piano rolls, its lines as seeds."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil

import numpy as np

from contrafact.analysis.overlap_kernels import BLOCK
from contrafact.score import Score
from contrafact.score.lines import skyline, voice_index
from contrafact.support.arrays import Array, Ints, hash_runs, run_starts

#: Scores of any resolution are compared in these ticks a crotchet.
FINE = 240
PITCHES = 128

#: Lines follow one another this far apart in time, so that nothing matches across two.
_LINE_SPACING = 1 << 36
#: The seed is the shortest of these that a typical run shares with few enough corpus notes.
_SEED_NOTES = (3, 4, 5, 6)
_MOST_HITS = 400
_SEEDS_SAMPLED = 20_000
_LEAST_GAP_CROTCHETS = 16


def fine_times(score: Score, ticks: Array, stretch: Fraction = Fraction(1)) -> Ints:
    """Times from 0 in `FINE` ticks, with every downbeat on a whole beat even after a short bar."""
    bars = score.bars
    beat = max(score.ticks(score.metre.beat_crotchets), 1)
    downbeat = bars.start - bars.offset
    laid = np.cumsum(-(-np.diff(downbeat, prepend=downbeat[0]) // beat) * beat)
    times: Ints = ticks + (laid - downbeat)[bars.index_at(ticks)]
    return times * (FINE * stretch.numerator) // (score.resolution * stretch.denominator)


def line_notes(score: Score, in_voices: bool) -> list[Ints]:
    """Indices of the notes of each voice, or else of the melody alone."""
    notes = score.notes
    if in_voices:
        voice = voice_index(notes)
        groups = [np.flatnonzero(voice == line) for line in range(int(voice.max(initial=-1)) + 1)]
    else:
        groups = [np.flatnonzero(notes.part == notes.part.min(initial=len(score.parts)))]
    onset = notes.onset
    return [
        group if run_starts(onset[group]).all() else group[skyline(notes[group])]
        for group in groups
    ]


class Roll:
    """Where notes start in some pieces of one metre, end to end with a window's gap between.

    A column is a cell of `unit` ticks, the step of the time shifts that are searched. There is a
    row for each pitch and place within a cell that occurs.
    """

    def __init__(self, pieces: Sequence[Score], members: Sequence[int], gap_bars: int) -> None:
        metre = pieces[members[0]].metre
        self.metre, self.members = metre, np.array(members)
        self.unit = max(FINE * 4 // metre.bottom, FINE // 4)
        gap = max(ceil(gap_bars * metre.crotchets), _LEAST_GAP_CROTCHETS) * FINE // self.unit
        times = [fine_times(pieces[index], pieces[index].notes.onset) for index in members]
        sizes = np.array([time.max(initial=0) // self.unit + 1 + gap for time in times])
        self.ends = BLOCK + np.cumsum(sizes)
        self.origins = self.ends - sizes + gap
        cell, phase = np.divmod(np.concatenate(times), self.unit)
        cell += np.repeat(self.origins, [len(time) for time in times])
        midi = np.concatenate([pieces[index].notes.midi for index in members]).clip(0, PITCHES - 1)
        used = np.zeros((self.unit, 3 * PITCHES), dtype=np.int64)
        used[phase, midi + PITCHES] = 1
        #: The row for a place in a cell and a pitch plus `PITCHES`.
        self.row_of = used * used.cumsum().reshape(used.shape)
        self.cells = np.zeros((used.sum() + 1, self.ends[-1] + BLOCK), dtype=np.uint8)
        self.cells[self.row_of[phase, midi + PITCHES], cell] = 1
        #: For each cell, the place in `members` of the piece that a window from there meets.
        self.owner = np.repeat(np.r_[0, np.arange(len(members)), -1], np.r_[BLOCK, sizes, BLOCK])


class Lines:
    """The melodies or voices of some pieces, indexed by each run of `seed` notes."""

    def __init__(self, pieces: Sequence[Score], in_voices: bool) -> None:
        tables, count = [], 0
        for index, piece in enumerate(pieces):
            lines = line_notes(piece, in_voices)
            which = np.concatenate([np.zeros(0, dtype=np.int64), *lines])
            line = count + np.repeat(np.arange(len(lines)), [len(line) for line in lines])
            time = fine_times(piece, piece.notes.onset[which]) + line * _LINE_SPACING
            tables.append(np.stack([time, piece.notes.midi[which], np.full(len(which), index)], 1))
            count += len(lines)
        #: A row for each note: time, pitch and piece.
        self.notes = np.vstack(tables)
        stride = len(self.notes) // _SEEDS_SAMPLED + 1
        for self.seed in _SEED_NOTES:
            seeds = self._seeds(self.notes)
            counts = np.unique(seeds[::stride], return_counts=True)[1]
            if stride * counts @ (counts - 1) <= _MOST_HITS * counts.sum():
                break
        self.order = np.argsort(seeds, kind="stable")
        self._sorted = seeds[self.order]

    def _seeds(self, notes: Ints) -> Ints:
        return hash_runs(np.diff(notes[:, 0]) * 2 * PITCHES + np.diff(notes[:, 1]), self.seed - 1)

    def hits(self, query: Ints) -> Ints:
        """For each (time, pitch) row of one line, the range of `order` that starts alike."""
        seeds = self._seeds(query)
        hits = np.zeros((len(query), 2), dtype=np.int64)
        hits[: len(seeds), 0] = np.searchsorted(self._sorted, seeds)
        hits[: len(seeds), 1] = np.searchsorted(self._sorted, seeds, side="right")
        return hits

    def times(self, notes: Ints) -> Ints:
        """The `fine_times` of some corpus notes within their pieces."""
        times: Ints = self.notes[notes, 0] % _LINE_SPACING
        return times
