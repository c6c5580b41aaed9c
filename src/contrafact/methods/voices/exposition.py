"""Stating all the subjects of a plan, with a second thought for two that are sung together."""

from collections.abc import Sequence

import numpy as np

from contrafact.methods.voices.canvas import Canvas
from contrafact.methods.voices.entries import Point
from contrafact.methods.voices.kernels.records import HOLD
from contrafact.methods.voices.model import Singer
from contrafact.methods.voices.subjects import Statement, state_subject

#: A pair of subjects is invented again once for so many of the singer's particles.
_PARTICLES_A_RETRY, _MOST_RETRIES = 30, 4


def _left_out(point: Point, stated: Sequence[Statement]) -> int:
    """How many phrases that were to open with a subject do not."""
    asked = {(entry.voice, entry.cell) for entry in point.entries if not entry.inner}
    return len(asked - {(entry.voice, entry.start) for entry in stated})


def _overlap(earlier: Point, later: Point) -> bool:
    return max(entry.cell for entry in earlier.entries) + earlier.cells > later.entries[0].cell


def state_subjects(
    canvas: Canvas, points: Sequence[Point], singer: Singer, *, keeps_rhythm: bool = False
) -> list[list[Statement]]:
    """Write each point's subject on the canvas, and return its entries.

    Where one subject leaves the next no room, both are invented again, each in turn going first.
    """

    def state(on: Canvas, index: int) -> list[Statement]:
        return state_subject(on, points[index], singer, points, keeps_rhythm=keeps_rhythm)

    blank, stated = canvas.part(), []
    for index, point in enumerate(points):
        stated.append(state(canvas, index))
        if not index or not _overlap(points[index - 1], point):
            continue
        pair = [index - 1, index]
        for _ in range(min(singer.particles // _PARTICLES_A_RETRY, _MOST_RETRIES)):
            if not _left_out(point, stated[index]):
                break
            pair.reverse()
            trial = _without(canvas, blank, [*stated[index - 1], *stated[index]])
            again = {one: state(trial, one) for one in pair}
            gains = (_left_out(points[i], stated[i]) - _left_out(points[i], again[i]) for i in pair)
            if sum(gains) > 0:
                canvas.pitch[:], canvas.attack[:] = trial.pitch, trial.attack
                stated[index - 1 :] = again[index - 1], again[index]
    return stated


def _without(canvas: Canvas, blank: Canvas, entries: Sequence[Statement]) -> Canvas:
    """A copy of a canvas with some entries, and their last notes, as they are on a `blank` one."""
    copy = canvas.part()
    for voice, start, stop, *_ in entries:
        held = np.append(blank.attack[stop:, voice] == HOLD, False).argmin()
        copy.take(blank, (slice(start, stop + int(held)), voice))
    return copy
