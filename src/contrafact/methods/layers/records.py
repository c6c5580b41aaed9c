"""The record types that the `layers` kernels share.

Times are in `TICKS` per crotchet, and a position is a time since the downbeat of its bar. Tonics
and roots are spelled pitch classes on the line of fifths. Any control may be `UNSET`, which leaves
it to the note model.
"""

from typing import Any, NamedTuple

import numpy as np

from contrafact.support.arrays import Array, Bools

#: One element of a record array. Kernels access its fields as attributes.
type Record = Any

TICKS = 24
MAX_POSITION = 8 * TICKS
MAX_DURATION = 12 * TICKS
UNSET = -999
#: The pitch token of a cell that starts with no new note.
REST = 128

#: The events that are counted in each cell. Melodic ones are counted on the leading line: the
#: lowest note of each chord in the bass part, and the highest in any other part.
COUNT_NAMES = (
    "onsets", "notes", "offbeats", "subdivisions", "ties", "rests",
    "steps", "leaps", "repeats", "turns", "pitches",
    "chromatics", "clashes", "dissonances", "pitch_classes", "doublings",
)  # fmt: skip
(
    ONSETS, NOTES, OFFBEATS, SUBDIVISIONS, TIES, RESTS,
    STEPS, LEAPS, REPEATS, TURNS, PITCHES,
    CHROMATICS, CLASHES, DISSONANCES, PITCH_CLASSES, DOUBLINGS,
) = range(len(COUNT_NAMES))  # fmt: skip
COUNT_SIZE = len(COUNT_NAMES)

#: Dice coefficients between two cells: of onsets, of notes under the best diatonic transposition,
#: under the best chromatic transposition, and untransposed.
RHYTHM, DIATONIC, CHROMATIC, LITERAL = range(4)
SIMILARITY_SIZE = 4
#: A stored similarity is a level from 0 to `IDENTICAL`.
IDENTICAL = 7
#: The level of a cell that shares about half of its notes with another.
VARIED = 4
#: Each cell stores its similarity to the cells of its part these many bars earlier.
LAGS = (1, 2, 4)


def define_record(names: str, **shapes: tuple[int, ...]) -> np.dtype[np.void]:
    """Return a dtype of int32 fields: scalars for the space-separated `names`, and arrays."""
    scalars = [(name, np.int32, ()) for name in names.split()]
    return np.dtype(scalars + [(name, np.int32, shape) for name, shape in shapes.items()])


NOTE = define_record("onset duration midi step part")
#: `bass` is in fifths above `root`, and `quality` indexes `analysis.chords.QUALITIES`.
BEAT = define_record("onset tonic minor passing_tonic passing_minor root quality bass is_change")
#: The bar spans the positions `[begin, end)`. `arrival` is the time of its phrase's last chord.
BAR = define_record(
    "downbeat begin end numerator denominator number "
    "phrase_bar bars_to_cadence cadence arrival bars_to_end"
)
#: One bar of one part. Cells are ordered by bar, and within a bar in the order of generation.
#:
#: `previous` and `next` index the neighbouring cells of the part. `bar_start` is the first cell
#: of the bar, and `history_start` the first whose notes the encoder reads. `reference` is the
#: earlier cell that this one derives from, `lag` bars before it and transposed by `semitone_shift`
#: or `step_shift`. `harmony_reference` is the first cell of the earlier bar with the most similar
#: pitch classes. `entry` is the size of the melodic interval into the cell, `silence` the ticks
#: after its last note, and `next_pitch` the first pitch of the next cell.
CELL = define_record(
    " ".join(BAR.names or ())
    + " bar beat_length first_beat part part_count is_keyboard is_ascending"
    " previous next bar_start history_start"
    " reference lag semitone_shift step_shift harmony_reference harmony_similarity"
    " harmony_continuity register compass entry silence next_pitch",
    similarity=(SIMILARITY_SIZE,),
    lag_similarity=(len(LAGS), SIMILARITY_SIZE),
    counts=(COUNT_SIZE,),
)


class Passage(NamedTuple):
    """`NOTE`, `BAR` and `BEAT` records in order of time, and a keyboard flag for each part."""

    notes: Array
    bars: Array
    beats: Array
    is_keyboard: Bools


class CellTable(NamedTuple):
    """`CELL` and `BEAT` records, and the notes of cell `i` at `notes[bounds[i] : bounds[i + 1]]`.

    The notes of a cell are ordered by onset, and each chord starts with its leading note.
    """

    cells: Array
    beats: Array
    notes: Array
    bounds: Array

    def get_notes(self, index: int) -> Array:
        """Return the notes of the cell `index`."""
        return self.notes[self.bounds[index] : self.bounds[index + 1]]
