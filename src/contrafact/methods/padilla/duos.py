"""The outer voices of a piece, cut into slices (section IV.E).

A slice ends wherever either voice strikes or stops a note. The paper does not retain ties, and a
score here has none, so a slice also ends at every barline, which is where ties are written.
"""

from typing import NamedTuple

import numpy as np

from contrafact.score import Notes, Score
from contrafact.score.lines import skyline
from contrafact.support.arrays import Array, Ints

REST = -1
LOWER, UPPER = 0, 1


class Duo(NamedTuple):
    """Slice `i` lasts from `cuts[i]` to `cuts[i + 1]`.

    `notes[i]` holds the indices in the score of its lower and its upper note, or `REST`.
    """

    cuts: Ints
    notes: Ints

    def trimmed(self) -> Duo:
        """The slices from the first in which a voice sounds to the last."""
        first, last = np.flatnonzero((self.notes != REST).any(axis=1))[[0, -1]]
        return Duo(self.cuts[first : last + 2], self.notes[first : last + 1])

    def pitches(self, notes: Notes) -> Ints:
        """For each slice, the MIDI numbers of its two notes and then their staff steps."""
        midi, step = (np.append(column, REST)[self.notes] for column in (notes.midi, notes.step))
        return np.hstack([midi, step])


def outer_lines(notes: Notes) -> tuple[Ints, Ints]:
    """The indices of the bottom line of the last staff, and of the top line of the first.

    Only staves with notes count. A single line is all upper voice.
    """
    top = np.flatnonzero(notes.part == notes.part.min())
    upper = top[skyline(notes[top])]
    below = notes.part == notes.part.max()
    below[upper] = False
    bottom = np.flatnonzero(below)
    bottom = bottom[np.lexsort((-notes.midi[bottom], notes.onset[bottom]))]
    mirrored = Notes.of(notes.onset[bottom], notes.duration[bottom], 128 - notes.midi[bottom], 0)
    return bottom[skyline(mirrored)], upper


def slice_duo(score: Score, lines: tuple[Ints, Ints], cuts: Array | None = None) -> Duo:
    """Slice two lines at their own events, and at `cuts`: by default, the barlines."""
    onset, end = score.notes.onset, score.notes.end
    events = [np.append(score.bars.start, score.end) if cuts is None else cuts]
    for line in lines:  # A note that is still sounding gives way to the next of its line.
        events += [onset[line], np.minimum(end[line], np.append(onset[line[1:]], score.end))]
    times = np.unique(np.concatenate(events))
    voices = []
    for line in lines:
        latest = np.append(line, REST)[onset[line].searchsorted(times[:-1], side="right") - 1]
        voices.append(np.where(end[latest] > times[:-1], latest, REST))
    return Duo(times, np.column_stack(voices))
