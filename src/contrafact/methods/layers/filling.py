"""Complete a sketch: the search of a whole piece, with the given cells fixed.

Each line of the sketch, a staff or one voice of a staff, is a part of the cell table.
"""

from dataclasses import replace
from functools import partial
from math import lcm

import numpy as np

from contrafact.analysis.harmony import analyse_harmony
from contrafact.analysis.keys import home_key
from contrafact.analysis.phrases import find_phrases
from contrafact.methods.brief import Brief, Sketch
from contrafact.methods.composition import Composition
from contrafact.methods.guard import Guard
from contrafact.methods.layers import assembly, provenance
from contrafact.methods.layers import records as r
from contrafact.methods.layers.controls import create_task
from contrafact.methods.layers.endings import close_piece, ends_on_tonic
from contrafact.methods.layers.exemplars import ExemplarFinder
from contrafact.methods.layers.gaps import guide_gaps, recall_opening
from contrafact.methods.layers.given_notes import avoid_given_keys, limit_rules, mark_given
from contrafact.methods.layers.harmonic_plan import plan_harmony
from contrafact.methods.layers.modes import apply_mode, find_mode
from contrafact.methods.layers.passage import (
    analyse_passage,
    convert_notes,
    convert_to_grid,
    find_bars,
)
from contrafact.methods.layers.phrases import PhraseSampler
from contrafact.methods.layers.repair import GuardedSearch
from contrafact.methods.layers.search import SearchResult
from contrafact.methods.layers.settings import DEFAULT_SETTINGS
from contrafact.methods.layers.style_index import get_style_index
from contrafact.methods.layers.symbols import apply_symbols
from contrafact.methods.layers.task import Task
from contrafact.methods.registry import Composer
from contrafact.methods.sketching.choosing import line_index, runs_of, sounding, without
from contrafact.methods.style import Style
from contrafact.score import Notes, Score
from contrafact.score.building import tidied
from contrafact.score.model import common_resolution
from contrafact.support.arrays import last_reached, run_starts
from contrafact.support.errors import RequestError


def prepare_fill(style: Style, sketch: Sketch, brief: Brief) -> Composer:
    """Analyse `sketch` once, and return the function that completes it."""
    if not len((sketch.original or sketch.score).notes):
        raise RequestError(f"{sketch.score.label} has no notes to go by. Use `compose`.")
    return _CompletionSampler(style, sketch, brief)


class _CompletionSampler:
    """What all the completions of one sketch share.

    `given` has the notes that stay, and `known` those that are redone as well. `is_free` and
    `is_gap` are by bar and line of `passage`; a gap is a free cell with no notes to follow.
    """

    def __init__(self, style: Style, sketch: Sketch, brief: Brief) -> None:
        self.sketch, self.brief = sketch, brief
        self.settings = DEFAULT_SETTINGS.apply_adventure(brief.adventure)
        original = sketch.original or sketch.score
        resolution = lcm(common_resolution(sketch.score, original), r.TICKS)
        self.given = sketch.score.at_resolution(resolution)
        self.known = known = self.given.with_notes(original.at_resolution(resolution).notes)
        self.index, self.allowed = get_style_index(style), style.others(known)
        self.finder = ExemplarFinder(self.index, self.allowed, known.metre)
        self.staves = [part for part, _ in sketch.lines]

        # The halves of a split bar are one cell, unless only one of them is free.
        is_first = run_starts(known.bars.start - known.bars.offset)
        is_first[1:] |= (sketch.free[1:] != sketch.free[:-1]).any(axis=1)
        bars = known.bars[is_first].replace(
            length=np.add.reduceat(known.bars.length, np.flatnonzero(is_first))
        )
        is_heard = np.logical_or.reduceat(sounding(known, sketch.lines), np.flatnonzero(is_first))
        analysed = replace(known, partial=known.partial or not is_heard[-1].any())
        self.key = find_mode(analysed, home_key(analysed))
        passage = analyse_passage(analysed, bars)
        passage.notes["part"] = line_index(known.notes, sketch.lines)
        self.passage = passage._replace(is_keyboard=passage.is_keyboard[self.staves])
        starts = passage.bars["downbeat"] + passage.bars["begin"]
        rows = last_reached(convert_to_grid(bars.start, resolution), starts)
        self.is_free, is_heard = sketch.free[is_first][rows], is_heard[rows]
        self.paces = None if sketch.pace is None else sketch.pace[is_first][rows]
        # A silence is meant in a pickup, and where the redone bars had one.
        is_pickup = (passage.bars["begin"] > 0) & is_heard.any(axis=1)
        is_rest = np.outer(is_heard.any(axis=1), is_heard.any(axis=0)) & (
            sketch.original is not None
        )
        self.is_gap = self.is_free & ~is_heard & ~is_rest & ~is_pickup[:, None]
        if (
            not self.index.is_accompanied
            and (self.is_gap.any(axis=0) | is_heard.any(axis=0))[
                self.is_free.any(axis=0) & (np.array(self.staves) > 0)
            ].any()
        ):
            raise RequestError(
                f"The style {style.name} is single lines, so it can write only the top staff. "
                "Add --redo-parts 1, or use a style with accompaniments."
            )
        self.guard = None
        if brief.guard:
            # New bars may not copy those that they replace, but may recall an opening.
            replaced = None if sketch.develop or sketch.original is None else known
            self.guard = Guard(style, replaced, self.allowed if sketch.develop else None)

    def __call__(self, rng: np.random.Generator) -> Composition:
        task = self._create_task(rng)
        search = GuardedSearch(
            task, self.finder, self.settings, partial(self._build_score, task), rng
        )
        score = search.finish(self.guard, partial(mark_given, self.given))
        harmony = analyse_harmony(score)
        has_melody = (self.known.notes.part == 0).any()
        is_slurred = any(
            slur.part == 0 for slur in (self.sketch.original or self.given).marked("slur")
        )
        if self.sketch.free[:, 0].any() and (is_slurred or not has_melody):
            new_notes = without(score.notes, self.given.notes)
            slurs = assembly.create_slurs(score, find_phrases(score, harmony), new_notes)
            score = replace(score, markings=(*score.markings, *slurs))
        layers = provenance.name_layers(score, self.staves)
        return Composition(
            tidied(score),
            provenance.list_sources(task, search.result, self.finder, layers),
            provenance.describe_form(task, search.result.table, self.staves),
            provenance.list_plan_steps(task, harmony, self.key),
        )

    def _create_task(self, rng: np.random.Generator) -> Task:
        sketch, keep = self.sketch, self.brief.keep
        given_notes = convert_notes(self.given.notes, self.given.resolution)
        given_notes["part"] = line_index(self.given.notes, sketch.lines)
        task = create_task(
            self.index, self.allowed, self.passage, self.settings, keep, given_notes, self.is_free
        )
        limit_rules(task, given_notes)
        is_gap = self.is_gap[task.cells["bar"], task.cells["part"]]
        if is_gap.any():
            sampler = PhraseSampler(self.index, self.allowed, self.known.metre, rng)
            guide_gaps(task, is_gap, sampler, self.key, self.paces)
            if sketch.develop:
                recall_opening(task, is_gap, rng)
        apply_mode(task, self.key, self.key)
        last_bar = int(find_bars(self.passage.bars, self.passage.notes["onset"][-1:])[0])
        if sketch.closes and self.is_gap[-1].any():
            close_piece(task, self.key, len(task.bars) - 1, keeps_rhythm=False)
        elif (
            sketch.closes and self.is_free[last_bar].any() and ends_on_tonic(self.passage, self.key)
        ):
            close_piece(task, self.key, last_bar, keeps_rhythm=True)
        apply_symbols(task, self.given)
        plan_harmony(task, self.finder.progressions, self.key, self.settings, rng)
        return task

    def _build_score(self, task: Task, result: SearchResult) -> Score:
        notes = assembly.extract_new_notes(
            task, result, self.known, keeps_rhythm="rhythm" in self.brief.keep
        )
        bars, placed = self.given.bars, []
        for line, (part, voice) in enumerate(self.sketch.lines):
            own = notes[notes.part == line].replace(part=part, voice=voice or 0)
            placed += [
                own.clipped(bars.start[begin], bars.end[stop - 1])
                for begin, stop in runs_of(self.sketch.free[:, line])
            ]
        instruments = assembly.number_instruments(self.given)
        notes = assembly.release_keys(Notes.join(placed), instruments)
        return self.given.with_notes(
            Notes.join([self.given.notes, avoid_given_keys(notes, self.given.notes, instruments)])
        )
