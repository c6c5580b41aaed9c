"""Carrying out a plan of passages and copies, and finishing the piece."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import pairwise
from random import Random

import numpy as np

from contrafact.methods.brief import Brief
from contrafact.methods.composition import Composition, Source
from contrafact.methods.frames import frame_of
from contrafact.methods.places import name_bars
from contrafact.methods.racchman.canvas import Canvas
from contrafact.methods.racchman.finishing import readable
from contrafact.methods.racchman.metres import Fit, fit_metres
from contrafact.methods.racchman.parameters import Parameters, read_parameters
from contrafact.methods.racchman.passage import Passage
from contrafact.methods.racchman.plan import Copy, Fill, Place, make_plan, places_of
from contrafact.methods.registry import Composer
from contrafact.methods.style import Style
from contrafact.patterns.form import Form, Span
from contrafact.score import Notes, Score
from contrafact.score.building import tidied
from contrafact.support.errors import SearchError
from contrafact.support.progress import track

#: A strict search may fail only for a chord that an earlier passage left, so it starts again.
_STRICT_ATTEMPTS = 8
_PARTLY = "Patterns that overlap others recur only in part, in {bars}."


def prepare(style: Style, brief: Brief, *, inherit: bool) -> Composer:
    """Plan Racchmaninof on the brief's template, or Racchman if no patterns are to be inherited."""
    parameters = read_parameters(brief.parameters, "B*" if inherit else "A")
    fit = fit_metres(style, brief.template, by_key=parameters.states == "key", strict=brief.strict)
    places, scores = _inheritance(brief.template, fit.template) if inherit else ([], ())
    notes = fit.template.notes
    steps: list[Passage | Copy] = []
    for step in make_plan(int(notes.onset[0]), int(notes.end.max()), places, scores):
        steps += (
            [step] if isinstance(step, Copy) else _passages(step, fit, parameters, brief.strict)
        )
    return _Composer(fit, parameters, steps, places, _STRICT_ATTEMPTS if brief.strict else 1)


def _inheritance(
    template: Score, finer: Score
) -> tuple[list[list[Place]], tuple[tuple[int, ...], ...]]:
    """The places of the template's patterns in the ticks of `finer`, and their subset scores."""
    from contrafact.patterns.inheritance import inherited_patterns, subset_scores

    patterns, scale = inherited_patterns(template), finer.resolution // template.resolution
    places = [
        [place._replace(start=place.start * scale, end=place.end * scale) for place in pattern]
        for pattern in places_of(template, patterns)
    ]
    return places, subset_scores(patterns)


def _passages(fill: Fill, fit: Fit, parameters: Parameters, strict: bool) -> Iterator[Passage]:
    """Cut an interval where the beats are irregular, and evenly where it is too long."""
    template = fit.template
    for stretch in fit.stretches:
        start, end = max(fill.start, stretch.start), min(fill.end, stretch.end)
        if start >= end:
            continue
        model, beat = fit.models[stretch.metre], template.ticks(stretch.metre.beat_crotchets)
        first = start + (stretch.downbeat - start) % model.bar
        bars = -((first - end) // model.bar)
        count = -(-bars // parameters.passage_bars)
        cuts = [first + model.bar * (bars * index // count) for index in range(1, count)]
        for begin, stop in pairwise([start, *cuts, end]):
            if ((template.notes.onset < stop) & (template.notes.end > begin)).any():
                yield Passage(
                    template, model, parameters, begin, stop, stretch.downbeat, beat, strict
                )


@dataclass(frozen=True)
class _Composer:
    fit: Fit
    parameters: Parameters
    steps: list[Passage | Copy]
    places: list[list[Place]]
    attempts: int

    def __call__(self, rng: np.random.Generator) -> Composition:
        random = Random(int(rng.integers(1 << 62)))
        for _ in range(self.attempts - 1):
            try:
                return self._compose(random)
            except SearchError:
                continue
        return self._compose(random)

    @cached_property
    def _crotchets(self) -> Callable[[int], Fraction]:
        """Fractions are slow to make, and every seed needs much the same ones."""
        return cache(self.fit.template.crotchets)

    def _compose(self, random: Random) -> Composition:
        canvas, concessions = Canvas(), defaultdict(list)
        for step in track(self.steps, "Filling passages", len(self.steps)):
            if isinstance(step, Copy):
                for tile in canvas.within(step.start, step.end):
                    canvas.place(tile.part(step.start, step.end).shifted(*step[2:]))
            else:
                tile, remarks = step.compose(*canvas.neighbours(step.start, step.end), random)
                canvas.place(tile)
                for text, tick in remarks:
                    concessions[text].append((tick, tick))
        template = self.fit.template
        notes = Notes.join(tile.notes for tile in canvas.tiles)
        form, concessions[_PARTLY] = _inherited_form(template, notes, self.places)
        notices = [
            text.format(bars=name_bars(template, spans))
            for text, spans in concessions.items()
            if text and spans
        ]
        sources = tuple(
            Source(self._crotchets(start), self._crotchets(end), piece, bar)
            for tile in canvas.tiles
            for start, end, piece, bar in tile.credits
        )
        score = readable(frame_of(template, notes), respell=self.parameters.respell)
        return Composition(tidied(score), sources, form, notices=(*self.fit.notices, *notices))


def _inherited_form(
    template: Score, notes: Notes, places: list[list[Place]]
) -> tuple[Form, list[tuple[int, int]]]:
    """The occurrences that do recur in the notes, and the first and last tick of the others."""
    repeats, unmatched = [], []
    for pattern in places:
        alike = defaultdict(list)
        for place in pattern:
            held = notes.starting(place.start, place.end)
            moved = held.shifted(-place.start, -place.semitones, -place.steps)
            alike[moved.replace(duration=0)].append(place)
        for group in alike.values():
            first = group[0]
            if len(group) == 1:
                unmatched.append((first.start, first.end - 1))
                continue
            repeats.append(
                tuple(
                    Span(
                        template.crotchets(max(start, template.start)),
                        template.crotchets(min(end, template.end)),
                        semitones - first.semitones,
                        steps - first.steps,
                    )
                    for start, end, semitones, steps in group
                )
            )
    return Form(tuple(dict.fromkeys(repeats))), unmatched
