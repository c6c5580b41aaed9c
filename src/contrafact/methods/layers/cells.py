"""Describe a passage as a table of (bar, part) cells.

Each cell records which earlier cell it derives from and how closely, its density, its register and
the counts of its melodic and harmonic events. The controls hold a passage's form, not its notes.
"""

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.context import CURSOR, count_note, observe_context, start_cell
from contrafact.methods.layers.passage import find_bars
from contrafact.methods.layers.records import UNSET, CellTable, Passage
from contrafact.methods.layers.similarity import (
    VOTE_COUNT,
    compare_cells,
    compute_chroma,
    quantise_similarity,
    sum_products,
)
from contrafact.support.arrays import Array, Ints, last_reached, run_starts
from contrafact.support.jit import compile_kernel

#: References are sought this many bars back; only exact diatonic repeats are found further away.
_MAX_SEARCH_BARS = 32
_HISTORY_BARS = 2


def build_cell_table(passage: Passage, part_order: Ints, first_bar: int = 0) -> CellTable:
    """Return the measured cell table of `passage`. See `lay_out_cells` for the parameters."""
    table = lay_out_cells(passage, part_order, first_bar)
    measure_events(*table, np.zeros(1, CURSOR))
    find_references(table.cells, table.notes, table.bounds)
    find_harmony_references(table.cells, table.notes, table.bounds)
    return table


def lay_out_cells(passage: Passage, part_order: Ints, first_bar: int = 0) -> CellTable:
    """Return the cells of `passage` with their notes, and with every measured control `UNSET`.

    `part_order` lists the parts in their order of generation, for all bars or in one row per bar.
    Bars before `first_bar` can be referred to, but are not context for the later ones.
    """
    bars, part_count = passage.bars, len(passage.is_keyboard)
    order = np.broadcast_to(part_order, (len(bars), part_count))
    cell_index = np.argsort(order, axis=1) + part_count * np.arange(len(bars))[:, None]
    bar, part = np.repeat(np.arange(len(bars)), part_count), order.ravel()
    cells = np.full(len(bar) * r.CELL.itemsize // 4, UNSET, np.int32).view(r.CELL)
    for name in r.BAR.names or ():
        cells[name] = bars[name][bar]
    is_compound = (cells["numerator"] > 3) & (cells["numerator"] % 3 == 0)
    cells["beat_length"] = np.maximum(
        4 * r.TICKS * (1 + 2 * is_compound) // cells["denominator"], 1
    )
    cells["first_beat"] = last_reached(passage.beats["onset"], cells["downbeat"] + cells["begin"])
    cells["bar"], cells["part"], cells["part_count"] = bar - first_bar, part, part_count
    cells["is_keyboard"] = passage.is_keyboard[part]
    cells["is_ascending"] = (part == part_count - 1) & (part > 0)
    cells["previous"] = np.where((bar > 0) & (bar != first_bar), cell_index[bar - 1, part], UNSET)
    cells["next"] = np.where(bar + 1 < len(bars), cell_index[(bar + 1) % len(bars), part], UNSET)
    cells["bar_start"] = part_count * bar
    cells["history_start"] = part_count * np.maximum(
        bar - _HISTORY_BARS, first_bar * (bar >= first_bar)
    )

    notes = passage.notes
    owner = cell_index[find_bars(bars, notes["onset"]), notes["part"]]
    height = np.where(cells["is_ascending"][owner], notes["midi"], -notes["midi"])
    ranks = np.lexsort((-notes["duration"], height, notes["onset"], owner))
    notes, owner = notes[ranks], owner[ranks]
    is_kept = run_starts(owner) | run_starts(notes["onset"]) | run_starts(notes["midi"])
    is_kept &= notes["onset"] < (cells["downbeat"] + cells["end"])[owner]
    bounds = np.searchsorted(owner[is_kept], np.arange(len(cells) + 1))
    return CellTable(cells, passage.beats.copy(), notes[is_kept], bounds)


@compile_kernel
def measure_events(cells: Array, beats: Array, notes: Array, bounds: Array, cursors: Array) -> None:
    """Set the counts and the pitch controls of `cells`. `cursors` is one zeroed `CURSOR`."""
    cursor = cursors[0]
    for index in range(len(cells)):
        cell, first, stop = cells[index], bounds[index], bounds[index + 1]
        start_cell(cells, index, cursor)
        total, low, high, end = 0, 127, 0, cell.downbeat
        for note_index in range(first, stop):
            note = notes[note_index]
            cursor.position = note.onset - cell.downbeat
            observe_context(cells, beats, notes, bounds, cursor)
            if note_index == first and cursor.lead >= 0:
                cell.entry = abs(note.midi - cursor.lead)
            count_note(cells, beats, notes, bounds, cursor)
            total, end = total + note.midi, max(end, note.onset + note.duration)
            low, high = min(low, note.midi), max(high, note.midi)
        for event in range(r.COUNT_SIZE):
            cell.counts[event] = cursor.counts[event]
        if stop > first:
            cell.register, cell.compass = round(total / (stop - first)), high - low
            cell.silence = max(cell.downbeat + cell.end - end, 0)
            if cell.previous >= 0:
                cells[cell.previous].next_pitch = notes[first].midi


@compile_kernel
def find_references(cells: Array, notes: Array, bounds: Array) -> None:
    """Set the reference of each cell: the earlier cell, in any part, that it most resembles."""
    votes, similarity = np.zeros(VOTE_COUNT, np.int32), np.zeros(r.SIMILARITY_SIZE)
    first_by_shape = np.full(8 * len(cells) + 1, -1)
    for index in range(len(cells)):
        cell, first, stop = cells[index], bounds[index], bounds[index + 1]
        if first == stop:
            continue
        shape = 0
        for note in notes[first:stop]:
            event = 256 * (note.onset - cell.downbeat) + note.step - notes[first].step
            shape = (shape * 1_000_003 + event + 1) % len(first_by_shape)
        continuation = -1
        if cell.previous >= 0 and cells[cell.previous].reference >= 0:
            continuation = cells[cells[cell.previous].reference].next
        nearest, best_score = max(index - _MAX_SEARCH_BARS * cell.part_count, 0), 0.0
        for candidate in range(nearest - 2, index):
            other = candidate
            if candidate < nearest:
                other = first_by_shape[shape] if candidate == nearest - 1 else continuation
            if not 0 <= other < index or bounds[other] == bounds[other + 1]:
                continue
            semitones, steps = compare_cells(cells, notes, bounds, index, other, votes, similarity)
            lag, is_same_part = cell.bar - cells[other].bar, cell.part == cells[other].part
            for slot, expected_lag in enumerate(r.LAGS):
                if (
                    is_same_part
                    and lag == expected_lag
                    and (cells[other].bar >= 0) == (cell.bar >= 0)
                ):
                    for kind in range(r.SIMILARITY_SIZE):
                        cell.lag_similarity[slot, kind] = quantise_similarity(similarity[kind])
            score = 0.35 * similarity[r.RHYTHM] + 0.4 * similarity[r.DIATONIC]
            score += 0.2 * similarity[r.CHROMATIC] + 0.2 * similarity[r.LITERAL]
            score += 0.1 * is_same_part + 0.04 * (other == continuation) + 0.01 / (1 + lag)
            if score > best_score and similarity[r.RHYTHM] > 0:
                best_score, cell.reference, cell.lag = score, other, lag
                cell.semitone_shift, cell.step_shift = semitones, steps
                for kind in range(r.SIMILARITY_SIZE):
                    cell.similarity[kind] = quantise_similarity(similarity[kind])
        if first_by_shape[shape] < 0:
            first_by_shape[shape] = index


@compile_kernel
def find_harmony_references(cells: Array, notes: Array, bounds: Array) -> None:
    """Set each bar's cosine similarity of pitch classes to the previous and the nearest bar."""
    part_count = cells[0].part_count
    chromas = np.zeros((len(cells) // part_count, 12))
    for bar in range(len(chromas)):
        first = bar * part_count
        chroma = compute_chroma(cells, notes, bounds, first, first + part_count)
        best, best_similarity, similarity = UNSET, 0.0, 0.0
        for pitch_class in range(12):
            chromas[bar, pitch_class] = chroma[pitch_class]
        for other in range(max(bar - _MAX_SEARCH_BARS, 0), bar):
            similarity = sum_products(chroma, chromas[other])
            if similarity > 0 and similarity >= best_similarity:
                best, best_similarity = other * part_count, similarity
        for cell in cells[first : first + part_count]:
            if best >= 0:
                cell.harmony_reference = best
                cell.harmony_similarity = quantise_similarity(best_similarity**3)
            if cell.previous >= 0:
                cell.harmony_continuity = quantise_similarity(similarity)
