"""The input features of the note model, shared by training and inference.

One step writes one note: its pitch, spelling and duration, and then the position of the next step.
Repeating the position continues a chord, and the end of the bar ends the cell. Pointer features
state what the reference cell, and the previous cell of the part, have at the current position.
"""

import numpy as np

from contrafact.analysis.chords import QUALITIES
from contrafact.methods.layers import records as r
from contrafact.methods.layers.context import SCALE_MASKS, rotate_mask
from contrafact.methods.layers.records import UNSET, Record, define_record
from contrafact.support.arrays import Array
from contrafact.support.jit import compile_kernel

_POSITIONS, _DURATIONS, _LEVELS = r.MAX_POSITION + 1, r.MAX_DURATION + 1, r.IDENTICAL + 1
#: Pitches that the output layer scores the interval from.
PITCH_ANCHORS = (
    "last_pitch", "lead", "earlier_lead", "same_rank_pitch", "other_pitch", "register",
    "next_pitch", "pointer_pitch", "pointer_diatonic", "pointer_interval", "previous_pitch",
    "previous_interval",
)  # fmt: skip
#: Durations and positions that the output layers have a separate logit for.
DURATION_ANCHORS = (
    "pointer_duration", "previous_duration", "last_duration", "ticks_left", "pointer_gap",
)  # fmt: skip
POSITION_ANCHORS = ("pointer_next", "previous_next", "other_onset", "next_release", "part_end")
#: Pitch-class sets above the tonic, as 12-bit masks.
MASKS = (
    "sounding_mask", "beat_mask", "next_beat_mask", "other_mask", "own_mask", "previous_mask",
    "chord_mask", "next_chord_mask", "harmony_mask", "scale_mask",
)  # fmt: skip
#: The number of values of each categorical feature. A negative value means absent.
_SCALAR_SIZES = (
    dict.fromkeys(PITCH_ANCHORS, 128)
    | dict.fromkeys(DURATION_ANCHORS, _DURATIONS)
    | dict.fromkeys([*POSITION_ANCHORS, "position", "end"], _POSITIONS)
    | {
        "tonic": 12, "root": 12, "low_degree": 12, "minor": 2, "passing_key": 24, "quality": 14,
        "inversion": 12, "is_change": 2, "beats_to_change": 6, "next_quality": 14, "next_root": 12,
        "next_key": 24, "beat_position": 48, "numerator": 13, "denominator": 5, "is_pickup": 2,
        "part": 8, "part_from_bottom": 8, "is_keyboard": 2, "generation_order": 8, "bar": 12,
        "phrase_bar": 10, "bars_to_cadence": 9, "cadence": 7, "beats_to_arrival": 10,
        "bars_to_end": 9, "is_first_step": 2, "rank": 8, "is_ascending": 2, "last_degree": 12,
        "lead_degree": 12, "lead_interval": 49, "chord_interval": 25, "last_spelling": 3,
        "compass": 25, "entry": 14, "silence": 9, "register_error": 25, "next_distance": 49,
        "lag": 18, "is_same_part": 2, "shift": 49, "pointer_kind": 3, "previous_kind": 3,
        "pointer_degree": 12, "pointer_move": 49, "previous_degree": 12, "match_count": 10,
        "mismatch_count": 10, "onset_mismatch_count": 6, "harmony_similarity": _LEVELS,
        "harmony_continuity": _LEVELS, "next_similarity": _LEVELS, "next_onset_count": 17,
        "chord_size": 12,
    }
)  # fmt: skip
_ARRAY_SIZES = {
    "similarity": (r.SIMILARITY_SIZE, _LEVELS),
    "lag_similarity": (len(r.LAGS) * r.SIMILARITY_SIZE, _LEVELS),
    "counts_left": (r.COUNT_SIZE, 20),
}
FEATURE_SIZES = [*_SCALAR_SIZES.values()] + [
    size for length, size in _ARRAY_SIZES.values() for _ in range(length)
]
#: The categorical features, then the masks, then the time in `BAR_TIME` units per bar.
FEATURES = define_record(
    " ".join(_SCALAR_SIZES),
    **{name: (length,) for name, (length, _) in _ARRAY_SIZES.items()},
    **dict.fromkeys([*MASKS, "time"], ()),
)
FEATURE_INDEX = {name: field[1] // 4 for name, field in (FEATURES.fields or {}).items()}
BAR_TIME = 96
CHORD_MASKS = np.array([sum(1 << 7 * fifths % 12 for fifths in q.fifths) for q in QUALITIES])


@compile_kernel
def clip(value: int, low: int, high: int) -> int:
    """Limit `value` to the range from `low` to `high`, inclusive."""
    return min(max(value, low), high)


@compile_kernel
def get_scale_pitch(step: int, signature: int) -> int:
    """Return the MIDI number of the staff `step` under the key `signature`."""
    return (12 * step + 5) // 7 + 12 + (signature + 6 - (2 * step + 1) % 7) // 7


@compile_kernel
def get_spelling(midi: int, step: int, tonic: int) -> int:
    """Return 1 for a pitch from 4 fifths below `tonic` to 7 above, 0 if flatter, 2 if sharper."""
    return clip((7 * (midi - 12) - 12 * step - tonic + 4) // 12 + 1, 0, 2)


@compile_kernel
def get_step(midi: int, spelling: int, tonic: int) -> int:
    """Return the staff step of `midi`; the inverse of `get_spelling`."""
    return (7 * (midi - 12) - tonic + 4) // 12 - spelling + 1


@compile_kernel
def get_chord_mask(beat: Record) -> int:
    """Return the pitch classes of the chord of `beat`, or 0 if it is `UNSET`."""
    if beat.root == UNSET or beat.quality == UNSET:
        return 0
    return rotate_mask(CHORD_MASKS[beat.quality], 7 * beat.root)


@compile_kernel
def _locate_pointer(
    cells: Array, notes: Array, bounds: Array, source: int, cursor: Record
) -> tuple[int, int, int, int]:
    """Align the cell `source` with `cursor`, and return (note, kind, next position, gap).

    The kind is 0 if the note has the position and rank of `cursor`, 1 if it has only the position,
    and 2 otherwise. The gap is the distance to the next later onset. All are -1 with no source.
    """
    if source < 0 or bounds[source] == bounds[source + 1]:
        return -1, -1, -1, -1
    first, stop, downbeat = bounds[source], bounds[source + 1], cells[source].downbeat
    end, now = cells[cursor.cell].end, downbeat + cursor.position
    chord = later = first
    while later < stop and notes[later].onset <= now:
        if notes[later].onset != notes[chord].onset:
            chord = later
        later += 1
    following = min(notes[later].onset - downbeat, end) if later < stop else end
    note = max(min(chord + cursor.rank, later - 1), first)
    kind = 2 if notes[note].onset != now else int(note != chord + cursor.rank)
    is_chord_open = kind == 0 and note + 1 < later
    return note, kind, cursor.position if is_chord_open else following, following - cursor.position


@compile_kernel
def _find_predecessor(notes: Array, first: int, index: int) -> int:
    """Return the note before `index` in its chord, or the previous chord's leading note, or -1."""
    if index <= first or notes[index - 1].onset == notes[index].onset:
        return index - 1 if index > first else -1
    index -= 1
    while index > first and notes[index - 1].onset == notes[index].onset:
        index -= 1
    return index


@compile_kernel
def _encode_pointers(
    cells: Array, beats: Array, notes: Array, bounds: Array, cursor: Record, row: Record
) -> None:
    cell, beat, first = cells[cursor.cell], beats[cursor.beat], bounds[cursor.cell]
    tonic, signature = 7 * beat.tonic, beat.tonic - 3 * beat.minor
    own = -1
    if cursor.note_count > first:
        own = cursor.note_count - 1
        while not cursor.rank and own > first and notes[own - 1].onset == notes[own].onset:
            own -= 1
    index, row.previous_kind, row.previous_next, _ = _locate_pointer(
        cells, notes, bounds, cell.previous, cursor
    )
    if index >= 0:
        note, before = notes[index], _find_predecessor(notes, bounds[cell.previous], index)
        row.previous_pitch, row.previous_degree = note.midi, (note.midi - tonic) % 12
        row.previous_duration = min(note.duration, r.MAX_DURATION)
        if own >= 0 and before >= 0:
            row.previous_interval = clip(notes[own].midi + note.midi - notes[before].midi, 0, 127)
    index, row.pointer_kind, row.pointer_next, row.pointer_gap = _locate_pointer(
        cells, notes, bounds, cell.reference, cursor
    )
    if index < 0:
        return
    source = cells[cell.reference]
    note, before = notes[index], _find_predecessor(notes, bounds[cell.reference], index)
    row.pointer_duration = min(note.duration, r.MAX_DURATION)
    row.pointer_degree = (note.midi - 7 * beats[source.first_beat].tonic) % 12
    steps = cell.step_shift
    if own >= 0 and before >= 0:
        move = note.midi - notes[before].midi
        row.pointer_move = clip(move + 24, 0, 48)
        row.pointer_interval = clip(notes[own].midi + move, 0, 127)
        steps = notes[own].step - notes[before].step if steps == UNSET else steps
    if steps != UNSET:
        row.pointer_diatonic = clip(get_scale_pitch(note.step + steps, signature), 0, 127)
    if cell.semitone_shift != UNSET:
        row.shift = clip(cell.semitone_shift + 24, 0, 48)
        row.pointer_pitch = clip(note.midi + cell.semitone_shift, 0, 127)
    if cell.lag != UNSET:
        row.lag, row.is_same_part = min(cell.lag, 17), source.part == cell.part
    match_count = onset_mismatch_count = 0
    for written in notes[first : cursor.note_count]:
        has_onset = is_match = False
        for other in notes[bounds[cell.reference] : bounds[cell.reference + 1]]:
            if other.onset - source.downbeat == written.onset - cell.downbeat:
                has_onset = True
                is_match |= other.step + steps == written.step
        match_count += is_match
        onset_mismatch_count += not has_onset
    row.match_count, row.onset_mismatch_count = min(match_count, 9), min(onset_mismatch_count, 5)
    row.mismatch_count = min(cursor.note_count - first - match_count, 9)
    for kind in range(r.SIMILARITY_SIZE):
        row.similarity[kind] = cell.similarity[kind]


@compile_kernel
def _encode_harmony(
    cells: Array, beats: Array, notes: Array, bounds: Array, cursor: Record, row: Record
) -> None:
    cell, beat = cells[cursor.cell], beats[cursor.beat]
    tonic = 7 * beat.tonic % 12
    row.tonic, row.minor, row.quality, row.is_change = (
        tonic,
        beat.minor,
        beat.quality,
        beat.is_change,
    )
    scale = rotate_mask(SCALE_MASKS[beat.minor], tonic)
    if beat.passing_tonic != UNSET:
        row.passing_key = 12 * beat.passing_minor + (7 * beat.passing_tonic - tonic) % 12
        scale = rotate_mask(SCALE_MASKS[beat.passing_minor], 7 * beat.passing_tonic)
    if beat.root != UNSET:
        row.root = (7 * beat.root - tonic) % 12
    if beat.bass != UNSET:
        row.inversion = 7 * beat.bass % 12
    last = min(cursor.beat + 6, len(beats) - 1)
    change = min(cursor.beat + 1, last)
    while change < last and beats[change].is_change == 0:
        change += 1
    if change > cursor.beat:
        if beats[change].is_change != UNSET:
            row.beats_to_change = change - cursor.beat - 1
        row.next_quality = beats[change].quality
        if beats[change].root != UNSET:
            row.next_root = (7 * beats[change].root - tonic) % 12
    if cell.next >= 0:
        later = beats[cells[cell.next].first_beat]
        row.next_key = 12 * later.minor + (7 * later.tonic - tonic) % 12
    harmony_mask = 0
    if cell.harmony_reference >= 0:
        row.harmony_similarity, first = cell.harmony_similarity, cell.harmony_reference
        for note in notes[bounds[first] : bounds[first + cell.part_count]]:
            harmony_mask |= 1 << note.midi % 12
    row.harmony_continuity = cell.harmony_continuity
    if cursor.sounding_low >= 0:
        row.low_degree = (cursor.sounding_low - tonic) % 12
    row.scale_mask, row.harmony_mask = rotate_mask(scale, -tonic), rotate_mask(harmony_mask, -tonic)
    row.chord_mask = rotate_mask(get_chord_mask(beat), -tonic)
    row.next_chord_mask = rotate_mask(get_chord_mask(beats[change]), -tonic)
    row.sounding_mask = rotate_mask(cursor.sounding_mask, -tonic)
    row.beat_mask = rotate_mask(cursor.beat_mask, -tonic)
    row.next_beat_mask = rotate_mask(cursor.next_beat_mask, -tonic)
    row.other_mask = rotate_mask(cursor.other_mask, -tonic)
    row.own_mask = rotate_mask(cursor.own_mask, -tonic)
    row.previous_mask = rotate_mask(cursor.previous_mask, -tonic)


@compile_kernel
def _encode_controls(
    cells: Array, notes: Array, bounds: Array, cursor: Record, row: Record
) -> None:
    cell = cells[cursor.cell]
    for event in range(r.COUNT_SIZE):
        if cell.counts[event] != UNSET:
            row.counts_left[event] = clip(cell.counts[event] - cursor.counts[event] + 2, 0, 19)
    if cell.counts[r.NOTES] > 0 and cell.counts[r.ONSETS] > 0:
        row.chord_size = min(3 * cell.counts[r.NOTES] // cell.counts[r.ONSETS] - 3, 11)
    for slot in range(len(r.LAGS)):
        for kind in range(r.SIMILARITY_SIZE):
            row.lag_similarity[slot * r.SIMILARITY_SIZE + kind] = cell.lag_similarity[slot, kind]
    row.compass = min(cell.compass, 12) + clip(cell.compass - 12, 0, 24) // 2
    row.entry = min(cell.entry, 13) if cursor.counts[r.ONSETS] == 0 else -1
    row.silence = min((2 * cell.silence + cell.beat_length - 1) // cell.beat_length, 8)
    if cell.register != UNSET:
        row.register, error = clip(cell.register, 0, 127), 0
        for note in notes[bounds[cursor.cell] : cursor.note_count]:
            error += note.midi - cell.register
        row.register_error = clip(error // 3 + 12, 0, 24)
    row.next_pitch = cell.next_pitch
    if cell.next >= 0:
        following = cells[cell.next]
        source, shift = following.reference, following.semitone_shift
        row.next_onset_count = min(following.counts[r.ONSETS], 16)
        if source >= 0:
            row.next_similarity = following.similarity[r.CHROMATIC]
        is_known = source >= 0 and shift != UNSET and row.next_similarity >= r.IDENTICAL - 1
        if is_known and cell.next_pitch == UNSET and source <= cursor.cell:
            stop = cursor.note_count if source == cursor.cell else bounds[source + 1]
            if bounds[source] < stop:
                row.next_pitch = clip(notes[bounds[source]].midi + shift, 0, 127)
    if row.next_pitch >= 0 and cursor.lead >= 0:
        row.next_distance = clip(row.next_pitch - cursor.lead + 24, 0, 48)


@compile_kernel
def encode_step(
    cells: Array, beats: Array, notes: Array, bounds: Array, cursor: Record, row: Record
) -> None:
    """Write the features at `cursor` to `row`, a `FEATURES` record that is -1 throughout.

    `observe_context` must have been called for `cursor`.
    """
    cell, position, tonic = cells[cursor.cell], cursor.position, beats[cursor.beat].tonic
    _encode_pointers(cells, beats, notes, bounds, cursor, row)
    _encode_harmony(cells, beats, notes, bounds, cursor, row)
    _encode_controls(cells, notes, bounds, cursor, row)
    row.position, row.end, row.ticks_left = position, cell.end, cell.end - position
    row.beat_position = 48 * (position % cell.beat_length) // cell.beat_length
    row.numerator, row.denominator = min(cell.numerator, 12), min(int(np.log2(cell.denominator)), 4)
    row.is_pickup, row.is_keyboard = cell.begin > 0, cell.is_keyboard
    row.part, row.part_from_bottom = min(cell.part, 7), min(cell.part_count - 1 - cell.part, 7)
    row.generation_order, row.is_ascending = min(cursor.cell - cell.bar_start, 7), cell.is_ascending
    row.bar = cell.bar if cell.bar < 4 else 4 + cell.bar % 8
    row.bars_to_end = min(cell.bars_to_end, 8)
    if cell.cadence != UNSET:
        row.phrase_bar, row.bars_to_cadence = min(cell.phrase_bar, 9), min(cell.bars_to_cadence, 8)
        row.cadence = cell.cadence
        row.beats_to_arrival = clip(
            (cell.arrival - cell.downbeat - position) // cell.beat_length + 2, 0, 9
        )
    row.is_first_step = position == cell.begin and cursor.rank == 0
    row.rank, row.lead, row.earlier_lead = min(cursor.rank, 7), cursor.lead, cursor.earlier_lead
    row.same_rank_pitch, row.other_pitch = cursor.same_rank_pitch, cursor.other_pitch
    row.part_end, row.next_release = (
        min(cursor.part_end, cell.end),
        min(cursor.next_release, cell.end),
    )
    row.other_onset = min(cursor.other_onset, cell.end)
    if cursor.last_note >= 0:
        last = notes[cursor.last_note]
        row.last_pitch, row.last_degree = last.midi, (last.midi - 7 * tonic) % 12
        row.last_duration = min(last.duration, r.MAX_DURATION)
        row.last_spelling = get_spelling(last.midi, last.step, tonic)
        if cursor.rank:
            row.chord_interval = min(
                abs(last.midi - notes[cursor.last_note - cursor.rank + 1].midi), 24
            )
    if cursor.lead >= 0:
        row.lead_degree = (cursor.lead - 7 * tonic) % 12
    if cursor.earlier_lead >= 0:
        row.lead_interval = clip(cursor.lead - cursor.earlier_lead + 24, 0, 48)
    bar_length = max(4 * r.TICKS * cell.numerator // cell.denominator, cell.end)
    row.time = BAR_TIME * cell.bar + BAR_TIME * position // min(bar_length, r.MAX_POSITION)
