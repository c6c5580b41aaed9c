"""A finished piece as a canvas: its voices from the lowest, its final and its fermatas."""

from typing import NamedTuple

import numpy as np

from contrafact.analysis.keys import home_key
from contrafact.analysis.texture import Texture
from contrafact.methods.voices.canvas import Canvas, Clock, scale_shift
from contrafact.methods.voices.kernels.records import MOST_VOICES
from contrafact.score import Score
from contrafact.support.arrays import Ints

#: A line with fewer notes than this share of the busiest is only the odd chord.
_LEAST_SHARE = 0.04


class Reading(NamedTuple):
    """`lines[voice]` is its place in the score from the top, and `staves[voice]` its staff.

    `final` is on the line of fifths.
    """

    clock: Clock
    canvas: Canvas
    lines: Ints
    staves: Ints
    final: int


def final_of(score: Score) -> int:
    """The last bass note of a piece, or the tonic of an excerpt, on the line of fifths."""
    notes = score.notes
    if score.partial:
        return home_key(score).tonic
    last = np.flatnonzero(notes.end == notes.end.max())
    return int(notes.fifths[last[notes.midi[last].argmin()]])


def mark_fermatas(texture: Texture, clock: Clock, canvas: Canvas) -> None:
    """Mark the cells that follow a fermata."""
    ends = clock.cell_at(np.unique(texture.notes.end[texture.paused]))
    canvas.times["resumes"][ends[ends < len(canvas)]] = True


def read_piece(score: Score) -> Reading:
    """Lay a piece that has notes on the grid."""
    clock = Clock.of(score)
    texture, notes = Texture(clock.score), clock.score.notes
    counts = np.bincount(texture.line)
    heights = np.bincount(texture.line, notes.midi * notes.duration) / np.bincount(
        texture.line, notes.duration
    )
    placed = clock.cell_at(notes.end) > clock.cell_at(notes.onset)
    heard = np.bincount(texture.line, placed)
    firsts = np.unique(texture.line, return_index=True)[1]
    names = notes.part[firsts] * 1024 + notes.voice[firsts]
    own = np.diff(names, prepend=-1) != 0
    lines = np.flatnonzero((heard > 0) & (own | (counts >= _LEAST_SHARE * counts.max())))
    lines = lines[np.lexsort((-lines, heights[lines]))][:MOST_VOICES]
    voice = np.full(len(counts), -1)
    voice[lines] = np.arange(len(lines))
    voice, final = voice[texture.line], final_of(score)
    times = clock.times(scale_shift(score), 7 * final)
    canvas = Canvas.of(clock, notes[voice >= 0], voice[voice >= 0], len(lines), times)
    mark_fermatas(texture, clock, canvas)
    return Reading(clock, canvas, lines, notes.part[firsts][lines], final)
