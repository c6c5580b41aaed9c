"""Classify each choice of the decoder as events of voice leading, harmony and rhythm.

An event is a (table, role, context, outcome), as one index into an array of `EVENT_SHAPE`. The
decoder adds a bias to its logits for each event that a choice would make; see `biases`.
"""

import numpy as np

from contrafact.analysis.chords import QUALITIES
from contrafact.methods.layers import records as r
from contrafact.methods.layers.context import count_note, observe_context, rotate_mask, start_cell
from contrafact.methods.layers.encoding import CHORD_MASKS, FEATURES, clip, encode_step
from contrafact.methods.layers.profiles import classify_length
from contrafact.methods.layers.records import UNSET, Record, define_record
from contrafact.support.arrays import Array, Floats
from contrafact.support.jit import compile_kernel

#: The tables. Those before `LENGTH` classify a pitch, the next two a duration, the rest a position.
(
    INTERVAL, RESOLUTION, BAR_RESOLUTION, MEMBERSHIP, CLASH, SONORITY, TENDENCY, CONTOUR, SPACING,
    BASS_INTERVAL, IMITATION, APPROACH, DISTANCE, NOVELTY, LENGTH, TIE, PHASE, GAP, _TABLE_COUNT,
) = range(19)  # fmt: skip
PITCH_TABLE_COUNT, DURATION_TABLE_COUNT, POSITION_TABLE_COUNT = LENGTH, 2, 2
#: The roles of a part.
MELODY, BASS, INNER = range(3)
EVENT_SHAPE = (_TABLE_COUNT, 3, 32, 16)
EVENT_COUNT = int(np.prod(EVENT_SHAPE))
_FEATURE_COUNT = FEATURES.itemsize // 4
#: What the events of one step depend on, besides its features. `strength` is 0 on a downbeat, 1
#: on another beat and 2 between beats. `lead_*` describe the part's previous leading note.
#: `interval_mask` has a bit for each melodic interval that the part has used in the recent bars,
#: and `succession_mask` for each that has followed the last one.
SITUATION = define_record(
    "role strength lead_member lead_clash lead_bar_clash lead_interval lead_is_short "
    "interval_mask succession_mask"
)
#: What a pitch is to a chord, after the root, third, fifth and seventh.
NOT_MEMBER, NOT_IN_SCALE, NO_CHORD = 4, 5, 6
_RECENT_BARS = 16


def _tabulate_members() -> Array:
    """Return the member of each chord quality, from the root, at each interval above its root."""
    members = np.full((len(QUALITIES), 12), NOT_MEMBER)
    for row, quality in zip(members, QUALITIES, strict=True):
        row[7 * np.array(quality.fifths) % 12] = np.arange(len(quality.fifths))
    return members


def _tabulate_sonorities() -> Array:
    """Return for each pitch-class set: 0 to 2 if it is in a triad, 3 to 4 in a seventh, else 5."""
    sets, kinds = np.arange(4096), np.full(4096, 5)
    for qualities, first_kind, min_size in (((4, 6, 7, 8), 3, 3), ((0, 1), 0, 1)):
        for mask in CHORD_MASKS[list(qualities)]:
            for shift in range(12):
                is_subset = sets & ~(mask << shift | mask >> (12 - shift)) == 0
                kinds[is_subset] = first_kind + np.maximum(
                    np.bitwise_count(sets[is_subset]).astype(int) - min_size, 0
                )
    return kinds


_MEMBERS, _SONORITIES = _tabulate_members(), _tabulate_sonorities()
_CHORD_SIZES = np.array([len(quality.fifths) for quality in QUALITIES])


@compile_kernel
def _get_member(beat: Record, pitch: int) -> int:
    if beat.root == UNSET or beat.quality == UNSET:
        return NO_CHORD
    return int(_MEMBERS[beat.quality, (pitch - 7 * beat.root) % 12])


@compile_kernel
def _classify_clash(mask: int, pitch: int) -> int:
    """Return 0 if `mask` is empty, else 1 for a doubling, 2 consonant, 3 a tone, 4 a semitone."""
    above = rotate_mask(mask, -pitch)
    if above & 1 or not above:
        return above & 1
    return 4 if above & 0x802 else 3 if above & 0x404 else 2


@compile_kernel
def _classify_move(move: int) -> int:
    """Return 0 for a repeat, 1 for a step, 2 for a third and 3 for a leap."""
    return min((abs(move) + 1) // 2, 3)


@compile_kernel
def _classify_phase(cell: Record, position: int) -> int:
    """Return 0 on a barline, 1 on a beat, 2 on a quaver, 3 on a triplet, 4 or 5 if finer."""
    if position % cell.beat_length == 0:
        return int(0 < position < cell.end)
    return 2 if position % 12 == 0 else 3 if position % 8 == 0 else 4 if position % 6 == 0 else 5


@compile_kernel
def _encode_event(table: int, situation: Record, context: int, outcome: int) -> int:
    if context < 0:
        return -1
    return int(
        ((table * EVENT_SHAPE[1] + situation.role) * EVENT_SHAPE[2] + context) * EVENT_SHAPE[3]
        + outcome
    )


@compile_kernel
def _encode_interval(move: int) -> int:
    return 1 << (clip(move, -15, 15) + 15)


@compile_kernel
def _observe_intervals(
    notes: Array, part: int, now: int, last_move: int, situation: Record
) -> None:
    """Set the interval masks of `situation` from the `notes` of `part` that start before `now`."""
    situation.interval_mask = situation.succession_mask = 0
    onset, pitch, move = UNSET, UNSET, UNSET
    for note in notes:
        if note.part == part and onset != note.onset < now:
            if pitch != UNSET:
                bit = _encode_interval(note.midi - pitch)
                situation.interval_mask |= bit
                situation.succession_mask |= bit * (move == last_move)
                move = note.midi - pitch
            onset, pitch = note.onset, note.midi


@compile_kernel
def observe_situation(
    cells: Array, beats: Array, notes: Array, bounds: Array, cursor: Record, situation: Record
) -> None:
    """Set the `SITUATION` record `situation` at `cursor`, whose context has been observed."""
    cell = cells[cursor.cell]
    now = cell.downbeat + cursor.position
    situation.role = MELODY if cell.part == 0 else BASS if cell.is_ascending else INNER
    situation.strength = min(_classify_phase(cell, cursor.position), 2)
    situation.lead_member, situation.lead_interval = -1, -1
    index = cursor.last_note
    while index >= bounds[cell.history_start] and (
        notes[index].part != cell.part or notes[index].onset == now
    ):
        index -= 1
    if cursor.lead < 0:
        return
    recent = notes[
        bounds[max(cell.bar_start - _RECENT_BARS * cell.part_count, 0)] : cursor.note_count
    ]
    _observe_intervals(recent, cell.part, now, cursor.lead - cursor.earlier_lead, situation)
    onset, beat = notes[index].onset, cursor.beat
    while beat > 0 and beats[beat].onset > onset:
        beat -= 1
    sounding_mask, bar_mask, low = 0, 0, 128
    bar_start = (
        cell.downbeat
        if onset >= cell.downbeat or cell.previous < 0
        else cells[cell.previous].downbeat
    )
    bar_end = cell.downbeat + cell.end * (onset >= cell.downbeat)
    for note in notes[bounds[cell.history_start] : cursor.note_count]:
        if (
            note.part != cell.part
            and note.onset < bar_end
            and note.onset + note.duration > bar_start
        ):
            bar_mask |= 1 << note.midi % 12
            if note.onset <= onset < note.onset + note.duration:
                sounding_mask, low = sounding_mask | 1 << note.midi % 12, min(low, note.midi)
    situation.lead_member = _get_member(beats[beat], cursor.lead)
    situation.lead_clash = _classify_clash(sounding_mask, cursor.lead)
    situation.lead_bar_clash = _classify_clash(bar_mask, cursor.lead)
    situation.lead_is_short = now - onset < cell.beat_length
    if low < 128:
        situation.lead_interval = abs(cursor.lead - low) % 12


@compile_kernel
def classify_pitch(
    beat: Record, cursor: Record, row: Record, situation: Record, pitch: int, events: Array
) -> None:
    """Write the `PITCH_TABLE_COUNT` events of choosing `pitch` to `events`, or -1 for none."""
    s, degree, move = situation, (pitch - row.tonic) % 12, pitch - cursor.lead
    is_lead = cursor.rank == 0 and cursor.lead >= 0
    kind, is_entry = _classify_move(move), cursor.counts[r.ONSETS] == 0
    approach = min(kind, 2) if is_lead else 3
    member = _get_member(beat, pitch)
    if member == NOT_MEMBER and not row.scale_mask >> degree & 1:
        member = NOT_IN_SCALE
    is_present = (cursor.sounding_mask | cursor.beat_mask) >> pitch % 12 & 1
    is_in_bar = (cursor.own_mask | cursor.other_mask) >> pitch % 12 & 1
    is_seventh = member != NO_CHORD and _CHORD_SIZES[beat.quality] == 4
    direction = 2 * kind + (move > 0)
    was_outside = s.lead_member == NOT_MEMBER
    earlier = cursor.lead - cursor.earlier_lead
    context = 2 * is_entry + s.lead_is_short if is_lead else -1
    events[INTERVAL] = _encode_event(INTERVAL, s, context, min(abs(move), 13) + (abs(move) > 16))
    context = (5 * was_outside + s.lead_clash) * 2 + s.lead_is_short if is_lead else -1
    events[RESOLUTION] = _encode_event(RESOLUTION, s, context, direction)
    events[BAR_RESOLUTION] = _encode_event(
        BAR_RESOLUTION, s, s.lead_bar_clash if is_lead else -1, min(abs(move), 3)
    )
    events[MEMBERSHIP] = _encode_event(
        MEMBERSHIP,
        s,
        (s.strength * 2 + (cursor.rank > 0)) * 2 + is_seventh,
        2 * member + is_present,
    )
    context = s.strength * 2 + (cursor.rank > 0) if cursor.sounding_mask else -1
    events[CLASH] = _encode_event(
        CLASH, s, context, (_classify_clash(cursor.sounding_mask, pitch) - 1) * 4 + approach
    )
    events[SONORITY] = _encode_event(
        SONORITY, s, context, _SONORITIES[cursor.sounding_mask | 1 << pitch % 12]
    )
    events[TENDENCY] = _encode_event(
        TENDENCY, s, 12 * row.minor + row.lead_degree if is_lead else -1, min(max(move, -3), 3) + 3
    )
    context = (
        2 * _classify_move(earlier) + (earlier > 0) if is_lead and cursor.earlier_lead >= 0 else -1
    )
    events[CONTOUR] = _encode_event(
        CONTOUR, s, context, 2 * direction + (pitch == cursor.earlier_lead)
    )
    context = 2 * min(cursor.rank, 3) + (row.last_pitch < 48) if cursor.rank else -1
    events[SPACING] = _encode_event(SPACING, s, context, min(abs(pitch - row.last_pitch), 13))
    context = s.strength + 3 * (s.lead_interval == 0) + 6 * (s.lead_interval == 7)
    context = context if cursor.rank == 0 and cursor.other_pitch >= 0 else -1
    events[BASS_INTERVAL] = _encode_event(
        BASS_INTERVAL, s, context, abs(pitch - cursor.sounding_low) % 12
    )
    matches = (
        (pitch == row.previous_pitch)
        + 2 * (pitch == row.pointer_interval)
        + 4 * (pitch == row.pointer_diatonic)
    )
    context = 2 * max(row.similarity[r.DIATONIC], 0) + (cursor.rank > 0)
    events[IMITATION] = _encode_event(
        IMITATION, s, context, matches + 8 * (pitch == cursor.same_rank_pitch)
    )
    is_bass = beat.root != UNSET and (pitch - 7 * (beat.root + beat.bass)) % 12 == 0
    context = 2 * s.strength + (beat.is_change == 1) if cursor.rank == 0 else -1
    events[APPROACH] = _encode_event(
        APPROACH,
        s,
        context,
        4 * (member in (NOT_MEMBER, NOT_IN_SCALE)) + approach if s.role != BASS else 8 + is_bass,
    )
    distance = min(abs(pitch - cursor.other_pitch), abs(pitch - cursor.sounding_high))
    distance = (
        0 if cursor.other_pitch < 0 else 1 + min(distance, 3) + (distance > 12) + (distance > 24)
    )
    if cursor.other_pitch >= 0 and (
        pitch < cursor.sounding_high
        if s.role == MELODY and not cursor.rank
        else s.role == BASS and pitch > cursor.other_pitch
    ):
        distance = 7
    events[DISTANCE] = _encode_event(DISTANCE, s, int(cursor.rank > 0), 2 * distance + is_in_bar)
    bit = _encode_interval(move)
    novelty = (s.interval_mask & bit > 0) + 2 * (s.succession_mask & bit > 0)
    events[NOVELTY] = _encode_event(
        NOVELTY, s, min(row.bar, 4) if is_lead else -1, 4 * min(kind, 3) + novelty
    )


@compile_kernel
def classify_duration(
    cell: Record, row: Record, situation: Record, is_outside: bool, duration: int, events: Array
) -> None:
    """Write the events of choosing `duration` for a note that `is_outside` its chord, or is not."""
    context = 2 * _classify_phase(cell, row.position) + is_outside if row.rank == 0 else -1
    events[0] = _encode_event(LENGTH, situation, context, classify_length(duration))
    outcome = (duration == row.last_duration) + 2 * (duration > row.ticks_left)
    events[1] = _encode_event(TIE, situation, int(row.rank > 0), outcome)


@compile_kernel
def classify_position(
    cell: Record, row: Record, situation: Record, duration: int, position: int, events: Array
) -> None:
    """Write the events of moving to `position` after a `duration`, which is 0 for a rest."""
    end = min(row.position + duration, cell.end)
    context = 2 * _classify_phase(cell, row.position) + (duration == 0)
    outcome = 6 if position == row.position else _classify_phase(cell, position)
    events[0] = _encode_event(PHASE, situation, context, outcome)
    context = classify_length(duration) if duration and position > row.position else -1
    events[1] = _encode_event(GAP, situation, context, 2 * (position >= end) + (position > end))


@compile_kernel
def is_outside_chord(beat: Record, pitch: int) -> bool:
    """Return whether `beat` has a chord that `pitch` does not belong to."""
    return _get_member(beat, pitch) == NOT_MEMBER


@compile_kernel
def sum_biases(biases: Floats, events: Array, count: int) -> float:
    """Return the sum of the `biases` of the first `count` of `events`."""
    total = 0.0
    for index in range(count):
        if events[index] >= 0:
            total += biases[events[index]]
    return total


@compile_kernel
def count_events(cells: Array, beats: Array, notes: Array, bounds: Array, cursors: Array) -> Array:
    """Return how often each event occurs in a cell table. `cursors` is one zeroed `CURSOR`."""
    counts, events = np.zeros(EVENT_COUNT + 1, np.int32), np.zeros(_TABLE_COUNT, np.int64)
    values, situation, cursor = (
        np.zeros(_FEATURE_COUNT, np.int32),
        np.zeros(1, SITUATION)[0],
        cursors[0],
    )
    row = values.view(FEATURES)[0]
    for index in range(len(cells)):
        cell, stop = cells[index], bounds[index + 1]
        start_cell(cells, index, cursor)
        while cursor.position < cell.end and stop > bounds[index]:
            values.fill(-1)
            events.fill(-1)
            observe_context(cells, beats, notes, bounds, cursor)
            encode_step(cells, beats, notes, bounds, cursor, row)
            observe_situation(cells, beats, notes, bounds, cursor, situation)
            note, duration = notes[cursor.note_count], 0
            if note.onset == cell.downbeat + cursor.position:
                beat, duration = beats[cursor.beat], note.duration
                classify_pitch(beat, cursor, row, situation, note.midi, events)
                is_outside = is_outside_chord(beat, note.midi)
                classify_duration(
                    cell, row, situation, is_outside, duration, events[PITCH_TABLE_COUNT:]
                )
                count_note(cells, beats, notes, bounds, cursor)
            is_last = cursor.note_count == stop
            cursor.position = (
                cell.end if is_last else notes[cursor.note_count].onset - cell.downbeat
            )
            classify_position(
                cell, row, situation, duration, cursor.position, events[-POSITION_TABLE_COUNT:]
            )
            for event in events:
                counts[event] += 1
    return counts[:-1]
