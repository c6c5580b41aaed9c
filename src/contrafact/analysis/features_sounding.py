"""A passage as a listener gets it: onsets, durations and MIDI numbers against the barlines.

Spelling, staves, markings and the pickup are left out, and a note doubled in two voices counts
once, so that nothing in the way a passage is written down can give it away.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contrafact.score import Bars, Notes, Score
from contrafact.score.lines import skyline, split_voices
from contrafact.score.slices import Slices, slice_notes
from contrafact.support.arrays import Array, Bools, Floats, Ints, run_starts

#: Positions and lengths are rounded to this many parts of a beat.
GRID = 24
#: The pitch classes of each 12-bit set.
MEMBERS = (np.arange(4096)[:, None] >> np.arange(12)) & 1


def average(values: Array, weights: Array | None = None) -> float:
    """The mean, or 0 if there is nothing to average."""
    if weights is None:
        return float(values.sum() / len(values)) if len(values) else 0.0
    total = weights.sum()
    return float(values @ weights.astype(float) / total) if total else 0.0


def combined(*columns: Array) -> Ints:
    """One number for each row of some columns."""
    events = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        events = events * 1_000_003 + column
    return events


def rotations(profiles: Array) -> Floats:
    """Each row of 12 on each of the 12 pitch classes, in that order."""
    turned = (np.arange(12) - np.arange(12)[:, None]) % 12
    return np.asarray(profiles, dtype=float)[:, turned].reshape(-1, 12)


def unit_rows(rows: Array) -> Floats:
    """The rows scaled to length 1, or left at 0."""
    scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
    return scaled


# Krumhansl and Kessler's (1982) probe-tone ratings, major then minor.
_RATINGS = np.array([
    [6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88],
    [6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17],
])  # fmt: skip
_KEYS = unit_rows(rotations(_RATINGS - _RATINGS.mean(axis=1, keepdims=True)))
#: The major scale on each pitch class.
SCALES = rotations(np.isin(np.arange(12), (0, 2, 4, 5, 7, 9, 11))[None])


def key_fits(weights: Array) -> Floats:
    """The correlation of pitch-class weights with the 12 major and then the 12 minor keys."""
    return unit_rows(weights - weights.mean(axis=-1, keepdims=True)) @ _KEYS.T


@dataclass(frozen=True)
class Sounding:
    """Views of one passage that the judges share. With `in_voices`, its voices are known too."""

    score: Score
    in_voices: bool = False
    with_pickup: bool = False

    @property
    def _start(self) -> int:
        return self.score.start if self.with_pickup or self.score.end <= 0 else 0

    @cached_property
    def _written(self) -> Notes:
        return self.score.notes.clipped(self._start, self.score.end)

    @cached_property
    def notes(self) -> Notes:
        """The notes, with the longest standing for those of one onset and pitch."""
        notes = self._written.replace(step=0, part=0, voice=0)
        return notes[run_starts((notes.onset * 1024 + notes.midi)[::-1])[::-1]]

    @cached_property
    def bars(self) -> Bars:
        """The whole bars."""
        bars = self.score.whole_bars()
        return bars[bars.start >= self._start]

    @cached_property
    def beats(self) -> Ints:
        """The start of each beat."""
        beats = self.score.beats()
        return beats[np.searchsorted(beats, self._start) :]

    @cached_property
    def beat(self) -> int:
        """Ticks in a beat."""
        return self.score.ticks(self.score.metre.beat_crotchets)

    @cached_property
    def melody(self) -> Notes:
        """The highest sounding line."""
        return self.notes[skyline(self.notes)]

    @cached_property
    def bass(self) -> Notes:
        """The lowest sounding line."""
        mirrored = self.notes.replace(midi=-self.notes.midi)
        line = mirrored[skyline(mirrored)]
        return line.replace(midi=-line.midi)

    @cached_property
    def under(self) -> Notes:
        """Everything but the melody."""
        kept = np.ones(len(self.notes), dtype=bool)
        kept[skyline(self.notes)] = False
        return self.notes[kept]

    @cached_property
    def voices(self) -> list[Notes]:
        """Each voice from the top; none unless the passage is in voices."""
        lines = split_voices(self._written) if self.in_voices else []
        return [line[skyline(line)] for line in lines]

    @cached_property
    def slices(self) -> Slices:
        """The texture cut wherever a note starts or stops."""
        ends = [self.bars.start[0], self.score.end]
        return slice_notes(self.notes, np.unique(np.r_[self.notes.onset, self.notes.end, ends]))

    @cached_property
    def _heights(self) -> Bools:
        slices = self.slices
        heights = np.zeros((len(slices.sizes), 128), dtype=bool)
        heights[slices.owner, self.notes.midi[slices.members].clip(0, 127)] = True
        return heights

    @cached_property
    def lowest(self) -> Ints:
        """The lowest MIDI number of each slice; 0 in a silence."""
        lowest: Ints = self._heights.argmax(axis=1)
        return lowest

    @cached_property
    def highest(self) -> Ints:
        """The highest MIDI number of each slice; 0 in a silence."""
        return np.where(self.slices.sizes > 0, 127 - self._heights[:, ::-1].argmax(axis=1), 0)

    @cached_property
    def chords(self) -> Ints:
        """The intervals over the lowest note of each slice, as a 12-bit set."""
        slices = self.slices
        above = (self.notes.midi[slices.members] - self.lowest[slices.owner]) % 12
        chords = np.zeros(len(slices.sizes), dtype=np.int64)
        np.bitwise_or.at(chords, slices.owner, 1 << above)
        return chords

    def slice_at(self, ticks: Array) -> Ints:
        """The slice that holds each time."""
        return np.searchsorted(self.slices.cuts[:-1], ticks, side="right") - 1

    def weights(self, starts: Array, notes: Notes | None = None) -> Floats:
        """How long each pitch class sounds in each stretch, given where the stretches start."""
        notes = self.notes if notes is None else notes
        cut = slice_notes(notes, np.append(starts, self.score.end))
        owner, member = cut.owner, cut.members
        held = np.minimum(notes.end[member], cut.cuts[owner + 1])
        held -= np.maximum(notes.onset[member], cut.cuts[owner])
        totals = np.bincount(owner * 12 + notes.midi[member] % 12, held, 12 * len(starts))
        return totals.reshape(-1, 12).astype(float)

    @cached_property
    def bar_weights(self) -> Floats:
        """`weights` for each bar."""
        return self.weights(self.bars.start)

    @cached_property
    def local_keys(self) -> Ints:
        """For each bar, the best of the 24 keys over the five bars around it."""
        index = np.arange(len(self.bars))
        near = np.maximum(3 - np.abs(index[:, None] - index), 0)
        keys: Ints = key_fits(near @ self.bar_weights).argmax(axis=1)
        return keys

    @cached_property
    def scale(self) -> int:
        """The tonic of the major scale that holds most of the passage."""
        return int((SCALES @ self.bar_weights.sum(axis=0)).argmax())

    def degrees(self, notes: Notes) -> Ints:
        """Semitones above the local tonic, plus 12 in a minor key."""
        key = self.local_keys[self.bars.index_at(notes.onset)]
        return (notes.midi - key) % 12 + key // 12 * 12

    def on_grid(self, ticks: Array) -> Ints:
        """Lengths in `GRID` parts of a beat."""
        parts: Ints = (ticks * GRID + self.beat // 2) // self.beat
        return parts

    def strength(self, ticks: Array) -> Ints:
        """0 on a downbeat, 1 on another beat, 2 halfway between beats and 3 elsewhere."""
        place = self.bars.position(ticks)
        level: Ints = 3 - (place == 0) - (place % self.beat == 0) - (2 * place % self.beat == 0)
        return level
