"""The candidates for a cell: repeats, developments, bars of the style, and the model's samples."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.constraints import SCRIPT_NOTE, convert_to_script
from contrafact.methods.layers.costs import get_last_lead
from contrafact.methods.layers.development import invert_contour, repeat_fragment
from contrafact.methods.layers.exemplars import ExemplarFinder
from contrafact.methods.layers.records import UNSET, CellTable, Record
from contrafact.methods.layers.settings import SearchSettings
from contrafact.methods.layers.task import Task
from contrafact.methods.layers.transfer import (
    TRANSFER_COUNT,
    Material,
    score_transfers,
    transfer_notes,
)
from contrafact.support.arrays import Array

_NO_SCRIPT = np.zeros(0, SCRIPT_NOTE)
#: The similarity level from which a cell follows the pitches of its reference or its exemplar.
_CLOSE = r.IDENTICAL - 1
_TRANSFER_NOISE = 0.5
_MAX_HELD_BARS = 16


class Origin(IntEnum):
    """How a cell was written. The model writes every pitch that a script leaves open."""

    GIVEN = 0
    SAMPLE = 1
    REPEAT = 2
    SEQUENCE = 3
    NEW_ENDING = 4
    NEW_PITCHES = 5
    INVERSION = 6
    FRAGMENT = 7
    STYLE_VARIANT = 8
    STYLE_BAR = 9


class Candidate(NamedTuple):
    """One way to write a cell: its controls, as an array of one `CELL`, and its script.

    `exemplar` is a cell of the style or -1, and `exemplar_notes` are what the model follows.
    """

    controls: Array
    origin: Origin = Origin.SAMPLE
    script: Array = _NO_SCRIPT
    until: int = r.MAX_POSITION
    exemplar: int = -1
    exemplar_notes: Array | None = None


class CandidateProposer:
    """Proposes candidates for the cell `index` of `task`, after the cells of `history`."""

    def __init__(
        self,
        task: Task,
        index: int,
        history: CellTable,
        settings: SearchSettings,
        rng: np.random.Generator,
    ) -> None:
        self.task, self.index, self.history = task, index, history
        self.settings, self.rng = settings, rng
        self.controls = task.cells[index : index + 1].copy()
        self.cell: Record = self.controls[0]

    def propose(
        self, count: int, finder: ExemplarFinder, previous_exemplar: int
    ) -> list[Candidate]:
        """Return up to `count` candidates. `previous_exemplar` is that of the bar before, or -1."""
        task, index, cell, controls = self.task, self.index, self.cell, self.controls
        if not task.is_free[index]:
            script = convert_to_script(task.given.get_notes(index), cell["downbeat"])
            return [Candidate(controls, Origin.GIVEN, script)]
        source, levels = _NO_SCRIPT, cell["similarity"]
        if (reference := cell["reference"]) >= 0:
            notes = self._order_chords(self.history.get_notes(reference))
            source = self._fit_script(convert_to_script(notes, task.cells["downbeat"][reference]))
        if len(source) and levels[r.LITERAL] == r.IDENTICAL:
            return [Candidate(controls, Origin.REPEAT, source)]
        if index in task.scripts:
            return [Candidate(controls, script=task.scripts[index])] * count
        if cell["counts"][r.NOTES] == 0:
            script = self._restrike_held_note()
            return [Candidate(controls, script=script)] * (count if len(script) else 1)
        keeps_rhythm = len(source) > 0 and levels[r.RHYTHM] == r.IDENTICAL
        candidates = self._develop_reference(count) if len(source) else []
        if not len(source) or levels[r.DIATONIC] <= r.VARIED:
            share = self.settings.exemplar_share ** (1 + keeps_rhythm)
            exemplar_count = self.rng.binomial(count - len(candidates), share)
            rhythm = source["position"] if keeps_rhythm else None
            candidates += self._follow_exemplars(exemplar_count, finder, previous_exemplar, rhythm)
        sample = Candidate(controls, until=0)
        if keeps_rhythm and cell["counts"][r.NOTES] in (UNSET, len(source)):
            source["midi"] = source["step"] = UNSET
            sample = Candidate(controls, Origin.NEW_PITCHES, source)
        return candidates + [sample] * (count - len(candidates))

    def _restrike_held_note(self) -> Array:
        """Return a script of one note if only the guide holds a note into the cell."""
        cell, ends = self.cell, []
        first = max(self.index - _MAX_HELD_BARS * self.task.part_count, 0)
        for table in (self.history, self.task.guide):
            notes = table.notes[table.bounds[first] : table.bounds[self.index]]
            notes = notes[notes["part"] == cell["part"]]
            ends.append((notes["onset"] + notes["duration"] - cell["downbeat"]).max(initial=0))
        start, stop = max(ends[0], cell["begin"]), min(ends[1], cell["end"])
        if stop - start < cell["beat_length"]:
            return _NO_SCRIPT
        cell["counts"] = UNSET
        return self._fit_script(np.array([(start, stop - start, UNSET, UNSET, UNSET)], SCRIPT_NOTE))

    def _order_chords(self, notes: Array) -> Array:
        """Return `notes` with each chord in the order in which the cell is written."""
        heights = notes["midi"] * (2 * self.cell["is_ascending"] - 1)
        ordered: Array = notes[np.lexsort((heights, notes["onset"]))]
        return ordered

    def _fit_script(self, script: Array) -> Array:
        """Return the notes of `script` that the rule of the cell has room for."""
        rule = self.task.rules[self.index]
        positions = script["position"]
        kept: Array = script[(positions >= rule["start"]) & (positions < rule["stop"])]
        kept["duration"] = np.minimum(kept["duration"], rule["release"] - kept["position"])
        return kept

    def _adapt_counts(self) -> None:
        """Make the cell differ from its new reference as the guide's does from its own."""
        counts, levels, reference = (
            self.cell["counts"],
            self.cell["similarity"],
            self.cell["reference"],
        )
        old = self.task.cells["counts"][reference]
        is_adapted = (old != UNSET) & (counts != UNSET) & (levels[r.RHYTHM] > r.VARIED)
        is_adapted[r.STEPS if levels[r.DIATONIC] < r.VARIED else r.CHROMATICS :] = False
        change = self.history.cells["counts"][reference] - old
        counts[is_adapted] = np.maximum(counts + change, 0)[is_adapted]

    def _rank_transfers(
        self, materials: list[Material], costs: Array | float = 0.0
    ) -> list[tuple[int, int]]:
        """Return pairs of an index into `materials` and a shift in steps, best first."""
        previous, entry = self.cell["previous"], self.task.guide.cells["entry"][self.index]
        last_pitch = get_last_lead(self.history, previous) if previous >= 0 else -1
        scored = [
            score_transfers(m, self.cell, self.task.beats, last_pitch, entry) for m in materials
        ]
        shifts, own_costs = (np.array(arrays) for arrays in zip(*scored, strict=True))
        totals = own_costs + np.reshape(costs, (-1, 1))
        order = np.argsort(totals - _TRANSFER_NOISE * self.rng.gumbel(size=totals.shape), axis=None)
        return list(
            zip((order // TRANSFER_COUNT).tolist(), shifts.ravel()[order].tolist(), strict=True)
        )

    def _transfer(self, material: Material, steps: int) -> Array:
        return self._fit_script(transfer_notes(material, self.cell, self.task.beats, steps)[0])

    def _develop_reference(self, count: int) -> list[Candidate]:
        """Return sequences and changed endings of a close reference, or one freer development."""
        self._adapt_counts()
        cell, levels, beats = self.cell, self.cell["similarity"], self.task.beats
        notes = self._order_chords(self.history.get_notes(cell["reference"]))
        source = self.task.cells[cell["reference"]]
        material, origin = Material(notes, source, beats, 1.0), Origin.SEQUENCE
        count = self.rng.binomial(count, self.settings.development_share)
        if levels[r.DIATONIC] < _CLOSE:
            is_line = cell["part"] == 0 and (np.diff(notes["onset"]) > 0).all() and len(notes) > 2
            if not is_line or levels[r.LITERAL] >= r.VARIED:
                return []
            beat, count = beats[source["first_beat"]], min(count, 1)
            if levels[r.RHYTHM] == r.IDENTICAL:
                notes, origin = invert_contour(notes, beat), Origin.INVERSION
            else:
                notes = repeat_fragment(notes, source, beat, int(self.rng.integers(-1, 2)))
                origin = Origin.FRAGMENT
            material = material._replace(notes=notes)
        candidates = []
        for _, steps in self._rank_transfers([material])[:count] if len(notes) else ():
            script = self._transfer(material, steps * (levels[r.LITERAL] < r.VARIED))
            if origin == Origin.SEQUENCE and levels[r.RHYTHM] < r.IDENTICAL:
                beat_count = self.rng.integers(1, max(cell["end"] // cell["beat_length"], 2))
                until = int(beat_count * cell["beat_length"])
                candidates.append(Candidate(self.controls, Origin.NEW_ENDING, script, until))
            else:
                candidates.append(Candidate(self.controls, origin, script))
        return candidates

    def _follow_exemplars(
        self, count: int, finder: ExemplarFinder, previous: int, rhythm: Array | None
    ) -> list[Candidate]:
        """Return up to `count` candidates from the style's bars, with any given `rhythm`."""
        style, cell = finder.index, self.cell
        guide_onsets = self.task.guide.get_notes(self.index)["onset"]
        starts_late = bool(len(guide_onsets) and guide_onsets[0] > cell["downbeat"] + cell["begin"])
        exemplars, scales, distances = finder.sample(
            self.controls, self.task.beats, previous, rhythm, starts_late, self.rng
        )
        if not count or not len(exemplars):
            return []
        materials = [
            Material(
                self._order_chords(style.table.get_notes(exemplar)),
                style.table.cells[exemplar],
                style.table.beats[style.beat_offsets[exemplar] :],
                scale,
            )
            for exemplar, scale in zip(exemplars.tolist(), scales.tolist(), strict=True)
        ]
        best_shifts: dict[int, int] = {}
        for slot, steps in self._rank_transfers(materials, distances):
            best_shifts.setdefault(slot, steps)
        candidates = []
        for slot, steps in list(best_shifts.items())[:count]:
            exemplar, material, controls = (
                int(exemplars[slot]),
                materials[slot],
                self.controls.copy(),
            )
            own, is_set = controls[0], cell["counts"] != UNSET
            is_set[r.CHROMATICS :] = False
            own["counts"][is_set] = material.cell["counts"][is_set]
            own["silence"] = own["compass"] = UNSET
            if self.rng.random() < self.settings.quotation_share:
                script = self._transfer(material, steps)
                candidates.append(Candidate(controls, Origin.STYLE_BAR, script, exemplar=exemplar))
                continue
            fifths = (
                self.task.beats["tonic"][cell["first_beat"]] - style.first_beats["tonic"][exemplar]
            )
            notes = self._order_chords(style.extract_notes(exemplar, material.scale, int(fifths)))
            own["lag"] = own["semitone_shift"] = own["step_shift"] = own["lag_similarity"] = UNSET
            own["similarity"] = r.IDENTICAL, _CLOSE, UNSET, UNSET
            script = self._fit_script(convert_to_script(notes, 0, has_pitches=False))
            candidates.append(
                Candidate(controls, Origin.STYLE_VARIANT, script, r.MAX_POSITION, exemplar, notes)
            )
        return candidates
