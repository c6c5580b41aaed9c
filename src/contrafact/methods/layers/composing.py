"""Compose a whole piece, on a template or in a described form."""

from dataclasses import replace
from functools import partial
from math import lcm

import numpy as np

from contrafact.analysis.harmony import analyse_harmony
from contrafact.analysis.keys import home_key
from contrafact.analysis.phrases import find_phrases
from contrafact.methods.brief import Brief
from contrafact.methods.composition import Composition
from contrafact.methods.frames import frame_of
from contrafact.methods.guard import Guard
from contrafact.methods.layers import assembly, provenance
from contrafact.methods.layers.controls import create_task
from contrafact.methods.layers.endings import close_piece, ends_on_tonic, lead_back
from contrafact.methods.layers.exemplars import ExemplarFinder
from contrafact.methods.layers.forms import build_form_guide
from contrafact.methods.layers.gaps import guide_gaps
from contrafact.methods.layers.harmonic_plan import plan_harmony
from contrafact.methods.layers.modes import apply_mode, find_mode, is_church_mode
from contrafact.methods.layers.passage import analyse_passage, find_bars
from contrafact.methods.layers.phrases import PhraseSampler
from contrafact.methods.layers.records import TICKS, Passage
from contrafact.methods.layers.repair import GuardedSearch
from contrafact.methods.layers.search import SearchResult
from contrafact.methods.layers.settings import DEFAULT_SETTINGS, SearchSettings
from contrafact.methods.layers.style_index import StyleIndex, get_style_index
from contrafact.methods.layers.task import Task
from contrafact.methods.outline import parse_form
from contrafact.methods.registry import Composer
from contrafact.methods.style import Style
from contrafact.score import Key, Marking, Score
from contrafact.score.building import tidied
from contrafact.score.lines import in_voices, melody
from contrafact.support.errors import RequestError


def prepare_compose(
    style: Style, brief: Brief, settings: SearchSettings = DEFAULT_SETTINGS
) -> Composer:
    """Analyse the template of `brief` once, and return the function that composes on it."""
    if brief.form is not None and brief.keep:
        raise RequestError("--keep takes from a template's bars, so it cannot go with --form.")
    return _PieceSampler(style, brief, settings.apply_adventure(brief.adventure))


class _PieceSampler:
    """What all the pieces of one request share. `guide_key` is the template's, on the new tonic."""

    def __init__(self, style: Style, brief: Brief, settings: SearchSettings) -> None:
        self.brief, self.settings, template = brief, settings, brief.template
        self.sections = None if brief.form is None else parse_form(brief.form)
        self.index, self.allowed = get_style_index(style), style.others(template)
        metre = template.metre if brief.form is None else brief.metre or template.metre
        self.finder = ExemplarFinder(self.index, self.allowed, metre)
        self.guard = Guard(style, template) if brief.guard else None
        home = find_mode(template, home_key(template))
        self.key = brief.key or home
        self.guide_key = Key(self.key.tonic, home.mode)
        template = _fit_staves(self.index, template.moved_by_fifths(self.key.tonic - home.tonic))
        self.template = template.at_resolution(lcm(template.resolution, TICKS)).renumbered()
        self.passage = None if self.sections else analyse_passage(self.template)

    def __call__(self, rng: np.random.Generator) -> Composition:
        sampler = PhraseSampler(self.index, self.allowed, self.finder.metre, rng)
        guide, guide_key = self.template, self.guide_key
        if self.sections:
            guide_key = Key(self.key.tonic, "minor" if self.key.minor else "major")
            guide = build_form_guide(sampler, self.sections, guide_key, guide)
        task = self._create_task(guide, self.passage or analyse_passage(guide), guide_key, sampler)
        plan_harmony(task, self.finder.progressions, self.key, self.settings, rng)
        search = GuardedSearch(
            task, self.finder, self.settings, partial(self._build_score, task, guide), rng
        )
        score = search.finish(self.guard)
        harmony, staves = analyse_harmony(score), range(len(score.parts))
        if len(score.parts) > 1:
            slurs = assembly.create_slurs(score, find_phrases(score, harmony), score.notes)
            score = replace(score, markings=(*score.markings, *slurs))
        return Composition(
            tidied(score),
            provenance.list_sources(
                task, search.result, self.finder, provenance.name_layers(score, staves)
            ),
            provenance.describe_form(task, search.result.table, staves),
            provenance.list_plan_steps(task, harmony, self.key),
        )

    def _create_task(
        self, guide: Score, passage: Passage, guide_key: Key, sampler: PhraseSampler
    ) -> Task:
        brief, key = self.brief, self.key
        is_minor = None if key.minor == guide_key.minor else key.minor
        has_notes = np.isin(np.arange(len(guide.parts)), guide.notes.part)
        task = create_task(
            self.index, self.allowed, passage, self.settings, brief.keep, is_minor=is_minor
        )
        if not has_notes.all():
            is_gap = ~has_notes[task.cells["part"]] & (task.cells["begin"] == 0)
            guide_gaps(task, is_gap, sampler, key)
        apply_mode(task, guide_key, key)
        is_at_home = ends_on_tonic(passage, guide_key)
        if brief.loop:
            lead_back(task, key)
        elif is_at_home or brief.closes or not guide.partial:
            last_bar = int(find_bars(passage.bars, passage.notes["onset"][-1:])[0])
            close_piece(task, key, last_bar, keeps_rhythm=is_at_home or "rhythm" in brief.keep)
        return task

    def _build_score(self, task: Task, guide: Score, result: SearchResult) -> Score:
        notes = assembly.extract_new_notes(
            task, result, guide, keeps_rhythm="rhythm" in self.brief.keep
        )
        score = frame_of(guide, assembly.release_keys(notes, assembly.number_instruments(guide)))
        signature, markings = score.bars.signature, score.markings
        if is_church_mode(self.key):
            signature = np.full_like(signature, self.key.signature)
        elif self.key.minor != self.guide_key.minor or self.brief.key:
            signature = np.clip(signature + self.key.signature - signature[0], -7, 7)
        if self.brief.loop:
            markings = (
                *(mark for mark in markings if mark.onset < score.end),
                Marking("repeat-end", score.end),
            )
        is_closed = bool((task.cells["bars_to_end"] == 0).any())
        return replace(
            score,
            bars=score.bars.replace(signature=signature),
            markings=markings,
            key=self.brief.key or score.key,
            tempo=score.tempo or self.index.get_usual_tempo(score.metre),
            partial=score.partial and not is_closed,
        )


def _fit_staves(index: StyleIndex, template: Score) -> Score:
    """Return `template` on the style's staves, unless it has the style's kind of texture."""
    parts = index.usual_parts
    if (len(template.parts) > 1) == index.is_accompanied and in_voices(
        template
    ) == index.style.in_voices:
        return template
    notes = template.notes if index.is_accompanied else melody(template)
    scaled = np.rint(notes.part * (len(parts) - 1) / max(len(template.parts) - 1, 1))
    return replace(template, notes=notes.replace(part=scaled, voice=0), parts=parts)
