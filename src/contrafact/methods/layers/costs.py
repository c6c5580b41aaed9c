"""How far a candidate cell is from the guide's form: the beam's score, besides the note model's."""

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.decoding import Sequences
from contrafact.methods.layers.encoding import get_chord_mask
from contrafact.methods.layers.records import UNSET, CellTable
from contrafact.methods.layers.similarity import (
    VOTE_COUNT,
    compare_cells,
    compare_notes,
    compute_chroma,
    sum_products,
)
from contrafact.support.arrays import Array, Bools, Floats
from contrafact.support.jit import compile_kernel

_COMPARED_BARS = 16
# The weights are in nats per unit of difference from the guide.
#: For each event of `records.COUNT_NAMES`, in one cell.
_COUNT_WEIGHTS = 0.5 * np.array(
    [1.5, 0.7, 0.7, 0.7, 1.5, 1, 0.7, 0.7, 1, 0.4, 0.5, 1.2, 1.2, 0.6, 0.8, 0.4]
)
#: The same for the drift, which is the sum of the recent cells' errors, decaying by the bar.
_DRIFT_WEIGHTS, _DRIFT_DECAY = 1.2 * _COUNT_WEIGHTS, 0.85
#: For each kind of similarity to earlier cells, and for the pitch classes of bars.
_SIMILARITY_WEIGHTS, _HARMONY_WEIGHT = np.array([2.0, 2, 1, 2]), 3.0
#: For a semitone of register, of compass, and of a leap across a barline.
_REGISTER_WEIGHT, _COMPASS_WEIGHT, _JOIN_WEIGHT = 0.2, 0.2, 0.8
#: For a beat of silence, and for a beat of one note more or less.
_SILENCE_WEIGHT, _THICKER_WEIGHT, _THINNER_WEIGHT = 2.0, 0.4, 1.2
#: For the share of a melody's notes, over a half, that are the guide's own.
_COPY_WEIGHT = 16.0
#: For a beat that has nothing in common with its chord.
_CHORD_WEIGHT = 14.0


@compile_kernel
def _get_lag_weight(lag: int) -> float:
    """Return the weight of the relation between two bars that are `lag` bars apart."""
    return 0.5 if lag <= 2 or lag % 4 == 0 else 0.1


@compile_kernel
def _compare_relations(guide: CellTable, new: CellTable, is_guided: Bools, index: int) -> float:
    """Return the cost of how the cell `index` relates to the earlier cells of its part."""
    votes, errors = np.zeros(VOTE_COUNT, np.int32), np.zeros(r.SIMILARITY_SIZE)
    expected, actual = np.zeros(r.SIMILARITY_SIZE), np.zeros(r.SIMILARITY_SIZE)
    expected_peak, actual_peak = np.zeros(r.SIMILARITY_SIZE), np.zeros(r.SIMILARITY_SIZE)
    cost, other, count = 0.0, guide.cells[index].previous, 0
    for lag in range(1, _COMPARED_BARS + 1):
        if other < 0:
            break
        if is_guided[other]:
            compare_cells(guide.cells, guide.notes, guide.bounds, index, other, votes, expected)
            compare_cells(guide.cells, new.notes, new.bounds, index, other, votes, actual)
            count += 1
            for kind in range(r.SIMILARITY_SIZE):
                error = actual[kind] - expected[kind]
                errors[kind] += error
                cost += _SIMILARITY_WEIGHTS[kind] * abs(error) * _get_lag_weight(lag)
                expected_peak[kind] = max(expected_peak[kind], expected[kind])
                actual_peak[kind] = max(actual_peak[kind], actual[kind])
        other = guide.cells[other].previous
    for kind in range(r.SIMILARITY_SIZE):
        error = abs(actual_peak[kind] - expected_peak[kind]) + abs(errors[kind]) / max(count, 1)
        cost += _SIMILARITY_WEIGHTS[kind] * error
    return cost


@compile_kernel
def _compare_harmony(guide: CellTable, new: CellTable, index: int) -> float:
    """Return the difference in how the bar, up to the cell `index`, resembles earlier bars."""
    cell = guide.cells[index]
    first, size = cell.bar_start, cell.part_count
    expected = compute_chroma(guide.cells, guide.notes, guide.bounds, first, index + 1)
    actual = compute_chroma(guide.cells, new.notes, new.bounds, first, index + 1)
    cost = total_error = expected_peak = actual_peak = 0.0
    lag_count = min(cell.bar, _COMPARED_BARS)
    for lag in range(1, lag_count + 1):
        other = first - lag * size
        old = sum_products(
            expected, compute_chroma(guide.cells, guide.notes, guide.bounds, other, other + size)
        )
        current = sum_products(
            actual, compute_chroma(guide.cells, new.notes, new.bounds, other, other + size)
        )
        cost += abs(current - old) * _get_lag_weight(lag)
        total_error += current - old
        expected_peak, actual_peak = max(expected_peak, old), max(actual_peak, current)
    return cost + abs(actual_peak - expected_peak) + abs(total_error) / max(lag_count, 1)


@compile_kernel
def get_last_lead(table: CellTable, index: int) -> int:
    """Return the pitch of the last leading note of the cell `index`, or -1 if it has no notes."""
    note = table.bounds[index + 1] - 1
    while note > table.bounds[index] and table.notes[note - 1].onset == table.notes[note].onset:
        note -= 1
    return table.notes[note].midi if note >= table.bounds[index] else -1


@compile_kernel
def _measure_excess_leap(first: int, second: int, expected: int) -> float:
    """Return by how many semitones, up to a fifth, an interval exceeds a step and `expected`."""
    return min(max(abs(first - second) - max(expected, 2), 0), 7) if min(first, second) >= 0 else 0


@compile_kernel
def _measure_joins(guide: CellTable, new: CellTable, index: int) -> float:
    """Return the excess of the leaps into the cell `index`, and out of it to a known pitch."""
    cell, excess = new.cells[index], 0.0
    if cell.previous >= 0:
        first = new.notes[new.bounds[index]].midi
        excess += _measure_excess_leap(
            get_last_lead(new, cell.previous), first, guide.cells[index].entry
        )
    if cell.next >= 0:
        following, pitch = new.cells[cell.next], cell.next_pitch
        source = following.reference
        is_repeat = 0 <= source <= index and following.similarity[r.LITERAL] == r.IDENTICAL
        if is_repeat and new.bounds[source] < new.bounds[source + 1]:
            pitch = new.notes[new.bounds[source]].midi
        excess += _measure_excess_leap(
            get_last_lead(new, index), pitch, guide.cells[cell.next].entry
        )
    return excess / (3 if cell.is_ascending else 1)


@compile_kernel
def _measure_sound(table: CellTable, index: int) -> tuple[float, float]:
    """Return the beats of the cell `index` in which its part sounds, and its note beats."""
    cell = table.cells[index]
    start, end = cell.downbeat + cell.begin, cell.downbeat + cell.end
    covered, total, reached = 0, 0, start
    for note in table.notes[table.bounds[cell.history_start] : table.bounds[index + 1]]:
        stop = min(note.onset + note.duration, end)
        if note.part == cell.part and stop > start:
            total += stop - max(note.onset, start)
            covered, reached = covered + max(stop - max(note.onset, reached), 0), max(reached, stop)
    return covered / cell.beat_length, total / cell.beat_length


@compile_kernel
def _measure_chord_error(table: CellTable, index: int) -> float:
    """Return how far the bar, up to the cell `index`, is from its chords, summed over its beats.

    A beat's error is 1 minus the cosine between its chord and the durations of its pitch classes.
    """
    cell, error, durations = table.cells[index], 0.0, np.zeros(12)
    for beat in table.beats[cell.first_beat :]:
        if beat.onset >= cell.downbeat + cell.end:
            break
        durations.fill(0)
        for note in table.notes[table.bounds[cell.history_start] : table.bounds[index + 1]]:
            stop = min(note.onset + note.duration, beat.onset + cell.beat_length)
            durations[note.midi % 12] += max(stop - max(note.onset, beat.onset), 0)
        mask, inside, size = get_chord_mask(beat), 0.0, 0
        for pitch_class in range(12):
            inside += durations[pitch_class] * (mask >> pitch_class & 1)
            size += mask >> pitch_class & 1
        norm = np.sqrt(size * sum_products(durations, durations))
        error += 1 - inside / norm if norm else 0
    return error


@compile_kernel
def measure_mismatch(
    guide: CellTable,
    is_guided: Bools,
    beats: Array,
    state: Sequences,
    drifts: Array,
    index: int,
    rows: Array,
) -> Floats:
    """Return the cost of the cell `index` in each of `rows`, and update their `drifts`.

    `drifts[row, part]` is the decayed sum of the errors in the part's counts. `beats` holds the
    planned chords.
    """
    costs, target = np.zeros(len(rows)), guide.cells[index]
    votes, similarity = np.zeros(VOTE_COUNT, np.int32), np.zeros(r.SIMILARITY_SIZE)
    chord_error = _measure_chord_error(guide, index) if is_guided[index] else 0.0
    for slot, row in enumerate(rows):
        cell, counts = state.cells[row, index], state.cursors[row].counts
        new = CellTable(state.cells[row], beats, state.notes[row], state.bounds[row])
        costs[slot] += _CHORD_WEIGHT * max(_measure_chord_error(new, index) - 0.8 * chord_error, 0)
        drift = drifts[row, cell.part]
        for event in range(r.COUNT_SIZE):
            if cell.counts[event] != UNSET:
                costs[slot] += _COUNT_WEIGHTS[event] * abs(counts[event] - cell.counts[event])
            if target.counts[event] != UNSET:
                drift[event] = _DRIFT_DECAY * drift[event] + counts[event] - target.counts[event]
                costs[slot] += _DRIFT_WEIGHTS[event] * abs(drift[event])
        if cell.register != UNSET and counts[r.NOTES]:
            total, low, high = 0, 127, 0
            for note in new.notes[new.bounds[index] : new.bounds[index + 1]]:
                total, low, high = (
                    total + note.midi - cell.register,
                    min(low, note.midi),
                    max(high, note.midi),
                )
            if target.compass != UNSET:
                costs[slot] += _COMPASS_WEIGHT * abs(high - low - target.compass)
            costs[slot] += _REGISTER_WEIGHT * abs(total) / counts[r.NOTES]
        if guide.bounds[index] < guide.bounds[index + 1]:
            sounding, expected = _measure_sound(new, index), _measure_sound(guide, index)
            costs[slot] += _SILENCE_WEIGHT * abs(sounding[0] - expected[0])
            excess = sounding[1] - expected[1]
            costs[slot] += max(_THICKER_WEIGHT * excess, -_THINNER_WEIGHT * excess)
        if cell.part == 0 and counts[r.NOTES] > 2:
            notes = new.notes[new.bounds[index] : new.bounds[index + 1]]
            compare_notes(
                notes,
                guide.notes[guide.bounds[index] : guide.bounds[index + 1]],
                0,
                votes,
                similarity,
            )
            costs[slot] += _COPY_WEIGHT * max(similarity[r.LITERAL] - 0.5, 0)
        if counts[r.NOTES]:
            costs[slot] += _JOIN_WEIGHT * _measure_joins(guide, new, index)
        if is_guided[index]:
            costs[slot] += _compare_relations(guide, new, is_guided, index)
            costs[slot] += _HARMONY_WEIGHT * _compare_harmony(guide, new, index)
    return costs
