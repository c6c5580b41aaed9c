"""Profiles: the histograms of intervals, rhythms and degrees that tell the note model a style."""

import numpy as np

from contrafact.methods.layers.context import observe_context, start_cell
from contrafact.support.arrays import Array
from contrafact.support.jit import compile_kernel

#: The bins of each histogram: melodic interval, interval within a chord, rank within a chord,
#: duration, inter-onset interval, position in the bar, degree by mode, interval to other notes.
_SIZES = (25, 13, 4, 12, 12, 24, 24, 12)
_OFFSETS = np.cumsum((0, *_SIZES))
PROFILE_SIZE = int(_OFFSETS[-1])
_LENGTH_CLASSES = np.searchsorted([3, 4, 6, 8, 12, 18, 24, 36, 48, 72, 96], np.arange(98))


@compile_kernel
def classify_length(ticks: int) -> int:
    """Return the class, from 0 to 11, of the shortest common note value of at least `ticks`."""
    return int(_LENGTH_CLASSES[min(ticks, len(_LENGTH_CLASSES) - 1)])


@compile_kernel
def count_profile_events(
    cells: Array, beats: Array, notes: Array, bounds: Array, cursors: Array
) -> Array:
    """Return the histogram counts of each cell. `cursors` is one `CURSOR`."""
    counts, cursor = np.zeros((len(cells), PROFILE_SIZE), np.float32), cursors[0]
    for index in range(len(cells)):
        cell, row = cells[index], counts[index]
        start_cell(cells, index, cursor)
        for note_index in range(bounds[index], bounds[index + 1]):
            note = notes[note_index]
            cursor.position, cursor.note_count = note.onset - cell.downbeat, note_index
            observe_context(cells, beats, notes, bounds, cursor)
            beat, last = beats[cursor.beat], notes[cursor.last_note]
            if cursor.rank:
                row[_OFFSETS[1] + min(abs(note.midi - last.midi), 13) - 1] += 1
            else:
                row[_OFFSETS[5] + 24 * cursor.position // cell.end] += 1
                if cursor.lead >= 0:
                    row[min(max(note.midi - cursor.lead, -12), 12) + 12] += 1
                    row[_OFFSETS[4] + classify_length(note.onset - last.onset)] += 1
            row[_OFFSETS[2] + min(cursor.rank, 3)] += 1
            row[_OFFSETS[3] + classify_length(note.duration)] += 1
            row[_OFFSETS[6] + 12 * beat.minor + (note.midi - 7 * beat.tonic) % 12] += 1
            for other in notes[bounds[cell.bar_start] : bounds[cell.bar_start + cell.part_count]]:
                if (
                    other.part != note.part
                    and other.onset <= note.onset < other.onset + other.duration
                ):
                    row[_OFFSETS[7] + abs(note.midi - other.midi) % 12] += 1
    return counts


def normalise_profiles(counts: Array) -> Array:
    """Return the square roots of the frequencies in each histogram of the last axis of `counts`."""
    totals = np.add.reduceat(counts, _OFFSETS[:-1], axis=-1).repeat(_SIZES, axis=-1)
    profiles: Array = np.sqrt(counts / np.maximum(totals, 1e-6)).astype(np.float32)
    return profiles
