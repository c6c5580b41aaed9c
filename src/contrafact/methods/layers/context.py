"""What sounds around the next note of a cell, and the running counts of the cell's events."""

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.records import Record, define_record
from contrafact.support.arrays import Array
from contrafact.support.jit import compile_kernel

#: The state of one note sequence. The first row of fields is advanced by the caller, and the rest
#: is derived by `observe_context`. Pitches and positions are -1 if absent, and each `*_mask` is a
#: 12-bit set of pitch classes. `rank` counts the notes of the part that start at `position`.
CURSOR = define_record(
    "cell note_count position "
    "beat last_note rank lead earlier_lead same_rank_pitch part_end next_release other_onset "
    "sounding_low sounding_high other_pitch sounding_mask beat_mask next_beat_mask other_mask "
    "own_mask previous_mask",
    counts=(r.COUNT_SIZE,),
)
#: The major scale, and the natural minor scale with its leading note, on C.
SCALE_MASKS = np.array([0b101010110101, 0b110110101101])
_SEMITONES, _TONES_AND_TRITONE = 0b100000000010, 0b010001000100
_MIN_LEAP = 5


@compile_kernel
def rotate_mask(mask: int, semitones: int) -> int:
    """Transpose the pitch-class set `mask` up by `semitones`."""
    shift = semitones % 12
    return (mask << shift | mask >> (12 - shift)) & 0xFFF


@compile_kernel
def start_cell(cells: Array, index: int, cursor: Record) -> None:
    """Move `cursor` to the start of `cells[index]`."""
    cursor.cell, cursor.position = index, cells[index].begin
    for event in range(r.COUNT_SIZE):
        cursor.counts[event] = 0


@compile_kernel
def observe_context(
    cells: Array, beats: Array, notes: Array, bounds: Array, cursor: Record
) -> None:
    """Derive the context fields of `cursor` from `notes[: cursor.note_count]`."""
    cell = cells[cursor.cell]
    now, beat = cell.downbeat + cursor.position, cell.first_beat
    while beat + 1 < len(beats) and beats[beat + 1].onset <= now:
        beat += 1
    beat_start = now - cursor.position % cell.beat_length
    beat_end = beat_start + cell.beat_length
    bar_first_note = bounds[cell.bar_start]
    previous_start = cells[cell.previous].downbeat if cell.previous >= 0 else cell.downbeat
    last = lead = earlier_lead = previous_chord = part_end = next_release = other_onset = -1
    low = high = other_pitch = -1
    rank = sounding_mask = beat_mask = next_beat_mask = other_mask = own_mask = previous_mask = 0
    for index in range(bounds[cell.history_start], cursor.note_count):
        note = notes[index]
        end, bit = note.onset + note.duration, 1 << note.midi % 12
        if note.onset <= now < end:
            sounding_mask |= bit
            high, low = max(high, note.midi), note.midi if low < 0 else min(low, note.midi)
            if note.part != cell.part:
                other_pitch = note.midi if other_pitch < 0 else other_pitch
        if index < bar_first_note and note.onset >= previous_start:
            previous_mask |= bit
        if note.part == cell.part:
            if note.onset == now:
                rank += 1
            elif last < 0 or notes[last].onset != note.onset:
                earlier_lead, lead, previous_chord = lead, note.midi, index
            last, part_end = index, max(part_end, end - cell.downbeat)
            if end > now and (next_release < 0 or end - cell.downbeat < next_release):
                next_release = end - cell.downbeat
            if index >= bar_first_note:
                own_mask |= bit
        elif end > cell.downbeat:
            other_mask |= bit
            if note.onset < beat_end and end > beat_start:
                beat_mask |= bit
            if note.onset < beat_end + cell.beat_length and end > beat_end:
                next_beat_mask |= bit
            if note.onset > now and (other_onset < 0 or note.onset - cell.downbeat < other_onset):
                other_onset = note.onset - cell.downbeat
    cursor.same_rank_pitch = -1
    if previous_chord >= 0 and previous_chord + rank < cursor.note_count:
        peer = notes[previous_chord + rank]
        if peer.onset == notes[previous_chord].onset and peer.part == cell.part:
            cursor.same_rank_pitch = peer.midi
    cursor.beat, cursor.last_note, cursor.rank = beat, last, rank
    cursor.lead, cursor.earlier_lead, cursor.part_end = lead, earlier_lead, part_end
    cursor.next_release, cursor.other_onset = next_release, other_onset
    cursor.sounding_low, cursor.sounding_high, cursor.other_pitch = low, high, other_pitch
    cursor.sounding_mask, cursor.beat_mask = sounding_mask, beat_mask
    cursor.next_beat_mask, cursor.other_mask = next_beat_mask, other_mask
    cursor.own_mask, cursor.previous_mask = own_mask, previous_mask


@compile_kernel
def count_note(cells: Array, beats: Array, notes: Array, bounds: Array, cursor: Record) -> None:
    """Add `notes[cursor.note_count]` to `cursor.counts`, and advance `cursor.note_count`.

    `observe_context` must have been called at the note's position.
    """
    cell, beat, counts = cells[cursor.cell], beats[cursor.beat], cursor.counts
    note = notes[cursor.note_count]
    if cursor.rank == 0:
        if counts[r.ONSETS] > 0:
            move = note.midi - cursor.lead
            counts[r.STEPS] += 0 < abs(move) <= 2
            counts[r.LEAPS] += abs(move) >= _MIN_LEAP
            counts[r.REPEATS] += move == 0
            counts[r.TURNS] += (
                counts[r.ONSETS] > 1 and move * (cursor.lead - cursor.earlier_lead) < 0
            )
        counts[r.ONSETS] += 1
        counts[r.OFFBEATS] += cursor.position % cell.beat_length > 0
        division = 3 if cell.numerator > 3 and cell.numerator % 3 == 0 else 2
        counts[r.SUBDIVISIONS] += division * cursor.position % cell.beat_length > 0
        counts[r.RESTS] += cursor.position > max(cursor.part_end, cell.begin)
    bit, end = 1 << note.midi % 12, note.onset + note.duration
    counts[r.NOTES] += 1
    counts[r.TIES] += end > cell.downbeat + cell.end
    counts[r.CHROMATICS] += rotate_mask(SCALE_MASKS[beat.minor], 7 * beat.tonic) & bit == 0
    counts[r.PITCH_CLASSES] += (cursor.own_mask | cursor.other_mask) & bit == 0
    counts[r.DOUBLINGS] += cursor.sounding_mask & bit > 0
    overlapping_mask, is_new_pitch = cursor.sounding_mask, True
    for index in range(bounds[cell.bar_start], cursor.note_count):
        other = notes[index]
        if other.part == cell.part:
            is_new_pitch &= other.midi != note.midi
        elif note.onset < other.onset < end:
            overlapping_mask |= 1 << other.midi % 12
    counts[r.PITCHES] += is_new_pitch
    counts[r.CLASHES] += overlapping_mask & rotate_mask(_SEMITONES, note.midi) > 0
    counts[r.DISSONANCES] += overlapping_mask & rotate_mask(_TONES_AND_TRITONE, note.midi) > 0
    cursor.note_count += 1
