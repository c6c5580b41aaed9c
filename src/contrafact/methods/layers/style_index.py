"""A style as one cell table, and what `layers` reads from it.

Nothing is pooled across pieces when the index is built. Every query takes a mask of pieces, so the
template's work is left out exactly.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contrafact.methods.layers.cells import build_cell_table
from contrafact.methods.layers.context import CURSOR
from contrafact.methods.layers.events import EVENT_COUNT, count_events
from contrafact.methods.layers.passage import analyse_passage
from contrafact.methods.layers.profiles import count_profile_events
from contrafact.methods.layers.records import CellTable
from contrafact.methods.style import Style, Tables
from contrafact.score import Metre, Part, Score
from contrafact.score.pitch import interval_of
from contrafact.support.arrays import Array, Bools, Floats, Ints, expand_ranges
from contrafact.support.parallel import parallel_map

_CACHE_KEY = "layers-index-2"
#: A larger style is sampled down to about this many notes, in each of its metres.
_MAX_NOTE_COUNT = 150_000
_MIN_PIECES_PER_METRE = 12


@dataclass(frozen=True, eq=False)
class StyleIndex:
    """The cells of a style's pieces, end to end.

    `pieces[i]` is the index in `style` of the piece of cell `i`, and `profile_counts[i]` its
    histograms. The fields of a cell that index other cells or beats are relative to its piece.
    `event_counts` has rows of a piece, an event of `events`, and its count.
    """

    style: Style
    table: CellTable
    pieces: Ints
    beat_offsets: Ints
    profile_counts: Array
    event_counts: Array

    @cached_property
    def usual_parts(self) -> tuple[Part, ...]:
        """The staves of the first piece that has the commonest number of them."""
        [(count, _)] = Counter(len(piece.parts) for piece in self.style.pieces).most_common(1)
        return next(piece.parts for piece in self.style.pieces if len(piece.parts) == count)

    @property
    def is_accompanied(self) -> bool:
        """Whether the style's pieces usually have more than one staff."""
        return len(self.usual_parts) > 1

    @cached_property
    def first_beats(self) -> Array:
        """The first `BEAT` of each cell."""
        beats: Array = self.table.beats[self.beat_offsets + self.table.cells["first_beat"]]
        return beats

    def select_role(self, allowed: Bools, part: int, part_count: int) -> Bools:
        """Mark the cells of `allowed` pieces that lie as high as `part` does in `part_count`."""
        cells = self.table.cells
        is_match = cells["part"] == _map_part(part, part_count, cells["part_count"])
        is_match &= allowed[self.pieces]
        is_separate = is_match & (cells["part_count"] > (part > 0))
        chosen: Bools = is_separate if is_separate.any() else is_match
        return chosen

    def get_role_cell(self, first_cell: int, part: int, part_count: int) -> int:
        """Return the cell of the bar at `first_cell` with the role of `part` in `part_count`."""
        return int(
            first_cell + _map_part(part, part_count, self.table.cells["part_count"][first_cell])
        )

    def get_time_scales(self, metre: Metre, allowed: Bools) -> Floats:
        """Return for each cell the factor that fits it to `metre`, or 0 if it is not to be used."""
        scales, is_indexed = np.zeros(len(allowed)), np.isin(np.arange(len(allowed)), self.pieces)
        for piece, scale in self.style.in_metre(metre, allowed & is_indexed).items():
            scales[piece] = scale
        return scales[self.pieces]

    def extract_notes(self, cell: int, scale: float, fifths: int) -> Array:
        """Return the notes of `cell`, timed from its downbeat, scaled in time and transposed."""
        notes, (semitones, steps) = self.table.get_notes(cell).copy(), interval_of(fifths)
        notes["onset"] = scale * (notes["onset"] - self.table.cells["downbeat"][cell])
        notes["duration"] = np.maximum(scale * notes["duration"], 1)
        notes["midi"], notes["step"] = (
            np.clip(notes["midi"] + semitones, 0, 127),
            notes["step"] + steps,
        )
        return notes

    def get_notes(self, cell_indices: Ints) -> tuple[Ints, Array]:
        """Return the notes of some cells, and for each the index of its cell in `cell_indices`."""
        bounds = self.table.bounds
        owners, indices = expand_ranges(bounds[cell_indices], bounds[cell_indices + 1])
        return owners, self.table.notes[indices]

    def count_events(self, allowed: Bools) -> Ints:
        """Return how often each event of `events` occurs in the `allowed` pieces."""
        pieces, events, counts = self.event_counts.T
        totals = np.bincount(events, counts * allowed[pieces], EVENT_COUNT)
        return totals.astype(np.int64)

    def get_usual_tempo(self, metre: Metre) -> float | None:
        """Return the median tempo of the pieces in `metre` that state one."""
        tempos = [p.tempo for p in self.style.pieces if p.tempo and p.metre == metre]
        return float(round(np.median(tempos))) if tempos else None


def _map_part(part: int, part_count: int, other_count: Array) -> Ints:
    """Return the part, among `other_count`, whose height is that of `part` among `part_count`."""
    scaled = np.rint(part / max(part_count - 1, 1) * (other_count - 1)).astype(np.int64)
    mapped: Ints = np.minimum(np.maximum(scaled, part > 0), other_count - 1)
    return mapped


def get_style_index(style: Style) -> StyleIndex:
    """Return the index of `style`, analysing its pieces on first use."""

    def load_index() -> StyleIndex:
        tables = style.fitted(_CACHE_KEY, lambda: _analyse_style(style))
        bounds = np.append(0, tables["note_counts"].cumsum())
        table = CellTable(tables["cells"], tables["beats"], tables["notes"], bounds)
        return StyleIndex(
            style,
            table,
            tables["pieces"],
            tables["beat_offsets"],
            tables["profile_counts"],
            tables["event_counts"],
        )

    return style.derived(_CACHE_KEY, load_index)


def _analyse_style(style: Style) -> Tables:
    stride = -(-sum(len(piece.notes) for piece in style.pieces) // _MAX_NOTE_COUNT)
    seen, chosen = Counter[Metre](), []
    for index, piece in enumerate(style.pieces):
        seen[piece.metre] += 1
        own_stride = min(stride, max(style.metres[piece.metre] // _MIN_PIECES_PER_METRE, 1))
        if (seen[piece.metre] - 1) % own_stride == 0:
            chosen.append(index)
    scores = [style.pieces[index] for index in chosen]
    parts = list(parallel_map(_analyse_piece, scores, "Analysing the style", first_here=True))
    tables = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    tables["event_counts"][:, 0] = np.repeat(chosen, [len(part["event_counts"]) for part in parts])
    cell_counts, beat_counts = ([len(part[name]) for part in parts] for name in ("cells", "beats"))
    beat_offsets = np.repeat(np.cumsum([0, *beat_counts[:-1]]), cell_counts)
    return tables | {"pieces": np.repeat(chosen, cell_counts), "beat_offsets": beat_offsets}


def _analyse_piece(score: Score) -> dict[str, Array]:
    passage = analyse_passage(score)
    table = build_cell_table(passage, np.arange(len(score.parts)))
    reversed_table = build_cell_table(passage, np.arange(len(score.parts))[::-1])
    events = count_events(*reversed_table, np.zeros(1, CURSOR))
    counts = count_profile_events(*table, np.zeros(1, CURSOR))
    seen = np.flatnonzero(events)
    return {
        "event_counts": np.column_stack([0 * seen, seen, events[seen]]).astype(np.int32),
        "cells": table.cells,
        "beats": table.beats,
        "notes": table.notes,
        "note_counts": np.diff(table.bounds),
        "profile_counts": counts.clip(max=255).astype(np.uint8),
    }
