"""Turn the cells that a search wrote into a score's notes and slurs."""

from itertools import pairwise

import numpy as np

from contrafact.analysis.phrases import Phrase
from contrafact.methods.layers.passage import convert_to_grid, restore_notes
from contrafact.methods.layers.records import TICKS
from contrafact.methods.layers.search import SearchResult
from contrafact.methods.layers.task import Task
from contrafact.score import Marking, Notes, Score
from contrafact.score.lines import skyline
from contrafact.support.arrays import Array, last_reached, run_starts

_MAX_SLUR_BARS = 4
_MIN_SLUR_NOTES = 3


def extract_new_notes(
    task: Task, result: SearchResult, guide: Score, *, keeps_rhythm: bool
) -> Notes:
    """Return the notes of the free cells, at the resolution of `guide`, a multiple of `TICKS`.

    With `keeps_rhythm`, times that the grid rounded get the exact values of the guide's notes.
    """
    table = result.table
    owners = np.repeat(np.arange(len(task.cells)), np.diff(table.bounds))
    records = table.notes[task.is_free[owners]]
    is_line = task.rules["can_overlap"][owners[task.is_free[owners]]] == 0
    for part in range(task.part_count):
        own = np.flatnonzero(records["part"] == part)
        cuts = np.append(records["onset"][own[is_line[own]]], np.iinfo(np.int32).max // 2)
        limits = (
            cuts[np.searchsorted(cuts, records["onset"][own], side="right")] - records["onset"][own]
        )
        records["duration"][own] = np.minimum(records["duration"][own], limits)
    notes = restore_notes(records, guide.resolution)
    if keeps_rhythm and len(guide.notes):
        onset, end = (_restore_times(times, guide) for times in (notes.onset, notes.end))
        notes = notes.replace(onset=onset, duration=end - onset)
    return notes[notes.duration > 0].clipped(guide.start, guide.end)


def _restore_times(times: Array, guide: Score) -> Array:
    exact = np.union1d(guide.notes.onset, guide.notes.end)
    rounded = convert_to_grid(exact, guide.resolution) * (guide.resolution // TICKS)
    nearest = last_reached(rounded, times)
    return np.where(rounded[nearest] == times, exact[nearest], times)


def release_keys(notes: Notes, instruments: Array) -> Notes:
    """Return `notes` with no pitch sounding twice on one of the `instruments`, given by part."""
    key = instruments[notes.part] * 128 + notes.midi
    order = np.lexsort((notes.part, notes.onset, key))
    order = order[run_starts(key[order]) | run_starts(notes.onset[order])]
    duration, is_restruck = notes.duration[order], np.diff(key[order]) == 0
    duration[:-1][is_restruck] = np.minimum(duration[:-1], np.diff(notes.onset[order]))[is_restruck]
    return Notes(notes.columns[:, order]).replace(duration=duration)


def number_instruments(score: Score) -> Array:
    """Return a number for each staff of `score`, shared by the staves of one instrument."""
    return np.cumsum([not part.joined for part in score.parts])


def create_slurs(score: Score, phrases: tuple[Phrase, ...], notes: Notes) -> list[Marking]:
    """Return slurs over the melody in `notes`, broken at `phrases`, at rests and where long."""
    melody, bars = notes[notes.part == 0], score.whole_bars()
    melody, edges = melody[skyline(melody)], []
    for start, end, _, _ in phrases:
        first, last = bars.index_at(np.array([start, end - 1])).tolist()
        inner = bars.start[first + _MAX_SLUR_BARS : max(last - 1, 0) : _MAX_SLUR_BARS]
        edges += [*(inner + start - bars.start[first]).tolist(), end]
    silence = np.append(0, melody.onset[1:] - melody.end[:-1])[: len(melody)]
    is_first = run_starts(np.searchsorted(edges, melody.onset, side="right")) | (
        2 * silence >= score.resolution
    )
    onsets, voices = melody.onset.tolist(), melody.voice.tolist()
    return [
        Marking("slur", onsets[first], 0, voices[first], length=onsets[stop - 1] - onsets[first])
        for first, stop in pairwise([*np.flatnonzero(is_first).tolist(), len(melody)])
        if stop - first >= _MIN_SLUR_NOTES
    ]
