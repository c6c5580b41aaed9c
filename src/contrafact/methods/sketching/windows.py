"""Completing a sketch passage by passage, so that the work does not grow with the score.

A method sees only the free bars and those around them. What it adds is laid into the user's own
score, so the given notes and markings never pass through it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from contrafact.methods.brief import Sketch
from contrafact.methods.composition import Composition
from contrafact.methods.registry import Composer
from contrafact.methods.sketching.choosing import runs_of, without
from contrafact.patterns.form import Form
from contrafact.score import Marking, Notes, Score
from contrafact.score.building import tidied
from contrafact.score.model import common_resolution

#: A method's `complete`, with its style and brief.
type Completer = Callable[[Sketch], Composer]

#: How many bars a method sees on each side of the free ones, and how many of those to develop.
_CONTEXT_BARS, _DEVELOPED_BARS = 8, 32


class Addition(NamedTuple):
    """A piece whose score holds only new notes and markings, and when its time 0 falls."""

    piece: Composition
    crotchets: Fraction


def in_windows(complete: Completer, sketch: Sketch) -> Composer:
    """What draws completions of the whole sketch."""
    reach = _DEVELOPED_BARS if sketch.develop else _CONTEXT_BARS
    free = sketch.free.any(axis=1)
    near = np.convolve(free, np.ones(2 * reach + 1))[reach:-reach] > 0
    windows = [_Window(complete, sketch, begin, stop) for begin, stop in runs_of(near)]
    return lambda rng: added(Composition(sketch.score), [window.draw(rng) for window in windows])


class _Window:
    """Some bars of a sketch, with time started again."""

    def __init__(self, complete: Completer, sketch: Sketch, begin: int, stop: int) -> None:
        whole, original = sketch.score, sketch.original
        self.score = whole.cut(begin, stop)
        self.origin = whole.crotchets(whole.bars.start[begin] - self.score.start)
        part = replace(
            sketch,
            score=self.score,
            free=sketch.free[begin:stop],
            original=original and original.cut(begin, stop),
            closes=sketch.closes and stop == len(whole.bars),
            pace=None if sketch.pace is None else sketch.pace[begin:stop],
        )
        self.composer = complete(part)

    def draw(self, rng: np.random.Generator) -> Addition:
        piece = self.composer(rng)
        new = _without_inner_slurs(news(piece.score, self.score), self.score)
        return Addition(replace(piece, score=new), self.origin)


def _without_inner_slurs(new: Score, given: Score) -> Score:
    """New notes that lie under a slur which stays get none of their own."""
    kept = given.at_resolution(new.resolution).marked("slur")

    def covered(mark: Marking) -> bool:
        return mark.kind == "slur" and any(
            slur.part == mark.part and slur.onset <= mark.onset < slur.onset + slur.length
            for slur in kept
        )

    return replace(new, markings=tuple(mark for mark in new.markings if not covered(mark)))


def news(score: Score, before: Score) -> Score:
    """The score with only the notes and markings that it did not have before."""
    resolution = common_resolution(score, before)
    score, before = score.at_resolution(resolution), before.at_resolution(resolution)
    old = set(before.markings)
    markings = tuple(mark for mark in score.markings if mark not in old)
    return replace(score, notes=without(score.notes, before.notes), markings=markings)


def added(whole: Composition, additions: Sequence[Addition]) -> Composition:
    """A piece with some additions laid into it."""
    resolution = common_resolution(whole.score, *(piece.score for piece, _ in additions))
    score = whole.score.at_resolution(resolution)
    notes, markings, pieces = [score.notes], list(score.markings), [whole]
    for piece, crotchets in additions:
        part, ticks = piece.score.at_resolution(resolution), score.ticks(crotchets)
        notes.append(part.notes.shifted(ticks))
        markings += (mark._replace(onset=mark.onset + ticks) for mark in part.markings)
        pieces.append(_later(piece, crotchets))
    score = tidied(replace(score, notes=Notes.join(notes), markings=tuple(markings)))
    return _accounts(score, pieces)


def _later(piece: Composition, by: Fraction) -> Composition:
    """The piece with its plan, form and sources some crotchets later."""
    repeats = tuple(
        tuple(replace(span, start=span.start + by, end=span.end + by) for span in spans)
        for spans in piece.form.repeats
    )
    return replace(
        piece,
        sources=tuple(s._replace(start=s.start + by, end=s.end + by) for s in piece.sources),
        plan=tuple(step._replace(onset=step.onset + by) for step in piece.plan),
        form=Form(repeats),
    )


def _accounts(score: Score, pieces: Iterable[Composition]) -> Composition:
    """One piece with the sources, form, plan and notices of several."""
    pieces = list(pieces)
    return Composition(
        score,
        tuple(sorted((s for piece in pieces for s in piece.sources), key=lambda s: s.start)),
        Form(tuple(spans for piece in pieces for spans in piece.form.repeats)),
        tuple(sorted((s for piece in pieces for s in piece.plan), key=lambda s: s.onset)),
        tuple(dict.fromkeys(notice for piece in pieces for notice in piece.notices)),
    )
