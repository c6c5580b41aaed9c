"""Transfer the notes of a cell to other chords and another degree, keeping each note's role.

A note is a step of its chord's scale. A chord note that lands on the new chord stays in
the line. One that does not is left to the note model, restricted to that chord.
"""

from typing import NamedTuple

import numpy as np

from contrafact.analysis.chords import QUALITIES
from contrafact.methods.layers.constraints import SCRIPT_NOTE
from contrafact.methods.layers.encoding import clip, get_chord_mask
from contrafact.methods.layers.records import UNSET, Record
from contrafact.support.arrays import Array
from contrafact.support.jit import compile_kernel

_MEMBER_FIFTHS = np.array([(*quality.fifths, 0)[:4] for quality in QUALITIES])
#: The number of degrees that `score_transfers` tries.
TRANSFER_COUNT = 7
#: The cost of changing the role of every note, and of a semitone of register error or of leap.
_ROLE_COST, _REGISTER_COST, _LEAP_COST = 8.0, 0.2, 0.4


class Material(NamedTuple):
    """The `notes` of a `cell`, the `beats` that it indexes, and the factor for its times."""

    notes: Array
    cell: Record
    beats: Array
    scale: float


@compile_kernel
def find_beat(beats: Array, first: int, onset: int) -> int:
    """Return the index of the beat that holds `onset`, searching forward from `first`."""
    while first + 1 < len(beats) and beats[first].onset < beats[first + 1].onset <= onset:
        first += 1
    return first


@compile_kernel
def get_chord_scale_pitch(beat: Record, step: int) -> tuple[int, bool]:
    """Return the pitch of the staff `step` over the chord of `beat`, and whether it is a member."""
    tonic, minor = beat.tonic, beat.minor
    if beat.passing_tonic != UNSET:
        tonic, minor = beat.passing_tonic, beat.passing_minor
    flattest = tonic - 3 * minor - 1
    fifths, is_member = flattest + (2 * step - flattest) % 7, False
    if beat.root != UNSET:
        for member in _MEMBER_FIFTHS[beat.quality]:
            if (beat.root + member - 2 * step) % 7 == 0:
                fifths, is_member = beat.root + member, True
    return (12 * step + fifths) // 7 + 12, is_member


@compile_kernel
def _restore_semitones(notes: Array, is_chromatic: Array, script: Array) -> None:
    """Keep each chromatic one of `notes` a semitone from its resolution, in `script` as well."""
    for index in range(len(notes) - 1, -1, -1):
        for other in range(index + 1, len(notes) if is_chromatic[index] else 0):
            move = notes[other].midi - notes[index].midi
            if abs(move) == 1 and notes[other].onset > notes[index].onset:
                if (
                    script[index].midi >= 0
                    and abs(script[other].midi - move - script[index].midi) <= 2
                ):
                    script[index].midi = clip(script[other].midi - move, 0, 127)
                break


@compile_kernel
def _open_chords(script: Array, cell: Record, beats: Array) -> None:
    """Leave a whole chord of `script` to the model if any of its pitches is `UNSET`."""
    for entry in script:
        for other in script:
            if other.position == entry.position and other.midi == UNSET and entry.midi != UNSET:
                beat = beats[find_beat(beats, cell.first_beat, cell.downbeat + entry.position)]
                entry.midi, entry.mask = UNSET, get_chord_mask(beat)
        entry.step = UNSET if entry.midi == UNSET else entry.step


@compile_kernel
def transfer_notes(
    material: Material, cell: Record, beats: Array, steps: int
) -> tuple[Array, float]:
    """Return `material` as a script for `cell`, moved by `steps` and fitted to `beats`.

    Also return the share of its notes that changed their role.
    """
    notes, source, source_beats, scale = material
    script, changes = np.empty(len(notes), SCRIPT_NOTE), 0.0
    is_chromatic = np.zeros(len(notes), np.bool_)
    for index in range(len(notes)):
        note, entry = notes[index], script[index]
        entry.position, entry.duration = (
            scale * (note.onset - source.downbeat),
            max(scale * note.duration, 1),
        )
        old = source_beats[find_beat(source_beats, source.first_beat, note.onset)]
        new = beats[find_beat(beats, cell.first_beat, cell.downbeat + entry.position)]
        old_pitch, was_member = get_chord_scale_pitch(old, note.step)
        is_chromatic[index] = old_pitch != note.midi
        pitch, is_member = get_chord_scale_pitch(new, note.step + steps)
        entry.midi, entry.step, entry.mask = clip(pitch, 0, 127), note.step + steps, UNSET
        if new.root == UNSET or old.root == UNSET:
            continue
        is_lead = index == 0 or notes[index - 1].onset != note.onset
        was_bass = (
            cell.is_ascending and is_lead and (note.midi - 7 * (old.root + old.bass)) % 12 == 0
        )
        bass = 7 * (new.root + new.bass) % 12
        if was_bass and (index == 0 or new.is_change == 1) and pitch % 12 != bass:
            entry.midi, entry.mask = UNSET, 1 << bass
        elif was_member and not is_chromatic[index] and not is_member:
            entry.midi, entry.mask = UNSET, get_chord_mask(new)
        changes += (entry.midi == UNSET) + 0.3 * (is_member and not was_member)
    _restore_semitones(notes, is_chromatic, script)
    _open_chords(script, cell, beats)
    return script, changes / len(notes)


@compile_kernel
def score_transfers(
    material: Material, cell: Record, beats: Array, last_pitch: int, entry: int
) -> tuple[Array, Array]:
    """Return the shifts that bring `material` nearest to the register of `cell`, and their costs.

    The leap from `last_pitch`, which is -1 if there is none, costs beyond `entry` semitones.
    """
    mean = 0.0
    for note in material.notes:
        mean += note.midi / len(material.notes)
    error = 0.0 if cell.register == UNSET else mean - cell.register
    shifts, costs = np.empty(TRANSFER_COUNT, np.int64), np.empty(TRANSFER_COUNT)
    for slot in range(TRANSFER_COUNT):
        shifts[slot] = round(-error * 7 / 12) + slot - TRANSFER_COUNT // 2
        semitones = shifts[slot] * 12 / 7
        leap = abs(material.notes[0].midi + semitones - last_pitch) * (last_pitch >= 0)
        costs[slot] = (
            _ROLE_COST * transfer_notes(material, cell, beats, shifts[slot])[1]
            + _REGISTER_COST * abs(error + semitones)
            + _LEAP_COST * max(leap - max(entry, 2), 0) / (1 + 2 * cell.is_ascending)
        )
    return shifts, costs
