"""Constraints on the notes of a cell, applied as penalties on the note model's logits.

A hard constraint costs `VIOLATION`, so that it is broken only if every choice breaks one.
"""

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.records import UNSET, Record, define_record
from contrafact.support.arrays import Array, Floats
from contrafact.support.jit import compile_kernel

VIOLATION = 200.0
#: The penalty, in nats, for striking a note a semitone from one that is sounding.
_SEMITONE_PENALTY = 3.0
#: The penalty for striking a key that the other hand holds.
_SHARED_KEY_PENALTY = 20.0
ANY_PITCH_CLASS = 0xFFF
#: The limits of one cell. Notes lie between the pitches `lowest` and `highest`, start at positions
#: in `[start, stop)`, and end by `release`. `reach` is the widest chord, and 0 for a single line.
#: `phase_mask` has a bit for each tick of a crotchet at which a note may start or end.
RULE = define_record("lowest highest reach can_overlap start stop release phase_mask")
#: One prescribed note. `midi` and `step` may be `UNSET`, and then `mask` gives its pitch classes.
SCRIPT_NOTE = define_record("position duration midi step mask")
#: The `cost`, in hundredths of a nat, of a pitch at a position, or anywhere if that is `UNSET`.
PENALTY = define_record("position midi cost")


def convert_to_script(notes: Array, downbeat: int, *, has_pitches: bool = True) -> Array:
    """Return the `notes` of a bar at `downbeat` as a script, with or without their pitches."""
    script = np.empty(len(notes), SCRIPT_NOTE)
    script["position"], script["duration"] = notes["onset"] - downbeat, notes["duration"]
    script["midi"], script["step"] = (
        (notes["midi"], notes["step"]) if has_pitches else (UNSET, UNSET)
    )
    script["mask"] = UNSET
    return script


def create_penalties(notes: Array, downbeat: int, nats: Array | float) -> Array:
    """Return a `PENALTY` of `nats` for writing each of the `notes` of a bar at `downbeat`."""
    penalties = np.empty(len(notes), PENALTY)
    penalties["position"], penalties["midi"] = notes["onset"] - downbeat, notes["midi"]
    penalties["cost"] = np.multiply(100, nats)
    return penalties


@compile_kernel
def compute_pitch_penalties(
    rule: Record, row: Record, cursor: Record, mask: int, penalties: Array
) -> Floats:
    """Return the penalty of each pitch token. `mask` holds the pitch classes that are allowed."""
    result = np.zeros(r.REST + 1)
    span = row.chord_interval if row.rank else 0
    must_rest = (
        not max(rule.start, row.part_end * (not rule.can_overlap)) <= row.position < rule.stop
    )
    for pitch in range(r.REST):
        is_wide = row.rank > 0 and span + abs(pitch - row.last_pitch) > rule.reach
        result[pitch] = VIOLATION * (
            2 * (mask >> pitch % 12 & 1 == 0)
            + 4 * (must_rest and row.is_first_step)
            + is_wide
            + (not rule.lowest <= pitch <= rule.highest)
        )
    for sounding in (row.other_pitch, cursor.sounding_high):
        if 0 < sounding < r.REST - 1:
            result[sounding - 1] += _SEMITONE_PENALTY
            result[sounding + 1] += _SEMITONE_PENALTY
    if row.is_keyboard and row.other_pitch >= 0:
        result[row.other_pitch] += _SHARED_KEY_PENALTY
    if row.rank and 0 < row.last_pitch < r.REST - 1:
        result[row.last_pitch + 2 * row.is_ascending - 1] += _SEMITONE_PENALTY
    for penalty in penalties:
        if penalty.position < 0 or penalty.position == cursor.position:
            result[penalty.midi] += penalty.cost / 100
    return result


@compile_kernel
def _is_notatable(rule: Record, start: int, stop: int) -> bool:
    """Return whether the positions `start` and `stop` lie on one binary or one triplet grid."""
    is_shared = start % 3 == stop % 3 == 0 or start % 4 == stop % 4 == 0 or stop % r.TICKS == 0
    return is_shared and rule.phase_mask >> stop % r.TICKS & 1 == 1


@compile_kernel
def compute_duration_penalties(rule: Record, row: Record) -> Floats:
    """Return the penalty of each duration."""
    result = np.zeros(r.MAX_DURATION + 1)
    for duration in range(len(result)):
        end = row.position + duration
        is_notatable = end == min(row.end, rule.release) or _is_notatable(rule, row.position, end)
        result[duration] = VIOLATION * (2 * (end > rule.release) + (not is_notatable))
    return result


@compile_kernel
def compute_position_penalties(rule: Record, row: Record, pitch: int, duration: int) -> Floats:
    """Return the penalty of each next position, after a step that wrote `pitch` and `duration`."""
    result = np.zeros(row.end + 1)
    earliest = rule.start
    if not rule.can_overlap:
        earliest = max(earliest, row.part_end, row.position + duration)
    for position in range(row.position, row.end):
        is_allowed = earliest <= position < rule.stop
        if position > row.position:
            is_allowed &= position == earliest or _is_notatable(rule, row.position, position)
        else:
            span = row.chord_interval + abs(pitch - row.last_pitch) if row.rank else 0
            room = rule.highest - pitch if row.is_ascending else pitch - rule.lowest
            is_allowed = min(room, rule.reach - span) >= 3
        result[position] = VIOLATION * (not is_allowed)
    return result
