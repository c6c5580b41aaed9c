"""A score as a set of points in time and pitch (Meredith, Lemström and Wiggins 2002).

Each point is packed into one integer, so that integer order is lexicographic order and the
difference of two integers stands for the vector between two points, exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from contrafact.patterns.form import Occurrence
from contrafact.score import Notes
from contrafact.support.arrays import Array, Ints, expand_ranges

#: What makes two pitches the same: staff step, MIDI number, or both.
type PitchKind = Literal["diatonic", "chromatic", "spelled"]

#: An odd multiplier that scatters nearby integers over 64 bits.
SCATTER = 0x2545F4914F6CDD1D


@dataclass(frozen=True)
class Points:
    """Distinct points in rising order, with one of the notes at each."""

    codes: Ints
    pitch: Ints
    note: Ints

    @classmethod
    def of(cls, notes: Notes, kind: PitchKind = "diatonic") -> Points:
        """The points of some notes."""
        if not len(notes):
            return cls(notes.onset, notes.onset, notes.onset)
        # Intervals of equal semitones differ by one step for every twelve fifths between them.
        spellings = int(np.ptp(notes.fifths)) // 6 + 2
        spelled = notes.midi * spellings + notes.step
        pitch = {"diatonic": notes.step, "chromatic": notes.midi, "spelled": spelled}[kind]
        pitch = pitch - pitch.min()
        time = notes.onset - notes.onset[0]
        time //= max(int(np.gcd.reduce(time)), 1)
        codes, note = np.unique(time * (2 * pitch.max() + 1) + pitch, return_index=True)
        return cls(codes, pitch[note], note)

    def __len__(self) -> int:
        return len(self.codes)

    def moved(self, members: Array, anchors: Array) -> Ints:
        """The points of a pattern, one row for each place `anchors` where it starts."""
        shape = self.codes[members] - self.codes[members[0]]
        rows: Ints = np.searchsorted(self.codes, self.codes[anchors, None] + shape)
        return rows

    def occurrences(self, notes: Notes, rows: Ints) -> tuple[Occurrence, ...]:
        """Rows of points that are translations of the first row, as notes."""
        index = self.note[rows]
        semitones = notes.midi[index] - notes.midi[index[0]]
        steps = notes.step[index[:, 0]] - notes.step[index[0, 0]]
        exact = (semitones == semitones[:, :1]).all(axis=1)
        index.sort(axis=1)  # Steps and semitones may order a chord differently.
        return tuple(
            Occurrence(notes[row], *move)
            for row, *move in zip(
                index, semitones[:, 0].tolist(), steps.tolist(), exact.tolist(), strict=True
            )
        )


class Groups(NamedTuple):
    """Many lists of points, end to end: list `i` is `members[first[i]:first[i + 1]]`."""

    first: Ints
    members: Array

    @classmethod
    def sized(cls, sizes: Array, members: Array) -> Groups:
        """Build from the length of each list."""
        return cls(np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)]), members)

    @classmethod
    def join(cls, parts: Sequence[Groups]) -> Groups:
        """All the lists of several groups."""
        empty = np.zeros(0, dtype=np.int32)
        return cls.sized(
            np.concatenate([empty, *(part.sizes for part in parts)]),
            np.concatenate([empty, *(part.members for part in parts)]),
        )

    @property
    def sizes(self) -> Ints:
        """The length of each list."""
        return np.diff(self.first)

    @property
    def heads(self) -> Array:
        """The first member of each list."""
        return self.members[self.first[:-1]]

    @property
    def tails(self) -> Array:
        """The last member of each list."""
        return self.members[self.first[1:] - 1]

    def row(self, index: int) -> Array:
        """One list."""
        return self.members[self.first[index] : self.first[index + 1]]

    def picked(self, rows: Array) -> Groups:
        """The lists with these indices, in that order."""
        starts, stops = self.first[rows], self.first[rows + 1]
        return Groups.sized(stops - starts, self.members[expand_ranges(starts, stops)[1]])
