"""Finding the inexact occurrences of a passage or a line, at any time and step of the scale.

A few of its notes vote for the shifts that would move them onto other notes, and the shifts with
most votes are checked in full. Nothing here depends on the barlines.
"""

from typing import NamedTuple

import numpy as np

from contrafact.patterns.points import Points
from contrafact.score import Notes
from contrafact.score.lines import skyline, voice_index
from contrafact.support.arrays import Bools, Floats, Ints, run_starts

#: The share of their notes that two passages have in common if they are one idea.
PASSAGE_LIKENESS = 0.6
_LINE_LIKENESS = 0.8
_LIKENESS_OF_ANY_THIRD = 0.4
#: The share of a line's notes that may be inside accompanying chords.
_MOST_BURIED = 0.3
_CREDIT_AN_OCTAVE_OUT = 0.6
_CREDITS = np.array([0, _CREDIT_AN_OCTAVE_OUT, 1])
_OCTAVES = np.array([0, 7, -7])
_PROBES = 12
_MOST_SHIFTS = 256
_MOST_CHORDS_IN_VOICES = 0.1
#: What a line's note earns from one at the same step, a step higher and a step lower.
_NEIGHBOURS = np.array([0, 1, -1])[:, None, None]
_CREDIT_SAME_LENGTH = np.array([1, 0.5, 0.5])[:, None, None]
_CREDIT_OTHER_LENGTH = np.array([0.5, 0, 0])[:, None, None]


class Texture:
    """A score's points in ticks and staff steps, grouped in moments that share an onset.

    Point `i` is `notes[i]`, and moment `k` holds the points `first[k]:first[k + 1]`.
    """

    def __init__(self, notes: Notes) -> None:
        points = Points.of(notes)
        self.notes = Notes(notes.columns[:, points.note])
        self.onset = self.notes.onset
        # Wide enough that no transposition, with an octave more, reaches another onset's pitches.
        self._width = 4 * int(points.pitch.max()) + 32
        self.codes = self.onset * self._width + points.pitch
        #: The codes from 0, in 32 bits if they fit, since those sort twice as fast.
        self.short_codes = (self.codes - self.codes[0]).astype(
            np.int32 if np.ptp(self.codes) < 1 << 31 else np.int64
        )
        opens = run_starts(self.onset)
        self.times = self.onset[opens]
        self.first = np.append(np.flatnonzero(opens), len(opens))
        self.moment = np.cumsum(opens) - 1
        self._grid = np.full((len(self.times) + 1, self._width), -1, dtype=np.int32)
        self._column = points.pitch + self._width // 4
        self._grid[self.moment + 1, self._column] = np.arange(len(points))
        self._credit = np.zeros(self._grid.shape, dtype=np.int8)  # Indices into `_CREDITS`.
        self._credit[self.moment + 1, self._column + _OCTAVES[1:, None]] = 1
        self._credit[self.moment + 1, self._column] = 2
        self.voice = voice_index(self.notes)
        voices = self.voice.max() + 1
        strikes = self.onset * voices + self.voice
        self.in_voices = _shared(strikes).mean() <= _MOST_CHORDS_IN_VOICES
        self.in_chord = _shared(np.column_stack([strikes, self.notes.duration]))
        self.after_rest = ~np.isin(strikes, self.notes.end * voices + self.voice)
        self.lines = _outer_lines(self.notes)
        self.in_tune = np.zeros(len(points), dtype=bool)
        self.in_tune[self.lines[0]] = True

    def __len__(self) -> int:
        return len(self.codes)

    def find(self, codes: Ints, steps: Ints | int = 0) -> Ints:
        """The point with each code, or some `steps` above it; -1 where there is none."""
        onset, pitch = np.divmod(codes + self._width // 4, self._width)
        moment = np.minimum(np.searchsorted(self.times, onset), len(self.times) - 1)
        row = np.where(self.times[moment] == onset, moment + 1, 0)
        found: Ints = self._grid.take(row * self._width + pitch + steps, mode="clip")
        return found

    def counterparts(self, codes: Ints) -> tuple[Ints, Floats]:
        """The point with each code or else an octave from it, or -1; and what that earns."""
        same, above, below = self.find(codes[None], _OCTAVES.reshape(-1, *[1] * codes.ndim))
        octave = np.maximum(above, below)
        credit = np.where(same >= 0, 1, _CREDIT_AN_OCTAVE_OUT * (octave >= 0))
        return np.where(same >= 0, same, octave), credit

    def agreement(self, shift: int) -> tuple[Floats, Ints]:
        """For each moment, what `counterparts` earn `shift` away, and the points in that time."""
        delay = int(self.delays(np.array(shift)))
        later = np.append(self.times, self.times[-1] + 1) + delay
        moment = np.searchsorted(self.times, later)
        row = np.where(self.times.take(moment, mode="clip") == later, moment + 1, 0)
        cells = (row * self._width + shift - delay * self._width)[self.moment] + self._column
        earned = self._credit.take(cells, mode="clip")
        return np.add.reduceat(_CREDITS[earned], self.first[:-1]), np.diff(self.first[moment])

    def delays(self, shifts: Ints) -> Ints:
        """The ticks in each difference of codes."""
        return (shifts + self._width // 2) // self._width

    def steps(self, shifts: Ints) -> Ints:
        """The staff steps in each difference of codes."""
        return shifts - self.delays(shifts) * self._width


def _shared(keys: Ints) -> Bools:
    """Which rows are equal to another."""
    _, kind, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    return counts[kind.ravel()] > 1


def _outer_lines(notes: Notes) -> list[Ints]:
    """The top line of each voice, and the bottom line too if it has chords, as note indices."""
    voice, lines = voice_index(notes), []
    for number in range(voice.max() + 1):
        own = np.flatnonzero(voice == number)
        lines.append(own[skyline(notes[own])])
        if len(lines[-1]) < len(own):
            own = own[np.lexsort((-notes.midi[own], notes.onset[own]))]
            upside_down = Notes.of(notes.onset[own], notes.duration[own], -notes.midi[own], 0)
            lines.append(own[skyline(upside_down)])
    return lines


class Family(NamedTuple):
    """An idea and its occurrences in order of time, itself among them.

    Row `i` of `images` has the counterpart in occurrence `i` of each of `points`, or -1, and
    `members[i]` has all the points of that occurrence.
    """

    points: Ints
    shifts: Ints
    likeness: Floats
    images: Ints
    members: list[Ints]
    is_line: bool


def passage_family(texture: Texture, points: Ints) -> Family:
    """The stretches of the whole texture that are like this one from beginning to end."""
    shifts = _likely_shifts(texture, points, PASSAGE_LIKENESS)
    images, credit = texture.counterparts(texture.codes[points] + shifts[:, None])
    delays = texture.delays(shifts)
    start, last = texture.onset[points[[0, -1]]].tolist()
    bounds = np.searchsorted(texture.onset, delays[:, None] + [start, last + 1])
    there = bounds[:, 1] - bounds[:, 0]
    likeness = 2 * np.minimum(credit.sum(axis=1), there) / (len(points) + there)
    weakest = np.min([third.mean(axis=1) for third in np.array_split(credit, 3, axis=1)], axis=0)
    likeness[(likeness < PASSAGE_LIKENESS) | (weakest < _LIKENESS_OF_ANY_THIRD)] = 0
    kept = _apart(likeness, delays, np.zeros_like(delays), last - start + 1)
    members = [np.arange(begin, stop) for begin, stop in bounds[kept]]
    return Family(points, shifts[kept], likeness[kept], images[kept], members, False)


def line_family(texture: Texture, points: Ints) -> Family:
    """The lines, in any voice, that are like this one.

    A note may be a step out, as in a tonal answer, and the first and last may have any length.
    """
    shifts = _likely_shifts(texture, points, _LINE_LIKENESS)
    near = texture.find(texture.codes[points] + shifts[:, None], _NEIGHBOURS)
    same_length = texture.notes.duration[near] == texture.notes.duration[points]
    same_length[..., [0, -1]] = True
    credit = (near >= 0) * np.where(same_length, _CREDIT_SAME_LENGTH, _CREDIT_OTHER_LENGTH)
    tally = np.zeros((len(shifts), texture.voice.max() + 1))
    np.add.at(tally, (np.arange(len(shifts))[:, None], texture.voice[near[0]]), credit[0])
    voices = tally.argmax(axis=1)
    if texture.in_voices:
        credit *= texture.voice[near] == voices[:, None]
    best = np.take_along_axis(near, credit.argmax(axis=0)[None], axis=0)[0]
    images = np.where(credit.any(axis=0), best, -1)
    likeness = credit.max(axis=0).mean(axis=1)
    buried = (texture.in_chord[images] & ~texture.in_tune[images]).mean(axis=1)
    likeness[(likeness < _LINE_LIKENESS) | (buried > _MOST_BURIED)] = 0
    length = int(np.ptp(texture.onset[points]))
    kept = _apart(likeness, texture.delays(shifts), voices, length)
    members = [row[row >= 0] for row in images[kept]]
    return Family(points, shifts[kept], likeness[kept], images[kept], members, True)


def _likely_shifts(texture: Texture, points: Ints, likeness: float) -> Ints:
    """The shifts that move most of a sample of the points onto others, nearest first on ties."""
    probes = points[np.linspace(0, len(points) - 1, min(len(points), _PROBES)).astype(int)]
    moves = (texture.short_codes - texture.short_codes[probes, None]).ravel()
    moves.sort()
    spare = max(int(likeness**1.5 * len(probes)) - 1, 1)
    shifts, votes = np.unique(moves[spare:][moves[spare:] == moves[:-spare]], return_counts=True)
    return shifts[np.lexsort((np.abs(shifts), -votes))[:_MOST_SHIFTS]].astype(np.int64)


def _apart(likeness: Floats, delays: Ints, voices: Ints, length: int) -> list[int]:
    """The best matches that neither double each other nor overlap in a voice, in order of time."""
    kept: list[int] = []
    free = likeness > 0
    for index in np.lexsort((delays, delays != 0, -likeness))[: free.sum()].tolist():
        if free[index]:
            kept.append(index)
            gaps = np.abs(delays - delays[index])
            free &= np.where(voices == voices[index], gaps >= length, gaps > 0)
    return sorted(kept, key=lambda index: int(delays[index]))
