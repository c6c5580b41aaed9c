"""Phrases for music that has no template: breaths, entries and the lines of a hymn."""

from collections.abc import Sequence

import numpy as np

from contrafact.methods.voices.cadences import Cadence, plan_close, plan_pause
from contrafact.methods.voices.canvas import FASTEST_PACE, MIDDLE_REGISTER, Canvas, step_of
from contrafact.methods.voices.entries import Entry, Point
from contrafact.methods.voices.kernels.records import (
    ATTACK,
    BEAT,
    DUPLE,
    FREE,
    HOLD,
    OPEN_PAUSE,
    REST,
    USUAL_GRADES,
)
from contrafact.methods.voices.model import Model
from contrafact.support.arrays import Bools, Floats

#: No voice breathes or enters this near the end of a stretch, where all join in the cadence.
_CLOSING_CELLS = 10 * BEAT
_LEAST_PHRASE = 8 * BEAT
_SHORTEST_LAG = 4 * BEAT
_PACE_SWING = 2
#: The share of a voice's rise or fall that the next voice makes with it.
_SYMPATHY = 0.6
#: The voices take turns at being livelier and calmer than usual, each turn this long.
_TURNS, _TURN_CELLS = np.array([0, 1, 0, -1]), 6 * BEAT


def usual_grades(canvas: Canvas, model: Model, where: Bools) -> None:
    """Give some cells the style's usual grades, with some ebb and flow."""
    canvas.unguide(where)
    for name in USUAL_GRADES:
        usual = model.tables[name]
        spread = np.interp(np.linspace(0, 1, canvas.voices), np.linspace(0, 1, len(usual)), usual)
        np.copyto(canvas.grades[name], spread.round().astype(np.int16), where=where)
    turn = np.arange(len(canvas)) // _TURN_CELLS
    swing = _TURNS[(turn[:, None] + np.arange(canvas.voices)) % len(_TURNS)]
    canvas.grades["pace"][where] = (canvas.grades["pace"] + swing).clip(0, FASTEST_PACE)[where]
    cells = where.any(axis=1)
    canvas.times["unity"][cells] = np.maximum(model.tables["unity"] - (turn % 3 > 0), 0)[cells]
    canvas.times["patter"][cells] = model.tables["patter"]


def follow_register(canvas: Canvas, where: Bools) -> None:
    """Have some cells rise and fall with the nearest given voice, and less the further it is."""
    voices = np.arange(canvas.voices)
    apart = np.where(canvas.pitch[:, None] > REST, np.abs(voices[:, None] - voices), np.inf)
    heights = np.take_along_axis(canvas.grades["register"], apart.argmin(axis=2), axis=1)
    nearest = apart.min(axis=2).clip(1)
    lift = np.round((heights - MIDDLE_REGISTER) * _SYMPATHY / np.sqrt(nearest)).astype(np.int16)
    np.copyto(canvas.grades["register"], MIDDLE_REGISTER + lift, where=where & (nearest < np.inf))


def quicken(canvas: Canvas, where: Bools, liveliness: Floats) -> None:
    """Set the pace of some cells by each cell's liveliness: 0.5 is the usual, and 1 the most."""
    pace = canvas.grades["pace"] + np.round(2 * _PACE_SWING * (liveliness[:, None] - 0.5))
    canvas.grades["pace"][where] = pace.clip(0, FASTEST_PACE)[where]


def _rest(canvas: Canvas, voice: int, start: int, stop: int) -> None:
    canvas.pitch[start:stop, voice], canvas.attack[start:stop, voice] = REST, HOLD
    canvas.attack[stop, voice] = ATTACK


def breathe(canvas: Canvas, free: Bools, phrase_cells: int) -> None:
    """Give long free lines a beat's rest now and then, one voice at a time, on strong beats."""
    strong = np.flatnonzero(canvas.times["pulse"] == 0).tolist()
    phrase_cells = max(phrase_cells, _LEAST_PHRASE)
    began = -np.linspace(0, phrase_cells / 2, canvas.voices)
    for cell in strong:
        around = slice(max(cell - _LEAST_PHRASE // 2, 0), cell + _CLOSING_CELLS)
        began[canvas.pitch[cell] == REST] = cell
        able = (free[around] & (canvas.pitch[around] == FREE)).all(axis=0)
        due = np.flatnonzero(able & (cell - began >= phrase_cells))
        others = (canvas.pitch[cell : cell + BEAT] != REST).all(axis=0).sum() - 1
        if len(due) and others and around.stop <= len(canvas):
            voice = int(due[began[due].argmin()])
            _rest(canvas, voice, cell, cell + BEAT)
            began[voice] = cell


def plan_point(
    canvas: Canvas, span: range, pitch: int, cells: int, position: int, order: Sequence[int] = ()
) -> Point:
    """Entries of a subject of so many cells, one after another, each at its `position` in the bar.

    Each voice rests first. With an `order` the voices are silent until they enter in that order;
    otherwise they enter from the top.
    """
    group = 2 * BEAT if position < DUPLE else 3 * BEAT
    room = max(len(span) - _CLOSING_CELLS + 2 * BEAT - cells, 0)
    lag = max(min(cells, room // max(canvas.voices - 1, 1)) + BEAT, _SHORTEST_LAG) // group * group
    voices = order or range(canvas.voices)[::-1]
    starts = np.flatnonzero(canvas.times["position"][span.start : span.stop] == position)
    turns = (
        range(span.start + int(starts[0]), span.start + room + BEAT + 1, lag) if len(starts) else ()
    )
    entries: list[Entry] = []
    for turn, cell in enumerate(turns):
        voice = voices[turn % len(voices)]
        busy = any(e.voice == voice and cell - e.cell < cells + _LEAST_PHRASE for e in entries)
        if not busy and cell < span.stop and canvas.pitch[cell, voice] == FREE:
            entries.append(Entry(voice, cell, _level(canvas, voice, pitch, turn), tonal=True))
            strong = np.flatnonzero(canvas.times["pulse"][: max(cell - BEAT + 1, 0)] == 0)
            silence = span.start if turn < len(order) else int(strong.max(initial=span.start))
            _rest(canvas, voice, silence, cell)
    return Point(tuple(entries), pitch, cells)


def _level(canvas: Canvas, voice: int, pitch: int, turn: int) -> int:
    """The steps from a subject to an entry: at the pitch and the fifth in turn, in some octave."""
    sung = canvas.central(voice, pitch + 7 * (turn % 2))
    steps = step_of(np.array([pitch, sung]), int(canvas.times["home"][0]))
    return int(steps[1] - steps[0])


def plan_hymn(canvas: Canvas, empty: Bools, final: int, *, closes: bool) -> list[Cadence]:
    """Divide the cells where nothing is given into the lines of a hymn, each with its fermata."""
    cells, cadences = np.flatnonzero(empty), []
    for run in np.split(cells, np.flatnonzero(np.diff(cells) > 1) + 1) if len(cells) else ():
        start, stop = int(run[0]), int(run[-1]) + 1
        cadences += plan_lines(
            canvas, start, stop, final if closes and stop == len(canvas) else None
        )
    return cadences


def plan_lines(canvas: Canvas, start: int, stop: int, goal: int | None) -> list[Cadence]:
    """Lines of eight beats, or twelve in triple time, counted back from a close on `goal`."""
    triple = canvas.times["position"][start] >= DUPLE
    held, line = (3 * BEAT, 12 * BEAT) if triple else (2 * BEAT, 8 * BEAT)
    strong = start + np.flatnonzero(canvas.times["pulse"][start : max(stop - held, start) + 1] == 0)
    last, cadences = int(strong[-1]) if len(strong) else start, []
    everyone = np.ones(canvas.voices, dtype=bool)
    for cell in range(last - line, start + line // 2 - 1, -line):
        plan_pause(canvas, cell, cell + held, OPEN_PAUSE, everyone)
        canvas.times["resumes"][cell + held] = True
        canvas.attack[cell + held] = ATTACK
        cadences.append(Cadence(OPEN_PAUSE, cell, 0, 0, stop=cell + held))
    if goal is not None and last - BEAT >= start:
        cadences += plan_close(canvas, last, stop, goal, suspended=False, final=stop == len(canvas))
    elif goal is not None:
        canvas.pin(0, last, last + 1, canvas.central(0, goal))
        canvas.ground(last, 0)
        plan_pause(canvas, last, stop, OPEN_PAUSE, everyone)
    return cadences
