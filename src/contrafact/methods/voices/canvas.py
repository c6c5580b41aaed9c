"""Music in voices on a grid of cells, four to a beat, with room for notes still to be chosen."""

from dataclasses import dataclass, replace
from math import lcm
from typing import NamedTuple

import numpy as np

from contrafact.methods.voices.kernels.foresight import look_ahead
from contrafact.methods.voices.kernels.records import (
    ATTACK,
    BEAT,
    CELL,
    DUPLE,
    FAR,
    FREE,
    GRADES,
    GUIDES,
    HOLD,
    REST,
    TIME,
    WIDEST,
)
from contrafact.score import Notes, Score
from contrafact.score.pitch import fifths, natural_midi, spell_near
from contrafact.support.arrays import Array, Bools, Ints, expand_ranges

#: Where the grades of pace (notes a beat), unity and patter (both shares) and register
#: (semitones from the centre) divide, and over how many beats to either side each is measured.
_PACES, _PACE_BEATS = (0.28, 0.45, 0.62, 0.8, 1.0, 1.2, 1.5), 4
_UNITIES, _UNITY_BEATS = (0.5, 0.6, 0.7, 0.8, 0.92), 5
_PATTERS, _PATTER_BEATS = (0.04, 0.1, 0.2, 0.35), 10
_REGISTERS, _REGISTER_BEATS = (-2.5, -0.8, 0.8, 2.5), 10
_FLEET_BEATS = 24
#: The same for the shares of a voice's notes that are off the beat, leapt to and repeated.
_LILTS = (0, 0.06, 0.12, 0.2, 0.3)
_STRIDES, _DWELLS, _MANNER_BEATS = (0.08, 0.15, 0.23, 0.33, 0.45), (0.04, 0.1, 0.18, 0.3), 24
FASTEST_PACE, MIDDLE_REGISTER = len(_PACES), 1 + len(_REGISTERS) // 2
#: Every voice may go this many semitones from its centre.
LEAST_REACH = 6
#: The scale in use replaces the written one if it holds this share more of the notes.
_BETTER_SCALE = 0.025


class Clock(NamedTuple):
    """The cells of a score. Cell `i` lasts from `edges[i]` to `edges[i + 1]`, in its ticks.

    A compound beat counts as three, so 6/8 is two groups of triple time.
    """

    score: Score
    edges: Ints
    bar: Ints

    @classmethod
    def of(cls, score: Score) -> Clock:
        """The clock, with the score at a resolution that holds its cells."""
        score = score.at_resolution(lcm(score.resolution, *set(score.bars.bottom.tolist())))
        bars = score.bars
        size = score.resolution // bars.bottom
        bar, count = expand_ranges(bars.offset // size, -(-(bars.offset + bars.length) // size))
        starts = bars.start[bar] + np.maximum(count * size[bar] - bars.offset[bar], 0)
        return cls(score, np.append(starts, score.end), bar)

    def cell_at(self, ticks: Array) -> Ints:
        """The nearest edge to each time."""
        return np.searchsorted(self.edges[:-1] + self.edges[1:], 2 * ticks)

    def times(self, shift: int, final: int) -> Array:
        """The metre of each cell, in the scale `shift` fifths from the written one."""
        bars, times = self.score.bars, np.zeros(len(self.bar), dtype=TIME)
        top, size = bars.top[self.bar], self.score.resolution // bars.bottom[self.bar]
        place = bars.position(self.edges[:-1]) // size
        group = np.where(top % 3 == 0, 3 * BEAT, 2 * BEAT)
        times["position"] = place % group + DUPLE * (top % 3 == 0)
        times["pulse"] = 3 - (place % 2 == 0) - (place % BEAT == 0) - (place % group == 0)
        times["downbeat"] = place < group
        home = bars.signature[self.bar] + shift
        times["home"], times["written"] = home, -shift * (abs(shift) == 1)
        times["mode"] = (final - 7 * home) % 12
        times["to_end"] = np.minimum(np.arange(len(times), 0, -1), FAR)
        times["from_start"] = np.minimum(np.arange(len(times)), FAR)
        return times


def scale_shift(score: Score) -> int:
    """How many fifths the scale in use lies from the key signature, as in old Dorian notation."""
    notes, bars = score.notes, score.bars
    classes = (notes.midi - 7 * bars.signature[bars.index_at(notes.onset)]) % 12
    shares = np.bincount(classes, notes.duration, 12) / max(int(notes.duration.sum()), 1)
    shifts = np.arange(-6, 7)
    held = shares[7 * (shifts[:, None] + np.arange(-1, 6)) % 12].sum(axis=1)
    return int(shifts[(held - _BETTER_SCALE * np.sqrt(np.abs(shifts))).argmax()])


def step_of(midi: Ints, home: int) -> Ints:
    """The staff step of each pitch, spelled as is usual in a scale."""
    return spell_near(midi, home + 2)


def in_scale(step: Ints, home: int) -> Ints:
    """The pitch that a scale has on each staff step."""
    natural = natural_midi(step)
    return natural + (home + 5 - fifths(natural, step)) // 7


def compass_of(midi: Array) -> tuple[int, int, int]:
    """The lowest, central and highest pitch of a voice."""
    centre = round(float(midi.mean()))
    low = max(min(int(midi.min()) - 1, centre - LEAST_REACH), centre - WIDEST // 2 + 1, 1)
    high = min(max(int(midi.max()) + 1, centre + LEAST_REACH), centre + WIDEST // 2, 127)
    return low, centre, high


@dataclass(frozen=True)
class Canvas:
    """`pitch[cell, voice]` is a MIDI number, `REST` or `FREE`; voices count from the lowest.

    `attack` says whether a note starts there: `ATTACK`, `HOLD` or `FREE`. `compass[voice]` is its
    lowest, central and highest pitch. The arrays are changed in place as the music is composed.
    """

    pitch: Array
    attack: Array
    grades: Array
    times: Array
    compass: Ints

    @classmethod
    def of(cls, clock: Clock, notes: Notes, voice: Ints, count: int, times: Array) -> Canvas:
        """The notes, each in its `voice`, rounded to cells. Empty voices have no compass yet."""
        pitch, attack = np.zeros((2, len(times), count), dtype=np.int16)
        start, stop = clock.cell_at(notes.onset), clock.cell_at(notes.end)
        note, cell = expand_ranges(start, stop)
        pitch[cell, voice[note]] = notes.midi[note].clip(1, 127)
        attack[start[stop > start], voice[stop > start]] = ATTACK
        attack[1:][(pitch[1:] != pitch[:-1]) & (pitch[1:] > REST)] = ATTACK
        compass = [compass_of(line[line > REST]) if line.any() else (0, 0, 0) for line in pitch.T]
        canvas = cls(
            pitch, attack, np.zeros(pitch.shape, GRADES), times, np.array(compass, dtype=np.int64)
        )
        canvas.grade()
        return canvas

    def __len__(self) -> int:
        return len(self.times)

    @property
    def voices(self) -> int:
        """How many voices there are."""
        return len(self.compass)

    @property
    def struck(self) -> Array:
        """The pitch of each attack, and 0 elsewhere."""
        return np.where(self.attack == ATTACK, self.pitch, REST).astype(np.int16)

    @property
    def entering(self) -> Bools:
        """Mark the cells where a voice comes in after a rest."""
        sounds = self.pitch != REST
        entering: Bools = np.diff(sounds, axis=0, prepend=False) & sounds
        return entering

    @property
    def open(self) -> Bools:
        """Mark the cells where something is still to be chosen."""
        undecided: Bools = (self.pitch == FREE) | (self.attack == FREE)
        return undecided

    def phrases(self, voice: int) -> list[tuple[int, int]]:
        """Where each run of notes between rests starts and stops."""
        changes = np.flatnonzero(np.diff(self.pitch[:, voice] != REST, prepend=False, append=False))
        return list(zip(changes[::2].tolist(), changes[1::2].tolist(), strict=True))

    def onset(self, cell: int, voice: int) -> int:
        """The cell of a voice's latest attack, up to this one."""
        while cell > 0 and self.attack[cell, voice] != ATTACK:
            cell -= 1
        return max(cell, 0)

    def onsets(self) -> Ints:
        """For each cell and voice, the cell of the latest attack."""
        cells = np.arange(len(self))[:, None]
        return np.maximum.accumulate(np.where(self.attack == ATTACK, cells, 0), axis=0)

    def part(
        self, cells: slice | Array = slice(None), voices: slice | Array = slice(None)
    ) -> Canvas:
        """A copy of some cells and voices."""
        pitch, attack, grades = (
            grid[cells][:, voices].copy() for grid in (self.pitch, self.attack, self.grades)
        )
        return Canvas(pitch, attack, grades, self.times[cells].copy(), self.compass[voices].copy())

    def blank(self) -> Canvas:
        """A copy with the same rests and nothing else decided."""
        sounds = self.pitch != REST
        attack = np.where(self.entering, ATTACK, FREE * sounds).astype(np.int16)
        return replace(self.part(), pitch=(FREE * sounds).astype(np.int16), attack=attack)

    def take(self, other: Canvas, where: Bools | tuple[slice, slice | int]) -> None:
        """Copy the notes of some cells from a canvas of the same shape."""
        self.pitch[where], self.attack[where] = other.pitch[where], other.attack[where]

    def pin(self, voice: int, start: int, stop: int, pitch: int, *, strike: bool = True) -> None:
        """Plan one note. Unless it is to `strike`, it may have begun earlier."""
        self.pitch[start:stop, voice], self.attack[start + 1 : stop, voice] = pitch, HOLD
        if strike:
            self.attack[start, voice] = ATTACK

    def unguide(self, where: Bools | slice = slice(None)) -> None:
        """Forget what only a template can say of some cells."""
        for grade in GUIDES:
            self.grades[grade][where] = 0

    def ground(self, cell: int, voice: int) -> None:
        """Let no voice sing below a planned bass note."""
        self.times["floor"][cell] = self.pitch[cell, voice]

    def tie(self) -> None:
        """Spread each planned pitch over the cells that are known to hold the same note."""
        note = np.cumsum(self.attack.T != HOLD).reshape(self.voices, -1).T
        note += np.arange(self.voices)
        known = np.full(note.max(initial=0) + 1, FREE, dtype=np.int16)
        known[note[self.pitch > REST]] = self.pitch[self.pitch > REST]
        self.pitch[self.pitch == FREE] = known[note[self.pitch == FREE]]

    def nearest(self, voice: int, pitch: int) -> int:
        """A pitch, moved by octaves only if it lies outside a voice's range."""
        low, _, high = self.compass[voice].tolist()
        return pitch if low <= pitch <= high else self.central(voice, pitch)

    def central(self, voice: int, pitch: int) -> int:
        """A pitch in the octave nearest to a voice's centre."""
        centre = int(self.compass[voice, 1])
        return centre + (pitch - centre + 6) % 12 - 6

    def grade(self) -> None:
        """Measure the grades of the notes that are written."""
        struck, sounds = self.attack == ATTACK, self.pitch > REST
        move = np.abs(np.diff(self.pitch, axis=0, prepend=REST))
        repeated, leapt = struck & (move == 0), struck & (move > 2) & ~self.entering
        moving, active = struck.sum(axis=1), struck.any(axis=1) * sounds.sum(axis=1)
        self.grades["pace"] = _grades(BEAT * struck, sounds, _PACE_BEATS, _PACES)
        heights = (self.pitch - self.compass[:, 1]) * sounds
        self.grades["register"] = 1 + _grades(heights, sounds, _REGISTER_BEATS, _REGISTERS)
        shortest = struck & (self.times["pulse"] == 3)[:, None]
        self.grades["fleet"] = 1 + _grades(shortest, sounds, _FLEET_BEATS, (0,))
        offbeat = struck & (self.times["pulse"] >= 2)[:, None]
        self.grades["lilt"] = 1 + _grades(offbeat, struck, _MANNER_BEATS, _LILTS)
        self.grades["stride"] = 1 + _grades(leapt, struck, _MANNER_BEATS, _STRIDES)
        self.grades["dwell"] = 1 + _grades(repeated, struck, _MANNER_BEATS, _DWELLS)
        self.times["unity"] = _grades(moving, active, _UNITY_BEATS, _UNITIES)
        self.times["patter"] = _grades(repeated.sum(axis=1), moving, _PATTER_BEATS, _PATTERS)

    def plans(self) -> Array:
        """The records that the kernels read. This also points `times` at the coming cadences."""
        plans = np.zeros(self.pitch.shape, dtype=CELL)
        plans["pitch"], plans["attack"] = self.pitch, self.attack
        for grade in ("pace", *GUIDES):
            plans[grade] = self.grades[grade]
        plans["low"], plans["centre"], plans["high"] = self.compass.T
        look_ahead(plans, self.times)
        return plans

    def write(self, start: int, struck: Array) -> None:
        """Settle the cells from `start`, given the pitch of each attack in them."""
        cells = slice(start, start + len(struck))
        latest = np.maximum.accumulate(np.arange(len(struck))[:, None] * (struck > REST), axis=0)
        pitch = np.take_along_axis(struck, latest, axis=0)
        undecided = self.open[cells]
        self.pitch[cells][undecided] = pitch[undecided]
        self.attack[cells][undecided] = (struck > REST)[undecided]


def _grades(counts: Array, totals: Array, beats: int, bounds: tuple[float, ...]) -> Ints:
    """Grade the ratio of two moving sums."""
    cells = np.arange(len(counts))
    first, last = np.maximum(cells - beats * BEAT, 0), np.minimum(cells + beats * BEAT, cells[-1])
    over, under = (sums[last] - sums[first] for sums in (counts.cumsum(0), totals.cumsum(0)))
    grades: Ints = np.searchsorted(bounds, over / np.maximum(under, 1))
    return grades
