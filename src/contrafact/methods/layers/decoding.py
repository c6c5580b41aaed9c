"""Write one cell into each of several note sequences, by sampling the note model.

A script prescribes the rhythm of a cell up to some position, and any of its pitches. The model
scores a scripted choice as it does a sampled one, so given notes and copies of earlier cells go
through the same decoder.
"""

from typing import NamedTuple

import numpy as np

from contrafact.methods.layers import constraints as c
from contrafact.methods.layers import events as e
from contrafact.methods.layers import logits as heads
from contrafact.methods.layers import records as r
from contrafact.methods.layers.context import count_note, observe_context, start_cell
from contrafact.methods.layers.encoding import FEATURES, encode_step, get_step
from contrafact.methods.layers.network import (
    Weights,
    apply_feed_forward,
    apply_linear,
    run_transformer,
)
from contrafact.methods.layers.records import UNSET, Record, define_record
from contrafact.support.arrays import Array, Floats
from contrafact.support.jit import compile_kernel

#: The most notes that a sampled cell may have.
MAX_CELL_NOTES = 96
#: The script of a row is `script_notes[first:stop]`, and it holds before the position `until`.
SCRIPT = define_record("first stop until")
#: Values this far below the likeliest, in nats, are ignored.
_MAX_LOGIT_GAP = 12
_FEATURE_COUNT = FEATURES.itemsize // 4


class Sequences(NamedTuple):
    """The state of several note sequences. Each array has one row per sequence."""

    cells: Array
    notes: Array
    bounds: Array
    cursors: Array
    caches: Array
    steps: Array


class CellRequest(NamedTuple):
    """What to write into the `cell` of the sequences `rows`, with one script for each.

    `rules` holds the cell's `RULE`, and `pitch_masks` the allowed pitch classes of each beat.
    Values less likely than `min_probability` times the likeliest are never sampled.
    """

    cell: int
    rows: Array
    scripts: Array
    script_notes: Array
    rules: Array
    pitch_masks: Array
    penalties: Array
    profile: Array
    biases: Array
    temperature: float
    min_probability: float


@compile_kernel
def _choose_value(
    logits: Floats,
    penalties: Floats,
    forced: int,
    request: CellRequest,
    uniform: float,
    costs: Floats,
) -> int:
    """Return `forced`, or a sample if that is `UNSET`. Add its surprisal and penalty to `costs`."""
    peak = best = heads.ILLEGAL * 10
    for value in range(len(logits)):
        peak, best = max(peak, logits[value]), max(best, logits[value] - penalties[value])
    cumulative, total, mass = np.empty(len(logits)), 0.0, 0.0
    floor = np.log(request.min_probability)
    for value in range(len(logits)):
        if logits[value] > peak - _MAX_LOGIT_GAP:
            total += np.exp(logits[value] - peak)
        margin = logits[value] - penalties[value] - best
        if margin >= floor:
            mass += np.exp(margin / request.temperature)
        cumulative[value] = mass
    choice = forced
    if forced == UNSET:
        choice = 0
        while cumulative[choice] <= uniform * mass:
            choice += 1
    costs[0] += min(np.log(total) + peak - logits[choice], 30.0)
    costs[1] += penalties[choice]
    return choice


@compile_kernel
def _list_plausible(logits: Floats, penalties: Floats, forced: int) -> Array:
    """Return `forced` and the values that a bias could make likely."""
    best, values, count = 10 * heads.ILLEGAL, np.empty(len(logits), np.int64), 0
    for value in range(len(logits)):
        best = max(best, logits[value] - penalties[value])
    for value in range(len(logits)):
        if value == forced or logits[value] - penalties[value] > best - _MAX_LOGIT_GAP:
            values[count], count = value, count + 1
    return values[:count]


@compile_kernel
def _get_scripted_note(request: CellRequest, script: Record, cursor: Record) -> int:
    """Return the index of the next note of `script`, or -1 if there is none before its end."""
    index = script.first + cursor.counts[r.NOTES]
    is_due = index < script.stop and request.script_notes[index].position < script.until
    return index if is_due else -1


@compile_kernel
def decode_cell(
    weights: Weights, beats: Array, state: Sequences, request: CellRequest, rng: np.random.Generator
) -> Floats:
    """Write the cell, and return the surprisal and the penalty of each row, in nats."""
    rule, costs = request.rules[0], np.zeros((len(request.rows), 2))
    active, rows = np.arange(len(request.rows)), request.rows.copy()
    for row in rows:
        start_cell(state.cells[row], request.cell, state.cursors[row])
    situations, events = np.zeros(len(rows), e.SITUATION), np.zeros(e.PITCH_TABLE_COUNT, np.int64)
    while len(active):
        values = np.full((len(active), _FEATURE_COUNT), -1, np.int32)
        features = values.reshape(-1).view(FEATURES)
        for slot, row in enumerate(rows):
            sequence = state.cells[row], beats, state.notes[row], state.bounds[row]
            observe_context(*sequence, state.cursors[row])
            encode_step(*sequence, state.cursors[row], features[slot])
            e.observe_situation(*sequence, state.cursors[row], situations[slot])
        hidden = run_transformer(weights, values, request.profile, state.caches, rows, state.steps)

        output, pitches = (
            apply_linear(hidden, weights.pitch_output),
            np.empty(len(active), np.int64),
        )
        for slot, row in enumerate(rows):
            cursor, script, step = state.cursors[row], request.scripts[active[slot]], features[slot]
            mask, forced = request.pitch_masks[cursor.beat], UNSET
            index, is_note = _get_scripted_note(request, script, cursor), False
            if index >= 0 and request.script_notes[index].position == cursor.position:
                note, is_note = request.script_notes[index], True
                forced, mask = note.midi, mask if note.mask == UNSET else note.mask
            elif cursor.position < script.until:
                forced = r.REST
            logits = heads.compute_pitch_logits(output[slot], step, values[slot])
            penalties = c.compute_pitch_penalties(rule, step, cursor, mask, request.penalties)
            penalties[r.REST] += 1e5 * is_note
            for value in _list_plausible(logits[: r.REST], penalties, forced):
                e.classify_pitch(beats[cursor.beat], cursor, step, situations[slot], value, events)
                logits[value] += e.sum_biases(request.biases, events, e.PITCH_TABLE_COUNT)
            pitch = _choose_value(
                logits, penalties, forced, request, rng.random(), costs[active[slot]]
            )
            heads.embed_pitch(weights.pitch_embedding, step, values[slot], pitch, hidden[slot])
            pitches[slot] = pitch

        apply_feed_forward(hidden, weights.duration_expand, weights.duration_contract)
        output, durations = apply_linear(hidden, weights.duration_output), np.zeros_like(pitches)
        for slot, row in enumerate(rows):
            cursor, step = state.cursors[row], features[slot]
            if pitches[slot] != r.REST:
                cell, note = state.cells[row, request.cell], state.notes[row, cursor.note_count]
                spelling = heads.choose_spelling(output[slot])
                note.onset, note.part = cell.downbeat + cursor.position, cell.part
                note.midi, note.duration = pitches[slot], UNSET
                note.step = get_step(note.midi, spelling, beats[cursor.beat].tonic)
                index = _get_scripted_note(request, request.scripts[active[slot]], cursor)
                if index >= 0:
                    scripted = request.script_notes[index]
                    note.duration = scripted.duration
                    note.step = note.step if scripted.step == UNSET else scripted.step
                logits = heads.compute_duration_logits(output[slot], values[slot])
                penalties = c.compute_duration_penalties(rule, step)
                forced = min(note.duration, r.MAX_DURATION)
                is_outside = e.is_outside_chord(beats[cursor.beat], note.midi)
                for value in _list_plausible(logits, penalties, forced):
                    e.classify_duration(cell, step, situations[slot], is_outside, value, events)
                    logits[value] += e.sum_biases(request.biases, events, e.DURATION_TABLE_COUNT)
                durations[slot] = _choose_value(
                    logits, penalties, forced, request, rng.random(), costs[active[slot]]
                )
                note.duration = max(note.duration, durations[slot])
                count_note(state.cells[row], beats, state.notes[row], state.bounds[row], cursor)
            heads.embed_duration(weights.duration_embedding, step, durations[slot], hidden[slot])

        apply_feed_forward(hidden, weights.position_expand, weights.position_contract)
        output, active_count = apply_linear(hidden, weights.position_output), 0
        for slot, row in enumerate(rows):
            cursor, script, step = state.cursors[row], request.scripts[active[slot]], features[slot]
            logits = heads.compute_position_logits(
                output[slot], step, values[slot], durations[slot]
            )
            penalties = c.compute_position_penalties(rule, step, pitches[slot], durations[slot])
            index, forced = _get_scripted_note(request, script, cursor), UNSET
            if index >= 0:
                forced = request.script_notes[index].position
            elif script.until >= step.end or cursor.counts[r.NOTES] >= MAX_CELL_NOTES:
                forced = step.end
            for position in range(min(script.until, step.end) * (index < 0)):
                penalties[position] = 1e5
            cell = state.cells[row, request.cell]
            for value in _list_plausible(logits, penalties, forced):
                e.classify_position(cell, step, situations[slot], durations[slot], value, events)
                logits[value] += e.sum_biases(request.biases, events, e.POSITION_TABLE_COUNT)
            cursor.position = _choose_value(
                logits, penalties, forced, request, rng.random(), costs[active[slot]]
            )
            state.bounds[row, request.cell + 1] = cursor.note_count
            if cursor.position < step.end:
                active[active_count], rows[active_count] = active[slot], row
                active_count += 1
        active, rows = active[:active_count], rows[:active_count]
    return costs
