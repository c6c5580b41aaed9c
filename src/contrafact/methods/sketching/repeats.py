"""Redoing a passage together with its repeats, so that the form survives.

The passage is composed once and copied to each place that repeats it note for note, transposed or
slightly varied. A repeat that cannot take a copy, because the parts that stay are different there
or it moves within the scale, is composed for itself. So is a bar whose copy would join badly.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from contrafact.analysis.faults import PARALLELS, find_faults
from contrafact.methods.brief import Sketch
from contrafact.methods.composition import Composition
from contrafact.methods.sketching.choosing import line_index, runs_of
from contrafact.methods.sketching.clearing import cleared
from contrafact.methods.sketching.joins import leaps_further
from contrafact.methods.sketching.windows import Addition, Completer, added, in_windows, news
from contrafact.patterns.bars import bar_repeats
from contrafact.patterns.form import Form, Span
from contrafact.score import Notes, Score
from contrafact.score.model import common_resolution
from contrafact.support.arrays import Bools, Ints

_SHORTEST_REPEAT_BARS = 2
#: A passage is drawn up to this many times in search of one whose copies all join well.
_DRAWS = 4


class Echo(NamedTuple):
    """The bar `target` repeats the bar `source`; `real` unless it moves within the scale."""

    source: int
    target: int
    semitones: int
    steps: int
    real: bool


class _Kinship(NamedTuple):
    """For each bar: the first of its `family`, the first with its very intervals, and its height.

    `height` is in semitones and steps, and only its differences within a family mean anything.
    """

    family: Ints
    shape: Ints
    height: Ints


def find_echoes(score: Score, chosen: Bools) -> list[Echo]:
    """The repeats of the chosen bars, within them or outside, in order of time.

    Exact repeats are matched before the others, and long ones before short.
    """
    echoes: dict[int, Echo] = {}
    sources = set[int]()
    for family, shape, height in (_exact_kinship(score), _loose_kinship(score)):
        for bars, lag in sorted(_matches(family, chosen), key=lambda match: -len(match[0])):
            for source, target in zip(bars.tolist(), (bars + lag).tolist(), strict=True):
                if not (source in echoes or target in echoes or target in sources):
                    semitones, steps = (height[target] - height[source]).tolist()
                    real = bool(shape[source] == shape[target])
                    echoes[target] = Echo(source, target, semitones, steps, real)
                    sources.add(source)
    return [echoes[target] for target in sorted(echoes)]


def _exact_kinship(score: Score) -> _Kinship:
    """Bars of two notes or more that are the same but for transposition."""
    family, height = np.arange(len(score.bars)), np.zeros((len(score.bars), 2), dtype=np.int64)
    firsts: dict[tuple[int, Notes], int] = {}
    for bar, (start, length, *_) in enumerate(score.bars.rows()):
        notes = score.notes.starting(start, start + length)
        if len(notes) > 1:
            height[bar] = notes.midi[0], notes.step[0]
            family[bar] = firsts.setdefault((length, notes.shifted(-start, *-height[bar])), bar)
    return _Kinship(family, family, height)


def _loose_kinship(score: Score) -> _Kinship:
    """Bars that are also varied, or moved within the scale."""
    family, shape = np.arange(len(score.bars)), np.arange(len(score.bars))
    height = np.zeros((len(score.bars), 2), dtype=np.int64)
    for bar, repeat in enumerate(bar_repeats(score).bars):
        if repeat is not None:
            family[bar] = family[repeat.source]
            height[bar] = height[repeat.source] + (repeat.semitones, repeat.steps)
            if repeat.kind != "transposed" or repeat.likeness == 1:
                shape[bar] = shape[repeat.source]
    return _Kinship(family, shape, height)


def _matches(family: Ints, chosen: Bools) -> Iterator[tuple[Ints, int]]:
    """Each stretch of chosen bars that is heard again, and how many bars away."""
    for begin, stop in runs_of(chosen):
        own, other = np.nonzero(family[begin:stop, np.newaxis] == family)
        own += begin
        for lag in np.unique((other - own)[(other > own) | ~chosen[other]]).tolist():
            bars = own[other - own == lag]
            for run in np.split(bars, np.flatnonzero(np.diff(bars) > 1) + 1):
                if len(run) >= min(_SHORTEST_REPEAT_BARS, stop - begin):
                    yield run, lag


class Repeating:
    """Draws completions of a sketch in which some free bars are copies of others."""

    def __init__(
        self, complete: Completer, sketch: Sketch, echoes: list[Echo], *, in_voices: bool
    ) -> None:
        self.complete, self.sketch, self.in_voices = complete, sketch, in_voices
        self.original = sketch.original or sketch.score
        copied = [echo for echo in echoes if echo.real and _alike(sketch.score, echo)]
        self.runs = _in_runs(copied)
        self.copies = np.zeros_like(sketch.free)
        self.copies[[echo.target for echo in copied]] = True
        self.copies &= sketch.free
        # While the passage is composed, its repeats still have their old notes.
        free = sketch.free & ~self.copies
        self.first = replace(sketch, score=cleared(self.original, sketch.lines, free), free=free)
        self.composer = in_windows(complete, self.first)

    def __call__(self, rng: np.random.Generator) -> Composition:
        tried = []
        for _ in range(_DRAWS):
            piece = self._copied(self.composer(rng))
            tried.append((piece, self._rough_edges(piece.score)))
            if not tried[-1][1].any():
                return piece
        piece, rough = min(tried, key=lambda attempt: attempt[1].sum())
        return self._mended(piece, rough, rng)

    def _copied(self, piece: Composition) -> Composition:
        new = replace(piece, score=news(piece.score, self.first.score))
        copies = [_copy(new, run) for run in self.runs]
        return added(
            Composition(self.sketch.score), [Addition(new, new.score.crotchets(0)), *copies]
        )

    def _rough_edges(self, score: Score) -> Bools:
        """Mark each copied bar that meets another neighbour than its source does, and badly."""
        rough = np.zeros(len(score.bars), dtype=bool)
        for run in self.runs:
            for echo, side in ((run[0], -1), (run[-1], 1)):
                beside = echo._replace(source=echo.source + side, target=echo.target + side)
                if 0 <= beside.target < len(rough) and not _alike(score, beside):
                    rough[echo.target] |= self._is_rough(score, min(echo.target, beside.target))
        return rough

    def _is_rough(self, score: Score, bar: int) -> bool:
        """Whether the barline after a bar has a new leap or, between voices, parallels."""
        resolution, lines = common_resolution(score, self.original), self.sketch.lines
        new, old = (s.cut(bar, bar + 2).at_resolution(resolution) for s in (score, self.original))
        barline = int(new.bars.start[1])
        for line in range(max(len(lines) - 1, 1) if self.in_voices else 1):
            now, before = (s.notes[line_index(s.notes, lines) == line] for s in (new, old))
            if leaps_further(now, before, barline):
                return True
        return self.in_voices and any(f.onset == barline for f in find_faults(new, PARALLELS))

    def _mended(self, piece: Composition, rough: Bools, rng: np.random.Generator) -> Composition:
        """The piece with some copied bars composed afresh."""
        whole, free = piece.score, self.copies & rough[:, np.newaxis]
        score = cleared(whole, self.sketch.lines, free)
        again = in_windows(
            self.complete, replace(self.sketch, score=score, free=free, original=whole)
        )(rng)
        bars = whole.bars.index_at(np.array([whole.ticks(s.start) for s in piece.sources]))
        sources = tuple(s for s, bar in zip(piece.sources, bars, strict=True) if not rough[bar])
        varied = Form(
            tuple(
                tuple(_checked(span, whole, rough) for span in spans)
                for spans in piece.form.repeats
            )
        )
        addition = Addition(replace(again, score=news(again.score, score)), score.crotchets(0))
        return added(replace(piece, score=score, sources=sources, form=varied), [addition])


def _checked(span: Span, score: Score, changed: Bools) -> Span:
    """The span, no longer exact if any of its bars has changed."""
    first, last = score.bars.index_at(
        np.array([score.ticks(span.start), score.ticks(span.end) - 1])
    )
    return replace(span, exact=span.exact and not changed[first : last + 1].any())


def _alike(score: Score, echo: Echo) -> bool:
    """Whether an echo's target has its source's notes."""
    bars, (source, target) = score.bars, echo[:2]
    if not 0 <= source < len(bars) or bars.length[source] != bars.length[target]:
        return False
    here, there = (
        score.notes.clipped(int(bars.start[b]), int(bars.end[b])) for b in (source, target)
    )
    return here.shifted(int(bars.start[target] - bars.start[source]), *echo[2:4]) == there


def _in_runs(echoes: list[Echo]) -> list[list[Echo]]:
    """Group the echoes that follow on from one another."""
    runs: list[list[Echo]] = []
    for echo in echoes:
        if runs and runs[-1][-1] == echo._replace(source=echo.source - 1, target=echo.target - 1):
            runs[-1].append(echo)
        else:
            runs.append([echo])
    return runs


def _copy(new: Composition, run: list[Echo]) -> Addition:
    """What is new in the sources of a run of echoes, to be added at its targets."""
    score, (source, target, semitones, steps, _) = new.score, run[0]
    start, end = int(score.bars.start[source]), int(score.bars.end[run[-1].source])
    lag = score.crotchets(score.bars.start[target] - start)
    begins, ends = score.crotchets(start), score.crotchets(end)
    part = replace(
        score,
        notes=score.notes.clipped(start, end).shifted(0, semitones, steps),
        markings=tuple(m for m in score.markings if start <= m.onset <= m.onset + m.length < end),
    )
    sources = tuple(s for s in new.sources if begins <= s.start < ends)
    spans = Span(begins - lag, ends - lag), Span(begins, ends, semitones, steps)
    return Addition(Composition(part, sources, Form((spans,))), lag)
