"""Fitting a style to a template's metres, and cutting the template at irregular bars."""

from math import lcm
from typing import NamedTuple

import numpy as np

from contrafact.methods.racchman.segments import bar_ticks, reference_tonic
from contrafact.methods.racchman.transitions import Layout, Transitions
from contrafact.methods.style import Style
from contrafact.score import Metre, Score
from contrafact.score.lines import in_voices
from contrafact.support.arrays import Bools
from contrafact.support.errors import RequestError

#: Pieces whose tuplets would need finer ticks than this are left out, so that times fit 64 bits.
_MOST_TICKS_A_BAR = 1 << 36


class Stretch(NamedTuple):
    """Ticks in which the beats of one metre run on unbroken, and one downbeat of theirs."""

    start: int
    end: int
    metre: Metre
    downbeat: int


class Fit(NamedTuple):
    """The template in ticks that hold the style's rhythms, and the transitions of its metres."""

    template: Score
    models: dict[Metre, Transitions]
    stretches: list[Stretch]
    notices: list[str]


def fit_metres(style: Style, template: Score, *, by_key: bool, strict: bool) -> Fit:
    """Mask the template's work and choose the pieces for each of its metres."""
    others = style.others(template)
    pieces = {template.metre: list(style.in_metre(template.metre, others))}
    notices = []
    for metre in dict.fromkeys(map(template.bars.metre, range(len(template.bars)))):
        try:
            pieces[metre] = list(style.in_metre(metre, others))
        except RequestError:
            if strict:
                raise
            notices.append(
                f"The style has nothing in {metre}, so {template.metre} fills those bars."
            )
    resolution, allowed = template.resolution, {}
    for metre, indices in pieces.items():
        resolution, allowed[metre] = _common_ticks(style, indices, metre, resolution)
    template = template.at_resolution(resolution)
    texture = len(template.parts), style.in_voices and in_voices(template)
    tonic = reference_tonic(template) if by_key else None
    models = {
        metre: Transitions(style, kept, Layout(template.ticks(metre.crotchets), *texture), tonic)
        for metre, kept in allowed.items()
    }
    return Fit(template, models, _stretches(template, models), notices)


def _common_ticks(
    style: Style, indices: list[int], metre: Metre, resolution: int
) -> tuple[int, Bools]:
    """A multiple of `resolution` in which a bar of `metre` holds a bar of each marked piece."""
    kept = np.zeros(len(style), dtype=bool)
    for index in sorted(indices, key=lambda index: bar_ticks(style.pieces[index])):
        finer = lcm(resolution, (bar_ticks(style.pieces[index]) / metre.crotchets).numerator)
        if finer * metre.crotchets <= _MOST_TICKS_A_BAR or not kept.any():
            resolution, kept[index] = finer, True
    return resolution, kept


def _stretches(template: Score, models: dict[Metre, Transitions]) -> list[Stretch]:
    stretches: list[Stretch] = []
    for start, length, _, offset, top, bottom, _ in template.bars.rows():
        metre = Metre(top, bottom) if (top, bottom) in models else template.metre
        stretch = Stretch(start, start + length, metre, start - offset)
        if stretches and stretches[-1].metre == metre:
            last = stretches[-1]
            if (stretch.downbeat - last.downbeat) % models[metre].bar == 0:
                stretch = stretches.pop()._replace(end=stretch.end)
        stretches.append(stretch)
    return stretches
