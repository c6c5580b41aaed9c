"""Everything that is decided before the notes, whether from a template, a form or a sketch."""

from dataclasses import dataclass

from contrafact.methods.voices.cadences import Cadence
from contrafact.methods.voices.canvas import Canvas, Clock
from contrafact.methods.voices.echoes import Echo
from contrafact.methods.voices.entries import Point
from contrafact.support.arrays import Bools


@dataclass(frozen=True)
class Plan:
    """A piece to be filled in.

    The clock's score is the frame of the result, with the given notes in it, and `staves[voice]`
    is the (part, voice) there of each voice of the canvas. `firm` is the canvas without what may
    be given up to avoid a fault. For a loop both run on past the clock, into the opening again.
    `given` marks the cells that the given notes fill.
    """

    clock: Clock
    staves: tuple[tuple[int, int], ...]
    canvas: Canvas
    firm: Canvas
    given: Bools
    cadences: tuple[Cadence, ...] = ()
    points: tuple[Point, ...] = ()
    echoes: tuple[Echo, ...] = ()
    keeps_rhythm: bool = False
    last_fermata: bool = False
