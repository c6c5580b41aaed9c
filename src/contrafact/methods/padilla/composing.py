"""Filling a template with slices (section V), or putting a new voice over its lowest (Fig. 9)."""

from fractions import Fraction
from math import lcm

import numpy as np

from contrafact.methods.brief import Brief
from contrafact.methods.composition import Composition
from contrafact.methods.padilla.descant import Descant
from contrafact.methods.padilla.duos import LOWER, REST, UPPER, Duo, outer_lines, slice_duo
from contrafact.methods.padilla.graph import (
    CONCESSIONS,
    Demand,
    Graph,
    backed_off_graph,
    strict_graph,
)
from contrafact.methods.padilla.model import Model, style_table
from contrafact.methods.padilla.parameters import Parameters
from contrafact.methods.padilla.rules import HELD, template_rules
from contrafact.methods.padilla.scoring import duo_frame, duo_notes, in_frame, slice_sources
from contrafact.methods.padilla.search import RankedChain, backtrack
from contrafact.methods.parameters import configured
from contrafact.methods.places import name_bars
from contrafact.methods.registry import Composer
from contrafact.methods.style import Style
from contrafact.patterns.form import Form, Span
from contrafact.patterns.sequential import cover, rank_patterns
from contrafact.score import Score
from contrafact.score.building import tidied
from contrafact.support.arrays import Bools, Ints, run_starts
from contrafact.support.errors import RequestError, SearchError

#: A free upper voice may divide a crotchet of the style into this many parts.
_FINEST_DIVISION = 4


def prepare(style: Style, brief: Brief) -> Composer:
    """Build the model without the template's work, and the template's constraints."""
    parameters = configured(Parameters(), brief.parameters)
    table, allowed = style_table(style), style.others(brief.template)
    if not allowed[table.piece].any():
        raise RequestError(
            f"No piece of {style.name} but the template's own work has two voices. Add some."
        )
    kind = _Filler if parameters.lower == "patterns" else _Descanter
    return kind(style, Model(table, allowed), allowed, brief, parameters)


def _stretch(style: Style, model: Model, allowed: Bools, template: Score, duo: Duo) -> Fraction:
    """How much longer the template's note values are than the style's.

    They are the same unless its metre is scarce, and a related one explains its rhythm better.
    """
    stretches = sorted({Fraction(1), *style.in_metre(template.metre, allowed).values()})
    shares = np.log(model.counts.sum(axis=1) + 1)
    crotchets = np.diff(duo.cuts) / template.resolution
    return max(stretches, key=lambda s: shares[model.lengths(crotchets / float(s))].sum())


class _Filler:
    """Draws duos with the rhythm of the template's outer voices, and their patterns."""

    def __init__(
        self, style: Style, model: Model, allowed: Bools, brief: Brief, parameters: Parameters
    ) -> None:
        self.style, self.model, self.parameters = style, model, parameters
        self.template = template = brief.template
        lines = outer_lines(template.notes)
        if not len(lines[LOWER]):
            raise RequestError(
                f"The template {template.label} has one voice, and the method padilla needs two. "
                "To put a new voice above it, add --set lower=pitch."
            )
        self.duo = duo = slice_duo(template, lines).trimmed()
        background = model.table.features[allowed].sum(axis=0)
        ranked = rank_patterns(template, background, parameters.gap) if parameters.patterns else []
        outer = np.zeros(len(template.notes), dtype=bool)
        outer[np.concatenate(lines)] = True
        self.patterns = [[at for at in p.occurrences if outer[at].all()] for p in cover(ranked)]
        occurrences = [at for pattern in self.patterns for at in pattern]
        rules = template_rules(template.notes, duo, occurrences)
        self.struck = rules != HELD
        unit = template.resolution * _stretch(style, model, allowed, template, duo)
        self.lengths = model.lengths(np.diff(duo.cuts) * unit.denominator / unit.numerator)
        demands = list(map(Demand._make, np.column_stack([self.lengths, rules]).tolist()))
        self.graph = self._graph(demands, brief.strict)
        self.chain = self.graph.chain
        if parameters.information != "any":
            self.chain = RankedChain(self.chain, parameters.information)
        self.frame = duo_frame(template)
        self.times = [template.crotchets(tick) for tick in duo.cuts.tolist()]
        self.entries = [[self._entry(at) for at in p] for p in self.patterns if len(p) > 1]
        edges = {edge for at in occurrences for edge in self._slices(at)}
        self.stops = sorted((edges | {len(demands)}) - {0})

    def _graph(self, demands: list[Demand], strict: bool) -> Graph:
        graph = strict_graph(self.model, demands)
        if not graph.chain.feasible and not strict:
            graph = backed_off_graph(self.model, demands)
        if graph.chain.feasible:
            return graph
        rhythm = strict_graph(self.model, demands, patterns=False).chain
        blocked, asked = (graph.chain, "and patterns") if rhythm.feasible else (rhythm, "alone")
        spans = [(self.duo.cuts[a], self.duo.cuts[b]) for a, b in blocked.blockages()]
        remedy = "Leave out --strict to back off there" if strict else "Add pieces to the style"
        raise SearchError(
            f"No piece exists: the slices of {self.style.name} cannot fill "
            f"{name_bars(self.template, spans)} of {self.template.label}, under its rhythm "
            f"{asked}. {remedy}."
        )

    def _slices(self, notes: Ints) -> tuple[int, int]:
        """The first slice of some notes of one voice, and the one after their last."""
        times = self.template.notes.onset[notes[0]], self.template.notes.end[notes[-1]]
        first, stop = self.duo.cuts.searchsorted(times).tolist()
        return first, min(stop, len(self.duo.notes))

    def _entry(self, notes: Ints) -> tuple[Span, int, list[int], list[int]]:
        """An occurrence's span, its voice, the slices where it strikes a note, and its rhythm."""
        first, stop = self._slices(notes)
        voice = UPPER if self.duo.notes[first, UPPER] == notes[0] else LOWER
        span = Span(self.times[first], self.times[stop], part=1 - voice)
        struck = self.duo.cuts.searchsorted(self.template.notes.onset[notes]).tolist()
        return span, voice, struck, self.template.notes.duration[notes].tolist()

    def __call__(self, rng: np.random.Generator) -> Composition:
        path = self.chain.sample(rng) if self.parameters.search == "exact" else self._backtrack(rng)
        pitches = self.model.table.pitches[path]
        score = in_frame(self.frame, duo_notes(self.duo.cuts, pitches, self.struck))
        sources = slice_sources(self.model, self.style.pieces, self.times, self.lengths, path)
        return Composition(score, sources, self._form(pitches), notices=self._notices(path))

    def _backtrack(self, rng: np.random.Generator) -> Ints:
        path, region = backtrack(self.chain, self.stops, self.parameters.information, rng)
        if not path:
            span = self.duo.cuts[[0, *self.stops][region]], self.duo.cuts[self.stops[region]] - 1
            raise SearchError(
                f"Backtracking used up its steps in {name_bars(self.template, [span])} of "
                f"{self.template.label}, under its rhythm and patterns. A piece does exist: try "
                "another seed, or --set search=exact."
            )
        return np.array(path)

    def _form(self, pitches: Ints) -> Form:
        """The patterns that recur in the outer voices, as the new notes have them."""
        midi, step, repeats = pitches.T[:2].tolist(), pitches.T[2:].tolist(), []
        for entries in self.entries:
            _, lead, heads, rhythm = entries[0]
            subject, spans = [midi[lead][at] for at in heads], []
            for span, voice, struck, durations in entries:
                semitones = midi[voice][struck[0]] - subject[0]
                steps = step[voice][struck[0]] - step[lead][heads[0]]
                exact = durations == rhythm and subject == [
                    midi[voice][at] - semitones for at in struck
                ]
                spans.append(Span(span.start, span.end, semitones, steps, exact, span.part))
            repeats.append(tuple(spans))
        return Form(tuple(repeats))

    def _notices(self, path: Ints) -> tuple[str, ...]:
        concessions, notices = self.graph.concessions(path), []
        for flag, text in CONCESSIONS.items():
            ticks = [self.duo.cuts[position] for position, cost in concessions if cost & flag]
            if ticks:
                bars = name_bars(self.template, [(tick, tick) for tick in ticks])
                notices.append(f"The paper's chain has no solution here, so {bars} {text}.")
        return tuple(notices)


class _Descanter:
    """Draws a new upper voice over the template's lowest."""

    def __init__(
        self, style: Style, model: Model, allowed: Bools, brief: Brief, parameters: Parameters
    ) -> None:
        self.style, self.model, self.parameters, self.strict = (
            style,
            model,
            parameters,
            brief.strict,
        )
        lower, upper = outer_lines(brief.template.notes)
        lines = lower if len(lower) else upper, upper[:0]
        stretch = _stretch(style, model, allowed, brief.template, slice_duo(brief.template, lines))
        resolution = lcm(brief.template.resolution, _FINEST_DIVISION) * stretch.denominator
        self.template = template = brief.template.at_resolution(resolution)
        self.duo = slice_duo(template, lines)
        unit = int(resolution * stretch)
        self.descant = Descant(model, template.notes, self.duo, unit, parameters.lower)
        self.frame = duo_frame(template)

    def __call__(self, rng: np.random.Generator) -> Composition:
        template = self.template
        path, stuck = self.descant.walk(self.parameters.information, self.strict, rng)
        if stuck is not None:
            raise SearchError(
                f"No slice of {self.style.name} fits {name_bars(template, [(stuck, stuck)])} of "
                f"{template.label} with lower={self.parameters.lower}. Try another seed or a "
                f"looser level{', or leave out --strict' if self.strict else ''}."
            )
        ends, lengths, pairs, fresh = np.array(path).T
        cuts = np.append(self.duo.cuts[0], ends)
        pitches = self.model.table.pitches[pairs]
        given = self.duo.notes[self.duo.cuts.searchsorted(cuts[:-1], side="right") - 1, LOWER]
        if self.parameters.lower == "pitch":
            pitches[given != REST, LOWER + 2] = template.notes.step[given[given != REST]]
        # A pitch repeated over a new lower note is tied, unless it is long and a bar begins.
        moves, changes = run_starts(given), run_starts(pitches[:, UPPER])
        tired = (template.bars.position(cuts[:-1]) == 0) & ~np.roll(changes, 1)
        struck = np.column_stack([moves, changes | ~moves | tired])
        score = tidied(in_frame(self.frame, duo_notes(cuts, pitches, struck)))
        times = [template.crotchets(tick) for tick in cuts.tolist()]
        sources = slice_sources(self.model, self.style.pieces, times, lengths, pairs)
        restarts = [(tick, tick) for tick in cuts[:-1][fresh > 0].tolist()]
        notices = (
            [f"The walk was stuck, and started afresh, in {name_bars(template, restarts)}."]
            if restarts
            else []
        )
        return Composition(score, sources, notices=tuple(notices))
