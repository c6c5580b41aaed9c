"""Transformations of a cell's notes that `transfer` then fits to new chords."""

import numpy as np

from contrafact.methods.layers.records import Record
from contrafact.methods.layers.transfer import get_chord_scale_pitch
from contrafact.support.arrays import Array


def invert_contour(notes: Array, beat: Record) -> Array:
    """Return `notes` with their intervals mirrored, in the scale of the chord of `beat`."""
    return _set_steps(notes, 2 * notes["step"][0] - notes["step"], beat)


def repeat_fragment(notes: Array, cell: Record, beat: Record, steps: int) -> Array:
    """Return the first beat or half of the `notes` of `cell`, repeated `steps` higher each time."""
    is_duple = cell["end"] % (2 * cell["beat_length"]) == 0
    length = cell["end"] // 2 if is_duple else cell["beat_length"]
    end = cell["downbeat"] + length
    fragment = notes[notes["onset"] < end]
    fragment["duration"] = np.minimum(fragment["duration"], end - fragment["onset"])
    count = cell["end"] // length
    copies, statement = np.tile(fragment, count), np.repeat(np.arange(count), len(fragment))
    copies["onset"] += statement * length
    return _set_steps(copies, copies["step"] + statement * steps, beat)


def _set_steps(notes: Array, steps: Array, beat: Record) -> Array:
    moved = notes.copy()
    moved["step"] = steps
    moved["midi"] = [get_chord_scale_pitch(beat, step)[0] for step in steps.tolist()]
    return moved
