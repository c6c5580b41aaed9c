"""Compose in a mode other than the guide's: the opposite of major or minor, or a church mode."""

import numpy as np

from contrafact.analysis import chords
from contrafact.methods.layers import records as r
from contrafact.methods.layers.constraints import PENALTY
from contrafact.methods.layers.progressions import PASSING_MINOR, QUALITY, ROOT, get_relative_chords
from contrafact.methods.layers.records import UNSET
from contrafact.methods.layers.task import Task
from contrafact.score import Key, Score
from contrafact.score.pitch import MODES
from contrafact.support.arrays import Array, Ints

#: The chord that approaches the final in each church mode, in fifths above the final.
_CADENCE_ROOTS = {
    "dorian": -2,
    "phrygian": -5,
    "lydian": 2,
    "mixolydian": -2,
    "aeolian": -2,
    "locrian": -5,
}
#: The triad on each degree of a scale, from its flattest note to its sharpest.
_TRIADS = np.array([chords.MAJOR] * 3 + [chords.MINOR] * 3 + [chords.DIMINISHED])
#: The note model favours the degrees of major and minor, so the others get this bonus, in nats.
_MODAL_DEGREE_BONUS = 2.2
#: A score is in its stated church mode if this share of its notes is in that scale.
_MIN_MODAL_SHARE = 0.97


def find_mode(score: Score, key: Key) -> Key:
    """Return `key`, or its major or minor if the notes of `score` stray from its scale."""
    is_modal = (np.abs(score.notes.fifths - key.signature - 2) <= 3).mean() >= _MIN_MODAL_SHARE
    return key if is_modal else Key(key.tonic, "minor" if key.minor else "major")


def is_church_mode(key: Key) -> bool:
    """Return whether `key` is composed strictly within its scale, with no raised leading note."""
    return key.mode in _CADENCE_ROOTS


def move_into_scale(fifths: Array, key: Key) -> Ints:
    """Return the members of the scale of `key` that have the letters of `fifths`."""
    moved: Ints = key.signature - 1 + (fifths - key.signature + 1) % 7
    return moved


def get_tonic_quality(key: Key) -> int:
    """Return the quality of the triad on the tonic of `key`."""
    return int(_TRIADS[MODES[key.mode] + 1])


def get_cadence_chord(key: Key) -> tuple[int, int]:
    """Return the root and the quality of the chord that leads to the tonic of `key`."""
    if not is_church_mode(key):
        return key.tonic + 1, chords.DOMINANT_7
    root = key.tonic + _CADENCE_ROOTS[key.mode]
    return root, int(_TRIADS[root - key.signature + 1])


def fit_chords_to_mode(relative: Ints, key: Key) -> Ints:
    """Return a chord array, relative to the tonic of `key`, with the triads of its church mode."""
    if not is_church_mode(key):
        return relative
    fitted = np.zeros_like(relative)
    roots = move_into_scale(relative[ROOT] + key.tonic, key)
    qualities = _TRIADS[roots - key.signature + 1]
    is_dominant = (roots != key.tonic) & (
        (roots == key.tonic + 1) | (qualities == chords.DIMINISHED)
    )
    roots[is_dominant], qualities[is_dominant] = get_cadence_chord(key)
    fitted[ROOT], fitted[QUALITY], fitted[PASSING_MINOR] = roots - key.tonic, qualities, key.minor
    return fitted


def apply_mode(task: Task, guide_key: Key, key: Key) -> None:
    """Move the keys and chords of `task` from the mode of `guide_key` to that of `key`.

    Both have the same tonic. Each local key and chord keeps its letter.
    """
    if key.minor == guide_key.minor and not is_church_mode(key):
        return
    beats, cells = task.beats, task.cells
    has_chord = beats["root"] != UNSET
    roots = move_into_scale(beats["root"], key)
    qualities = _TRIADS[roots - key.signature + 1]
    task.unset_harmony(task.is_free)
    is_transposed = task.is_free & (cells["semitone_shift"] % 12 != 0)
    cells["semitone_shift"][is_transposed] = cells["step_shift"][is_transposed] = UNSET
    cells["similarity"][is_transposed, r.CHROMATIC :] = UNSET
    beats["quality"] = beats["bass"] = beats["passing_tonic"] = UNSET
    if is_church_mode(key):
        fitted = fit_chords_to_mode(get_relative_chords(beats, key.tonic), key)
        roots, qualities = fitted[ROOT] + key.tonic, fitted[QUALITY]
        beats["tonic"], beats["minor"] = key.tonic, key.minor
        _restrict_to_scale(task, key)
    else:
        beats["tonic"] = move_into_scale(beats["tonic"], key)
        beats["minor"] = _TRIADS[beats["tonic"] - key.signature + 1] != chords.MAJOR
        qualities[roots == beats["tonic"] + 1] = chords.MAJOR
    task.set_chords(has_chord, roots[has_chord], qualities[has_chord])


def _restrict_to_scale(task: Task, key: Key) -> None:
    scale, usual = (
        7 * (signature + np.arange(-1, 6)) % 12
        for signature in (key.signature, key.tonic - 3 * key.minor)
    )
    task.pitch_masks[:] = (1 << scale).sum()
    pitches = np.flatnonzero(np.isin(np.arange(128) % 12, np.setdiff1d(scale, usual)))
    bonuses = np.full(len(pitches), UNSET, PENALTY)
    bonuses["midi"], bonuses["cost"] = pitches, -100 * _MODAL_DEGREE_BONUS
    for index in np.flatnonzero(task.is_free).tolist():
        task.add_penalties(index, bonuses)
