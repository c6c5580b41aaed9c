"""From a finished canvas to a composition that can explain itself."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from contrafact.analysis.overlap import NOWHERE
from contrafact.methods.composition import Composition, PlanStep, Source
from contrafact.methods.places import name_bars
from contrafact.methods.style import Style
from contrafact.methods.voices.canvas import Canvas
from contrafact.methods.voices.kernels.records import ATTACK, CLAUSULA, REST
from contrafact.methods.voices.kernels.rules import RULES
from contrafact.methods.voices.model import Model
from contrafact.methods.voices.plan import Plan
from contrafact.methods.voices.subjects import Statement
from contrafact.methods.yardstick import library_of
from contrafact.patterns.form import Form, Span
from contrafact.score import Marking, Notes, Score
from contrafact.score.building import tidied
from contrafact.score.pitch import class_name, pitch_name, spell
from contrafact.support.arrays import Array, Bools, Ints


def _places(midi: Array, cells: Array, canvas: Canvas, model: Model) -> Ints:
    """The spelling of pitches in some cells, on the line of fifths."""
    home = canvas.times["home"][cells].astype(np.int64)
    places: Ints = model.spelling(canvas)[(midi - 7 * home) % 12] + home
    return places


def _new_notes(plan: Plan, canvas: Canvas, model: Model) -> Notes:
    cells = len(plan.clock.bar)
    pitch = canvas.pitch[:cells].astype(np.int64) * ~plan.given
    changes = (canvas.attack[:cells] == ATTACK) | (np.diff(pitch, axis=0, prepend=-1) != 0)
    voice, start = np.nonzero(changes.T)
    stop = np.where(np.diff(voice, append=-1) == 0, np.roll(start, -1), cells)
    sung = pitch[start, voice] > REST
    voice, start, stop = voice[sung], start[sung], stop[sung]
    midi, edges = pitch[start, voice], plan.clock.edges
    step = spell(midi, _places(midi, start, canvas, model))
    part, within = np.array(plan.staves)[voice].T
    return Notes.of(edges[start], edges[stop] - edges[start], midi, step, part, within)


def _fermatas(plan: Plan, notes: Notes) -> list[Marking]:
    """A fermata on each new note that ends a phrase under one."""
    resumes = plan.canvas.times["resumes"][: len(plan.clock.bar)]
    ends = plan.clock.edges[np.flatnonzero(resumes)]
    if plan.last_fermata:
        ends = np.append(ends, notes.end.max(initial=0))
    paused, bars = notes[np.isin(notes.end, ends)], plan.clock.score.bars
    written = np.maximum(paused.onset, bars.start[bars.index_at(paused.end - 1)])
    return [
        Marking("fermata", onset, part, voice)
        for onset, part, voice in np.stack([written, paused.part, paused.voice], axis=1).tolist()
    ]


def score_of(plan: Plan, canvas: Canvas, model: Model) -> Score:
    """The plan's frame and given notes, with the new notes."""
    frame, notes = plan.clock.score, _new_notes(plan, canvas, model)
    markings = tuple(dict.fromkeys([*frame.markings, *_fermatas(plan, notes)]))
    return tidied(replace(frame, notes=Notes.join([frame.notes, notes]), markings=markings))


def given_notes(plan: Plan, score: Score) -> Bools:
    """Mark the notes of a result that were not composed."""
    notes, clock = score.notes, plan.clock
    ticks = notes.onset * clock.score.resolution // score.resolution
    cell = np.searchsorted(clock.edges, ticks, side="right") - 1
    marks = np.ones(len(notes), dtype=bool)
    for voice, (part, within) in enumerate(plan.staves):
        own = (notes.part == part) & (notes.voice == within)
        marks[own] = plan.given[cell[own], voice]
    return marks


@dataclass(frozen=True)
class Account:
    """Says what a finished canvas holds, which is not always what its plan asked for."""

    plan: Plan
    canvas: Canvas
    model: Model

    def composition(self, subjects: list[list[Statement]]) -> Composition:
        """The score, with its plan and its form."""
        frame, subjects = self.plan.clock.score, [entries for entries in subjects if entries]
        steps = [PlanStep(self._time(0), "key", str(frame.key))] if frame.key else []
        steps += [*self._cadences(), *self._entries(subjects)]
        repeats = [self._spans(entries) for entries in subjects if len(entries) > 1]
        return Composition(
            score_of(self.plan, self.canvas, self.model),
            form=Form((*repeats, *self._echoes())),
            plan=tuple(sorted(steps, key=lambda step: step.onset)),
            notices=tuple(self._faults()),
        )

    def _time(self, cell: int) -> Fraction:
        score, edges, _ = self.plan.clock
        return score.crotchets(edges[min(cell, len(edges) - 1)])

    def _name(self, voice: int) -> str:
        return part_name(self.plan.clock.score, self.plan.staves[voice][0])

    def _place(self, pitch: int, cell: int) -> int:
        return int(_places(np.array(pitch), np.array(cell), self.canvas, self.model))

    def _cadences(self) -> Iterator[PlanStep]:
        for kind, cell, voice, goal, *_ in self.plan.cadences:
            sung = self.canvas.pitch[cell]
            pitch = int(sung[voice] if kind == CLAUSULA else sung[sung > REST].min(initial=127))
            name = class_name(self._place(pitch, cell))
            if kind != CLAUSULA:
                yield PlanStep(self._time(cell), "cadence", f"on {name}")
            elif (pitch - goal) % 12 == 0 and 0 < pitch - self.canvas.pitch[cell - 1, voice] <= 2:
                text = f"to {name}, suspended in {self._name(voice)}"
                yield PlanStep(self._time(cell), "cadence", text)

    def _step(self, entry: Statement) -> int:
        return spell(entry.pitch, self._place(entry.pitch, entry.start))

    def _entries(self, subjects: list[list[Statement]]) -> Iterator[PlanStep]:
        for number, entries in enumerate(subjects, 1):
            for entry in entries:
                pitch = pitch_name(entry.pitch, self._step(entry))
                text = f"subject {number} in {self._name(entry.voice)} on {pitch}"
                text += " (tonal answer)" if entry.tonal else ""
                yield PlanStep(self._time(entry.start), "entry", text)
        stated = {(entry.voice, entry.start) for entries in subjects for entry in entries}
        for asked in (asked for point in self.plan.points for asked in point.entries):
            if not asked.inner and (asked.voice, asked.cell) not in stated:
                text = f"free in {self._name(asked.voice)} (no subject fitted)"
                yield PlanStep(self._time(asked.cell), "entry", text)

    def _spans(self, entries: list[Statement]) -> tuple[Span, ...]:
        first = entries[0]
        return tuple(
            Span(
                self._time(entry.start),
                self._time(entry.stop),
                entry.pitch - first.pitch,
                self._step(entry) - self._step(first),
                exact=not entry.tonal and entry.stop - entry.start == first.stop - first.start,
                part=self.plan.staves[entry.voice][0],
            )
            for entry in sorted(entries, key=lambda entry: entry.start)
        )

    def _echoes(self) -> Iterator[tuple[Span, ...]]:
        for source, target, cells, voices in self.plan.echoes:
            if target < len(self.plan.clock.bar):
                first, again = (self.canvas.pitch[at:][:cells, voices] for at in (source, target))
                part = None if voices.start is None else self.plan.staves[voices.start][0]
                yield tuple(
                    Span(self._time(at), self._time(at + cells), exact=exact, part=part)
                    for at, exact in ((source, True), (target, bool((first == again).all())))
                )

    def _faults(self) -> Iterator[str]:
        """A notice of each rule that the search could not keep, outside the given notes."""
        score, edges, bars = self.plan.clock
        given = self.canvas.blank().part(slice(len(bars)))
        given.take(self.canvas.part(slice(len(bars))), self.plan.given)
        broken = self.model.faults(self.canvas)[: len(bars)] & ~self.model.faults(given)
        for bit, rule in enumerate(RULES):
            ticks = edges[np.flatnonzero(broken >> bit & 1)].tolist()
            if ticks:
                where = name_bars(score, [(tick, tick) for tick in ticks])
                yield f"The search left a fault in {where}: {rule}. Try another seed."


def part_name(score: Score, part: int) -> str:
    """What to call a staff."""
    return score.parts[part].name or f"part {part + 1}"


def nearest_passages(
    style: Style, source_mask: Bools, score: Score, given: Bools
) -> tuple[Source, ...]:
    """For each bar of each new voice, the passage of the style most like what it sings from there.

    Only the pieces marked in `source_mask` are searched. The notes were not taken from the
    passage: it shows how near the piece comes to its models.
    """
    library, bars, sources = library_of(style), score.whole_bars(), []
    for line in library.lines(score, source_mask, counted=~given):
        for window in line.windows:
            if window.piece != NOWHERE:
                end = int(bars.end[bars.index_at(np.array(max(window.start, 0)))])
                sources.append(
                    Source(
                        score.crotchets(window.start),
                        score.crotchets(end),
                        library.pieces[window.piece].label,
                        library.bar_of(window),
                        part_name(score, line.part),
                        taken=False,
                    )
                )
    return tuple(sources)
