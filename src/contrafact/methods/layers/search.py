"""Stochastic beam search over the cells of a task, from left to right."""

from typing import NamedTuple

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.candidates import Candidate, CandidateProposer, Origin
from contrafact.methods.layers.constraints import PENALTY, create_penalties
from contrafact.methods.layers.context import CURSOR
from contrafact.methods.layers.costs import measure_mismatch
from contrafact.methods.layers.decoding import (
    MAX_CELL_NOTES,
    SCRIPT,
    CellRequest,
    Sequences,
    decode_cell,
)
from contrafact.methods.layers.exemplars import ExemplarFinder
from contrafact.methods.layers.network import create_caches, load_weights
from contrafact.methods.layers.records import CellTable, define_record
from contrafact.methods.layers.settings import SearchSettings
from contrafact.methods.layers.style_controls import SECTION_BARS
from contrafact.methods.layers.task import Task
from contrafact.support.arrays import Array, Ints
from contrafact.support.progress import track

#: The model reads this many given bars before a free one, and scores this many after it.
_BARS_BEFORE, _BARS_AFTER = 3, 1
#: Sampling already avoids penalised notes, so the beam charges only this share of their cost.
_PENALTY_WEIGHT = 0.5
#: Past this share of the recent notes, the guide's own cost `_SHARE_GAIN` nats per unit of excess.
_MAX_SHARE, _SHARE_GAIN, _SHARE_DECAY = 0.3, 15.0, 0.97
#: Progress is reported only for pieces longer than this.
_QUIET_BARS = 64
_NO_PENALTIES = np.zeros(0, PENALTY)
#: How a cell was written, as in `Candidate`. `row` is the row that wrote it, from 1.
CHOICE = define_record("origin exemplar row")


class SearchResult(NamedTuple):
    """The cells as written, with their actual counts, and a `CHOICE` for each."""

    table: CellTable
    choices: Array


class BeamSearch:
    """One search. Each row of its arrays holds a sequence, and `beam` lists the rows kept."""

    def __init__(
        self, task: Task, finder: ExemplarFinder, settings: SearchSettings, rng: np.random.Generator
    ) -> None:
        self.task, self.settings, self.rng = task, settings, rng
        self.finder, self.weights = finder, load_weights()
        cells, row_count = task.cells, settings.candidate_count
        # An extra cell, after an empty one, holds the exemplar that the current cell refers to.
        self.exemplar_index = len(cells) + 1
        longest = max(np.diff(task.guide.bounds).max(), np.diff(task.given.bounds).max())
        self.cell_capacity = 2 * max(MAX_CELL_NOTES, int(longest))
        self.state = Sequences(
            np.tile(np.concatenate([cells, cells[:1], cells[:1]]), (row_count, 1)),
            np.zeros((row_count, len(task.given.notes) + 4 * self.cell_capacity), r.NOTE),
            np.zeros((row_count, len(cells) + 3), np.int64),
            np.zeros(row_count, CURSOR),
            create_caches(self.weights, row_count),
            np.zeros(row_count, np.int64),
        )
        self.costs = np.zeros(row_count)
        self.drifts = np.zeros((row_count, task.part_count, r.COUNT_SIZE))
        self.choices = np.zeros((row_count, len(cells)), CHOICE)
        self.beam, self.shared_count, self.note_count = [0], 0.0, 0.0

    def run(self) -> SearchResult:
        """Write every cell, and return the best sequence."""
        task = self.task
        window = np.ones(_BARS_BEFORE + _BARS_AFTER + 1)
        is_modelled = np.convolve(task.mark_bars(task.is_free), window)[_BARS_BEFORE:] > 0
        bars = range(len(task.bars))
        for bar in track(bars, "Composing bars", len(bars)) if len(bars) > _QUIET_BARS else bars:
            for index in range(bar * task.part_count, (bar + 1) * task.part_count):
                self._reserve_notes()
                if is_modelled[bar]:
                    self._extend_beam(index)
                else:
                    self._append_given(index)
        cells, beats, notes, bounds = self._get_table(self.beam[0])
        count = len(task.cells)
        table = CellTable(
            cells[:count].copy(), beats, notes[: bounds[count]].copy(), bounds[: count + 1].copy()
        )
        return SearchResult(table, self.choices[self.beam[0]].copy())

    def _get_table(self, row: int) -> CellTable:
        return CellTable(
            self.state.cells[row], self.task.beats, self.state.notes[row], self.state.bounds[row]
        )

    def _reserve_notes(self) -> None:
        """Double the note buffers if they cannot hold one more cell and an exemplar."""
        notes = self.state.notes
        if self.state.cursors["note_count"].max() + 2 * self.cell_capacity > notes.shape[1]:
            self.state = self.state._replace(notes=np.hstack([notes, np.zeros_like(notes)]))

    def _append_given(self, index: int) -> None:
        """Commit to the best sequence, and add the given cell `index` without running the model."""
        row, notes, state = self.beam[0], self.task.given.get_notes(index), self.state
        stop = state.bounds[row, index] + len(notes)
        state.notes[row, state.bounds[row, index] : stop] = notes
        state.bounds[row, index + 1] = state.cursors["note_count"][row] = stop
        self.choices[row, index], self.beam = (Origin.GIVEN, -1, row + 1), [row]

    def _extend_beam(self, index: int) -> None:
        """Write each candidate for the cell `index`, and keep the best distinct sequences."""
        task, settings, previous = self.task, self.settings, self.task.cells["previous"][index]
        spare_rows = [row for row in range(len(self.costs)) if row not in self.beam]
        by_row: dict[int, Candidate] = {}
        for parent in self.beam:
            exemplar = self.choices["exemplar"][parent, previous] if previous >= 0 else -1
            count = settings.candidate_count // len(self.beam)
            proposer = CandidateProposer(task, index, self._get_table(parent), settings, self.rng)
            by_row[parent], *others = proposer.propose(count, self.finder, exemplar)
            for candidate in others:
                by_row[row := spare_rows.pop()] = candidate
                self._copy_row(parent, row, index)
        rows = np.array(list(by_row))
        surprisals, penalties = self._decode_candidates(index, rows, list(by_row.values())).T
        # Surprisal is scaled to the expected number of notes, or it would favour sparse cells.
        note_counts, expected = (
            self.state.cursors["counts"][rows, r.NOTES],
            task.cells["counts"][index, r.NOTES],
        )
        expected = note_counts.mean() if expected < 0 else expected
        self.costs[rows] += (
            settings.surprisal_weight * surprisals * (expected + 1) / (note_counts + 1)
        )
        if task.is_free[index]:
            self.costs[rows] += _PENALTY_WEIGHT * penalties
            self.costs[rows] += measure_mismatch(
                task.guide, task.is_guided, task.beats, self.state, self.drifts, index, rows
            )
        self.state.cells["counts"][rows, index] = self.state.cursors["counts"][rows]
        distinct: dict[bytes, int] = {}
        for row in rows[np.argsort(self.costs[rows].round(6), kind="stable")].tolist():
            start, stop = self.state.bounds[row, [task.cells["history_start"][index], index + 1]]
            distinct.setdefault(self.state.notes[row, start:stop].tobytes(), row)
        self.beam = list(distinct.values())[: settings.beam_width]
        if task.is_free[index]:
            self._count_shared_notes(index)

    def _count_shared_notes(self, index: int) -> None:
        """Add the best version of the cell `index` to the decaying counts of the guide's notes."""
        own, guide = (
            set(table.get_notes(index)[["onset", "midi"]].tolist())
            for table in (self._get_table(self.beam[0]), self.task.guide)
        )
        self.shared_count = _SHARE_DECAY * self.shared_count + len(own & guide)
        self.note_count = _SHARE_DECAY * self.note_count + len(own)

    def _get_penalties(self, index: int) -> Array:
        """Return the penalties of the cell `index`, raised while many notes are the guide's."""
        penalties = self.task.penalties.get(index, _NO_PENALTIES)
        excess = self.shared_count / (self.note_count + 4) - _MAX_SHARE
        if excess <= 0:
            return penalties
        notes, downbeat = self.task.guide.get_notes(index), self.task.cells["downbeat"][index]
        return np.append(penalties, create_penalties(notes, downbeat, _SHARE_GAIN * excess))

    def _copy_row(self, source: int, target: int, index: int) -> None:
        """Copy the row `source` to `target`, from where they diverge up to the cell `index`."""
        state, writers, first = self.state, self.choices["row"], index
        while first > 0 and writers[source, first - 1] != writers[target, first - 1]:
            first -= 1
        for array in (state.cells, self.choices):
            array[target, first:index] = array[source, first:index]
        state.bounds[target, first : index + 1] = state.bounds[source, first : index + 1]
        span = slice(state.bounds[source, first], state.bounds[source, index])
        state.notes[target, span] = state.notes[source, span]
        for array in (state.cursors, state.caches, state.steps, self.costs, self.drifts):
            array[target] = array[source]

    def _decode_candidates(self, index: int, rows: Ints, candidates: list[Candidate]) -> Array:
        task, state, cell = self.task, self.state, self.task.cells[index]
        for row, candidate in zip(rows.tolist(), candidates, strict=True):
            state.cells[row, index] = candidate.controls[0]
            self.choices[row, index] = candidate.origin, candidate.exemplar, row + 1
            if candidate.exemplar_notes is not None:
                self._store_exemplar(row, index, candidate.exemplar_notes)
        scripts, lengths = (
            np.zeros(len(rows), SCRIPT),
            [len(candidate.script) for candidate in candidates],
        )
        scripts["stop"], scripts["until"] = (
            np.cumsum(lengths),
            [candidate.until for candidate in candidates],
        )
        scripts["first"] = scripts["stop"] - lengths
        profile = task.profiles[
            min(cell["bar"] // SECTION_BARS, len(task.profiles) - 1), cell["part"]
        ]
        request = CellRequest(
            index,
            rows,
            scripts,
            np.concatenate([candidate.script for candidate in candidates]),
            task.rules[index : index + 1],
            task.pitch_masks,
            self._get_penalties(index),
            (profile[:, None] * self.weights.profile).sum(axis=0),
            task.biases,
            self.settings.temperature,
            self.settings.min_probability,
        )
        return decode_cell(self.weights, task.beats, state, request, self.rng)

    def _store_exemplar(self, row: int, index: int, notes: Array) -> None:
        """Store `notes` at the end of the buffer of `row`, as the cell `index`'s reference."""
        state, stop = self.state, self.state.notes.shape[1]
        state.notes[row, stop - len(notes) :] = notes
        state.bounds[row, self.exemplar_index :] = stop - len(notes), stop
        cell, exemplar = state.cells[row, index], state.cells[row, self.exemplar_index]
        cell["reference"], exemplar["downbeat"], exemplar["first_beat"] = (
            self.exemplar_index,
            0,
            cell["first_beat"],
        )
