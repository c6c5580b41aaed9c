"""The compiled loops of the overlap search. Each improves `best` in place."""

import numpy as np

from contrafact.support.arrays import Array, Bools, Ints
from contrafact.support.jit import compile_kernel

#: Time shifts tried at once. A roll's rows begin and end with this many empty cells.
BLOCK = 2048


@compile_kernel
def scan_roll(
    roll: Array, rows: Ints, cell: Ints, cuts: Ints, windows: Ints, allowed: Bools, best: Ints
) -> None:
    """Count, for every shift in time and pitch, the notes of each window that land on the roll.

    `roll[row, cell]` is 1 where a corpus note starts, and row 0 is empty. `rows[k, note]` is a
    note's row under transposition k. `windows` are columns in order of time: two indices into
    `cuts`, between which a window's notes lie, and its first cell, which must land on an `allowed`
    one. A column of `best` is the count, that corpus cell and k. Running totals wrap at 256, so no
    window may hold more.
    """
    width = roll.shape[1]
    totals = np.zeros((len(cuts), BLOCK), dtype=np.uint8)
    hopeful, needed = np.zeros(windows.shape[1], np.uint8), np.zeros(len(cuts), np.uint8)
    for k in range(len(rows)):
        _mark_hopeful(rows[k], cuts, windows, best, hopeful, needed)
        for shift in range(BLOCK - windows[2, -1], width - BLOCK - windows[2, 0], BLOCK):
            for cut in range(1, len(cuts)):
                if needed[cut]:
                    _add_notes(totals, cut, roll, rows[k], cell, shift, cuts[cut - 1], cuts[cut])
            for window in range(len(hopeful)):
                before, after = totals[windows[0, window]], totals[windows[1, window]]
                if not hopeful[window] or _largest_rise(before, after) <= best[0, window]:
                    continue
                start = shift + windows[2, window]
                for i in range(max(-start, 0), min(width - start, BLOCK)):
                    count = np.uint8(after[i] - before[i])
                    if count > best[0, window] and allowed[start + i]:
                        best[0, window], best[1, window], best[2, window] = count, start + i, k


@compile_kernel
def _mark_hopeful(
    row: Ints, cuts: Ints, windows: Ints, best: Ints, hopeful: Array, needed: Array
) -> None:
    """Mark the windows with enough notes in the roll's compass to do better, and their cuts."""
    for cut in range(len(cuts)):
        needed[cut] = False
    for window in range(len(hopeful)):
        first, last, present = windows[0, window], windows[1, window], 0
        for note in range(cuts[first], cuts[last]):
            present += row[note] > 0
        hopeful[window] = present > best[0, window]
        for cut in range(first + 1, last + 1):
            needed[cut] |= hopeful[window]


@compile_kernel
def _add_notes(
    totals: Array, cut: int, roll: Array, row: Ints, cell: Ints, shift: int, first: int, stop: int
) -> None:
    """Four notes at a pass, which spares most of the loads and stores of the total."""
    source, target = totals[cut - 1], totals[cut]
    for note in range(first, stop, 4):
        a = _strip(roll, row, cell, shift, note, stop)
        b = _strip(roll, row, cell, shift, note + 1, stop)
        c = _strip(roll, row, cell, shift, note + 2, stop)
        d = _strip(roll, row, cell, shift, note + 3, stop)
        if note == first:
            for i in range(BLOCK):
                target[i] = source[i] + a[i] + b[i] + c[i] + d[i]
        else:
            for i in range(BLOCK):
                target[i] += a[i] + b[i] + c[i] + d[i]


@compile_kernel(inline="always")
def _strip(roll: Array, row: Ints, cell: Ints, shift: int, note: int, stop: int) -> Array:
    inside = note < stop and row[note] > 0 and 0 <= cell[note] + shift <= roll.shape[1] - BLOCK
    start = cell[note] + shift if inside else 0
    return roll[row[note] if inside else 0, start : start + BLOCK]


@compile_kernel
def _largest_rise(before: Array, after: Array) -> np.uint8:
    largest = np.uint8(0)
    for i in range(BLOCK):
        largest = max(largest, np.uint8(after[i] - before[i]))
    return largest


@compile_kernel
def extend_seeds(
    query: Ints, corpus: Ints, hits: Ints, order: Ints, windows: Ints, allowed: Bools,
    best: Ints, runs: Ints,
) -> None:  # fmt: skip
    """Follow each seed that a line shares with a corpus line, note by note and past any changes.

    Rows of `query` are time, pitch and whether the note counts; rows of `corpus` are time, pitch
    and piece. The corpus notes `order[hits[i, 0]:hits[i, 1]]` begin the same seed as query note i.
    `windows` holds rising ranges of query notes. Columns of `best`, one a window, and of `runs`,
    one for each note that a run may start from, are a count, a corpus note and its query note.
    """
    matched = np.zeros(len(query) + 1, dtype=np.int64)
    first_window = 0
    for note in range(len(query)):
        while first_window < windows.shape[1] and windows[1, first_window] <= note:
            first_window += 1
        for hit in order[hits[note, 0] : hits[note, 1]]:
            later, higher = corpus[hit, 0] - query[note, 0], corpus[hit, 1] - query[note, 1]
            if not allowed[corpus[hit, 2]] or _same(
                query, corpus, note - 1, hit - 1, later, higher
            ):
                continue
            length = 0
            while _same(query, corpus, note + length, hit + length, later, higher):
                length += 1
            if length > runs[0, note]:
                runs[0, note], runs[1, note], runs[2, note] = length, hit, note
            stop_window = first_window
            while stop_window < windows.shape[1] and windows[0, stop_window] < note + length:
                stop_window += 1
            if stop_window == first_window:
                continue
            first, other = windows[0, first_window], hit
            while other > 0 and corpus[other, 0] > query[first, 0] + later:
                other -= 1
            for own in range(first, windows[1, stop_window - 1]):
                while other < len(corpus) and corpus[other, 0] < query[own, 0] + later:
                    other += 1
                matched[own + 1] = matched[own] + _same(query, corpus, own, other, later, higher)
            for window in range(first_window, stop_window):
                count = matched[windows[1, window]] - matched[windows[0, window]]
                if count > best[0, window]:
                    best[0, window], best[1, window], best[2, window] = count, hit, note


@compile_kernel(inline="always")
def _same(query: Ints, corpus: Ints, own: int, other: int, later: int, higher: int) -> bool:
    if not (0 <= own < len(query) and 0 <= other < len(corpus)):
        return False
    same: bool = (
        (query[own, 2] > 0)
        & (corpus[other, 0] == query[own, 0] + later)
        & (corpus[other, 1] == query[own, 1] + higher)
    )
    return same
